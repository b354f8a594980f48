"""Six tasks of Lueckmann et al. 2021, "Benchmarking Simulation-Based Inference", written from their description."""

import math
from functools import cache

import numpy as np
from scipy.integrate import odeint

# name: (parameters, half-width of each uniform prior)
TASKS = {
    "two_moons": (2, 1),
    "gaussian_mixture": (2, 10),
    "gaussian_linear_uniform": (10, 1),
    "slcp": (5, 3),
    "sir": (2, None),
    "slcp_distractors": (5, 3),
}
SIR_PRIORS = {
    "theta0": {"scipy.lognorm": {"s": 0.5, "scale": 0.4}},
    "theta1": {"scipy.lognorm": {"s": 0.2, "scale": 0.125}},
}
DISTRACTORS, DISTRACTOR_KINDS = 92, 20


def priors(task):
    count, half_width = TASKS[task]
    if task == "sir":
        return SIR_PRIORS
    return {f"theta{number}": {"uniform": [-half_width, half_width]} for number in range(count)}


def two_moons(parameters, rng):
    first, second = parameters["theta0"], parameters["theta1"]
    angle, radius = rng.uniform(-math.pi / 2, math.pi / 2), rng.normal(0.1, 0.01)
    return [
        radius * math.cos(angle) + 0.25 - abs(first + second) / math.sqrt(2),
        radius * math.sin(angle) + (second - first) / math.sqrt(2),
    ]


def gaussian_mixture(parameters, rng):
    sd = 1 if rng.random() < 0.5 else 0.1
    return np.array([parameters["theta0"], parameters["theta1"]]) + sd * rng.standard_normal(2)


def gaussian_linear_uniform(parameters, rng):
    return np.array([parameters[f"theta{number}"] for number in range(10)]) + math.sqrt(0.1) * rng.standard_normal(10)


def slcp(parameters, rng):
    theta = [parameters[f"theta{number}"] for number in range(5)]
    sd = np.square(theta[2:4])
    covariance = np.outer(sd, sd) * np.where(np.eye(2), 1, math.tanh(theta[4])) + 1e-6 * np.eye(2)
    return (theta[:2] + rng.standard_normal((4, 2)) @ np.linalg.cholesky(covariance).T).ravel()


def sir(parameters, rng):
    def change(shares, _):
        infections = parameters["theta0"] * shares[0] * shares[1]
        return -infections, infections - parameters["theta1"] * shares[1]

    infected = odeint(change, [1 - 1e-6, 1e-6], 17.0 * np.arange(10), rtol=1e-6, atol=1e-12)[:, 1]
    return rng.binomial(1000, np.clip(infected, 0, 1))


def slcp_distractors(parameters, rng):
    centres, roots, order = _distractors()
    kind = rng.integers(DISTRACTOR_KINDS)
    noise = centres[kind] + roots[kind] @ rng.standard_normal(DISTRACTORS) / math.sqrt(rng.chisquare(2) / 2)
    return np.concatenate([slcp(parameters, rng), noise])[order]


@cache
def _distractors():
    """A mixture of Student's t, and the order of the columns. The task's observations were made with this seed."""
    rng = np.random.RandomState(42)
    centres = 15 * rng.normal(size=(DISTRACTOR_KINDS, DISTRACTORS))
    roots = [
        3 * (np.tril(rng.normal(size=(DISTRACTORS,) * 2)) + np.diag(np.exp(rng.normal(size=DISTRACTORS))))
        for _ in centres
    ]
    return centres, roots, rng.permutation(DISTRACTORS + 8)
