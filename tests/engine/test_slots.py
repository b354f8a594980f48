import numpy as np
import pytest

from songabc.batches.slots import Ledger, standing
from songabc.inference.rounds import Order
from songabc.store.journal import INDEX


def index_of(made, accepted):
    return np.array([(*pair, 0.0 if accepted[pair] else 2.0, True, False, 0, 0) for pair in made], INDEX)


@pytest.mark.parametrize("seed", range(150))
def test_any_order_of_work_and_any_losses_give_each_slots_first_accepted_attempt(seed):
    rng = np.random.default_rng(seed)
    order = Order(1, 1.0, slots=int(rng.integers(1, 12)), attempt_limit=25, first_attempt=int(rng.integers(5)))
    accepted = rng.random((order.slots, order.attempt_limit)) < rng.uniform(0.01, 0.6)
    slots = np.arange(order.slots)
    made = [pair for pair in np.ndindex(accepted.shape) if rng.random() < 0.3]  # what a damaged journal holds
    speculate = seed % 2 == 0
    ledger = Ledger(standing(index_of(made, accepted), slots, order), order, speculate)

    out = []
    while ledger.unsettled:
        if not out or rng.random() < 0.6:
            out += ledger.lend(int(rng.integers(1, 4)), int(rng.integers(1, 6)))
            continue
        lease = out.pop(rng.integers(len(out)))
        count, won = 0, False
        for attempt in lease.attempts[: rng.integers(len(lease.attempts) + 1)]:
            assert (lease.slot, attempt) not in made
            assert speculate or not accepted[lease.slot, order.first_attempt : attempt].any()
            made.append((lease.slot, attempt))
            count, won = count + 1, accepted[lease.slot, attempt]
            if won:
                break
        ledger.take_back(lease, count, won)

    expected = [
        (slot, attempt)
        for slot in slots
        for attempt in range(order.first_attempt, order.attempt_limit)
        if not accepted[slot, order.first_attempt : attempt].any()
    ]
    found = standing(index_of(made + made[:5], accepted), slots, order)
    assert len(found.unsettled) == 0
    assert found.counted[["slot", "attempt"]].tolist() == expected


def test_free_ranks_share_the_last_slot():
    order = Order(1, 1.0, slots=1, attempt_limit=100)
    ledger = Ledger(standing(np.empty(0, INDEX), np.arange(1), order), order, speculate=True)
    assert [ledger.lend(1, 2)[0].attempts for _ in range(3)] == [range(2), range(2, 4), range(4, 6)]
