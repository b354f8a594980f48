"""The default fit: generations with a lesson after each, then draws from the last lesson, their check and a verdict."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from songabc import cpu
from songabc.inference import tuning
from songabc.inference.keys import Purpose, keys_of
from songabc.inference.learned.draws import posterior_draws
from songabc.inference.learned.lessons import Lesson, learn
from songabc.inference.learned.rations import Ration, check_ration
from songabc.inference.learned.schedule import next_size
from songabc.inference.learned.space import Space
from songabc.inference.learned.verdict import Verdict, judge
from songabc.inference.plan import Given, Plan
from songabc.inference.priors import natural_values
from songabc.inference.proposals import PriorProposal
from songabc.inference.rounds import PILOT, Order
from songabc.run import learner
from songabc.run.concluding import CHECK_GENERATION, Learned, conclude_learned, read_check, read_history, target_of
from songabc.run.planning import observed_statistics
from songabc.run.simulating import series_request
from songabc.store import simulations
from songabc.store.atomic import digest, is_intact, seal_text
from songabc.store.layout import Layout
from songabc.store.requests import Request, read_learning, write_learning
from songabc.study import Study

# Networks that were trained under other constants cannot be evaluated, so they are learned again.
METHOD = digest({name: value for name, value in vars(tuning).items() if name.isupper()})


@dataclass(frozen=True)
class Due:
    """What comes next: simulations, or something that one core makes."""

    description: str
    task: Request | Callable[[], None]
    is_last: bool = False


def _stored_generations(layout: Layout) -> list[Path]:
    return list(takewhile(is_intact, map(layout.generation, count(PILOT))))


def learned_generations(layout: Layout) -> list[Path]:
    """Without those of a fit to a threshold, but for its pilot."""
    orders = {path: simulations.read_tally(path).order for path in _stored_generations(layout)}
    return [
        path for path, order in orders.items() if order.learned or (order.generation == PILOT and not order.previews)
    ]


class Course:
    """How far the fit has come, as its files tell."""

    def __init__(self, study: Study) -> None:
        self.study, layout = study, study.layout
        stored, self.paths = _stored_generations(layout), learned_generations(layout)
        self.generations, self.seconds = len(stored), 0.0
        charged = stored if study.config.max_simulations else self.paths  # a hard limit covers other samplers' too
        self.simulations = sum(simulations.read_summary(path).simulations for path in charged)
        self.lessons: list[Lesson] = []
        self.verdict: Verdict | None = None  # on the latest lesson
        self.checked = 0  # simulations, in the checks of the lessons before it
        self.source = METHOD
        for path in self.paths:
            self.checked += self.verdict.simulations if self.verdict else 0
            self.name, self.source = path.stem, digest(self.source, seal_text(path))
            if not (lesson := self._read(self.name, self.source)):
                break
            self.lessons.append(lesson)
            self.verdict = self._read(f"{self.name}_verdict", self.source)

    def due(self) -> Due:
        lessons, verdict = self.lessons, self.verdict
        if len(lessons) < len(self.paths):
            arguments = self.paths[: len(lessons) + 1], lessons[-1] if lessons else None, self.study.space
            make = partial(self._learn, self.name, self.source, _lesson, *arguments, observed_statistics(self.study))
            return Due(f"learning from {self.name.replace('_', ' ')}", make)
        spent, checked = self.simulations + self.checked, verdict.simulations if verdict else 0
        size, shortening = self._ration(spent + checked)
        if size:
            return Due(f"generation {self.generations}, of {size} simulations", self._generation(size, shortening))
        can_draw = lessons[-1].posterior and not lessons[-1].is_outside
        return self._ending(max(self._check_size(spent), checked) if can_draw else 0)

    def _ration(self, spent: int) -> Ration:
        """Of the next generation; 0 to stop."""
        study, lessons, verdict = self.study, self.lessons, self.verdict
        wants_more = bool(verdict and verdict.more_simulations)
        limit, last = study.config.max_simulations, lessons[-1] if lessons else None
        if not study.simulator.times or (limit and len(lessons) >= len(tuning.STAGES)):
            return Ration(next_size(study.effort, lessons, spent, wants_more) if last else study.effort.generation)
        proposal = last.next_region.proposal if last else PriorProposal(len(study.free_parameters))
        ration = study.ration(len(lessons), proposal, spent)
        # With many populations even the smallest generation costs too much to add, just to see the posterior settle.
        is_affordable = ration.size > tuning.FEWEST_IN_RATION[False]
        has_failed = not last or last.is_outside or bool(wants_more and verdict and not verdict.is_learned)
        is_unsettled = wants_more or bool(last and last.unsettledness > 1)
        if len(lessons) >= len(tuning.STAGES) + (has_failed or (is_unsettled and is_affordable)):
            return Ration(0)
        if limit and ration.size < tuning.SMALLEST_RATION:
            # Too little is left for the plan, but a result needs full runs.
            has_full = any(not simulations.read_tally(path).order.shortening for path in self.paths)
            return Ration(0 if has_full else max((limit - spent) // 2, 1))
        return ration

    def _check_size(self, spent: int) -> int:
        """Histories are costly, so only some of their draws are simulated, unless a draw may be impossible."""
        study, lesson = self.study, self.lessons[-1]
        assert lesson.posterior and lesson.walkers is not None
        size, limit = study.effort.check_size(lesson), study.effort.budget
        if study.simulator.times:
            size = size if lesson.posterior.validity else min(check_ration(study.work(lesson.walkers)), size)
            limit = study.config.max_simulations or spent + size
        return min(size, limit - spent)

    def _generation(self, size: int, shortening: float) -> Request:
        study = self.study
        keep = max(int(tuning.ACCEPTED_SHARE * (size if study.simulator.times else study.effort.generation)), 1)
        order = Order(self.generations, np.inf, size, 1, nearest=keep, learned=True)
        if shortening:
            order = replace(order, nearest=0, scouting=True, shortening=shortening)
        if not self.lessons:  # the pilot was one of previews
            from_prior = Plan(PriorProposal(len(study.free_parameters)), None)
            return Request(study.header_for(order), replace(order, nearest=0, scouting=True), from_prior)
        lesson = self.lessons[-1]
        return Request(study.header_for(order), order, Plan(lesson.next_region.proposal, target_of(study, lesson)))

    def _ending(self, size: int) -> Due:
        """With a check of `size` simulations."""
        study, lesson, draws = self.study, self.lessons[-1], None
        source = digest(self.source, wanted := max(size, tuning.DRAWS, study.effort.particles))
        if size and (draws := self._read("draws", source)) is None:
            make = partial(self._learn, "draws", source, posterior_draws, lesson, study.space, wanted)
            return Due("drawing from the learned posterior", make)
        if draws is not None and simulations.series_length(study.layout.simulations("check"), source) < size:
            keys = keys_of(Purpose.SIMULATION, np.arange(size), CHECK_GENERATION)
            given = Given("check", source, natural_values(study.priors, draws[:size]), keys, draws[:size])
            request = series_request(study.layout, study.plain_header, given)
            return Due(f"{size} simulations that check the result", request)
        if not self.verdict or self.verdict.simulations < size:
            return Due("judging the learned posterior", partial(self._judge, size))
        learned = Learned(self.paths, lesson, self.verdict, draws, self.checked, self.seconds)
        return Due("posterior.h5", partial(conclude_learned, study, learned), is_last=True)

    def _judge(self, size: int) -> None:
        study, name = self.study, f"{self.name}_verdict"
        valid, seconds = read_check(study, size)
        found = study.space.values(valid["quantiles"]), valid["statistics"], self.simulations + self.checked + size
        verdict = replace(
            learner.call(study.config.seed, name, judge, self.lessons[-1], study.space, *found), simulations=size
        )
        write_learning(
            study.layout.learning(name), study.plain_header, self.source, verdict, seconds + cpu.unbilled_seconds()
        )

    def _read(self, name: str, source: str) -> Any:
        learned, seconds = read_learning(self.study.layout.learning(name), source) or (None, 0.0)
        self.seconds += seconds
        return learned

    def _learn(self, name: str, source: str, function: Callable[..., Any], *arguments: Any) -> None:
        learned = learner.call(self.study.config.seed, name, function, *arguments)
        write_learning(
            self.study.layout.learning(name), self.study.plain_header, source, learned, cpu.unbilled_seconds()
        )


def _lesson(paths: list[Path], earlier: Lesson | None, space: Space, *arguments: Any) -> Lesson:
    return learn(read_history(paths, space)[::-1], earlier, space, *arguments)
