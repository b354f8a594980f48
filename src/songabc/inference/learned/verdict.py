"""Whether the learned posterior may stand as the result, and what to say of it."""

from dataclasses import dataclass, replace

import numpy as np

from songabc.arrays import Floats
from songabc.inference import tuning
from songabc.inference.diagnostics import predictive_check
from songabc.inference.learned.calibration import calibrate
from songabc.inference.learned.draws import time_shifts
from songabc.inference.learned.lessons import Lesson
from songabc.inference.learned.space import Space

MISFIT = "the data lie outside what the model produces, where a learned likelihood would only extrapolate"
TOO_FEW = "too few simulations were valid to learn and check a likelihood"


@dataclass(frozen=True)
class Verdict:
    """It is stored as JSON, so what is unknown is None."""

    is_learned: bool  # or else the result is the accepted particles
    reason: str
    simulations: int = 0  # of the checks
    cpu_seconds: float = 0.0  # of the checks, and of learning
    bias: float | None = None
    width: float | None = None
    change: float | None = None
    is_misfit: bool = False
    more_simulations: int | None = None  # in all, by estimate, if the budget limits the result
    time_shift: float | None = None  # the largest of `time_shifts`
    time_parameter: int | None = None  # whose that is, among the free ones


def judge(
    lesson: Lesson, space: Space, parameters: Floats, statistics: Floats, spent: int, rng: np.random.Generator
) -> Verdict:
    """From the valid simulations at draws from the posterior, which the likelihood has never seen."""
    if lesson.is_outside:
        return Verdict(False, MISFIT, is_misfit=True)
    if lesson.posterior is None or len(parameters) < tuning.FEWEST_CHECKS:
        return Verdict(False, TOO_FEW, more_simulations=_more(spent, 4))
    observed, weights = lesson.posterior.observed, np.full(len(statistics), 1 / len(statistics))
    predicted = predictive_check(statistics, weights, observed, tuning.FALSE_MISFITS)
    # Few simulations cannot set a limit for so rare a false alarm, so then only a gross misfit counts.
    is_sure = len(statistics) * tuning.FALSE_MISFITS >= 1
    if predicted.gross.any() or (is_sure and (predicted.extreme.any() or predicted.joint_misfit.any())):
        return Verdict(False, MISFIT, is_misfit=True)
    check = calibrate(lesson.posterior.likelihood, observed, statistics, parameters, rng)
    reason = f"the learned likelihood {'failed' if check.is_wrong else 'passed'} its check on fresh simulations"
    change = lesson.change if lesson.change < np.inf else None
    verdict = Verdict(not check.is_wrong, reason, bias=check.bias, width=check.width, change=change)
    if (shifts := time_shifts(lesson, space, rng)) is not None:
        worst = int(np.abs(shifts).argmax())
        verdict = replace(verdict, time_shift=float(shifts[worst]), time_parameter=worst)
    if check.is_wrong or check.is_wide or lesson.unsettledness > 1:
        factor = 2 * lesson.unsettledness**2
        added = (float(np.clip(factor, 2, 10)) - 1) / (tuning.FULL_WORTH if space.pooling else 1)
        return replace(verdict, more_simulations=_more(spent, 1 + added))
    return verdict


def _more(spent: int, factor: float) -> int:
    return int(float(f"{spent * factor:.2g}"))
