"""How large the next generation is, and when another would not change the answer. No measured time enters."""

from collections.abc import Sequence
from typing import NamedTuple

from songabc.inference import tuning
from songabc.inference.learned.lessons import Lesson


class Effort(NamedTuple):
    generation: int  # simulations, at least
    budget: int  # simulations in all
    particles: int

    def check_size(self, lesson: Lesson) -> int:
        """Simulations at draws from the posterior. Those that are valid become its particles."""
        return int(self.particles * (2 if lesson.posterior and lesson.posterior.validity else 1))


def usual_effort(parameters: int, endings: int, budget: int | None, particles: int | None) -> Effort:
    """A simulation with endings is costly, and teaches as much as several without."""
    generation = tuning.GENERATION_WITH_ENDINGS if endings > 1 else max(tuning.GENERATION, 100 * parameters)
    usual = tuning.BUDGET_WITH_ENDINGS if endings > 1 else max(tuning.BUDGET, tuning.BUDGET_PER_PARAMETER * parameters)
    particles = particles or (min(max(budget // 10, 100), 1000) if budget else 1000)
    budget = budget or usual + 2 * max(particles - 1000, 0)
    return Effort(min(generation, max(budget // 8, tuning.MIN_ROWS + 50), budget // 2), budget, particles)


def _is_settled(effort: Effort, lessons: Sequence[Lesson]) -> bool:
    """One small change may be luck, so the one before must be fairly small too, and the training set large."""
    *earlier, latest = lessons
    if not (check := latest.earlier_check) or check.is_wrong or check.is_wide or latest.is_outside:
        return False
    is_ample = latest.simulations >= tuning.AMPLE_GENERATIONS * effort.generation
    return is_ample and latest.change < tuning.SETTLED and earlier[-1].change < tuning.SETTLING


def _is_hopeless(lessons: Sequence[Lesson]) -> bool:
    recent = lessons[-tuning.OUTSIDE_LESSONS :]
    is_outside = sum(lesson.is_outside for lesson in recent) == tuning.OUTSIDE_LESSONS
    return is_outside and recent[-1].misfit > tuning.APPROACH * min(lesson.misfit for lesson in recent[:-2])


def next_size(effort: Effort, lessons: Sequence[Lesson], spent: int, is_refuted: bool) -> int:
    """0 to stop. Generations stay small while the posterior is on the move, and then grow with what is known."""
    latest = lessons[-1]
    spare = effort.budget - spent - effort.check_size(latest)
    if (_is_settled(effort, lessons) and not is_refuted) or _is_hopeless(lessons) or len(lessons) >= tuning.MAX_LESSONS:
        return 0
    size = max(effort.generation, latest.simulations if latest.change < 1 else latest.simulations // 4)
    if spare < max(size // 4, 10):
        return 0
    return spare if spare < 1.6 * size else size
