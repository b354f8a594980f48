"""The paper's Model 2: overproduction and selective attrition."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.choosing import move_up, offer, race, settle_for, start_race
from songabc.models.culture.kernels.counting import count_repeats
from songabc.models.culture.kernels.hearing import hear
from songabc.models.culture.kernels.lanes import Array, Lanes, bits, convert, largest, load, store, where
from songabc.models.culture.kernels.state import NO_SONG, Lesson, Options, World, nearest


class Attrition(NamedTuple):
    """A memorised type that G_x of the second tutors sing weighs (1 + G_x + W * G) * M * T."""

    tutors: int  # of both stages
    first_tutors: int
    first_stage_weight: float
    memory: int

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, float]) -> "Attrition":
        first, second = nearest(parameters["first_tutors"]), nearest(parameters["second_tutors"])
        return cls(first + second, first, parameters["first_stage_weight"], nearest(parameters["memory"]))

    @staticmethod
    @kernel
    def learn(rule: "Attrition", chance: Array, world: World, birds: Array, lesson: Lesson) -> None:
        heard = lesson.heard
        memorised = rows = 0
        for start, stop in ((0, rule.first_tutors), (rule.first_tutors, rule.tutors)):
            memorised, rows = rows, hear(world, birds, lesson, start, stop, rows)
        rows = count_repeats(lesson, memorised, rows)

        types, repeats = convert(0, np.uint16), convert(0, np.uint16)
        for row in range(rows):
            types += load(heard.songs, row) != NO_SONG
            repeats += load(heard.singers, row)
        first_stage = convert(repeats, np.float32) * rule.first_stage_weight
        for row in range(rows):
            songs, times_heard = load(heard.songs, row), convert(load(heard.singers, row), np.float32) + 1
            appeal = (1 + load(heard.appeal, heard.turns[row])) / times_heard
            offer(world, lesson, row, songs, where(songs == NO_SONG, 0, (times_heard + first_stage) * appeal))

        sizes, held = load(lesson.sizes, 0), convert(types, np.int32)
        sizes = where(held < sizes, held, sizes)
        if rows > max(lesson.draws_up_to, rule.memory):
            _forget_at_once(chance, lesson.options, rows, rule.memory, sizes)
            rows = rule.memory
        _whittle(chance, lesson.options, rows, rule.memory, sizes)
        settle_for(lesson, sizes)


@kernel
def _forget_at_once(chance: Array, options: Options, rows: int, memory: int, sizes: Lanes) -> None:
    """Bring the options that stay in memory to the first rows. For a large repertoire, that is the end."""
    kept = race(chance, options, rows, where(sizes > memory, sizes, memory))
    move_up(options.songs, options.waits, rows)
    if bits((sizes > 0) & (sizes < memory)):
        move_up(options.weights, options.waits, rows)
        for row in range(memory):
            store(options.weights, row, where(kept > row, load(options.weights, row), 0))


@kernel
def _whittle(chance: Array, options: Options, rows: int, memory: int, sizes: Lanes) -> None:
    """Drop a row at a time, until each learner's first `sizes` rows are all that it has left.

    The row to go is the one that would be drawn last, and so an empty one if there is any. One order of
    draws serves down to `memory`; from there on, each step draws afresh.
    """
    smallest = rows - largest(where(sizes > 0, rows - sizes, 0))
    for left in range(rows, smallest, -1):
        if left == rows or left <= memory:
            start_race(chance, options.weights, options.waits, left)
        longest, last_drawn = load(options.waits, 0), convert(0, np.int32)
        for row in range(1, left):
            wait = load(options.waits, row)
            last_drawn = where(wait > longest, row, last_drawn)
            longest = where(wait > longest, wait, longest)
        dropped = where(sizes < left, last_drawn, -1)
        _fill_gap(options.songs, dropped, left - 1)
        _fill_gap(options.weights, dropped, left - 1)
        if left - 1 > memory:
            _fill_gap(options.waits, dropped, left - 1)


@kernel
def _fill_gap(values: Array, gap: Lanes, last_row: int) -> None:
    last = load(values, last_row)
    for row in range(last_row):
        store(values, row, where(gap == row, last, load(values, row)))
