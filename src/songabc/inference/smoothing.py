"""Smooth, equally weighted draws from weighted particles."""

import numpy as np

from songabc.arrays import Flags, Floats
from songabc.inference.mixture import FOLDS, best_size, fit_components
from songabc.inference.probit import from_probit, to_probit
from songabc.inference.weights import systematic_resample

MIXTURES = 10
MAX_FITTED = 10_000
CURVED = 4  # components; fewer describe a peak and its tails
MAX_VOTE = 3  # on the number of components, in mean weights


def smoothed_draws(quantiles: Floats, weights: Floats, discrete: Flags, count: int, rng: np.random.Generator) -> Floats:
    """Quantiles (count, d): resampled particles, each redrawn within its component of a Gaussian mixture.

    Unlike added noise, that does not widen the sample. `discrete` parameters keep the particle's value.
    """
    # One freak weight would be smoothed into a peak. Capping it is consistent (Ionides 2008), and rarely binds.
    weights = np.minimum(weights, 1 / np.sqrt(len(weights)))
    weights = weights / weights.sum()
    order = np.argsort(~discrete, kind="stable")  # first, so that the others are drawn given them
    points = to_probit(quantiles[:, order])
    fitted = points[:MAX_FITTED], weights[:MAX_FITTED] / weights[:MAX_FITTED].sum()
    # Held out, one heavy particle in a tail would outvote the shape of all the rest.
    votes = np.minimum(fitted[1], MAX_VOTE * fitted[1].mean())
    size = best_size(fitted[0], votes / votes.sum(), rng)
    if size >= CURVED:  # it was chosen on part of the particles, and too few components blur more than too many
        size = size * FOLDS // (FOLDS - 1)
    chosen = systematic_resample(weights, count, rng)
    draws = quantiles[chosen]
    for rows in np.array_split(np.arange(count), MIXTURES):
        mixture, originals = fit_components(*fitted, size, rng), points[chosen[rows]]
        log_joint = mixture.log_joint(originals)
        components = np.argmax(log_joint + rng.gumbel(size=log_joint.shape), axis=1)
        standard = mixture.to_standard(originals)[np.arange(len(rows)), components]
        standard = np.where(discrete[order], standard, rng.standard_normal(standard.shape))
        redrawn = from_probit(mixture.from_standard(components, standard))[:, np.argsort(order)]
        draws[rows] = np.where(discrete, draws[rows], redrawn)
    return draws
