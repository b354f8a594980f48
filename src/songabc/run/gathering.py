"""The steps that come after simulation: gathering and reweighting a round, and writing the posterior."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from songabc import cpu
from songabc.arrays import Records
from songabc.batches.dispatch import nothing_finite
from songabc.batches.isolation import Isolation
from songabc.batches.slots import standing
from songabc.errors import SongabcError
from songabc.inference.adjustment import adjust
from songabc.inference.keys import Purpose, generator
from songabc.inference.priors import discrete_columns, natural_values
from songabc.inference.rounds import Finish, threshold_keeping
from songabc.inference.weights import effective_sample_size, ending_weights, log_weights, normalise, systematic_resample
from songabc.run.simulator_checks import check_replays
from songabc.run.state import due_next, empty_slots, is_gathered
from songabc.store import simulations
from songabc.store import requests
from songabc.store.atomic import is_intact
from songabc.store.simulations import Particles, Summary
from songabc.store.hdf5 import read_header
from songabc.store.journal import Journals, remove_work
from songabc.store.layout import Layout
from songabc.store.posterior import Posterior, write_posterior


def gather(layout: Layout, generation: int, round_number: int) -> None:
    """Turn a round's journals into the generation's file, adding to what earlier rounds found."""
    if is_gathered(layout, generation, round_number):
        return
    due, path = requests.read_request(layout.plan(generation)), layout.generation(generation)
    order, journals = due.order, Journals(layout, due)
    found = standing(journals.scan(), empty_slots(layout, order), order)
    if len(found.unsettled):
        return  # a batch ran out of time, or a journal was damaged; the round stays due
    before = Summary(generation, order.epsilon, 0, 0, 0, 0, 0.0, 0.0, order.scouting, 0, 0)
    if order.round > 0:
        before = simulations.read_summary(path)

    def earlier(*columns: str) -> Iterable[Records]:
        return simulations.read_attempts(path, columns) if order.round > 0 else ()

    if order.nearest:
        distances = np.concatenate([chunk["distance"] for chunk in (*earlier("distance"), found.counted)])
        order = replace(order, epsilon=threshold_keeping(order.nearest, distances))
    accepted = [np.empty(0, journals.entry["record"])]
    accepted += (chunk[chunk["distance"] < order.epsilon] for chunk in earlier())
    accepted += journals.records(found.counted[found.counted["distance"] < order.epsilon])
    attempts = chain(earlier(), journals.records(found.counted))

    timed_out = int(found.counted["timed_out"].sum())
    not_finite = int(np.isposinf(found.counted["distance"]).sum()) - timed_out
    if not_finite == len(found.counted) and not layout.generations():
        raise nothing_finite(due.header, next(journals.records(found.counted[:1]))[0])
    particles = reweight(np.concatenate(accepted))
    summary = replace(
        before,
        epsilon=order.epsilon,
        particles=len(particles.records),
        attempts=before.attempts + len(found.counted),
        simulations=before.simulations + found.simulations,
        not_finite=before.not_finite + not_finite,
        finished=before.finished + int(found.counted["finished"].sum()),
        timed_out=before.timed_out + timed_out,
        ess=effective_sample_size(particles.weights),
        cpu_seconds=before.cpu_seconds + due.cpu_seconds + journals.cpu_seconds + cpu.unbilled_seconds(),
    )
    simulations.write_generation(path, replace(due, order=order), summary, attempts, particles)
    remove_work(layout.work(generation))


def reweight(accepted: Records) -> Particles:
    accepted = accepted[np.argsort(accepted["slot"], kind="stable")]
    return Particles(accepted, normalise(log_weights(accepted) + np.log(ending_weights(accepted))))


def conclude(isolation: Isolation) -> None:
    """Write posterior.h5, unless the simulator has changed since the first generation."""
    check_replays(isolation)
    study = isolation.study
    finish, layout = due_next(study), study.layout
    if not isinstance(finish, Finish):
        raise SongabcError("A file went missing during the run. Run the same command again to restore it.")
    if finish.generation is None:
        raise SongabcError(f"{finish.message} Start from a larger threshold, or allow more simulations.")
    summaries = [simulations.read_summary(path) for path in layout.generations() if is_intact(path)]
    summaries.sort(key=lambda summary: summary.generation)
    particles = accepted = simulations.read_particles(layout.generation(finish.generation))
    target, projection_seconds = requests.read_projection(layout.projection)
    if study.config.adjustment == "local_linear":
        particles = replace(accepted, records=accepted.records.copy())
        records = particles.records
        offsets, discrete = target.offsets(records["statistics"]), discrete_columns(study.priors)
        records["quantiles"] = adjust(records["quantiles"], offsets, particles.weights, discrete)
        records["parameters"] = natural_values(study.priors, records["quantiles"])
    rng = generator(study.config.seed, Purpose.DRAWS)
    draws = particles.records["parameters"][systematic_resample(particles.weights, len(particles.weights), rng)]
    cpu_seconds = sum(summary.cpu_seconds for summary in summaries) + projection_seconds + cpu.unbilled_seconds()
    header = replace(read_header(layout.generation(finish.generation)), config=study.header.config)
    write_posterior(
        layout.posterior,
        Posterior(header, finish, particles, summaries, cpu_seconds, target.observed, accepted),
        draws,
        target.projection,
    )
