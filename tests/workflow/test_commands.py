import io
import json

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLE_TABLE, ROOT

import songabc
from songabc.cli import main

REFERENCE = ROOT / "tests" / "culture" / "reference"
SIMULATE = ("simulate", "conformity", "--like", EXAMPLE_TABLE, "--set", "years=20")


@pytest.fixture
def command(capsys):
    def run(*arguments):
        main([str(argument) for argument in arguments])
        return capsys.readouterr().out

    return run


def table(text):
    return pd.read_csv(io.StringIO(text))


def test_stats_match_the_authors_program(command):
    printed = table(command("stats", REFERENCE / "statistics_input.csv"))
    pd.testing.assert_frame_equal(printed, pd.read_csv(REFERENCE / "statistics_expected.csv"), rtol=0, atol=1e-9)


def test_simulated_tables_have_the_simulated_statistics(command, tmp_path):
    tables = table(command(*SIMULATE, "--replicates", 2, "--seed", 5))
    statistics = table(command(*SIMULATE, "--replicates", 2, "--seed", 5, "--stats"))
    assert list(tables) == ["replicate", "population", "individual", "type"]
    tables[tables.replicate == 2].to_csv(tmp_path / "second.csv", index=False)
    expected = statistics[statistics.replicate == 2].drop(columns="replicate").reset_index(drop=True)
    pd.testing.assert_frame_equal(table(command("stats", tmp_path / "second.csv")), expected, atol=1e-12)


def test_simulate_follows_its_seed_and_parameters(command):
    assert command(*SIMULATE) == command(*SIMULATE) != command(*SIMULATE, "--seed", 2)
    types = [table(command(*SIMULATE, "--set", f"possible_types={value}")).type.nunique() for value in (900, 100)]
    assert types[0] > 1.5 * types[1]


@pytest.mark.parametrize(
    ("assignment", "message"),
    [("tutor=3", "Did you mean 'tutors'"), ("tutors", "NAME=VALUE"), ("population_size=3", "sampled birds")],
)
def test_simulate_names_a_bad_assignment(command, assignment, message):
    with pytest.raises(SystemExit, match=message):
        command(*SIMULATE, "--set", assignment)


def test_export_and_inspect(command, toy):
    priors = {"trials": {"integer": [3, 9]}, "chance": {"uniform": [0, 1]}, "unused": 2.5}
    config = toy("binomial", [3], priors=priors, epsilon=[2, 0.5], truth={"chance": 0.625})
    results = songabc.fit(config)
    pd.testing.assert_frame_equal(table(command("export", config["output"])), results.particles, rtol=1e-13)

    draws = table(command("export", config["output"], "--draws", 500))
    assert (list(draws), len(draws), draws.chance.nunique()) == (["chance", "trials", "unused"], 500, 500)
    assert draws.chance.between(0, 1).all() and draws.trials.isin(range(3, 10)).all() and (draws.unused == 2.5).all()

    state = json.loads(command("inspect", config["output"], "--json"))
    assert state["complete"] and state["cpu_seconds"] > 0
    assert [generation["epsilon"] for generation in state["generations"]] == [2, 0.5]
    assert state["simulations"] == sum(generation["simulations"] for generation in state["generations"])
    assert state["generations"][-1]["ess"] == pytest.approx(1 / np.square(results.weights).sum())
    assert "0.625" in command("inspect", config["output"])


def test_an_unfinished_run_can_be_inspected_but_not_exported(command, toy):
    config = toy("raises")
    with pytest.raises(songabc.SongabcError):
        songabc.fit(config)
    assert not json.loads(command("inspect", config["output"], "--json"))["complete"]
    assert "generation 1: threshold 2, 0 of 100 accepted" in command("inspect", config["output"])
    with pytest.raises(SystemExit, match="songabc inspect"):
        command("export", config["output"])


def test_labels_stay_text_in_a_spreadsheet(command, tmp_path):
    (tmp_path / "birds.csv").write_text("population,individual,type\n=1+1,a,x\n=1+1,b,y\n")
    assert command("stats", tmp_path / "birds.csv").splitlines()[1].startswith("'=1+1,")


def test_check_estimates_the_cost_without_writing(command, toy, tmp_path):
    config = toy("two_modes", particles=100_000)
    (tmp_path / "study.yaml").write_text(json.dumps(config))
    printed = command("check", tmp_path / "study.yaml")
    assert all(words in printed for words in ("mu: uniform -5 to 5", "core-hours", "batches:", "ranks:", "runtime:"))
    assert not (tmp_path / "output").exists()
    (tmp_path / "study.yaml").write_text(json.dumps(toy("raises")))
    with pytest.raises(SystemExit, match="the model's own fault"):
        command("check", tmp_path / "study.yaml")
