"""The engine against posteriors that are known exactly, each beside a control that must fail."""

import numpy as np
import pytest
from scipy import stats
from support import KS_LIMIT, NOISE, abc_posterior_cdf, ks_score

import songabc
from songabc.config import SAMPLERS

pytestmark = pytest.mark.parametrize("sampler", SAMPLERS)


def assert_matches_only_with_weights(results, cdf):
    values = results.values[:, 0]
    assert results.ess > len(values) / 3
    assert ks_score(values, results.weights, cdf) < KS_LIMIT
    assert ks_score(values, np.full(len(values), 1 / len(values)), cdf) > KS_LIMIT


def test_conjugate_normal(toy, sampler):
    config = toy(priors={"mu": {"scipy.norm": [0, 1]}}, epsilon=[1, 0.3, 0.1], particles=3000, sampler=sampler)
    variance = 1 / (1 + 1 / NOISE**2)
    exact = stats.norm(variance * 1.0 / NOISE**2, np.sqrt(variance))
    assert_matches_only_with_weights(songabc.fit(config), exact.cdf)


def test_posterior_piled_against_a_bound(toy, sampler):
    config = toy(observed=[-0.3], priors={"mu": {"uniform": [0, 5]}}, epsilon=[0.3, 0.2], sampler=sampler)
    results = songabc.fit(config | {"particles": 3000})
    assert results.values.min() > 0
    assert_matches_only_with_weights(results, abc_posterior_cdf(-0.3, 0.2, stats.uniform(0, 5)))


def test_log_uniform_prior_with_a_target_threshold(toy, sampler):
    config = toy(priors={"mu": {"log_uniform": [0.01, 100]}}, epsilon=0.3, particles=2000, sampler=sampler)
    results = songabc.fit(config)
    assert results.epsilon == 0.3
    assert_matches_only_with_weights(results, abc_posterior_cdf(1.0, 0.3, stats.loguniform(0.01, 100)))


def test_thresholds_chosen_by_the_run(toy, sampler):
    results = songabc.fit(toy(epsilon=None, particles=1000, min_acceptance=0.1, sampler=sampler))
    assert results.epsilon < NOISE
    cdf = abc_posterior_cdf(1.0, results.epsilon)
    assert ks_score(results.values[:, 0], results.weights, cdf) < KS_LIMIT
    assert ks_score(results.values[:, 0], results.weights, stats.norm(1.2, NOISE).cdf) > KS_LIMIT


def test_a_generation_cut_short_by_the_budget_is_a_valid_sample(toy, sampler):
    results = songabc.fit(
        toy(epsilon=[2, 0.1], particles=2000, max_simulations=25_000 if sampler == "paper" else 20_000, sampler=sampler)
    )
    assert results.epsilon == 0.1
    assert 500 <= len(results.weights) < 2000
    cdf = abc_posterior_cdf(1.0, 0.1)
    assert ks_score(results.values[:, 0], results.weights, cdf) < KS_LIMIT
    assert ks_score(results.values[:, 0], results.weights, stats.norm(1.2, NOISE).cdf) > KS_LIMIT
