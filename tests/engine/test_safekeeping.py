"""Damaged files are made again, finished work is never mixed, and nothing hangs."""

import json
import shutil
from pathlib import Path

import h5py
import pytest
from support import EXAMPLE_TABLE, assert_same_results, song_config

import songabc
from songabc.config import read_config
from songabc.errors import SongabcError
from songabc.run.simulating import Simulating
from songabc.run.status import describe, status


def damage(path, how):
    contents = path.read_bytes()
    middle = len(contents) * 2 // 3
    if how == "deleted":
        path.unlink()
    else:
        path.write_bytes(contents[:middle] + (b"" if how == "truncated" else b"\x55" * 8 + contents[middle + 8 :]))


def files(config):
    return {path: path.read_bytes() for path in Path(config["output"]).rglob("*") if path.is_file()}


HOW = pytest.mark.parametrize("how", ["truncated", "corrupt", "deleted"])


@HOW
@pytest.mark.parametrize("name", ["posterior", "projection", "generations/pilot", "generations/generation_02"])
def test_a_damaged_result_is_made_again_and_nothing_else_is(toy, name, how):
    whole, broken = toy(epsilon=0.4, name="whole"), toy(epsilon=0.4)
    songabc.fit(whole)
    shutil.copytree(whole["output"], broken["output"])
    path = Path(broken["output"], f"{name}.h5")
    damage(path, how)
    if name != "posterior":  # or nothing would be needed
        Path(broken["output"], "posterior.h5").unlink()
    before = {other: contents for other, contents in files(broken).items() if other.parent.name == "generations"}
    songabc.fit(broken)
    assert_same_results(whole, broken)
    assert path.exists()
    assert all(other.read_bytes() == contents for other, contents in before.items() if other != path)
    assert len(list(path.parent.glob(f"{path.name}.damaged-*"))) == (how != "deleted")


@HOW
@pytest.mark.parametrize("pattern", ["plan.h5", "*.journal"])
def test_damaged_work_in_progress_is_made_again(toy, monkeypatch, pattern, how):
    whole, broken = toy(name="whole"), toy()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Simulating, "_log_share", lambda *_: 1 / 0)
        songabc.fit(broken)
    damage(next(Path(broken["output"]).rglob(pattern)), how)
    assert not status(Path(broken["output"]))["complete"]
    songabc.fit(whole), songabc.fit(broken)
    assert_same_results(whole, broken)


def test_inspect_names_a_damaged_posterior(toy):
    config = toy()
    songabc.fit(config)
    damage(Path(config["output"], "posterior.h5"), "corrupt")
    assert "posterior.h5 is damaged" in describe(status(Path(config["output"])))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "seed: was 1, is now 2"),
        ({"sampler": "guided"}, "sampler: was paper, is now guided"),
        ({"priors": {"mu": {"uniform": [-5, 6]}}}, r"priors mu: was .*5.0\]}, is now .*6.0\]}"),
        ({"settings": {"noise": 2}}, "settings noise: was None, is now 2"),
        ({"observed": [1.5]}, "data: the contents differ"),
        ({"simulation_time_limit": 5, "on_timeout": "reject"}, "rejection after seconds"),
    ],
)
def test_another_study_is_refused_before_anything_changes(toy, change, message):
    config = toy()
    songabc.fit(config)
    before = files(config)
    with pytest.raises(SongabcError, match=f"(?s){message}.*set another `output`"):
        songabc.fit(toy(**change))
    assert files(config) == before


@pytest.mark.parametrize("edited", ["model.py", "noise_of_the_model.py"])
def test_other_model_code_is_refused(toy, tmp_path, edited):
    (tmp_path / "noise_of_the_model.py").write_text("SD = 0.5\n")
    (tmp_path / "model.py").write_text(
        "from noise_of_the_model import SD\nrun = lambda p, rng: rng.normal(p['mu'], SD)\n"
    )
    config = toy(model=f"{tmp_path / 'model.py'}:run")
    songabc.fit(config)
    with (tmp_path / edited).open("a") as file:
        file.write("SD = 2\n")
    with pytest.raises(SongabcError, match="model code: the contents differ"):
        songabc.fit(config)


def test_a_continued_run_does_not_show_its_old_posterior_as_the_result(toy, monkeypatch):
    songabc.fit(toy(epsilon=[2]))
    monkeypatch.setattr(Simulating, "_log_share", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        songabc.fit(config := toy(epsilon=[2, 1]))
    assert not status(Path(config["output"]))["complete"]
    assert songabc.load(Path(config["output"], "previous_posterior.h5")).epsilon == 2


def test_a_simulation_past_its_time_limit_fails_with_its_parameters(toy):
    with pytest.raises(SongabcError, match=r"longer than simulation_time_limit \(0.5 s\) at {'mu': 4\."):
        songabc.fit(toy("hangs_above_four", simulation_time_limit=0.5))


def test_rejecting_slow_simulations_is_opt_in_and_reported(toy):
    config = toy("hangs_above_four", simulation_time_limit=0.5, on_timeout="reject", particles=20, epsilon=[5])
    assert songabc.fit(config).values.max() <= 4
    state = status(Path(config["output"]))
    assert state["timed_out"] > 0 == state["not_finite"]
    assert "biases the posterior" in describe(state)


def test_a_time_limit_that_is_kept_changes_nothing(toy):
    plain, limited = toy(name="plain"), toy(simulation_time_limit=60)
    songabc.fit(plain), songabc.fit(limited)
    assert_same_results(plain, limited)


def test_a_crash_under_a_time_limit_names_its_parameters(toy):
    with pytest.raises(SongabcError, match=r"died with status -9 \(Killed\) at .*'mu': "):
        songabc.fit(toy("crashes", simulation_time_limit=60, on_timeout="reject"))


@pytest.mark.parametrize("projection", ["auto", "pls"])
def test_statistics_that_say_nothing_are_refused(toy, projection):
    with pytest.raises(SongabcError, match="would be noise"):
        songabc.fit(toy("uninformative", [0, 0, 0], projection=projection, pilot=600))


def test_a_population_of_one_bird_is_refused(tmp_path):
    (table := tmp_path / "birds.csv").write_text(EXAMPLE_TABLE.read_text() + "Island,alone,s1\n")
    with pytest.raises(SongabcError, match="'Island' has one bird"):
        songabc.fit(song_config(tmp_path, data=str(table)))


def test_awkward_labels_reach_the_results_unchanged(tmp_path):
    name = "Côte d'Or / [1] =x"
    (table := tmp_path / "my birds é.csv").write_text(EXAMPLE_TABLE.read_text().replace("North", name), "utf-8")
    config = song_config(tmp_path, data=str(table), priors={f"population_size[{name}]": 500})
    assert (songabc.fit(config).particles[f"population_size[{name}]"] == 500).all()
    with h5py.File(Path(config["output"], "posterior.h5")) as file:
        assert file["posterior/population"].asstr()[0] == name


CONFIG = "data: birds.csv\nparticles: 200\nsettings: {years: 300}\n"


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.encode("utf-8-sig"),
        CONFIG.encode("utf-16"),
        CONFIG.replace("\n", "  \r\n\r\n").encode(),
        b"---\n" + CONFIG.encode(),
    ],
)
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "clean.json").write_text(
        json.dumps({"data": "birds.csv", "particles": 200, "settings": {"years": 300}})
    )
    (tmp_path / "saved.yaml").write_bytes(saved)
    assert read_config(tmp_path / "saved.yaml") == read_config(tmp_path / "clean.json")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("particles: 300", "line 4: 'particles' is given twice"),
        ("populations: [007]", "line 4: 007 is ambiguous"),
        ("populations: [NO]", "true or false"),
        ("max_simulations: 100.000", "thousands"),
        ("simulation_time_limit: 1:30", "base 60"),
        ("epsilon: 2,5", "must be a number"),
        ("priors:\n\ttutors: 5", "line 5"),
    ],
)
def test_what_yaml_would_misread_gets_a_message(tmp_path, line, message):
    (tmp_path / "study.yaml").write_text(CONFIG + line)
    with pytest.raises(SongabcError, match=message):
        read_config(tmp_path / "study.yaml")
