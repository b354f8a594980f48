"""A request's simulations, from its journals to its file. Pilots, generations and series all go this way."""

import math
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from songabc import cpu
from songabc.arrays import Integers, Records
from songabc.batches.attempts import Report, Task
from songabc.batches.dispatch import dispatch, nothing_finite
from songabc.batches.ranks import Ranks
from songabc.batches.slots import Ledger, standing
from songabc.errors import SongabcError
from songabc.inference.keys import Purpose, generator
from songabc.inference.plan import Given
from songabc.inference.rounds import Order, threshold_keeping
from songabc.inference.weights import effective_sample_size, particle_weights
from songabc.run.protocol import Lacking, Run
from songabc.store import simulations
from songabc.store.atomic import is_intact
from songabc.store.hdf5 import Header
from songabc.store.journal import Journals, JournalWriter, remove_work
from songabc.store.layout import Layout
from songabc.store.requests import Request, given_request, read_order, read_request
from songabc.store.simulations import Particles, Summary

SERIES_PER_BATCH = 100  # simulations at least, since a job of its own waits in the queue


def stored_request(layout: Layout, name: str, order: Order | None = None) -> Request | None:
    """The request of that name, unless it has been gathered or has another order."""
    if not is_intact(path := layout.request(name)) or order not in (None, read_order(path)):
        return None
    request, gathered = read_request(path), layout.simulations(name)
    if isinstance(request.plan, Given):
        return request if simulations.series_length(gathered, request.source) < request.order.slots else None
    latest = read_order(gathered) if is_intact(gathered) else None
    return None if latest and latest.round >= request.order.round else request


def series_request(layout: Layout, header: Header, given: Given) -> Request:
    """A later round, if the file holds the start of this series."""
    request, path = given_request(header, given), layout.simulations(given.name)
    if simulations.series_length(path, given.source) and (earlier := read_order(path)):
        return replace(request, order=replace(request.order, round=earlier.round + 1))
    return request


def open_slots(layout: Layout, request: Request) -> Integers:
    """Those that the request's round works on."""
    slots = np.arange(request.order.slots)
    if request.order.round == 0 or request.order.nearest:
        return slots
    return np.setdiff1d(slots, simulations.read_settled_slots(layout.simulations(request.name)))


def _worker(request: Request, run: Run, _rank: int, _count: int) -> Callable[[Task], Report]:
    if request.header.identity != run.study.identity:
        raise SongabcError("The data or the model changed during the run. Restore them to continue.")
    return run.isolation.worker(request)


class Simulating:
    def __init__(self, run: Run, request: Request) -> None:
        self.name, self._request, self._config, self._layout = request.name, request, run.config, run.layout
        self._slots = open_slots(run.layout, request)

    def lacking(self) -> Lacking:
        order, batches = self._request.order, self._config.batches
        if isinstance(self._request.plan, Given):
            batches = min(batches, math.ceil(order.slots / SERIES_PER_BATCH))
        found = standing(Journals(self._layout, self._request).scan(), self._slots, order)
        shares = enumerate(np.array_split(self._slots, batches), start=1)
        lacking = [number for number, slots in shares if np.isin(slots, found.unsettled).any()]
        return Lacking(lacking, batches, (order, found.simulations))

    def do(self, ranks: Ranks, batch: int, batches: int) -> None:
        order, journals = self._request.order, Journals(self._layout, self._request)
        ranks.call(partial(_worker, self._request))
        found = standing(journals.scan(), np.array_split(self._slots, batches)[batch - 1], order)
        # How many speculative attempts are made depends on timing, which must not eat into a budget.
        ledger = Ledger(found, order, speculate=self._config.max_simulations is None)
        with closing(JournalWriter(journals)) as journal:
            dispatch(ledger, ranks, journal, self._request.header, expect_finite=not self._layout.generations())

    def gather(self) -> bool:
        """Turn the journals into the request's file, adding to what earlier rounds found."""
        request, path = self._request, self._layout.simulations(self.name)
        order, journals = request.order, Journals(self._layout, request)
        found = standing(journals.scan(), self._slots, order)
        if len(found.unsettled):
            return False
        before = Summary(order.generation, order.epsilon, 0, 0, 0, 0, 0.0, 0.0, order.scouting, 0, 0)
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
        particles = reweight(np.concatenate(accepted))

        timed_out = int(found.counted["timed_out"].sum())
        not_finite = int(np.isposinf(found.counted["distance"]).sum()) - timed_out
        if not_finite == len(found.counted) and not self._layout.generations():
            raise nothing_finite(request.header, next(journals.records(found.counted[:1]))[0])
        log_share = self._log_share()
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
            cpu_seconds=before.cpu_seconds + request.cpu_seconds + journals.cpu_seconds + cpu.unbilled_seconds(),
        )
        attempts = chain(earlier(), journals.records(found.counted))
        simulations.write_simulations(path, replace(request, order=order), summary, attempts, particles, log_share)
        remove_work(self._layout.request(self.name).parent)
        return True

    def _log_share(self) -> float:
        if isinstance(plan := self._request.plan, Given):
            return 0.0
        with threadpool_limits(1):
            return math.log(plan.share_simulated(generator(self._config.seed, Purpose.NORMALISING)))


def waiting(run: Run, wanted: Request) -> Simulating | None:
    """None until the request has been written."""
    stored = stored_request(run.layout, wanted.name, wanted.order)
    return Simulating(run, stored) if stored and stored.source == wanted.source else None


def reweight(accepted: Records) -> Particles:
    accepted = accepted[np.argsort(accepted["slot"], kind="stable")]
    return Particles(accepted, particle_weights(accepted))
