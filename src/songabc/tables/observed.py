"""A table of observed statistics: a header and one row."""

import math
from collections import Counter
from pathlib import Path

from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.tables.grids import Grid, Row, best_grid, filled
from songabc.tables.numbers import number_or_nan
from songabc.tables.table import REMARKS, Table, table_at

_LAYOUT = "The file must end with a header and one row, with a value for each statistic."


def read_observed(path: Path) -> tuple[tuple[str, ...], Floats]:
    """The names of the statistics, and their values."""
    grid = best_grid(path, _split_rows)
    table = table_at(grid, _header_index(grid))
    if len(table.rows) > 1:
        raise SongabcError(f"{table.where(1)} is a second row of values. {_LAYOUT}")
    positions = [at for at in range(len(table.header)) if _is_statistic(table, at)]
    names = tuple(table.header[at] for at in positions)
    if not names:
        raise SongabcError(f"{table.where()} names no statistic. {_LAYOUT}")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise SongabcError(f"{table.where()}: {count} columns are named {name!r}.")
    return names, table.numbers(*positions)[0]


def _split_rows(grid: Grid) -> tuple[int, ...]:
    """The names are unknown, so the right grid is one that splits the last two rows, or at least the header."""
    split = [len(row) > 1 for row in grid.head if filled(row)][-2:]
    return all(split), split[0], len(split)


def _header_index(grid: Grid) -> int:
    """The last row but one, unless the rows around it put that in doubt."""
    used = [index for index, row in enumerate(grid.head) if filled(row)]
    if len(used) < 2:
        raise SongabcError(f"{grid.source} has only row {used[0] + 1}. {_LAYOUT}")
    index = used[-2]
    header = grid.head[index]
    numbers = [cell for cell in header if _is_number(cell)]
    # Whole numbers can be names, as of the bins of a histogram, if there is no other row to be the header.
    if numbers and (len(used) > 2 or not all(cell.strip().isdecimal() for cell in numbers)):
        raise SongabcError(f"{grid.source}, row {index + 1} has values, and row {used[-1] + 1} follows it. {_LAYOUT}")
    above = grid.head[index - 1] if index else ()
    if _width(above) >= _width(header) > 1 and not above[0].startswith(("#", "sep=")):
        raise SongabcError(
            f"{grid.source}: row {index} or row {index + 1} could be the header. "
            "Delete a row of units, or leave an empty row below a title."
        )
    return index


def _is_statistic(table: Table, at: int) -> bool:
    name, cell = table.header[at], table.rows[0][at]
    if not name:
        # The first column with anything in it may hold the row's name.
        if _is_number(cell) and filled(table.rows[0][:at]):
            raise SongabcError(f"{table.where()}: column {at + 1} has a value but no name.")
        return False
    # `songabc simulate --stats` starts its rows with these.
    if at < 2 and table.header[:2] == ("replicate", "population"):
        return False
    return _is_number(cell) or not REMARKS.names(name)


def _is_number(cell: str) -> bool:
    return math.isfinite(number_or_nan(cell))


def _width(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)
