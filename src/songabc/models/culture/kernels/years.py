"""The life of a population, whatever its rule of learning: death, birth, learning and mutation."""

import math
from typing import Any

import numpy as np
from numba.extending import overload

from songabc.models.culture.compiling import INLINED, kernel
from songabc.models.culture.kernels.chance import below, exp2, happens, normal
from songabc.models.culture.kernels.lanes import (
    CHUNK,
    LANES,
    Array,
    bits,
    convert,
    count_bits,
    largest,
    load,
    load_chunk,
    lowest_bit,
    store,
    store_chunk,
)
from songabc.models.culture.kernels.state import NO_SONG, Birds, Births, Lesson, World
from songabc.models.culture.kernels.transposing import to_birds

_LOG2_E = 1 / math.log(2)
# For each byte, the positions of its set bits come first.
_SET_BITS = np.array([sorted(range(8), key=lambda bit: ~byte >> bit & 1) for byte in range(256)], np.uint8)


def found(chance: Array, world: World, birds: Birds, births: Births, lesson: Lesson) -> None:
    """Fill every place with a bird whose types are drawn uniformly."""
    for place in range(world.population_size):
        births.places[place] = place
    _draw_sizes(chance, world, births, world.population_size)
    for first in range(0, world.population_size, LANES):
        sizes = load(births.sizes, first)
        _begin_lesson(lesson, births, first)
        to_birds(lesson.learned, births.birds.songs, first)
        store(births.birds.sizes, first, sizes)
        for slot in range(largest(sizes)):
            _invent(chance, world, births.birds, lesson, first, slot, bits(sizes > slot), np.int64(0))
    _take_places(chance, world, birds, births, world.population_size)


def live(
    rule: Any,
    chance: Array,
    world: World,
    birds: Birds,
    births: Births,
    lesson: Lesson,
    start: int,
    stop: int,
) -> None:
    """Live through the years from `start` up to `stop`."""
    for year in range(start, stop):
        newborn = _die(chance, world, births.places)
        _draw_sizes(chance, world, births, newborn)
        for first in range(0, newborn, LANES):
            _begin_lesson(lesson, births, first)
            for turn in range(rule.tutors):
                store(lesson.tutors, turn, below(chance, world.population_size))
            _learn(rule, chance, world, birds, lesson)
            to_birds(lesson.learned, births.birds.songs, first)
            _mutate(chance, world, births.birds, lesson, first, year)
        _take_places(chance, world, birds, births, newborn)


def _learn(rule: Any, chance: Array, world: World, birds: Birds, lesson: Lesson) -> None:
    """Stands for the `learn` of the rule's class. A function passed as an argument would defeat the cache."""
    raise NotImplementedError


@overload(_learn, jit_options=INLINED, strict=False)
def _learn_by_class(rule: Any, *_: Any) -> Any:
    return rule.instance_class.learn.py_func


@kernel
def _die(chance: Array, world: World, places: Array) -> int:
    """List the places of those who die this year, in order, and return their number."""
    deaths = 0
    for first in range(0, world.population_size, LANES):
        dying = happens(chance, world.mortality) & ((1 << min(world.population_size - first, LANES)) - 1)
        for part in range(0, LANES, 8):
            byte = dying >> part & 0xFF
            store_chunk(places, deaths, convert(load_chunk(_SET_BITS, byte), np.uint32) + (first + part))
            deaths += count_bits(byte)
    return deaths


@kernel
def _draw_sizes(chance: Array, world: World, births: Births, newborn: int) -> None:
    """A fixed place keeps its repertoire size. Any other newborn takes that of a random sampled bird.

    The other places are interchangeable, so their sizes are dealt out in order: birds that learn side by
    side then make about as many choices.
    """
    sampled, classes = len(world.place_sizes), world.size_classes
    fixed = 0
    while fixed < newborn and births.places[fixed] < sampled:
        births.sizes[fixed] = world.place_sizes[births.places[fixed]]
        fixed += 1
    for index in range(len(classes)):
        births.class_ends[index] = fixed
    for first in range(fixed, newborn, LANES):
        models = below(chance, sampled)
        present = (1 << min(newborn - first, LANES)) - 1
        for index in range(len(classes)):
            births.class_ends[index] += count_bits(bits(models < classes[index, 1]) & present)
    start = fixed
    for index in range(len(classes)):
        for first in range(start, births.class_ends[index], LANES):
            store(births.sizes, first, classes[index, 0])
        start = births.class_ends[index]
    store(births.sizes, newborn, 0)


@kernel
def _begin_lesson(lesson: Lesson, births: Births, first: int) -> None:
    store(lesson.sizes, 0, load(births.sizes, first))
    for slot in range(len(lesson.learned)):
        store(lesson.learned, slot, NO_SONG)


@kernel
def _mutate(chance: Array, world: World, young: Birds, lesson: Lesson, first: int, year: int) -> None:
    """Note how many types each learner got, and let each type mutate."""
    sizes = convert(0, np.uint16)
    for slot in range(largest(load(lesson.sizes, 0))):
        sizes += load(lesson.learned, slot) != NO_SONG
    store(young.sizes, first, sizes)
    for slot in range(largest(sizes)):
        # A bird that sings every possible type has nothing to mutate into.
        able = bits((sizes > slot) & (sizes < world.possible_types))
        _invent(chance, world, young, lesson, first, slot, happens(chance, world.mutation_rate) & able, year)


@kernel
def _invent(
    chance: Array,
    world: World,
    young: Birds,
    lesson: Lesson,
    first: int,
    slot: int,
    inventors: int,
    year: int,
) -> None:
    """Each learner with a bit in `inventors` puts into `slot` a type that it does not sing."""
    while inventors:
        store(lesson.inventions, 0, below(chance, world.possible_types))
        waiting = inventors
        while waiting:
            learner = lowest_bit(waiting)
            waiting &= waiting - 1
            song, known = lesson.inventions[learner], 0
            for start in range(0, young.songs.shape[1], CHUNK):
                known |= bits(load_chunk(young.songs, (first + learner, start)) == song)
            if not known:
                young.songs[first + learner, slot] = song
                inventors ^= 1 << learner


@kernel
def _take_places(chance: Array, world: World, birds: Birds, births: Births, newborn: int) -> None:
    """Each newborn gets its appeal as a demonstrator, and replaces a dead bird."""
    young = births.birds
    for first in range(0, newborn, LANES):
        store(young.appeal, first, exp2(normal(chance) * (world.demonstrator_sd * _LOG2_E)))
    for bird in range(newborn):
        place = births.places[bird]
        birds.sizes[place], birds.appeal[place] = young.sizes[bird], young.appeal[bird]
    for slot in range(0, young.songs.shape[1], CHUNK):
        for bird in range(newborn):
            store_chunk(birds.songs, (births.places[bird], slot), load_chunk(young.songs, (bird, slot)))
