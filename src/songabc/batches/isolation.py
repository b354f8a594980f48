"""Simulations with a time limit. They run in a process of their own, since only a process can be stopped anywhere."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

import numpy as np

from songabc import cpu
from songabc.batches.attempts import Attempts
from songabc.errors import SongabcError
from songabc.store.plans import Round
from songabc.study import Study, open_study


class LimitedAttempts(Attempts):
    def __init__(self, study: Study, due: Round) -> None:
        super().__init__(study, due)
        self._setup = study.config, due
        self._child: subprocess.Popen[bytes] | None = None

    def attempt(self, slot: int, attempt: int) -> np.void:
        try:
            if self._child is None:
                self._start_child()
            self._pipe.send((slot, attempt))
            result, seconds = self._pipe.recv()
        except (EOFError, ConnectionError):
            return self._child_died(self.unsimulated(slot, attempt)[0])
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
    config, due = pipe.recv()
    study = open_study(config)
    study.model.observed()  # whatever it loads or compiles does not count against a simulation
    attempts = Attempts(study, due)
    while True:
        key = pipe.recv()
        # The kernel ends this process when the timer runs out, whatever the model is doing.
        signal.setitimer(signal.ITIMER_REAL, config.simulation_time_limit)
        try:
            result: bytes | SongabcError = attempts.attempt(*key).tobytes()
        except SongabcError as error:
            result = error
        signal.setitimer(signal.ITIMER_REAL, 0)
        pipe.send((result, cpu.unbilled_seconds()))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):  # the rank has gone
        _serve(Connection(int(sys.argv[1])))
