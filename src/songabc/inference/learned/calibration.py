"""Checking a likelihood on simulations that it has never seen.

Each is treated as the data. If its parameters are known to be one of the fresh ones, the likelihood gives an exact
posterior over them, whatever proposal they came from. The true ones should then lie as far from that posterior's
mean as its spread says, and on neither side.
"""

from dataclasses import dataclass

import numpy as np

from songabc.arrays import Flags, Floats, Integers
from songabc.inference import tuning
from songabc.inference.learned.likelihood import Likelihood
from songabc.inference.weights import log_sum_exp

TESTS_AT_ONCE = 4


@dataclass(frozen=True)
class Calibration:
    """The worst parameter's figures."""

    simulations: int
    bias: float  # in posterior standard deviations
    width: float  # of the posterior, over what it should be
    is_wrong: bool  # clearly biased, or too narrow
    is_wide: bool


def calibrate(
    likelihood: Likelihood, observed: Floats, statistics: Floats, parameters: Floats, rng: np.random.Generator
) -> Calibration:
    """The simulations whose summaries lie nearest to the data's serve as the tests."""
    statistics, parameters = statistics[: tuning.CANDIDATES_IN_CHECK], parameters[: tuning.CANDIDATES_IN_CHECK]
    offsets = likelihood.summaries(statistics) - likelihood.summaries(observed[None])
    nearness = np.linalg.norm(offsets @ likelihood.metric, axis=1)
    tests = np.argsort(nearness)[: min(tuning.TESTS_IN_CHECK, len(nearness) * 2 // 3)]
    summaries = likelihood.as_learned(statistics, rng)
    scores, squares = likelihood.scores(summaries, parameters)
    squares = np.minimum(squares, tuning.MAX_SQUARED_SCORE)
    errors, excesses = _posterior_errors(likelihood, summaries, parameters, tests) or (scores, squares - 1)
    is_biased, is_narrow, is_wide = faults(errors, excesses, likelihood.harmless_bias)
    scatters_more = faults(scores[:, :1] * 0, squares.mean(axis=1, keepdims=True) - 1)[1]
    excess = excesses.mean(axis=0)
    return Calibration(
        len(statistics),
        float(np.abs(errors.mean(axis=0)).max()),
        float(1 / np.sqrt(max(1 + excess[np.abs(excess).argmax()], 1e-6))),
        bool(is_biased.any() or is_narrow.any() or scatters_more.any()),
        bool(is_wide.any()),
    )


def faults(errors: Floats, excesses: Floats, harmless_bias: float = tuning.MAX_BIAS) -> tuple[Flags, Flags, Flags]:
    """Which columns are biased, too narrow and too wide, by more than matters and more than chance.

    The rows are errors in standard deviations, and their squares less what those should be.
    """
    from scipy.special import ndtri

    margin = -ndtri(tuning.FALSE_FAULTS / (4 * errors.shape[1])) / np.sqrt(len(errors))

    def allowed(tolerance: float, values: Floats) -> Floats:
        chance = margin * values.std(axis=0)
        return np.asarray(np.maximum(tolerance + chance / 2, chance))

    excess, leeway = excesses.mean(axis=0), allowed(2 * tuning.MAX_WIDTH_ERROR, excesses)
    return np.abs(errors.mean(axis=0)) > allowed(harmless_bias, errors), excess > leeway, -excess > leeway


def _posterior_errors(
    likelihood: Likelihood, summaries: Floats, parameters: Floats, tests: Integers
) -> tuple[Floats, Floats] | None:
    """As `faults` takes them. None if the true parameters always stand out from the rest, as many do."""
    from scipy.special import ndtri
    from scipy.stats import rankdata

    parts = np.array_split(summaries[tests, None], -(-len(tests) // TESTS_AT_ONCE))
    log_weights = np.concatenate([likelihood.log_density(part, parameters) for part in parts]).astype(float)
    weights = np.exp(log_weights - log_sum_exp(log_weights)[:, None])
    if weights[np.arange(len(tests)), tests].mean() > 1 / 2:
        return None
    scores = ndtri(rankdata(parameters, axis=0) / (len(parameters) + 1))
    errors, variances = weights @ scores - scores[tests], weights @ scores**2 - (weights @ scores) ** 2
    variance = variances.mean(axis=0) + 1e-6  # the data may fix a parameter outright
    return errors / np.sqrt(variance), (errors**2 - variances) / variance
