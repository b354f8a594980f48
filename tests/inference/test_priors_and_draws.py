import numpy as np
import pytest
from scipy import stats

from songabc.inference.priors import parse_prior
from songabc.inference.smoothing import smoothed_draws
from songabc.inference.steps import Steps, step_edges
from songabc.inference.weights import effective_sample_size, normalise, systematic_resample


@pytest.mark.parametrize(
    ("written", "exact"),
    [
        ({"uniform": [-2, 3]}, stats.uniform(-2, 5)),
        ({"log_uniform": ["1e-4", 0.3]}, stats.loguniform(1e-4, 0.3)),
        ({"integer": [2, 6]}, stats.randint(2, 7)),
        ({"scipy.gamma": {"a": 2, "scale": 3}}, stats.gamma(2, scale=3)),
        ({"scipy.poisson": [4]}, stats.poisson(4)),
    ],
)
def test_priors_match_scipy_and_survive_being_stored(written, exact):
    prior, quantiles = parse_prior(written, "x"), np.random.default_rng(0).random(500)
    np.testing.assert_allclose(prior.value_at(quantiles), exact.ppf(quantiles))
    assert parse_prior(prior.as_config(), "x") == prior


def test_weights_far_below_the_smallest_float():
    weights = normalise(np.log([1, 1, 2]) - 5000)
    np.testing.assert_allclose(weights, [0.25, 0.25, 0.5])
    assert effective_sample_size(weights) == pytest.approx(16 / 6)


@pytest.mark.parametrize("seed", range(20))
def test_systematic_resampling_is_within_one_of_each_expected_count(seed):
    rng = np.random.default_rng(seed)
    weights = rng.dirichlet(np.full(50, 0.3))
    counts = np.bincount(systematic_resample(weights, 333, rng), minlength=50)
    assert np.abs(counts - 333 * weights).max() < 1


def test_smoothing_keeps_bounds_weights_and_separate_modes():
    rng = np.random.default_rng(1)
    modes = np.where(np.arange(1000) < 500, 0.2, 0.8) + rng.normal(0, 0.01, 1000)
    piled = rng.beta(1, 20, 1000)
    draws = smoothed_draws(
        np.column_stack([modes, piled]), np.repeat([3, 1], 500) / 2000, np.zeros(2, bool), 20_000, rng
    )
    assert len(np.unique(draws[:, 0])) == 20_000
    assert np.mean(draws[:, 0] < 0.5) == pytest.approx(0.75, abs=0.01)
    assert np.mean(np.abs(draws[:, 0] - 0.5) < 0.15) < 0.002
    assert draws.min() > 0
    assert stats.kstest(draws[:, 1], stats.beta(1, 20).cdf).statistic < 0.05


@pytest.mark.parametrize(
    ("written", "rounded", "count"),
    [({"integer": [2, 10]}, False, 9), ({"log_uniform": [2.5, 50]}, True, 48), ({"scipy.binom": [4, 0.5]}, False, 5)],
)
def test_a_step_is_shown_as_one_point_with_its_own_value(written, rounded, count):
    prior, quantiles = parse_prior(written, "x"), np.random.default_rng(1).random((5000, 2))
    smooth = step_edges(parse_prior({"uniform": [0, 5]}, "y"), rounded=False)
    middles = Steps((step_edges(prior, rounded), smooth)).middles(quantiles)
    assert len(np.unique(middles[:, 0])) == count and (middles[:, 1] == quantiles[:, 1]).all()
    before, after = (np.round(prior.value_at(each[:, 0])) for each in (quantiles, middles))
    assert (before == after).mean() > 0.995  # the edges lie on a grid


def test_one_heavy_particle_does_not_blur_the_rest():
    rng = np.random.default_rng(1)
    for _ in range(4):
        angles, radii = rng.uniform(0, np.pi, 400), np.append(rng.normal(0.2, 0.01, 399), 0.35)
        quantiles = 0.5 + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        weights = np.append(np.full(399, 0.95 / 399), 0.05)
        draws = smoothed_draws(quantiles, weights, np.zeros(2, bool), 2000, rng)
        on_the_ring = np.abs(np.linalg.norm(draws - 0.5, axis=1) - 0.2) < 0.02
        assert on_the_ring.mean() == pytest.approx(weights @ (np.abs(radii - 0.2) < 0.02), abs=0.06)
