"""Snakemake's side of a run: it asks which jobs are due, and tells the user how things stand."""

import atexit
import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from songabc.errors import SongabcError, in_model
from songabc.run.identity import check_folder
from songabc.run.logs import describe_failures
from songabc.run.progress import Watch, describe_generation
from songabc.run.protocol import Lacking, Run, Step
from songabc.run.start import Start
from songabc.run.steps import step_due
from songabc.store.simulations import read_summaries

MAX_IDLE_WAVES = 2
FILE_TARGETS = ("posterior", "report", "validation", "signatures", "evidence", "comparison")


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """One message, without the traceback that Snakemake would add. In mid-run it would drop that of an exit."""
    try:
        yield
    except SongabcError as error:
        print(f"songabc: {error}", file=sys.stderr, flush=True)
        sys.exit(1)


def spellings(path: Path) -> tuple[str, str]:
    return str(path), os.path.relpath(path)


class Driver:
    """A wave is one set of jobs. A step needs more than one if it has many rounds, or if jobs run out of time."""

    def __init__(self, run: Run, markers: Path, say: Callable[[str], None], model: str | None = None) -> None:
        """`model` is its name, if it is one of several."""
        self.run, self._say, self._model = run, (lambda text: say(f"{model}: {text}")) if model else say, model
        self.name = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
        self._markers, self._start = markers / self.name, Start(self.run)
        self._watch: Watch | None = None
        self._said: set[str] = set()
        self._wave: dict[str, Any] = {}
        self._waves = self._idle_waves = 0
        self._lacking = Lacking([], 1, None)
        self._work_name = ""

    @property
    def files(self) -> dict[str, str]:
        """The target for each way in which a rule may name one of the results."""
        targets = [target for target in FILE_TARGETS + ("data",) * self.run.data.is_made if target in self.run.steps]
        return {spelt: target for target in targets for spelt in spellings(self.run.steps[target].path)}

    def wave_due(self, target: str, executing: bool) -> dict[str, Any] | None:
        """The wildcards of the jobs that the target waits for. None once it is current."""
        with in_model(self._model) if self._model else nullcontext():
            return self._wave_due(target, executing)

    def _wave_due(self, target: str, executing: bool) -> dict[str, Any] | None:
        if self._wave and not any(self._markers.glob(f"{self._waves}_*/done")):
            return self._wave if target == self._wave["target"] or step_due(self.run, [target]) else None
        self.begin(target, executing)
        if (step := step_due(self.run, [target])) is None:
            self._say_once(self.run.steps[target].describe_outcome())
            return None
        if not executing:
            done = map(describe_generation, read_summaries(self.run.layout))
            self._say_once(
                "\n".join([*done, f"Next, towards {self.run.steps[target].path.name}: {step.describe_next()}"])
            )
        self._begin_wave(step, "data" if step is self.run.data else target)
        return self._wave

    def begin(self, target: str, executing: bool) -> None:
        run = self.run
        if executing and not self._watch:
            self._start.take_folder(needs_study=target != "data")
            self._markers.mkdir(parents=True)
            atexit.register(shutil.rmtree, self._markers, ignore_errors=True)
            (self._markers / "output").symlink_to(run.layout.root)
            self._watch = Watch(run.layout, self._say)
        self._say_once(f"Output: {run.layout.root}")
        run.data.check()
        if not run.data.is_current():
            return self._say_once(run.data.describe_next())
        if run.data.is_made:
            self._say_once(run.data.describe_outcome())
        if target != "data":
            with closing(run):
                self._start.check_study() if executing else check_folder(run)
            if not run.members:
                self._say_once(run.study.describe())
        if self._watch:
            self._watch.say_generations()

    def _begin_wave(self, step: Step, target: str) -> None:
        work = step.work()
        lacking = work.lacking() if work else Lacking([], 1, (step.name, step.describe_next()))
        self._idle_waves = self._idle_waves + 1 if lacking == self._lacking else 0
        if self._idle_waves == MAX_IDLE_WAVES:
            raise SongabcError(
                "The jobs end without finishing a simulation. Raise `runtime` in the profile, and run again."
            )
        self._lacking, self._work_name, self._waves = lacking, work.name if work else "", self._waves + 1
        self._wave = {"start": self.name, "wave": self._waves, "target": target}

    def batches_due(self) -> Mapping[str, Any]:
        """Further wildcards, of the batches that this wave lacks."""
        return {"work": self._work_name, "batch": self._lacking.batches, "batches": self._lacking.of}

    def fail(self) -> None:
        logs = self.run.layout.logs / self.name
        describe_failures(logs, self._say_once)
        self._say_once(f"Finished work is saved, and the same command continues the run. The logs are in {logs}.")

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._say(text)
