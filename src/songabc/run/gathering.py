"""The steps that come after simulation: gathering and reweighting a round, and writing the posterior."""

import shutil
from dataclasses import replace
from itertools import chain

import numpy as np

from songabc import cpu
from songabc.arrays import Records
from songabc.batches.dispatch import nothing_finite
from songabc.batches.slots import standing
from songabc.errors import SongabcError
from songabc.inference.adjustment import adjust
from songabc.inference.keys import Purpose, generator
from songabc.inference.priors import discrete_columns, natural_values
from songabc.inference.rounds import Finish, threshold_keeping
from songabc.inference.weights import effective_sample_size, ending_weights, log_weights, normalise, systematic_resample
from songabc.run.state import due_next, empty_slots, is_gathered
from songabc.store import generations, plans
from songabc.store.atomic import is_intact
from songabc.store.generations import Particles, Summary
from songabc.store.hdf5 import read_header
from songabc.store.journal import Journals
from songabc.store.layout import Layout
from songabc.store.posterior import Posterior, write_posterior
from songabc.study import Study


def gather(layout: Layout, generation: int, round_number: int) -> None:
    """Turn a round's journals into the generation's file, adding to what earlier rounds found."""
    if is_gathered(layout, generation, round_number):
        return
    due, path = plans.read_round(layout.plan(generation)), layout.generation(generation)
    order, journals = due.order, Journals(layout, due)
    found = standing(journals.scan(), empty_slots(layout, order), order)
    if len(found.unsettled):
        return  # a batch ran out of time, or a journal was damaged; the round stays due
    if order.nearest:
        order = replace(order, epsilon=threshold_keeping(order.nearest, found.counted["distance"]))
    accepted = [np.empty(0, journals.entry["record"])]
    accepted += journals.records(found.counted[found.counted["distance"] < order.epsilon])
    attempts = journals.records(found.counted)
    before = Summary(generation, order.epsilon, 0, 0, 0, 0, 0.0, 0.0, order.scouting, 0, 0)
    if order.round > 0:
        before = generations.read_summary(path)
        accepted.append(generations.read_particles(path).records)
        attempts = chain(generations.read_attempts(path), attempts)

    timed_out = int(found.counted["timed_out"].sum())
    not_finite = int(np.isposinf(found.counted["distance"]).sum()) - timed_out
    if not_finite == len(found.counted) and not layout.generations():
        raise nothing_finite(due.header, next(journals.records(found.counted[:1]))[0])
    particles = reweight(np.concatenate(accepted))
    summary = replace(
        before,
        particles=len(particles.records),
        attempts=before.attempts + len(found.counted),
        simulations=before.simulations + found.simulations,
        not_finite=before.not_finite + not_finite,
        finished=before.finished + int(found.counted["finished"].sum()),
        timed_out=before.timed_out + timed_out,
        ess=effective_sample_size(particles.weights),
        cpu_seconds=before.cpu_seconds + due.cpu_seconds + journals.cpu_seconds + cpu.unbilled_seconds(),
    )
    generations.write_generation(path, replace(due, order=order), summary, attempts, particles)
    shutil.rmtree(layout.work(generation), ignore_errors=True)


def reweight(accepted: Records) -> Particles:
    accepted = accepted[np.argsort(accepted["slot"], kind="stable")]
    return Particles(accepted, normalise(log_weights(accepted) + np.log(ending_weights(accepted))))


def conclude(study: Study) -> None:
    """Write posterior.h5."""
    finish, layout = due_next(study), study.layout
    if not isinstance(finish, Finish):
        raise SongabcError("A file went missing during the run. Run the same command again to restore it.")
    if finish.generation is None:
        raise SongabcError(f"{finish.message} Start from a larger threshold, or allow more simulations.")
    summaries = [generations.read_summary(path) for path in layout.generations() if is_intact(path)]
    summaries.sort(key=lambda summary: summary.generation)
    particles = generations.read_particles(layout.generation(finish.generation))
    target, projection_seconds = plans.read_projection(layout.projection)
    if study.config.adjustment == "local_linear":
        records = particles.records
        offsets, discrete = target.offsets(records["statistics"]), discrete_columns(study.priors)
        records["quantiles"] = adjust(records["quantiles"], offsets, particles.weights, discrete)
        records["parameters"] = natural_values(study.priors, records["quantiles"])
    rng = generator(study.config.seed, Purpose.DRAWS)
    draws = particles.records["parameters"][systematic_resample(particles.weights, len(particles.weights), rng)]
    cpu_seconds = sum(summary.cpu_seconds for summary in summaries) + projection_seconds + cpu.unbilled_seconds()
    header = replace(study.header, endings=read_header(layout.generation(finish.generation)).endings)
    write_posterior(
        layout.posterior,
        Posterior(header, finish, particles, summaries, cpu_seconds, target.observed),
        draws,
        target.projection,
    )
