"""Moving tasks and reports between the ranks of a batch.

Rank 0 hands out the work and also simulates, on a second thread. Only main threads touch MPI, and they
poll, because a blocking receive would spin on a core that a simulation needs.
"""

import queue
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from songabc.batches.attempts import Report, Task

POLL_SECONDS = 0.002
Work = Callable[[Task], Report]


def abort(world: Any) -> None:
    if world:
        time.sleep(0.5)  # an abort discards output that the launcher has not yet passed on
        world.Abort(1)


def serve(world: Any, work: Work) -> None:
    """What every rank but the first does."""
    while True:
        pause = POLL_SECONDS / 16
        while not world.iprobe(source=0):
            time.sleep(pause)
            pause = min(1.2 * pause, 10 * POLL_SECONDS)
        task = world.recv(source=0)
        if task is None:
            return
        world.send(work(task), dest=0)


class Ranks:
    """Rank 0's view of all ranks, itself included."""

    def __init__(self, world: Any, work: Work) -> None:
        self._world = world
        self.count: int = world.size if world else 1
        self._own_tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self._own_reports: queue.SimpleQueue[Report | BaseException] = queue.SimpleQueue()
        threading.Thread(target=self._serve_self, args=(work,), daemon=True).start()
        if world:
            sys.setswitchinterval(POLL_SECONDS / 4)  # a pure Python model holds the GIL

    def send(self, rank: int, task: Task | None) -> None:
        """None dismisses the rank."""
        if rank == 0:
            self._own_tasks.put(task)
        else:
            self._world.send(task, dest=rank)

    def receive(self) -> tuple[int, Report] | None:
        """A rank and its report, or None after a short wait."""
        if self._world:
            from mpi4py import MPI

            status = MPI.Status()
            # A probe that finds nothing may still have pulled a message in, so ask twice.
            if self._own_reports.empty() and any(self._world.iprobe(status=status) for _ in range(2)):
                return status.source, self._world.recv(source=status.source)
        try:
            report = self._own_reports.get(timeout=POLL_SECONDS if self._world else 0.5)
        except queue.Empty:
            return None
        if isinstance(report, BaseException):
            raise report
        return 0, report

    def _serve_self(self, work: Work) -> None:
        try:
            while task := self._own_tasks.get():
                self._own_reports.put(work(task))
        except BaseException as error:
            self._own_reports.put(error)
