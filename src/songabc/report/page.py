"""One self-contained HTML page, with its figures also as PDF and its tables as CSV. All text is escaped here."""

import base64
import io
import math
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from songabc.sections import Alert, Plot, Section, Table
from songabc.store.atomic import replacing
from songabc.store.pages import Page
from songabc.tables.writing import rounded, write_csv


def write_page(page: Page, title: str, sections: Sequence[Section]) -> None:
    """The page comes last, so that it vouches for the files beside it."""
    saved = {part.file: part for section in sections for part in section.parts if isinstance(part, Table | Plot)}
    own = page.withdraw()
    for name, part in saved.items():
        with own.replacing(page.folder / name) as temporary:
            save_table(part, temporary) if isinstance(part, Table) else save_pdf(part.figure, temporary)
    body = [f"<h1>{escape(title)}</h1>"]
    if len(sections) > 2:
        links = (f'<a href="#s{number}">{escape(section.title)}</a>' for number, section in enumerate(sections))
        body.append(f"<nav>{' '.join(links)}</nav>")
    for number, section in enumerate(sections):
        parts = "\n".join(_render(part, page.folder) for part in section.parts)
        body.append(f'<section id="s{number}"><h2>{escape(section.title)}</h2>\n{parts}</section>')
    style = files(__package__).joinpath("page.css").read_text()
    head = (
        f'<meta charset="utf-8">\n{page.stamp(saved)}\n<meta name="viewport" content="width=device-width">'
        f"\n<title>{escape(title)}</title>\n<style>\n{style}</style>"
    )
    lines = ["<!DOCTYPE html>", '<html lang="en"><head>', head, "</head><body>", *body, "</body></html>\n"]
    with own.replacing(page.path) as temporary:
        temporary.write_text("\n".join(lines), encoding="utf-8", errors="replace")


def save_table(table: Table, path: Path) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, table.header, table.rows)


def save_pdf(figure: Figure, path: Path) -> None:
    with replacing(path) as temporary:
        figure.savefig(temporary, format="pdf", dpi=300, metadata={"CreationDate": None})


def _render(part: str | Alert | Table | Plot, folder: Path) -> str:
    if isinstance(part, Alert):
        return f'<p class="alert"><strong>{escape(part.title)}.</strong> {escape(part.text)}</p>'
    if isinstance(part, Table):
        return _render_table(part, folder)
    if isinstance(part, Plot):
        return _render_plot(part, folder)
    return f"<p>{escape(part)}</p>"


def _render_plot(plot: Plot, folder: Path) -> str:
    path, drawn = folder / plot.file, io.BytesIO()
    plot.figure.set_layout_engine("none")  # laying out is the slow part, and is done
    plot.figure.savefig(drawn, format="svg", dpi=200, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawn.getvalue()).decode()}"
    width = round(125 * plot.figure.get_figwidth())
    return (
        f'<figure><img src="{source}" width="{width}" alt="{escape(plot.caption.partition(". ")[0])}">'
        f"<figcaption>{escape(plot.caption)} {_link(path)}</figcaption></figure>"
    )


def _render_table(table: Table, folder: Path) -> str:
    path = folder / table.file
    rows = table.rows[: table.shown]
    if not rows:
        return f'<p class="caption">{escape(table.caption)} {_link(path)}</p>'
    kinds = [
        ' class="text"' * any(isinstance(cell, str) and cell != "" for cell in cells)
        for cells in zip(*rows, strict=True)
    ]

    def line(tag: str, cells: Sequence[Any]) -> str:
        marked = (f"<{tag}{kind}>{_shown(cell)}</{tag}>" for kind, cell in zip(kinds, cells, strict=False))
        return f"<tr>{''.join(marked)}</tr>"

    lines = "\n".join(line("td", row) for row in rows)
    html = f'<div class="table"><table><thead>{line("th", table.header)}</thead><tbody>{lines}</tbody></table></div>'
    cut = f" These are the first {len(rows)} of {len(table.rows)} rows." if len(rows) < len(table.rows) else ""
    caption = f"{escape(table.caption)}{cut} {_link(path)}"
    if table.folded:
        return f"<details><summary>{caption}</summary>{html}</details>"
    return f'{html}<p class="caption">{caption}</p>'


def _shown(cell: Any) -> str:
    if isinstance(cell, float):
        return "n/a" if math.isnan(cell) else rounded(cell)
    return escape(str(cell))


def _link(path: Path) -> str:
    return f'<a href="{escape(path.parent.name)}/{escape(path.name)}">{escape(path.name)}</a>'
