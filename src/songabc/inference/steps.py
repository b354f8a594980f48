"""Parameters that act in steps, because they are whole numbers or the model rounds them.

A network learns a staircase badly, so it is shown the middle of each step instead.
"""

from dataclasses import dataclass

import numpy as np

from songabc.arrays import Floats
from songabc.inference import tuning
from songabc.inference.priors import Prior

GRID = 2**14


@dataclass(frozen=True)
class Steps:
    edges: tuple[Floats, ...]  # per free parameter, in quantiles from 0 to 1; empty for one without steps

    def middles(self, quantiles: Floats) -> Floats:
        quantiles = quantiles.copy()
        for column, edges in zip(quantiles.T, self.edges, strict=True):
            if len(edges):
                column[:] = (edges[:-1] + edges[1:])[np.searchsorted(edges[1:-1], column)] / 2
        return quantiles


def step_edges(prior: Prior, rounded: bool) -> Floats:
    """The quantiles at which the value changes, or its nearest whole number if the model takes that."""
    if not rounded and not prior.is_discrete:
        return np.empty(0)
    values = np.floor(prior.value_at((np.arange(GRID) + 0.5) / GRID) + 0.5)
    changes = (np.flatnonzero(np.diff(values)) + 1) / GRID
    return np.concatenate([[0], changes, [1]]) if len(changes) < tuning.MAX_STEPS else np.empty(0)
