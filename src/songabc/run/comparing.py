"""The steps of a study that names `models`. They follow the fits, which are studies of their own in its folders."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import numpy as np

from songabc import cpu
from songabc.arrays import Floats
from songabc.comparison import Comparison
from songabc.config import prior_probabilities
from songabc.errors import SongabcError
from songabc.inference.choice.evidence import Candidate, Evidence, weigh
from songabc.inference.learned.space import Space
from songabc.run import learner
from songabc.run.analyses import Paging, Report
from songabc.run.concluding import read_history
from songabc.run.learning import learned_generations
from songabc.run.protocol import Step
from songabc.run.status import describe, status
from songabc.sections import Section
from songabc.store.atomic import digest, seal_text
from songabc.store.comparison import Choice, fits_digest, read_choice, write_choice
from songabc.store.layout import Layout
from songabc.store.pages import Page
from songabc.store.posterior import read_posterior


class Weighing(Step):
    @property
    def path(self) -> Path:
        return self.run.layout.comparison

    def is_current(self) -> bool:
        choice = self._stored()
        return bool(choice and np.array_equal(choice.prior, prior_probabilities(self.run.config.models)))

    def make(self) -> None:
        run, prior = self.run, np.array(prior_probabilities(self.run.config.models))
        studies = {name: member.study for name, member in run.members.items()}
        first = next(iter(studies.values()))
        if not (choice := self._stored()):
            have_same_times = all(study.simulator.times == first.simulator.times for study in studies.values())
            fits = {name: (study.layout, study.space if have_same_times else None) for name, study in studies.items()}
            evidence = learner.call(run.config.seed, "comparison", _weighed, fits)
            choice = Choice(list(fits), prior, evidence, fits_digest(run.layout, list(fits)), cpu.unbilled_seconds())
        Page(run.layout.page("comparison")).withdraw()
        write_choice(self.path, replace(first.plain_header, config=run.config.as_dict()), replace(choice, prior=prior))

    def describe_outcome(self) -> str:
        return f"\n{describe(status(self.run.layout.root))}\n"

    def _stored(self) -> Choice | None:
        """If it is of these fits."""
        choice = read_choice(self.path)
        return choice if choice and choice.source == fits_digest(self.run.layout, list(self.run.members)) else None


def _weighed(fits: Mapping[str, tuple[Layout, Space | None]], rng: np.random.Generator) -> Evidence:
    candidates = []
    for name, (layout, space) in fits.items():
        posterior, paths = read_posterior(layout.posterior), learned_generations(layout)
        if layout.generation(posterior.finish.generation or 0) not in paths:
            raise SongabcError(
                f"Comparing needs the generations of {name!r}. Delete {layout.posterior} to make them again."
            )
        sample: tuple[Floats, Floats] = posterior.particles.records["quantiles"], posterior.particles.weights
        if (smooth := posterior.smooth) is not None:
            sample = smooth, np.full(len(smooth), 1 / len(smooth))
        candidates.append(Candidate(name, read_history(paths, space)[::-1], *sample))
    return weigh(candidates, posterior.observed, space.pooling.times if space and space.pooling else None, rng)


class ComparisonPage(Paging):
    needs = ("evidence",)

    def contents(self) -> tuple[str, list[Section]]:
        from songabc.report.comparison import comparison_sections

        run, choice = self.run, read_choice(self.run.layout.comparison)
        assert choice
        predicted = {name: report.values().get("predictive") for name, report in self._reports().items()}
        title = f"Comparison of models: {Path(run.config.data).name}"
        return title, comparison_sections(Comparison(run.layout, choice), predicted)

    def describe_outcome(self) -> str:
        return self.run.steps["evidence"].describe_outcome()

    def _reports(self) -> dict[str, Report]:
        reports = {name: member.steps["report"] for name, member in self.run.members.items()}
        return {name: report for name, report in reports.items() if isinstance(report, Report)}

    def page(self) -> Page:
        seal, reports = seal_text(self.run.layout.comparison), self._reports().values()
        return Page(self.path, digest(metadata.version("songabc"), seal, [each.page().source for each in reports]))
