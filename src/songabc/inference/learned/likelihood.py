"""The density of the summaries given the parameters: a linear trend, and mixture density networks around it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from songabc.arrays import Flags, Floats, Integers
from songabc.inference import tuning
from songabc.inference.learned.layers import Layers, Scaling, fit_scaling, forward, initial_layers
from songabc.inference.learned.summaries import Summaries, fit_summaries
from songabc.inference.weights import log_sum_exp

MAX_LOG_PRECISION = 8


def _pairs(dimensions: int) -> tuple[Floats, Floats]:
    """Indicators (pairs, dimensions) of the row and the column of each element below a diagonal."""
    below = np.tril_indices(dimensions if dimensions <= tuning.MAX_CORRELATED else 0, -1)
    return np.eye(dimensions, dtype=np.float32)[below[0]], np.eye(dimensions, dtype=np.float32)[below[1]]


def component_outputs(size: int) -> int:
    """For this many summaries: a share, precisions, means and correlations."""
    return 1 + 2 * size + len(_pairs(size)[0])


def _components(outputs: Any, residuals: Any, xp: Any) -> tuple[Any, Any]:
    """For each component: the log of its share times its density, less a constant, and the whitened residuals."""
    size = residuals.shape[-1]
    rows, columns = _pairs(size)
    outputs = outputs.reshape(*outputs.shape[:-1], -1, component_outputs(size))
    log_shares, log_precisions = outputs[..., 0], xp.minimum(outputs[..., 1 : size + 1], MAX_LOG_PRECISION)
    offsets = residuals[..., None, :] - outputs[..., size + 1 : 2 * size + 1]
    if len(rows):
        flat = (offsets.reshape(-1, size) @ columns.T).reshape(*offsets.shape[:-1], -1) * outputs[..., 2 * size + 1 :]
        offsets = offsets + (flat.reshape(-1, len(rows)) @ rows).reshape(offsets.shape)
    scores = offsets * xp.exp(log_precisions)
    log_densities = (log_precisions - xp.square(scores) / 2).sum(axis=-1)
    return log_shares - log_sum_exp(log_shares, xp)[..., None] + log_densities, scores


def _surprise(outputs: Any, residuals: Any, xp: Any) -> Any:
    return -log_sum_exp(_components(outputs, residuals, xp)[0], xp)


def _misclassification(outputs: Any, is_valid: Any, xp: Any) -> Any:
    return (xp.logaddexp(0, outputs) - is_valid * outputs)[..., 0]


@dataclass(frozen=True)
class Likelihood:
    """Of a simulation that gives finite statistics. Parameters are on the scale of `Space.values`."""

    summaries: Summaries
    scaling: Scaling  # of the parameters
    trend: Floats  # (parameters + 1, summaries)
    whitening: Floats  # (summaries, directions in which they scatter)
    network: Layers

    def _mixtures(self, summaries: Floats, parameters: Floats) -> tuple[Floats, Floats]:
        """As `_components`, for (members, rows). `summaries` may have a leading axis of their own."""
        inputs = self.scaling(parameters)
        residuals = ((summaries - inputs @ self.trend[:-1] - self.trend[-1]) @ self.whitening)[..., None, :, :]
        return _components(forward(self.network, inputs), residuals, np)

    def log_density(self, summaries: Floats, parameters: Floats, hedged: bool = False) -> Floats:
        """Up to a constant. The members' mean logarithm drops the stray tails that each has; `hedged` keeps them."""
        members = log_sum_exp(self._mixtures(summaries, parameters)[0]).swapaxes(-1, -2)
        return log_sum_exp(members) if hedged else np.asarray(members.mean(axis=-1))

    def scores(self, summaries: Floats, parameters: Floats) -> tuple[Floats, Floats]:
        """Each residual and its square, whitened by the component that it belongs to. They should average 0 and 1."""
        log_joint, scores = self._mixtures(summaries, parameters)
        belonging = np.exp(log_joint - log_sum_exp(log_sum_exp(log_joint).T)[:, None])[..., None]
        return (belonging * scores).sum(axis=(0, 2)), (belonging * np.square(scores)).sum(axis=(0, 2))

    def squared_distance(self, summaries: Floats, parameters: Floats) -> Floats:
        return np.asarray(self.scores(summaries, parameters)[1].mean(axis=1))

    def misfit(self, observed: Floats, walkers: Floats, statistics: Floats, parameters: Floats) -> float:
        """Of the data at the `walkers`, over the most that the model's own simulations show."""
        at_data = self.squared_distance(self.summaries(observed[None]), walkers)
        usual = self.squared_distance(self.summaries(statistics), parameters)
        return float(np.median(at_data) / np.maximum(np.quantile(usual, tuning.OUTSIDE), 2))

    def as_learned(self, statistics: Floats, rng: np.random.Generator) -> Floats:
        """The summaries, with any noise that a check must allow for."""
        if self.summaries.regression:
            return self.summaries(statistics)
        return dequantised(self.summaries, statistics, rng)(np.arange(len(statistics)))

    @property
    def harmless_bias(self) -> float:
        """In posterior standard deviations."""
        return tuning.MAX_BIAS

    @property
    def metric(self) -> Floats:
        """From differences in the summaries to the components of a distance."""
        return self.whitening


def held_out_runs(run: Integers, members: int = tuning.MEMBERS) -> Flags:
    """A different part for each member."""
    return run % (2 * members) == np.arange(members)[:, None]


def fit_likelihood(statistics: Floats, parameters: Floats, run: Integers, rng: np.random.Generator) -> Likelihood:
    """From rows that were chosen by their parameters alone, which keeps it unbiased whatever the proposals were."""
    scaling = fit_scaling(parameters)
    inputs = scaling(parameters)
    summaries, estimates = fit_summaries(statistics, inputs, run, rng)
    exact = dequantised(summaries, statistics, rng) if estimates is None else estimates.__getitem__
    blur = tuning.STATISTIC_NOISE if estimates is None else tuning.SUMMARY_NOISE
    return Likelihood(summaries, scaling, *fit_density(exact, inputs, run, blur, rng)[0])


def fit_density(
    exact: Callable[[Integers], Floats],
    inputs: Floats,
    run: Integers,
    blur: float,
    rng: np.random.Generator,
    shape: tuple[int, int, int] = (tuning.MEMBERS, tuning.UNITS, tuning.COMPONENTS),
) -> tuple[tuple[Floats, Floats, Layers], Floats]:
    """The trend, whitening and network; and the sd of the noise that is added, this share of each one's scatter."""
    from songabc.inference.learned.training import train

    design = np.column_stack([inputs, np.ones(len(inputs))])
    sample = exact(np.arange(len(run))).astype(float)
    trend = np.linalg.lstsq(design, sample, rcond=1e-6)[0]
    residuals = sample - design @ trend
    noise = blur * residuals.std(axis=0) + 1e-6
    # Cholesky's factor leaves independent statistics apart, which components without correlations need.
    root = np.linalg.cholesky(residuals.T @ residuals / len(run) + np.diag(noise**2))
    whitening = np.linalg.inv(root).T.astype(np.float32)
    expected = (design @ trend).astype(np.float32)

    def examples(rows: Integers) -> tuple[Floats, Floats]:
        jitter = noise.astype(np.float32) * rng.standard_normal((*rows.shape, len(noise)), np.float32)
        return inputs[rows], (exact(rows) + jitter - expected[rows]) @ whitening

    size, (members, units, components) = len(whitening), shape
    *hidden, last = initial_layers(inputs.shape[1], components * component_outputs(size), rng, members, units)
    biases = last[:, -1].reshape(members, components, -1)
    biases[..., 1 : 2 * size + 1] = rng.normal(0, 0.3 / np.sqrt(size), (members, components, 2 * size))
    network = train(_surprise, (*hidden, last), examples, held_out_runs(run, members), rng)
    return (trend.astype(np.float32), whitening, network), noise


def dequantised(summaries: Summaries, statistics: Floats, rng: np.random.Generator) -> Callable[[Integers], Floats]:
    """The summaries of some rows, with each count spread over its cell. A density could not fit it otherwise."""
    steps = np.diff(np.sort(statistics, axis=0), axis=0)
    cells = np.where(steps > 1e-9 * np.abs(summaries.scaling.centre), steps, np.inf).min(axis=0)
    cells = np.where(cells < np.inf, cells, 0)
    if (cells < 1e-2 * summaries.scaling.spread).all():
        return summaries(statistics).__getitem__

    def spread(rows: Integers) -> Floats:
        chosen = statistics[rows.ravel()]
        return summaries(chosen + cells * (rng.random(chosen.shape) - 0.5)).reshape(*rows.shape, -1)

    return spread


@dataclass(frozen=True)
class Validity:
    """Where simulations give finite statistics."""

    scaling: Scaling
    network: Layers

    def log_chance(self, parameters: Floats) -> Floats:
        members = -np.logaddexp(0, -forward(self.network, self.scaling(parameters))[..., 0].T)
        return np.asarray(log_sum_exp(members) - np.log(members.shape[1]))

    def log_pass(self, parameters: Floats) -> Floats:
        """The log of a chance of trying these parameters, which is 1 unless they seem all but impossible."""
        return np.asarray(np.minimum(self.log_chance(parameters) - np.log(tuning.LIKELY_VALID), 0))


def fit_validity(parameters: Floats, is_valid: Flags, rng: np.random.Generator) -> Validity:
    from songabc.inference.learned.training import train

    scaling = fit_scaling(parameters)
    inputs, labels = scaling(parameters), is_valid[:, None].astype(np.float32)
    start, held_out = initial_layers(inputs.shape[1], 1, rng), held_out_runs(np.arange(len(inputs)))
    return Validity(scaling, train(_misclassification, start, lambda rows: (inputs[rows], labels[rows]), held_out, rng))
