"""Requests and projections on disk: a group per object, and a dataset per field."""

import hashlib
from collections.abc import Iterator
from dataclasses import MISSING, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from songabc.arrays import Floats
from songabc.inference.envelope import MixtureProposal
from songabc.inference.gating import Gate
from songabc.inference.kernel import KernelProposal
from songabc.inference.learned.accepted import LearnedProjection
from songabc.inference.learned.calibration import Calibration
from songabc.inference.learned.layers import Scaling
from songabc.inference.learned.lessons import LearnedPosterior, Lesson
from songabc.inference.learned.likelihood import Likelihood, Validity
from songabc.inference.learned.pooling import PooledLikelihood, PooledSummaries
from songabc.inference.learned.regions import Region
from songabc.inference.learned.summaries import Regression, Summaries
from songabc.inference.learned.verdict import Verdict
from songabc.inference.mixture import Mixture
from songabc.inference.networks import Logistic, Network
from songabc.inference.plan import Given, Plan
from songabc.inference.projection import Projection, Target
from songabc.inference.proposals import PriorProposal
from songabc.inference.rounds import PILOT, Order
from songabc.inference.screening import Screen
from songabc.inference.steps import Steps
from songabc.store import hdf5
from songabc.store.atomic import is_intact, until_changed
from songabc.store.hdf5 import Header
from songabc.store.layout import stage_name

PROPOSALS = (PriorProposal, KernelProposal, MixtureProposal, Mixture)
SCREENS = (Screen, Gate, Network, Logistic, Steps)
LEARNED = (Lesson, LearnedPosterior, Region, Likelihood, Validity, Summaries, Regression, Scaling, LearnedProjection)
POOLED = (PooledLikelihood, PooledSummaries)
PLAIN = (Order, Given, Plan, Target, Projection, Calibration, Verdict)
TYPES = {cls.__name__: cls for cls in (*PLAIN, *PROPOSALS, *SCREENS, *LEARNED, *POOLED)}


@dataclass(frozen=True)
class Request:
    """Simulations to make: `header` says what to keep of each, `order` how many, and `plan` which."""

    header: Header
    order: Order
    plan: Plan | Given
    cpu_seconds: float = 0.0  # spent on planning

    @property
    def name(self) -> str:
        return self.plan.name if isinstance(self.plan, Given) else stage_name(self.order.generation)

    @property
    def source(self) -> str:
        """Equal for requests that make the same attempts. Journals are filed under it, so two never mix."""
        if isinstance(self.plan, Given):
            return self.plan.source
        contents = _contents((self.plan, self.order.previews, self.header.identity["seed"]))
        return hashlib.sha256(b"".join(contents)).hexdigest()[:16]


def given_request(header: Header, given: Given) -> Request:
    return Request(header, Order(PILOT, np.inf, len(given.keys), attempt_limit=1, scouting=True), given)


def _parts(value: Any) -> dict[str, Any]:
    if isinstance(value, tuple):
        return {str(position): part for position, part in enumerate(value)}
    return {field.name: getattr(value, field.name) for field in fields(value)} if is_dataclass(value) else {}


def write_object(parent: h5py.Group, name: str, value: Any) -> None:
    if parts := _parts(value):
        group = parent.create_group(name)
        group.attrs["type"] = type(value).__name__
        for part_name, part in parts.items():
            write_object(group, part_name, part)
    elif value is not None:
        parent[name] = value


def read_object(parent: h5py.Group, name: str) -> Any:
    item = parent.get(name)
    if isinstance(item, h5py.Group):
        if item.attrs["type"] == "tuple":
            return tuple(read_object(item, str(position)) for position in range(len(item)))
        cls = TYPES[item.attrs["type"]]
        return cls(
            **{
                field.name: read_object(item, field.name)
                for field in fields(cls)
                if field.name in item or field.default is MISSING
            }
        )
    if item is None:
        return None
    if h5py.check_string_dtype(item.dtype):
        return item.asstr()[()]
    return item[()] if item.shape else item[()].item()


def _contents(value: Any) -> Iterator[bytes]:
    if parts := _parts(value):
        for part in parts.values():
            yield from _contents(part)
    elif value is not None:
        yield np.asarray(value).tobytes()


def write_request(path: Path, request: Request) -> None:
    with hdf5.create(path, "plan", request.header) as file:
        write_object(file, "order", request.order)
        write_object(file, "plan", request.plan)
        file.attrs["cpu_seconds"] = request.cpu_seconds


@until_changed
def read_order(path: Path) -> Order | None:
    """None for a series of version 1 or 2."""
    with hdf5.read(path) as file:
        return read_object(file, "order")


def read_request(path: Path) -> Request:
    """From a plan file, or from a file of simulations, which keeps the request of its latest round."""
    with hdf5.read(path) as file:
        order, plan = read_object(file, "order"), read_object(file, "plan")
        return Request(hdf5.header_of(file), order, plan, float(file.attrs["cpu_seconds"]))


def write_projection(path: Path, header: Header, target: Target, cpu_seconds: float) -> None:
    with hdf5.create(path, "projection", header) as file:
        write_object(file, "target", target)
        file.attrs["cpu_seconds"] = cpu_seconds


def read_projection(path: Path) -> tuple[Target, float]:
    """The target, and the CPU seconds that it took."""
    with hdf5.read(path, "projection") as file:
        return read_object(file, "target"), float(file.attrs["cpu_seconds"])


def write_learning(
    path: Path, header: Header, source: str, value: Lesson | Verdict | Floats, cpu_seconds: float
) -> None:
    with hdf5.create(path, "learning", header) as file:
        write_object(file, "learned", value)
        file.attrs.update(source=source, cpu_seconds=cpu_seconds)


def read_learning(path: Path, source: str) -> tuple[Any, float] | None:
    """What was learned, and the CPU seconds that it took. None if the file is missing or has another source."""
    return _read_learning(path)[1:] if is_intact(path) and _read_learning(path)[0] == source else None


@until_changed
def _read_learning(path: Path) -> tuple[str, Any, float]:
    with hdf5.read(path, "learning") as file:
        return file.attrs["source"], read_object(file, "learned"), float(file.attrs["cpu_seconds"])
