"""How far the round in progress has come, read from its journals."""

import atexit
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

import numpy as np

from songabc.errors import SongabcError
from songabc.inference.rounds import PILOT
from songabc.run.simulating import open_slots, stored_request
from songabc.store.journal import Journals
from songabc.store.layout import Layout
from songabc.store.requests import Request
from songabc.store.simulations import Summary, read_summaries


class RoundProgress:
    def __init__(self, layout: Layout, request: Request) -> None:
        self.order, self._name = request.order, request.name.replace("_0", "_").replace("_", " ")
        self.journals = Journals(layout, request)
        self.simulations = 0
        self._filled = np.ones(self.order.slots, dtype=bool)
        self._filled[open_slots(layout, request)] = False
        self._open_at_start = int((~self._filled).sum())
        self._first_seen: tuple[float, int] | None = None  # time and simulations, once the queue let a job in
        self.update()

    def update(self) -> None:
        index = self.journals.scan()
        self.simulations += len(index)
        self._filled[index["slot"][index["distance"] < self.order.winning_distance]] = True
        if self._first_seen is None and self.simulations:
            self._first_seen = time.monotonic(), self.simulations

    @property
    def accepted(self) -> int:
        return int(self._filled.sum())

    def __str__(self) -> str:
        order = self.order
        to_come: float = self._open_at_start * (order.attempt_limit - order.first_attempt) - self.simulations
        if order.scouting or order.nearest:
            line = f"{self._name}: {self.simulations} of {self.simulations + to_come} simulated"
        else:
            lacking = order.slots - self.accepted
            acceptance = (self._open_at_start - lacking) / max(self.simulations, 1)
            to_come = min(to_come, lacking / acceptance) if acceptance else to_come
            line = (
                f"{self._name}: threshold {order.epsilon:.4g}, {self.accepted} of {order.slots} "
                f"accepted, acceptance rate {acceptance:.2%} of {self.simulations}"
            )
        if self._first_seen and self.simulations > self._first_seen[1]:
            seconds_each = (time.monotonic() - self._first_seen[0]) / (self.simulations - self._first_seen[1])
            line += f", about {timedelta(seconds=round(max(to_come, 0) * seconds_each))} left in it"
        return line


def request_in_progress(layout: Layout) -> Request | None:
    newest_first = sorted(layout.requests(), key=lambda path: path.stat().st_mtime, reverse=True)
    return next(filter(None, (stored_request(layout, path.parent.name) for path in newest_first)), None)


def describe_generation(summary: Summary) -> str:
    if summary.generation == PILOT:
        return f"pilot: done, {summary.simulations} simulated"
    return (
        f"generation {summary.generation}{' (scouts)' if summary.scouting else ''}: "
        f"threshold {summary.epsilon:.4g}, {summary.particles} accepted, "
        f"acceptance rate {summary.particles / summary.attempts:.2%}, effective sample {summary.ess:.0f}"
    )


class Watch:
    """Reports on a thread of its own: each generation as it ends, and a long round's progress ever less often."""

    def __init__(self, layout: Layout, say: Callable[[str], None]) -> None:
        self._layout, self._say = layout, say
        self._said, self._saying = set(map(describe_generation, read_summaries(layout))), threading.Lock()
        self._ending, thread = threading.Event(), threading.Thread(target=self._report, daemon=True)
        thread.start()
        for action in (thread.join, self._ending.set):  # in reverse, before h5py shuts down
            atexit.register(action)

    def say_generations(self) -> None:
        with self._saying:
            for line in map(describe_generation, read_summaries(self._layout)):
                if line not in self._said:
                    self._said.add(line)
                    self._say(line)

    def _report(self) -> None:
        progress: RoundProgress | None = None
        began = said = 0.0
        while not self._ending.wait(min(max(2, (time.monotonic() - began) / 60), 30) if progress else 2):
            with suppress(OSError, SongabcError):  # a round's files go when it is gathered
                self.say_generations()
                now = time.monotonic()
                if progress is None or not progress.journals.folder.exists():
                    request = request_in_progress(self._layout)
                    progress, began, said = RoundProgress(self._layout, request) if request else None, now, now - 5
                if progress and now - said >= min(max(10, (now - began) / 10), 300):
                    progress.update()
                    said = now
                    self._say(str(progress))
