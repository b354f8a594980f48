"""A user's file as grids of text, before anything is known about its header."""

import csv
import io
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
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


class Grid(ABC):
    """One way to see a file as rows: a sheet of a workbook, or text split at one separator."""

    source: str  # for messages
    separator = ""  # none in a workbook
    head: list[Row]  # the first rows, in which to look for a header

    @abstractmethod
    def rows(self, start: int = 0) -> list[Row]:
        """The rows from index `start` on, empty ones included, so that they count as in a spreadsheet."""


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
    return [_Split(str(path), lines, separator) for separator in SEPARATORS + " " * spaced]


class _Split(Grid):
    def __init__(self, source: str, lines: io.StringIO, separator: str) -> None:
        self.source, self.separator, self._lines = source, separator, lines
        self.head = self._from_top(HEAD_ROWS)

    def rows(self, start: int = 0) -> list[Row]:
        self._from_top(start)
        reader = self._reader(strict=True)
        rows: list[Row] = []
        try:
            rows.extend(map(tuple, reader))
        except csv.Error:
            raise self._stray_quote(start + len(rows)) from None
        if reader.line_num > len(rows):
            self._check_line_breaks(rows, start)
        return rows

    def _reader(self, strict: bool) -> Any:
        return csv.reader(self._lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _from_top(self, count: int) -> list[Row]:
        """Lenient, since a title is free text and the separator may be the wrong one."""
        self._lines.seek(0)
        rows: list[Row] = []
        with suppress(csv.Error):
            rows.extend(map(tuple, islice(self._reader(strict=False), count)))
        return rows

    def _check_line_breaks(self, rows: list[Row], start: int) -> None:
        """Two stray quotes, such as ditto marks, make valid CSV in which one cell has swallowed whole rows."""
        gaps = len(rows[0]) - 1
        for index, row in enumerate(rows, start):
            for at, cell in enumerate(row):
                if ("\n" in cell or "\r" in cell) and cell.count(self.separator) >= gaps > 0:
                    completes_row = at + cell.splitlines()[0].count(self.separator) == gaps
                    if completes_row:
                        raise self._stray_quote(index)

    def _stray_quote(self, index: int) -> SongabcError:
        return SongabcError(
            f'{self.source}, row {index + 1}: a quotation mark (") is not closed at the end of its cell, '
            f"or the cell has over {csv.field_size_limit():,} characters."
        )


def _sheets(path: Path, data: bytes) -> list[Grid]:
    from python_calamine import CalamineError, SheetTypeEnum, SheetVisibleEnum, load_workbook

    try:
        book = load_workbook(io.BytesIO(data))
        return [
            _Sheet(f"{path}, sheet {about.name!r}", book.get_sheet_by_name(about.name, load_merged_cells=False))
            for about in book.sheets_metadata
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
        ]
    except (CalamineError, OSError) as error:
        raise SongabcError(f"Cannot read {path} as a workbook ({error}). Save it again as xlsx or CSV.") from None


class _Sheet(Grid):
    def __init__(self, source: str, sheet: Any) -> None:
        self.source, self._sheet = source, sheet
        height, width = (last + 1 for last in sheet.end or (0, 0))
        if height * width > MAX_SHEET_CELLS:
            raise SongabcError(
                f"{source} spans {height:,} by {width:,} cells; the limit is {MAX_SHEET_CELLS:,} in all."
            )
        self.head = self._from_top(HEAD_ROWS)

    def rows(self, start: int = 0) -> list[Row]:
        return self._from_top(None)[start:]

    def _from_top(self, count: int | None) -> list[Row]:
        rows = self._sheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True)
        return [tuple(map(_as_typed, row)) for row in rows]


def _as_typed(cell: Any) -> str:
    if isinstance(cell, float):
        # A workbook stores the label 7 as 7.0.
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    # An error cell has a value, such as #N/A.
    return str(getattr(cell, "value", cell))
