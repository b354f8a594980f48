"""The file of a series of simulations made beside the fit."""

from pathlib import Path

import numpy as np

from songabc.arrays import Floats
from songabc.store import hdf5
from songabc.store.atomic import is_intact
from songabc.store.hdf5 import Header
from songabc.store.journal import INDEXED


def series_record_type(parameters: int, shape: tuple[int, ...]) -> np.dtype[np.void]:
    return np.dtype([*INDEXED, ("parameters", "<f8", (parameters,)), ("values", "<f8", shape)])


def write_series(
    path: Path, header: Header, source: str, parameters: Floats, values: Floats, cpu_seconds: float
) -> None:
    with hdf5.create(path, "series", header) as file:
        file.attrs.update(source=source, cpu_seconds=cpu_seconds)
        axes = ["simulation", "parameter"]
        hdf5.name_axes(file.create_dataset("parameters", data=parameters), axes, header.coordinates)
        axes = ["simulation", *(f"axis_{number}" for number in range(1, values.ndim))]
        hdf5.name_axes(file.create_dataset("values", data=values, compression="gzip", compression_opts=1), axes, {})


def stored_simulations(path: Path, source: str) -> int:
    """0 if the file is missing or damaged, or has another source."""
    if not is_intact(path):
        return 0
    with hdf5.read(path, "series") as file:
        return len(file["values"]) if file.attrs["source"] == source else 0


def read_series(path: Path, count: int) -> tuple[Floats, float]:
    """The values of the first simulations, and the CPU seconds that all took."""
    with hdf5.read(path, "series") as file:
        return file["values"][:count], float(file.attrs["cpu_seconds"])
