"""Dissimilarities that were computed elsewhere: a row per pair, a square matrix, or an embedding."""

from collections.abc import Callable
from pathlib import Path
from textwrap import shorten
from typing import TextIO

import numpy as np
from scipy.spatial.distance import pdist, squareform

from songabc.arrays import Flags, Floats
from songabc.errors import SongabcError
from songabc.syllables.tables.exemplars import (
    FIELDS,
    Exemplars,
    check_count,
    exemplars_of,
    joined,
    numbered,
    owners,
    split,
)
from songabc.tables.grids import Grid, Row, best_grid, filled
from songabc.tables.labels import label, name_key
from songabc.tables.numbers import number_or_nan, parse_numbers
from songabc.tables.table import Column, Table
from songabc.tables.writing import write_csv

SCORE = Column("DistanceScore", ("distance", "dissimilarity"), ("score",))
SIDES = {
    field: tuple(Column(f"{names[0]}{side}", tuple(f"{name}{side}" for name in names[1:])) for side in (1, 2))
    for field, names in {
        "population": ("Population",),
        "individual": ("IndividualName", "individual", "bird"),
        "song": ("Sound", "song"),
        "unit": ("Unit",),
    }.items()
}
TOLERANCE = 1e-6  # of the largest value, between two copies of one dissimilarity


def read_pairs(table: Table) -> tuple[Exemplars, Floats]:
    """Luscinia's long export. The diagonal and the second triangle may be there or not."""
    fields = [name for name, pair in SIDES.items() if name == "individual" or table.find(pair[0]) is not None]
    sides = [list(zip(*(table.labels(SIDES[name][side]) for name in fields), strict=True)) for side in (0, 1)]
    # A lower triangle starts (2, 1), (3, 1), so there its first item stands second.
    if len(table.rows) > 1 and sides[1][0] == sides[1][1]:
        sides.reverse()
    keys = [key for pair in zip(*sides, strict=True) for key in pair]
    items, (first, second) = list(dict.fromkeys(keys)), numbered(keys).reshape(-1, 2).T
    check_count(table.source, len(items), "exemplars")
    scores = table.numbers(SCORE)[:, 0]
    _check_values(scores, first == second, lambda row: f"{table.where(row)}: the score")

    rows, low, high = np.flatnonzero(first != second), np.minimum(first, second), np.maximum(first, second)
    places, earliest, same = np.unique((low * len(items) + high)[rows], return_index=True, return_inverse=True)
    earlier = rows[earliest][same]
    if (clashes := np.flatnonzero(abs(scores[rows] - scores[earlier]) > TOLERANCE * scores.max())).size:
        raise SongabcError(
            f"{table.where(rows[clashes[0]])}: this pair has another score in row "
            f"{table.row_numbers[earlier[clashes[0]]]}. Keep one, or give different sounds different names."
        )
    if lacking := len(items) * (len(items) - 1) // 2 - len(places):
        low, high = np.divmod(places, len(items))
        item = int(np.argmin(np.bincount(np.concatenate([low, high]), minlength=len(items))))
        other = int(np.setdiff1d(np.arange(len(items)), [item, *high[low == item], *low[high == item]])[0])
        raise SongabcError(
            f"{table.where(keys.index(items[item]) // 2)}: {joined(items[item])!r} is never compared with "
            f"{joined(items[other])!r}. Clustering needs every pair, and the table lacks {lacking:,}."
        )
    return Exemplars(dict(zip(fields, map(list, zip(*items, strict=True)), strict=True))), scores[rows[earliest]]


def read_embedding(table: Table, prefix: str, labels: str | None) -> tuple[Exemplars, Floats]:
    """A row per exemplar, and Euclidean distance over the columns whose names start with `prefix`."""
    axes = [at for at, name in enumerate(table.header) if name_key(name).startswith(name_key(prefix))]
    if not axes:
        raise table.lacks(Column(f"{prefix}..."))
    check_count(table.source, len(table.rows), "exemplars")
    names = owners(table, labels, *(Column(table.header[at]) for at in axes)) | {
        "unit": [f"row {number}" for number in table.row_numbers]
    }
    condensed = pdist(table.numbers(*axes))
    if not np.isfinite(condensed.sum()):
        raise SongabcError(f"{table.source}: the values are too large to take distances between them.")
    return exemplars_of(table, names, np.arange(len(table.rows)), labels), condensed


def read_matrix(path: Path) -> tuple[Exemplars, Floats]:
    """With or without labels. An empty cell takes the value across the diagonal."""
    grid = best_grid(path, lambda grid: (sum(len(row) > 1 for row in grid.head),))
    numbers, rows = _matrix_rows(grid)

    def where(row: int) -> str:
        return f"{grid.source}, row {numbers[row]}"

    header = [label(cell) for cell in _trimmed(rows[0])]
    from_zero = [str(number) for number in range(len(rows) - 1)]  # as pandas labels columns
    if has_header := not _is_values(rows[0]) or from_zero in (header, header[1:]):
        numbers, rows = numbers[1:], rows[1:]
    count = len(rows)
    width = max(len(header) * has_header, *(len(_trimmed(row)) for row in rows), 0)
    has_names = width == count + 1
    if width > count + 1 or (has_header and width < count) or not any(map(_has_number, rows)):
        raise SongabcError(
            f"{grid.source} is not a square matrix: it has {count:,} rows of values and {width:,} columns. Nor does it "
            "have the columns 'time' and 'frequency' of contours, or 'DistanceScore' of pairs. "
            f"It starts: {shorten(', '.join(header), 200)}."
        )
    check_count(grid.source, count, "exemplars")
    names = header[-count:] if has_header else [str(number + 1) for number in range(count)]
    columns = list(range(has_names, has_names + count))
    if has_names:
        names, above = [label(row[0]) for row in rows], names
        if has_header and len(set(names)) == count and set(names) == set(above):  # perhaps in another order
            columns, above = list(map({name: at for at, name in enumerate(above, 1)}.__getitem__, names)), names
        for row, name in enumerate(names):
            if not name or (has_header and not _same_name(name, above[row])):
                raise SongabcError(f"{where(row)} is named {name!r}, but its column is named {above[row]!r}.")
    cells = [row[at] if at < len(row) else "" for row in rows for at in columns]

    def cell_at(index: int) -> str:
        return f"{where(index // count)}: the value for {names[index % count]!r}"

    matrix = parse_numbers(cells, grid.separator, cell_at, missing=True).reshape(count, count)
    _check_values(matrix.ravel(), np.eye(count, dtype=bool).ravel(), cell_at)
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    np.fill_diagonal(matrix, 0)
    _refuse(np.isnan(matrix), cell_at, "is missing, here and across the diagonal. Clustering needs every pair")
    _refuse(abs(matrix - matrix.T) > TOLERANCE * matrix.max(), cell_at, "differs from the one across the diagonal")
    corner = header[0] if has_header and len(header) > count else ""
    return Exemplars(_fields(corner, names)), squareform(matrix, checks=False)


def write_matrix(file: TextIO, exemplars: Exemplars, condensed: Floats) -> None:
    """The corner cell says what the labels are made of."""
    names = exemplars.joined_names
    rows = ([name, *row.tolist()] for name, row in zip(names, squareform(condensed), strict=True))
    write_csv(file, [joined(exemplars.names), *names], rows)


def _matrix_rows(grid: Grid) -> tuple[list[int], list[Row]]:
    """The rows that are not empty, below any titles, and their numbers."""
    start = next((index for index, row in enumerate(grid.head) if filled(row[1:]) or _is_values(row)), 0)
    numbers, rows = zip(*((at, row) for at, row in enumerate(grid.rows(start), start + 1) if filled(row)), strict=True)
    return list(numbers), list(rows)


def _trimmed(row: Row) -> Row:
    return row[: max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0)]


def _is_values(row: Row) -> bool:
    """Whether a first row starts with the diagonal's 0, perhaps after a name."""
    first, second, *_ = (*map(number_or_nan, row[:2]), np.nan, np.nan)
    return bool(first == 0 or (second == 0 and row[0].strip()))


def _has_number(row: Row) -> bool:
    return any(np.isfinite(number_or_nan(cell)) for cell in row)


def _same_name(row: str, column: str) -> bool:
    """R respells the names of columns, and calls unnamed ones V1, V2."""
    return name_key(column) in (name_key(row), f"x{name_key(row)}", f"v{row}")


def _fields(corner: str, names: list[str]) -> dict[str, list[str]]:
    """Take apart the labels that `write_matrix` made. Any others name individuals."""
    fields, parts = split(corner), list(map(split, names))
    if "individual" in fields and set(fields) <= set(FIELDS) and all(len(each) == len(fields) for each in parts):
        return dict(zip(fields, map(list, zip(*parts, strict=True)), strict=True))
    return {"individual": names}


def _check_values(values: Floats, diagonal: Flags, where: Callable[[int], str]) -> None:
    _refuse((values < 0) | (values > 1e100), where, "is negative or too large for a dissimilarity")
    largest = np.max(values, initial=0, where=~np.isnan(values))
    cause = "compares an item with itself, and is not 0. Similarities must be turned into dissimilarities"
    _refuse(diagonal & (values > TOLERANCE * largest), where, cause)


def _refuse(wrong: Flags, where: Callable[[int], str], cause: str) -> None:
    if wrong.any():
        raise SongabcError(f"{where(int(wrong.argmax()))} {cause}.")
