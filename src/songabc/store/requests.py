"""Plans and projections on disk: a group per object, and a dataset per field."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from songabc.inference.envelope import MixtureProposal
from songabc.inference.gating import Gate
from songabc.inference.kernel import KernelProposal
from songabc.inference.mixture import Mixture
from songabc.inference.networks import Logistic, Network
from songabc.inference.plan import Plan, Target
from songabc.inference.projection import Projection
from songabc.inference.proposals import PriorProposal
from songabc.inference.rounds import Order
from songabc.inference.screening import Screen
from songabc.inference.steps import Steps
from songabc.store import hdf5
from songabc.store.hdf5 import Header

PROPOSALS = (PriorProposal, KernelProposal, MixtureProposal, Mixture)
SCREENS = (Screen, Gate, Network, Logistic, Steps)
TYPES = {cls.__name__: cls for cls in (Order, Plan, Target, Projection, *PROPOSALS, *SCREENS)}


@dataclass(frozen=True)
class Request:
    """A plan file: the round that is due, and how its attempts are made."""

    header: Header
    order: Order
    plan: Plan
    cpu_seconds: float  # spent on planning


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
        return cls(**{field.name: read_object(item, field.name) for field in fields(cls)})
    if item is None:
        return None
    return item[()] if item.shape else item[()].item()


def plan_digest(due: Request) -> str:
    """Equal for plans that make the same attempts. Journals are filed under it, so two plans never mix."""
    return hashlib.sha256(b"".join(_contents((due.plan, due.order.previews, due.header.identity["seed"])))).hexdigest()[
        :16
    ]


def _contents(value: Any) -> Iterator[bytes]:
    if parts := _parts(value):
        for part in parts.values():
            yield from _contents(part)
    elif value is not None:
        yield np.asarray(value).tobytes()


def write_request(path: Path, due: Request) -> None:
    with hdf5.create(path, "plan", due.header) as file:
        write_object(file, "order", due.order)
        write_object(file, "plan", due.plan)
        file.attrs["cpu_seconds"] = due.cpu_seconds


def read_request(path: Path) -> Request:
    """From a plan file, or from a generation file, which keeps the plan and the order of its latest round."""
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
