"""What users of ABC commonly suffer from, with either sampler."""

import numpy as np
import pytest
from scipy import stats
from support import KS_LIMIT, abc_posterior_cdf, ks_score

import songabc
from songabc.config import SAMPLERS

pytestmark = pytest.mark.parametrize("sampler", SAMPLERS)


def test_rescaling_changes_nothing_but_the_units(toy, sampler):
    def fit(unit):
        priors = {"mu": {"uniform": [-5 * unit, 5 * unit]}, "rate": {"log_uniform": [0.01 * unit, 100 * unit]}}
        config = toy("scaled", [1, 0], priors=priors, settings={"unit": unit}, name=str(unit), sampler=sampler)
        return songabc.fit(config | {"epsilon": 0.8, "projection": None, "pilot": 300})

    plain = fit(1.0)
    for unit in (1e9, 1e-9):
        rescaled = fit(unit)
        np.testing.assert_allclose(rescaled.values / unit, plain.values, rtol=1e-4, atol=1e-6)
        np.testing.assert_allclose(rescaled.weights, plain.weights, rtol=1e-4)


@pytest.mark.parametrize("chance", [0.4, {"uniform": [0, 1]}], ids=["integer", "mixed"])
def test_integer_and_mixed_priors_match_enumeration(toy, sampler, chance):
    priors = {"trials": {"integer": [1, 12]}, "chance": chance}
    results = songabc.fit(toy("binomial", [3], priors=priors, epsilon=0.5, particles=1500, sampler=sampler))
    trials = np.arange(1, 13)
    exact = stats.binom.pmf(3, trials, 0.4) if chance == 0.4 else (trials >= 3) / (trials + 1)
    found = results.particles.groupby("trials").weight.sum().reindex(trials, fill_value=0).to_numpy()

    def score(expected):
        return np.abs(np.cumsum(found - expected / expected.sum())).max() * np.sqrt(results.ess)

    assert score(exact) < KS_LIMIT < score(1.0 * (trials >= 3))


def test_an_integer_that_the_data_fix_does_not_stall(toy, sampler):
    priors = {"trials": {"integer": [1, 50]}, "chance": 1}
    results = songabc.fit(toy("binomial", [7], priors=priors, epsilon=None, sampler=sampler))
    assert set(results.particles.trials) == set(results.draws(200).trials) == {7}


def test_fifty_populations_do_not_stall(toy, sampler):
    results = songabc.fit(
        toy("ManyPopulations", priors={}, projection="sum", epsilon=0.3, particles=400, sampler=sampler)
    )
    assert results.ess > 150
    assert sum(summary.simulations for summary in results.posterior.generations) < 10_000
    assert ks_score(results.values[:, 0], results.weights, abc_posterior_cdf(1.0, 0.3)) < KS_LIMIT


@pytest.mark.parametrize("projection", ["auto", "pls"])
def test_constant_and_collinear_parameters_and_statistics(toy, sampler, projection):
    priors = {"mu": {"uniform": [-5, 5]}, "other": {"uniform": [-5, 5]}, "constant": 3}
    config = toy("redundant", [1, 2, 7], priors=priors, epsilon=0.1, particles=300, pilot=300, sampler=sampler)
    results = songabc.fit(config | {"projection": projection})
    totals = results.particles.mu + results.particles.other
    assert ks_score(totals.to_numpy(), results.weights, stats.norm(1, 0.55).cdf) < KS_LIMIT
    assert np.ptp(results.particles.mu) > 7


def test_the_slow_mode_keeps_half_the_weight(toy, sampler):
    results = songabc.fit(toy("two_modes", [2], epsilon=[1.5, 0.4], particles=400, sampler=sampler))
    assert results.weights[results.values[:, 0] < 0].sum() == pytest.approx(0.5, abs=1.5 / np.sqrt(results.ess))


def test_an_unreachable_target_ends_with_a_full_generation(toy, sampler):
    results = songabc.fit(toy(observed=[9], epsilon=0.1, min_acceptance=0.01, sampler=sampler))
    assert "Threshold 0.1 was not reached" in results.posterior.finish.message
    assert len(results.weights) >= 25
    assert results.values.min() > 3
