"""Choosing among the endings of one simulation.

A model may branch just before its end, so that little more work gives many valid outcomes. Populations are
independent, so any choice of one ending for each is an outcome too. The share of those that would be accepted
estimates the chance of acceptance without bias, and with far less noise than a single yes or no.
"""

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.inference.projection import Target

COMBINATIONS = 2048  # tried for each attempt


def draw_combinations(endings: Floats, count: int, rng: np.random.Generator) -> Integers:
    """(count, populations): an ending for each, from (..., endings, populations, statistics)."""
    return rng.integers(endings.shape[-3], size=(count, endings.shape[-2]))


def combined_offsets(target: Target, endings: Floats, combinations: Integers) -> Floats:
    """(..., combinations, components)."""
    if not target.projection.sums(target.observed):
        return target.offsets(endings[..., combinations, np.arange(combinations.shape[1]), :])
    each = target.projection.offsets(endings[..., None, :], target.observed[:, None])
    return np.asarray(sum(each[..., chosen, population, :] for population, chosen in enumerate(combinations.T)))


def choose(distances: Floats, epsilon: float, favour: float, rng: np.random.Generator) -> tuple[int, float]:
    """One of these exchangeable outcomes, and the factor by which the choice changes the attempt's weight.

    An accepted one is chosen `favour` times as often as by chance, or for certain if that is less.
    This is rejection control (Liu, Chen and Wong 1998): it evens out the weights and keeps their expectation.
    """
    accepted = distances < epsilon
    share = float(accepted.mean())
    chance = min(share * favour, 1.0)
    if rng.random() < chance:
        return int(accepted.argmax()), share / chance
    return int(accepted.argmin()), (1 - share) / (1 - chance)
