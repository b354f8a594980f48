"""Small neural networks and logistic curves: fitted by scikit-learn, then kept as plain arrays.

Ranks evaluate them without importing scikit-learn, and a stored one does not depend on its version.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from songabc.arrays import Floats
from songabc.inference import tuning


@dataclass(frozen=True)
class Network:
    """asinh((input - centre) / scale), then two hidden layers of rectified units."""

    centre: Floats
    scale: Floats
    first: Floats  # the last row of each layer is its bias
    second: Floats
    last: Floats

    def __call__(self, inputs: Floats) -> Floats:
        values = np.arcsinh((inputs - self.centre) / self.scale)
        for layer in (self.first, self.second):
            values = np.maximum(values @ layer[:-1] + layer[-1], 0)
        return values @ self.last[:-1] + self.last[-1]


def fit_network(
    inputs: Floats,
    targets: Floats,
    centre: Floats,
    scale: Floats,
    rng: np.random.Generator,
    units: int,
    **options: object,
) -> Network:
    """Least squares. `options` go to scikit-learn's MLPRegressor."""
    from sklearn.neural_network import MLPRegressor

    regressor = MLPRegressor(hidden_layer_sizes=(units, units), random_state=int(rng.integers(2**31)), **options)
    scaled = np.arcsinh((inputs - centre) / scale).astype(np.float32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the limit on iterations is the budget, not a fault
        regressor.fit(scaled, targets.astype(np.float32))
    layers = (np.vstack(layer, dtype=float) for layer in zip(regressor.coefs_, regressor.intercepts_, strict=True))
    return Network(centre, scale, *layers)


@dataclass(frozen=True)
class Logistic:
    slopes: Floats
    intercept: float
    power: float | None = None  # to which the chance is raised

    def log_chance(self, features: Floats) -> Floats:
        return -np.logaddexp(0, -(features @ self.slopes + self.intercept)) * (self.power or 1)


def fit_logistic(features: Floats, outcomes: Floats, power: float | None = None) -> Logistic:
    """Outcomes lie from 0 to 1. One in between counts partly as each."""
    from sklearn.linear_model import LogisticRegression

    if (outcomes == 1).all() or not outcomes.any():
        return Logistic(np.zeros(features.shape[1]), 0.0)
    centre, scale = features.mean(axis=0), features.std(axis=0) + 1e-9
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        shares = np.column_stack([1 - outcomes, outcomes])
        rows, happened = np.nonzero(shares)
        fitted = LogisticRegression(C=tuning.LOGISTIC_FREEDOM)
        fitted.fit(((features - centre) / scale)[rows], happened, shares[rows, happened])
    slopes = fitted.coef_[0] / scale
    return Logistic(slopes, float(fitted.intercept_[0] - slopes @ centre), power)
