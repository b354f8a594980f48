"""An outbreak in a town of 1000, a day at a time."""

import numpy as np


def simulate(parameters, rng):
    susceptible, infected, cases = 990, 10, []
    for _ in range(42):
        new = rng.binomial(susceptible, 1 - np.exp(-parameters["contact_rate"] * infected / 1000))
        recovered = rng.binomial(infected, 1 / parameters["days_ill"])
        susceptible, infected = susceptible - new, infected + new - recovered
        cases.append(new)
    return np.reshape(cases, (6, 7)).sum(axis=1)  # new cases per week
