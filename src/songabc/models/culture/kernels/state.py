"""The arrays that the kernels work on. Python allocates them once; the kernels allocate nothing."""

import math
from typing import NamedTuple

import numpy as np

from songabc.models.culture.kernels.lanes import CHUNK, LANES, Array, aligned

NO_SONG = 0xFFFF  # pads a repertoire, and marks a lane that has run out of types

# Where the method that is linear in the work overtakes the one that is simpler in lanes.
PAIRS_UP_TO = 90  # syllables heard
DRAWS_UP_TO = 16  # types to choose


def nearest(value: float) -> int:
    """Rounded with halves going up, so that a prior from 2.5 tutors starts at 3."""
    return math.floor(value + 0.5)


def round_up(count: int, step: int) -> int:
    return -(-count // step) * step


class Birds(NamedTuple):
    """A row per bird."""

    songs: Array  # its types, padded with NO_SONG to whole chunks
    sizes: Array  # how many types it sings
    appeal: Array  # its attractiveness as a demonstrator, t
    origins: Array  # the year in which each syllable's lineage arose; no rows unless ages are tracked

    @classmethod
    def allocate(cls, count: int, width: int, track_ages: bool) -> "Birds":
        rows = round_up(count, LANES)
        shape = (rows, round_up(width, CHUNK))
        origins = np.zeros(shape if track_ages else (0, 0), np.int32)
        return cls(aligned(shape, np.uint16), aligned(rows, np.uint8), aligned(rows, np.float32), origins)


class World(NamedTuple):
    """What stays the same from year to year. Probabilities are in the form given by `chance.odds`."""

    population_size: int
    possible_types: int
    attractive_types: int  # these have the lowest ids
    mortality: int
    mutation_rate: int
    demonstrator_sd: float
    place_sizes: Array  # repertoire sizes of the fixed places, which come first, the largest first
    size_classes: Array  # a row for each size in the sample, ascending: the size, and birds with no more


class Births(NamedTuple):
    """This year's newborn, who wait here until all have learned."""

    birds: Birds
    places: Array  # whom each replaces
    sizes: Array  # how many types each tries to learn
    class_ends: Array  # of those outside the fixed places, how many have each size or a smaller one

    @classmethod
    def allocate(cls, world: World, track_ages: bool) -> "Births":
        room = world.population_size + 2 * LANES
        birds = Birds.allocate(world.population_size, int(world.place_sizes[0]), track_ages)
        class_ends = np.zeros(len(world.size_classes), np.int64)
        return cls(birds, aligned(room, np.uint32), aligned(room, np.int32), class_ends)


class Heard(NamedTuple):
    """Every syllable that each learner heard, tutor after tutor: a row per learner."""

    songs: Array
    appeal: Array  # of the tutor who sang it
    lengths: Array  # syllables in each row

    @classmethod
    def allocate(cls, slots: int) -> "Heard":
        shape = (LANES, slots)
        return cls(aligned(shape, np.uint16), aligned(shape, np.float32), aligned(LANES, np.int32))


class Options(NamedTuple):
    """What each learner can choose from: a row per option and a lane per learner."""

    songs: Array
    singers: Array  # tutors who sang the type
    weights: Array  # first their summed appeal, then what the rule makes of it; 0 where there is no option

    @classmethod
    def allocate(cls, slots: int) -> "Options":
        shape = (slots, LANES)
        return cls(aligned(shape, np.int32), aligned(shape, np.uint16), aligned(shape, np.float32))


class Lesson(NamedTuple):
    """The working memory of one group of learners."""

    tutors: Array  # (tutors, lanes): the birds that each learner meets, in order
    sizes: Array  # (lanes,): how many types each tries to learn; 0 in an idle lane
    heard: Heard
    heard_in_lanes: Array  # `heard.songs`, with a lane per learner
    options: Options
    learned: Array  # (width, lanes): the outcome, padded with NO_SONG
    finish: Array  # like an array of `options`: when each would be drawn
    singers_of: Array  # for each possible type; zero between learners
    appeal_of: Array
    distinct: Array  # the types that one learner heard
    inventions: Array  # (lanes,): a type that each might mutate into
    pairs_up_to: int
    draws_up_to: int

    @classmethod
    def allocate(cls, world: World, tutors: int) -> "Lesson":
        width = int(world.place_sizes[0])
        slots = round_up(tutors * width, CHUNK) + CHUNK
        return cls(
            tutors=aligned((tutors, LANES), np.uint32),
            sizes=aligned(LANES, np.int32),
            heard=Heard.allocate(slots),
            heard_in_lanes=aligned((slots, LANES), np.uint16),
            options=Options.allocate(slots),
            learned=aligned((round_up(width, CHUNK), LANES), np.uint16),
            finish=aligned((slots, LANES), np.int32),
            singers_of=aligned(world.possible_types, np.uint16),
            appeal_of=aligned(world.possible_types, np.float32),
            distinct=aligned(slots, np.uint16),
            inventions=aligned(LANES, np.uint16),
            pairs_up_to=PAIRS_UP_TO,
            draws_up_to=DRAWS_UP_TO,
        )
