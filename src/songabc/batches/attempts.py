"""Making attempts: propose, simulate, measure."""

import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from songabc.arrays import Floats, Integers, Records
from songabc.batches.slots import Lease
from songabc.errors import SongabcError
from songabc.inference.keys import Purpose, generator
from songabc.inference.learned.rations import draw_stops
from songabc.inference.plan import Given, Plan
from songabc.inference.priors import natural_values
from songabc.inference.weights import log_weights
from songabc.models.simulator import seed_global_generators
from songabc.store.records import record_type
from songabc.store.requests import Request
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


class Attempts:
    """What a rank does with a task. An attempt depends only on the seed, the request, its slot and its number."""

    def __init__(self, study: Study, request: Request) -> None:
        self.study, self.record_type = study, record_type(request.header)
        self._header, self._order, self._plan = request.header, request.order, request.plan
        self._has_endings = request.header.endings > 1
        self._probe = study.simulator.probe(request.name)
        self._thread_pools = ThreadpoolController().select(user_api="blas")
        self._block = lru_cache(max(KEPT_BLOCK_BYTES // (BLOCK * self.record_type.itemsize), 4))(self._draw_block)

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
                    accepted = bool(record["distance"] < self._order.winning_distance)
                    outcomes[position] = made, accepted
                    if accepted or time.monotonic() > deadline:
                        break
                if time.monotonic() > deadline:
                    break
        except SongabcError as failure:
            error = str(failure)
        made_records = np.frombuffer(b"".join(records), self.record_type)
        return Report(made_records, outcomes, time.monotonic() - start, 0.0, error)

    def parameters_of(self, record: np.void) -> dict[str, float]:
        return dict(zip(self.study.priors, record["parameters"].tolist(), strict=True))

    def attempt(self, record: Any) -> None:
        try:
            if isinstance(self._plan, Given):
                self._simulate_given(self._plan, record)
            elif self._header.times:
                self._simulate_history(self._plan, record, self._header.times)
            else:
                self._simulate_proposed(self._plan, record)
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, SongabcError) else traceback.format_exc()
            raise SongabcError(f"The model failed at {self.parameters_of(record)}:\n{cause[-MAX_CAUSE:]}") from None

    def _draw_block(self, first_slot: int, first_attempt: int) -> tuple[Records, Floats, Floats]:
        """Records that lack only their simulations; each one's forecast log acceptance; and its coin for the gate."""
        plan, records = self._plan, np.zeros(BLOCK, self.record_type)
        for name in self.record_type.names or ():
            if records[name].dtype.kind == "f":
                records[name] = 1 if name in ("screen_chance", "gate_chance", "ending_weight") else np.nan
        if isinstance(plan, Given):
            rows = np.arange(first_slot, first_slot + BLOCK) % len(plan.keys)
            records["parameters"] = plan.parameters[rows]
            if plan.quantiles is not None:
                records["quantiles"], records["log_proposal"] = plan.quantiles[rows], 0 if plan.from_prior else np.nan
            return records, np.zeros(BLOCK), np.zeros(BLOCK)
        rng = generator(self.study.config.seed, Purpose.PROPOSAL, self._order.generation, first_slot, first_attempt)
        with self._thread_pools.limit(limits=1):  # threads would change the rounding
            proposed = plan.propose(BLOCK, rng)
        records["parameters"] = natural_values(self.study.priors, proposed.quantiles)
        for name in ("quantiles", "log_proposal", "screen_chance"):
            records[name] = getattr(proposed, name)
        return records, proposed.log_acceptance, rng.random(BLOCK)

    def blank(self, slot: int, attempt: int) -> np.void:
        first_slot, first_attempt, row = place_in_block(slot, attempt)
        record: np.void = self._block(first_slot, first_attempt)[0][row]
        record["slot"], record["attempt"] = slot, attempt
        return record

    def _stages(self, record: Any, rng: np.random.Generator) -> Iterator[Floats]:
        staged, seeded = self._header.has_previews, self._header.seeds_globals
        return self.study.simulator.stages(self.parameters_of(record), rng, staged, self._has_endings, seeded)

    def _simulate_given(self, plan: Given, record: Any) -> None:
        rng = generator(self.study.config.seed, *plan.keys[record["slot"]].tolist())
        chosen = [] if plan.endings is None else [plan.endings[record["slot"]].tolist()]
        if self._probe:
            if self.study.simulator.is_users_code:
                seed_global_generators(rng)
            record["values"] = self._probe.simulate(self.parameters_of(record), rng, *chosen)
        elif self._header.times:
            self._note_history(record, rng, np.array(chosen[0]))
        else:
            *_, endings = self._stages(record, rng)
            # A model that has lost its endings has changed, and the one that is left will show it.
            record["statistics"] = endings[np.array(chosen or 0) % len(endings), np.arange(endings.shape[1])]
            record["distance"] = np.nan if np.isfinite(record["statistics"]).all() else np.inf
        record["finished"] = 1

    def _simulate_proposed(self, plan: Plan, record: Any) -> None:
        stages = self._stages(record, self._generator(Purpose.SIMULATION, record))
        if self._header.has_previews and not self._goes_on(plan, record, next(stages)):
            return
        endings = next(stages)
        statistics = self._chosen(plan, record, endings) if self._has_endings else endings[0]
        record["statistics"], record["distance"], record["finished"] = statistics, plan.distance(statistics), 1

    def _simulate_history(self, plan: Plan, record: Any, times: list[float]) -> None:
        rng = self._generator(Purpose.ENDING, record)
        stops = draw_stops(times, self._order.shortening, len(record["stops"]), rng)
        self._note_history(record, self._generator(Purpose.SIMULATION, record), stops)
        record["distance"], record["finished"] = plan.distance(record["statistics"]), stops.min() == len(times) - 1

    def _note_history(self, record: Any, rng: np.random.Generator, stops: Integers) -> None:
        record["history"], record["stops"] = self.study.simulator.history(self.parameters_of(record), rng, stops), stops
        record["statistics"] = record["history"][stops, np.arange(len(stops))]

    def _generator(self, purpose: Purpose, record: Any) -> np.random.Generator:
        return generator(self.study.config.seed, purpose, self._order.generation, record["slot"], record["attempt"])

    def _goes_on(self, plan: Plan, record: Any, previews: Floats) -> bool:
        """Note the preview, given as (endings, populations, statistics), and decide whether to finish."""
        record["preview"] = previews.mean(axis=0)
        if self._has_endings:
            record["endings"] = previews
        if self._order.previews:
            record["distance"] = plan.distance(previews[-1])
            return False
        *block, row = place_in_block(int(record["slot"]), int(record["attempt"]))
        _, log_acceptance, coins = self._block(*block)
        record["gate_chance"] = plan.gate_chance(log_acceptance[row], record["preview"])
        return bool(coins[row] < record["gate_chance"])

    def _chosen(self, plan: Plan, record: Any, endings: Floats) -> Floats:
        record["endings"] = endings
        rng = self._generator(Purpose.ENDING, record)
        chosen, weight = plan.choose_ending(endings, self._order.epsilon, float(log_weights(record)), rng)
        record["chosen_ending"], record["ending_weight"] = chosen, weight
        return endings[chosen, np.arange(len(chosen))]
