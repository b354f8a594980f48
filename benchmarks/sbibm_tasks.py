"""Four tasks of Lueckmann et al. 2021, "Benchmarking Simulation-Based Inference", written from their description."""

import math

import numpy as np

# name: (parameters, half-width of each uniform prior, best published ABC score at 100,000 simulations)
TASKS = {
    "two_moons": (2, 1, 0.541),
    "gaussian_mixture": (2, 10, 0.672),
    "gaussian_linear_uniform": (10, 1, 0.794),
    "slcp": (5, 3, 0.950),
}


def priors(task):
    count, half_width, _ = TASKS[task]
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
