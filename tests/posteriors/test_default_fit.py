"""Small fits with every default but the budget."""

import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from exact import case_config, errors
from scipy import stats
from support import DEFAULTS, KS_LIMIT, NOISE, ks_score, song_config

import songabc
from songabc.inference.learned.lessons import Lesson
from songabc.run import learner
from songabc.run.status import describe, status

pytestmark = pytest.mark.xdist_group("learning")  # so that the networks are compiled once
MISFIT, BLURRED, BUDGET = "The model does not reproduce", "The intervals are blurred", "The budget limits"


def warned(results, *titles):
    return [warning[: len(title)] for warning, title in zip(results.warnings, titles, strict=True)] == list(titles)


def table_of(config, name):
    return pd.read_csv(Path(config["output"]) / f"{name}.csv")


@pytest.fixture(scope="module")
def vague(tmp_path_factory):
    config = case_config("vague_normal", tmp_path_factory.mktemp("vague"), max_simulations=8000, report=True)
    songabc.fit(config)
    return config


def test_a_very_broad_prior_gives_the_exact_posterior(vague, tmp_path):
    results = songabc.load(vague["output"])
    shifts, widths = errors("vague_normal", results)
    assert np.abs(shifts).max() < 0.3 and widths.min() > 0.85 and widths.max() < 1.2
    assert (results.is_learned, results.epsilon, results.warnings) == (True, 0, [])
    assert results.posterior.simulations <= 8000
    control = songabc.fit(vague | {"sampler": "guided", "output": str(tmp_path), "report": False})
    assert errors("vague_normal", control)[1].max() > 1.5 and "widens the intervals" in control.kind


def test_every_way_of_reading_gives_the_learned_result_and_the_accepted_one_is_beside_it(vague):
    results, state = songabc.load(vague["output"]), status(Path(vague["output"]))
    with h5py.File(Path(vague["output"], "posterior.h5")) as file:
        assert file.attrs["result"] == state["result"] == "learned"
        spreads = [
            file["posterior/mu"][0].std(),
            file["particles/parameters"][:, 0].std(),
            results.draws(3000).mu.std(),
        ]
        np.testing.assert_equal(file["accepted/weight"][:], results.accepted.weight.to_numpy())
    np.testing.assert_allclose(spreads, 0.073, rtol=0.15)
    assert "passed its check" in describe(state) and state["simulations"] == results.posterior.simulations
    by_threshold = table_of(vague, "report/thresholds").query("parameter == 'mu'")
    np.testing.assert_allclose(by_threshold.iloc[0, 1:].astype(float), [0, *results.estimates.loc["mu"]])
    assert by_threshold.threshold.iloc[-1] == pytest.approx(results.accepted.distance.max())


def test_validation_tests_the_fit(vague):
    songabc.validate(vague | {"analyses": {"validation": 500, "trials": 60}})
    assert table_of(vague, "validation/test").verdict.tolist() == ["passed", "passed"]


def test_validation_fails_on_noise(toy):
    config = toy("uninformative", [0, 0, 0], analyses={"validation": 500}) | DEFAULTS
    assert "Validation failed" in songabc.validate(config).read_text()
    assert table_of(config, "validation/recovery").intervals.tolist() == ["only the prior's"]


def test_a_constraint_is_not_credited_to_the_data(tmp_path):
    results = songabc.fit(config := case_config("ordered_times", tmp_path, max_simulations=12_000, report=True))
    shifts, widths = errors("ordered_times", results)
    assert np.abs(shifts).max() < 0.3 and widths.min() > 0.85 and widths.max() < 1.2 and results.ess > 500
    assert table_of(config, "report/estimates")["the data say"].tolist() == ["much", *["little"] * 4]
    assert (np.diff(results.draws(2000).to_numpy()[:, 1:]) > 0).all()


def test_replicates_count_one_by_one_and_a_raised_budget_carries_on(tmp_path):
    with pytest.warns(songabc.SongabcWarning, match=BUDGET):
        short = songabc.fit(case_config("iid_populations", tmp_path, max_simulations=500))
    assert short.posterior.simulations <= 500 < short.posterior.verdict.more_simulations
    results = songabc.fit(case_config("iid_populations", tmp_path, max_simulations=5000))
    assert results.posterior.generations[: len(short.generations)] == short.posterior.generations
    assert results.is_learned and errors("iid_populations", results)[1].max() < 1.25
    assert results.posterior.simulations <= 5000


def test_data_outside_the_model_get_the_accepted_particles_and_a_warning(toy):
    config = toy("redundant", [1, 5, 7], priors={"mu": {"uniform": [-5, 5]}, "other": 0}) | DEFAULTS
    with pytest.warns(songabc.SongabcWarning):
        results = songabc.fit(config | {"max_simulations": 1500, "report": True})
    assert not results.is_learned and results.epsilon > 0 and warned(results, MISFIT, BLURRED)
    assert MISFIT in Path(config["output"], "report.html").read_text()


def test_a_wrong_likelihood_gets_more_simulations_and_is_then_set_aside(toy, monkeypatch):
    def overconfident(*arguments, call=learner.call):
        if isinstance(lesson := call(*arguments), Lesson):
            likelihood = replace(lesson.posterior.likelihood, whitening=2 * lesson.posterior.likelihood.whitening)
            return replace(lesson, posterior=replace(lesson.posterior, likelihood=likelihood), change=0.0)
        return lesson

    monkeypatch.setattr(learner, "call", overconfident)
    results = songabc.fit(toy() | DEFAULTS | {"max_simulations": 4000})
    assert "failed its check" in results.kind and warned(results, BLURRED, BUDGET)
    assert results.posterior.simulations > 3500
    assert ks_score(results.values[:, 0], results.weights, stats.norm(1, NOISE).cdf) < KS_LIMIT


def test_more_particles_a_threshold_and_lost_files_all_continue_a_default_fit(toy):
    config = toy() | DEFAULTS | {"max_simulations": 3000, "particles": 200}
    first, output = songabc.fit(config), Path(config["output"])
    for lost in ("learning", "analyses"):
        shutil.rmtree(output / lost)
    (output / "posterior.h5").unlink()
    assert songabc.fit(config).particles.equals(first.particles)
    more = songabc.fit(config | {"max_simulations": 3300, "particles": 500})
    assert len(more.weights) == 500 and (more.values[:200] == first.values).all()
    at_threshold = songabc.fit(config | {"max_simulations": None, "epsilon": 0.2})
    assert (at_threshold.epsilon, at_threshold.is_learned) == (0.2, False)


def test_a_song_model_learns_from_its_histories_and_replays_its_particles(tmp_path):
    priors = {"population_size": 130, "possible_types": 300, "demonstrator_sd": 1, "attractive_share": 0.6, "tutors": 4}
    config = song_config(tmp_path, settings={"years": 80}, priors=priors) | DEFAULTS
    results = songabc.fit(config | {"max_simulations": 800, "pilot": None, "report": True, "analyses": {"replays": 3}})
    with h5py.File(tmp_path / "output/generations/generation_01.h5") as file:
        assert file["attempts/time"][-1] == 80 and np.isnan(file["attempts/history"]).any()
    with h5py.File(tmp_path / "output/analyses/replays.h5") as file:
        shares = file["values"][:, 0] / np.nansum(file["values"][:, 0], axis=-1, keepdims=True)
    assert results.is_learned
    for entropy in np.nansum(shares * np.log2(shares), axis=-1):
        assert np.isclose(results.statistics.entropy.unstack(), entropy, rtol=1e-12).all(axis=1).any()


def test_a_statistic_without_noise_leaves_the_other_parameters_right(toy):
    priors = {"mu": {"uniform": [-5, 5]}, "other": {"uniform": [-1, 1]}}
    results = songabc.fit(toy("partly_exact", [1, 0.3], priors=priors) | DEFAULTS | {"max_simulations": 4000})
    assert results.is_learned and np.abs(results.particles.other - 0.3).max() < 1e-6
    assert results.particles.mu.std() == pytest.approx(NOISE, rel=0.2)


def test_a_model_with_endings_learns_from_them_all(tmp_path):
    stored = Path(__file__).parents[1] / "engine/format_3"
    config = {"data": str(stored / "observed.csv"), "model": f"{stored}/model.py:Branching", "priors": {"shift": 0}}
    results = songabc.fit(config | {"output": str(tmp_path), "max_simulations": 2000, "report": False})
    assert results.is_learned and ks_score(results.values[:, 0], results.weights, stats.norm(1, NOISE).cdf) < KS_LIMIT
    with h5py.File(tmp_path / "generations/generation_01.h5") as file:
        assert file["attempts/endings"].shape[1] == 4
