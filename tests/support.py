"""What the tests share: toy studies, the two commands, and comparisons of results."""

import json
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
from scipy import stats

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
TOYS = ROOT / "tests" / "models" / "toys.py"
EXAMPLE_TABLE = ROOT / "examples" / "simulated_repertoires.csv"
KS_LIMIT = 1.95  # a right sample exceeds it once in 1000
NOISE = 0.5  # of the toy normal_mean
DEFAULTS = dict.fromkeys(["sampler", "projection", "epsilon", "particles"])  # undoes what the configs below name
TOY_PRIOR = stats.uniform(-5, 10)


def toy_config(folder, function="normal_mean", observed=(1.0,), **changes):
    data = folder / "observed.csv"
    data.write_text(",".join(f"s{i}" for i in range(len(observed))) + "\n" + ",".join(map(str, observed)) + "\n")
    config = {
        "data": str(data),
        "model": f"{TOYS}:{function}",
        "output": str(folder / changes.pop("name", "output")),
        "priors": {"mu": {"uniform": [-5, 5]}},
        "projection": "none",
        "sampler": "paper",
        "particles": 100,
        "epsilon": [2, 0.5],
        "report": False,
        "check_simulator": False,  # which has tests of its own
    }
    return config | changes


def song_config(folder, name="output", **changes):
    config = {"data": str(EXAMPLE_TABLE), "output": str(folder / name), "settings": {"years": 10}}
    return config | {"particles": 40, "pilot": 60, "epsilon": [8, 6], "sampler": "paper", "report": False} | changes


def snakemake_command(folder, config, *options):
    """Run it in `folder`, which stands in for a clone: links lead to the workflow's files."""
    for name in ("Snakefile", "workflow", "profiles", "slurm", "local", "allocation", "cluster_profiles"):
        if not (folder / name).exists():
            (folder / name).symlink_to(ROOT / name)
    (folder / "study.json").write_text(json.dumps(config))
    return [BIN / "snakemake", *(options or ("--cores", "2")), "--configfile", "study.json"]


def snakemake(folder, config, *options, succeeds=True):
    """Everything that Snakemake printed."""
    command = snakemake_command(folder, config, *options)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


def datasets(path):
    """Every dataset of a file, but for those that measure time or count speculative work."""
    found = {}

    def visit(name, item):
        if isinstance(item, h5py.Dataset) and name not in (
            "generations/cpu_seconds",
            "generations/simulations",
        ):
            found[name] = item[()]

    with h5py.File(path) as file:
        file.visititems(visit)
    return found


def assert_same_results(first, second):
    """Bit for bit, in every generation and in the posterior."""
    first, second = Path(first["output"]), Path(second["output"])
    names = [sorted(path.name for path in output.glob("generations/*.h5")) for output in (first, second)]
    assert names[0] == names[1]
    for name in ["posterior.h5", *(f"generations/{name}" for name in names[0])]:
        np.testing.assert_equal(datasets(first / name), datasets(second / name), err_msg=name)


def ks_score(values, weights, cdf):
    """The largest gap between distribution functions, scaled by the effective sample size."""
    order = np.argsort(values)
    return np.abs(np.cumsum(weights[order]) - cdf(values[order])).max() / np.sqrt(np.square(weights).sum())


def abc_posterior_cdf(observed, epsilon, prior=TOY_PRIOR):
    """Exact, for the toy normal_mean at this threshold."""
    grid = np.linspace(*prior.ppf([1e-9, 1 - 1e-9]), 200_001)
    accepted = stats.norm.cdf(observed + epsilon, grid, NOISE) - stats.norm.cdf(observed - epsilon, grid, NOISE)
    cumulative = np.cumsum(prior.pdf(grid) * accepted)
    return lambda values: np.interp(values, grid, cumulative / cumulative[-1])
