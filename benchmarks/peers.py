"""pyABC on one core, with its defaults. Install it by hand: songabc does not depend on it."""

import logging
import tempfile
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyabc


@dataclass
class PyabcRun:
    particles: pd.DataFrame
    weights: np.ndarray
    simulations: int


def run_pyabc(simulate, priors, observed, simulations, particles=1000):
    """It finishes the generation in which it passes `simulations`, so it spends more than songabc may."""
    logging.disable(logging.INFO)
    rng = np.random.default_rng(1)
    bounds = {name: prior["uniform"] for name, prior in priors.items()}
    prior = pyabc.Distribution(**{name: pyabc.RV("uniform", low, high - low) for name, (low, high) in bounds.items()})

    def model(parameters):
        return {"x": np.asarray(simulate(parameters, rng))}

    sampler = pyabc.sampler.SingleCoreSampler()
    abc = pyabc.ABCSMC(model, prior, pyabc.PNormDistance(p=2), population_size=particles, sampler=sampler)
    with tempfile.TemporaryDirectory() as folder:
        abc.new(f"sqlite:///{folder}/run.db", {"x": np.asarray(observed)})
        history = abc.run(max_total_nr_simulations=simulations)
        table, weights = history.get_distribution()
        return PyabcRun(table[list(priors)], weights, history.total_nr_simulations)
