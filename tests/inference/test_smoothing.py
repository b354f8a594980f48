"""Smoothed draws against posteriors whose support is known."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import KDTree

from songabc.inference.mixture import best_size, fit_components
from songabc.inference.probit import from_probit, to_probit
from songabc.inference.smoothing import smoothed_draws

DRAWS = 4000


def smooth(quantiles, weights, rng):
    return smoothed_draws(quantiles, weights, np.zeros(quantiles.shape[1], bool), DRAWS, rng)


def unchecked_mixture(quantiles, weights, rng):
    """The control: draws from the best Gaussian mixture, with capped weights."""
    points, capped = to_probit(quantiles), np.minimum(weights, len(weights) ** -0.5)
    capped /= capped.sum()
    return from_probit(fit_components(points, capped, best_size(points, capped, rng), rng).draw(DRAWS, rng))


def uneven_weights(count, rng, spread=0.5):
    weights = rng.lognormal(0, spread, count)
    return weights / weights.sum()


# Each shape gives its particles' first columns, and a test for lying where the posterior has next to no mass.


def two_modes(count, rng):
    return rng.normal(rng.choice([0.3, 0.7], (count, 1)), 0.02), lambda draws: np.abs(draws[:, 0] - 0.5) < 0.12


def diagonal_modes(count, rng):
    centres, axis = np.linspace(-0.25, 0.25, 5), np.array([1, -2, 1, 1, -1, 2]) / np.sqrt(12)
    noise = rng.normal(0, 0.04, (count, 6))
    points = 0.5 + noise + np.outer(rng.normal(rng.choice(centres, count), 0.008) - noise @ axis, axis)
    return points, lambda draws: np.abs(((draws[:, :6] - 0.5) @ axis)[:, None] - centres).min(axis=1) > 0.03


def grid_of_modes(count, rng):
    points = rng.normal(rng.choice([0.1, 0.3, 0.5, 0.7, 0.9], (count, 2)), 0.01)
    return points, lambda draws: (np.abs(draws[:, :2] % 0.2 - 0.1) > 0.04).any(axis=1)


def ring(count, rng):
    angles = rng.uniform(0, 2 * np.pi, count)
    points = 0.5 + rng.normal(0.3, 0.01, (count, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    return points, lambda draws: np.abs(np.linalg.norm(draws[:, :2] - 0.5, axis=1) - 0.3) > 0.04


def ridge(count, rng):
    along = rng.uniform(0.05, 0.95, count)
    points = np.column_stack([along, rng.normal(0.5 + 0.3 * np.sin(7 * along), 0.01)])
    return points, lambda draws: np.abs(draws[:, 1] - 0.5 - 0.3 * np.sin(7 * draws[:, 0])) > 0.04


def ordered(count, rng):
    return np.sort(rng.random((count, 4))), lambda draws: (np.diff(draws[:, :4]) < 0).any(axis=1)


def simplex(count, rng):
    return rng.dirichlet(np.ones(5), count)[:, :4], lambda draws: draws[:, :4].sum(axis=1) > 1


@pytest.mark.parametrize(
    ("shape", "count", "dimensions"),
    [
        (two_modes, 166, 12),
        (two_modes, 300, 12),
        (two_modes, 200, 50),
        (grid_of_modes, 190, 3),
        *((shape, 300, 8) for shape in (diagonal_modes, grid_of_modes, ring, ridge, ordered, simplex)),
        *((shape, 100, 6) for shape in (diagonal_modes, ring, ordered, simplex)),
    ],
)
def test_draws_stay_where_the_posterior_is_and_keep_its_spread(shape, count, dimensions):
    rng = np.random.default_rng(1)
    points, is_stray = shape(count, rng)
    quantiles = np.column_stack([points, rng.normal(0.5, 0.08, (count, dimensions - points.shape[1]))])
    weights = uneven_weights(count, rng)
    draws = smooth(quantiles, weights, rng)
    assert is_stray(draws).mean() < 0.01
    assert len(np.unique(draws, axis=0)) > 0.97 * DRAWS
    np.testing.assert_allclose(draws.std(axis=0), np.sqrt(weights @ (quantiles - weights @ quantiles) ** 2), rtol=0.06)
    if (shape, count) != (two_modes, 300):  # there the mixture may find both modes
        assert is_stray(unchecked_mixture(quantiles, weights, rng)).mean() > 0.05


def test_a_heavy_particle_keeps_its_weight():
    rng = np.random.default_rng(2)
    quantiles = np.append(rng.normal(0.3, 0.03, (399, 2)), [[0.8, 0.8]], axis=0)
    weights = np.append(np.full(399, 0.7 / 399), 0.3)
    assert np.mean(smooth(quantiles, weights, rng)[:, 0] > 0.75) == pytest.approx(0.3, abs=0.005)
    assert np.mean(unchecked_mixture(quantiles, weights, rng)[:, 0] > 0.75) < 0.15


def test_parameters_beside_a_bound_are_not_widened():
    rng = np.random.default_rng(3)
    quantiles, weights = 0.2 * np.abs(rng.standard_normal((400, 10))), uneven_weights(400, rng)
    spread = np.sqrt(weights @ (quantiles - weights @ quantiles) ** 2)
    assert np.abs(smooth(quantiles, weights, rng).std(axis=0) / spread - 1).max() < 0.06
    assert np.abs(unchecked_mixture(quantiles, weights, rng).std(axis=0) / spread - 1).max() > 0.06


@pytest.mark.parametrize("shape", [two_modes, ring])
def test_draws_are_as_far_from_the_particles_as_exact_ones(shape):
    rng = np.random.default_rng(4)
    quantiles, exact = (np.column_stack([shape(n, rng)[0], rng.normal(0.5, 0.08, (n, 6))]) for n in (600, DRAWS))
    tree, weights = KDTree(quantiles), uneven_weights(600, rng)

    def difference(draws):
        return stats.ks_2samp(tree.query(draws)[0], tree.query(exact)[0]).statistic

    assert difference(smooth(quantiles, weights, rng)) < 0.2
    assert difference(quantiles[rng.choice(600, DRAWS, p=weights)]) > 0.9


@pytest.mark.parametrize("seed", range(12))
def test_any_sample_keeps_its_bounds_integers_fixed_values_and_means(seed):
    rng = np.random.default_rng(seed)
    count, dimensions = (1, 2, 3, 10, 250, 5000)[seed % 6], rng.integers(1, 5)
    quantiles = rng.beta(*rng.uniform(0.3, 5, (2, dimensions)), (count, dimensions))
    quantiles = np.column_stack([quantiles, rng.choice([0.25, 0.75], count), np.full(count, 0.5)])
    discrete, weights = np.arange(dimensions + 2) == dimensions, uneven_weights(count, rng, 0.3 + 3 * (seed // 6))
    draws, again = (smoothed_draws(quantiles, weights, discrete, DRAWS, np.random.default_rng(0)) for _ in range(2))
    assert (draws == again).all() and draws.min() > 0 and draws.max() < 1
    assert set(draws[:, -2]) <= {0.25, 0.75} and (draws[:, -1] == 0.5).all()
    np.testing.assert_allclose(draws.mean(axis=0), weights @ quantiles, atol=0.02)
