"""What the data taught, and whether the model can produce them."""

from dataclasses import dataclass

import numpy as np

from songabc.arrays import Flags, Floats
from songabc.inference.weights import weighted_quantile

INTERVAL = (0.5, 0.025, 0.975)  # the median, and the bounds of the central 95%
EDGE = 0.05  # the share of a prior that counts as lying at its bound
FALSE_ALARMS = 0.01  # per fit, over all statistics and populations
JOINT_MARGIN = 1.25  # so that the joint check adds few false alarms
TAIL_SIMULATIONS, TAIL_MARGIN = 10, 1.5  # the margin allows for how roughly so few measure a tail
THINS_OUT = 0.095  # the weight in the quarter of the way from a bound to the median; 0.125 if it is flat


def narrowing(quantiles: Floats, weights: Floats, prior_widths: Floats | None = None) -> Floats:
    """Per parameter: the share of its prior's 95% interval that the data ruled out, on the prior's own scale."""
    _, lower, upper = weighted_quantile(quantiles, weights, INTERVAL)
    return np.maximum(1 - (upper - lower) / (0.95 if prior_widths is None else prior_widths + 1e-300), 0)


def weight_at_bounds(quantiles: Floats, weights: Floats) -> Floats:
    """(2, parameters): the weight in the lowest and the highest EDGE of each prior; 0 if it thins out at the bound."""
    gaps = quantiles, 1 - quantiles
    reaches = [weights @ (gap < weighted_quantile(gap, weights, 0.5) / 4) > THINS_OUT for gap in gaps]
    return np.array([weights @ (gap < EDGE) for gap in gaps]) * reaches


def correlations(quantiles: Floats, weights: Floats) -> Floats:
    """NaN for a parameter that does not vary."""
    centred = quantiles - weights @ quantiles
    covariance = (centred.T * weights) @ centred
    spread = np.sqrt(covariance.diagonal())
    spread = np.where(spread > 1e-14, spread, np.nan)
    return covariance / np.outer(spread, spread)


@dataclass(frozen=True)
class PredictiveCheck:
    """The arrays are (populations, statistics), but for the last one."""

    observed: Floats
    median: Floats
    lower: Floats
    upper: Floats
    below: Floats  # the share of simulations below the observed value, with ties counted half
    score: Floats  # standard deviations from the mean
    extreme: Flags  # further out than the worst statistic of nearly every simulation
    beyond: Flags  # all the simulations, and further than the number of statistics explains
    gross: Flags  # beyond them by twice their range
    joint_misfit: Flags  # (populations,): the model does not produce this combination of statistics

    @property
    def misfit(self) -> Flags:
        return self.extreme | self.beyond | self.gross


def predictive_check(
    simulated: Floats, weights: Floats, observed: Floats, false_alarms: float = FALSE_ALARMS
) -> PredictiveCheck:
    """`simulated` is (simulations, populations, statistics), and finite.

    Among 13 statistics of 12 populations, eight will lie outside their 95% intervals by chance. So a misfit must
    deviate more than the *worst* statistic does in all but FALSE_ALARMS of the simulations (Westfall and Young's
    max-T rule), which allows for their number, their correlations and their tails.
    """
    # The data help to set the scale, as each simulation does, so that the two are compared on equal terms.
    share = float(np.square(weights).sum())
    pooled, pooled_weights = np.concatenate([simulated, observed[None]]), np.append(weights, share) / (1 + share)
    deviations = pooled - np.tensordot(pooled_weights, pooled, 1)
    spread = np.sqrt(np.tensordot(pooled_weights, np.square(deviations), 1))
    varies = np.ptp(pooled, axis=0) > 1e-9 * np.abs(pooled).max(axis=0)
    scores = np.divide(deviations, spread, out=np.zeros_like(deviations), where=varies & (spread > 0))
    limit = weighted_quantile(np.abs(scores[:-1]).max(axis=(1, 2)), weights, 1 - false_alarms)
    extreme = varies & (np.abs(scores[-1]) > limit * (1 + 1e-9))
    # One statistic with a wild tail raises that limit for all, and must not hide the misfit of another.
    ordered, tail = np.sort(simulated, axis=0), min(TAIL_SIMULATIONS, len(simulated) - 1)
    least, most = ordered[0], ordered[-1]
    gaps = np.array([least - observed, observed - most]) * varies
    # Among many statistics, chance puts some beyond every simulation. Exponential tails say how far.
    scales = np.array([ordered[tail] - ordered[: tail + 1].mean(0), ordered[-tail - 1 :].mean(0) - ordered[-tail - 1]])
    margins = np.maximum(scales, spread / 3) * TAIL_MARGIN * max(np.log(observed.size * share / false_alarms), 0)
    beyond = (gaps > margins + 1e-9 * spread).any(axis=0)
    gross = (gaps.max(axis=0) > 2 * (most - least)) & (most > least)
    below = np.tensordot(weights, (simulated < observed) + 0.5 * (simulated == observed), 1)
    median, lower, upper = weighted_quantile(simulated, weights, INTERVAL)
    joint = _joint_misfit(scores, weights, false_alarms)
    return PredictiveCheck(observed, median, lower, upper, below, scores[-1], extreme, beyond, gross, joint)


def _joint_misfit(scores: Floats, weights: Floats, false_alarms: float) -> Flags:
    """The same rule for each population's Mahalanobis distance. The data are the last row of `scores`.

    Statistics are tightly correlated, so a table can be impossible although no single one of them is.
    """
    rows, populations, statistics = scores.shape
    if rows < 2 * statistics or statistics == 1:
        return np.zeros(populations, bool)
    directions, lengths, _ = np.linalg.svd((scores - scores.mean(axis=0)).swapaxes(0, 1), full_matrices=False)
    spanned = lengths > 1e-7 * lengths[:, :1]
    leverage = (np.square(directions) * spanned[:, None]).sum(axis=-1).T
    distances = np.sqrt(leverage / np.maximum(1 - 1 / rows - leverage, 1e-9))  # of each row, from all the others
    limit = weighted_quantile(distances[:-1].max(axis=1), weights, 1 - false_alarms)
    return np.asarray(distances[-1] > JOINT_MARGIN * limit)
