"""One self-contained HTML page, with its figures also as PDF and its tables as CSV. The template escapes all text."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from songabc.sections import Alert, Plot, Section, Table
from songabc.store.pages import Page
from songabc.tables.writing import rounded, write_csv


def write_page(page: Page, title: str, sections: Sequence[Section]) -> None:
    """The page comes last, so that it vouches for the files beside it."""
    files = {part.file: part for section in sections for part in section.parts if isinstance(part, Table | Plot)}
    own = page.withdraw()
    for name, part in files.items():
        with own.replacing(page.folder / name) as temporary:
            save(part, temporary)
    stamp = page.stamp(
        files, (asdict(part) for section in sections for part in section.parts if isinstance(part, Alert))
    )
    html = _TEMPLATES.get_template("page.html").render(page=page, title=title, sections=sections, stamp=stamp)
    with own.replacing(page.path) as temporary:
        temporary.write_text(f"{html}\n", encoding="utf-8", errors="replace")


def save(part: Table | Plot, path: Path) -> None:
    if isinstance(part, Plot):
        part.figure.savefig(path, format="pdf", dpi=300, metadata={"CreationDate": None})
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            write_csv(file, part.header, part.rows)


def _embedded(figure: Figure) -> str:
    drawn = io.BytesIO()
    figure.set_layout_engine("none")  # laying out is the slow part, and was done for the PDF
    figure.savefig(drawn, format="svg", dpi=200, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return f"data:image/svg+xml;base64,{base64.b64encode(drawn.getvalue()).decode()}"


def _text_columns(rows: Sequence[Sequence[Any]]) -> list[bool]:
    return [any(isinstance(cell, str) and cell != "" for cell in cells) for cells in zip(*rows, strict=True)]


def _shown(cell: Any) -> str:
    if isinstance(cell, float):
        return "n/a" if math.isnan(cell) else rounded(cell)
    return str(cell)


_TEMPLATES = Environment(
    loader=PackageLoader("songabc", "report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(Alert=Alert, Plot=Plot, Table=Table)
_TEMPLATES.filters.update(embedded=_embedded, text_columns=_text_columns, shown=_shown)
_TEMPLATES.tests.update(instance=isinstance)
