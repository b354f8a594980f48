"""Making attempts: propose, simulate, measure."""

import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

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

BLOCK = 64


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


def place_in_block(slot: int, attempt: int) -> tuple[int, int, int]:
    """The first slot and first attempt of the block that holds an attempt, and its row there.

    Proposals are drawn in fixed blocks: that is fast, and rounds the same way however the work is shared out.
    Early attempts, which most slots need, share a block with many slots; late ones with few.
    """
    attempts = min(1 << max(attempt.bit_length() - 1, 0), BLOCK)
    slots = BLOCK // attempts
    return slot - slot % slots, attempt - attempt % attempts, slot % slots * attempts + attempt % attempts


class Worker(ABC):
    """What a rank does with a task."""

    def __init__(self, study: Study, record_type: np.dtype[np.void], winning_distance: float) -> None:
        self.study, self.record_type, self.winning_distance = study, record_type, winning_distance

    @abstractmethod
    def blank(self, slot: int, attempt: int) -> np.void:
        """The attempt's record, with its parameters."""

    @abstractmethod
    def simulate(self, record: Any) -> None:
        """Fill in the rest."""

    def work(self, task: Task) -> Report:
        start = time.monotonic()
        records: list[bytes] = []
        outcomes = [(0, False)] * len(task.leases)
        error = None
        try:
            for position, lease in enumerate(task.leases):
                for made, attempt in enumerate(lease.attempts, start=1):
                    record = self.attempt(lease.slot, attempt)
                    records.append(record.tobytes())
                    accepted = bool(record["distance"] < self.winning_distance)
                    outcomes[position] = made, accepted
                    if accepted or time.monotonic() - start > task.seconds:
                        break
                if time.monotonic() - start > task.seconds:
                    break
        except SongabcError as failure:
            error = str(failure)
        made_records = np.frombuffer(b"".join(records), self.record_type)
        return Report(made_records, outcomes, time.monotonic() - start, cpu.unbilled_seconds(), error)

    def parameters_of(self, record: np.void) -> dict[str, float]:
        return dict(zip(self.study.priors, record["parameters"].tolist(), strict=True))

    def attempt(self, slot: int, attempt: int) -> np.void:
        record = self.blank(slot, attempt)
        try:
            self.simulate(record)
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, SongabcError) else traceback.format_exc()
            raise SongabcError(f"The model failed at {self.parameters_of(record)}:\n{cause}") from None
        return record

    def close(self) -> object:
        """Release whatever the simulations hold."""
        return None


class Attempts(Worker):
    """The attempts of one round. Each depends only on the seed, the plan, its slot and its number."""

    def __init__(self, study: Study, due: Round) -> None:
        super().__init__(study, record_type(due.header), due.order.winning_distance)
        self._order, self._plan = due.order, due.plan
        self._staged = due.header.has_previews
        self._thread_pools = ThreadpoolController().select(user_api="blas")
        self._block = lru_cache(maxsize=256)(self._draw_block)

    def _draw_block(self, first_slot: int, first_attempt: int) -> tuple[Records, Floats, Floats]:
        """Records that lack only their simulations; each one's forecast log acceptance; and its coin for the gate."""
        rng = generator(self.study.config.seed, Purpose.PROPOSAL, self._order.generation, first_slot, first_attempt)
        with self._thread_pools.limit(limits=1):  # threads would change the rounding
            proposed = self._plan.propose(BLOCK, rng)
        records = np.zeros(BLOCK, self.record_type)
        records["parameters"] = natural_values(self.study.priors, proposed.quantiles)
        for name in ("quantiles", "log_proposal", "screen_chance"):
            records[name] = getattr(proposed, name)
        records["statistics"], records["distance"], records["gate_chance"] = np.nan, np.nan, 1
        if self._staged:
            records["preview"] = np.nan
        return records, proposed.log_acceptance, rng.random(BLOCK)

    def _proposed(self, slot: int, attempt: int) -> tuple[np.void, float, float]:
        first_slot, first_attempt, row = place_in_block(slot, attempt)
        records, log_acceptance, coins = self._block(first_slot, first_attempt)
        record = records[row]
        record["slot"], record["attempt"] = slot, attempt
        return record, log_acceptance[row], coins[row]

    def blank(self, slot: int, attempt: int) -> np.void:
        return self._proposed(slot, attempt)[0]

    def simulate(self, record: Any) -> None:
        slot, attempt = int(record["slot"]), int(record["attempt"])
        _, log_acceptance, coin = self._proposed(slot, attempt)
        parameters = self.parameters_of(record)
        rng = generator(self.study.config.seed, Purpose.SIMULATION, self._order.generation, slot, attempt)
        model, plan = self.study.model, self._plan
        if self._staged:
            stages = model.simulate_in_stages(parameters, rng)
            record["preview"] = preview = shaped_statistics(model, next(stages, None))
            if self._order.previews:
                record["distance"] = plan.distance(preview)
                return
            record["gate_chance"] = plan.gate_chance(log_acceptance, preview)
            if coin >= record["gate_chance"]:
                return
        result = next(stages, None) if self._staged else model.simulate(parameters, rng)
        record["statistics"] = statistics = shaped_statistics(model, result)
        record["distance"], record["finished"] = plan.distance(statistics), 1
