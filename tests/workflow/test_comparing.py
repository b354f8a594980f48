"""Several models, and `power`, through the workflow."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
import rivals
from support import snakemake

import songabc
from songabc.errors import SongabcError

PLAN = {"birds": [20, 150], "populations": [1, 4], "conformity": 2, "simulations": 2500}
FEW_UNKNOWNS = {"population_size": 300, "possible_types": 200, "demonstrator_sd": 0, "attractive_share": 1, "tutors": 5}


def test_models_are_fitted_side_by_side_and_then_compared(tmp_path):
    config, _ = rivals.counts(tmp_path, max_simulations=600, batches=2, ranks=1)
    assert "poisson: Next, towards posterior.h5" in snakemake(tmp_path, config, "--dry-run")
    printed = snakemake(tmp_path, config)
    assert re.search(r"\npoisson +0\.\d+ +0\.\d+", printed)
    pilots = [printed.index(f"{name}: pilot: done") for name in config["models"]]
    assert max(pilots) < min(printed.index(f"{name}: generation 1") for name in config["models"])
    assert "Nothing to be done" in snakemake(
        tmp_path, config, "output/comparison.h5", "output/poisson/posterior.h5", "-c1"
    )
    alone = songabc.fit(config | {"output": str(tmp_path / "alone")})
    assert alone.probabilities == songabc.load(config["output"]).probabilities


@pytest.mark.slurm
def test_models_are_compared_on_slurm(tmp_path):
    config, _ = rivals.counts(tmp_path, max_simulations=400, ranks=1)
    assert "submitted with SLURM" in snakemake(tmp_path, config, "--profile", "slurm")
    assert sum(songabc.load(config["output"]).probabilities.values()) == pytest.approx(1)


def test_power_needs_no_table_and_grows_with_the_sample(tmp_path):
    config = {"power": PLAN, "settings": {"years": 60}, "priors": FEW_UNKNOWNS}
    assert f"Power: {tmp_path}/results/power/power.html" in snakemake(tmp_path, config, "power", "--cores", "2")
    widths = pd.read_csv(tmp_path / "results/power/power/widths.csv").query("parameter == 'conformity'")
    least, *between, most = widths["mean width"]
    assert least > max(between) and min(between) > most and widths["held the truth (%)"].min() > 80
    detection = pd.read_csv(tmp_path / "results/power/power/detection.csv")
    assert detection["detected (%)"].iloc[-1] > 90 and detection["false positives (%)"].max() < 12
    assert "Only the target `power` does without" in snakemake(tmp_path, config, succeeds=False)
    page = Path(tmp_path / "results/power/power.html").stat().st_mtime_ns
    assert (
        songabc.power(json.loads(json.dumps(config)) | {"output": tmp_path / "results/power"}).stat().st_mtime_ns
        == page
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"power": {"bird": 20}}, "Did you mean 'birds'"),
        ({"power": {"birds": [20, 10**6]}}, "between 10 and 5000"),
        ({"power": {"populations": []}}, "needs 1 to 10 numbers"),
        ({"power": {"conformity": 5}}, "which its prior rules out"),
        ({"power": {"conformity": 2}, "model": "attrition"}, "does not estimate"),
        ({"power": {}, "command": "simulate {x}"}, "for the song models"),
    ],
)
def test_a_faulty_plan_is_named(tmp_path, changes, message):
    with pytest.raises(SongabcError, match=message):
        songabc.power({"output": tmp_path} | changes)
