"""Comparing models, against exact probabilities."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rivals
import xarray
from scipy import special, stats
from support import EXAMPLE_TABLE

import songabc
from songabc.cli import main
from songabc.config import members, parse_config
from songabc.errors import SongabcError
from songabc.inference.choice.evidence import Candidate, weigh
from songabc.inference.choice.reliability import confusion, halving_gains, reliability
from songabc.inference.learned.accepted import Generation
from songabc.inference.learned.regions import fit_region
from songabc.inference.priors import natural_values
from songabc.inference.proposals import PriorProposal
from songabc.run import learner
from songabc.study import open_study

pytestmark = pytest.mark.xdist_group("comparison")


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    config, exact = rivals.counts(tmp_path_factory.mktemp("counts"), max_simulations=8000, report=True)
    return config, songabc.fit(config), exact


def inspected(config, capsys):
    capsys.readouterr()
    main(["inspect", config["output"], "--json"])
    return json.loads(capsys.readouterr().out)


def test_probabilities_are_the_exact_ones(compared, capsys):
    config, comparison, exact = compared
    state = inspected(config, capsys)
    assert state["model_probabilities"] == pytest.approx(dict(zip(config["models"], exact, strict=True)), abs=0.03)
    assert 0 < state["errors"]["poisson"] < 0.03 and state["warnings"] == [] and state["models"]["poisson"]["complete"]
    factor, error = comparison.log_bayes_factors["geometric"]
    assert abs(factor - np.log(exact[0] / exact[1])) < 3 * error < 1.5
    with xarray.open_dataset(Path(config["output"], "comparison.h5"), engine="h5netcdf") as file:
        assert file["probability"].sel(model="poisson") == comparison.probabilities["poisson"]


def test_the_page_has_every_part(compared):
    output = Path(compared[0]["output"])
    page = (output / "comparison.html").read_text()
    assert "The most probable of these models is poisson" in page and "passed this test" in page
    files = {path.name for path in (output / "comparison").iterdir()}
    assert {"probabilities.csv", "confusion.csv", "priors.csv", "posteriors.pdf", "misses.pdf"} <= files


def test_other_prior_probabilities_need_no_more_work(compared, capsys, monkeypatch):
    config, first, _ = compared
    monkeypatch.setattr(learner, "call", None)
    models = config["models"] | {"geometric": config["models"]["geometric"] | {"prior_probability": 10}}
    again = songabc.fit(config | {"models": models, "report": False})
    assert special.logit(first.probabilities["poisson"]) - special.logit(
        again.probabilities["poisson"]
    ) == pytest.approx(np.log(10))
    assert inspected(config, capsys)["model_probabilities"] == again.probabilities
    songabc.fit(config)


def test_a_comparison_of_fits_that_have_changed_is_not_shown(compared, capsys):
    config, moved = compared[0], Path(compared[0]["output"], "moved.h5")
    (posterior := Path(config["output"], "poisson/posterior.h5")).rename(moved)
    state = inspected(config, capsys)
    with pytest.raises(SongabcError, match="not finished"):
        songabc.load(config["output"])
    moved.rename(posterior)
    assert not state["complete"] and state["model_probabilities"] is None
    assert songabc.load(config["output"]).best == "poisson"


def test_the_folder_of_a_comparison_is_not_taken_for_that_of_a_fit(compared):
    config = compared[0]
    with pytest.raises(SystemExit, match="Name its folder"):
        main(["export", config["output"]])
    with pytest.raises(SongabcError, match="holds a comparison"):
        songabc.fit(config | {"models": None} | config["models"]["poisson"])
    with pytest.raises(SongabcError, match="holds a single fit"):
        songabc.fit(config | {"output": f"{config['output']}/poisson"})


def test_when_no_model_fits_it_says_so(tmp_path):
    config, _ = rivals.alike(tmp_path, max_simulations=1500)
    Path(config["data"]).write_text("s0,s1\n0.8,9\n")
    assert songabc.fit(config).warnings[0].startswith("No model fits")


def normal_candidate(name, observed, sds, rng):
    """Each statistic is a parameter, with a normal prior of this sd, plus noise."""
    sds, count = np.array(sds), 6000
    shrunk = sds**2 / (1 + sds**2)
    quantiles = stats.norm.cdf(rng.normal(shrunk * observed[: len(sds)], np.sqrt(shrunk), (count, len(sds))) / sds)
    weights = np.full(count, 1 / count)
    drawn = (proposal := fit_region(quantiles, weights, 0.4, rng).proposal).draw(count, rng)
    statistics = rng.normal(np.pad(stats.norm.ppf(drawn) * sds, [(0, 0), (0, 2 - len(sds))]))
    return Candidate(name, [Generation(proposal, drawn, statistics[:, None, None])], quantiles, weights)


@pytest.mark.parametrize(("second", "sd"), [(1.0, 1), (2.5, 30), (9.0, 1e7)])
def test_a_wide_prior_costs_what_it_should_and_does_not_rescue_a_model_that_misses(second, sd):
    rng, observed = np.random.default_rng(1), np.array([0.3, second])
    candidates = [normal_candidate("one", observed, [2], rng), normal_candidate("two", observed, [2, sd], rng)]
    evidence = learner.call(1, "test", weigh, candidates, observed[None], None)
    exact = stats.norm.logpdf(second, 0, np.hypot(1, sd)) - stats.norm.logpdf(second)
    assert np.diff(evidence.log_fit + evidence.log_occam)[0] == pytest.approx(exact, abs=0.3, rel=0.2)
    assert evidence.is_extrapolated.tolist() == [second > 5, False]
    assert sd == 1 or np.diff(evidence.log_fit)[0] > exact + 1  # control: without Occam's factor


@pytest.mark.parametrize(("sharpness", "is_off"), [(1, False), (2.5, True), (0.3, True)])
def test_probabilities_that_are_too_sure_or_too_shy_are_caught(sharpness, is_off):
    rng, truth = np.random.default_rng(1), np.arange(1500) % 3
    evidence = rng.normal(np.eye(3)[truth])
    predicted = special.softmax(sharpness * evidence, axis=1)
    assert reliability(truth, predicted).is_off.any() == is_off
    np.testing.assert_allclose(confusion(truth, predicted), 0.183 + 0.451 * np.eye(3), atol=0.06)


def test_only_a_prior_that_the_data_narrow_sways_the_evidence():
    quantiles = np.random.default_rng(1).random((5000, 2)) * [1, 0.1]
    np.testing.assert_allclose(halving_gains(quantiles, np.full(5000, 1 / 5000)), [1, 2], atol=0.05)


def test_models_share_the_study_and_add_to_it(tmp_path):
    models = {"a": None, "b": {"priors": {"conformity": 1}, "seed": 5}, "c": "attrition", "d": {"command": "sim {x}"}}
    config = parse_config({"data": "birds.csv", "output": tmp_path, "models": models, "priors": {"mutation_rate": 0.1}})
    found = members(parse_config(json.loads(json.dumps(config.as_dict()))))
    assert [each.model for each in found.values()] == ["conformity", "conformity", "attrition", "command"]
    assert found["b"].priors == {"mutation_rate": 0.1, "conformity": 1} and found["b"].output == str(tmp_path / "b")
    assert [each.seed for each in found.values()] == [1, 5, 1, 1]


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"a": {}}, "two or more"),
        ({"a": {}, "A": {}}, "more than their case"),
        ({"a": {}, "../b": {}}, "cannot be named"),
        ({"a": {}, "logs": {}}, "cannot be named"),
        ({"a": {}, "b": {"prior": {}}}, "In the model 'b': Unknown key 'prior'. Did you mean 'priors'"),
        ({"a": {}, "b": {"populations": ["North"]}}, "same for all"),
        ({"a": {}, "b": {"prior_probability": 0}}, "prior_probability must be between"),
        ({"a": {}, "b": {"epsilon": 2}}, "Only default fits"),
        ({"a": {}, "b": {"model": "attrition", "priors": {"tutors": 5}}}, "In the model 'b': Unknown parameter"),
        (["conformity", "attrition"], "name: value"),
    ],
)
def test_faulty_models_are_named_before_anything_is_written(tmp_path, models, message):
    with pytest.raises(SongabcError, match=message):
        songabc.fit({"data": str(EXAMPLE_TABLE), "output": str(tmp_path / "output"), "models": models})
    assert not (tmp_path / "output").exists()


def test_models_that_see_other_statistics_are_refused(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from songabc.models.culture.model import Conformity\n"
        "class Halved(Conformity):\n    def observed(self): return super().observed() / 2\n"
    )
    models = {"a": {}, "b": f"{tmp_path}/mine.py:Halved"}
    with pytest.raises(SongabcError, match="other statistics"):
        songabc.fit({"data": str(EXAMPLE_TABLE), "output": str(tmp_path / "output"), "models": models})


@pytest.mark.verify
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("case", [rivals.counts, rivals.nested, rivals.alike])
def test_default_comparisons_are_within_three_hundredths(tmp_path, case, seed):
    config, exact = case(tmp_path, seed=seed)
    choice = songabc.fit(config).choice
    print(f"\n{case.__name__} {seed}:", exact.round(3), choice.probabilities.round(3), choice.errors.round(3))
    np.testing.assert_allclose(choice.probabilities, exact, atol=0.03)


SONG_MODELS = {"conformist": {}, "unbiased": {"priors": {"conformity": 1}}, "attrition": {"model": "attrition"}}
SHORT = {"populations": ["North"], "settings": {"years": 60}, "priors": {"population_size": 400}, "report": False}


def song_studies(data, output):
    config = {"data": str(data), "output": str(output), "models": SONG_MODELS} | SHORT
    return config, {name: open_study(member) for name, member in members(parse_config(config)).items()}


@pytest.fixture(scope="module")
def from_priors():
    """Their proposals are their priors. So Occam's factor is 1, and the tests are tables from the priors."""
    candidates, rng, count = [], np.random.default_rng(1), 12_000
    for name, study in song_studies(EXAMPLE_TABLE, "unused")[1].items():
        quantiles = (prior := PriorProposal(len(study.free_parameters))).draw(count, rng)
        rows = natural_values(study.priors, quantiles).tolist()
        statistics = np.array([study.model.simulate(dict(zip(study.priors, row, strict=True)), rng) for row in rows])
        candidates.append(
            Candidate(name, [Generation(prior, quantiles, statistics[:, None])], quantiles, np.full(count, 1 / count))
        )
    return candidates


@pytest.mark.verify
@pytest.mark.parametrize("model", SONG_MODELS)
def test_song_models_get_calibrated_probabilities(tmp_path, from_priors, model):
    """Near the data and over the whole priors; and at the data, the two ways agree."""
    study = song_studies(EXAMPLE_TABLE, tmp_path)[1][model]
    truth = {each.column: each.typical for each in study.parameters} | {"population_size[North]": 400}
    truth |= {"conformity": 1} if model == "unbiased" else {}
    pd.DataFrame(study.model.simulate_table(truth, np.random.default_rng(1))).to_csv(
        tmp_path / "table.csv", index=False
    )
    comparison = songabc.fit(song_studies(tmp_path / "table.csv", tmp_path / "output")[0])
    broad = learner.call(1, "test", weigh, from_priors, comparison.fits[model].posterior.observed, None)
    for evidence in (comparison.choice.evidence, broad):
        tests, predicted = evidence.truth, evidence.predicted
        print(f"\n{model}:", np.bincount(tests), special.softmax(evidence.log_fit + evidence.log_occam).round(2))
        print(np.round(reliability(tests, predicted), 2), confusion(tests, predicted).round(2), sep="\n")
        assert np.bincount(tests).min() >= 100 and not reliability(tests, predicted).is_off.any()
        assert reliability(tests, special.softmax(3 * np.log(predicted), axis=1)).is_off.any()  # control
    errors = np.hypot(comparison.choice.errors, special.softmax(broad.replicates, axis=1).std(axis=0))
    print("errors", comparison.choice.errors.round(2), errors.round(2))
    assert (abs(comparison.choice.probabilities - special.softmax(broad.log_fit)) < np.maximum(3 * errors, 0.05)).all()
