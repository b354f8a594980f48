"""The life of a population, whatever its rule of learning: death, birth, learning and mutation."""

import math
from typing import Any

import numpy as np
from numba.extending import overload

from songabc.models.culture.compiling import INLINED, kernel
from songabc.models.culture.kernels.chance import below, exp2, fill_below, normal, ticket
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
    reinterpret,
    store,
    store_chunk,
)
from songabc.models.culture.kernels.lineages import inherit
from songabc.models.culture.kernels.mutating import invent, mutate
from songabc.models.culture.kernels.state import FIRST_SONG, NO_SONG, Births, Lesson, Lineages, World
from songabc.models.culture.kernels.transposing import lanes_to_chunks

_LOG2_E = 1 / math.log(2)
# For each byte, the positions of its set bits come first.
_SET_BITS = np.array([sorted(range(8), key=lambda bit: ~byte >> bit & 1) for byte in range(256)], np.uint8)


def found(chance: Array, world: World, birds: Array, births: Births, lesson: Lesson) -> None:
    """Fill every place with a bird whose types are drawn uniformly."""
    for place in range(world.population_size):
        births.places[place] = place
    _draw_sizes(chance, world, births, world.population_size)
    for first in range(0, world.population_size, LANES):
        sizes = load(births.sizes, first)
        _begin_lesson(lesson, births, first)
        for slot in range(largest(sizes)):
            song = invent(chance, world, lesson.learners, slot, convert(sizes > slot, np.uint16))
            store(lesson.learners, FIRST_SONG + slot, song)
        _fledge(chance, world, lesson, births, first)
    _take_places(birds, births.birds, births.places, world.population_size)


def live(
    rule: Any,
    chance: Array,
    world: World,
    birds: Array,
    births: Births,
    lesson: Lesson,
    lineages: Lineages,
    start: int,
    stop: int,
) -> None:
    """Live through the years from `start` up to `stop`."""
    for year in range(start, stop):
        newborn = _die(chance, world, births.places)
        _draw_sizes(chance, world, births, newborn)
        for first in range(0, newborn, LANES):
            _begin_lesson(lesson, births, first)
            fill_below(chance, world.population_size, lesson.tutors)
            _learn(rule, chance, world, birds, lesson)
            mutate(chance, world, lesson)
            if lineages.are_tracked:
                inherit(lineages, birds, lesson, first, year)
            _fledge(chance, world, lesson, births, first)
        _take_places(birds, births.birds, births.places, newborn)
        if lineages.are_tracked:
            _take_places(lineages.birds, lineages.newborn, births.places, newborn)


def _learn(rule: Any, chance: Array, world: World, birds: Array, lesson: Lesson) -> None:
    """Found through the rule's class, since a function passed as an argument would defeat the cache."""
    rule.learn(rule, chance, world, birds, lesson)


@overload(_learn, jit_options=INLINED, strict=False)
def _learn_by_class(rule: Any, *_: Any) -> Any:
    return rule.instance_class.learn.py_func


@kernel
def _die(chance: Array, world: World, places: Array) -> int:
    """List the places of those who die this year, in order, and return their number."""
    deaths = 0
    for first in range(0, world.population_size, LANES):
        dying = bits(ticket(chance) < world.mortality) & ((1 << min(world.population_size - first, LANES)) - 1)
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
    for slot in range(FIRST_SONG, len(lesson.learners)):
        store(lesson.learners, slot, NO_SONG)


@kernel
def _fledge(chance: Array, world: World, lesson: Lesson, births: Births, first: int) -> None:
    """Each learner gets its appeal as a demonstrator, and joins the year's newborn."""
    appeal = reinterpret(exp2(normal(chance) * (world.demonstrator_sd * _LOG2_E)), np.uint32)
    store(lesson.learners, 0, appeal)
    store(lesson.learners, 1, appeal >> 16)
    for column in range(0, len(lesson.learners), CHUNK):
        lanes_to_chunks(lesson.learners, column, births.birds, first)


@kernel
def _take_places(birds: Array, newborn: Array, places: Array, count: int) -> None:
    for column in range(0, birds.shape[1], CHUNK):
        for bird in range(count):
            store_chunk(birds, (places[bird], column), load_chunk(newborn, (bird, column)))
