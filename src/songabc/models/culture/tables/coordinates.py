"""Where each bird was recorded."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from songabc.arrays import Flags, Floats
from songabc.errors import SongabcError
from songabc.tables.table import Column, Table

LATITUDE = Column("latitude", ("lat", "decimal latitude"))
LONGITUDE = Column("longitude", ("lon", "long", "lng", "decimal longitude"))
X = Column("x", ("x m", "easting", "utm x"))
Y = Column("y", ("y m", "northing", "utm y"))
AXES = (LATITUDE, LONGITUDE, X, Y)


@dataclass(frozen=True)
class Coordinates:
    values: Floats  # (birds, 2), NaN for a bird without coordinates
    degrees: bool  # latitude and longitude; otherwise x and y in metres


def read_coordinates(table: Table, birds: Sequence[Hashable]) -> tuple[dict[Hashable, Floats], bool] | None:
    """The place of each bird that has one, and whether in degrees; None if none has. `birds` names each row's bird."""
    for axes, degrees in (((LATITUDE, LONGITUDE), True), ((X, Y), False)):
        if any(table.find(axis) is not None for axis in axes):
            values = table.numbers(*axes, missing=True)
            absent = np.isnan(values)
            _refuse(table, absent[:, 0] != absent[:, 1], f"give both {axes[0].name} and {axes[1].name}, or neither")
            if degrees:
                _refuse(table, abs(values[:, 0]) > 90, "the latitude must be between -90 and 90 degrees")
                _refuse(table, abs(values[:, 1]) > 360, "the longitude must be between -360 and 360 degrees")
            if not absent.all():
                return _by_bird(table, birds, values), degrees
    return None


def _by_bird(table: Table, birds: Sequence[Hashable], values: Floats) -> dict[Hashable, Floats]:
    given = np.flatnonzero(~np.isnan(values[:, 0]))
    first: dict[Hashable, int] = {}
    earlier = [first.setdefault(birds[index], index) for index in given.tolist()]
    if (moved := np.flatnonzero((values[given] != values[earlier]).any(axis=1))).size:
        raise SongabcError(
            f"{table.where(given[moved[0]])}: this bird has other coordinates in row "
            f"{table.row_numbers[earlier[moved[0]]]}. Give each bird one place."
        )
    return {bird: values[index] for bird, index in first.items()}


def _refuse(table: Table, wrong: Flags, cause: str) -> None:
    if wrong.any():
        raise SongabcError(f"{table.where(int(wrong.argmax()))}: {cause}.")
