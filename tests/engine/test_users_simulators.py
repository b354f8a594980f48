"""Simulators as people write them give the fit that they meant, or a message."""

import collections
import shlex
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from faults import is_alive, wait_until
from hypothesis import given, settings
from hypothesis import strategies as st
from support import EXAMPLE_TABLE, assert_same_results, snakemake, song_config

import songabc
from songabc.errors import SongabcError
from songabc.models.outputs import shaped_statistics

ROW = SimpleNamespace(populations=("all",), statistics=("mean", "sd", "top"))
GRID = SimpleNamespace(populations=("A", "B"), statistics=ROW.statistics)
EXPECTED = np.array([[1.0, 2, 3], [4, 5, 6]])
FRAME = pd.DataFrame(EXPECTED, GRID.populations, GRID.statistics)


@pytest.fixture
def own(toy, tmp_path):
    """A checked study of the function `run` in this code."""

    def make(code, **changes):
        (tmp_path / "own.py").write_text(f"import numpy as np\n{code}\n")
        return toy(**{"model": f"{tmp_path / 'own.py'}:run", "check_simulator": True, "epsilon": [2], **changes})

    return make


@pytest.fixture
def program(toy, tmp_path):
    def make(script, arguments="{mu} {seed}", **changes):
        (path := tmp_path / "own.sh").write_text(script)
        command = f"sh {shlex.quote(str(path))} {arguments}"
        return toy(
            **{"model": None, "command": command, "check_simulator": True, "epsilon": [3], "particles": 10, **changes}
        )

    return make


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.permutations(GRID.statistics), st.permutations(GRID.populations))
def test_named_outputs_are_matched_by_name(statistics, populations):
    frame = FRAME.loc[populations, statistics]
    by_row = frame.loc[list(GRID.populations)]
    for value in (
        frame,
        frame.T,
        frame.to_dict(),
        frame.to_dict("index"),
        by_row.to_dict("list"),
        by_row.to_dict("records"),
        by_row.reset_index(drop=True),
        by_row.to_records(index=False),
    ):
        np.testing.assert_array_equal(shaped_statistics(GRID, value), EXPECTED)
    row = frame.loc["A"]
    for value in (
        row,
        dict(row),
        collections.namedtuple("Row", statistics)(*row),
        row.to_frame().T.reset_index(drop=True),
    ):
        np.testing.assert_array_equal(shaped_statistics(ROW, value), EXPECTED[:1])


def test_what_has_no_names_is_read_in_order():
    for value in ([1, 2, 3], pd.Series([1, 2, 3]), [[1], [2], [3]]):
        np.testing.assert_array_equal(shaped_statistics(ROW, value), EXPECTED[:1])
    assert np.isnan(shaped_statistics(GRID, np.nan)).all()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (EXPECTED.T, r"shape \(3, 2\), but the data have \(2, 3\)"),
        (EXPECTED.ravel(), r"shape \(6,\)"),
        (FRAME.rename(columns={"sd": "SD"}).reset_index(drop=True), r"none named \['sd'\]"),
        (FRAME.rename(index={"B": "C"}), r"none named \['B'\]"),
        ("text", "other than numbers"),
        (None, "returned nothing"),
    ],
)
def test_an_output_that_could_be_misread_is_refused(value, message):
    with pytest.raises(SongabcError, match=message):
        shaped_statistics(GRID, value)


@pytest.mark.parametrize("years", [80, 1200], ids=["endings", "previews too"])
def test_a_subclass_is_fitted_with_its_own_simulate(tmp_path, years):
    (tmp_path / "birds.py").write_text(
        "from songabc.models.culture.model import Conformity\n"
        "class Mine(Conformity):\n"
        "    def observed(self): return super().observed() + 1000\n"
        "    def simulate(self, parameters, rng): return super().simulate(parameters, rng) + 1000\n"
    )
    changes = {"sampler": "guided", "projection": "none", "epsilon": [500], "particles": 10, "max_simulations": 40}
    config = song_config(tmp_path, model=f"{tmp_path / 'birds.py'}:Mine", settings={"years": years}, **changes)
    results = songabc.fit(config | {"data": str(EXAMPLE_TABLE), "priors": {"population_size": 200, "tutors": 3}})
    assert (results.statistics > 900).all(axis=None)


@pytest.mark.parametrize(
    "code",
    [
        "def run(p, rng): return np.random.default_rng(1).normal(p['mu'])",
        "def run(p, rng): np.random.seed(0); return np.random.normal(p['mu'])",
        "RNG = np.random.default_rng(1)\ndef run(p, rng): return RNG.normal(p['mu'])",
        "def run(p, rng): return np.nan if p['mu'] < 4.5 else 1.0",
    ],
)
def test_a_simulator_that_repeats_itself_is_refused_unless_it_is_meant_to(own, code):
    with pytest.raises(SongabcError, match=r"same statistics for two different seeds.*deterministic: true"):
        songabc.fit(own(code))
    assert len(songabc.fit(own(code, deterministic=True)).weights) == 100


def test_counts_that_often_tie_are_not_refused(own):
    assert len(songabc.fit(own("def run(p, rng): return rng.random() < 0.2")).weights) == 100


@pytest.mark.parametrize(
    "code",
    [
        "import random\ndef run(p, rng): return np.random.normal(p['mu']) + random.random()",
        "import numba\nnoise = numba.njit(lambda: np.random.normal())\ndef run(p, rng): return p['mu'] + noise()",
    ],
)
def test_global_generators_follow_the_seed(own, code):
    first, second = own(code, name="first"), own(code)
    results = songabc.fit(first)
    songabc.fit(second)
    assert_same_results(first, second)
    assert len(np.unique((results.statistics.s0.to_numpy() - results.values[:, 0]).round(9))) == 100


def test_a_simulator_that_cannot_be_replayed_is_not_taken_for_a_changed_one(own, caplog):
    config = own("def run(p, rng): return np.random.default_rng().poisson(abs(p['mu']))")
    assert songabc.fit(config).particles.equals(songabc.fit(config).particles)
    assert "cannot be detected" in caplog.text


@pytest.mark.parametrize("deleted", [False, True], ids=["whole", "only the posterior"])
def test_an_edit_to_a_file_that_the_model_reads_is_refused(own, tmp_path, deleted):
    (noise := tmp_path / "noise.txt").write_text("0.5")
    config = own(f"def run(p, rng): return rng.normal(p['mu'], float(open({str(noise)!r}).read()))")
    before = songabc.fit(config)
    for path in Path(config["output"]).glob("generations/*") if deleted else ():
        path.unlink()
    noise.write_text("0.51")
    with pytest.raises(SongabcError, match=r"(?s)another simulator.*'mu': .*another `output`"):
        songabc.fit(config)
    noise.write_text("0.50")
    assert songabc.fit(config).particles.equals(before.particles)


def test_an_edit_to_a_sourced_script_is_refused(program, tmp_path):
    (sourced := tmp_path / "sourced.sh").write_text("RANGE=3")
    config = program(f". {sourced}; echo $(($2 % RANGE))")
    songabc.fit(config)
    sourced.write_text("RANGE=300")
    with pytest.raises(SongabcError, match="another simulator"):
        songabc.fit(config)


def test_an_edit_during_the_run_gives_no_posterior(own, tmp_path):
    code = "def run(p, rng):\n    run.calls += 1\n    return rng.normal(p['mu']) + (run.calls > 300)\nrun.calls = 0"
    with pytest.raises(SongabcError, match="another simulator"):
        songabc.fit(config := own(code, epsilon=[2, 1]))
    assert not Path(config["output"], "posterior.h5").exists()


@pytest.mark.parametrize(
    ("arguments", "changes", "message"),
    [
        ("{mu} {sead}", {}, "'sead'. Did you mean 'seed'"),
        ("{mu:.3f} {seed}", {}, "Unknown placeholder"),
        ("{mu} {seed}", {"priors": {"mu": {"uniform": [0, 1]}, "seed": 3}}, "{seed} in the command could mean two"),
        ("{mu} {seed}", {"settings": {"mu": 3}}, "{mu} in the command could mean two"),
    ],
)
def test_a_placeholder_means_one_thing_or_is_refused(program, arguments, changes, message):
    with pytest.raises(SongabcError, match=message):
        songabc.fit(program("echo 1", arguments, **changes))


def test_braces_can_be_passed_on_and_printed_names_are_matched(program):
    script = "test \"$1 $2\" = '{print} ${HOME}' || exit 1; echo s1,s0; echo 7,$(($3 % 2))"
    results = songabc.fit(program(script, "{{print}} ${HOME} {seed}", observed=[0, 7]))
    assert set(results.statistics.s1) == {7}


def test_a_background_child_does_not_hold_up_a_command(program, tmp_path):
    children = tmp_path / "children"
    songabc.fit(program(f"sleep 300 & echo $! >> {children}; echo $(($2 % 3))"))
    pids = children.read_text().split()
    assert all(is_alive(int(pid)) for pid in pids)
    subprocess.run(["kill", *pids], check=True)


POOL = """
import multiprocessing
def double(x): return 2 * x
def run(p, rng):
    with multiprocessing.get_context({method!r}).Pool(2) as pool:
        return pool.map(double, rng.normal(p['mu'], 1, 2))[0]
"""


def test_a_simulator_may_use_a_pool(own, tmp_path):
    small = {"particles": 10, "epsilon": [99], "check_simulator": False}
    snakemake(tmp_path, forked := own(POOL.format(method="fork"), ranks=2, name="forked", **small))
    spawned = songabc.fit(own(POOL.format(method="spawn"), **small))
    assert spawned.statistics.equals(songabc.load(forked["output"]).statistics)


@pytest.mark.parametrize(
    ("death", "message"), [("os._exit(0)", "status 0"), ("ctypes.string_at(0)", r"status -11 \(Segmentation fault\)")]
)
def test_a_simulator_that_kills_its_process_names_its_parameters(own, death, message):
    code = f"import ctypes, os\ndef run(p, rng): return {death} if p['mu'] > 4 else rng.normal()"
    with pytest.raises(SongabcError, match=message + r" at \{'mu': 4\."):
        songabc.fit(own(code, check_simulator=False))


def test_a_simulation_does_not_outlive_its_rank(own, tmp_path):
    note = tmp_path / "pid"
    code = f"import itertools, os\ndef run(p, rng):\n    open({str(note)!r}, 'w').write(str(os.getpid()))\n"
    code += "    os.kill(os.getppid(), 9)\n    sum(itertools.repeat(0))"
    snakemake(tmp_path, own(code, ranks=1, check_simulator=False), succeeds=False)
    wait_until(lambda: not is_alive(int(note.read_text())), 20)


def test_a_failure_prints_the_end_of_its_log(own, tmp_path):
    code = "def run(p, rng):\n    print('chatter\\n' * 10**6)\n    raise ValueError('the cause')"
    printed = snakemake(
        tmp_path, own(code, ranks=1, check_simulator=False), "--cores", "1", "--show-failed-logs", succeeds=False
    )
    assert "the cause" in printed and "'mu': " in printed and len(printed) < 20_000


def test_an_error_of_the_driver_in_mid_run_is_shown_as_it_is(own, tmp_path):
    code = "import os\ndef run(p, rng): os.kill(os.getppid(), 10); __import__('time').sleep(9)"  # always out of time
    printed = snakemake(tmp_path, own(code, ranks=1, check_simulator=False), succeeds=False)
    assert "Raise `runtime`" in printed and "on user request" not in printed and "Traceback" not in printed
