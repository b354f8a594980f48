"""The pages as targets of the workflow, and a study outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import BIN, ROOT, datasets, snakemake, song_config

import songabc
from songabc.cli import main

SMALL = {"analyses": {"validation": 150, "signatures": 2}, "report": True, "epsilon": [8], "pilot": 30}
SMALL |= {"priors": {"population_size": 400, "possible_types": 300, "tutors": 5, "demonstrator_sd": 1}}


def assert_same_series(first, second, name):
    np.testing.assert_equal(*(datasets(Path(output) / "analyses" / f"{name}.h5") for output in (first, second)))


def test_batches_and_ranks_do_not_change_the_side_simulations(tmp_path):
    shared = song_config(tmp_path, "it's $HOME", batches=2, ranks=2, projection="published", **SMALL)
    printed = snakemake(tmp_path, shared, "validate", "signatures", "--cores", "2")
    output = Path(shared["output"])
    assert f"Validation: {output}/validation.html" in printed and (output / "signatures.html").exists()
    assert not (output / "posterior.h5").exists()
    songabc.validate(alone := shared | {"output": str(tmp_path / "alone")})
    assert_same_series(output, alone["output"], "validation")


def test_a_wheel_starts_a_study_that_runs_to_its_report(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    # The checkout's compiled kernels spare the copy from compiling its own.
    kernels = os.environ.get("NUMBA_CACHE_DIR", str(ROOT / "src/songabc/models/culture/__pycache__"))
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "NUMBA_CACHE_DIR": kernels}
    study = tmp_path / "my study"
    subprocess.run([BIN / "songabc", "init", study], env=environment, check=True)
    smaller = [f"{key}={json.dumps(value)}" for key, value in SMALL.items()]
    command = [BIN / "snakemake", "--cores", "1", "--config", *smaller, "projection=published", "particles=20"]
    done = subprocess.run(command, cwd=study, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Ages of traditions" in (study / "results/trial/report.html").read_text()


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "study.yaml").write_text("mine")
    with pytest.raises(SystemExit, match=r"already holds study\.yaml"):
        main(["init", str(tmp_path)])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.slurm
def test_a_new_study_runs_to_its_report_on_slurm(tmp_path):
    main(["init", str(tmp_path)])
    config = song_config(tmp_path, projection="published", particles=20, ranks=2, **SMALL)
    (tmp_path / "study.yaml").write_text(json.dumps(config))
    done = subprocess.run([BIN / "snakemake", "--profile", "slurm"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("submitted with SLURM") == 3  # the generation, the replays, the predictive checks
    songabc.fit(alone := config | {"output": str(tmp_path / "alone")})
    assert_same_series(config["output"], alone["output"], "replays")
    assert (tmp_path / "output/report.html").exists()
