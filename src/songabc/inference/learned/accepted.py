"""The ABC posterior of all the generations together. It needs no likelihood, so it is what a fit falls back on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.inference.learned.regions import Region
from songabc.inference.learned.summaries import Summaries
from songabc.inference.projection import Projection, Target
from songabc.inference.proposals import Proposal
from songabc.inference.weights import effective_sample_size, log_sum_exp, normalise, truncated, weighted_quantile

AT_ONCE = 10_000


class Generation(NamedTuple):
    proposal: Proposal
    quantiles: Floats  # (simulations, free parameters)
    statistics: Floats  # (simulations, endings, populations, statistics)
    histories: Floats | None = None  # (simulations, times, populations, statistics)
    is_full: bool = True  # or else `statistics` are from wherever each history stopped


@dataclass(frozen=True, kw_only=True)
class LearnedProjection(Projection):
    """Summaries in units of their own scatter. Each population counts on its own."""

    summaries: Summaries
    data: Floats  # (populations, statistics)

    @cached_property
    def _at_data(self) -> Floats:
        return self.summaries(self.data[None])

    def offsets(self, statistics: Floats, observed: Floats) -> Floats:
        rows = self.summaries(statistics.reshape(-1, *self.data.shape)) - self._at_data
        return (rows @ self.loadings).reshape(*statistics.shape[:-2], -1)


def learned_target(summaries: Summaries, whitening: Floats, observed: Floats) -> Target:
    scaling = summaries.scaling
    return Target(
        observed, LearnedProjection(scaling.centre, scaling.spread, whitening, summaries=summaries, data=observed)
    )


def log_mixture(history: Sequence[Generation], quantiles: Floats) -> Floats:
    """The density of all the proposals together, over the prior's."""
    total = sum(len(each.quantiles) for each in history)
    terms = [each.proposal.log_density(quantiles) + np.log(len(each.quantiles) / total) for each in history]
    return log_sum_exp(np.transpose(terms))


def pooled_log_weights(history: Sequence[Generation]) -> Floats:
    """Of every simulation. Each proposal has a share from the prior, so the weights are bounded."""
    return -log_mixture(history, np.concatenate([generation.quantiles for generation in history]))


def nearest(
    history: Sequence[Generation], target: Target, region: Region | None, effective: int
) -> tuple[Integers, Floats, Floats]:
    """The rows, distances and log weights within the smallest threshold that leaves this effective sample.

    Regressions mean nothing outside the `region` where they were learned, so they accept nothing there.
    """
    chunks = (
        each.statistics[at : at + AT_ONCE, 0] for each in history for at in range(0, len(each.quantiles), AT_ONCE)
    )
    distances = np.concatenate([target.distances(chunk) for chunk in chunks])
    if region and isinstance(target.projection, LearnedProjection) and target.projection.summaries.are_estimates:
        distances[~np.concatenate([region.holds(each.quantiles) for each in history])] = np.inf
    rows = np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()]
    rows = rows[: max(len(rows) // 4, effective)]
    log_weights = pooled_log_weights(history)[rows]
    for count in np.unique(np.geomspace(min(effective, len(rows)), len(rows), 40).round().astype(int)):
        count = np.searchsorted(distances[rows], distances[rows[count - 1]], side="right")
        if effective_sample_size(truncated(normalise(log_weights[:count]))) >= effective / 2:
            break
    return rows[:count], distances[rows[:count]].astype(float), log_weights[:count]


def possible_widths(history: Sequence[Generation]) -> Floats | None:
    """Of each prior's 95% interval, in its quantiles, once the simulations that fail are left out. None if none do."""
    is_valid = np.concatenate([np.isfinite(each.statistics[:, 0]).all(axis=(1, 2)) for each in history])
    if is_valid.all():
        return None
    quantiles = np.concatenate([generation.quantiles for generation in history])[is_valid]
    lower, upper = weighted_quantile(quantiles, normalise(pooled_log_weights(history)[is_valid]), [0.025, 0.975])
    return np.asarray(upper - lower)
