"""Rank 0's loop: keep every rank busy, and save each report as it arrives."""

import math

import numpy as np

from songabc.batches.attempts import Report, Task
from songabc.batches.ranks import Ranks
from songabc.batches.slots import Ledger
from songabc.errors import SongabcError
from songabc.store.hdf5 import Header
from songabc.store.journal import JournalWriter

TASK_SECONDS = 0.25
DISPATCH_SECONDS = 0.01  # per rank, so that rank 0 keeps up however many there are
MAX_TASK_SECONDS = 15  # a kill loses what a rank has not yet reported
HOPELESS_SIMULATIONS = 2000  # a constraint may rule out all but a hundredth of the prior


class Pace:
    """Sizes tasks from the work so far. It decides who makes an attempt, never which attempts count."""

    def __init__(self, ranks: int) -> None:
        self._ranks = ranks
        self._task_seconds = min(max(TASK_SECONDS, DISPATCH_SECONDS * ranks), MAX_TASK_SECONDS)
        self._attempts_per_task = 1
        self._attempts = self._leases = 1

    def learn(self, report: Report) -> None:
        fitting = len(report.records) * self._task_seconds / max(report.seconds, 1e-6)
        self._attempts_per_task = max(1, int(min(fitting, 8 * self._attempts_per_task)))
        self._attempts += len(report.records)
        self._leases += sum(made > 0 for made, _ in report.outcomes)

    def next_task(self, ledger: Ledger) -> Task:
        fair_share = math.ceil(ledger.unsettled / (2 * self._ranks))
        slots = min(math.ceil(self._attempts_per_task * self._leases / self._attempts), fair_share)
        # Near the end, leases shrink to a slot's usual need, so that little is tried past a winner.
        attempts = min(self._attempts_per_task, math.ceil(2 * self._attempts / self._leases))
        return Task(ledger.lend(slots, attempts), self._task_seconds)


def dispatch(ledger: Ledger, ranks: Ranks, journal: JournalWriter, header: Header, expect_finite: bool) -> None:
    """Run until every slot is settled. With `expect_finite`, a model that only returns NaN is stopped early."""
    pace = Pace(ranks.count)
    idle = list(range(ranks.count))
    busy: dict[int, Task] = {}
    not_finite = 0
    while (ledger.unsettled and not journal.superseded) or busy:
        while idle and not journal.superseded and (task := pace.next_task(ledger)).leases:
            busy[idle[-1]] = task
            ranks.send(idle.pop(), task)
        journal.sync()
        if not (received := ranks.receive()):
            continue
        rank, report = received
        journal.append(report.records, report.cpu_seconds)
        if report.error:
            raise SongabcError(report.error)
        for lease, outcome in reversed(list(zip(busy.pop(rank).leases, report.outcomes, strict=True))):
            ledger.take_back(lease, *outcome)
        idle.append(rank)
        pace.learn(report)

        expect_finite = expect_finite and bool(np.isposinf(report.records["distance"]).all())
        not_finite += len(report.records)
        if expect_finite and not_finite >= HOPELESS_SIMULATIONS:
            raise nothing_finite(header, report.records[-1])


def nothing_finite(header: Header, record: np.void) -> SongabcError:
    parameters = dict(zip(header.priors, record["parameters"].tolist(), strict=True))
    return SongabcError(
        f"Every simulation so far returned NaN or infinity. At {parameters} the statistics were "
        f"{record['statistics'].tolist()}."
    )
