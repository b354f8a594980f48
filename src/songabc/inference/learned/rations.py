"""How a fit to histories spends its budget: on many short runs first, and on full ones last.

Work is counted in full simulations, and by the model's `cost`. No measured time enters.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.inference import tuning


class Stage(NamedTuple):
    work: float  # as a share of the fit's
    shortening: float
    members: int  # of the likelihood that is learned after it
    tempering: float  # of the next proposal. Early errors are large, and multiply over the populations.


def stage_of(generation: int) -> Stage:
    """Generations past the plan are like its last."""
    return Stage(*tuning.STAGES[min(generation, len(tuning.STAGES) - 1)])


class Ration(NamedTuple):
    size: int  # simulations
    shortening: float = 0.0


def _reaching(times: Sequence[float], shortening: float) -> Floats:
    """The chance that a history gets as far as each time."""
    return (times[0] / np.array(times)) ** shortening


def draw_stops(times: Sequence[float], shortening: float, populations: int, rng: np.random.Generator) -> Integers:
    """The number of each population's last time. It is blind to the history, so stopping biases nothing."""
    return np.asarray((rng.random((populations, 1)) < _reaching(times, shortening)).sum(axis=1) - 1)


def mean_length(times: Sequence[float], shortening: float) -> float:
    """As a share of the full one."""
    return float(np.diff([0, *times]) @ _reaching(times, shortening) / times[-1])


def whole_work(affordable: float | None, populations: int) -> float:
    """Of a fit, if the model's budget buys this many. Too few would not be right, and too many would teach no more."""
    least, most = np.array(tuning.WORK) / populations**tuning.WORK_DECLINE
    return float(np.clip(affordable or max(np.sqrt(least * most), tuning.USUAL_WORK), least, most))


def ration(generation: int, work: float, times: Sequence[float], spare: int | None) -> Ration:
    """`spare` is what a limit on the simulations leaves."""
    share, shortening, *_ = stage_of(generation)
    size = max(round(share * work / mean_length(times, shortening)), tuning.FEWEST_IN_RATION[bool(shortening)])
    return Ration(size if spare is None else min(size, spare // max(len(tuning.STAGES) - generation, 1)), shortening)


def check_ration(work: float) -> int:
    return max(round(tuning.CHECK_SHARE * work), tuning.FEWEST_IN_RATION[False])
