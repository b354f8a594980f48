"""Metropolis moves for independent populations, each with parameters of its own.

A move of all the parameters at once is refused if any one population refuses it, so it hardly moves. Here each
population's own parameters move apart from the others', and a move of the shared ones carries them along.
"""

from itertools import cycle, islice

import numpy as np

from songabc.arrays import Floats, Integers
from songabc.inference import tuning
from songabc.inference.envelope import tempered
from songabc.inference.learned.regression import stagewise_ridge
from songabc.inference.learned.sampling import MAX_PROBIT, Density, Product, differential
from songabc.inference.mixture import fit_components
from songabc.inference.probit import from_probit, to_probit

MAX_CURVED = 15  # shared parameters; more have too many products


class Blocks:
    """How the walkers' own parameters follow the shared ones. `homes` gives each parameter's population, or -1."""

    def __init__(self, points: Floats, homes: Integers, rng: np.random.Generator) -> None:
        self.homes, self._points = homes, points
        self._own, self._homes, self._rng = homes >= 0, homes[homes >= 0], rng
        shared, own = points[:, ~self._own], points[:, self._own]
        self._centre, self._spread, mean = shared.mean(axis=0), shared.std(axis=0), own.mean(axis=0)
        fold = np.unique(shared[:, 0], return_inverse=True)[1] % tuning.FOLDS  # copies of a walker stay together
        self._slopes, _ = stagewise_ridge(self._regressors(shared), own - mean, fold)
        self._slopes[-1] += mean
        residuals = own - self._expected(shared)
        self._root = np.linalg.cholesky(residuals.T @ residuals / len(own) * (self._homes == self._homes[:, None]))
        self._whitening = np.linalg.inv(self._root).T
        mixture = fit_components(shared, np.full(len(shared), 1 / len(shared)), tuning.BLOCK_COMPONENTS, rng)
        self._jumps = tempered(mixture, tuning.TEMPERING)

    def _regressors(self, shared: Floats) -> list[Floats]:
        scaled = (shared - self._centre) / self._spread
        first, second = np.triu_indices(shared.shape[1])
        return [scaled, scaled[:, first] * scaled[:, second]] if shared.shape[1] <= MAX_CURVED else [scaled]

    def _expected(self, shared: Floats) -> Floats:
        return np.hstack(self._regressors(shared)) @ self._slopes[:-1] + self._slopes[-1]

    def _carried(self, points: Floats, shared: Floats) -> Floats:
        moved = points.copy()
        moved[:, ~self._own] = shared
        moved[:, self._own] += self._expected(shared) - self._expected(points[:, ~self._own])
        return moved

    def jump(self, points: Floats) -> tuple[Floats, Floats]:
        """Like each kind of move, it gives the proposed points and the log of their proposal ratio."""
        shared = self._jumps.draw(len(points), self._rng)
        correction = self._jumps.log_density(points[:, ~self._own]) - self._jumps.log_density(shared)
        return self._carried(points, shared), correction

    def step(self, points: Floats) -> tuple[Floats, Floats]:
        stepped, correction = self.step_of_all(points)
        return self._carried(points, stepped[:, ~self._own]), correction

    def step_of_all(self, points: Floats) -> tuple[Floats, Floats]:
        return differential(points, self._rng, self._points)

    def redraw(self, points: Floats, populations: int) -> tuple[Floats, Floats]:
        """Of every population's own parameters, with a ratio for each that includes the prior's."""
        expected, moved = self._expected(points[:, ~self._own]), points.copy()
        before = (points[:, self._own] - expected) @ self._whitening
        angles = np.pi / 2 * self._rng.random((len(points), populations))[:, self._homes] ** 0.5
        after = np.cos(angles) * before + np.sin(angles) * self._rng.standard_normal(before.shape)
        moved[:, self._own] = expected + after @ self._root.T
        ratios = np.square(after) - np.square(before) + (np.square(points) - np.square(moved))[:, self._own]
        return moved, ratios @ np.eye(populations)[self._homes] / 2


def move_in_blocks(walkers: Floats, density: Density, moves: int, homes: Integers, rng: np.random.Generator) -> Floats:
    """Each half moves by what the other is like. Moves fitted to the same walkers would draw in their tails."""
    assert isinstance(density, Product)
    first, second = np.array_split(to_probit(walkers), 2)
    first = _moved(first, density, moves, Blocks(second, homes, rng), rng)
    second = _moved(second, density, moves, Blocks(first, homes, rng), rng)
    return from_probit(np.vstack([first, second]))


def _moved(points: Floats, density: Product, moves: int, blocks: Blocks, rng: np.random.Generator) -> Floats:
    whole, each = density.whole(from_probit(points)), density.each(from_probit(points))
    kinds = cycle([blocks.jump, None, blocks.step, blocks.jump, None, blocks.step_of_all])
    for kind in islice(kinds, moves):
        proposed, correction = kind(points) if kind else blocks.redraw(points, each.shape[1])
        proposed_each = density.each(from_probit(proposed))
        if kind:
            gains = (proposed_each - each).sum(axis=1) + correction
            gains += (np.square(points) - np.square(proposed)).sum(axis=1) / 2
        else:  # each population decides for itself, and the whole then has a veto (Christen and Fox 2005)
            kept, gains = np.log(rng.random(each.shape)) < proposed_each - each + correction, 0
            proposed = np.where(kept[:, blocks.homes], proposed, points)
            proposed_each = np.where(kept, proposed_each, each)
        proposed_whole = density.whole(from_probit(proposed))
        gains += proposed_whole - whole
        accepted = (np.log(rng.random(len(points))) < gains) & (np.abs(proposed).max(axis=1) < MAX_PROBIT)
        for held, new in (points, proposed), (whole, proposed_whole), (each, proposed_each):
            held[accepted] = new[accepted]
    return points
