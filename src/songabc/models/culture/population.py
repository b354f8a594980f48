"""One simulated population of singing birds."""

import copy
import functools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from songabc.errors import SongabcError
from songabc.models.culture.compiling import EntryPoint
from songabc.models.culture.kernels.attrition import Attrition
from songabc.models.culture.kernels.chance import odds, seeded
from songabc.models.culture.kernels.conformity import Conformity
from songabc.models.culture.kernels.state import FIRST_SONG, Births, Lesson, Lineages, World, allocate_birds, nearest
from songabc.models.culture.kernels.years import found, live
from songabc.models.culture.limits import LIMITS, MAX_REPERTOIRE

RULES: dict[str, Any] = {"conformity": Conformity, "attrition": Attrition}

_found = EntryPoint(found)


@functools.cache
def _live_by(rule: type) -> EntryPoint:
    return EntryPoint(live, variant=rule)


class Traditions(NamedTuple):
    """An element for each type in a sample."""

    types: NDArray[np.int32]
    singers: NDArray[np.int64]
    ages: NDArray[np.float64]  # years since the lineage arose, averaged over those singers


class Population:
    """Birds that learn by `rule`, from their founding on. The same arguments give the same birds.

    `sizes` are the repertoire sizes of the sampled birds, `parameters` holds the parameters and settings by
    their public names, and `key` is two unsigned 64-bit numbers. Tracking ages is slower, but changes no bird.
    """

    def __init__(
        self, rule: str, sizes: ArrayLike, parameters: Mapping[str, float], key: ArrayLike, *, track_ages: bool = False
    ):
        if rule not in RULES:
            raise SongabcError(f"There is no learning rule '{rule}'. Choose from: {', '.join(RULES)}.")
        key = np.asarray(key, np.uint64)
        if key.shape != (2,):
            raise SongabcError(f"A key is two 64-bit numbers, not an array of shape {key.shape}.")
        sizes = _checked_sizes(sizes)
        checked = _CheckedParameters(parameters)
        order = np.argsort(-sizes, kind="stable")
        self._places = np.argsort(order)
        self._rule = RULES[rule].from_parameters(checked)
        self._world = world = _world(sizes[order], checked)
        self.year = 0
        self.birds = allocate_birds(world)
        births, lesson = Births.allocate(world), Lesson.allocate(world, self._rule.tutors)
        self._key = key
        self._state = (seeded(key), world, self.birds, births, lesson)
        self._lineages = Lineages.allocate(world, bool(track_ages))
        _found(*self._state)

    def advance(self, years: int) -> None:
        """Live `years` more years. Stopping on the way does not change the birds."""
        if years < 0 or not float(years).is_integer():
            raise SongabcError(f"years must be a whole number, 0 or more, not {years}.")
        stop = self.year + int(years)
        _check_limit("years", stop)
        _live_by(self._rule.__class__)(self._rule, *self._state, self._lineages, self.year, stop)
        self.year = stop

    def branch(self, number: int) -> "Population":
        """A copy that lives on by luck of its own. Branch 0 has the luck that this population would have had."""
        chance, world, _, births, lesson = self._state
        branch = copy.copy(self)
        branch.birds = allocate_birds(world)
        branch.birds[:] = self.birds
        luck = seeded(self._key ^ np.array([self.year, number], np.uint64))
        if number == 0:
            luck[:] = chance
        branch._state = (luck, world, branch.birds, births, lesson)
        branch._lineages = Lineages.allocate(world, self._lineages.are_tracked)
        branch._lineages.birds[:] = self._lineages.birds
        return branch

    def teach(self, repertoires: NDArray[np.integer]) -> None:
        """Give the sampled birds these types, laid out as `sample` lays them out."""
        self.birds[self._places, FIRST_SONG : FIRST_SONG + repertoires.shape[1]] = repertoires + 1

    def sample(self) -> NDArray[np.int32]:
        """The types of the sampled birds, (birds, largest size), padded with -1. Row i is fixed place i."""
        return self._of_sample(self.birds).astype(np.int32) - 1

    def traditions(self) -> Traditions:
        """The types that the sampled birds sing, and how old each is."""
        if not self._lineages.are_tracked:
            raise SongabcError("Ages are known only for a population made with track_ages=True.")
        songs, origins = self.sample(), self._of_sample(self._lineages.birds)
        types, which, singers = np.unique(songs[songs >= 0], return_inverse=True, return_counts=True)
        return Traditions(types, singers, self.year - np.bincount(which, origins[songs >= 0]) / singers)

    def _of_sample(self, table: NDArray[Any]) -> NDArray[Any]:
        return table[self._places, FIRST_SONG : FIRST_SONG + self._world.place_sizes[0]]


class _CheckedParameters(Mapping[str, float]):
    """Parameters that are checked as they are read, so that a rule need not list its own."""

    def __init__(self, parameters: Mapping[str, float]):
        self._parameters = parameters

    def __getitem__(self, name: str) -> float:
        if name not in self._parameters:
            raise SongabcError(f"The simulation needs a value for {name}.")
        value = float(self._parameters[name])
        _check_limit(name, value)
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._parameters)

    def __len__(self) -> int:
        return len(self._parameters)


def _check_limit(name: str, value: float) -> None:
    low, high = LIMITS[name]
    if not low <= value <= high:
        raise SongabcError(f"{name} is {value:.10g}, but the simulator takes {low:,} to {high:,}.")


def _checked_sizes(sizes: ArrayLike) -> NDArray[np.int32]:
    sizes = np.asarray(sizes)
    if sizes.ndim != 1 or not len(sizes):
        raise SongabcError("The simulation needs the repertoire size of at least one sampled bird.")
    wrong = sizes[(sizes < 1) | (sizes > MAX_REPERTOIRE) | (sizes != np.floor(sizes))]
    if len(wrong):
        raise SongabcError(f"A repertoire has {wrong[0]} types, but the simulator takes 1 to {MAX_REPERTOIRE}.")
    return sizes.astype(np.int32)


def _world(place_sizes: NDArray[np.int32], parameters: Mapping[str, float]) -> World:
    birds, types = nearest(parameters["population_size"]), nearest(parameters["possible_types"])
    if birds < len(place_sizes):
        raise SongabcError(f"population_size is {birds}, fewer than the {len(place_sizes)} birds sampled.")
    if types < place_sizes[0]:
        raise SongabcError(f"possible_types is {types}, fewer than the largest repertoire, {place_sizes[0]}.")
    frequencies = np.bincount(place_sizes)
    classes = np.flatnonzero(frequencies)
    return World(
        population_size=birds,
        possible_types=types,
        attractive_types=nearest(parameters["attractive_share"] * types),
        mortality=odds(parameters["mortality"]),
        mutation_rate=odds(parameters["mutation_rate"]),
        demonstrator_sd=parameters["demonstrator_sd"],
        place_sizes=place_sizes,
        size_classes=np.column_stack([classes, frequencies[classes].cumsum()]),
    )
