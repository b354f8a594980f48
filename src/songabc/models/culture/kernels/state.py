"""The arrays that the kernels work on. Python allocates them once; the kernels allocate nothing."""

import math
from typing import NamedTuple

import numpy as np

from songabc.models.culture.kernels.lanes import CHUNK, LANES, Array, aligned
from songabc.models.culture.kernels.registers import QUARTET, register_bits

# A bird is a row of 16-bit numbers: the two halves of its appeal t, then its types, then padding.
FIRST_SONG = 2
NO_SONG = 0  # types are numbered from 1

MUTATED = 0  # replaces the ticket of a type that has mutated; drawn tickets are negative
TALLIED_TOGETHER = CHUNK  # learners
BLOCK = 64  # rows that the bits of one word stand for

# Where the method that is linear in the work overtakes the one that is simpler in lanes.
PAIRS_UP_TO = 96  # rows of syllables heard
DRAWS_UP_TO = 20  # types to choose


def nearest(value: float) -> int:
    """Rounded with halves going up, so that a prior from 2.5 tutors starts at 3."""
    return math.floor(value + 0.5)


def round_up(count: int, step: int) -> int:
    return -(-count // step) * step


class World(NamedTuple):
    """What stays the same from year to year. Probabilities are in the form given by `chance.odds`."""

    population_size: int
    possible_types: int
    attractive_types: int  # these have the lowest numbers
    mortality: int
    mutation_rate: int
    demonstrator_sd: float
    place_sizes: Array  # repertoire sizes of the fixed places, which come first, the largest first
    size_classes: Array  # a row for each size in the sample, ascending: the size, and birds with no more

    def columns(self) -> int:
        return round_up(FIRST_SONG + int(self.place_sizes[0]), CHUNK)


def allocate_birds(world: World) -> Array:
    return aligned((round_up(world.population_size, LANES), world.columns()), np.uint16)


class Births(NamedTuple):
    """This year's newborn, who wait here until all have learned."""

    birds: Array
    places: Array  # whom each replaces
    sizes: Array  # how many types each tries to learn
    class_ends: Array  # where those of each size class end

    @classmethod
    def allocate(cls, world: World) -> "Births":
        room = world.population_size + 2 * LANES
        class_ends = np.zeros(len(world.size_classes), np.int64)
        return cls(allocate_birds(world), aligned(room, np.uint32), aligned(room, np.int32), class_ends)


class Lineages(NamedTuple):
    """The year in which each syllable's lineage arose."""

    are_tracked: bool  # if not, `birds` and `newborn` are empty
    birds: Array  # laid out like the birds themselves
    newborn: Array
    sought: Array  # (largest size, lanes): the learned types whose tutors are yet to be found
    columns: Array  # (largest size, lanes): where one tutor's row has each; 0 between tutors
    sources: Array  # (largest size, lanes): where in `birds` each learned type has its origin

    @classmethod
    def allocate(cls, world: World, tracked: bool) -> "Lineages":
        shape = (round_up(world.population_size, LANES) * tracked, world.columns())
        slots = (world.place_sizes[0], LANES)
        return cls(
            are_tracked=tracked,
            birds=aligned(shape, np.int32),
            newborn=aligned(shape, np.int32),
            sought=aligned(slots, np.uint16),
            columns=aligned(slots, np.uint16),
            sources=aligned(slots, np.uint32),
        )


class Heard(NamedTuple):
    """The syllables that the learners heard. All of a row come from the tutors of one turn."""

    songs: Array  # (rows, lanes), with NO_SONG where a learner's tutor had no more to sing
    singers: Array  # (rows, lanes): how many tutors sang the type, once counted
    couples: Array  # (rows, lanes): the low bytes of two rows of songs, then their high bytes
    turns: Array  # (rows,): which row of `appeal` goes with each
    appeal: Array  # (turns + rows, lanes): of each turn's tutors, then of the singers of each merged row
    tutors: Array  # (turns, lanes): where the tutor's row starts among the birds

    @classmethod
    def allocate(cls, rows: int, turns: int) -> "Heard":
        return cls(
            songs=aligned((rows, LANES), np.uint16),
            singers=aligned((rows, LANES), np.uint16),
            couples=aligned((rows, LANES), np.uint16),
            turns=aligned(rows, np.uint32),
            appeal=aligned((turns + rows, LANES), np.float32),
            tutors=aligned((turns, LANES), np.uint32),
        )


class Tallies(NamedTuple):
    """Tables of the possible types, for a few learners at a time."""

    entries: Array  # for each type and learner
    era: Array  # (1,): of the entries that are not blank
    sung: Array  # (blocks, quartets): a bit for each row in which the quartet heard anything
    collected: Array  # (rows, lanes): the entries of the types heard; blank between uses

    @classmethod
    def allocate(cls, world: World, rows: int) -> "Tallies":
        return cls(
            entries=aligned((world.possible_types + 1) * TALLIED_TOGETHER, np.int64),
            era=np.zeros(1, np.int64),
            sung=aligned((rows // BLOCK + 1, LANES // QUARTET), np.uint64),
            collected=aligned((rows, LANES), np.int64),
        )


class Options(NamedTuple):
    """What the learners can choose from: each array is (rows, lanes)."""

    songs: Array
    weights: Array  # 0 where there is no option
    waits: Array  # until each would be drawn

    @classmethod
    def allocate(cls, rows: int) -> "Options":
        # Only AVX-512 can pick among 16-bit types by comparing 32-bit weights, without shuffles in between.
        song = np.uint16 if register_bits() == 512 else np.int32
        return cls(*(aligned((rows, LANES), dtype) for dtype in (song, np.float32, np.int32)))


class Lesson(NamedTuple):
    """The working memory of one group of learners, with a lane for each."""

    tutors: Array  # (tutors, lanes): the birds that each learner meets, in order
    sizes: Array  # (lanes,): how many types each tries to learn; 0 in an idle lane
    heard: Heard
    options: Options
    learners: Array  # (columns, lanes): the birds that they become
    tickets: Array  # (largest size, lanes): which of their types mutate
    tallies: Tallies
    pairs_up_to: int
    draws_up_to: int

    @classmethod
    def allocate(cls, world: World, tutors: int) -> "Lesson":
        rows = tutors * int(world.place_sizes[0]) + CHUNK
        return cls(
            tutors=aligned((tutors, LANES), np.int32),
            sizes=aligned(LANES, np.int32),
            heard=Heard.allocate(rows, tutors),
            options=Options.allocate(rows),
            learners=aligned((world.columns(), LANES), np.uint16),
            tickets=aligned((world.place_sizes[0], LANES), np.int32),
            tallies=Tallies.allocate(world, rows),
            pairs_up_to=PAIRS_UP_TO,
            draws_up_to=DRAWS_UP_TO,
        )
