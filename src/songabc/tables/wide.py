"""A wide table: a row per bird, a column per type, and a mark or a count where the bird sings the type."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from songabc.arrays import Flags, Floats
from songabc.errors import SongabcError
from songabc.tables.coordinates import AXES
from songabc.tables.grids import note
from songabc.tables.numbers import number_or_nan
from songabc.tables.table import REMARKS, Column, Table

MARKS = {
    **dict.fromkeys(("", "na", "nan", "-", "false", "no", "n"), 0.0),
    **dict.fromkeys(("x", "+", "true", "yes", "y", "\u2713"), 1.0),
}
NOT_TYPES = Column(
    "total",
    (
        *("sum", "grand total", "repertoire size", "id", "index", "row", "replicate"),
        *("year", "date", "age", "sex", "territory", "paired", "mated", REMARKS.name, *REMARKS.synonyms),
    ),
)


def times_sung(cell: str) -> float:
    """NaN for a cell that is neither a mark nor a count."""
    count = MARKS.get(cell.strip().lower(), number_or_nan(cell))
    return count if count >= 0 and count.is_integer() else math.nan


def read_marks(table: Table, taken: Sequence[int]) -> tuple[list[int], Flags] | None:
    """The positions of the types, and who sings which: (rows, types). None if fewer than two columns hold marks."""
    others = [at for at, name in enumerate(table.header) if name and at not in taken]
    columns = {at: counts for at in others if (counts := _counts(table, at)) is not None}
    if len(columns) < 2:
        return None
    types, counts = list(columns), np.column_stack(list(columns.values()))
    names = [table.header[at] for at in types]
    if len(set(names)) < len(names):
        raise SongabcError(f"{table.where()}: the type {Counter(names).most_common(1)[0][0]!r} has several columns.")
    _refuse(table, types, np.isnan(counts), "is neither a mark nor a count")
    _refuse(table, types, _doubtful(counts), "may be a count of that type, or something else")
    sung = counts > 0
    if not (singing := sung.any(axis=1)).all():
        raise SongabcError(f"{table.where(int(singing.argmin()))}: this bird has no type. Mark one, or delete the row.")
    ignored = ", ".join(repr(table.header[at]) for at in others if at not in columns)
    note(
        f"{table.source} was read as a wide table of {len(types)} types, from {names[0]!r} to {names[-1]!r}."
        + (f" Not types: {ignored}." if ignored else "")
    )
    return types, sung


def _counts(table: Table, at: int) -> Floats | None:
    """None for a column that is not a type."""
    name = table.header[at : at + 1]
    if NOT_TYPES.matches(name):
        return None
    cells = table.cells(at)
    meanings = {cell: times_sung(cell) for cell in set(cells)}
    counts = np.fromiter(map(meanings.__getitem__, cells), np.float32, len(cells))
    # Where types are letters, x and y are types.
    if any(axis.matches(name) for axis in AXES) and not ((counts <= 1).all() and counts.any()):
        return None
    # A few odd cells are mistakes in a type's column. Text or measurements throughout are another kind of column.
    unread = np.isnan(counts).sum()
    return None if unread > sum(bool(cell.strip()) for cell in cells) / 2 and unread > 1 else counts


def _doubtful(counts: Floats) -> Flags:
    """Numbers above 1 that may not be counts."""
    large, sung = counts > 1, counts > 0
    among_marks = large.any(axis=0).mean() < 0.25
    # Each bird's types listed by number, from the left.
    listed = (sung[:, :-1] >= sung[:, 1:]).all()
    return np.asarray(large & (among_marks | listed | sung.all(axis=0)))


def _refuse(table: Table, types: list[int], wrong: Flags, cause: str) -> None:
    if wrong.any():
        index, column = divmod(int(wrong.argmax()), len(types))
        at = types[column]
        raise SongabcError(
            f"{table.where(index)}: {table.rows[index][at]!r} under {table.header[at]!r} {cause}. "
            "Without a column named 'type', each column is a type: fill it with 0 and 1, or remove it."
        )
