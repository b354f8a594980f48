"""The `power` of a config, and the made-up table that stands in for the birds."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from songabc import checks
from songabc.config import Config, parse_config
from songabc.errors import SongabcError
from songabc.models.culture.limits import LIMITS, MAX_REPERTOIRE
from songabc.models.culture.tables.repertoires import read_repertoires
from songabc.store.layout import Layout

MAX_CHOICES = 10
MAX_BIRDS, MAX_POPULATIONS = 5000, 30
TYPES = 40  # in the made-up table; few enough to leave the prior of `possible_types` as it is
KEPT_KEYS = ("model", "settings", "seed", "batches", "ranks", "check_simulator")


class Plan(NamedTuple):
    birds: tuple[int, ...] = (25, 50, 100, 200, 400)  # in each population
    populations: tuple[int, ...] = (1, 3, 6)
    repertoires: tuple[int, ...] = (2, 3, 3, 4)  # sizes, in their proportions
    conformity: float | None = None  # to be detected
    simulations: int | None = None  # at most


def parse_plan(written: Mapping[str, Any]) -> Plan:
    limits = {"birds": (10, MAX_BIRDS), "populations": (1, MAX_POPULATIONS), "repertoires": (1, MAX_REPERTOIRE)}
    parsed: dict[str, Any] = {}
    for name, value in written.items():
        what = f"{checks.known(name, Plan._fields, 'key under `power`:')} under `power`"
        if value is None:
            continue
        if name == "conformity":
            parsed[name] = checks.number_within(value, what, *LIMITS[name])
        elif name == "simulations":
            parsed[name] = checks.whole_number(value, what, 1000, 10**7)
        else:
            listed = value if isinstance(value, list | tuple) else [value]
            numbers = [checks.whole_number(each, f"Each of {what}", *limits[name]) for each in listed]
            parsed[name] = tuple(sorted(numbers if name == "repertoires" else set(numbers)))
            if not numbers or (name != "repertoires" and len(parsed[name]) > MAX_CHOICES):
                raise SongabcError(f"{what} needs 1 to {MAX_CHOICES} numbers, not {len(numbers)}.")
    return Plan(**parsed)


def planned_study(config: Config) -> Config:
    """Its populations are the sample sizes. Only the largest is simulated, and the others are parts of its sample."""
    if config.design or config.command:
        raise SongabcError("The target `power` is for the song models.")
    written = dict(config.power or {})
    if "repertoires" not in written and config.data and (Path(config.data).exists() or not config.contours):
        samples = read_repertoires(Path(config.data), columns=config.columns)
        sizes = [samples[checks.known(name, samples, "population")].sizes for name in config.populations or samples]
        written["repertoires"] = np.quantile(
            np.concatenate(sizes), np.linspace(0.005, 0.995, 100), method="nearest"
        ).tolist()
    plan, layout = parse_plan(written), Layout(Path(config.output, "planning"))
    priors, truth = (
        {name: value for name, value in each.items() if "[" not in name} for each in (config.priors, config.truth)
    )
    priors |= {f"population_size[{_name(birds)}]": birds for birds in plan.birds[:-1]}
    own = {
        "data": layout.planned_birds,
        "output": layout.root,
        "power": plan._asdict(),
        "priors": priors,
        "truth": truth,
    }
    return parse_config({key: getattr(config, key) for key in KEPT_KEYS} | own)


def planned_rows(plan: Plan) -> Iterator[tuple[str, str, str]]:
    """Sizes follow the golden ratio through the repertoires, so that the first birds of any sample are typical."""
    for birds in plan.birds:
        for bird in range(birds):
            size = plan.repertoires[int((0.5 + 0.618034 * bird) % 1 * len(plan.repertoires))]
            types = (f"type {(7 * bird + at) % max(TYPES, plan.repertoires[-1])}" for at in range(size))
            yield from ((_name(birds), f"bird {bird + 1} of {birds}", song) for song in types)


def _name(birds: int) -> str:
    return f"{birds} birds"
