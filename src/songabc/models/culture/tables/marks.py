"""Cells that say whether a bird sings a type: in a column of a long table, or in each column of a wide one."""

from collections import Counter
from itertools import compress

import numpy as np

from songabc.arrays import Floats
from songabc.models.culture.tables.coordinates import AXES
from songabc.models.culture.tables.layout import TYPE, Layout
from songabc.tables.labels import name_pattern
from songabc.tables.numbers import MISSING, number_or_nan
from songabc.tables.table import REMARKS, Column, Table

MARKS = {
    **dict.fromkeys((*MISSING, "false", "f", "no", "n", "absent", "not heard", "not sung", "not detected"), 0.0),
    **dict.fromkeys(("x", "+", "true", "t", "yes", "y", "present", "heard", "sung", "detected", "\u2713"), 1.0),
}
_SUMS = ("sum", "grand total", "repertoire size")
_ABOUT_BIRDS = ("id", "index", "row", "replicate", "year", "date", "age", "sex", "territory", "paired", "mated")
NOT_TYPES = Column("total", (*_SUMS, *_ABOUT_BIRDS, REMARKS.name, *REMARKS.synonyms))


def times_sung(table: Table, at: int) -> Floats:
    """NaN for a cell that is neither a mark nor an amount."""
    cells = table.cells(at)
    meanings = {cell: MARKS.get(cell.strip().lower(), number_or_nan(cell)) for cell in set(cells)}
    counts = np.fromiter(map(meanings.__getitem__, cells), float, len(cells))
    return np.where((counts >= 0) & (counts < np.inf), counts, np.nan)


def holds_counts(table: Table, at: int) -> bool:
    """Whether most filled cells are marks or whole numbers. A few odd ones are mistakes in such a column."""
    filled = np.array([cell.strip().lower() not in MISSING for cell in table.cells(at)])
    return bool(2 * (times_sung(table, at)[filled] % 1 == 0).sum() >= max(filled.sum(), 1))


def read_marks(layout: Layout, at: int, wide: bool = False) -> Floats:
    counts, name = times_sung(layout.table, at), layout.table.header[at]
    for index in np.flatnonzero(counts % 1 != 0 if wide else np.isnan(counts)).tolist():
        doubt = f"{layout.table.rows[index][at]!r} under {name!r} is neither a mark nor a count. Write 1 for sung, or 0"
        raise layout.refusal(index, doubt, *[("that column is no type", "ignore", name)] * wide)
    return counts


def read_wide(layout: Layout) -> list[list[str]]:
    """The types of each row, in a table with a column for each."""
    told = layout.told.get("first_type")
    positions = [at for at in _possible_types(layout) if at >= told[0]] if told else _types_by_name(layout)
    if not positions or "present" in layout.told or layout.separator is not None:
        raise layout.lacks(TYPE)
    counts = np.column_stack([read_marks(layout, at, wide=True) for at in positions])
    names, sung = [layout.spare.pop(at) for at in positions], counts > 0
    if len(set(names)) < len(names):
        raise layout.refusal(None, f"the type {Counter(names).most_common(1)[0][0]!r} has several columns")
    if not told and counts.max() > 1 and (sung[:, :-1] >= sung[:, 1:]).all():
        doubt = f"the numbers from {names[0]!r} on may be counts, or list each bird's types. Give a list a row per type"
        raise layout.refusal(None, doubt, ("they are counts", "first_type", names[0]))
    for index, bird in enumerate(layout.birds):
        if bird != index:
            doubt = f"the bird {layout.names[bird][1]!r} has a row already. Give each bird one row, or each type one"
            raise layout.refusal(index, doubt, ("one column names the types", "type", "NAME"))
    return [list(compress(names, row)) for row in sung.tolist()]


def _possible_types(layout: Layout) -> dict[int, str]:
    lettered = any(name.lower() == "w" for name in layout.spare.values())  # then x and y are types too

    def is_axis(at: int, name: str) -> bool:
        is_letter = len(name) == 1 and holds_counts(layout.table, at)
        is_type = is_letter and (lettered or times_sung(layout.table, at).max() == 1)
        return any(axis.names(name) for axis in AXES) and not is_type

    return {at: name for at, name in layout.spare.items() if not NOT_TYPES.names(name) and not is_axis(at, name)}


def _types_by_name(layout: Layout) -> list[int]:
    """A flag such as `ringed` holds what a type's column holds, so only the names can tell them apart."""
    possible = _possible_types(layout)
    marked = [name for at, name in possible.items() if holds_counts(layout.table, at)]
    if len(marked) < 2:
        return []
    usual = Counter(map(name_pattern, marked)).most_common(1)[0][0]
    spellings = {name.casefold(): name for name in marked}
    if odd := [name for name in marked if name_pattern(name) != usual or spellings[name.casefold()] != name]:
        doubt = f"{', '.join(map(repr, odd[:5]))} may be a type of its own, or say something else about the bird"
        from_first = (f"it is one, like every column from {marked[0]!r} on", "first_type", marked[0])
        raise layout.refusal(None, doubt, ("it is no type", "ignore", odd[:5]), from_first)
    return [at for at, name in possible.items() if name_pattern(name) == usual]
