"""The likelihood of independent populations: one density serves them all, at every time, and their product is taken.

Its inputs are the parameters that act on a population, the logarithm of the time, and which population it is.
So every sample of every history teaches, while the posterior is that of the last time alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.inference import tuning
from songabc.inference.learned.layers import Scaling, fit_scaling
from songabc.inference.learned.likelihood import Likelihood, fit_density
from songabc.inference.learned.regression import stagewise_ridge
from songabc.inference.learned.summaries import Summaries, regression_targets, useful_estimates


class Pooling(NamedTuple):
    columns: Integers  # (populations, names): the free parameter of each name that acts there, or -1 for none
    times: Floats  # as shares of the last

    @property
    def shared(self) -> Integers:
        return self.columns[0, (self.columns == self.columns[0]).all(axis=0)]

    @property
    def halfway(self) -> int:
        """The number of the time that is nearest to half of the last."""
        return int(np.abs(np.log(2 * self.times)).argmin())


def _regressors(scaled: Floats) -> list[Floats]:
    return [scaled, np.square(scaled)]


@dataclass(frozen=True, kw_only=True)
class PooledSummaries(Summaries):
    """Each population's own estimates of the parameters, side by side. A network would fit the runs' own luck."""

    slopes: Floats  # (regressors, estimates)

    def __call__(self, statistics: Floats) -> Floats:
        regressors = np.concatenate(_regressors(self.scaling(statistics)), axis=-1)
        return (regressors @ self.slopes).reshape(len(statistics), -1)

    @property
    def are_estimates(self) -> bool:
        return True


def _inputs(parameters: Floats, columns: Integers, time: Floats | float, home: Integers | int) -> Floats:
    rows = np.arange(len(parameters))
    acting = np.where(columns[home] >= 0, parameters[rows[:, None], columns[home]], 0)
    which = np.broadcast_to(np.eye(len(columns))[home], (len(rows), len(columns)))
    return np.column_stack([acting, np.broadcast_to(np.log(time), len(rows)), which])


@dataclass(frozen=True)
class PooledLikelihood(Likelihood):
    columns: Integers
    limit: float  # of a population's squared distance, which the model's own simulations seldom pass
    noise: Floats  # the sd that was added to each summary
    time: float = 1.0
    power: float = 1.0  # which corrects for its errors

    def _each(self, summaries: Floats, parameters: Floats) -> Iterator[tuple[Floats, Floats]]:
        for home, own in enumerate(np.split(summaries, len(self.columns), axis=-1)):
            yield own, _inputs(parameters, self.columns, self.time, home)

    def log_density(self, summaries: Floats, parameters: Floats, hedged: bool = False) -> Floats:
        return np.asarray(self.log_factors(summaries, parameters, hedged).sum(axis=-1))

    def log_factors(self, summaries: Floats, parameters: Floats, hedged: bool = False) -> Floats:
        """With a last axis for the populations."""
        own = enumerate(np.split(summaries, len(self.columns), axis=-1))
        return np.stack([self.log_factor(home, each, parameters, hedged) for home, each in own], axis=-1)

    def log_factor(self, home: int, summaries: Floats, parameters: Floats, hedged: bool = False) -> Floats:
        """Of one population's summaries."""
        inputs = _inputs(parameters, self.columns, self.time, home)
        return self.power * Likelihood.log_density(self, summaries, inputs, hedged)

    def scores(self, summaries: Floats, parameters: Floats) -> tuple[Floats, Floats]:
        """Summed over the populations, since an error that they share is what adds up."""
        scores, squares = self._scores_of_each(summaries, parameters)
        return scores.sum(axis=0) * np.sqrt(self.power / len(scores)), squares.mean(axis=0)

    def _scores_of_each(self, summaries: Floats, parameters: Floats) -> Floats:
        return np.stack([Likelihood.scores(self, *each) for each in self._each(summaries, parameters)], axis=1)

    def misfit(self, observed: Floats, walkers: Floats, statistics: Floats, parameters: Floats) -> float:
        """Of the worst population."""
        squares = self._scores_of_each(self.summaries(observed[None]), walkers)[1]
        return float(np.median(squares.mean(axis=-1), axis=1).max() / self.limit)

    def as_learned(self, statistics: Floats, rng: np.random.Generator) -> Floats:
        return np.asarray(rng.normal(self.summaries(statistics), np.tile(self.noise, len(self.columns))), np.float32)

    @property
    def harmless_bias(self) -> float:
        """Tempering has made room for the likelihood's errors, so intervals cover as they should up to this."""
        return float(np.sqrt(tuning.MAX_BIAS**2 + 1 - self.power))

    @property
    def metric(self) -> Floats:
        """Of the populations' mean. No simulation would come near the data in each of many."""
        return np.vstack([self.whitening] * len(self.columns)) / np.sqrt(len(self.columns))


def fit_pooled(
    histories: Floats, parameters: Floats, pooling: Pooling, members: int, rng: np.random.Generator
) -> PooledLikelihood:
    """`histories` are (simulations, times, populations, statistics), with NaN where one had stopped."""
    samples = np.argwhere(np.isfinite(histories).all(axis=-1))
    run, time, home = rng.permutation(samples)[: tuning.MAX_SAMPLES].T
    statistics, (count, names) = histories[run, time, home], pooling.columns.shape
    scaled, scalings = np.empty(statistics.shape, np.float32), []
    for rows in home == np.arange(count)[:, None]:
        scalings.append(fit_scaling(statistics[rows]))
        scaled[rows] = scalings[-1](statistics[rows])
    raw = _inputs(parameters[run], pooling.columns, pooling.times[time], home)
    scaling = fit_scaling(raw)
    scaling.centre[-count:], scaling.spread[-count:] = 1 / count, 1
    inputs = scaling(raw)
    targets = regression_targets(inputs[:, :names])
    slopes, held_out = stagewise_ridge(_regressors(scaled), targets, run % tuning.MEMBERS)
    # Every parameter keeps its estimate: what says little in one population may say much in many.
    slopes = slopes[:-1, np.union1d(np.arange(names), useful_estimates(held_out, targets))]
    of_each = Scaling(np.array([each.centre for each in scalings]), np.array([each.spread for each in scalings]))
    summaries, estimates = PooledSummaries(of_each, slopes=slopes), np.hstack(_regressors(scaled)) @ slopes
    shape = members, tuning.POOLED_UNITS, tuning.POOLED_COMPONENTS
    density, noise = fit_density(estimates.__getitem__, inputs, run, tuning.SUMMARY_NOISE, rng, shape)
    some = slice(tuning.USUAL_ROWS * min(count, tuning.FEW_POPULATIONS))
    usual = Likelihood(summaries, scaling, *density).squared_distance(estimates[some], raw[some])
    limit = max(float(np.quantile(usual, tuning.OUTSIDE ** (1 / count))), 2)
    return PooledLikelihood(summaries, scaling, *density, pooling.columns, limit, noise)
