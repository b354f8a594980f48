"""The guided sampler is exact however badly it is guided, and cheap when it is guided well."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support import KS_LIMIT, abc_posterior_cdf, ks_score

import songabc
from songabc.inference.guided import guided_plan
from songabc.inference.networks import Logistic
from songabc.inference.weights import normalise
from songabc.models.simulator import Simulator
from songabc.run import planning

EXACT = abc_posterior_cdf(1.0, 0.2)


def guided(toy, *arguments, **changes):
    return toy(*arguments, **{"sampler": "guided", "epsilon": 0.2, "particles": 1000, **changes})


def test_guided_is_the_default(toy):
    assert songabc.fit(toy(sampler=None, epsilon=[2])).posterior.header.identity["sampler"] == "guided"


def test_a_wrong_guide_still_gives_the_right_posterior(toy, monkeypatch):
    def misled(history, target, *rest):
        plan = guided_plan(history, replace(target, observed=target.observed + 0.8), *rest)
        return replace(plan, target=target)

    monkeypatch.setattr(planning, "guided_plan", misled)
    results = songabc.fit(guided(toy, epsilon=[1.5, 0.2], particles=3000))
    values, records = results.values[:, 0], results.posterior.particles.records
    assert ks_score(values, results.weights, EXACT) < KS_LIMIT
    assert ks_score(values, np.full(3000, 1 / 3000), EXACT) > KS_LIMIT
    assert np.ptp(records["screen_chance"]) > 0.5


def test_a_perverse_screen_is_paid_for_in_the_weights(toy, monkeypatch):
    def perverse(*arguments):
        plan = guided_plan(*arguments)
        prefers_misses = Logistic(np.array([0, 4.0, 0, 0, 0, 0, 0]), -8.0)
        screen = replace(plan.screen, acceptance=prefers_misses, log_doubt=-50, log_scale=-3, floor=0.1)
        return replace(plan, screen=screen)

    monkeypatch.setattr(planning, "guided_plan", perverse)
    results = songabc.fit(guided(toy, epsilon=[1.5, 0.2], particles=1500))
    assert ks_score(results.values[:, 0], results.weights, EXACT) < KS_LIMIT
    unpaid = normalise(-results.posterior.particles.records["log_proposal"])
    assert ks_score(results.values[:, 0], unpaid, EXACT) > KS_LIMIT


@pytest.mark.parametrize("kind", ["good", "shifted", "mirrored", "constant", "noise_or_nan"])
def test_any_preview_gives_the_right_posterior(toy, kind):
    results = songabc.fit(guided(toy, "with_preview", settings={"kind": kind}))
    records = results.posterior.particles.records
    assert results.ess > 150
    assert np.sqrt(np.cov(results.values[:, 0], aweights=results.weights)) == pytest.approx(0.513, rel=0.12)
    assert records["finished"].all() and (np.abs(records["statistics"] - 1) < 0.2).all()
    assert ks_score(results.values[:, 0], results.weights, EXACT) < KS_LIMIT
    assert ks_score(results.values[:, 0], results.weights, abc_posterior_cdf(1.25, 0.2)) > KS_LIMIT


def test_costly_simulations_are_made_less_often_and_weigh_more(toy, monkeypatch):
    monkeypatch.setattr(songabc.Model, "cost", lambda _, parameters: np.exp(3 * parameters["mu"]))
    results = songabc.fit(guided(toy, epsilon=[1.5, 0.2]))
    assert results.values.mean() < 0.95  # without a cost, 1 within 0.015
    assert ks_score(results.values[:, 0], results.weights, EXACT) < KS_LIMIT


def test_a_good_preview_saves_full_simulations(toy):
    result = songabc.fit(guided(toy, "with_preview", settings={"kind": "good"})).posterior.result
    assert result.finished < 0.7 * result.attempts


def test_a_perverse_gate_is_paid_for_in_the_weights(toy, monkeypatch):
    monkeypatch.setattr("songabc.inference.plan.Plan.gate_chance", lambda _, __, preview: 0.2 if preview > 1 else 1.0)
    monkeypatch.setattr("songabc.study.Simulator", lambda model, is_users_code: Simulator(model, False))  # run it here
    results = songabc.fit(guided(toy, "with_preview", settings={"kind": "good"}, epsilon=[1]))
    cdf = abc_posterior_cdf(1.0, 1)
    assert ks_score(results.values[:, 0], results.weights, cdf) < KS_LIMIT
    assert ks_score(results.values[:, 0], np.full(1000, 1e-3), cdf) > KS_LIMIT


def test_the_result_is_never_a_preview(toy):
    config = guided(toy, "with_preview", [7], settings={"kind": "shifted"}, particles=100, max_simulations=2000)
    results = songabc.fit(config | {"epsilon": 0.01})
    assert not results.posterior.finish.reached
    assert results.posterior.particles.records["finished"].all()


def test_a_budget_alone_is_spent_on_the_nearest_simulations(toy):
    results = songabc.fit(guided(toy, epsilon=None, particles=400, max_simulations=8000))
    assert 7600 <= sum(summary.simulations for summary in results.posterior.generations) <= 8000
    assert len(results.weights) == 400
    assert ks_score(results.values[:, 0], results.weights, abc_posterior_cdf(1.0, results.epsilon)) < KS_LIMIT


def test_the_default_projection_ignores_useless_statistics(toy):
    config = guided(toy, "among_junk", [1e-9, 2e9, 0, 0, -1e9, 40], epsilon=None, particles=400, pilot=600)
    results = songabc.fit(config | {"projection": None})
    assert ks_score(results.values[:, 0], results.weights, stats.norm(1, 0.5).cdf) < KS_LIMIT
    unscaled = songabc.fit(config | {"output": config["output"] + "_control"})
    assert ks_score(unscaled.values[:, 0], unscaled.weights, stats.norm(1, 0.5).cdf) > KS_LIMIT


def test_the_default_projection_learns_what_no_linear_one_can(toy, tmp_path):
    observed = stats.norm.ppf((np.arange(8) + 0.5) / 8, scale=3)
    config = guided(toy, "spread_only", observed, priors={"sd": {"log_uniform": [0.1, 10]}}, epsilon=None)
    variance = stats.invgamma(4, scale=np.square(observed).sum() / 2)
    exact = np.sqrt(variance.ppf([0.5, 0.025, 0.975]))

    def error(projection):
        results = songabc.fit(config | {"projection": projection, "particles": 200, "output": tmp_path / projection})
        return np.abs(np.log(results.intervals()[:, 0] / exact)).max()

    # A learned summary is close to sufficient, not exactly so.
    assert error("auto") < 0.3
    with pytest.raises(songabc.SongabcError, match="would be noise"):
        error("pls")


def test_regression_adjustment_removes_a_wide_thresholds_blur(toy):
    config = guided(toy, priors={"mu": {"scipy.norm": [0, 3]}}, epsilon=[2])
    exact = stats.norm(9 / 9.25, np.sqrt(9 * 0.25 / 9.25)).cdf
    plain, adjusted = songabc.fit(config), songabc.fit(config | {"adjustment": "local_linear"})
    assert ks_score(adjusted.values[:, 0], adjusted.weights, exact) < KS_LIMIT
    assert ks_score(plain.values[:, 0], plain.weights, exact) > KS_LIMIT
