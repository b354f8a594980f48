"""The regression adjustment against exact posteriors, on the probit scale, where the prior is standard normal."""

import numpy as np
import pytest

from songabc.inference.adjustment import adjust
from songabc.inference.probit import from_probit, to_probit


def adjusted(points, offsets, weights):
    return to_probit(adjust(from_probit(points), offsets, weights, np.zeros(points.shape[1], bool)))


def least_squares(points, offsets, weights):
    """The control: an unchecked regression."""
    roots = np.sqrt(weights)[:, None]
    slopes = np.linalg.lstsq((offsets - weights @ offsets) * roots, (points - weights @ points) * roots)[0]
    return points - offsets @ slopes


def uneven_weights(count, rng):
    weights = rng.lognormal(0, 0.5, count)
    return weights / weights.sum()


def spread_and_error(method, count, statistics):
    """The mean spread and the error of the mean, in exact standard deviations, if each statistic is a noisy copy."""
    rng, found = np.random.default_rng(1), []
    for _ in range(10):
        points, weights = rng.standard_normal((count, 1)), uneven_weights(count, rng)
        observed = 0.5 + rng.standard_normal(statistics)
        moved = method(points, points + rng.standard_normal((count, statistics)) - observed, weights)[:, 0]
        mean = weights @ moved
        found.append([weights @ (moved - mean) ** 2, (mean - observed.sum() / (1 + statistics)) ** 2])
    return np.sqrt(np.median(found, axis=0) * (1 + statistics))


@pytest.mark.parametrize("statistics", [60, 99, 300])
def test_many_statistics_do_not_narrow_the_posterior(statistics):
    spread, error = spread_and_error(adjusted, 100, statistics)
    assert 0.95 < spread < 1.3 and error < 0.5
    assert spread_and_error(least_squares, 100, statistics)[0] < 0.7


def test_ample_particles_give_the_exact_posterior():
    spread, error = spread_and_error(adjusted, 2000, 5)
    assert spread == pytest.approx(1, abs=0.03) and error < 0.1
    assert spread_and_error(lambda points, *_: points, 2000, 5)[0] > 2


def unrelated(rng):
    return rng.standard_normal(100), rng.standard_normal((100, 60))


def curved(rng):
    offsets = rng.uniform(-1, 1, 500)
    return rng.normal(offsets + offsets**2, 0.1), offsets[:, None]


def two_modes(rng):
    offsets = rng.uniform(-1, 1, 200)
    return rng.normal(np.where(rng.random(200) < 0.5 + 0.45 * offsets, 1, -1), 0.1), offsets[:, None]


def beyond_the_particles(rng):
    offsets = rng.uniform(1, 2, 500)
    return rng.normal(offsets, 0.1), offsets[:, None]


def beside_the_particles(rng):
    along = rng.uniform(-1, 1, 500)
    return rng.normal(along, 0.1), rng.normal(along[:, None] + [0.4, -0.4], 0.02)


def between_the_particles(rng):
    offsets = rng.choice([-1, 1], 500) * rng.uniform(0.8, 1, 500)
    return rng.normal(offsets, 0.1), offsets[:, None]


@pytest.mark.parametrize(
    "case", [unrelated, curved, two_modes, beyond_the_particles, beside_the_particles, between_the_particles]
)
def test_a_regression_that_the_particles_do_not_bear_out_moves_nothing(case):
    rng = np.random.default_rng(2)
    values, offsets = case(rng)
    points, weights = values[:, None], uneven_weights(len(values), rng)
    np.testing.assert_allclose(adjusted(points, offsets, weights), points, atol=1e-9)
    assert np.abs(least_squares(points, offsets, weights) - points).mean() > 0.3


def test_an_order_between_parameters_is_kept():
    rng = np.random.default_rng(3)
    points, weights = np.sort(rng.standard_normal((1000, 2))), uneven_weights(1000, rng)
    offsets = rng.normal(points - [-0.1, 0.1], 0.7)
    assert (np.diff(adjusted(points, offsets, weights)) > 0).all()
    assert (np.diff(least_squares(points, offsets, weights)) < 0).any()


@pytest.mark.parametrize("seed", range(20))
def test_any_sample_keeps_its_bounds_and_integers_and_is_hardly_widened(seed):
    rng = np.random.default_rng(seed)
    count, statistics = rng.choice([1, 10, 40, 300]), rng.choice([0, 1, 5, 80])
    points, weights = rng.standard_normal((count, 3)), uneven_weights(count, rng)
    offsets = rng.normal(points @ rng.standard_normal((3, statistics))) * 10 ** rng.uniform(-6, 6, statistics)
    offsets = np.column_stack([offsets, offsets[:, :1], np.ones(count)])  # one repeats another, and one never varies
    quantiles = from_probit(points)
    moved = adjust(quantiles, offsets, weights, np.array([True, False, False]))
    assert moved.min() > 0 and moved.max() < 1 and (moved[:, 0] == quantiles[:, 0]).all()
    assert (to_probit(moved).std(axis=0) <= 1.25 * points.std(axis=0)).all()
