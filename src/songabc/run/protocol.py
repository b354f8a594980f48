"""What a step is. The table of them is in steps.py, and a family of data may add one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from songabc.batches.child import Child
from songabc.batches.isolation import Isolation
from songabc.batches.ranks import Ranks
from songabc.config import NO_DATA, Config
from songabc.errors import SongabcError
from songabc.sections import Section
from songabc.store.layout import Layout
from songabc.study import Study, open_study


class Run:
    """What one process knows of a study. That is opened on demand, since a step may first have to make its data."""

    spare: Child | None = None  # for the simulator, if one was forked in time
    data: "Data"
    steps: Mapping[str, "Step"]
    members: Mapping[str, "Run"]  # those of its `models`

    def __init__(self, config: Config) -> None:
        self.config, self.layout = config, Layout(Path(config.output))

    @cached_property
    def study(self) -> Study:
        return open_study(self.config)

    @cached_property
    def isolation(self) -> Isolation:
        return Isolation(self.study, self.spare)

    def close(self) -> None:
        if "isolation" in vars(self):
            self.isolation.close()


class Lacking(NamedTuple):
    batches: list[int]  # numbered from 1
    of: int
    progress: Any  # differs once any of the work has been done


class Work(Protocol):
    """What a step shares out among batches of ranks. Whatever a batch has done is saved as it goes."""

    @property
    def name(self) -> str: ...

    def lacking(self) -> Lacking: ...

    def do(self, ranks: Ranks, batch: int, batches: int) -> None: ...

    def gather(self) -> bool:
        """False if some of it is lacking."""


class Step(ABC):
    """It makes one file, is idempotent, and keeps no state but files: a missing or damaged one is due again."""

    needs: Sequence[str] = ("data",)  # the steps without which it cannot even be judged
    uses: Sequence[str] = ()  # those that are needed only to make it

    def __init__(self, run: Run, name: str) -> None:
        self.run, self.name = run, name

    @property
    @abstractmethod
    def path(self) -> Path: ...

    @abstractmethod
    def is_current(self) -> bool: ...

    def work(self) -> Work | None:
        """What is waiting for ranks. This writes nothing."""
        return None

    @abstractmethod
    def make(self) -> None:
        """The next thing that one core can do towards it, when no work is waiting."""

    def describe_next(self) -> str:
        return self.path.name

    def describe_outcome(self) -> str:
        return f"{self.name.capitalize()}: {self.path}"


class Data(Step):
    """A table that the user gives. A step that makes one extends this."""

    needs = ()
    is_made = False

    @property
    def path(self) -> Path:
        return Path(self.run.config.data)

    def is_current(self) -> bool:
        return True

    def make(self) -> None:
        pass

    def check(self) -> None:
        """Refuse a folder that holds results of other data."""
        if not self.run.config.data:
            raise SongabcError(f"{NO_DATA} Only the target `power` does without.")

    def sections(self) -> Iterable[Section]:
        """For the report."""
        return ()
