"""The file of one request's simulations: every attempt and, for a generation, the weighted particles."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import h5py
import numpy as np

from songabc.arrays import Floats, Integers, Records
from songabc.inference.plan import Given
from songabc.inference.rounds import Tally
from songabc.store import hdf5
from songabc.store.atomic import is_intact, until_changed
from songabc.store.hdf5 import Header
from songabc.store.layout import Layout
from songabc.store.records import chunk_slices, read_records, record_type, write_records
from songabc.store.requests import Request, read_object, write_object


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
    generations: Integers | None = None  # of each one's key, where they are not all of the result's generation

    @property
    def simulated(self) -> tuple[Floats, Floats]:
        """The statistics and weights of those that were. A fit to histories simulates only its first particles."""
        made = self.records["finished"] == 1
        return self.records["statistics"][made], self.weights[made] / self.weights[made].sum()


def write_simulations(
    path: Path, request: Request, summary: Summary, attempts: Iterable[Records], particles: Particles, log_share: float
) -> None:
    """`log_share` normalises the density of the proposal as it was screened."""
    is_series = isinstance(request.plan, Given)
    with hdf5.create(path, "series" if is_series else "generation", request.header) as file:
        file.attrs.update(asdict(summary), source=request.source)
        write_object(file, "order", request.order)
        write_object(file, "plan", request.plan)
        group, axis = (file, "simulation") if is_series else (file.create_group("attempts"), "row")
        write_records(group, axis, request.header, summary.attempts, attempts)
        log_density = group["log_proposal"][:] + np.log(group["screen_chance"][:]) - log_share
        hdf5.name_axes(group.create_dataset("log_density", data=log_density), [axis], {})
        if not is_series:
            write_particles(file, request.header, particles)
        elif "values" not in file:
            file["values"] = file["statistics"]


def write_particles(file: h5py.File, header: Header, particles: Particles, name: str = "particles") -> None:
    group = file.create_group(name)
    write_records(group, "particle", header, len(particles.records), [particles.records])
    hdf5.name_axes(group.create_dataset("weight", data=particles.weights), ["particle"], {})
    if particles.generations is not None:
        hdf5.name_axes(group.create_dataset("generation", data=particles.generations), ["particle"], {})


@until_changed
def read_summary(path: Path) -> Summary:
    with hdf5.read(path) as file:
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
        group = file[name]
        generations = group["generation"][:] if "generation" in group else None
        return Particles(read_records(group, hdf5.header_of(file)), group["weight"][:], generations)


def read_settled_slots(path: Path) -> Integers:
    with hdf5.read(path) as file:
        return np.asarray(file.get("particles", file)["slot"])


def read_attempts(path: Path, columns: Sequence[str] = ()) -> Iterator[Records]:
    """In chunks."""
    with hdf5.read(path) as file:
        header = hdf5.header_of(file)
        for rows in chunk_slices(int(file.attrs["attempts"]), record_type(header)):
            yield read_records(file.get("attempts", file), header, rows, columns)


def read_first_attempts(path: Path, count: int) -> Records:
    """Slots are alike, so the first attempts are a fair sample of them all."""
    with hdf5.read(path, "generation") as file:
        return read_records(file["attempts"], hdf5.header_of(file), slice(count))


def series_length(path: Path, source: str) -> int:
    """0 if the file is missing or damaged, or has another source."""
    if not is_intact(path):
        return 0
    with hdf5.read(path, "series") as file:
        return len(file["values"]) if file.attrs["source"] == source else 0


def read_values(path: Path, count: int) -> Floats:
    with hdf5.read(path, "series") as file:
        return np.asarray(file["values"][:count])


def read_summaries(layout: Layout) -> list[Summary]:
    return [read_summary(path) for path in layout.generations() if is_intact(path)]
