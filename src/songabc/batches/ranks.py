"""Moving work and its results between the ranks of a job.

Rank 0 hands out the work and also does its share, on a second thread. Only main threads touch MPI, and they
poll, because a blocking receive would spin on a core that a simulation needs.
"""

import queue
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

POLL_SECONDS = 0.002


def abort(world: Any) -> None:
    if world:
        time.sleep(0.5)  # an abort discards output that the launcher has not yet passed on
        world.Abort(1)


def _answer(receive: Callable[[], Any], reply: Callable[[Any], None], context: Any, rank: int, count: int) -> None:
    """A function is called on this rank. What it returns handles the messages that follow, until None dismisses."""
    handle: Any = None
    while (message := receive()) is not None:
        if callable(message):
            handle = message(context, rank, count)
            reply(None)
        else:
            reply(handle(message))


def serve(world: Any, context: Any) -> None:
    """What every rank but the first does."""

    def receive() -> Any:
        pause = POLL_SECONDS / 16
        while not world.iprobe(source=0):
            time.sleep(pause)
            pause = min(1.2 * pause, 10 * POLL_SECONDS)
        return world.recv(source=0)

    _answer(receive, lambda result: world.send(result, dest=0), context, world.rank, world.size)


class Ranks:
    """Rank 0's view of all ranks, itself included. `world` is an MPI communicator, or None for one rank."""

    def __init__(self, world: Any, context: Any) -> None:
        self._world = world
        self.count: int = world.size if world else 1
        self._own_messages, self._own_results = queue.SimpleQueue[Any](), queue.SimpleQueue[Any]()
        threading.Thread(target=self._serve_self, args=(context,), daemon=True).start()

    def call(self, function: Callable[[Any, int, int], Any]) -> None:
        """On every rank, with its context, its number and the count. Returns when all have."""
        for rank in reversed(range(self.count)):
            self.send(rank, function)
        for _ in range(self.count):
            while not self.receive():
                pass

    def close(self) -> None:
        for rank in range(self.count):
            self.send(rank, None)

    def send(self, rank: int, message: Any) -> None:
        if rank == 0:
            self._own_messages.put(message)
        else:
            self._world.send(message, dest=rank)

    def receive(self) -> tuple[int, Any] | None:
        """A rank and its result, or None after a short wait."""
        if self._world:
            from mpi4py import MPI

            status = MPI.Status()
            # A probe that finds nothing may still have pulled a message in, so ask twice.
            if self._own_results.empty() and any(self._world.iprobe(status=status) for _ in range(2)):
                return status.source, self._world.recv(source=status.source)
        try:
            result = self._own_results.get(timeout=POLL_SECONDS if self._world else 0.5)
        except queue.Empty:
            return None
        if isinstance(result, BaseException):
            raise result
        return 0, result

    def _serve_self(self, context: Any) -> None:
        if self._world:
            sys.setswitchinterval(POLL_SECONDS / 4)  # a pure Python model holds the GIL
        try:
            _answer(self._own_messages.get, self._own_results.put, context, 0, self.count)
        except BaseException as error:
            self._own_results.put(error)
