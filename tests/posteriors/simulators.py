"""Models for simulation-based calibration."""

import numpy as np

from songabc import Model, Parameter, Prior

DOSES = np.random.default_rng(1).normal(size=(40, 9))
REGRESSION_PRIORS = {f"slope{at}": {"scipy.norm": [0, 1]} for at in range(9)} | {"noise": {"log_uniform": [0.3, 3]}}


def regression(parameters, rng):
    """Ten parameters, and heavy tails."""
    slopes = [parameters[f"slope{at}"] for at in range(9)]
    return DOSES @ slopes + parameters["noise"] * rng.standard_t(5, len(DOSES))


class Colonies(Model):
    """Thirty populations, each of which counts the young of its own ten nests."""

    statistics = ("young", "empty nests")
    populations = tuple(f"colony {number}" for number in range(30))
    parameters = (
        Parameter("clutch", Prior("log_uniform", (0.5, 8))),
        Parameter("variation", Prior("uniform", (0.05, 1))),
        Parameter("predation", Prior("uniform", (0, 0.6))),
    )

    def __init__(self, inputs):
        super().__init__(inputs)
        self._data = inputs.data

    def observed(self):
        return np.loadtxt(self._data, delimiter=",", skiprows=1).reshape(30, 2)

    def simulate(self, parameters, rng):
        means = parameters["clutch"] * rng.lognormal(0, parameters["variation"], (30, 1))
        young = rng.poisson(means, (30, 10)) * (rng.random((30, 10)) > parameters["predation"])
        return np.column_stack([young.sum(axis=1), (young == 0).sum(axis=1)])
