"""Long checks of the default fit."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from exact import CASES, case_config, errors, exact_moments
from scipy import stats
from simulators import REGRESSION_PRIORS
from support import ROOT

import songabc
from songabc.config import parse_config
from songabc.inference.priors import natural_values
from songabc.study import open_study

pytestmark = pytest.mark.verify
DATA_SETS, BUDGET = 40, 8000
SIMULATORS = Path(__file__).with_name("simulators.py")
CALIBRATED = {
    "ten_parameters": {"model": f"{SIMULATORS}:regression", "priors": REGRESSION_PRIORS},
    "thirty_populations": {"model": f"{SIMULATORS}:Colonies"},
    "song_development": {"model": "song_development", "design": str(ROOT / "examples/simulated_design.csv")},
}


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("name", CASES)
def test_every_default_gives_the_exact_posterior(name, seed, tmp_path):
    results = songabc.fit(case_config(name, tmp_path, seed=seed))
    shifts, widths = errors(name, results)
    simulations, seconds = results.posterior.simulations, results.posterior.verdict.cpu_seconds
    print(f"\n{name} {seed}: mean {np.abs(shifts).max():.2f}, sd {widths.min():.2f} to {widths.max():.2f}, ", end="")
    print(f"{simulations} simulations, {seconds:.0f} s of learning", results.warnings)
    assert results.is_learned and simulations <= (200_000 if name == "many_parameters" else 50_000)
    if name == "model_choice":
        assert abs(shifts[0]) * exact_moments(name)["model"][1] < 0.03
    else:
        assert np.abs(shifts).max() < 0.3 and widths.min() > 0.85 and widths.max() < 1.2


def write_data(study, truth, rng):
    if study.config.model == "song_development":
        table = pd.DataFrame(study.model.simulate_table(truth, rng))
    else:
        table = pd.DataFrame(np.reshape(study.model.simulate(truth, rng), (1, -1))).add_prefix("s")
    table.to_csv(study.config.data, index=False)


@pytest.mark.parametrize("name", CALIBRATED)
def test_simulation_based_calibration(name, tmp_path):
    """The rank of the truth in the posterior is uniform (Talts et al. 2018)."""
    config = CALIBRATED[name] | {"data": str(tmp_path / "data.csv"), "report": False, "max_simulations": BUDGET}
    if name == "song_development":
        shutil.copy(ROOT / "examples/simulated_pitches.csv", config["data"])
    else:
        pd.DataFrame(np.zeros((1, 40))).add_prefix("s").to_csv(config["data"], index=False)
    rng, study = np.random.default_rng(1), open_study(parse_config(config))
    ranks, too_narrow, learned = [], [], 0
    for seed, truth in enumerate(natural_values(study.priors, rng.random((DATA_SETS, len(study.priors))))):
        write_data(study, dict(zip(study.priors, truth.tolist(), strict=True)), rng)
        results = songabc.fit(config | {"seed": seed, "output": str(tmp_path / str(seed))})
        median = results.intervals()[0]
        ranks.append(results.weights @ (results.values < truth))
        too_narrow.append(results.weights @ (median + (results.values - median) / 2 < truth))
        learned += results.is_learned
    print(f"\n{name}: {learned} learned; 95% intervals held {np.mean(np.abs(np.array(ranks) - 0.5) < 0.475):.1%}")
    print("p-values, then the control's:", found := p_values(ranks), control := p_values(too_narrow))
    assert min(found) > 0.01 > min(control)


def p_values(ranks):
    """For each parameter's ranks, by Bonferroni; and for how far out all of them lie."""
    each = min(stats.kstest(column, "uniform").pvalue for column in np.transpose(ranks)) * len(ranks[0])
    return min(each, 1), stats.ttest_1samp(np.abs(np.array(ranks) - 0.5).mean(axis=1), 0.25).pvalue
