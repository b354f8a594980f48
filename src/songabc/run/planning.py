"""The steps that come before simulation: the projection, and each round's plan."""

from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from songabc import cpu
from songabc.arrays import Floats, Records
from songabc.errors import SongabcError
from songabc.inference.guided import guided_plan
from songabc.inference.kernel import fit_kernel
from songabc.inference.keys import Purpose, generator
from songabc.inference.plan import Plan
from songabc.inference.projection import Projection, Target, identity_projection
from songabc.inference.proposals import PriorProposal
from songabc.inference.rounds import PILOT, Order
from songabc.inference.screening import Hints
from songabc.inference.steps import Steps, step_edges
from songabc.models.outputs import shaped_statistics
from songabc.store import requests, simulations
from songabc.store.atomic import is_intact
from songabc.store.requests import Request
from songabc.study import Study

MIN_PILOT_ROWS = 10
ROWS_PER_GENERATION = 20_000  # that the guided sampler learns from
ROWS_WITH_ENDINGS = 4000  # which are larger, and each teach more


def project(study: Study) -> None:
    """Write the projection. Once a generation has used one, that one stands."""
    layout = study.layout
    used = (
        getattr(requests.read_request(path).plan, "target", None)
        for path in layout.generations()
        if is_intact(path) and not simulations.read_tally(path).order.learned
    )
    target = next(filter(None, used), None) or Target(observed_statistics(study), _projection(study))
    requests.write_projection(layout.projection, study.header, target, cpu.unbilled_seconds())


def observed_statistics(study: Study) -> Floats:
    observed = shaped_statistics(study.model, study.model.observed())
    if not np.isfinite(observed).all():
        raise SongabcError(f"The observed statistics are not all finite: {observed.tolist()}.")
    return observed


def _projection(study: Study) -> Projection:
    if study.projection == "none":
        return identity_projection(len(study.model.populations) * len(study.model.statistics))
    if not study.learns_projection:
        return study.model.projections()[study.projection]
    pilot = np.concatenate(list(simulations.read_attempts(study.layout.generation(PILOT))))
    pilot = pilot[np.isfinite(pilot["statistics"]).all(axis=(1, 2))]
    if len(pilot) < MIN_PILOT_ROWS:
        raise SongabcError(f"Only {len(pilot)} pilot simulations had finite statistics. Raise `pilot`.")
    with _one_thread():
        from songabc.inference.relevance import fit_auto

        if study.projection == "pls":
            return _pls(study, pilot)
        rng = generator(study.config.seed, Purpose.PLANNING)
        return fit_auto(pilot["statistics"].reshape(len(pilot), -1), np.ascontiguousarray(pilot["quantiles"]), rng)


def _pls(study: Study, pilot: Records) -> Projection:
    """Each simulated population gives one row: its statistics, its own parameters and the shared ones."""
    from songabc.inference.pls import fit_pls

    free, populations = study.free_parameters, study.model.populations
    names = list(dict.fromkeys(parameter.name for parameter in free))
    targets = np.full((len(pilot), len(populations), len(names)), 0.5)
    for parameter, quantiles in zip(free, pilot["quantiles"].T, strict=True):
        applies = [parameter.population in (None, population) for population in populations]
        targets[:, applies, names.index(parameter.name)] = quantiles[:, None]
    simulation = np.repeat(np.arange(len(pilot)), len(populations))
    return fit_pls(np.concatenate(pilot["statistics"]), np.concatenate(targets), simulation=simulation)


def _one_thread() -> threadpool_limits:
    """For scikit-learn, which is imported only here because that is slow. Threads would change the rounding."""
    import sklearn.neural_network  # noqa: F401  (the limit reaches only libraries that are loaded)

    return threadpool_limits(1)


def plan(study: Study, order: Order) -> Request:
    """A generation keeps its plan through all its rounds."""
    if order.round:
        earlier = requests.read_request(study.layout.generation(order.generation))
        return Request(earlier.header, order, earlier.plan, cpu.unbilled_seconds())
    return Request(study.header_for(order), order, _new_plan(study, order), cpu.unbilled_seconds())


def _new_plan(study: Study, order: Order) -> Plan:
    layout = study.layout
    prior = PriorProposal(len(study.free_parameters))
    if order.generation == PILOT:
        observed_statistics(study)  # a fault in the data should not wait for the pilot to end
        return Plan(prior, None)
    target, _ = requests.read_projection(layout.projection)
    earlier = [layout.generation(number) for number in reversed(range(order.generation))]
    earlier = [path for path in earlier[:-1] if not simulations.read_tally(path).order.learned] + earlier[-1:]
    rng = generator(study.config.seed, Purpose.PLANNING, order.generation)
    if study.is_guided:
        rows = ROWS_WITH_ENDINGS if study.simulator.endings > 1 else ROWS_PER_GENERATION
        if history := [simulations.read_first_attempts(path, rows) for path in earlier if _can_guide(path)]:
            with _one_thread():
                return guided_plan(history, target, order, _hints(study), rng)
    elif parents := next((path for path in earlier[:-1] if simulations.read_tally(path).empty_slots == 0), None):
        particles = simulations.read_particles(parents)
        with threadpool_limits(1):
            return Plan(fit_kernel(particles.records["quantiles"], particles.weights, rng), target)
    return Plan(prior, target)


def _can_guide(path: Path) -> bool:
    """The pilot of a default fit cannot, if its histories stopped early."""
    return is_intact(path) and not simulations.read_tally(path).order.shortening


def _hints(study: Study) -> Hints:
    edges = tuple(step_edges(study.priors[free.column], free.rounded) for free in study.free_parameters)
    return Hints(study.costs, Steps(edges) if any(map(len, edges)) else None)
