"""Making attempts: propose, simulate, measure."""

import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from songabc import cpu
from songabc.arrays import Floats, Records
from songabc.batches.slots import Lease
from songabc.errors import SongabcError
from songabc.inference.keys import Purpose, generator
from songabc.inference.priors import natural_values
from songabc.inference.weights import log_weights
from songabc.store.requests import Request
from songabc.store.records import record_type
from songabc.study import Study

BLOCK = 256
KEPT_BLOCK_BYTES = 1 << 26
MAX_CAUSE = 4000  # characters


@dataclass(frozen=True)
class Task:
    leases: Sequence[Lease]
    seconds: float  # report back after this long, finished or not


class Report(NamedTuple):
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

    def work(self, task: Task, attempt_with: Callable[[Any], None] | None = None) -> Report:
        """`attempt_with` stands in for `attempt`."""
        start = time.monotonic()
        deadline = start + task.seconds
        records: list[bytes] = []
        outcomes = [(0, False)] * len(task.leases)
        error = None
        try:
            for position, lease in enumerate(task.leases):
                for made, attempt in enumerate(lease.attempts, start=1):
                    record = self.blank(lease.slot, attempt)
                    (attempt_with or self.attempt)(record)
                    records.append(record.tobytes())
                    accepted = bool(record["distance"] < self.winning_distance)
                    outcomes[position] = made, accepted
                    if accepted or time.monotonic() > deadline:
                        break
                if time.monotonic() > deadline:
                    break
        except SongabcError as failure:
            error = str(failure)
        made_records = np.frombuffer(b"".join(records), self.record_type)
        return Report(made_records, outcomes, time.monotonic() - start, cpu.unbilled_seconds(), error)

    def parameters_of(self, record: np.void) -> dict[str, float]:
        return dict(zip(self.study.priors, record["parameters"].tolist(), strict=True))

    def attempt(self, record: Any) -> None:
        try:
            self.simulate(record)
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, SongabcError) else traceback.format_exc()
            raise SongabcError(f"The model failed at {self.parameters_of(record)}:\n{cause[-MAX_CAUSE:]}") from None


class Attempts(Worker):
    """The attempts of one round. Each depends only on the seed, the plan, its slot and its number."""

    def __init__(self, study: Study, due: Request) -> None:
        super().__init__(study, record_type(due.header), due.order.winning_distance)
        self._order, self._plan = due.order, due.plan
        self._staged, self._has_endings = due.header.has_previews, due.header.endings > 1
        self._seeds_globals = due.header.seeds_globals
        self._thread_pools = ThreadpoolController().select(user_api="blas")
        self._block = lru_cache(max(KEPT_BLOCK_BYTES // (BLOCK * self.record_type.itemsize), 4))(self._draw_block)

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
        if self._has_endings:
            records["endings"], records["ending_weight"] = np.nan, 1
        return records, proposed.log_acceptance, rng.random(BLOCK)

    def blank(self, slot: int, attempt: int) -> np.void:
        first_slot, first_attempt, row = place_in_block(slot, attempt)
        record: np.void = self._block(first_slot, first_attempt)[0][row]
        record["slot"], record["attempt"] = slot, attempt
        return record

    def simulate(self, record: Any) -> None:
        rng = self._generator(Purpose.SIMULATION, record)
        stages = self.study.simulator.stages(
            self.parameters_of(record), rng, self._staged, self._has_endings, self._seeds_globals
        )
        if self._staged and not self._goes_on(record, next(stages)):
            return
        endings = next(stages)
        statistics = self._chosen(record, endings) if self._has_endings else endings[0]
        record["statistics"], record["finished"] = statistics, 1
        record["distance"] = self._plan.distance(statistics)

    def _generator(self, purpose: Purpose, record: Any) -> np.random.Generator:
        return generator(self.study.config.seed, purpose, self._order.generation, record["slot"], record["attempt"])

    def _goes_on(self, record: Any, previews: Floats) -> bool:
        """Note the preview, given as (endings, populations, statistics), and decide whether to finish."""
        record["preview"] = previews.mean(axis=0)
        if self._has_endings:
            record["endings"] = previews
        if self._order.previews:
            record["distance"] = self._plan.distance(previews[-1])
            return False
        *block, row = place_in_block(int(record["slot"]), int(record["attempt"]))
        _, log_acceptance, coins = self._block(*block)
        record["gate_chance"] = self._plan.gate_chance(log_acceptance[row], record["preview"])
        return bool(coins[row] < record["gate_chance"])

    def _chosen(self, record: Any, endings: Floats) -> Floats:
        record["endings"] = endings
        rng = self._generator(Purpose.ENDING, record)
        chosen, weight = self._plan.choose_ending(endings, self._order.epsilon, float(log_weights(record)), rng)
        record["chosen_ending"], record["ending_weight"] = chosen, weight
        return endings[chosen, np.arange(len(chosen))]
