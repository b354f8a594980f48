"""What all our HDF5 files share: a format name, a version and the study's header."""

import json
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import ArrayLike

from songabc.errors import SongabcError
from songabc.inference.priors import Prior, parse_prior
from songabc.store.atomic import is_intact, replacing, seal, set_aside

FORMAT_VERSION = 3
OLDEST_READABLE_VERSION = 1
PACKAGES = ("songabc", "numpy", "scipy", "numba", "scikit-learn", "jax", "h5py", "mpi4py", "snakemake")


class FormatTooOldError(SongabcError):
    pass


class FormatTooNewError(SongabcError):
    pass


@dataclass(frozen=True)
class Header:
    """The study that a file belongs to. Each field is a JSON attribute of the file's root."""

    config: dict[str, Any]
    identity: dict[str, Any]
    statistics: list[str]
    priors_used: list[str]  # in words
    has_previews: bool
    endings: int = 1  # of each simulation in this file; absent from version 1
    seeds_globals: bool = False  # whether numpy's and Python's global generators followed the keys; from version 3
    probe_shape: list[int] | None = None  # of `values`, where the model measures something other than its statistics
    times: list[float] | None = None  # of each simulation's `history`, in a file that keeps those

    @property
    def populations(self) -> list[str]:
        return list(self.identity["populations"])

    @property
    def priors(self) -> dict[str, Prior]:
        return {column: parse_prior(prior, column) for column, prior in self.identity["priors"].items()}

    @property
    def coordinates(self) -> dict[str, list[Any]]:
        priors = self.identity["priors"]  # as written, since parsing may import SciPy
        return {
            "parameter": list(priors),
            "free_parameter": [column for column, prior in priors.items() if isinstance(prior, dict)],
            "population": self.populations,
            "statistic": self.statistics,
            "ending": list(range(self.endings)),
            "time": self.times or [],
            **{f"axis_{at}": list(range(length)) for at, length in enumerate(self.probe_shape or (), start=1)},
        }


@contextmanager
def create(path: Path, kind: str, header: Header) -> Iterator[h5py.File]:
    # One writer, and no change after the rename, so no lock is needed; some cluster file systems have none.
    with replacing(path) as temporary:
        with h5py.File(temporary, "w", libver="earliest", locking=False) as file:
            file.attrs["format"] = f"songabc-{kind}"
            file.attrs["format_version"] = FORMAT_VERSION
            file.attrs["data_sha256"] = header.identity["data"]
            file.attrs["software"] = json.dumps(_software())
            for field in fields(Header):
                file.attrs[field.name] = json.dumps(getattr(header, field.name), default=str)
            yield file
        seal(temporary)
        if path.exists() and not is_intact(path):  # a user may have added to it
            set_aside(path, "damaged")


@contextmanager
def read(path: Path, kind: str | None = None) -> Iterator[h5py.File]:
    try:
        file = _open(path)
    except OSError as error:
        raise SongabcError(f"Cannot read {path}: {error}. Running the workflow again restores it.") from None
    with file:
        if not str(file.attrs.get("format")).startswith(f"songabc-{kind or ''}"):
            raise SongabcError(f"{path} is not a songabc {kind or 'result'} file.")
        version = int(file.attrs["format_version"])
        if version > FORMAT_VERSION:
            raise FormatTooNewError(f"{path} has format version {version}. Upgrade songabc to read it.")
        if version < OLDEST_READABLE_VERSION:
            raise FormatTooOldError(f"{path} has format version {version}, which no release wrote.")
        yield file


def _open(path: Path) -> h5py.File:
    try:
        return h5py.File(path, "r", locking=False)
    except OSError:
        return h5py.File(path, "r")  # HDF5 insists on the same locking where xarray or h5py holds the file open


def header_of(file: h5py.File) -> Header:
    names = (field.name for field in fields(Header) if field.name in file.attrs)
    header = Header(**{name: json.loads(file.attrs[name]) for name in names})
    header.identity.pop("particles", None)  # which versions 1 and 2 held fixed
    return header


def read_header(path: Path) -> Header:
    with read(path) as file:
        return header_of(file)


def name_axes(dataset: h5py.Dataset, axes: Sequence[str], coordinates: Mapping[str, ArrayLike]) -> None:
    """Attach dimension scales, as netCDF does. An axis without `coordinates` is numbered from 0."""
    group = dataset.parent
    for dimension, axis, length in zip(dataset.dims, axes, dataset.shape, strict=True):
        if axis not in group:
            labels = np.asarray(coordinates[axis]) if axis in coordinates else np.arange(length)
            text = labels.dtype.kind == "U"
            group.create_dataset(axis, data=labels.astype(h5py.string_dtype()) if text else labels)
            group[axis].make_scale(axis)
        dimension.attach_scale(group[axis])


@cache
def _software() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: metadata.version(name) for name in PACKAGES}}
