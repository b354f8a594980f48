"""Long statistical checks of the guided sampler."""

import numpy as np
import pytest
from scipy import stats
from support import DEFAULTS, song_config, toy_config

import songabc

pytestmark = pytest.mark.verify
DATA_SETS = 100


def test_simulation_based_calibration(tmp_path):
    """The rank of the truth in the posterior is uniform (Talts et al. 2018)."""
    from models.toys import curved

    rng = np.random.default_rng(1)
    priors = {"mu": {"uniform": [-3, 3]}, "rate": {"log_uniform": [0.1, 10]}}
    ranks, too_narrow = [], []
    for seed in range(DATA_SETS):
        truth = {"mu": rng.uniform(-3, 3), "rate": 10 ** rng.uniform(-1, 1)}
        config = toy_config(tmp_path, "curved", curved(truth, rng), name=str(seed), priors=priors, seed=seed)
        results = songabc.fit(config | DEFAULTS | {"sampler": "guided", "max_simulations": 5000})
        ranks.append(results.weights @ (results.values < list(truth.values())))
        median = results.intervals()[0]
        too_narrow.append(results.weights @ (median + (results.values - median) / 3 < list(truth.values())))
    p_values = [[stats.kstest(column, "uniform").pvalue for column in np.transpose(r)] for r in (ranks, too_narrow)]
    print("p-values, then those of the control:", p_values)
    assert min(p_values[0]) > 0.01 > max(p_values[1])


@pytest.mark.parametrize(("populations", "years", "epsilon"), [(["South"], 60, 1.2), (["North", "South"], 240, 1.8)])
def test_guided_and_paper_agree_on_a_song_model(tmp_path, populations, years, epsilon):
    """The longer case has six endings for each population."""
    study = {"populations": populations, "projection": "published", "settings": {"years": years}, "particles": 600}
    study["priors"] = {"population_size": {"log_uniform": [120, 300]}}

    def fit(name, **changes):
        return songabc.fit(song_config(tmp_path, name, **study | changes))

    def scores(first, second):
        """Per parameter, the largest gap between the distribution functions, in Kolmogorov's units."""
        cdfs = [np.einsum("i,ijk->jk", fit.weights, fit.values[:, None] <= first.values) for fit in (first, second)]
        return np.abs(cdfs[0] - cdfs[1]).max(axis=0) / np.sqrt(1 / first.ess + 1 / second.ess)

    paper, guided = fit("paper", epsilon=epsilon), fit("guided", epsilon=epsilon, sampler="guided")
    control = fit("wider", epsilon=2 * epsilon, sampler="guided")
    print("scores:", scores(paper, guided).round(2), "control:", scores(paper, control).round(2))
    assert scores(paper, guided).max() < 1.95 < scores(paper, control).max()
