"""Where a rank's simulations run.

A user's code gets a process of its own. There it may crash, exit, start a pool or outlast its time limit, and the
rank lives to name the parameters.
"""

import fcntl
import logging
import mmap
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any

import numpy as np

from songabc import cpu
from songabc.batches.attempts import Attempts, Report, Task
from songabc.errors import SongabcError
from songabc.models.command import outside_mpi
from songabc.store.requests import Request
from songabc.study import Study, open_study

Key = tuple[int, int]  # slot and attempt


def _in_flight(memory: int, study: Study) -> Any:
    """The slot, attempt and parameters of the running simulation, shared with the child. The slot is -1 for none."""
    return np.frombuffer(mmap.mmap(memory, 8 * (2 + len(study.priors))))


class Isolation:
    def __init__(self, study: Study) -> None:
        self.study = study
        self._wanted = study.simulator.is_users_code or bool(study.config.simulation_time_limit)
        self._child: subprocess.Popen[bytes] | None = None
        self._held = ExitStack()
        self._setup: object = None  # which the child has
        self._billed = 0.0

    def worker(self, request: Request) -> Callable[[Task], Report]:
        if not self._wanted:
            return Attempts(self.study, request).work
        time_limit = self.study.config.simulation_time_limit if request.header.probe_shape is None else None
        return partial(self._work, (request, time_limit), set())

    def _work(self, setup: tuple[Request, float | None], too_slow: set[Key], task: Task) -> Report:
        slots = {lease.slot for lease in task.leases}
        while True:
            child = self._child or self._start()
            with suppress(EOFError, ConnectionError):
                self._pipe.send((None if setup is self._setup else setup, task, {k for k in too_slow if k[0] in slots}))
                self._setup = setup
                # The end of the pipe is no sure sign of death, since the processes of a pool hold it open.
                while not self._pipe.poll(0.2):
                    if child.poll() is not None:
                        raise EOFError
                report: Report = self._pipe.recv()
                self._billed += report.cpu_seconds
                cpu.bill(report.cpu_seconds)
                return report._replace(cpu_seconds=cpu.unbilled_seconds())
            with suppress(subprocess.TimeoutExpired):
                child.wait(2)  # so that the status is its own
            too_slow.add(self._timed_out())

    def _start(self) -> subprocess.Popen[bytes]:
        self._pipe, theirs = Pipe()
        their_lifeline, lifeline = Pipe(duplex=False)
        for connection in (self._pipe, lifeline):
            self._held.enter_context(connection)
        with theirs, their_lifeline, tempfile.TemporaryFile() as memory:
            memory.truncate(8 * (2 + len(self.study.priors)))
            self._running = _in_flight(memory.fileno(), self.study)
            self._running[0] = -1
            files = [file.fileno() for file in (theirs, their_lifeline, memory)]
            command = [sys.executable, "-P", "-m", __name__, *map(str, files)]
            environment = outside_mpi() | {"PYTHONPATH": os.pathsep.join(sys.path)}
            self._child = subprocess.Popen(command, pass_fds=files, env=environment, start_new_session=True)
        self._setup, self._billed = None, 0.0
        self._pipe.send(self.study.config)
        return self._child

    def close(self) -> int:
        """End the child and whatever it started. Returns its exit status."""
        if self._child is None:
            return 0
        child, self._child = self._child, None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        self._held.close()
        cpu.bill(-self._billed)  # waiting for a child counts all its time
        return child.wait()

    def _timed_out(self) -> Key:
        """The attempt in which the child died, if it may count as rejected."""
        config, status, (slot, attempt, *values) = self.study.config, self.close(), self._running.tolist()
        where = f"at {dict(zip(self.study.priors, values, strict=True))}" if slot >= 0 else "outside any simulation"
        if status != -signal.SIGALRM or not config.simulation_time_limit:
            why = f" ({signal.strsignal(-status)})" if status < 0 else ""
            raise SongabcError(f"The model's process died with status {status}{why} {where}.")
        if config.on_timeout == "fail":
            raise SongabcError(
                f"A simulation took longer than simulation_time_limit ({config.simulation_time_limit:g} s) {where}. "
                "Raise the limit and run again, or narrow the priors in a new study."
            )
        return int(slot), int(attempt)


def _serve(pipe: Connection, lifeline: int, memory: int) -> None:
    # When the rank dies its end of the lifeline closes, and the kernel's SIGIO ends this whole process group.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    study = open_study(pipe.recv())
    study.model.observed()  # whatever it loads or compiles does not count against a simulation
    running = _in_flight(memory, study)

    def attempt(record: Any) -> None:
        key = int(record["slot"]), int(record["attempt"])
        if key in too_slow:
            record["distance"], record["finished"], record["timed_out"] = np.inf, 1, 1
            return
        running[:2], running[2:] = key, record["parameters"]
        if time_limit:  # the kernel then ends this process, whatever the model is doing
            signal.setitimer(signal.ITIMER_REAL, time_limit)
        try:
            worker.attempt(record)
        finally:
            if time_limit:
                signal.setitimer(signal.ITIMER_REAL, 0)

    while True:
        setup, task, too_slow = pipe.recv()
        if setup:
            worker, time_limit = Attempts(study, setup[0]), setup[1]
        report = worker.work(task, attempt)
        running[0] = -1
        sys.stdout.flush()
        pipe.send(report)


if __name__ == "__main__":
    logging.getLogger("songabc.tables").setLevel(logging.ERROR)  # the rank's start has shown these
    with suppress(EOFError, ConnectionError):  # the rank has gone
        _serve(Connection(int(sys.argv[1])), *map(int, sys.argv[2:]))
