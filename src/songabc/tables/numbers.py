"""Text cells as numbers, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from songabc.arrays import Floats
from songabc.errors import SongabcError

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."})
_MAYBE_THOUSANDS = re.compile(r"\s*[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}\s*")


def number_or_nan(cell: str) -> float:
    try:
        # Python would take 1_2 for twelve.
        return math.nan if "_" in cell else float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return math.nan


def parse_numbers(cells: Sequence[str], separator: str, where: Callable[[int], str], missing: bool = False) -> Floats:
    """Finite numbers, and NaN for missing ones if those are allowed. `where(i)` names cell i in a message."""
    values = np.fromiter(map(number_or_nan, cells), float, len(cells))
    for index in np.flatnonzero(~np.isfinite(values)).tolist():
        cell = cells[index].strip()
        if not (missing and cell.lower() in MISSING):
            cause = f"must be a plain number, without units or thousands separators, not {cell!r}"
            raise SongabcError(f"{where(index)} {cause if cell else 'is empty'}.")
    _check_decimal_mark(cells, separator, where)
    return values


def _check_decimal_mark(cells: Sequence[str], separator: str, where: Callable[[int], str]) -> None:
    """1,234 and 1.234 are decimals only if the other cells, or failing them the separator, say so."""

    def marked(mark: str) -> Iterator[int]:
        return (index for index, cell in enumerate(cells) if mark in cell and cell.strip() != mark)

    certain = (mark for mark in ".," if any(not _MAYBE_THOUSANDS.fullmatch(cells[index]) for index in marked(mark)))
    decimal = next(certain, "," if separator == ";" else ".")
    other = "," if decimal == "." else "."
    if (index := next(marked(other), None)) is not None:
        raise SongabcError(
            f"{where(index)} is ambiguous: {cells[index].strip()!r} has {other!r} where the decimal mark seems to be "
            f"{decimal!r}. Use {decimal!r} for all decimals, and no thousands separators."
        )
