"""The parts of a network that NumPy and JAX share. `xp` is either one, so only training needs JAX."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from songabc.arrays import Floats
from songabc.inference import tuning

Layers = tuple[Floats, ...]  # each (members, inputs + 1, outputs); the last row is the bias


def initial_layers(
    inputs: int, outputs: int, rng: np.random.Generator, members: int = tuning.MEMBERS, width: int = tuning.UNITS
) -> Layers:
    """A network that starts as zero, so that stopping early leaves the linear fit beneath it."""
    sizes = pairwise((inputs, width, width))
    hidden = [rng.normal(0, (fan + 1) ** -0.5, (members, fan + 1, units)) for fan, units in sizes]
    return tuple(layer.astype(np.float32) for layer in (*hidden, np.zeros((members, width + 1, outputs))))


def forward(layers: Layers, values: Any, xp: Any = np) -> Any:
    """From (rows, inputs) or (members, rows, inputs) to (members, rows, outputs)."""
    for number, layer in enumerate(layers):
        values = values * (1 + xp.tanh(values)) if number else values
        values = values @ layer[:, :-1] + layer[:, -1:]
    return values


@dataclass(frozen=True)
class Scaling:
    """By median and spread, with the tails compressed."""

    centre: Floats
    spread: Floats

    def __call__(self, values: Floats) -> Floats:
        return (tuning.TAIL * np.arcsinh((values - self.centre) / (tuning.TAIL * self.spread))).astype(np.float32)


def fit_scaling(values: Floats) -> Scaling:
    """A column that never varies becomes 0."""
    values = values[:: len(values) // 10_000 + 1]
    lower, centre, upper = np.quantile(values, [0.16, 0.5, 0.84], axis=0)
    rounding = 1e-12 * np.abs(centre)
    spread = np.where(upper - lower > rounding, (upper - lower) / 2, values.std(axis=0))
    return Scaling(centre, np.where(spread > rounding, spread, np.inf))
