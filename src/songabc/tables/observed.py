"""A table of observed statistics: a header and one row."""

from pathlib import Path

import numpy as np

from songabc import checks
from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.tables.cells import read_rows


def read_observed(path: Path) -> tuple[tuple[str, ...], Floats]:
    """The names of the statistics, and their values."""
    rows = read_rows(path)
    if len(rows) != 2 or len(rows[0][1]) != len(rows[1][1]):
        raise SongabcError(f"{path} must hold a header and one row with a value for each statistic.")
    (_, names), (number, cells) = rows
    values = [checks.number(cell, f"{path}, row {number}: {name}") for name, cell in zip(names, cells, strict=True)]
    return tuple(names), np.array(values)
