"""Models whose posteriors are known exactly."""

import os
import time

import numpy as np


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
    """Slow enough that every rank gets a share. Leaves a file per node and process."""
    time.sleep(0.004)
    with open(os.path.join(notes, f"{os.environ.get('SLURMD_NODENAME', 'here')} {os.getpid()}"), "a"):
        pass
    return normal_mean(parameters, rng)
