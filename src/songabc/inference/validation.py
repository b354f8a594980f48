"""Leave-one-out validation: each simulation from the prior is estimated from the others, by rejection."""

from dataclasses import dataclass

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.inference import tuning
from songabc.inference.learned.calibration import faults
from songabc.inference.weights import effective_sample_size

FEWEST = 50  # simulations, from which to tell anything
RANK_BINS = 10
LEVELS = (0.5, 0.8, 0.9, 0.95)
QUERIES_AT_ONCE = 10_000
TREE_DIMENSIONS = 8  # beyond these, comparing all pairs is faster than a tree


@dataclass(frozen=True)
class Validation:
    """Each array is (simulations, parameters). Values are quantiles of the priors."""

    truth: Floats
    estimates: Floats  # the median of the accepted simulations
    ranks: Integers  # how many of them lie below the truth
    accepted: int

    @property
    def explained(self) -> Floats:
        """Per parameter: 1 for perfect estimates, and 0 for ones that are no better than the prior's."""
        return np.asarray(1 - np.square(self.estimates - self.truth).mean(axis=0) / self.truth.var(axis=0))

    @property
    def faults(self) -> list[str]:
        """Per parameter: what is clearly wrong with its intervals, or nothing."""
        from scipy.special import ndtri

        scores = ndtri((np.arange(self.accepted + 1) + 0.5) / (self.accepted + 1))
        errors = (scores / scores.std())[self.ranks]
        found = np.transpose(faults(errors, np.square(errors) - 1))
        return [("biased", "too narrow", "too wide")[row.argmax()] if row.any() else "" for row in found]

    def rank_shares(self, bins: int = RANK_BINS) -> Floats:
        """(parameters, bins). Flat if the posteriors are calibrated."""
        which = self.ranks * bins // (self.accepted + 1)
        return np.array([np.bincount(column, minlength=bins) for column in which.T]) / len(which)

    def coverage(self, level: float) -> Floats:
        """Per parameter: how often the central interval held the truth. A rank on its edge counts in part."""
        cells = self.accepted + 1
        margin = (1 - level) / 2 * cells
        inside = np.minimum(self.ranks + 1, cells - margin) - np.maximum(self.ranks, margin)
        return np.asarray(np.maximum(inside, 0).mean(axis=0))


@dataclass(frozen=True)
class Agreement:
    """Of a sampler's particles with plain rejection at the same threshold."""

    accepted: int
    gaps: Floats  # per parameter, the largest between the two distribution functions
    limit: float  # which chance seldom exceeds


def agreement(quantiles: Floats, weights: Floats, accepted: Floats) -> Agreement | None:
    """None if rejection accepted too few."""
    if len(accepted) < FEWEST:
        return None
    order = np.argsort(np.vstack([quantiles, accepted]), axis=0)
    signed = np.append(weights, np.full(len(accepted), -1 / len(accepted)))
    variance = 1 / effective_sample_size(weights) + 1 / len(accepted)
    limit = np.sqrt(variance * np.log(2 * quantiles.shape[1] / tuning.FALSE_FAULTS) / 2)
    return Agreement(len(accepted), np.abs(np.cumsum(signed[order], axis=0)).max(axis=0), float(limit))


def leave_one_out(quantiles: Floats, points: Floats) -> Validation:
    """`points` are the projected statistics (simulations, components). The nearest 19 to 99 others are accepted."""
    from sklearn.neighbors import NearestNeighbors

    accepted = RANK_BINS * int(np.clip(len(points) // 500, 2, 10)) - 1
    points = points - np.median(points, axis=0)  # comparing all pairs loses precision far from the origin
    algorithm = "kd_tree" if points.shape[1] <= TREE_DIMENSIONS else "brute"
    search = NearestNeighbors(n_neighbors=accepted + 1, algorithm=algorithm).fit(points)
    estimates, ranks = np.empty_like(quantiles), np.empty(quantiles.shape, int)
    for rows in np.array_split(np.arange(len(points)), -(-len(points) // QUERIES_AT_ONCE)):
        nearest = search.kneighbors(points[rows], return_distance=False)
        is_self = nearest == rows[:, None]
        is_self[~is_self.any(axis=1), -1] = True  # among many ties, a point may not find itself
        others = nearest[~is_self].reshape(len(rows), accepted)
        for column, truth in enumerate(np.ascontiguousarray(quantiles.T)):
            posteriors = truth[others]
            estimates[rows, column] = np.median(posteriors, axis=1)
            ranks[rows, column] = (posteriors < truth[rows, None]).sum(axis=1)
    return Validation(quantiles, estimates, ranks, accepted)
