"""A user's file as grids of text, before anything is known about its header."""

import csv
import io
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer

from songabc.errors import SongabcError

MAX_TEXT_BYTES = 200_000_000
MAX_WORKBOOK_BYTES = 50_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_COLUMNS = 100_000
HEAD_ROWS = 100

# In order of preference. Left to choose among all code pages, the library misreads a table with few accents.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SEPARATORS = "\t;,"
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Row = tuple[str, ...]

# Says what was assumed about a file that could be read. Unless logging is configured, it goes to stderr.
note = logging.getLogger("songabc.tables").warning


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows: a sheet of a workbook, or text split at one separator."""

    source: str  # for messages
    separator: str  # "" in a workbook
    head: list[Row]  # the first rows, in which to look for a header
    rows: Callable[[int], list[Row]]  # from an index on, empty ones included, so that they count as in a spreadsheet


def read_grids(path: Path) -> list[Grid]:
    """A grid for each visible sheet, or for each separator that a text might use."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise SongabcError(f"Cannot read {path}: {error.strerror}.") from None
    workbook = data.startswith(WORKBOOK_SIGNATURES)
    limit, kind = (MAX_WORKBOOK_BYTES, "workbook") if workbook else (MAX_TEXT_BYTES, "text table")
    if len(data) > limit:
        raise SongabcError(f"{path} is larger than {limit / 1e6:g} MB, the limit for a {kind}.")
    grids = _sheets(path, data) if workbook else _splits(path, data)
    grids = [grid for grid in grids if any(map(filled, grid.head))]
    if not grids:
        raise SongabcError(f"{path} is empty, or starts with {HEAD_ROWS} empty rows.")
    if (width := max(len(row) for grid in grids for row in grid.head)) > MAX_COLUMNS:
        raise SongabcError(f"{path} has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    return grids


def best_grid(path: Path, score: Callable[[Grid], tuple[int, ...]]) -> Grid:
    """The grid that scores highest. A tie between sheets is refused, unless they score nothing."""
    scored = [(score(grid), grid) for grid in read_grids(path)]
    top = max(points for points, _ in scored)
    best, *tied = (grid for points, grid in scored if points == top)
    if tied and any(top) and not best.separator:
        raise SongabcError(
            f"{best.source} and {tied[0].source} both look like the table. "
            "Keep all the data on one sheet, and hide or remove the others."
        )
    return best


def filled(row: Row) -> bool:
    return bool("".join(row).strip())


def _splits(path: Path, data: bytes) -> list[Grid]:
    fitting = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1e9, preemptive_behaviour=False)
    match = min(fitting, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise SongabcError(f"{path} is not a workbook, nor text in a known encoding. Save it as CSV UTF-8.")
    # Files that were joined end to end have byte-order marks inside.
    text = str(match).replace("\ufeff", "")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise SongabcError(f"{path} is not plain text: line {line} has a NUL character. Save it as CSV UTF-8.")
    if match.encoding == "cp1252":
        note(f"{path} was read as Western Windows text. If its labels look wrong, save it as CSV UTF-8.")
    # R's write.table separates by spaces. They count only in the absence of the others, or any title would be a header.
    last = "".join(text[-10_000:].strip().splitlines()[-1:])
    spaced = " " in last and not any(separator in last for separator in SEPARATORS)
    lines = io.StringIO(text, newline="")
    return [_split(str(path), lines, separator) for separator in SEPARATORS + " " * spaced]


def _split(source: str, lines: io.StringIO, separator: str) -> Grid:
    reader = partial(csv.reader, lines, delimiter=separator, skipinitialspace=True)

    def top(count: int) -> list[Row]:
        """Lenient, since a title is free text and the separator may be the wrong one."""
        lines.seek(0)
        found: list[Row] = []
        with suppress(csv.Error):
            found.extend(map(tuple, islice(reader(), count)))
        return found

    def rows(start: int) -> list[Row]:
        top(start)
        strict, found = reader(strict=True), list[Row]()
        try:
            found.extend(map(tuple, strict))
            stray = _swallowing_row(found, separator) if strict.line_num > len(found) else None
        except csv.Error:
            stray = len(found)
        if stray is not None:
            raise SongabcError(
                f'{source}, row {start + stray + 1}: a quotation mark (") is not closed at the end of its cell, '
                f"or the cell has over {csv.field_size_limit():,} characters."
            )
        return found

    return Grid(source, separator, top(HEAD_ROWS), rows)


def _swallowing_row(rows: list[Row], separator: str) -> int | None:
    """Two stray quotes, such as ditto marks, make valid CSV in which one cell has swallowed whole rows."""
    gaps = len(rows[0]) - 1
    for index, row in enumerate(rows):
        for at, cell in enumerate(row):
            is_long = ("\n" in cell or "\r" in cell) and cell.count(separator) >= gaps > 0
            if is_long and at + cell.splitlines()[0].count(separator) == gaps:
                return index
    return None


def _sheets(path: Path, data: bytes) -> list[Grid]:
    from python_calamine import CalamineError, SheetTypeEnum, SheetVisibleEnum, load_workbook

    try:
        book = load_workbook(io.BytesIO(data))
        return [
            _sheet(f"{path}, sheet {about.name!r}", book.get_sheet_by_name(about.name, load_merged_cells=False))
            for about in book.sheets_metadata
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
        ]
    except (CalamineError, OSError) as error:
        raise SongabcError(f"Cannot read {path} as a workbook ({error}). Save it again as xlsx or CSV.") from None


def _sheet(source: str, sheet: Any) -> Grid:
    height, width = (last + 1 for last in sheet.end or (0, 0))
    if height * width > MAX_SHEET_CELLS:
        raise SongabcError(f"{source} spans {height:,} by {width:,} cells; the limit is {MAX_SHEET_CELLS:,} in all.")

    def top(count: int | None) -> list[Row]:
        rows = sheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True)
        return [tuple(map(_as_typed, row)) for row in rows]

    return Grid(source, "", top(HEAD_ROWS), lambda start: top(None)[start:])


def _as_typed(cell: Any) -> str:
    if isinstance(cell, float):  # a workbook stores the label 7 as 7.0
        return repr(cell).removesuffix(".0")
    return str(cell).upper() if isinstance(cell, bool) else str(getattr(cell, "value", cell))  # an error has a value
