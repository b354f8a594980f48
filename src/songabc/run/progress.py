"""How far the round in progress has come, read from its journals."""

import atexit
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

import numpy as np

from songabc.batches.series import Series
from songabc.errors import SongabcError
from songabc.inference.rounds import PILOT
from songabc.run.series import missing_slots, series_journals
from songabc.run.state import empty_slots, is_gathered
from songabc.store import requests
from songabc.store.atomic import is_intact
from songabc.store.journal import Journals
from songabc.store.layout import Layout


class RoundProgress:
    def __init__(self, layout: Layout, due: requests.Request) -> None:
        self.order = due.order
        self.journals = Journals(layout, due)
        self.simulations = 0
        self._filled = np.ones(due.order.slots, dtype=bool)
        self._filled[empty_slots(layout, due.order)] = False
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
            name = "pilot" if order.generation == PILOT else f"generation {order.generation}"
            line = f"{name}: {self.simulations} of {order.slots * order.attempt_limit} simulated"
        else:
            lacking = order.slots - self.accepted
            acceptance = (self._open_at_start - lacking) / max(self.simulations, 1)
            to_come = min(to_come, lacking / acceptance) if acceptance else to_come
            line = (
                f"generation {order.generation}: threshold {order.epsilon:.4g}, {self.accepted} of {order.slots} "
                f"accepted, acceptance rate {acceptance:.2%} of {self.simulations}"
            )
        if self._first_seen and self.simulations > self._first_seen[1]:
            seconds_each = (time.monotonic() - self._first_seen[0]) / (self.simulations - self._first_seen[1])
            line += f", about {timedelta(seconds=round(max(to_come, 0) * seconds_each))} left in it"
        return line


class SeriesProgress:
    def __init__(self, layout: Layout, series: Series) -> None:
        self.order, self._name = series.order, series.name
        self._journals = series_journals(layout, series)
        self._made = self.order.slots - len(missing_slots(layout, series))

    def update(self) -> None:
        self._made += len(self._journals.scan())

    def __str__(self) -> str:
        done = f"{self._made} of {self.order.slots} simulated" if self._made < self.order.slots else "writing the page"
        return f"{self._name}: {done}"


def round_in_progress(layout: Layout) -> requests.Request | None:
    for path in sorted(filter(is_intact, layout.plans()), key=lambda path: path.stat().st_mtime, reverse=True):
        due = requests.read_request(path)
        if not is_gathered(layout, due.order.generation, due.order.round):
            return due
    return None


def watch(layout: Layout, say: Callable[[str], None], series_due: Callable[[], Series | None]) -> None:
    """Report on a thread of its own: every 10 s at first, and less often as a round grows long."""

    def report() -> None:
        progress: RoundProgress | SeriesProgress | None = None
        began = said = 0.0
        while not ending.wait(min(max(2, (time.monotonic() - began) / 60), 30) if progress else 2):
            with suppress(OSError, SongabcError):  # a round's files go when it is gathered
                due = series_due() or round_in_progress(layout)
                if due is None:
                    continue
                now = time.monotonic()
                if progress is None or progress.order != due.order:
                    progress = SeriesProgress(layout, due) if isinstance(due, Series) else RoundProgress(layout, due)
                    began, said = now, now - 5
                progress.update()
                if now - said >= min(max(10, (now - began) / 10), 300):
                    said = now
                    say(str(progress))

    ending, thread = threading.Event(), threading.Thread(target=report, daemon=True)
    thread.start()
    atexit.register(lambda: (ending.set(), thread.join()))  # before h5py shuts down
