"""Snakemake's side of a study that starts from contours: first the types, and then the usual driver."""

import shutil
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from songabc.config import parse_config
from songabc.errors import SongabcError
from songabc.run.driver import Driver, start_name
from songabc.run.logs import describe_failures
from songabc.syllables.steps import Typing


class ContourDriver:
    """The fit cannot be opened, or its priors checked, until its table exists."""

    def __init__(self, config: Mapping[str, Any], markers: Path, say: Callable[[str], None]) -> None:
        self._typing = Typing(parse_config(config))
        self._typing.check_same_study()
        self._was_done = self._typing.is_done()
        self._work = (
            "The types are ready." if self._was_done else self._typing.describe_work()
        )  # which checks the whole file
        self._config, self._markers, self._say = config, markers / start_name(), say
        self._lock: IO[str] | None = None
        self._fit: Driver | None = None

    def step_due(self, page: str) -> tuple[str | None, dict[str, Any]]:
        if not self._was_done:
            if not self._typing.is_done():
                if (self._markers / "types" / "done").exists():
                    raise SongabcError("The contours or the birds changed while types were being made. Run again.")
                return "cluster_syllables", {"start": self._markers.name}
            self._was_done, typing = True, self._typing
            self._say(typing.measurements.describe(typing.settings, typing.clustering))
            self._typing = Typing(typing.config)  # so as not to hold the measurements through the fit
        if page == "types":
            return None, {}
        if not self._fit:
            self._fit = Driver(self._config, self._markers.parent, self._say)
            if self._lock:
                self._lock.close()
                self._fit.start()
        return self._fit.step_due(page)

    @cached_property
    def comparisons_due(self) -> dict[str, Any]:
        """Wildcards of the jobs that have parts to compare."""
        lacking, jobs = self._typing.jobs_lacking()
        return {"batch": lacking, "batches": jobs}

    def batches_due(self, cores: int | None) -> dict[str, Any]:
        assert self._fit
        return self._fit.batches_due(cores)

    def start(self) -> None:
        if self._fit:
            return self._fit.start()
        self._lock = self._typing.start()
        self._markers.mkdir(parents=True, exist_ok=True)
        (self._markers / "output").symlink_to(self._typing.layout.root)
        self._say(self._work)

    def succeed(self) -> None:
        shutil.rmtree(self._markers, ignore_errors=True)
        if self._fit:
            self._fit.succeed()
        self._say(f"Repertoires: {self._typing.table}")
        if self._typing.config.report:
            self._say(f"Types: {self._typing.page.path}")

    def fail(self) -> None:
        if self._fit:
            return self._fit.fail()
        describe_failures(self._typing.layout.logs / self._markers.name, self._say)
        self._say(
            f"The same command continues the run. The logs are in {self._typing.layout.logs / self._markers.name}."
        )
