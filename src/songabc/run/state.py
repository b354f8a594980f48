"""What an output folder holds, and what is due next. Nothing here writes.

The files are the only state: a missing or damaged one is simply due again.
"""

import json
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from songabc.arrays import Integers
from songabc.batches.slots import standing
from songabc.errors import SongabcError
from songabc.inference.rounds import PILOT, Finish, Order, Tally
from songabc.inference.schedule import next_order
from songabc.store import simulations
from songabc.store import requests
from songabc.store.atomic import is_intact, until_changed
from songabc.store.hdf5 import read_header
from songabc.store.journal import Journals
from songabc.store.layout import Layout
from songabc.study import Study

GOAL_KEYS = ("epsilon", "max_simulations", "min_acceptance", "particles", "adjustment", "truth")


@dataclass(frozen=True)
class ProjectionDue:
    pass


def due_next(study: Study) -> Order | ProjectionDue | Finish:
    layout = study.layout
    if study.has_pilot and not is_intact(layout.generation(PILOT)):
        # A projection is learned from full simulations, so that it is the same for either sampler.
        previews = study.goal.previews and not study.learns_projection
        return Order(PILOT, np.inf, study.pilot_size, attempt_limit=1, scouting=True, previews=previews)
    if not is_intact(layout.projection):
        return ProjectionDue()
    tallies: list[Tally] = []
    for generation in count(1):
        if not is_intact(layout.generation(generation)):
            break
        tallies.append(simulations.read_tally(layout.generation(generation)))
    pilot = layout.generation(PILOT)
    return next_order(study.goal, _pilot_tally(pilot, layout.projection) if is_intact(pilot) else None, tallies)


@until_changed
def _pilot_tally(path: Path, projection: Path) -> Tally:
    """The pilot as a generation that accepted everything finite."""
    target, _ = requests.read_projection(projection)
    tally = simulations.read_tally(path)
    stage = "preview" if tally.order.previews else "statistics"
    distances = np.concatenate([target.distances(chunk[stage]) for chunk in simulations.read_attempts(path, [stage])])
    distances = distances[np.isfinite(distances)]
    return replace(tally, distances=distances, weights=np.ones(len(distances)))


def is_finished(study: Study) -> bool:
    """Whether posterior.h5 answers this very config. It then stands, whatever has become of the other files."""
    if not is_intact(study.layout.posterior):
        return False
    asked, answered = (
        json.loads(json.dumps(study.header.config, default=str)),
        read_header(study.layout.posterior).config,
    )
    return all(answered[key] == asked[key] for key in GOAL_KEYS)


def is_gathered(layout: Layout, generation: int, round_number: int) -> bool:
    path = layout.generation(generation)
    return is_intact(path) and simulations.read_tally(path).order.round >= round_number


def empty_slots(layout: Layout, order: Order) -> Integers:
    """The slots that a round works on."""
    slots = np.arange(order.slots)
    if order.round == 0 or order.nearest:
        return slots
    return np.setdiff1d(slots, simulations.read_filled_slots(layout.generation(order.generation)))


def batch_slots(layout: Layout, order: Order, batches: int) -> list[Integers]:
    return list(np.array_split(empty_slots(layout, order), batches))


def unfinished_batches(study: Study, order: Order) -> tuple[list[int], int]:
    """The batches, numbered from 1, that the journals do not settle; and how many simulations they hold."""
    layout = study.layout
    unsettled, simulations = empty_slots(layout, order), 0
    if is_intact(layout.plan(order.generation)):
        stored = requests.read_request(layout.plan(order.generation))
        if stored.order == order:
            found = standing(Journals(layout, stored).scan(), unsettled, order)
            unsettled, simulations = found.unsettled, found.simulations
    return lacking_batches(batch_slots(layout, order, study.config.batches), unsettled), simulations


def lacking_batches(shares: list[Integers], unsettled: Integers) -> list[int]:
    return [number for number, slots in enumerate(shares, start=1) if np.isin(slots, unsettled).any()]


def check_same_study(study: Study) -> None:
    """Refuse an output folder that holds results of another study."""
    for path in filter(is_intact, study.layout.hdf5_files()):
        differences = _differences(read_header(path).identity, study.identity)
        if differences:
            raise SongabcError(
                f"{study.layout.root} holds results of another study. Nothing has been changed.\n"
                + "".join(f"  {difference}\n" for difference in differences)
                + "Undo the change to continue that run, or set another `output` to start a new one."
            )


def _differences(was: Any, now: Any, name: str = "") -> list[str]:
    if isinstance(was, dict) and isinstance(now, dict) and (name in ("", "priors", "settings")):
        names = dict.fromkeys([*was, *now])
        return [line for key in names for line in _differences(was.get(key), now.get(key), f"{name} {key}".strip())]
    if was == now:
        return []
    return [f"{name}: the contents differ" if name in ("data", "model code") else f"{name}: was {was}, is now {now}"]
