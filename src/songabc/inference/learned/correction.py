"""How far to temper a learned likelihood, whose own errors make it too sure (Holmes and Walker 2017).

A fresh simulation's parameters are paired with others nearby. Knowing only the pair, a right likelihood gives the
right odds on which of the two made the statistics. The power that gives the best odds is the correction.
"""

import numpy as np

from songabc.arrays import Flags, Floats
from songabc.inference import tuning
from songabc.inference.learned.likelihood import Likelihood
from songabc.inference.learned.sampling import Density
from songabc.inference.probit import from_probit, to_probit


def best_power(
    likelihood: Likelihood,
    statistics: Floats,
    quantiles: Floats,
    source: Density,
    values: Density,
    steps: Floats,
    rng: np.random.Generator,
) -> float:
    """The `quantiles` were drawn from `source`. `steps` are symmetric, and on the probit scale."""
    from scipy.optimize import minimize_scalar

    summaries, truth = likelihood.as_learned(statistics, rng), to_probit(quantiles)

    def log_terms(points: Floats) -> Floats:
        prior = source(from_probit(points)) - np.square(points).sum(axis=1) / 2
        return np.array([prior, likelihood.log_density(summaries, values(from_probit(points)))])

    at_truth = log_terms(truth)
    pairs = [at_truth - log_terms(truth + rng.choice(steps, len(truth))) for _ in range(tuning.PAIRS)]
    prior_odds, evidence = np.hstack(pairs)

    def surprise(power: float) -> float:
        return float(np.logaddexp(0, -prior_odds - power * evidence).sum())

    return float(minimize_scalar(surprise, bounds=(tuning.LEAST_POWER, 1), options={"xatol": 0.005}).x)


def posterior_steps(walkers: Floats, shared: Flags, rng: np.random.Generator) -> Floats:
    """About one sd long. Half follow the `shared` parameters, whose errors add up over the populations."""
    points = to_probit(walkers)
    steps = points - rng.permutation(points)
    following = steps[:, shared] @ np.linalg.lstsq(steps[:, shared], steps)[0]
    return np.vstack([steps / np.sqrt(len(shared)), following / np.sqrt(max(shared.sum(), 1))])
