import csv

import numpy as np
import pytest
from plain_learner import plain_develop
from scipy import stats
from support import snakemake, toy_config

from songabc.models.development.learner import Learner, Tutoring, develop
from songabc.models.development.scenarios import SCENARIOS


@pytest.mark.parametrize(("panel", "least"), [("a", 0.95), ("b", 0.95), ("c", 0.95), ("d", 0.93)])
def test_the_panels_end_as_in_their_captions(panel, least):
    assert SCENARIOS[panel].success_rate() >= least


def test_the_panels_fail_with_the_printed_gain_or_without_competition():
    assert SCENARIOS["c"].success_rate(Learner(gain=1 / (75 * np.sqrt(2 * np.pi)))) < 0.05
    assert SCENARIOS["b"].success_rate(Learner(competition=False)) < 0.05


@pytest.mark.parametrize("learner", [Learner(), Learner(0.05, 40, 60, 0.2, 0.01, 0.5, competition=0)])
def test_the_learner_agrees_with_its_plain_twin(learner):
    start, phases = (400, 1166, 2000, 1480), (Tutoring((400, 1166, 2000), 45), Tutoring((400, 1039, 2000, 1309), 70))

    def sample(run, chosen, seed):
        rng = np.random.default_rng(seed)
        return np.array([np.array(run(chosen, start, phases, rng))[:, -1].ravel() for _ in range(1000)])

    plain = sample(plain_develop, learner, 1)
    assert stats.ks_2samp(plain, sample(develop, learner, 2)).pvalue.min() > 1e-4
    wider = learner._replace(match_width=1.2 * learner.match_width)
    assert stats.ks_2samp(plain, sample(develop, wider, 2)).pvalue.min() < 1e-4


def test_recording_fewer_renditions_changes_none():
    panel, kept = SCENARIOS["c"], [0, 31, 499, 500, 2999]
    thinned = develop(Learner(), panel.start, panel.phases, np.random.default_rng(3), kept)
    np.testing.assert_array_equal(thinned, np.array(panel.run(3))[:, kept])


def test_the_workflow_tabulates_where_the_learner_departs_from_the_birds(tmp_path):
    snakemake(tmp_path, toy_config(tmp_path), "development", "--cores", "1")
    folder = tmp_path / "results" / "imitation_tasks"
    with (folder / "predictions.csv").open(encoding="utf-8") as file:
        rows = {row["task"]: row for row in csv.DictReader(file)}
    assert {row["linear as most birds"] for row in rows.values()} == {"yes"}
    assert 0.7 < float(rows["4.2"]["share of runs as most birds"]) < 0.92
    assert "ends otherwise" in rows["4.2"]["where the learner departs"]
    assert "stalls" in rows["5"]["where the learner departs"]
    assert not rows["1a"]["where the learner departs"]
    assert (folder / "panels.pdf").exists() and not (tmp_path / "output").exists()
