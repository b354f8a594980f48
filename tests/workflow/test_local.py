"""The workflow on this machine, with real MPI."""

from pathlib import Path

from support import assert_same_results, snakemake, song_config

import songabc


def test_batches_and_ranks_do_not_change_a_song_fit(tmp_path):
    study = {"model": "attrition", "sampler": "guided"}
    alone = song_config(tmp_path, "alone", **study)
    shared = song_config(tmp_path, "it's a {folder} $HOME é", batches=2, ranks=2, **study)
    songabc.fit(alone)
    printed = snakemake(tmp_path, shared)
    assert_same_results(alone, shared)
    assert "population_size[North]: log_uniform 400 to 3000" in printed
    assert "generation 2: threshold 6, 40 accepted, acceptance rate" in printed
    logs = set(Path(shared["output"]).rglob("*.log"))
    assert "Reached threshold 6" in snakemake(tmp_path, shared)
    assert set(Path(shared["output"]).rglob("*.log")) == logs  # a finished run starts no job


def test_ranks_share_a_run_that_finds_its_own_length(tmp_path, toy):
    (notes := tmp_path / "notes").mkdir()
    study = {"epsilon": 1.2, "particles": 60, "max_simulations": 400, "settings": {"notes": str(notes)}}
    shared = toy("notes_where_it_runs", **study, ranks=2)
    snakemake(tmp_path, shared, "--profile", "local")
    results = songabc.load(shared["output"])
    assert len(results.posterior.generations) > 2
    assert len(list(notes.iterdir())) == 2
    songabc.fit(alone := toy("notes_where_it_runs", **study, name="alone"))
    assert_same_results(alone, shared)


def test_a_bad_config_is_one_message_before_any_job(tmp_path, toy):
    config = toy(particels=3)
    printed = snakemake(tmp_path, config, succeeds=False)
    assert "Did you mean 'particles'" in printed and "Traceback" not in printed
    assert not Path(config["output"]).exists()


def test_a_dry_run_says_what_is_done_and_what_comes_next_and_writes_nothing(tmp_path, toy):
    config = toy(epsilon=[2], projection="pls", pilot=100, batches=3)
    assert "towards posterior.h5: the pilot" in snakemake(tmp_path, config, "--cores", "2", "--dry-run")
    assert not Path(config["output"]).exists()
    songabc.fit(config)
    before = {path: path.stat().st_mtime_ns for path in Path(config["output"]).rglob("*")}
    printed = snakemake(tmp_path, config | {"epsilon": [2, 1]}, "--cores", "2", "--dry-run")
    assert "generation 1: threshold 2, 100 accepted" in printed and "generation 2, at threshold 1" in printed
    assert {path: path.stat().st_mtime_ns for path in Path(config["output"]).rglob("*")} == before


def test_a_model_that_raises_ends_every_rank_with_its_traceback(tmp_path, toy):
    assert "the model's own fault" in snakemake(tmp_path, toy("raises", ranks=2), succeeds=False)
