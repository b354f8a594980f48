"""The record of one attempt, in memory and as HDF5 columns."""

from collections.abc import Iterable, Iterator, Sequence

import h5py
import numpy as np

from songabc.arrays import Records
from songabc.store.hdf5 import Header, name_axes

Columns = dict[str, tuple[str, tuple[str, ...]]]  # name: (type, axes)
COLUMNS: Columns = {
    "slot": ("<i8", ()),
    "attempt": ("<i8", ()),
    "parameters": ("<f8", ("parameter",)),
    "quantiles": ("<f8", ("free_parameter",)),
    "statistics": ("<f8", ("population", "statistic")),
    "distance": ("<f8", ()),
    "log_proposal": ("<f8", ()),
    "screen_chance": ("<f8", ()),
    "gate_chance": ("<f8", ()),
    "finished": ("<i1", ()),
    "timed_out": ("<i1", ()),
}
PREVIEW_COLUMNS: Columns = {"preview": ("<f8", ("population", "statistic"))}
ENDING_COLUMNS: Columns = {
    "endings": ("<f8", ("ending", "population", "statistic")),
    "chosen_ending": ("<i8", ("population",)),
    "ending_weight": ("<f8", ()),
}
HISTORY_COLUMNS: Columns = {"history": ("<f8", ("time", "population", "statistic")), "stops": ("<i8", ("population",))}
CHUNK_BYTES = 1 << 25


def _columns(header: Header) -> Columns:
    columns = (
        COLUMNS | (PREVIEW_COLUMNS if header.has_previews else {}) | (ENDING_COLUMNS if header.endings > 1 else {})
    )
    if header.times:
        columns |= HISTORY_COLUMNS
    if header.probe_shape is not None:
        columns["values"] = "<f8", tuple(f"axis_{at + 1}" for at in range(len(header.probe_shape)))
    return columns


def record_type(header: Header) -> np.dtype[np.void]:
    lengths = {axis: len(labels) for axis, labels in header.coordinates.items()}
    return np.dtype([(name, kind, tuple(map(lengths.get, axes))) for name, (kind, axes) in _columns(header).items()])


def chunk_slices(count: int, dtype: np.dtype[np.void]) -> Iterator[slice]:
    """Pieces small enough that memory does not grow with the number of attempts."""
    rows = max(1, CHUNK_BYTES // dtype.itemsize)
    return (slice(start, min(start + rows, count)) for start in range(0, count, rows))


def write_records(group: h5py.Group, axis: str, header: Header, count: int, chunks: Iterable[Records]) -> None:
    dtype, coordinates = record_type(header), header.coordinates
    for name, (kind, axes) in _columns(header).items():
        packing = (
            {"compression": "gzip", "compression_opts": 1} if name in ("values", "history") else {}
        )  # mostly padding
        name_axes(group.create_dataset(name, (count, *dtype[name].shape), kind, **packing), (axis, *axes), coordinates)
    start = 0
    for chunk in chunks:
        for name in dtype.names or ():
            group[name][start : start + len(chunk)] = chunk[name]
        start += len(chunk)
    assert start == count


def read_records(group: h5py.Group, header: Header, rows: slice = slice(None), columns: Sequence[str] = ()) -> Records:
    dtype = record_type(header)
    columns = columns or dtype.names or ()
    records = np.empty(len(range(len(group["slot"]))[rows]), [(name, dtype[name]) for name in columns])
    for name in columns:
        records[name] = group[name][rows]
    return records
