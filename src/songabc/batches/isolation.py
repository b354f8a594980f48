"""Where a rank's simulations run.

A user's code gets a process of its own. There it may crash, exit, start a pool or outlast its time limit, and the
rank lives to name the parameters.
"""

import logging
import signal
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from songabc import cpu
from songabc.batches import child
from songabc.batches.attempts import Attempts, Report, Task
from songabc.batches.child import Child, ChildDiedError
from songabc.config import Config
from songabc.errors import SongabcError
from songabc.store.requests import Request
from songabc.study import Study, open_study

Key = tuple[int, int]  # slot and attempt
_held: dict[str, Any] = {}  # in the child: its study, and the attempts of its request


class Isolation:
    def __init__(self, study: Study, spare: Child | None = None) -> None:
        self.study, self._child = study, spare
        self._request: Request | None = None  # which the child has

    def worker(self, request: Request) -> Callable[[Task], Report]:
        is_isolated = self.study.simulator.is_users_code or self.study.config.simulation_time_limit
        work = partial(self._work, request, set()) if is_isolated else Attempts(self.study, request).work
        return lambda task: work(task)._replace(cpu_seconds=cpu.unbilled_seconds())

    def _work(self, request: Request, too_slow: set[Key], task: Task) -> Report:
        slots = {lease.slot for lease in task.leases}
        time_limit = self.study.config.simulation_time_limit if request.header.probe_shape is None else None
        while True:
            process = self._child = self._child or Child()
            try:
                if request is not self._request:
                    process.call(_load, self.study.config, request)
                    self._request = request
                return process.call(_work, task, time_limit, {key for key in too_slow if key[0] in slots})
            except ChildDiedError as death:
                self.close()
                too_slow.add(self._timed_out(death, process.notes[: 3 + len(self.study.priors)].tolist()))

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = self._request = None

    def _timed_out(self, death: ChildDiedError, notes: list[float]) -> Key:
        """The attempt in which the child died, if it may count as rejected."""
        config, (is_running, slot, attempt, *values) = self.study.config, notes
        where = f"at {dict(zip(self.study.priors, values, strict=True))}" if is_running else "outside any simulation"
        if death.status != -signal.SIGALRM or not config.simulation_time_limit:
            raise SongabcError(f"The model's process died with {death} {where}.") from None
        if config.on_timeout == "fail":
            raise SongabcError(
                f"A simulation took longer than simulation_time_limit ({config.simulation_time_limit:g} s) {where}. "
                "Raise the limit and run again, or narrow the priors in a new study."
            ) from None
        return int(slot), int(attempt)


def _load(config: Config, request: Request) -> None:
    if not _held:
        logging.getLogger("songabc").setLevel(logging.ERROR)  # the start has shown the notices
        _held["study"] = open_study(config)
        _held["study"].model.observed()  # whatever it loads or compiles does not count against a simulation
    _held["attempts"] = Attempts(_held["study"], request)


def _work(task: Task, time_limit: float | None, too_slow: set[Key]) -> Report:
    attempts, notes = _held["attempts"], child.notes[: 3 + len(_held["study"].priors)]

    def attempt(record: Any) -> None:
        key = int(record["slot"]), int(record["attempt"])
        if key in too_slow:
            record["distance"], record["finished"], record["timed_out"] = np.inf, 1, 1
            return
        notes[:3], notes[3:] = (1, *key), record["parameters"]
        if time_limit:  # the kernel then ends this process, whatever the model is doing
            signal.setitimer(signal.ITIMER_REAL, time_limit)
        try:
            attempts.attempt(record)
        finally:
            notes[0] = 0
            if time_limit:
                signal.setitimer(signal.ITIMER_REAL, 0)

    return attempts.work(task, attempt)
