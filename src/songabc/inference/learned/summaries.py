"""What the likelihood is learned for: the scaled statistics if they are few, and else estimates of the parameters.

The estimates are regressions (Fearnhead and Prangle 2012): ridge, then a network on what that leaves.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.inference import tuning
from songabc.inference.learned.layers import Layers, Scaling, fit_scaling, forward, initial_layers
from songabc.inference.learned.regression import stagewise_ridge


def _blocks(scaled: Floats) -> list[Floats]:
    """The regressors, from (rows, populations, statistics): what is pooled, the statistics, and their squares."""
    flat = scaled.reshape(len(scaled), -1)
    pooled = [_distribution(scaled.swapaxes(1, 2))] if scaled.shape[1] > 1 else []
    if scaled.shape[2] >= tuning.MIN_SERIES or not pooled:  # the statistics may be replicates, or a time series
        lags = range(1, min(tuning.LAGS + 1, scaled.shape[2]))
        products = [(scaled[..., lag:] * scaled[..., :-lag]).mean(axis=(1, 2))[:, None] for lag in lags]
        pooled += [_distribution(flat[:, None]), *products]
    return [np.hstack(pooled), flat, *([np.square(flat)] if flat.shape[1] <= tuning.MAX_SQUARED else [])]


def _distribution(values: Floats) -> Floats:
    """Of the last axis, whatever its order: the mean square, and the means of bands that narrow towards the ends."""
    count = values.shape[-1]
    edges = np.unique(np.round(count * np.sin(np.linspace(0, np.pi / 2, tuning.BANDS + 1)) ** 2).astype(int))
    bands = np.add.reduceat(np.sort(values), edges[:-1], axis=-1) / np.diff(edges).astype(np.float32)
    return np.concatenate([bands, np.square(values).mean(axis=-1, keepdims=True)], axis=-1).reshape(len(values), -1)


@dataclass(frozen=True)
class Regression:
    slopes: Floats  # (regressors + 1, estimates); the last row is the intercept
    inputs: Floats  # (regressors, network inputs)
    network: Layers
    useful: Integers  # estimates

    def __call__(self, scaled: Floats) -> Floats:
        regressors = np.hstack(_blocks(scaled))
        estimates = regressors @ self.slopes[:-1] + self.slopes[-1]
        inputs = np.hstack([estimates, regressors @ self.inputs])
        return np.asarray(estimates + forward(self.network, inputs).mean(axis=0))[:, self.useful]


@dataclass(frozen=True)
class Summaries:
    scaling: Scaling  # (populations, statistics)
    regression: Regression | None = None

    def __call__(self, statistics: Floats) -> Floats:
        """From (rows, populations, statistics) to (rows, summaries)."""
        scaled, varies = self.scaling(statistics), np.isfinite(self.scaling.spread)
        if self.regression:
            return self.regression(scaled)
        return scaled[:, varies] if varies.any() else scaled[:, 0, :1]

    @property
    def are_estimates(self) -> bool:
        return self.regression is not None


def _squared_error(outputs: Any, targets: Any, xp: Any) -> Any:
    """Each target comes with the scatter that the ridge leaves, so that one which it predicts well still counts."""
    residuals, scatter = xp.split(targets, 2, axis=-1)
    return xp.square((outputs - residuals) / scatter).mean(axis=-1)


def regression_targets(parameters: Floats) -> Floats:
    """Squares too, since a parameter's sign may be unknowable while its size is not."""
    targets = np.hstack([parameters, np.square(parameters - parameters.mean(axis=0))])
    return np.asarray((targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-12))


def fit_summaries(
    statistics: Floats, parameters: Floats, run: Integers, rng: np.random.Generator
) -> tuple[Summaries, Floats | None]:
    """With each row's estimates as made without its `run`, which are as noisy as those of new data will be."""
    from scipy.linalg import block_diag

    from songabc.inference.learned.training import train

    scaling = fit_scaling(statistics)
    if np.isfinite(scaling.spread).sum() <= 2 * parameters.shape[1] + tuning.SPARE_STATISTICS:
        return Summaries(scaling), None
    targets = regression_targets(parameters)
    blocks, fold = _blocks(scaling(statistics)), run % tuning.MEMBERS
    slopes, estimates = stagewise_ridge(blocks, targets, fold)

    # Faint beside the estimates, so that the network fits little noise through them.
    chosen = [_network_inputs(block, rng) for block in blocks[:2]]
    chosen = [matrix * np.float32(tuning.FAINTNESS / np.sqrt(matrix.shape[1])) for matrix in chosen]
    inputs = np.hstack([estimates, *map(np.matmul, blocks, chosen)])
    residuals = targets - estimates
    wanted = np.hstack([residuals, np.broadcast_to(residuals.std(axis=0) + 1e-6, residuals.shape)])
    held_out = fold == np.arange(tuning.MEMBERS)[:, None]
    start = initial_layers(inputs.shape[1], targets.shape[1], rng)
    network = train(_squared_error, start, lambda rows: (inputs[rows], wanted[rows]), held_out, rng)
    estimates = estimates + forward(network, inputs)[fold, np.arange(len(fold))]
    weights = block_diag(*chosen, *(np.zeros((block.shape[1], 0), np.float32) for block in blocks[2:]))
    useful = useful_estimates(estimates, targets)
    return Summaries(scaling, Regression(slopes, weights, network, useful)), estimates[:, useful]


def held_out_summaries(statistics: Floats, parameters: Floats, rng: np.random.Generator) -> Floats:
    """Of each simulation, as learned from the others."""
    scaled, run = fit_scaling(parameters)(parameters), np.arange(len(statistics))
    summaries, estimates = fit_summaries(statistics, scaled, run, rng)
    return summaries(statistics) if estimates is None else estimates


def _network_inputs(block: Floats, rng: np.random.Generator) -> Floats:
    """The matrix that keeps a block as it is, or else its leading principal components."""
    from sklearn.utils.extmath import randomized_svd

    if block.shape[1] <= tuning.MAX_NETWORK_INPUTS:
        return np.eye(block.shape[1], dtype=np.float32)
    sample = block[: tuning.HELD_OUT_ROWS]
    _, lengths, axes = randomized_svd(sample, tuning.MAX_NETWORK_INPUTS // 4, random_state=rng.integers(2**31))
    return np.asarray(axes.T / (lengths + 1e-3 * lengths[0]) * np.sqrt(len(sample)), np.float32)


def useful_estimates(estimates: Floats, targets: Floats) -> Integers:
    """A square counts only for what its estimate adds to those of the parameters. A mere function of them would
    put the summaries on a thin curve, whose density is hard to learn."""
    count, left = targets.shape[1] // 2, np.square(targets - estimates).mean(axis=0)
    linear, squares = estimates[:, :count].astype(float), targets[:, count:]
    curves = np.hstack([np.ones((len(linear), 1)), linear, np.abs(linear), linear**2, linear**3])
    left_by_curves = np.square(squares - curves @ np.linalg.lstsq(curves, squares, rcond=1e-8)[0]).mean(axis=0)
    gains = np.concatenate([1 - left[:count], tuning.SQUARE_WORTH * (left_by_curves - left[count:])])
    return np.flatnonzero(gains >= min(tuning.MIN_EXPLAINED, gains.max()))
