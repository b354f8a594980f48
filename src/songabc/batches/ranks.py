"""Moving tasks and reports between the ranks of a batch.

Rank 0 hands out the work and also simulates, on a second thread. Only main threads touch MPI, and they
poll, because a blocking receive would spin on a core that a simulation needs.
"""

import os
import platform
import queue
import re
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from songabc.batches.attempts import Report, Task
from songabc.errors import SongabcError

POLL_SECONDS = 0.002
Work = Callable[[Task], Report]


def mpi_world(ranks: int) -> tuple[Any, list[str]]:
    """The communicator, or None for one rank; and the node of each rank."""
    node = os.environ.get("SLURMD_NODENAME") or platform.node()
    if ranks == 1:
        return None, [node]
    import mpi4py

    mpi4py.rc.thread_level = "funneled"
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    if world.size != ranks:
        raise SongabcError(
            f"Expected one MPI world of {ranks} ranks, but this process is in a world of {world.size}. "
            f"The launcher does not match the MPI library, {MPI.get_vendor()[0]}: with srun, MPICH needs "
            "--mpi=pmi2 and Open MPI needs --mpi=pmix. Set `launcher` in the profile."
        )
    nodes = world.allgather(node)
    _unname_shared_memory()
    return world, nodes


def _unname_shared_memory() -> None:
    """Once every rank has mapped MPICH's segments, drop their names, so that they go when the ranks do.

    A killed job would leave them behind, named after its job number, and its own requeue would then fail to start.
    """
    with suppress(OSError):  # only Linux has this file
        for name in set(re.findall(r"/dev/shm/mpich_\w+", Path("/proc/self/maps").read_text(errors="replace"))):
            Path(name).unlink(missing_ok=True)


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
