"""The steps of the fit: the pilot and its projection, then generations until the posterior can be written."""

import json
from dataclasses import replace
from functools import partial
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from songabc.inference.learned.rations import stage_of
from songabc.inference.rounds import PILOT, Finish, Order, Tally
from songabc.inference.schedule import next_order
from songabc.run.concluding import conclude
from songabc.run.learning import Course, Due
from songabc.run.planning import plan, project
from songabc.run.protocol import Step, Work
from songabc.run.simulating import Simulating, stored_request, waiting
from songabc.run.simulator_checks import check_replays
from songabc.run.status import describe, status
from songabc.store import simulations
from songabc.store.atomic import is_intact, until_changed
from songabc.store.hdf5 import read_header
from songabc.store.layout import stage_name
from songabc.store.pages import Page
from songabc.store.requests import Request, read_projection, write_request
from songabc.study import Study

GOAL_KEYS = ("epsilon", "max_simulations", "min_acceptance", "particles", "truth")
METHOD_KEYS = {"sampler": "guided", "adjustment": "none"}  # with what versions 1 and 2 stored if they were left out


def due_next(study: Study) -> Order | Finish | None:
    """None if the projection is due."""
    layout, pilot = study.layout, study.layout.generation(PILOT)
    if study.has_pilot and not is_intact(pilot):
        # A projection is learned from full simulations, so that it is the same for either sampler.
        previews = study.goal.previews and not (study.learns_projection or study.is_learned)
        shortening = stage_of(PILOT).shortening if study.is_learned and study.simulator.times else 0.0
        order = Order(PILOT, np.inf, study.pilot_size, attempt_limit=1, scouting=True)
        return replace(order, previews=previews, learned=study.is_learned, shortening=shortening)
    if not is_intact(layout.projection):
        return None
    tallies = list(map(simulations.read_tally, takewhile(is_intact, map(layout.generation, count(1)))))
    return next_order(study.goal, _pilot_tally(pilot, layout.projection) if is_intact(pilot) else None, tallies)


@until_changed
def _pilot_tally(path: Path, projection: Path) -> Tally:
    """The pilot as a generation that accepted everything finite."""
    target, _ = read_projection(projection)
    tally = simulations.read_tally(path)
    stage = "preview" if tally.order.previews else "statistics"
    distances = np.concatenate([target.distances(chunk[stage]) for chunk in simulations.read_attempts(path, [stage])])
    distances = distances[np.isfinite(distances)]
    return replace(tally, distances=distances, weights=np.ones(len(distances)))


class Projecting(Step):
    @property
    def path(self) -> Path:
        return self.run.layout.projection

    def is_current(self) -> bool:
        return is_intact(self.run.layout.projection) or not self.run.study.has_projection

    def work(self) -> Work | None:
        order = due_next(self.run.study)
        request = isinstance(order, Order) and stored_request(self.run.layout, stage_name(order.generation), order)
        return Simulating(self.run, request) if request else None

    def make(self) -> None:
        if isinstance(order := due_next(self.run.study), Order):
            request = plan(self.run.study, order)
            write_request(self.run.layout.request(request.name), request)
        else:
            project(self.run.study)

    def describe_next(self) -> str:
        if not isinstance(order := due_next(self.run.study), Order):
            return self.path.name if order else "the projection"
        if order.generation == PILOT:
            return f"the pilot, of {order.slots} simulations"
        return f"generation {order.generation}, at threshold {order.epsilon:.4g}"


class Fitting(Projecting):
    @property
    def path(self) -> Path:
        return self.run.layout.posterior

    def is_current(self) -> bool:
        """A posterior that answers this very config stands, whatever has become of the other files."""
        if not is_intact(self.path):
            return False
        asked, answered = json.loads(json.dumps(self.run.config.as_dict(), default=str)), read_header(self.path).config
        if "deterministic" not in answered:
            asked |= {key: usual for key, usual in METHOD_KEYS.items() if asked[key] is None}
        return all(answered[key] == asked[key] for key in (*GOAL_KEYS, *METHOD_KEYS))

    def _learning(self) -> Due | None:
        """None in a fit to a threshold, and until there is a pilot and any projection that the study names."""
        is_ready = is_intact(self.run.layout.generation(PILOT)) and super().is_current()
        return Course(self.run.study).due() if self.run.study.is_learned and is_ready else None

    def work(self) -> Work | None:
        if not (due := self._learning()):
            return super().work()
        return waiting(self.run, due.task) if isinstance(due.task, Request) else None

    def describe_next(self) -> str:
        return due.description if (due := self._learning()) else super().describe_next()

    def make(self) -> None:
        layout, due = self.run.layout, self._learning()
        if not due and isinstance(finish := due_next(self.run.study), Finish):
            due = Due(self.path.name, partial(conclude, self.run.study, finish), is_last=True)
        if due and due.is_last:
            check_replays(self.run.isolation)
        else:  # so that neither can pass for the new result
            if layout.page("report").exists():
                Page(layout.page("report")).withdraw(to=layout.page("previous_report"))
            if is_intact(layout.posterior):
                layout.posterior.replace(layout.previous_posterior)
        if not due:
            super().make()
        elif isinstance(due.task, Request):
            write_request(layout.request(due.task.name), due.task)
        else:
            due.task()

    def describe_outcome(self) -> str:
        return f"\n{describe(status(self.run.layout.root))}\n"
