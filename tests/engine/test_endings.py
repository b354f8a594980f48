"""Choosing among a simulation's endings saves simulations and leaves the posterior as it was."""

from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import EXAMPLE_TABLE, KS_LIMIT, NOISE, abc_posterior_cdf, ks_score, song_config

import songabc
from songabc.inference.endings import choose
from songabc.inference.guided import guided_plan
from songabc.inference.weights import log_weights, normalise
from songabc.models.loading import load_model
from songabc.models.protocol import Inputs
from songabc.run import planning
from songabc.study import Study

EXACT = abc_posterior_cdf(1.0, 0.2)


def branching(toy, **changes):
    return toy("Branching", **{"sampler": "guided", "projection": "sum", "epsilon": 0.2, "particles": 1000, **changes})


def without_endings(monkeypatch):
    monkeypatch.setattr(Study, "header_for", lambda study, _: study.header)


class Coin:
    def __init__(self, value):
        self.random = lambda: value


@settings(derandomize=True)
@given(st.lists(st.sampled_from([0.1, 0.5, 2.0, np.nan]), min_size=1, max_size=30), st.floats(1, 100))
def test_a_choice_keeps_the_expected_weight_of_either_outcome(distances, favour):
    distances, coins = np.array(distances), (np.arange(1000) + 0.5) / 1000
    rows, weights = np.transpose([choose(distances, 1, favour, Coin(coin)) for coin in coins])
    won, share = distances[rows.astype(int)] < 1, (distances < 1).mean()
    assert won.mean() == pytest.approx(min(share * favour, 1), abs=1e-3)
    assert (weights * won).mean() == pytest.approx(share, abs=1e-3)


@pytest.mark.parametrize("given_settings", [{}, {"preview_bias": 0}, {"preview_bias": 1.5}, {"failing": 0.2}], ids=str)
def test_endings_give_the_exact_posterior_for_few_simulations(toy, given_settings):
    results = songabc.fit(branching(toy, settings=given_settings))
    records = results.posterior.particles.records
    assert ks_score(results.values[:, 0], results.weights, EXACT) < KS_LIMIT
    assert ks_score(results.values[:, 0], results.weights, abc_posterior_cdf(1.15, 0.2)) > KS_LIMIT
    # Without endings the best possible guide needs 6.5 simulations for each effective sample.
    assert results.posterior.result.finished < 3 * results.ess
    chosen = np.take_along_axis(records["endings"], records["chosen_ending"][:, None, :, None], axis=1)[:, 0]
    np.testing.assert_array_equal(chosen, records["statistics"])
    assert (np.abs(chosen.sum(axis=(1, 2)) - 1) < 0.2).all()


@pytest.mark.parametrize("error", [-3, 3])
def test_a_wrong_forecast_of_the_weights_is_paid_for(toy, monkeypatch, error):
    def misled(*arguments):
        plan = guided_plan(*arguments)
        return replace(plan, log_usual_weight=plan.log_usual_weight + error)

    monkeypatch.setattr(planning, "guided_plan", misled)
    results = songabc.fit(branching(toy, epsilon=[1.5, 0.2], particles=3000))
    records = results.posterior.particles.records
    assert ks_score(results.values[:, 0], results.weights, EXACT) < KS_LIMIT
    if error < 0:
        assert ks_score(results.values[:, 0], normalise(log_weights(records)), EXACT) > KS_LIMIT


def test_the_chosen_statistics_are_as_a_plain_simulation_would_give_them(toy):
    """With a flat prior, the noise of accepted simulations is the model's own; the nearest ending's would be less."""
    results = songabc.fit(branching(toy, epsilon=[2, 1], particles=2000))
    records = results.posterior.particles.records
    total = records["statistics"].sum(axis=(1, 2))
    assert ks_score(total, results.weights, stats.uniform(0, 2).cdf) < KS_LIMIT
    assert ks_score(total - results.values[:, 0], results.weights, stats.norm(0, NOISE).cdf) < KS_LIMIT
    assert ks_score(total, np.full(2000, 1 / 2000), stats.uniform(0.15, 1.7).cdf) > KS_LIMIT


def test_endings_do_not_change_the_threshold_that_a_run_chooses(toy, monkeypatch):
    chosen = songabc.fit(branching(toy, epsilon=None, particles=300))
    without_endings(monkeypatch)
    plain = songabc.fit(branching(toy, epsilon=None, particles=300, name="plain"))
    assert chosen.epsilon == pytest.approx(plain.epsilon, rel=0.5)
    assert chosen.posterior.result.finished < plain.posterior.result.finished / 3


@pytest.mark.parametrize("given_settings", [{}, {"preview_bias": 0}], ids=str)
def test_a_run_begun_without_endings_goes_on_with_them(toy, monkeypatch, given_settings):
    config = branching(toy, epsilon=[1, 0.3], particles=400, settings=given_settings)
    with monkeypatch.context() as patch:
        without_endings(patch)
        assert len(songabc.fit(config | {"max_simulations": 3000}).weights) < 400
    assert songabc.fit(config).posterior.header.endings == 1  # a generation is finished as it began
    results = songabc.fit(config | {"epsilon": [1, 0.3, 0.2]})
    assert results.posterior.header.endings == 12
    assert ks_score(results.values[:, 0], results.weights, EXACT) < KS_LIMIT


@pytest.mark.parametrize("given_settings", [{}, {"preview_bias": 0}], ids=str)
def test_a_budget_is_spent_without_endings(toy, given_settings):
    results = songabc.fit(branching(toy, epsilon=None, particles=200, max_simulations=4000, settings=given_settings))
    assert results.posterior.header.endings == 1
    assert ks_score(results.values[:, 0], results.weights, abc_posterior_cdf(1.0, results.epsilon)) < KS_LIMIT


def test_a_wrong_number_of_endings_is_named(toy):
    with pytest.raises(songabc.SongabcError, match="returned 5 rows, but its `endings` is 12"):
        songabc.fit(branching(toy, settings={"returned": 5}))


def song_model(name, years, **values):
    model = load_model(name, Inputs(EXAMPLE_TABLE, settings={"years": years}))
    return model, {parameter.column: values.get(parameter.name, parameter.typical) for parameter in model.parameters}


@pytest.mark.parametrize("name", ["conformity", "attrition"])
def test_a_song_models_first_ending_is_its_plain_simulation_and_the_others_differ(name):
    model, parameters = song_model(name, 1200, population_size=200)
    previews, endings = map(np.array, model.simulate_endings(parameters, np.random.default_rng(1)))
    preview, plain = model.simulate_in_stages(parameters, np.random.default_rng(1))
    np.testing.assert_array_equal([previews[-1], endings[0]], [preview, plain])
    assert len(np.unique(endings.reshape(-1, endings.shape[-1]), axis=0)) == model.endings * len(model.populations)


def test_every_song_ending_is_distributed_as_a_plain_simulation():
    """At 80 years the statistics still drift, so an ending of another age would show."""

    def simulated(years, seed, ending=None):
        (model, parameters), rng = song_model("conformity", years, population_size=400), np.random.default_rng(seed)
        if ending is None:
            return np.array([model.simulate(parameters, rng) for _ in range(600)])
        return np.array([next(model.simulate_endings(parameters, rng))[ending] for _ in range(600)])

    last = simulated(80, 1, ending=-1)
    same, older = (stats.ttest_ind(last, simulated(years, 2)).pvalue.min() for years in (80, 84))
    assert same > 1e-3 > older


def test_the_report_replays_the_chosen_endings(tmp_path):
    priors = {"population_size": 200, "tutors": 5}
    config = song_config(tmp_path, sampler="guided", settings={"years": 200}, priors=priors, report=True)
    records = songabc.fit(config | {"projection": "published"}).posterior.particles.records
    assert len(np.unique(records["chosen_ending"])) == 5
    assert "branched into 5 endings" in (Path(config["output"]) / "report.html").read_text()
    with h5py.File(Path(config["output"]) / "analyses/replays.h5") as file:
        shares = file["values"][:, 0] / np.nansum(file["values"][:, 0], axis=-1, keepdims=True)
    for entropy in np.nansum(shares * np.log2(shares), axis=-1):
        assert np.isclose(records["statistics"][..., 6], entropy, rtol=1e-12).all(axis=1).any()
