"""Writing posterior.h5: of a fit to a threshold, or of the default fit."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from songabc import cpu
from songabc.arrays import Floats, Records
from songabc.errors import SongabcError
from songabc.inference import tuning
from songabc.inference.adjustment import adjust
from songabc.inference.learned.accepted import Generation, nearest, possible_widths
from songabc.inference.learned.lessons import Lesson
from songabc.inference.learned.space import Space
from songabc.inference.learned.verdict import Verdict
from songabc.inference.plan import Plan
from songabc.inference.priors import discrete_columns, natural_values
from songabc.inference.projection import Target
from songabc.inference.rounds import Finish
from songabc.inference.weights import particle_weights, truncated
from songabc.store import simulations
from songabc.store.hdf5 import read_header
from songabc.store.posterior import Posterior, write_posterior
from songabc.store.records import record_type
from songabc.store.requests import read_projection, read_request
from songabc.store.simulations import Particles
from songabc.study import Study

CHECK_GENERATION = 9999  # in the keys of the check's simulations


class Learned(NamedTuple):
    paths: list[Path]  # of the generations
    lesson: Lesson
    verdict: Verdict
    draws: Floats | None
    earlier_checks: int  # simulations
    cpu_seconds: float  # of learning and checking


def conclude(study: Study, finish: Finish) -> None:
    if finish.generation is None:
        raise SongabcError(f"{finish.message} Start from a larger threshold, or allow more simulations.")
    path, summaries = study.layout.generation(finish.generation), simulations.read_summaries(study.layout)
    found = simulations.read_particles(path)
    particles = accepted = replace(found, weights=truncated(found.weights))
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


def conclude_learned(study: Study, learned: Learned) -> None:
    verdict, target, smooth = learned.verdict, target_of(study, learned.lesson), None
    paths = [path for path in learned.paths if not simulations.read_tally(path).order.shortening]
    history, numbers = read_history(paths), [simulations.read_summary(path).generation for path in paths]
    with threadpool_limits(1):  # threads would change the rounding
        particles = accepted = _accepted(study, history, numbers, learned.lesson)
        widths = possible_widths(history)
        if verdict.is_learned:
            valid, _ = read_check(study, verdict.simulations)
            # Further draws have not been simulated, so they serve only where none can be impossible.
            smooth = learned.draws if widths is None and len(valid) == verdict.simulations else None
            if smooth is not None and study.simulator.times:
                valid = np.concatenate([valid, _unsimulated(study, smooth[: study.effort.particles])[len(valid) :]])
            particles = _drawn(study, learned.lesson, valid[: study.effort.particles])
    seconds, checks = learned.cpu_seconds + cpu.unbilled_seconds(), verdict.simulations + learned.earlier_checks
    verdict = replace(verdict, simulations=checks, cpu_seconds=seconds)
    kind = (
        "the posterior at threshold 0" if verdict.is_learned else "the accepted particles, which their threshold blurs"
    )
    message = f"The result is {kind}: {verdict.reason}.{_time_note(study, verdict)}"
    finish = Finish(numbers[-1], verdict.is_learned and not verdict.more_simulations, message)
    summaries = simulations.read_summaries(study.layout)
    seconds += sum(summary.cpu_seconds for summary in summaries)
    posterior = Posterior(study.plain_header, finish, particles, summaries, seconds, target.observed, accepted)
    posterior = replace(posterior, verdict=verdict, smooth=smooth, prior_widths=widths)
    write_posterior(study.layout.posterior, posterior, target.projection)


def _time_note(study: Study, verdict: Verdict) -> str:
    if not (verdict.is_learned and verdict.time_shift and verdict.time_parameter is not None and study.space.pooling):
        return ""
    name, times, shift = study.model.time_name, study.simulator.times, verdict.time_shift
    change = f"with {times[study.space.pooling.halfway]:g} in place of {times[-1]:g}"
    if abs(shift) < tuning.TIME_MATTERS:
        return f" `{name}` matters little: {change}, no estimate would move by over {abs(shift):.2f} posterior sd."
    return (
        f" `{name}` matters: {change}, {study.free_parameters[verdict.time_parameter].column} would be "
        f"{abs(shift):.1f} posterior sd {'higher' if shift > 0 else 'lower'}. The intervals do not allow for that."
    )


def target_of(study: Study, lesson: Lesson) -> Target:
    """A projection that the study names sets the distances, but not what the likelihood is learned from."""
    return read_projection(study.layout.projection)[0] if study.has_projection else lesson.target


def read_history(paths: list[Path], space: Space | None = None) -> list[Generation]:
    """With the histories, if the `space` is pooled."""
    history = []
    for path in paths:
        request, pooling = read_request(path), space and space.pooling
        column = "endings" if request.header.endings > 1 else "statistics"
        columns = ["quantiles", column, *(["history"] if pooling and request.header.times else [])]
        records = np.concatenate(list(simulations.read_attempts(path, columns)))
        statistics, histories = records[column] if column == "endings" else records[column][:, None], None
        if pooling and request.header.times:
            histories = records["history"]
        elif pooling:  # the pilot of a fit to a threshold
            histories = np.pad(
                statistics[:, :1], [(0, 0), (len(pooling.times) - 1, 0), (0, 0), (0, 0)], constant_values=np.nan
            )
        assert isinstance(request.plan, Plan)
        quantiles = np.ascontiguousarray(records["quantiles"])
        history.append(
            Generation(request.plan.proposal, quantiles, statistics, histories, not request.order.shortening)
        )
    return history


def read_check(study: Study, size: int) -> tuple[Records, float]:
    """The valid ones of its first `size` simulations, and its CPU seconds."""
    if not size:
        return np.zeros(0, record_type(study.plain_header)), 0.0
    records = np.concatenate(list(simulations.read_attempts(path := study.layout.simulations("check"))))[:size]
    return records[np.isfinite(records["statistics"]).all(axis=(1, 2))], simulations.read_summary(path).cpu_seconds


def _unsimulated(study: Study, quantiles: Floats) -> Records:
    records = np.zeros(len(quantiles), record_type(study.plain_header))
    records["slot"], records["quantiles"] = np.arange(len(records)), quantiles
    records["parameters"] = natural_values(study.priors, quantiles)
    records["statistics"] = records["distance"] = np.nan
    records["screen_chance"] = records["gate_chance"] = 1
    return records


def _drawn(study: Study, lesson: Lesson, records: Records) -> Particles:
    """Dropping the simulations that failed has weighed the draws by their chance of being valid."""
    validity = lesson.posterior and lesson.posterior.validity
    log_pass = validity.log_pass(study.space.values(records["quantiles"])) if validity else 0
    records["log_proposal"] = np.maximum(log_pass, -np.log(tuning.MAX_WEIGHT))
    return Particles(records, truncated(particle_weights(records)), np.full(len(records), CHECK_GENERATION))


def _accepted(study: Study, history: list[Generation], numbers: list[int], lesson: Lesson) -> Particles:
    region = lesson.posterior.region if lesson.posterior else None
    count = max(tuning.ACCEPTED, study.effort.particles // 2)
    count = min(count, max(sum(len(generation.quantiles) for generation in history) // 3, 20))
    rows, distances, log_weights = nearest(history, target_of(study, lesson), region, count)
    starts = np.cumsum([0, *(len(generation.quantiles) for generation in history)])
    which = np.searchsorted(starts, rows, side="right") - 1
    slots = rows - starts[which]
    records = _unsimulated(
        study, np.array([history[at].quantiles[slot] for at, slot in zip(which, slots, strict=True)])
    )
    records["slot"], records["finished"] = slots, 1
    records["statistics"] = [history[at].statistics[slot, 0] for at, slot in zip(which, slots, strict=True)]
    records["distance"], records["log_proposal"] = distances, -log_weights
    return Particles(records, truncated(particle_weights(records)), np.array(numbers)[which])
