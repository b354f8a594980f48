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


class Drifting(Model):
    """Each town's level creeps up to `trend` plus its own `offset`, so short histories alone would mislead."""

    statistics = ("level", "offset")
    times = (1, 2, 4, 8, 12, 16)
    time_name = "weeks"

    def __init__(self, inputs):
        super().__init__(inputs)
        self._data = np.loadtxt(inputs.data, delimiter=",", ndmin=2)
        self.populations = [f"town {number}" for number in range(len(self._data))]
        self.parameters = [Parameter("trend", Prior("scipy.norm", (0, 3)))]
        self.parameters += [Parameter("offset", Prior("scipy.norm", (0, 0.5)), town) for town in self.populations]

    def observed(self):
        return self._data

    def simulate(self, parameters, rng):
        return [list(history)[-1] for history in self.simulate_histories(parameters, rng)]

    def simulate_histories(self, parameters, rng):
        for town in self.populations:
            offset, drift = parameters[f"offset[{town}]"], self.settings["drift"] * np.log(np.divide(self.times, 16))
            level = (
                parameters["trend"] + offset if parameters["trend"] > self.settings.get("least", -np.inf) else np.nan
            )
            yield (rng.normal([level + so_far, offset], 0.5) for so_far in drift)

    @staticmethod
    def exact(data):
        """The posterior's means and sds."""
        towns = len(data)
        design = np.block([[np.ones((towns, 1)), np.eye(towns)], [np.zeros((towns, 1)), np.eye(towns)]])
        covariance = np.linalg.inv(design.T @ design / 0.25 + np.diag([1 / 9, *[4] * towns]))
        return covariance @ design.T @ data.T.ravel() / 0.25, np.sqrt(covariance.diagonal())
