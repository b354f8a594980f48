"""A table whose columns are found by name, and read as labels or as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from textwrap import shorten

from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.tables.grids import Grid, Row, best_grid, filled
from songabc.tables.labels import SPREADSHEET_ERRORS, label, name_key
from songabc.tables.numbers import parse_numbers

MAX_PADDING = 50_000_000

# What pandas and readr call a column of row names that they have read back.
_ROW_NAMES = ("Unnamed: 0", "...1")


@dataclass(frozen=True)
class Column:
    """A column to look for. Its name beats its synonyms, and those beat its loose synonyms."""

    name: str
    synonyms: tuple[str, ...] = ()
    loose: tuple[str, ...] = ()

    def matches(self, header: Sequence[str]) -> list[int]:
        """The positions that match best."""
        keys = list(map(name_key, header))
        by_tier = ([at for at, key in enumerate(keys) if key in tier] for tier in self.tiers)
        return next(filter(None, by_tier), [])

    def names(self, name: str) -> bool:
        return bool(self.matches([name]))

    @cached_property
    def tiers(self) -> list[set[str]]:
        return [set(map(name_key, names)) for names in ((self.name,), self.synonyms, self.loose)]


REMARKS = Column("notes", ("note", "remarks", "remark", "comments", "comment", "description", "source", "species"))


@dataclass(frozen=True)
class Table:
    """A header and the rows below it that are not empty. A column is given as a `Column` or as a position."""

    source: str
    separator: str
    header: Row  # "" for a column without a name
    header_number: int
    rows: list[Row] = field(repr=False)  # none is shorter than the header
    row_numbers: list[int] = field(repr=False)  # as a spreadsheet shows them

    def find(self, column: Column) -> int | None:
        """The column's position, or None. Two equally good matches are refused."""
        found = column.matches(self.header)
        if len(found) > 1:
            names = " and ".join(repr(self.header[at]) for at in found[:5])
            raise SongabcError(
                f"{self.where()}: the columns {names} could each be the {column.name}. "
                f"Name one of them, and only one, {column.name!r}."
            )
        return found[0] if found else None

    def position(self, column: Column | int) -> int:
        if isinstance(column, int):
            return column
        if (at := self.find(column)) is None:
            raise self.lacks(column)
        return at

    def lacks(self, column: Column) -> SongabcError:
        return SongabcError(
            f"{self.where()}: there is no column named {column.name!r}, or by a synonym. "
            f"The header is: {shorten(', '.join(self.header), 200)}."
        )

    def where(self, index: int | None = None) -> str:
        """The file and the number of `rows[index]`, or of the header, to start a message with."""
        return f"{self.source}, row {self.header_number if index is None else self.row_numbers[index]}"

    def cells(self, column: Column | int) -> list[str]:
        """The column exactly as in the file."""
        at = self.position(column)
        return [row[at] for row in self.rows]

    def labels(self, column: Column | int, missing: bool = False) -> list[str]:
        """The column as text. An empty cell is refused, or with `missing` it is ""."""
        cells = self.cells(column)
        labels = {cell: label(cell) for cell in dict.fromkeys(cells)}
        for cell, text in labels.items():
            if text in SPREADSHEET_ERRORS or not (text or missing):
                index = cells.index(cell)
                cause = f"the spreadsheet error {text}" if text else "empty"
                row = shorten(", ".join(self.rows[index]), 100)
                raise SongabcError(f"{self._cell(index, column)} is {cause}. Fill it in, or delete the row: {row}")
        return list(map(labels.__getitem__, cells))

    def numbers(self, *columns: Column | int, missing: bool = False) -> Floats:
        """(rows, columns) of finite numbers with one decimal mark. With `missing`, an empty cell or NA is NaN."""
        positions, width = list(map(self.position, columns)), len(columns)
        cells = [row[at] for row in self.rows for at in positions]
        values = parse_numbers(cells, self.separator, lambda i: self._cell(i // width, columns[i % width]), missing)
        return values.reshape(len(self.rows), width)

    def _cell(self, index: int, column: Column | int) -> str:
        at = self.position(column)
        return f"{self.where(index)}: the {self.header[at] or f'cell in column {at + 1}'}"


def read_table(path: Path, *columns: Column) -> Table:
    """The table under the first row that names most of `columns`. That also settles the sheet or the separator.

    A column that is absent is refused only when it is read, so optional columns can be listed too.
    """

    def named(row: Row) -> int:
        keys = set(map(name_key, set(row)))
        return sum(any(keys & tier for tier in column.tiers) for column in columns) if filled(row) else -1

    def score(grid: Grid) -> tuple[int, ...]:
        most = max(map(named, grid.head))
        return (most, sum(len(row) > 1 for row in grid.head)) if grid.separator else (most,)

    grid = best_grid(path, score)
    counts = list(map(named, grid.head))
    return table_at(grid, counts.index(max(counts)))


def table_at(grid: Grid, index: int) -> Table:
    """The table whose header is `grid.head[index]`. Repeats of the header, as in joined files, are dropped."""
    header, *below = grid.rows(index)
    numbers = [number for number, row in enumerate(below, index + 2) if row != header and filled(row)]
    rows = [below[number - index - 2] for number in numbers]
    if not rows:
        raise SongabcError(f"{grid.source}, row {index + 1}: this looks like the header, but no data follow it.")
    names = _names(header, rows, grid.separator)
    table = Table(grid.source, grid.separator, names, index + 1, rows, numbers)
    if set(map(len, rows)) != {len(names)}:
        _even_out(table)
    return table


def _names(header: Row, rows: list[Row], separator: str) -> Row:
    """The header's labels, in which a column of row names has none."""
    names = tuple(map(label, header))
    # R's write.table gives row names no header cell. In a single row, the extra cell may come from a decimal comma.
    if (
        (len(rows) > 1 or separator != ",")
        and all(len(row) == len(names) + 1 for row in rows)
        and any(row[-1].strip() for row in rows)
        and len({row[0] for row in rows}) == len(rows)
    ):
        return ("", *names)
    # R's read.csv calls them X, which could also be a coordinate or a statistic.
    counted = names[0] == "X" and len(rows) > 1 and all(row[0] == str(n) for n, row in enumerate(rows, 1))
    return ("", *names[1:]) if counted or names[0] in _ROW_NAMES else names


def _even_out(table: Table) -> None:
    """Pad short rows. A long one is refused, because its cells may have shifted."""
    width = len(table.header)
    if width * len(table.rows) - sum(map(len, table.rows)) > MAX_PADDING:
        raise SongabcError(f"{table.where()}: the rows below lack more than the limit of {MAX_PADDING:,} cells.")
    named = max((at + 1 for at, name in enumerate(table.header) if name), default=0)
    for index, row in enumerate(table.rows):
        if len(row) < width:
            table.rows[index] = row + ("",) * (width - len(row))
        elif len(row) > width and filled(row[named:]):
            raise SongabcError(
                f"{table.where(index)} has {len(row)} cells, and the header in row {table.header_number} has {width}. "
                f"Name every column, and put quotation marks around a cell that holds {table.separator!r}."
            )
