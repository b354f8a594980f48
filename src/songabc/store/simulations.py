"""The file of one generation: its plan, every attempt, and the weighted particles."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import h5py
import numpy as np

from songabc.arrays import Floats, Integers, Records
from songabc.inference.rounds import Tally
from songabc.store import hdf5
from songabc.store.atomic import until_changed
from songabc.store.hdf5 import Header
from songabc.store.requests import Request, read_object, write_object
from songabc.store.records import chunk_slices, read_records, record_type, write_records


@dataclass(frozen=True)
class Summary:
    """The attributes of a generation file, and a row of the posterior's table of generations."""

    generation: int
    epsilon: float
    particles: int
    attempts: int
    simulations: int
    not_finite: int  # attempts whose statistics were not all finite
    ess: float
    cpu_seconds: float
    scouting: bool
    finished: int  # attempts that went on past any preview
    timed_out: int  # attempts rejected for taking too long


@dataclass(frozen=True)
class Particles:
    records: Records
    weights: Floats


def write_generation(
    path: Path, due: Request, summary: Summary, attempts: Iterable[Records], particles: Particles
) -> None:
    with hdf5.create(path, "generation", due.header) as file:
        file.attrs.update(asdict(summary))
        write_object(file, "order", due.order)
        write_object(file, "plan", due.plan)
        write_records(file.create_group("attempts"), "row", due.header, summary.attempts, attempts)
        write_particles(file, due.header, particles)


def write_particles(file: h5py.File, header: Header, particles: Particles, name: str = "particles") -> None:
    group = file.create_group(name)
    write_records(group, "particle", header, len(particles.records), [particles.records])
    hdf5.name_axes(group.create_dataset("weight", data=particles.weights), ["particle"], {})


def read_summary(path: Path) -> Summary:
    with hdf5.read(path, "generation") as file:
        return Summary(**{field.name: file.attrs[field.name].item() for field in fields(Summary)})


@until_changed
def read_tally(path: Path) -> Tally:
    with hdf5.read(path, "generation") as file:
        order = read_object(file, "order")
        distances, weights = file["particles/distance"][:], file["particles/weight"][:]
        counts = file["particles/ending_weight"][:] if "ending_weight" in file["particles"] else None
        if order.scouting:
            distances = file["attempts/distance"][:]
            distances, counts = distances[np.isfinite(distances)], None
        return Tally(order, int(file.attrs["attempts"]), int(file.attrs["simulations"]), distances, weights, counts)


def read_particles(path: Path, name: str = "particles") -> Particles:
    """From a generation file or from posterior.h5."""
    with hdf5.read(path) as file:
        return Particles(read_records(file[name], hdf5.header_of(file)), file[name]["weight"][:])


def read_filled_slots(path: Path) -> Integers:
    with hdf5.read(path, "generation") as file:
        return np.asarray(file["particles/slot"])


def read_attempts(path: Path, columns: Sequence[str] = ()) -> Iterator[Records]:
    """In chunks."""
    with hdf5.read(path, "generation") as file:
        header = hdf5.header_of(file)
        for rows in chunk_slices(int(file.attrs["attempts"]), record_type(header)):
            yield read_records(file["attempts"], header, rows, columns)


def read_first_attempts(path: Path, count: int) -> Records:
    """Slots are alike, so the first attempts are a fair sample of them all."""
    with hdf5.read(path, "generation") as file:
        return read_records(file["attempts"], hdf5.header_of(file), slice(count))
