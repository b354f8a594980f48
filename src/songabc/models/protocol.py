"""What the engine asks of a model. Built-in models and users' models are the same to it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from songabc.arrays import Floats
from songabc.errors import SongabcError
from songabc.inference.priors import Prior
from songabc.inference.projection import Projection
from songabc.results import Results
from songabc.sections import Section


@dataclass(frozen=True)
class Inputs:
    """The part of a config that a model is built from."""

    data: Path
    populations: Sequence[str] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    design: Path | None = None  # a second table, for a model that sets `reads_design`
    columns: Mapping[str, Any] = field(default_factory=dict)  # for a model that sets `reads_columns`
    priors: Collection[str] = ()  # the names that the study gives priors for


@dataclass(frozen=True)
class Parameter:
    name: str
    prior: Prior | None = None  # the default
    population: str | None = None  # for a parameter of which each population has its own
    limits: tuple[float, float] = (-math.inf, math.inf)  # no prior may reach outside these
    limit_reason: str = ""  # where the data set a limit
    prior_note: str = ""  # why the default is not the usual one
    typical: float | None = None  # what `songabc simulate` uses unless told otherwise
    rounded: bool = False  # the model takes the nearest whole number; saying so helps the sampler to learn

    @property
    def column(self) -> str:
        return self.name if self.population is None else f"{self.name}[{self.population}]"


@dataclass(frozen=True)
class Probe:
    """A simulation that returns something other than the statistics, as an array of this shape."""

    shape: tuple[int, ...]
    simulate: Callable[..., ArrayLike]  # from the parameters and a generator


@dataclass(frozen=True)
class Signatures:
    """An experiment that shows what each parameter does."""

    conditions: Mapping[str, Mapping[str, float]]  # by name: the values that replace the typical ones
    probe: Probe
    section: Callable[[Floats], Section]  # from (conditions, simulations, *probe.shape)


class Model(ABC):
    """A simulator bound to the data that it is fitted to. Every job builds one, so keep that cheap."""

    statistics: Sequence[str]
    populations: Sequence[str] = ("all",)
    parameters: Sequence[Parameter] | None = None  # None: whichever the config gives priors for
    default_projection: str = "auto"
    has_preview: bool = False  # set it if you define `preview` or `simulate_in_stages`
    endings: int = 1  # set it if you define `simulate_endings`
    times: Sequence[float] = ()  # set it if you define `simulate_histories`: rising, and ending with the data's
    time_name: str = "time"  # the setting that fixes the last of them
    budget: float | None = None  # with `times`: the total `cost` that a default fit should spend
    reads_design: bool = False  # set it if you read `inputs.design`
    reads_columns: bool = False  # set it if you read `inputs.columns`
    description: str = ""  # completes "We fitted ..." in the report's methods
    version: str = ""  # change it when the same key would give another simulation

    def __init__(self, inputs: Inputs) -> None:
        self.settings: Mapping[str, Any] = inputs.settings

    @abstractmethod
    def observed(self) -> ArrayLike:
        """The data's statistics, (populations, statistics)."""

    @abstractmethod
    def simulate(self, parameters: dict[str, float], rng: np.random.Generator) -> ArrayLike:
        """Statistics shaped like `observed()`. All randomness must come from `rng`."""

    def preview(self, parameters: dict[str, float], rng: np.random.Generator) -> ArrayLike:
        """A cheap guess at the statistics. A poor one costs time, never correctness."""
        if self.endings == 1:
            raise SongabcError("The model sets `has_preview`, so it must define `preview` or `simulate_in_stages`.")
        return np.asarray(next(self.simulate_endings(parameters, rng)))[0]

    def simulate_in_stages(self, parameters: dict[str, float], rng: np.random.Generator) -> Iterator[ArrayLike]:
        """Yield a preview, then what `simulate` returns for this `rng`. The engine may stop between the two.

        Override this instead of `preview` if the full simulation can carry on from where the preview stopped.
        """
        yield self.preview(parameters.copy(), rng.spawn(1)[0])
        yield self.simulate(parameters, rng)

    def simulate_endings(self, parameters: dict[str, float], rng: np.random.Generator) -> Iterator[ArrayLike]:
        """Yield (endings, populations, statistics): first for the preview, if there is one, and then in full.

        Endings may share most of their history, but any choice of one for each population must be distributed as
        `simulate` is. So the populations must be independent, given the parameters.
        """
        raise SongabcError("The model sets `endings`, so it must define `simulate_endings`.")

    def simulate_histories(self, parameters: dict[str, float], rng: np.random.Generator) -> Iterable[Iterator[Any]]:
        """For each population, an iterator that yields its statistics at each of `times`. The engine may stop it early.

        The populations must be independent, given the parameters, and end with the law of `simulate`.
        """
        raise SongabcError("The model sets `times`, so it must define `simulate_histories`.")

    def describe_data(self) -> list[str]:
        """What was read, for the user to check against what they meant."""
        return []

    def cost(self, parameters: dict[str, float]) -> float:
        """Roughly how long a simulation takes, in any unit. Costly ones are then made less often, and weigh more."""
        return 1.0

    def projections(self) -> Mapping[str, Projection]:
        """Ready-made projections that a config may name."""
        return {}

    def simulate_table(self, parameters: dict[str, float], rng: np.random.Generator) -> Iterable[dict[str, Any]]:
        """The rows of a simulated data file: the data whose statistics `simulate` returns for this `rng`."""
        raise SongabcError("This model simulates statistics only. Add --stats.")

    def replay_probe(self) -> Probe | None:
        """What the report should measure on some of the particles. It gets the `rng` that `simulate` had.

        For a particle chosen among endings, it also gets the ending of each population, as a third argument.
        """
        return None

    def report_sections(self, results: Results, replays: Floats | None) -> Iterable[Section]:
        """The model's own part of the report. `replays` are equally weighted, (replays, *probe.shape)."""
        return ()

    def signatures(self) -> Signatures:
        raise SongabcError("This model has no signatures. The song models do.")

    def power_probe(self) -> Probe:
        raise SongabcError("The target `power` is for the song models.")
