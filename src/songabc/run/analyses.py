"""The steps beside the fit: series of simulations, and the pages that show them."""

from abc import abstractmethod
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from songabc.arrays import Floats
from songabc.inference.plan import Given
from songabc.run.designs import DESIGNS
from songabc.run.identity import check_same_study
from songabc.run.protocol import Run, Step, Work
from songabc.run.simulating import series_request, waiting
from songabc.run.validating import validated
from songabc.sections import Section
from songabc.store.atomic import digest, seal_text
from songabc.store.pages import Page
from songabc.store.requests import Request, write_request
from songabc.store.simulations import read_values, series_length


class Series(Step):
    def __init__(self, run: Run, name: str, needs: tuple[str, ...] = ("data",)) -> None:
        super().__init__(run, name.removesuffix("_series"))
        self.needs = needs

    @property
    def path(self) -> Path:
        return self.run.layout.simulations(self.name)

    def design(self) -> Given | None:
        """None if the study has no use for this series."""
        return DESIGNS[self.name](self.run.study)

    def is_current(self) -> bool:
        return not (given := self.design()) or series_length(self.path, given.source) >= len(given.keys)

    def work(self) -> Work | None:
        return waiting(self.run, self._request())

    def make(self) -> None:
        write_request(self.run.layout.request(self.name), self._request())

    def _request(self) -> Request:
        given, study = self.design(), self.run.study
        assert given
        probe = study.simulator.probe(self.name)
        header = replace(study.plain_header, probe_shape=list(probe.shape) if probe else None)
        return series_request(study.layout, header, given)


class Paging(Step):
    """A page. What draws it is imported on use, because matplotlib is slow to load."""

    @abstractmethod
    def page(self) -> Page: ...

    @abstractmethod
    def contents(self) -> tuple[str, list[Section]]:
        """The title too."""

    @property
    def path(self) -> Path:
        return self.run.layout.page(self.name)

    def is_current(self) -> bool:
        return self.page().is_current()

    def make(self) -> None:
        from songabc.report.drawing import house_style
        from songabc.report.page import write_page

        with house_style():
            write_page(self.page(), *self.contents())


class Publishing(Paging):
    """A page that shows some series of a study."""

    shows_posterior = True  # if there is one

    @abstractmethod
    def sections(self, values: dict[str, Floats]) -> list[Section]:
        """From those of its series that the study has."""

    def contents(self) -> tuple[str, list[Section]]:
        check_same_study(study := self.run.study)  # the table may have been edited since the start
        title = f"{self.name.capitalize()}: {study.identity['model']} and {Path(study.config.data).name}"
        return title, self.sections(self.values())

    def values(self) -> dict[str, Floats]:
        return {
            each.name: read_values(self.run.layout.simulations(each.name), len(each.keys)) for each in self._designs()
        }

    def _designs(self) -> list[Given]:
        used = (self.run.steps[name] for name in self.uses)
        return [given for step in used if isinstance(step, Series) and (given := step.design())]

    def page(self) -> Page:
        posterior = seal_text(self.run.layout.posterior) if self.shows_posterior else None
        series = [(given.name, given.source, len(given.keys)) for given in self._designs()]
        return Page(self.path, digest(metadata.version("songabc"), posterior, series), posterior or "")


class Report(Publishing):
    needs, uses = ("posterior",), ("projection", "replays", "predictive")

    def sections(self, values: dict[str, Floats]) -> list[Section]:
        from songabc.report.fit import fit_sections

        return fit_sections(self.run.study, values.get("replays"), values.get("predictive"), self.run.data.sections())

    def describe_outcome(self) -> str:
        return self.run.steps["posterior"].describe_outcome()


class Validation(Publishing):
    uses = ("projection", "validation_series", "trials")

    def sections(self, values: dict[str, Floats]) -> list[Section]:
        from songabc.report.validation import validation_sections

        study = self.run.study
        return validation_sections(study, *validated(study, values["validation"], values.get("trials")))


class Signatures(Publishing):
    uses, shows_posterior = ("signatures_series",), False

    def sections(self, values: dict[str, Floats]) -> list[Section]:
        signatures = self.run.study.model.signatures()
        by_turn = values["signatures"].reshape(-1, len(signatures.conditions), *signatures.probe.shape)
        return [signatures.section(by_turn.swapaxes(0, 1))]
