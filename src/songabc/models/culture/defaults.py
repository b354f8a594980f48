"""The priors, estimates and projection of Lachlan et al. 2018, adapted to the data at hand."""

from collections.abc import Container
from dataclasses import replace
from importlib.resources import files

import numpy as np

from songabc.inference.priors import Prior
from songabc.inference.projection import Projection
from songabc.models.culture.limits import LIMITS
from songabc.models.protocol import Parameter

# name: (kind of prior, lower bound, upper bound, published median)
# The paper gives no estimate of the first two; those values lie near the middle of their priors.
PAPER = {
    "population_size": ("log_uniform", 400, 3000, 1100),
    "possible_types": ("log_uniform", 180, 500, 300),
    "demonstrator_sd": ("log_uniform", 0.01, 6, 1.15),
    "attractive_share": ("uniform", 0.01, 1, 0.607),
    "mutation_rate": ("log_uniform", 0.0001, 0.3, 0.0185),
    "conformity": ("log_uniform", 0.25, 4, 1.316),
    "tutors": ("log_uniform", 2.5, 50, 4.71),
    "first_tutors": ("log_uniform", 2.5, 15, 3.08),
    "second_tutors": ("log_uniform", 1.5, 50, 3.6),
    "first_stage_weight": ("log_uniform", 0.01, 20, 1.58),
}
COUNTS = ("population_size", "possible_types", "tutors", "first_tutors", "second_tutors")
SETTINGS = {"years": 5000, "mortality": 0.4}
MORTALITY = Parameter("mortality", limits=LIMITS["mortality"], typical=SETTINGS["mortality"])  # if it is given a prior
# The conditions of the paper's Fig. 2a: name: (the control's value, the changed value)
SIGNATURES = {
    "mutation_rate": (0.01, 0.001),
    "demonstrator_sd": (0.0, 2.0),
    "attractive_share": (1.0, 0.1),
    "conformity": (1.0, 1.2),
}


def paper_parameter(name: str) -> Parameter:
    kind, low, high, median = PAPER[name]
    prior = Prior(kind, (float(low), float(high)))
    return Parameter(name, prior, limits=LIMITS[name], typical=median, rounded=name in COUNTS)


def at_least(name: str, minimum: int, reason: str) -> Parameter:
    """The paper's parameter, for data that rule out values below `minimum`."""
    kind, low, high, median = PAPER[name]
    lowest, highest = LIMITS[name]
    parameter = replace(paper_parameter(name), limits=(max(lowest, minimum), highest), limit_reason=reason)
    if minimum <= low:
        return parameter
    # The upper bound moves only as far as it must for the prior to span a factor of two.
    prior = Prior(kind, (float(minimum), float(min(max(high, 2 * minimum), highest))))
    note = f"moved from the paper's {low} to {high}: {reason}"
    return replace(parameter, prior=prior, prior_note=note, typical=max(median, minimum))


def signature_conditions(parameters: Container[str]) -> dict[str, dict[str, float]]:
    """For a model with these parameters."""
    changes = {name: values for name, values in SIGNATURES.items() if name in parameters}
    control = {name: usual for name, (usual, _) in changes.items()}
    return {"control": control} | {f"{name} {value:g}": control | {name: value} for name, (_, value) in changes.items()}


def published_projection() -> Projection:
    with files(__package__).joinpath("published_pls.csv").open() as table:
        columns = np.loadtxt(table, delimiter=",", skiprows=1, usecols=range(1, 9))
    return Projection(mean=columns[:, 0], sd=columns[:, 1], loadings=columns[:, 2:])
