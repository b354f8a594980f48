"""A study's config: its keys, their defaults and their checks. `make schema` turns it into the editors' schema."""

import re
import shlex
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, Field, ValidationError, ValidationInfo, WithJsonSchema, field_validator

from songabc import checks
from songabc.config_file import read_config_file
from songabc.errors import SongabcError, in_model
from songabc.inference.priors import parse_prior
from songabc.store.layout import FOLDERS

Sampler = Literal["guided", "paper"]
SAMPLERS = get_args(Sampler)
MIN_PILOT = 20
NO_DATA = "The config needs `data`, the path of the table to fit, or else `contours`."
MAX_MODELS = 20
SHARED_BY_MODELS = ("data", "contours", "syllables", "columns", "populations", "output", "report", "models", "power")
RESERVED_FOLDERS = (*FOLDERS, "comparison", "planning", "power", "syllables", "types")
PATHS = ("data", "contours", "design", "output")
# The fewest and most simulations of each.
ANALYSES = {
    "replays": (0, 10**4),
    "predictive": (0, 10**6),
    "signatures": (1, 10**4),
    "validation": (100, 10**6),
    "trials": (0, 10**4),
}
# What pydantic's kinds of error ask for, by their first word.
WANTED = {"int": "a whole number", "bool": "true or false", "string": "text"}
# `parse_config` fills in `output`, and `data` for a study of contours.
SCHEMA: dict[str, Any] = {"required": [], "anyOf": [{"required": [name]} for name in ("data", "contours", "power")]}
Words = Annotated[tuple[str, ...], WithJsonSchema({"type": ["array", "string", "number"]})]


def key(default: Any, description: str, low: float | None = None, high: float | None = None) -> Any:
    return Field(default, description=description, ge=low, le=high)


class Config(BaseModel, frozen=True, extra="forbid", json_schema_extra=SCHEMA):
    """A songabc study: see docs/configuration.md. Once read, paths are absolute, and None means left out."""

    data: str = key(..., "The table to fit.")
    contours: str | None = key(None, "In place of `data`: measurements to make syllable types from.")
    syllables: dict[str, Any] = key({}, "How types are made from `contours`.")
    design: str | None = key(None, "For song_development: the table of songs that each bird heard.")
    columns: dict[str, Any] = key({}, "Settles a table that could be read in two ways.")
    populations: Words | None = key(None, "The populations of the table to use. Left out, all.")
    model: str = key("conformity", "conformity, attrition, song_development, or FILE.py:NAME for your own.")
    models: dict[str, Any] = key({}, "In place of `model`: several to compare, each with a name and keys of its own.")
    command: Words | None = key(None, "In place of `model`: a program that simulates.")
    deterministic: bool = key(False, "Whether the simulator is meant to have no randomness.")
    check_simulator: bool = key(True, "Whether to try the simulator before any job starts.")
    output: str = key(..., "The output folder. Left out, results/ and the table's name.")
    seed: int = key(1, "With the rest of the study, it fixes every particle.", 0, 2**53 - 1)
    particles: int | None = key(None, "The size of the posterior. Left out, 1000 if the budget allows.", 10, 10**6)
    epsilon: tuple[float, ...] | float | None = key(
        None, "Thresholds to follow, or one to reach. Left out, threshold 0."
    )
    max_simulations: int | None = key(None, "A hard limit, the pilot included.", 1, 10**12)
    min_acceptance: float | None = key(None, "The acceptance rate below which a fit to a threshold stops.", 1e-8, 1)
    sampler: Sampler | None = key(None, "Gives the ABC posterior at a threshold, without a learned likelihood.")
    projection: str | None = key(None, "pls, auto, published or none. It sets the scale of `epsilon`.")
    adjustment: Literal["none", "local_linear"] | None = key(None, "Gives the ABC posterior, adjusted or not.")
    pilot: int | None = key(None, "Simulations from the prior. Left out, the run decides.", MIN_PILOT, 10**6)
    priors: dict[str, Any] = key({}, "For each parameter, a fixed number or a prior such as {uniform: [0, 1]}.")
    settings: dict[str, Any] = key({}, "The model's settings, such as `years`.")
    truth: dict[str, float] = key({}, "For simulated data: true values, to be shown beside the estimates.")
    report: bool = key(True, "Whether to write report.html.")
    analyses: dict[str, int] = key({}, f"How many simulations to make for: {', '.join(ANALYSES)}.")
    power: dict[str, Any] | None = key(None, "For the target `power`: birds, populations, repertoires and conformity.")
    batches: int = key(1, "Jobs per generation.", 1, 10**4)
    ranks: int | None = key(None, "MPI ranks per job. Left out, --cores, or 4 on a cluster.", 1, 10**4)
    simulation_time_limit: float | None = key(None, "Seconds after which a simulation is killed.", 0.01, 10**7)
    on_timeout: Literal["fail", "reject"] = key("fail", "Whether a killed simulation ends the job or is rejected.")

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump()

    @field_validator("*", mode="before")
    @classmethod
    def _read(cls, written: Any, info: ValidationInfo) -> Any:
        """Left to itself, pydantic takes true for 1, refuses `1e5` as a count, and suggests no near miss."""
        field = cls.model_fields[name := str(info.field_name)]
        if field.metadata:
            return checks.number_within(written, name, field.metadata[0].ge, field.metadata[1].le)
        for kind in (field.annotation, *get_args(field.annotation)):
            if get_origin(kind) is Literal:
                return checks.known(written, get_args(kind), name)
        if get_origin(field.annotation) is dict:
            return {entry: _entry(name, entry, value) for entry, value in checks.mapping(written, name).items()}
        return READERS[name](written) if name in READERS else written


def read_config(path: Path) -> Config:
    return parse_config(read_config_file(path))


def parse_config(written: Mapping[str, Any]) -> Config:
    """Check all that can be checked without the data. Relative paths start at the working directory."""
    for name in written:
        checks.known(name, Config.model_fields, "config key")
    given = {name: value for name, value in written.items() if value is not None}
    given |= {name: absolute_path(given[name], name) for name in PATHS if name in given}
    if "power" in written and not given.keys() & {"data", "contours"}:
        given = {"power": {}, "data": ""} | given
    if not (source := given.get("contours") or given.get("data") or ("power" in given and "power")):
        raise SongabcError(NO_DATA)
    output = given.setdefault("output", absolute_path(f"results/{Path(source).stem}", "output"))
    table = str(Path(output, "syllables", "repertoires.csv"))
    if "contours" in given and given.setdefault("data", table) != table:
        raise SongabcError("Give either `data` or `contours`, not both.")
    if "contours" not in given and given.get("syllables"):
        raise SongabcError("The settings under `syllables` are for a study that names `contours` in place of `data`.")
    if "command" in given and given.setdefault("model", "command") != "command":
        raise SongabcError("Give either `model` or `command`, not both.")
    config = _validated(given)
    # Each is checked now, and keeps its paths as they were meant.
    entries = {
        name: {key: getattr(member, key, value) for key, value in config.models[name].items()}
        for name, member in members(config).items()
    }
    return config.model_copy(update={"models": entries or config.models})


def _validated(given: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        name, kind = str(error.errors()[0]["loc"][0]), error.errors()[0]["type"].split("_")[0]
        raise SongabcError(f"{name} must be {WANTED.get(kind, kind)}, not {given[name]!r}.") from None


def members(config: Config) -> dict[str, Config]:
    """The study of each of the `models`."""
    if len({name.casefold() for name in config.models}) < len(config.models) or len(config.models) == 1:
        raise SongabcError("`models` needs two or more, whose names differ by more than their case.")
    if len(config.models) > MAX_MODELS:
        raise SongabcError(f"There are {len(config.models)} models; the limit is {MAX_MODELS}.")
    found = {}
    for name, entry in config.models.items() if config.data else ():
        written = config.as_dict() | dict.fromkeys(["models", "power", "contours", "syllables"])
        written |= dict.fromkeys(["model", "command"] if entry.keys() & {"model", "command"} else [])
        written |= {key: value for key, value in entry.items() if key != "prior_probability"}
        with in_model(name):
            for key in entry.keys() & {"priors", "settings", "truth", "analyses"}:
                written[key] = getattr(config, key) | checks.mapping(entry[key] or {}, key)
            found[name] = parse_config(written | {"output": Path(config.output, name)})
            if named := [key for key in ("epsilon", "sampler", "adjustment", "deterministic") if written[key]]:
                raise SongabcError(f"Only default fits can be compared. Remove `{named[0]}`.")
    return found


def prior_probabilities(models: Mapping[str, Any]) -> list[float]:
    weights = [entry.get("prior_probability", 1) for entry in models.values()]
    return [weight / sum(weights) for weight in weights]


def absolute_path(written: Any, key: str) -> str:
    if not isinstance(written, str | Path | int) or written == "":
        raise SongabcError(f"{key} must be one path, not {written!r}.")
    return str(Path(str(written)).expanduser().absolute())


def absolute_model(written: Any) -> str:
    """A built-in model's name as it is, or `FILE.py:NAME` with an absolute path."""
    path, _, name = str(written).rpartition(":")
    return f"{absolute_path(path, 'model')}:{name}" if path.endswith(".py") else str(written)


def _entry(section: str, name: str, value: Any) -> Any:
    if section == "priors":
        return parse_prior(value, name).as_config()
    if section == "models":
        return _member(name, value)
    if section == "truth":
        return checks.number(value, f"The truth of {name}")
    if section == "analyses":
        limits = ANALYSES[checks.known(name, ANALYSES, "key under `analyses`:")]
        return checks.whole_number(value, f"The number of simulations for {name}", *limits)
    return absolute_path(value, name) if (section, name) == ("syllables", "birds") and value is not None else value


def _member(name: str, written: Any) -> dict[str, Any]:
    if not re.fullmatch(r"\w([\w +-]{0,58}[\w+])?", name) or name.casefold() in RESERVED_FOLDERS:
        raise SongabcError(
            f"A model cannot be named {name!r}, which is to be its folder. Use up to 60 letters, digits, spaces, "
            f"hyphens and underscores, and none of: {', '.join(RESERVED_FOLDERS)}."
        )
    with in_model(name):
        entry = checks.mapping({"model": written} if isinstance(written, str) else written or {}, "Its entry")
        for key in entry:
            if key in SHARED_BY_MODELS:
                raise SongabcError(f"`{key}` is the same for all the models, so it belongs outside `models`.")
            checks.known(key, [*Config.model_fields, "prior_probability"], "key")
        if "prior_probability" in entry:
            entry["prior_probability"] = checks.number_within(
                entry["prior_probability"], "prior_probability", 1e-9, 1e9
            )
    return entry


def _command(written: Any) -> tuple[str, ...]:
    try:
        words = shlex.split(written) if isinstance(written, str) else list(written)
    except (ValueError, TypeError) as error:
        raise SongabcError(f"Cannot split the command {written!r} into words: {error}.") from None
    if not words or any(isinstance(word, Mapping | list) for word in words):
        raise SongabcError(f"command must be one line, or a list of words with each '{{name}}' in quotes: {written!r}.")
    return tuple(map(str, words))


def _populations(written: Any) -> tuple[str, ...]:
    names = tuple(map(str, written if isinstance(written, list | tuple) else [written]))
    if not names or len(set(names)) < len(names):
        raise SongabcError(f"populations must name at least one population, each once, not {written!r}.")
    return names


def _epsilon(written: Any) -> tuple[float, ...] | float:
    is_list = isinstance(written, list | tuple)
    values = tuple(checks.number(value, "Each epsilon") for value in (written if is_list else [written]))
    if not values or min(values) <= 0:
        raise SongabcError(
            f"epsilon must be above 0, not {written}: a simulation is accepted when its distance is below it."
        )
    if any(later >= earlier for earlier, later in pairwise(values)):
        raise SongabcError(f"Each epsilon must be smaller than the one before it: {written}.")
    return values if is_list else values[0]


READERS = {
    "model": absolute_model,
    "command": _command,
    "populations": _populations,
    "epsilon": _epsilon,
    "power": lambda written: checks.mapping(written, "power"),
}
