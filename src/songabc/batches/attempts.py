"""Making attempts: propose, simulate, measure."""

import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from threadpoolctl import ThreadpoolController

from songabc import cpu
from songabc.arrays import Floats, Records
from songabc.batches.slots import Lease
from songabc.errors import SongabcError
from songabc.inference.keys import Purpose, generator
from songabc.inference.priors import natural_values
from songabc.store.plans import Round
from songabc.store.records import record_type
from songabc.study import Study, shaped_statistics

# Proposals are drawn in fixed blocks: that is fast, and rounds the same way however the work is shared out.
BLOCK = 16


@dataclass(frozen=True)
class Task:
    leases: Sequence[Lease]
    seconds: float  # report back after this long, finished or not


@dataclass(frozen=True)
class Report:
    records: Records
    outcomes: list[tuple[int, bool]]  # per lease: attempts made, and whether the last was accepted
    seconds: float
    cpu_seconds: float
    error: str | None


class Attempts:
    """The attempts of one round. Each depends only on the seed, the plan, its slot and its number."""

    def __init__(self, study: Study, due: Round) -> None:
        self._study, self._order, self._plan = study, due.order, due.plan
        self._record_type = record_type(due.header)
        self._thread_pools = ThreadpoolController().select(user_api="blas")
        self._block = lru_cache(maxsize=64)(self._draw_block)

    def work(self, task: Task) -> Report:
        start = time.monotonic()
        records: list[tuple[object, ...]] = []
        outcomes = [(0, False)] * len(task.leases)
        error = None
        try:
            for position, lease in enumerate(task.leases):
                for made, attempt in enumerate(lease.attempts, start=1):
                    record, accepted = self._attempt(lease.slot, attempt)
                    records.append(record)
                    outcomes[position] = made, accepted
                    if accepted or time.monotonic() - start > task.seconds:
                        break
                if time.monotonic() - start > task.seconds:
                    break
        except SongabcError as failure:
            error = str(failure)
        seconds = time.monotonic() - start
        return Report(np.array(records, self._record_type), outcomes, seconds, cpu.unbilled_seconds(), error)

    def _attempt(self, slot: int, attempt: int) -> tuple[tuple[object, ...], bool]:
        block, row = divmod(attempt, BLOCK)
        parameters, quantiles, log_proposal = (column[row] for column in self._block(slot, block))
        statistics = self._simulate(parameters, slot, attempt)
        distance = self._plan.distance(statistics)
        record = slot, attempt, parameters, quantiles, statistics, distance, log_proposal
        return record, bool(distance < self._order.epsilon)

    def _draw_block(self, slot: int, block: int) -> tuple[Floats, Floats, Floats]:
        rng = generator(self._study.config.seed, Purpose.PROPOSAL, self._order.generation, slot, block)
        with self._thread_pools.limit(limits=1):  # threads would change the rounding
            quantiles, log_proposal = self._plan.propose(BLOCK, rng)
        return natural_values(self._study.priors, quantiles), quantiles, log_proposal

    def _simulate(self, values: Floats, slot: int, attempt: int) -> Floats:
        study = self._study
        parameters = dict(zip(study.priors, values.tolist(), strict=True))
        rng = generator(study.config.seed, Purpose.SIMULATION, self._order.generation, slot, attempt)
        try:
            return shaped_statistics(study.model, study.model.simulate(parameters.copy(), rng))
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, SongabcError) else traceback.format_exc()
            raise SongabcError(f"The model failed at {parameters}:\n{cause}") from None
