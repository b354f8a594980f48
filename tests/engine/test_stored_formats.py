"""Files that a release wrote must open in every later one. Never rewrite these fixtures; add a folder per format."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import songabc
from songabc.run.status import status

STORED = pytest.mark.parametrize("stored", sorted(Path(__file__).parent.glob("format_*")), ids=lambda path: path.name)


@STORED
def test_stored_results_open_whole(stored):
    expected = pd.read_csv(stored / "particles.csv")
    pd.testing.assert_frame_equal(songabc.load(stored / "output").particles, expected, rtol=1e-13)
    assert [generation["epsilon"] for generation in status(stored / "output")["generations"]] == [2, 1]


def test_a_learned_result_opens_whole():
    results = songabc.load(Path(__file__).with_name("format_3") / "learned.h5")
    expected = pd.read_csv(Path(__file__).with_name("format_3") / "learned.csv")
    pd.testing.assert_frame_equal(results.particles, expected, rtol=1e-13)
    assert results.is_learned and results.accepted.distance.min() > results.epsilon == 0
    assert results.draws(2000).mu.nunique() > 1900


@STORED
def test_a_stored_run_can_be_continued(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stored, tmp_path / "study"))
    before = songabc.load("output").posterior
    results = songabc.fit(before.header.config | {"epsilon": [2, 1, 0.5]})
    assert results.epsilon == 0.5
    assert results.posterior.generations[:2] == before.generations
