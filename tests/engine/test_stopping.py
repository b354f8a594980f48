"""Budgets, unreachable thresholds and failing models."""

import pytest
from support import KS_LIMIT, abc_posterior_cdf, assert_same_results, ks_score

import songabc
from songabc.errors import SongabcError


def simulations(results):
    return sum(summary.simulations for summary in results.posterior.generations)


@pytest.mark.parametrize("budget", [300, 777, 2500])
@pytest.mark.parametrize("epsilon", [[3, 1, 0.3, 0.01], 0.001, None])
@pytest.mark.parametrize("sampler", ["guided", "paper"])
def test_the_budget_is_never_exceeded(toy, budget, epsilon, sampler):
    results = songabc.fit(toy(epsilon=epsilon, max_simulations=budget, sampler=sampler))
    assert budget / 2 < simulations(results) <= budget
    assert results.posterior.finish.reached == (epsilon is None)


def test_an_unreachable_threshold_ends_with_the_last_generation(toy):
    results = songabc.fit(toy(observed=[9], epsilon=[5, 0.1], min_acceptance=0.002))
    assert (results.epsilon, len(results.weights)) == (5, 100)
    assert "Threshold 0.1 was not reached" in results.posterior.finish.message


def test_an_unreachable_first_threshold_says_what_to_do(toy):
    with pytest.raises(SongabcError, match=r"no posterior.*larger threshold"):
        songabc.fit(toy(observed=[9], epsilon=[0.1], min_acceptance=0.002))


def test_an_unreachable_threshold_can_be_replaced(toy):
    songabc.fit(toy(observed=[9], epsilon=[5, 0.1], min_acceptance=0.002))
    results = songabc.fit(toy(observed=[9], epsilon=[5, 4]))
    assert (results.epsilon, results.posterior.finish.reached) == (4, True)


def test_appending_a_threshold_continues_the_run(toy):
    whole, continued = toy(epsilon=[2, 0.5, 0.2], name="whole"), toy(epsilon=[2, 0.5, 0.2])
    songabc.fit(whole)
    before = songabc.fit(toy(epsilon=[2, 0.5])).posterior.generations
    assert songabc.fit(continued).posterior.generations[:2] == before
    assert_same_results(whole, continued)


def test_raising_the_budget_fills_the_empty_slots(toy):
    whole = songabc.fit(toy(epsilon=[2, 0.1], name="whole"))
    assert len(songabc.fit(toy(epsilon=[2, 0.1], max_simulations=1500)).weights) < 100
    continued = songabc.fit(toy(epsilon=[2, 0.1], max_simulations=100_000))
    assert continued.particles.equals(whole.particles)
    assert simulations(continued) == simulations(whole)


def test_exact_matches_end_a_run_that_chooses_its_thresholds(toy):
    results = songabc.fit(toy("binomial", [3], priors={"trials": 5, "chance": {"uniform": [0, 1]}}, epsilon=None))
    assert "matches the data exactly" in results.posterior.finish.message


def test_nan_counts_as_rejected_and_is_reported(toy):
    results = songabc.fit(toy("nan_above_one"))
    assert results.values.max() <= 1
    first = results.posterior.generations[0]
    assert first.not_finite / first.attempts == pytest.approx(0.4, abs=0.1)


@pytest.mark.parametrize("epsilon", [[1], None])
@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("always_nan", r"returned NaN.*'mu': "),
        ("raises", r"(?s)'mu': .*Traceback.*toys\.py.*the model's own fault"),
        ("wrong_length", "returned 2 statistics, but the data have 1"),
    ],
)
def test_a_broken_model_stops_the_run(toy, function, message, epsilon):
    with pytest.raises(SongabcError, match=message):
        songabc.fit(toy(function, epsilon=epsilon))


def assert_right(results, particles):
    assert len(results.weights) == particles
    assert ks_score(results.values[:, 0], results.weights, abc_posterior_cdf(1.0, results.epsilon)) < KS_LIMIT
    assert ks_score(results.values[:, 0], results.weights, abc_posterior_cdf(1.4, results.epsilon)) > KS_LIMIT


@pytest.mark.parametrize("sampler", ["guided", "paper"])
@pytest.mark.parametrize("epsilon", [[2, 0.5], 0.5])
def test_raising_particles_adds_to_those_that_there_are(toy, sampler, epsilon):
    before = songabc.fit(toy(sampler=sampler, epsilon=epsilon))
    after = songabc.fit(toy(sampler=sampler, epsilon=epsilon, particles=1000))
    assert_right(after, 1000)
    assert (after.values[:100] == before.values).all()
    assert len(after.generations) == len(before.generations)


@pytest.mark.parametrize("asked", [{"particles": 1000}, {"max_simulations": None}], ids=str)
def test_the_few_particles_of_a_budget_do_not_pass_for_more(toy, asked):
    config = toy(sampler="guided", epsilon=None, particles=None, max_simulations=6000)
    assert len(songabc.fit(config).weights) == 100
    assert_right(songabc.fit(config | asked), 1000)


def test_a_budget_that_cannot_pay_for_more_particles_says_so(toy):
    songabc.fit(toy(max_simulations=1500))
    finish = songabc.fit(toy(max_simulations=1500, particles=1000)).posterior.finish
    assert not finish.reached and "does not allow 1000 particles" in finish.message


def test_a_raised_budget_is_spent(toy):
    config = toy(sampler="guided", epsilon=None, particles=None, max_simulations=5000)
    songabc.fit(config)
    results = songabc.fit(config | {"max_simulations": 12_000})
    assert 11_500 < simulations(results) <= 12_000
    assert_right(results, 200)
