"""Models whose posteriors are known exactly."""

import itertools
import os
import signal
import time
from pathlib import Path

import numpy as np

from songabc import Model, Parameter, Prior
from songabc.inference.projection import identity_projection


def normal_mean(parameters, rng):
    """The mean of four observations of unit variance."""
    return [rng.normal(parameters["mu"], 0.5)]


def binomial(parameters, rng):
    return [rng.binomial(int(parameters["trials"]), parameters["chance"])]


def nan_above_one(parameters, rng):
    return [np.nan if parameters["mu"] > 1 else rng.normal(parameters["mu"], 0.5)]


def always_nan(parameters, rng):
    return [np.nan]


def raises(parameters, rng):
    raise ZeroDivisionError("the model's own fault")


def wrong_length(parameters, rng):
    return [1.0, 2.0]


def notes_where_it_runs(parameters, rng, notes):
    """Adds a byte to a file per node and rank, and takes as long as the file `pause` beside `notes` says."""
    pause = Path(notes).with_name("pause")
    time.sleep(float(pause.read_text() or 0) if pause.exists() else 0.004)
    with Path(notes, f"{os.environ.get('SLURMD_NODENAME', 'here')} {os.getppid()}").open("a") as note:
        note.write(".")
    return normal_mean(parameters, rng)


def hangs_above_four(parameters, rng):
    if parameters["mu"] > 4:
        sum(itertools.repeat(0))  # holds the GIL for ever
    return normal_mean(parameters, rng)


def crashes(parameters, rng):
    os.kill(os.getpid(), signal.SIGKILL)


def uninformative(parameters, rng):
    return rng.normal(size=3)


def scaled(parameters, rng, unit):
    return [rng.normal(parameters["mu"] / unit, 0.5), rng.normal(np.log(parameters["rate"] / unit), 0.5)]


def two_modes(parameters, rng):
    """The negative mode simulates twenty times slower."""
    time.sleep(0.002 if parameters["mu"] < 0 else 0.0001)
    return [rng.normal(abs(parameters["mu"]), 0.2)]


def partly_exact(parameters, rng):
    return [rng.normal(parameters["mu"], 0.5), parameters["other"]]


def redundant(parameters, rng):
    """Only the sum of two parameters matters; one statistic is repeated, and one is constant."""
    total = rng.normal(parameters["mu"] + parameters["other"], 0.5)
    return [total, 2 * total, 7.0]


def among_junk(parameters, rng):
    """One tiny informative statistic, beside huge and heavy-tailed useless ones."""
    return [1e-9 * rng.normal(parameters["mu"], 0.5), *(1e9 * rng.normal(size=4)), rng.standard_cauchy()]


def spread_only(parameters, rng):
    """No linear combination of these statistics says anything about the parameter."""
    return rng.normal(0, parameters["sd"], 8)


def with_preview(parameters, rng, kind):
    value = rng.normal(parameters["mu"], 0.5)
    previews = {"good": value + rng.normal(0, 0.1), "shifted": value + 2, "mirrored": -value, "constant": 1.0}
    yield [previews.get(kind, np.nan if parameters["mu"] > 1 else rng.normal())]
    yield [value]


class Summed(Model):
    def projections(self):
        return {"sum": identity_projection(1)}


class ManyPopulations(Summed):
    """Each population has a parameter of its own that hardly matters."""

    statistics = ("mean",)
    populations = tuple(f"P/{number}" for number in range(50))
    parameters = (
        Parameter("mu", Prior("uniform", (-5, 5))),
        *(Parameter("size", Prior("log_uniform", (400, 3000)), population) for population in populations),
    )

    def observed(self):
        return np.full(50, 1 / 50)

    def simulate(self, parameters, rng):
        return rng.normal(parameters["mu"] / 50, 0.5 / np.sqrt(50), 50)


def curved(parameters, rng):
    """The posterior lies along a parabola, and often has two peaks."""
    return rng.normal([parameters["mu"] ** 2 - np.log(parameters["rate"]), parameters["mu"]], [0.5, 2])


class Branching(Summed):
    """The sum over its three populations is distributed as normal_mean is. Their endings share a fifth of the noise."""

    statistics = ("mean",)
    populations = ("A", "B", "C")
    endings = 12

    def __init__(self, inputs):
        super().__init__(inputs)
        self.has_preview = "preview_bias" in self.settings

    def observed(self):
        return [0.2, 0.3, 0.5]

    def simulate(self, parameters, rng):
        return self._ended(parameters, rng)[0]

    def simulate_endings(self, parameters, rng):
        endings = self._ended(parameters, rng)
        if self.has_preview:
            yield endings[::-1] + self.settings["preview_bias"]
        yield endings[: self.settings.get("returned")]

    def _ended(self, parameters, rng):
        shared = rng.normal(parameters["mu"] / 3, np.sqrt(0.05 / 3), 3)
        endings = rng.normal(shared, np.sqrt(0.2 / 3), (self.endings, 3))
        return np.where(rng.random(endings.shape) < self.settings.get("failing", 0), np.nan, endings)
