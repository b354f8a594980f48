import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from songabc import checks
from songabc.cli.columns import parse_columns
from songabc.errors import SongabcError
from songabc.inference.keys import Purpose, generator
from songabc.models.loading import load_model
from songabc.models.outputs import shaped_statistics
from songabc.models.protocol import Inputs, Model
from songabc.models.simulator import seed_global_generators
from songabc.study import parameter_names, resolve_priors
from songabc.tables.writing import write_csv


def run(arguments: Namespace) -> None:
    replicates = checks.whole_number(arguments.replicates, "--replicates", 1, 10**7)
    seed = checks.whole_number(arguments.seed, "--seed", 0, 2**53 - 1)
    model, parameters = _model_and_parameters(arguments)
    simulate = _statistics if arguments.stats else type(model).simulate_table

    def simulated() -> Iterator[dict[str, Any]]:
        for replicate in range(1, replicates + 1):
            seed_global_generators(rng := generator(seed, Purpose.SIMULATION, slot=replicate))
            yield from ({"replicate": replicate, **row} for row in simulate(model, parameters.copy(), rng))

    rows = simulated()
    first = next(rows)
    write_csv(sys.stdout, list(first), (row.values() for row in chain([first], rows)))


def _model_and_parameters(arguments: Namespace) -> tuple[Model, dict[str, float]]:
    given = {}
    for assignment in arguments.set:
        name, equals, value = assignment.rpartition("=")
        if not equals:
            raise SongabcError(f"--set takes NAME=VALUE, not {assignment!r}.")
        given[name.strip()] = checks.number(value, name)

    inputs = Inputs(arguments.like, design=arguments.design, columns=parse_columns(arguments.columns))
    model = load_model(arguments.model, inputs)
    for line in model.describe_data():
        print(line, file=sys.stderr)
    for name in given if model.parameters else ():
        checks.known(name, [*parameter_names(model.parameters or ()), *model.settings], "parameter or setting")
    if settings := {name: given.pop(name) for name in model.settings if name in given}:
        model = load_model(arguments.model, replace(inputs, settings=settings))
    declared, priors = resolve_priors(model, given, typical=True)
    parameters = {column: float(prior.value_at(np.array(0.5))) for column, prior in priors.items()}
    defaults = [item.column for item in declared if item.name not in given and item.column not in given]
    if defaults:
        print("Defaults:", ", ".join(f"{column}={parameters[column]:g}" for column in defaults), file=sys.stderr)
    return model, parameters


def _statistics(model: Model, parameters: dict[str, float], rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    simulated = shaped_statistics(model, model.simulate(parameters, rng)).tolist()
    for population, values in zip(model.populations, simulated, strict=True):
        yield {"population": population, **dict(zip(model.statistics, values, strict=True))}
