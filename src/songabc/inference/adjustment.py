"""Local-linear regression adjustment (Beaumont, Zhang and Balding 2002), where held-out particles bear it out."""

import numpy as np

from songabc.arrays import Flags, Floats
from songabc.inference import tuning
from songabc.inference.probit import from_probit, to_probit
from songabc.inference.smoothing import breaks_an_order
from songabc.inference.weights import effective_sample_size, weighted_moments, weighted_quantile

PENALTIES = np.logspace(*tuning.ADJUSTMENT_PENALTIES)


def adjust(quantiles: Floats, offsets: Floats, weights: Floats, discrete: Flags) -> Floats:
    """Move particles (n, d) to where they would lie with offsets (n, components) of zero.

    The regression is on the probit scale, so no particle leaves the prior. `discrete` parameters stay, and so does any
    whose regression fails a check.
    """
    if effective_sample_size(weights) < tuning.MIN_REGRESSION_ROWS:
        return quantiles
    points, adjusted = to_probit(quantiles), quantiles.copy()
    scores, data, variances = _principal_components(offsets, weights)
    if _lies_outside(scores, data, variances, weights):
        return quantiles
    residuals, at_data, error_ratios = _ridge(points, scores, data, variances, weights)
    for column in np.flatnonzero(~discrete):
        values, errors = points[:, column], residuals[:, column]
        shifts = values - errors - at_data[column]
        if _predicts(values, errors, weights) and _holds_at_data(shifts, errors, weights):
            adjusted[:, column] = from_probit(at_data[column] + errors * np.sqrt(max(1, error_ratios[column])))
    # Parameters are moved one by one, which could pull apart some that are tied together.
    before, after = (weighted_moments(to_probit(each), weights)[1] for each in (quantiles, adjusted))
    if np.linalg.eigvals(np.linalg.solve(before, after)).real.max() > tuning.MAX_ADJUSTED_VARIANCE:
        return quantiles
    return np.where(breaks_an_order(adjusted, quantiles)[:, None], quantiles, adjusted)


def _principal_components(offsets: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Of the standardised offsets: the particles' scores (n, k), the data's (k,), and the variances (k,)."""
    offsets = offsets[:, np.ptp(offsets[weights > 0], axis=0) > 0]
    centre = weights @ offsets
    spread = np.sqrt(weights @ (offsets - centre) ** 2)
    scaled = (offsets - centre) / spread
    variances, axes = np.linalg.eigh((scaled.T * weights) @ scaled)
    return scaled @ axes, -centre / spread @ axes, variances


def _lies_outside(scores: Floats, data: Floats, variances: Floats, weights: Floats) -> bool:
    """Whether the data are further from the particles, by Mahalanobis distance, than any particle is from the rest."""
    inverse = 1 / (variances + PENALTIES[0])
    distances = scores**2 @ inverse
    return bool(data**2 @ inverse > (distances / (1 - weights * (1 + distances)))[weights > 0].max())


def _ridge(
    points: Floats, scores: Floats, data: Floats, variances: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """Leave-one-out residuals (n, d), the fit at the data (d,), and an error's variance there over a residual's (d,).

    Each parameter gets the penalty with the least residuals. scikit-learn's RidgeCV gives no leverages.
    """
    mean = weights @ points
    covariances = (scores.T * weights) @ (points - mean)
    residuals, at_data, ratios = np.full_like(points, np.inf), mean.copy(), np.ones_like(mean)
    least = np.full_like(mean, np.inf)
    for penalty in PENALTIES:
        inverse = 1 / (variances + penalty)
        slopes = covariances * inverse[:, None]
        leverages = weights * (1 + scores**2 @ inverse)
        errors = (points - mean - scores @ slopes) / (1 - leverages)[:, None]
        better = weights @ errors**2 < least
        least[better], residuals[:, better] = (weights @ errors**2)[better], errors[:, better]
        at_data[better] = (mean + data @ slopes)[better]
        # A held-out residual already holds the fit's error at a usual particle. The data may lie further out.
        influences = weights * (1 + scores @ (data * inverse))
        ratios[better] = (1 + influences @ influences) / (weights @ (1 / (1 - leverages)))
    return residuals, at_data, ratios


def _predicts(values: Floats, errors: Floats, weights: Floats) -> bool:
    """Whether the residuals are clearly smaller than the values' own spread, and more concentrated.

    A line through two modes can lessen the spread, but it smears each mode.
    """
    gains = (values - weights @ values) ** 2 - errors**2
    gain = weights @ gains
    standard_error = float(np.linalg.norm(weights * (gains - gain)))
    return float(gain) > tuning.CLEAR_GAIN * standard_error and _entropy(errors, weights) < _entropy(values, weights)


def _entropy(values: Floats, weights: Floats) -> float:
    """Up to a constant, from the widths of bins of equal weight."""
    bins = int(np.sqrt(effective_sample_size(weights)))
    widths = np.diff(weighted_quantile(values, weights, (np.arange(bins + 1) + 0.5) / (bins + 1)))
    return float(np.log(widths + 1e-12).mean())


def _holds_at_data(shifts: Floats, errors: Floats, weights: Floats) -> bool:
    """Whether particles lie on both sides of the data, and those that move least have residuals like all the rest."""
    low, high = weighted_quantile(shifts, weights, [tuning.HARMLESS_DIFFERENCE / 2, 1 - tuning.HARMLESS_DIFFERENCE / 2])
    near = weights * (np.abs(shifts) <= weighted_quantile(np.abs(shifts), weights, tuning.LEAST_MOVED_SHARE))
    near /= near.sum()
    # If even the nearest move far, the data lie in a hole among the particles.
    if not low < 0 < high or near @ np.abs(shifts) > weights @ np.abs(shifts) / 2:
        return False
    # Kuiper's statistic, which sees a change of spread as well as of place.
    difference = np.ptp(np.cumsum((near - weights)[np.argsort(errors)]))
    return bool(difference < max(2 * tuning.HARMLESS_DIFFERENCE, tuning.KUIPER_LIMIT * np.linalg.norm(near - weights)))
