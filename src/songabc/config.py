"""A study's config: its keys, their defaults and their checks."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import Any

from songabc import checks
from songabc.config_file import read_config_file
from songabc.errors import SongabcError
from songabc.inference.priors import parse_prior

SAMPLERS = ("guided", "paper")
ADJUSTMENTS = ("none", "local_linear")
MIN_PILOT = 20
# The fewest and most simulations of each.
ANALYSES = {"replays": (0, 10**4), "predictive": (0, 10**6), "signatures": (1, 10**4), "validation": (100, 10**6)}


@dataclass(frozen=True)
class Config:
    """Documented in docs/configuration.md. Paths are absolute, and None means that a key was left out."""

    data: str
    contours: str | None
    syllables: dict[str, Any]
    design: str | None
    columns: dict[str, Any]
    populations: tuple[str, ...] | None
    model: str
    command: tuple[str, ...] | None
    deterministic: bool
    check_simulator: bool
    output: str
    seed: int
    particles: int | None
    epsilon: tuple[float, ...] | float | None
    max_simulations: int | None
    min_acceptance: float | None
    sampler: str
    projection: str | None
    adjustment: str
    pilot: int | None
    priors: dict[str, Any]
    settings: dict[str, Any]
    truth: dict[str, float]
    report: bool
    analyses: dict[str, int]
    batches: int
    ranks: int | None
    simulation_time_limit: float | None
    on_timeout: str

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def read_config(path: Path) -> Config:
    return parse_config(read_config_file(path))


def parse_config(written: Mapping[str, Any]) -> Config:
    """Check all that can be checked without the data. Relative paths start at the working directory."""
    for key in written:
        checks.known(key, (field.name for field in fields(Config)), "config key")
    given = {key: value for key, value in written.items() if value is not None}
    source = "contours" if "contours" in given else "data"
    if source not in given:
        raise SongabcError("The config needs `data`, the path of the table to fit, or else `contours`.")

    def count(key: str, low: int, high: int) -> int | None:
        return checks.whole_number(given[key], key, low, high) if key in given else None

    def amount(key: str, low: float, high: float) -> float | None:
        return checks.number_within(given[key], key, low, high) if key in given else None

    def pairs(key: str) -> dict[str, Any]:
        return checks.mapping(given.get(key, {}), key)

    data = absolute_path(given[source], source)
    output = absolute_path(given.get("output", f"results/{Path(data).stem}"), "output")
    contours, syllables = None, pairs("syllables")
    if source == "contours":
        contours, data = data, str(Path(output, "syllables", "repertoires.csv"))
        if given.get("data", data) != data:
            raise SongabcError("Give either `data` or `contours`, not both.")
        if syllables.get("birds") is not None:
            syllables["birds"] = absolute_path(syllables["birds"], "birds")
    elif syllables:
        raise SongabcError("The settings under `syllables` are for a study that names `contours` in place of `data`.")
    return Config(
        data=data,
        contours=contours,
        syllables=syllables,
        design=absolute_path(given["design"], "design") if "design" in given else None,
        columns=pairs("columns"),
        populations=_populations(given.get("populations")),
        model=absolute_model(given.get("model", "command" if "command" in given else "conformity")),
        command=_command(given),
        deterministic=_switch(given.get("deterministic", False), "deterministic"),
        check_simulator=_switch(given.get("check_simulator", True), "check_simulator"),
        output=output,
        seed=checks.whole_number(given.get("seed", 1), "seed", 0, 2**53 - 1),
        particles=count("particles", 10, 1_000_000),
        epsilon=_epsilon(given.get("epsilon")),
        max_simulations=count("max_simulations", 1, 10**12),
        min_acceptance=amount("min_acceptance", 1e-8, 1),
        sampler=checks.known(given.get("sampler", SAMPLERS[0]), SAMPLERS, "sampler"),
        projection=given.get("projection"),
        adjustment=checks.known(given.get("adjustment", "none"), ADJUSTMENTS, "adjustment"),
        pilot=count("pilot", MIN_PILOT, 1_000_000),
        priors={name: parse_prior(prior, name).as_config() for name, prior in pairs("priors").items()},
        settings=pairs("settings"),
        truth={name: checks.number(value, f"The truth of {name}") for name, value in pairs("truth").items()},
        report=_switch(given.get("report", True), "report"),
        analyses={name: _analysis_size(name, size) for name, size in pairs("analyses").items()},
        batches=count("batches", 1, 10_000) or 1,
        ranks=count("ranks", 1, 10_000),
        simulation_time_limit=amount("simulation_time_limit", 0.01, 10**7),
        on_timeout=checks.known(given.get("on_timeout", "fail"), ("fail", "reject"), "value of on_timeout:"),
    )


def absolute_path(written: Any, key: str) -> str:
    if not isinstance(written, str | Path | int) or written == "":
        raise SongabcError(f"{key} must be one path, not {written!r}.")
    return str(Path(str(written)).expanduser().absolute())


def absolute_model(written: Any) -> str:
    """A built-in model's name as it is, or `FILE.py:NAME` with an absolute path."""
    path, _, name = str(written).rpartition(":")
    return f"{absolute_path(path, 'model')}:{name}" if path.endswith(".py") else str(written)


def _command(given: Mapping[str, Any]) -> tuple[str, ...] | None:
    if "command" not in given:
        return None
    if given.get("model", "command") != "command":
        raise SongabcError("Give either `model` or `command`, not both.")
    written = given["command"]
    try:
        words = shlex.split(written) if isinstance(written, str) else list(written)
    except (ValueError, TypeError) as error:
        raise SongabcError(f"Cannot split the command {written!r} into words: {error}.") from None
    if not words or any(isinstance(word, Mapping | list) for word in words):
        raise SongabcError(f"command must be one line, or a list of words with each '{{name}}' in quotes: {written!r}.")
    return tuple(map(str, words))


def _switch(written: Any, key: str) -> bool:
    """Text is accepted, because Snakemake's --config passes `false` as text."""
    if str(written).lower() not in ("true", "false"):
        raise SongabcError(f"{key} must be true or false, not {written!r}.")
    return str(written).lower() == "true"


def _analysis_size(name: str, size: Any) -> int:
    limits = ANALYSES[checks.known(name, ANALYSES, "key under `analyses`:")]
    return checks.whole_number(size, f"The number of simulations for {name}", *limits)


def _populations(written: Any) -> tuple[str, ...] | None:
    if written is None:
        return None
    names = tuple(map(str, written if isinstance(written, list | tuple) else [written]))
    if not names or len(set(names)) < len(names):
        raise SongabcError(f"populations must name at least one population, each once, not {written!r}.")
    return names


def _epsilon(written: Any) -> tuple[float, ...] | float | None:
    if written is None:
        return None
    is_list = isinstance(written, list | tuple)
    values = tuple(checks.number(value, "Each epsilon") for value in (written if is_list else [written]))
    if not values or min(values) <= 0:
        raise SongabcError(
            f"epsilon must be above 0, not {written}: a simulation is accepted when its distance is below it."
        )
    if any(later >= earlier for earlier, later in pairwise(values)):
        raise SongabcError(f"Each epsilon must be smaller than the one before it: {written}.")
    return values if is_list else values[0]
