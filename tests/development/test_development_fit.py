import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from support import ROOT

import songabc
from songabc import SongabcError
from songabc.cli import main
from songabc.config import parse_config
from songabc.config_file import read_config_file
from songabc.models.development.corrections import correction
from songabc.models.development.model import PRIORS
from songabc.study import open_study
from songabc.tables.writing import write_csv

PITCHES, DESIGN = (ROOT / "examples" / f"simulated_{name}.csv" for name in ("pitches", "design"))
PAPER = {"learning_rate": 0.02, "pitch_sd": 25.0, "match_width": 75.0}
SMALL = {"sampler": "paper", "projection": "pls", "particles": 50, "pilot": 200, "max_simulations": 1500}
HEADER = "bird,syllable,rendition,pitch_hz\n"
TWO_ROWS, TASK = "b,C,5,680\nb,C,6,690\n", "bird,task,switch_rendition\nb,1a,0\n"


def config(folder, **changes):
    files = {"data": str(PITCHES), "design": str(DESIGN), "output": str(folder / "output")}
    return {"model": "song_development"} | files | changes


def model_of(folder, pitches, design):
    (folder / "p.csv").write_text(pitches)
    (folder / "d.csv").write_text(design)
    return open_study(parse_config(config(folder, data=folder / "p.csv", design=folder / "d.csv"))).model


def test_a_slow_bird_with_gaps_shows_its_rate_and_half_time(tmp_path):
    rows = "".join(f"b,C,{at},680\n" for at in range(-900, 60_000, 3) if at % 5000 < 2000 or at < 0)
    model = model_of(tmp_path, HEADER + rows, TASK)
    assert model.birds[0].start.tolist() == [680, 400, 2000]
    slow, summariser = PAPER | {"learning_rate": 3e-5}, model.summariser
    found = dict(zip(model.statistics, model.simulate(slow, np.random.default_rng(1))[0], strict=True))
    assert np.exp([found["log_rate"], found["log_spread"]]) == pytest.approx([3e-5, 25], rel=0.1)
    means = model.replay_probe().simulate(slow, np.random.default_rng(1))
    seen = correction(means[0], summariser.counts[0], summariser.times[0], model.birds[0].design.target)
    assert seen.half_time == pytest.approx(np.log(2) / 3e-5, rel=0.15)
    assert 0.6 < seen.share < 0.84  # 1 - exp(-1.8) at the very end


def test_a_simulated_table_has_the_simulated_statistics(tmp_path, capsys):
    command = ["simulate", "song_development", "--like", str(PITCHES), "--design", str(DESIGN), "--set", "gain=0.9"]
    main(command)
    model = model_of(tmp_path, capsys.readouterr().out, DESIGN.read_text())
    main([*command, "--stats"])
    printed = np.loadtxt(capsys.readouterr().out.splitlines(), delimiter=",", skiprows=1, usecols=range(2, 13))
    np.testing.assert_allclose(model.observed(), printed)


@pytest.mark.parametrize(
    ("pitches", "design", "message"),
    [
        (HEADER + TWO_ROWS + "b,C,5,700\n", TASK, "row 4 has the bird, syllable and rendition of row 2"),
        (HEADER + TWO_ROWS + "b,C,7,0\n", TASK, "row 4: the pitch_hz must be between"),
        (HEADER + TWO_ROWS + "b,C,7.5,680\n", TASK, "whole number"),
        (HEADER + TWO_ROWS + "b,C,99999999,680\n", TASK, "spans"),
        (HEADER + TWO_ROWS + "c,C,7,680\n", TASK, "no rows for 'c'"),
        (HEADER.replace("rendition", "day") + TWO_ROWS, TASK, "days alone"),
        (HEADER + TWO_ROWS, TASK.replace(",0", ",9"), "no syllable with two pitches"),
        (HEADER + TWO_ROWS, "bird,phase,position,target_hz,switch_rendition\nb,source,1,680,0\n", "both a source"),
    ],
)
def test_unusable_tables_are_refused(tmp_path, pitches, design, message):
    with pytest.raises(SongabcError, match=message):
        model_of(tmp_path, pitches, design)


def test_opening_a_study_loads_neither_numba_nor_scipy(tmp_path):
    opening = f"from songabc import config, study; study.open_study(config.parse_config({config(tmp_path)!r}))"
    code = f"{opening}; import sys; print(sorted({{'numba', 'scipy'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_a_fit_reports_on_its_birds_and_is_tied_to_its_design(tmp_path):
    (design := tmp_path / "design.csv").write_text(DESIGN.read_text())
    study = config(tmp_path, design=design, populations=["sim3"], **SMALL)
    _, lower, upper = songabc.fit(study).estimates.loc["learning_rate"]
    assert 1e-4 < lower < 0.02 < upper
    assert "Pitch errors corrected" in (tmp_path / "output/report.html").read_text()
    design.write_text(DESIGN.read_text().replace(",250", ",251"))
    with pytest.raises(SongabcError, match="design"):
        songabc.fit(study)


@pytest.mark.verify
def test_the_example_recovers_its_learning_rate(tmp_path):
    example = read_config_file(ROOT / "examples/song_development.yaml") | config(tmp_path, report=False)
    _, lower, upper = songabc.fit(example).estimates.loc["learning_rate"]
    assert lower < 0.02 < upper < 3 * lower


@pytest.mark.verify
def test_intervals_cover_the_truth_as_often_as_they_claim(tmp_path):
    """Truths come from the prior. The control sets each interval against another data set's truth."""
    count, rng = 50, np.random.default_rng(8)
    model = open_study(parse_config(config(tmp_path, populations=["sim2"]))).model
    truths = np.exp(rng.uniform(*np.log(list(PRIORS.values())).T, size=(count, 3)))
    intervals = []
    for seed, truth in enumerate(truths):
        rows = list(model.simulate_table(dict(zip(PRIORS, truth, strict=True)), rng))
        with (data := tmp_path / f"{seed}.csv").open("w") as file:
            write_csv(file, list(rows[0]), (row.values() for row in rows))
        study = config(tmp_path / str(seed), data=data, seed=seed, report=False, **SMALL | {"max_simulations": 1000})
        intervals.append(songabc.fit(study).intervals()[1:])
    lower, upper = np.swapaxes(intervals, 0, 1)
    covered, control = (((lower < each) & (each < upper)).sum(axis=0) for each in (truths, np.roll(truths, 1, 0)))
    print(f"Covered of {count}: {covered}; control: {control}")
    least = stats.binom.ppf(0.003, count, 0.95)
    assert covered.min() >= least > control[:2].max()


def test_a_syllable_far_from_its_source_is_not_taken_for_a_call(tmp_path):
    rows = HEADER + TWO_ROWS + "b,A,5,550\nb,A,6,550\n"
    with pytest.raises(SongabcError, match=r"'A' .* 550 Hz.* 400, 2000 Hz"):
        model_of(tmp_path, rows, TASK).observed()
    (named,) = model_of(tmp_path, rows.replace(",A,", ",Call 1,"), TASK).birds
    assert dict(zip(named.tracks, named.is_call, strict=True)) == {"C": False, "Call 1": True}
    (complete,) = model_of(tmp_path, rows + "b,D,5,400\nb,E,5,2000\n", TASK).birds
    assert complete.is_call.tolist() == [True, False, False, False]
