"""The report's numbers, against known answers."""

import numpy as np
import pytest

from songabc.inference.diagnostics import correlations, narrowing, predictive_check
from songabc.inference.validation import Validation, leave_one_out
from songabc.models.culture import traditions


@pytest.mark.parametrize("distribution", ["normal", "exponential", "poisson"])
def test_misfits_are_rare_among_many_statistics_unless_there_is_one(distribution):
    rng, weights = np.random.default_rng(1), np.full(200, 1 / 200)
    alarms = naive_alarms = found = 0
    for _ in range(100):
        values = getattr(rng, distribution)(size=(201, 12, 13)).astype(float)
        check = predictive_check(values[1:], weights, values[0])
        alarms += check.misfit.any() or check.joint_misfit.any()
        naive_alarms += ((check.observed < check.lower) | (check.observed > check.upper)).any()
        values[0, 4, 7] = 16
        found += predictive_check(values[1:], weights, values[0]).misfit[4, 7]
    assert alarms <= 5 and found == 100
    assert naive_alarms > 70  # control: 95% intervals alone


def test_opposite_misfits_do_not_cancel_and_constants_are_checked():
    simulated = np.random.default_rng(1).normal(size=(300, 2, 3))
    simulated[:, :, 1:] = 0.1
    check = predictive_check(simulated, np.full(300, 1 / 300), np.array([[6, 0.1, 0.1], [-6, 0.1, 0.2]]))
    assert check.misfit.tolist() == [[True, False, False], [True, False, True]]


def test_an_impossible_combination_of_possible_statistics_is_a_misfit():
    rng = np.random.default_rng(1)
    simulated = rng.normal(rng.normal(size=(300, 2, 1)), 0.1, size=(300, 2, 2))
    check = predictive_check(simulated, np.full(300, 1 / 300), np.array([[1.0, 1.0], [1.0, -1.0]]))
    assert check.joint_misfit.tolist() == [False, True] and not check.misfit.any()


def test_narrowing_and_correlations_use_the_weights():
    quantiles = np.random.default_rng(1).random((40_000, 3))
    kept = (quantiles[:, 0] < 0.25) & (quantiles[:, 1] < quantiles[:, 2])
    assert narrowing(quantiles, kept / kept.sum())[0] == pytest.approx(0.75, abs=0.01)
    assert correlations(quantiles, kept / kept.sum())[1, 2] == pytest.approx(0.5, abs=0.04)
    assert narrowing(quantiles, np.full(len(kept), 1 / len(kept)))[0] < 0.01


@pytest.mark.parametrize("components", [1, 10])
def test_leave_one_out_recovers_only_what_the_statistics_hold(components):
    rng = np.random.default_rng(1)
    quantiles = rng.random((4000, 2))
    points = np.pad(rng.normal(quantiles[:, :1], 0.05), [(0, 0), (0, components - 1)])
    found = leave_one_out(quantiles, points)
    assert found.explained[0] > 0.96 and abs(found.explained[1]) < 0.06
    for level in (0.5, 0.95):
        np.testing.assert_allclose(found.coverage(level), level, atol=0.02)
    np.testing.assert_allclose(found.rank_shares(), 0.1, atol=0.015)
    too_narrow = np.clip(2 * found.ranks - found.accepted // 2, 0, found.accepted)  # control
    assert Validation(quantiles, found.estimates, too_narrow, found.accepted).coverage(0.95).max() < 0.6


def test_a_simulation_is_never_its_own_neighbour():
    quantiles = np.linspace(0, 1, 100)[:, None]
    assert leave_one_out(quantiles, quantiles).estimates[0] == pytest.approx(quantiles[10])  # the middle of 1 to 19
    assert leave_one_out(quantiles, np.zeros((100, 1))).ranks.max() <= 19


def test_the_three_figures_of_ages_and_the_frequency_distribution():
    singers, ages = np.array([[1, 1, 2, 6, np.nan]]), np.array([[3, 500, 20, 900, np.nan]])
    assert [value.item() for value in traditions.age_summaries(singers, ages, 1000).values()] == [900, 25, 60]
    assert len(traditions.age_summaries(singers, ages, 500)) == 1  # the others could only be 0
    assert traditions.share_with_at_least(singers, np.array([1, 2, 3, 7])).tolist() == [[1, 0.5, 0.25, 0]]
