"""The steps to power.html: simulations from the prior, at the truths and near their posteriors, and their analysis."""

import io
from abc import abstractmethod
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

import numpy as np

from songabc import cpu
from songabc.arrays import Floats
from songabc.inference.plan import Given
from songabc.models.culture.power import analysis
from songabc.models.culture.power.analysis import Training
from songabc.models.culture.power.design import MOST, TEACHING, Design
from songabc.models.culture.power.plan import parse_plan, planned_rows
from songabc.run import learner
from songabc.run.analyses import Paging, Series
from songabc.run.protocol import Data, Run, Step
from songabc.sections import Section
from songabc.store.atomic import digest
from songabc.store.ownership import OwnFiles
from songabc.store.pages import Page
from songabc.store.requests import read_learning, write_learning
from songabc.tables.writing import write_csv

METHOD = digest(TEACHING, MOST, {name: value for name, value in vars(analysis).items() if name.isupper()})


class Planned(Data):
    """The made-up table."""

    is_made = True

    def is_current(self) -> bool:
        return self.path.exists() and self.path.read_text(encoding="utf-8") == self._table()

    def make(self) -> None:
        with OwnFiles(self.run.layout.root).replacing(self.path) as temporary:
            temporary.write_text(self._table(), encoding="utf-8")

    def describe_outcome(self) -> str:
        return "Planning with made-up samples, of which only the largest is simulated."

    def _table(self) -> str:
        write_csv(
            text := io.StringIO(),
            ["population", "individual", "type"],
            planned_rows(parse_plan(self.run.config.power or {})),
        )
        return text.getvalue()


class PowerSeries(Series):
    def __init__(self, run: Run, name: str, design: Callable[[], Given], needs: tuple[str, ...] = ("data",)) -> None:
        super().__init__(run, name, needs)
        self._design = design

    def design(self) -> Given:
        return self._design()


class Learning(Step):
    """An array that the learner works out from some of the series."""

    def __init__(self, run: Run, name: str, design: Design) -> None:
        super().__init__(run, name)
        self.design = design

    @abstractmethod
    def teachers(self) -> list[Given]: ...

    @abstractmethod
    def learned_from(self, training: Training) -> Floats: ...

    @property
    def path(self) -> Path:
        return self.run.layout.learning(self.name)

    @property
    def source(self) -> str:
        series = (*self.teachers(), self.design.tests())
        return digest(METHOD, self.design.plan, [each.source for each in series])

    def is_current(self) -> bool:
        return read_learning(self.path, self.source) is not None

    def make(self) -> None:
        learned = self.learned_from(self.design.training(*self.teachers()))
        write_learning(self.path, self.run.study.plain_header, self.source, learned, cpu.unbilled_seconds())

    def read(self) -> Floats:
        found = read_learning(self.path, self.source)
        assert found
        return np.asarray(found[0])


class Focusing(Learning):
    uses = ("power_tests", "power_prior")

    def teachers(self) -> list[Given]:
        return [self.design.teaching("power_prior")]

    def learned_from(self, training: Training) -> Floats:
        arguments = training, self.design.studies(), MOST
        return np.asarray(learner.call(self.run.config.seed, self.name, analysis.near_quantiles, *arguments))


class Analysing(Learning):
    needs, uses = ("focus",), ("power_tests", "power_prior", "power_near")

    def __init__(self, run: Run, name: str, focus: Focusing) -> None:
        super().__init__(run, name, focus.design)
        self._focus = focus

    def near(self) -> Given:
        return self.design.teaching("power_near", self._focus.read())

    def teachers(self) -> list[Given]:
        return [*self._focus.teachers(), self.near()]

    def learned_from(self, training: Training) -> Floats:
        return np.asarray(
            learner.call(self.run.config.seed, self.name, analysis.intervals, training, self.design.studies())
        )


class PowerPage(Paging):
    needs = ("intervals",)

    def __init__(self, run: Run, name: str, intervals: Analysing) -> None:
        super().__init__(run, name)
        self._intervals = intervals

    @property
    def path(self) -> Path:
        return self.run.layout.root.with_name("power.html")

    def contents(self) -> tuple[str, list[Section]]:
        from songabc.models.culture.power.report import power_sections

        study, design = self.run.study, self._intervals.design
        sections = power_sections(study, design.plan, design.truths, self._intervals.read())
        return f"Planning a study: {study.identity['model']}", sections

    def page(self) -> Page:
        return Page(self.path, digest(metadata.version("songabc"), self._intervals.source))


def steps(run: Run) -> dict[str, Step]:
    design = Design(run)
    focus = Focusing(run, "focus", design)
    intervals = Analysing(run, "intervals", focus)
    table = [
        Planned(run, "data"),
        PowerSeries(run, "power_tests", design.tests),
        PowerSeries(run, "power_prior", lambda: design.teaching("power_prior")),
        focus,
        PowerSeries(run, "power_near", intervals.near, needs=("focus",)),
        intervals,
        PowerPage(run, "power", intervals),
    ]
    return {step.name: step for step in table}
