"""The drivers of a study: its own, one for each of its `models`, and one for `power`. Each has a folder of its own."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from songabc.config import Config
from songabc.run.driver import Driver, spellings
from songabc.run.steps import open_power_run, open_run


class Drivers:
    def __init__(self, config: Config, markers: Path, say: Callable[[str], None]) -> None:
        self._markers, self._say = markers, say
        self.main = Driver(open_run(config), markers, say)
        self.members = [Driver(run, markers, say, name) for name, run in self.main.run.members.items()]

    @cached_property
    def power(self) -> Driver:
        return Driver(open_power_run(self.main.run.config), self._markers, self._say)

    def named_in(self, text: str) -> Driver:
        """The one whose start is part of a job's path."""
        return next((driver for driver in (self.main, *self.members) if driver.name in text), None) or self.power

    @cached_property
    def files(self) -> dict[str, tuple[int | None, str]]:
        """For each way in which a rule may name one of the results: the number of its model, and its target."""
        files: dict[str, tuple[int | None, str]] = dict.fromkeys(
            spellings(self.main.run.layout.page("power")), (None, "power")
        )
        for number, driver in [(None, self.main), *enumerate(self.members)]:
            files |= {name: (number, target) for name, target in driver.files.items()}
        return files

    @property
    def files_pattern(self) -> str:
        """Spelt in character codes, since Snakemake would read braces as wildcards."""
        return "|".join(re.sub(r"\W", lambda found: f"\\U{ord(found[0]):08x}", name) for name in self.files)
