"""Nothing that a user keeps in an output folder is lost, and nothing that they do there redoes a finished fit."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

import songabc
from songabc.errors import SongabcError
from songabc.run.status import status
from songabc.store.atomic import is_intact


def plant(config, *names):
    paths = [Path(config["output"], name) for name in names]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text('{"mine": 1}')
    return paths


def written(config):
    return {
        path: path.stat().st_ino for pattern in ("*.h5", "*.html") for path in Path(config["output"]).rglob(pattern)
    }


@pytest.mark.parametrize(
    "name", ["config.json", "report.html", "posterior.h5", "generations/pilot.h5", "work", "report"]
)
def test_a_users_file_in_our_place_is_refused_before_anything_runs(toy, name):
    (mine,) = plant(config := toy(report=True), name)
    with pytest.raises(SongabcError, match=f"would write .*{name}, which holds something else"):
        songabc.fit(config)
    assert [path for path in Path(config["output"]).rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == '{"mine": 1}'


def test_users_files_beside_ours_stay_and_so_do_their_edits(toy):
    config = toy(epsilon=1, report=True)
    names = "work/pilot/notes.txt", "work/generation_01/a/b", "report/notes.csv", "generations/mine.h5", "logs/z/a.log"
    mine = plant(config, *names, "report/estimates.csv")
    with pytest.raises(SongabcError, match=r"would write .*estimates\.csv"):
        songabc.fit(config)
    mine[-1] = mine[-1].rename(mine[-1].with_name("moved.csv"))
    songabc.fit(config)
    plant(config, "report/particles.csv")
    songabc.fit(config | {"epsilon": 0.5})
    (edited,) = Path(config["output"]).glob("report/particles.csv.edited-*")
    assert {path.read_text() for path in (*mine, edited)} == {'{"mine": 1}'}


@pytest.mark.parametrize("stored", [None, "format_1", "format_2"])
def test_opening_a_file_for_writing_does_not_damage_it(toy, tmp_path, monkeypatch, stored):
    config = toy()
    if stored:
        monkeypatch.chdir(shutil.copytree(Path(__file__).parent / stored, tmp_path / "study"))
        config = songabc.load("output").posterior.header.config
    songabc.fit(config)
    before = written(config)
    for path in before:
        h5py.File(path, "r+").close()
    assert status(Path(config["output"]))["complete"]
    songabc.fit(config)
    assert written(config) == before


def test_a_file_is_intact_while_open_for_writing_and_not_once_written_to(toy):
    songabc.fit(config := toy())
    with h5py.File(path := Path(config["output"], "posterior.h5"), "r+") as file:
        assert is_intact(path)
        file["particles/weight"][0] = 1
    with pytest.raises(SongabcError, match="damaged or changed"):
        songabc.load(config["output"])


@pytest.mark.parametrize("adjustment", ["none", "local_linear"])
def test_a_finished_posterior_stands_without_its_generations(toy, adjustment):
    config = toy(epsilon=1, report=True, adjustment=adjustment)
    songabc.fit(config)
    shutil.rmtree(Path(config["output"], "generations"))
    Path(config["output"], "projection.h5").unlink()
    before = written(config)
    songabc.fit(config)
    assert written(config) == before and status(Path(config["output"]))["complete"]


def test_the_lock_is_a_posix_lock(toy):
    """The kind that spans nodes on file systems where flock does not."""
    (lock,) = plant(config := toy(), ".lock")
    fit = f"import songabc; songabc.fit({config!r})"
    with lock.open("a") as held:
        fcntl.lockf(held, fcntl.LOCK_EX)
        assert (
            "Another run is working"
            in subprocess.run([sys.executable, "-c", fit], capture_output=True, text=True).stderr
        )


def test_only_abandoned_temporary_files_are_removed(toy):
    in_use, abandoned = plant(config := toy(), "generations/.a.songabc-tmp", "generations/.b.songabc-tmp")
    os.utime(abandoned, (0, 0))
    songabc.fit(config)
    assert in_use.exists() and not abandoned.exists()
