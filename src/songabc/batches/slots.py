"""Which attempts count, and which are still to be made.

A slot's particle is its first accepted attempt, so a slot is settled once every attempt before that one is in.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from songabc.arrays import Integers, Records
from songabc.inference.rounds import Order


class Lease(NamedTuple):
    """Attempts of one slot, to be made in order until one is accepted."""

    slot: int
    attempts: range


@dataclass(frozen=True)
class Standing:
    """What the journals hold for some slots of a round."""

    counted: Records  # index of the attempts up to each slot's winner, by slot and attempt
    simulations: int  # those past a winner too
    ends: Integers  # (order.slots,): one past the last attempt that can count
    unsettled: Integers  # slots that still lack attempts


def standing(index: Records, slots: Integers, order: Order) -> Standing:
    """`index` has a slot, attempt and distance per entry, in any order and with any repeats."""
    in_round = (index["attempt"] >= order.first_attempt) & (index["attempt"] < order.attempt_limit)
    rows = np.flatnonzero(in_round & np.isin(index["slot"], slots, kind="table"))
    _, first = np.unique(index["slot"][rows] * order.attempt_limit + index["attempt"][rows], return_index=True)
    index = index[rows[first]]

    ends = np.full(order.slots, order.attempt_limit)
    accepted = index[index["distance"] < order.winning_distance]
    np.minimum.at(ends, accepted["slot"], accepted["attempt"] + 1)
    counted = index[index["attempt"] < ends[index["slot"]]]
    lacking = ends - order.first_attempt - np.bincount(counted["slot"], minlength=order.slots)
    return Standing(counted, len(index), ends, slots[lacking[slots] > 0])


@dataclass
class _Slot:
    end: int
    waiting: list[range]  # attempts that nobody has been lent, lowest first
    lent: list[range] = field(default_factory=list)


class Ledger:
    """Lends attempts to ranks as they become free, until every slot is settled."""

    def __init__(self, known: Standing, order: Order, speculate: bool) -> None:
        """With `speculate`, a rank with no slot to itself tries later attempts of another's."""
        self._speculate = speculate
        self._slots: dict[int, _Slot] = {}
        slots, attempts = (np.ascontiguousarray(known.counted[name]) for name in ("slot", "attempt"))
        bounds = np.searchsorted(slots, [known.unsettled, known.unsettled + 1]).T.tolist()
        for slot, (start, stop) in zip(known.unsettled.tolist(), bounds, strict=True):
            end = int(known.ends[slot])
            made = [order.first_attempt - 1, *attempts[start:stop].tolist(), end]
            gaps = (range(made[at] + 1, made[at + 1]) for at in range(len(made) - 1))
            self._slots[slot] = _Slot(end, [gap for gap in gaps if gap])
        self._idle = deque(self._slots)  # slots of which nothing is lent

    @property
    def unsettled(self) -> int:
        return len(self._slots)

    def lend(self, slots: int, attempts: int) -> list[Lease]:
        """Up to `slots` leases of up to `attempts` each. None if there is nothing to do for now."""
        chosen = [self._idle.popleft() for _ in range(min(slots, len(self._idle)))]
        if not chosen and self._speculate:
            shared = [number for number, slot in self._slots.items() if slot.waiting]
            chosen = sorted(shared, key=lambda number: len(self._slots[number].lent))[:1]
        leases = []
        for number in chosen:
            slot = self._slots[number]
            lent, kept = slot.waiting[0][:attempts], slot.waiting[0][attempts:]
            slot.waiting[:1] = [kept] if kept else []
            slot.lent.append(lent)
            leases.append(Lease(number, lent))
        return leases

    def take_back(self, lease: Lease, made: int, accepted: bool) -> None:
        """The first `made` attempts of the lease are in, and `accepted` says whether the last of them won."""
        slot = self._slots.get(lease.slot)
        if slot is None or lease.attempts not in slot.lent:
            return  # an earlier attempt has won since
        slot.lent.remove(lease.attempts)
        if accepted:
            slot.end = lease.attempts[made - 1] + 1
        gaps = sorted([*slot.waiting, lease.attempts[made:]], key=lambda gap: gap.start)
        slot.waiting = [gap for gap in gaps if gap and gap.start < slot.end]
        slot.lent = [lent for lent in slot.lent if lent.start < slot.end]
        if slot.lent:
            return
        if slot.waiting:
            self._idle.appendleft(lease.slot)
        else:
            del self._slots[lease.slot]
