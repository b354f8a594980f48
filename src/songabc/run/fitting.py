"""The steps of the fit: the pilot and its projection, then generations until the posterior can be written."""

import json
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from songabc import cpu
from songabc.errors import SongabcError
from songabc.inference.adjustment import adjust
from songabc.inference.priors import discrete_columns, natural_values
from songabc.inference.rounds import PILOT, Finish, Order, Tally
from songabc.inference.schedule import next_order
from songabc.run.planning import plan, project
from songabc.run.protocol import Step, Work
from songabc.run.simulating import Simulating, stored_request
from songabc.run.simulator_checks import check_replays
from songabc.run.status import describe, status
from songabc.store import simulations
from songabc.store.atomic import is_intact, until_changed
from songabc.store.hdf5 import read_header
from songabc.store.layout import stage_name
from songabc.store.pages import Page
from songabc.store.posterior import Posterior, write_posterior
from songabc.store.requests import read_projection, write_request
from songabc.study import Study

GOAL_KEYS = ("epsilon", "max_simulations", "min_acceptance", "particles", "adjustment", "truth")


def due_next(study: Study) -> Order | Finish | None:
    """None if the projection is due."""
    layout, pilot = study.layout, study.layout.generation(PILOT)
    if study.has_pilot and not is_intact(pilot):
        # A projection is learned from full simulations, so that it is the same for either sampler.
        previews = study.goal.previews and not study.learns_projection
        return Order(PILOT, np.inf, study.pilot_size, attempt_limit=1, scouting=True, previews=previews)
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
        return is_intact(self.path)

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
        return all(answered[key] == asked[key] for key in GOAL_KEYS)

    def make(self) -> None:
        layout, finish = self.run.layout, due_next(self.run.study)
        if isinstance(finish, Finish):
            check_replays(self.run.isolation)
            return conclude(self.run.study, finish)
        # So that neither can pass for the new result.
        if layout.page("report").exists():
            Page(layout.page("report")).withdraw(to=layout.page("previous_report"))
        if is_intact(layout.posterior):
            layout.posterior.replace(layout.previous_posterior)
        super().make()

    def describe_outcome(self) -> str:
        return f"\n{describe(status(self.run.layout.root))}\n"


def conclude(study: Study, finish: Finish) -> None:
    """Write posterior.h5."""
    if finish.generation is None:
        raise SongabcError(f"{finish.message} Start from a larger threshold, or allow more simulations.")
    path, summaries = study.layout.generation(finish.generation), simulations.read_summaries(study.layout)
    particles = accepted = simulations.read_particles(path)
    target, projection_seconds = read_projection(study.layout.projection)
    if study.config.adjustment == "local_linear":
        particles = replace(accepted, records=(records := accepted.records.copy()))
        offsets, discrete = target.offsets(records["statistics"]), discrete_columns(study.priors)
        records["quantiles"] = adjust(records["quantiles"], offsets, particles.weights, discrete)
        records["parameters"] = natural_values(study.priors, records["quantiles"])
    cpu_seconds = sum(summary.cpu_seconds for summary in summaries) + projection_seconds + cpu.unbilled_seconds()
    header = replace(read_header(path), config=study.header.config)
    posterior = Posterior(header, finish, particles, summaries, cpu_seconds, target.observed, accepted)
    write_posterior(study.layout.posterior, posterior, target.projection)
