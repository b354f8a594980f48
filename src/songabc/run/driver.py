"""Snakemake's side of a run: it asks what is due, and tells the user how things stand."""

import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

from songabc.batches.isolation import Isolation
from songabc.batches.series import Series
from songabc.config import parse_config
from songabc.errors import SongabcError
from songabc.inference.rounds import Finish, Order
from songabc.run import state
from songabc.run.designs import design
from songabc.run.logs import describe_failures
from songabc.run.pages import PageDue, step_towards
from songabc.run.progress import watch
from songabc.run.series import series_batches, unfinished_series_batches
from songabc.run.start import start
from songabc.run.status import describe, describe_generation, status
from songabc.store import simulations
from songabc.store.atomic import is_intact
from songabc.study import open_study

CLUSTER_RANKS = 4
MAX_IDLE_WAVES = 2


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """One message, without the traceback that Snakemake would add. In mid-run it would drop that of an exit."""
    try:
        yield
    except SongabcError as error:
        print(f"songabc: {error}", file=sys.stderr, flush=True)
        sys.exit(1)


def start_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"


def open_driver(config: Mapping[str, Any], markers: Path, say: Callable[[str], None]) -> Any:
    if config.get("contours") is None:
        return Driver(config, markers, say)
    from songabc.run.syllable_driver import ContourDriver

    return ContourDriver(config, markers, say)


class Driver:
    def __init__(self, config: Mapping[str, Any], markers: Path, say: Callable[[str], None]) -> None:
        self.study = open_study(parse_config(config))
        state.check_same_study(self.study)
        self._say = say
        self._name = start_name()
        self._markers = markers / self._name
        self._lock: IO[str] | None = None
        self._due: object = None
        self._wave = self._saved = self._idle_waves = 0
        self._lacking: list[int] = []
        self._pages: list[str] = []
        self._series: Series | None = None

    def step_due(self, page: str) -> tuple[str | None, dict[str, Any]]:
        """The rule whose output is needed next, if any, and its wildcards. Several targets take their turns."""
        if page not in self._pages:
            self._pages.append(page)
        due = step_towards(self.study, self._pages)
        if isinstance(self._due, Order) and due != self._due:
            path = self.study.layout.generation(self._due.generation)
            if is_intact(path):
                self._say(describe_generation(simulations.read_summary(path)))
        if due is None:
            self._due = self._series = None
            return None, {}
        if due != self._due or any(self._markers.glob(f"{self._wave}_*/done")):
            self._begin_wave(due)
        wildcards = {"start": self._name, "wave": self._wave}
        if isinstance(due, Order):
            return "gather", {**wildcards, "generation": due.generation, "round": due.round}
        if isinstance(due, PageDue):
            return "page", {**wildcards, "page": due.page, "series": due.series or "drawing"}
        return "posterior" if isinstance(due, Finish) else "projection", wildcards

    def _begin_wave(self, due: object) -> None:
        """A wave is one set of jobs for a step. A round needs more than one if its batches ran out of time."""
        self._lacking, saved = state.unfinished_batches(self.study, due) if isinstance(due, Order) else ([], 0)
        self._series = design(self.study, due.series) if isinstance(due, PageDue) and due.series else None
        if self._series:
            self._lacking, saved = unfinished_series_batches(self.study, self._series)
        self._idle_waves = self._idle_waves + 1 if (due, saved) == (self._due, self._saved) else 0
        if self._idle_waves == MAX_IDLE_WAVES:
            raise SongabcError(
                "The jobs end without finishing a simulation. Raise `runtime` in the profile, and run again."
            )
        self._due, self._saved, self._wave = due, saved, self._wave + 1

    def batches_due(self, cores: int | None) -> dict[str, Any]:
        """Wildcards of the batches that the due round lacks. `cores` is None on a cluster."""
        config = self.study.config
        ranks = min(config.ranks or cores, cores) if cores else config.ranks or CLUSTER_RANKS
        batches = series_batches(self.study, self._series) if self._series else config.batches
        return {"batch": self._lacking, "batches": batches, "ranks": ranks}

    def start(self) -> None:
        if not self._pages:  # no target needs the study
            return
        layout = self.study.layout
        with closing(Isolation(self.study)) as isolation:
            self._lock = start(isolation)
        self._markers.mkdir(parents=True, exist_ok=True)
        (self._markers / "output").symlink_to(layout.root)
        self._say(f"Output: {layout.root}\n{self.study.describe()}")
        watch(layout, self._say, lambda: self._series)

    def succeed(self) -> None:
        shutil.rmtree(self._markers, ignore_errors=True)
        layout = self.study.layout
        if "report" in self._pages:
            self._say(f"\n{describe(status(layout.root))}\n")
        for page in self._pages:
            if page != "report":  # which the description names
                self._say(f"{page.capitalize()}: {layout.page(page)}")

    def fail(self) -> None:
        logs = self.study.layout.logs / self._name
        describe_failures(logs, self._say)
        self._say(f"Finished work is saved, and the same command continues the run. The logs are in {logs}.")
