"""Simulations with a time limit. They run in a process of their own, since only a process can be stopped anywhere."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

import numpy as np

from songabc import cpu
from songabc.batches.attempts import Worker
from songabc.errors import SongabcError
from songabc.study import Study, open_study


def within_time_limit(study: Study, make: Callable[[Study], Worker]) -> Worker:
    """The worker that `make` gives, under the study's limit if it has one. `make` must be picklable."""
    return LimitedWorker(study, make) if study.config.simulation_time_limit else make(study)


class LimitedWorker(Worker):
    def __init__(self, study: Study, make: Callable[[Study], Worker]) -> None:
        self._worker = make(study)
        super().__init__(study, self._worker.record_type, self._worker.winning_distance)
        self._setup = study.config, make
        self._child: subprocess.Popen[bytes] | None = None

    def blank(self, slot: int, attempt: int) -> np.void:
        return self._worker.blank(slot, attempt)

    def simulate(self, record: Any) -> None:
        self._worker.simulate(record)

    def attempt(self, slot: int, attempt: int) -> np.void:
        try:
            if self._child is None:
                self._start_child()
            self._pipe.send((slot, attempt))
            result, seconds = self._pipe.recv()
        except (EOFError, ConnectionError):
            return self._child_died(self.blank(slot, attempt))
        self._billed += seconds
        cpu.bill(seconds)
        if isinstance(result, SongabcError):
            raise result
        return np.frombuffer(result, self.record_type)[0]

    def close(self) -> int:
        """End the child and whatever it started. Returns its exit status."""
        if self._child is None:
            return 0
        child, self._child = self._child, None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        self._pipe.close()
        cpu.bill(-self._billed)  # waiting for a child counts all its time
        return child.wait()

    def _start_child(self) -> None:
        self._pipe, theirs = Pipe()
        self._billed = 0.0
        with theirs:
            command = [sys.executable, "-m", __name__, str(theirs.fileno())]
            self._child = subprocess.Popen(command, pass_fds=[theirs.fileno()], start_new_session=True)
        self._pipe.send(self._setup)

    def _child_died(self, record: Any) -> np.void:
        config, status = self._setup[0], self.close()
        if status != -signal.SIGALRM:
            raise SongabcError(f"The model's process died with status {status} at {self.parameters_of(record)}.")
        if config.on_timeout == "fail":
            raise SongabcError(
                f"A simulation took longer than simulation_time_limit ({config.simulation_time_limit:g} s) at "
                f"{self.parameters_of(record)}. Raise the limit and run again, or narrow the priors in a new study."
            )
        record["distance"], record["finished"], record["timed_out"] = np.inf, 1, 1
        return record


def _serve(pipe: Connection) -> None:
    config, make = pipe.recv()
    study = open_study(config)
    study.model.observed()  # whatever it loads or compiles does not count against a simulation
    worker = make(study)
    while True:
        key = pipe.recv()
        # The kernel ends this process when the timer runs out, whatever the model is doing.
        signal.setitimer(signal.ITIMER_REAL, config.simulation_time_limit)
        try:
            result: bytes | SongabcError = worker.attempt(*key).tobytes()
        except SongabcError as error:
            result = error
        signal.setitimer(signal.ITIMER_REAL, 0)
        pipe.send((result, cpu.unbilled_seconds()))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):  # the rank has gone
        _serve(Connection(int(sys.argv[1])))
