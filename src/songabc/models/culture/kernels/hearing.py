"""Hearing tutors: from birds, each in a row, to syllables with a lane for each learner."""

import numpy as np

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.lanes import (
    CHUNK,
    Array,
    Lanes,
    bits,
    convert,
    count_bits,
    load,
    reinterpret,
    store,
    store_chunk,
    where,
)
from songabc.models.culture.kernels.state import FIRST_SONG, NO_SONG, Heard, Lesson, World
from songabc.models.culture.kernels.transposing import chunks_to_lanes
from songabc.models.culture.limits import LIMITS

_PLACE_BITS = int(LIMITS["population_size"][1]).bit_length()
_LINED_UP_TOGETHER = 16  # lining up is quadratic, and longer lines save little more


@kernel
def hear(world: World, birds: Array, lesson: Lesson, first_turn: int, last_turn: int, row: int) -> int:
    """Listen to the tutors from `first_turn` up to `last_turn`, in an order of convenience.

    Their syllables go into `lesson.heard` from `row` on. Returns the next free row.
    """
    heard = lesson.heard
    _line_up(world, lesson, first_turn, last_turn)
    for turn in range(first_turn, last_turn):
        place = load(heard.tutors, turn) & (2**_PLACE_BITS - 1)
        store(heard.tutors, turn, place * birds.shape[1])
    for turn in range(first_turn, last_turn):
        chunk, in_use = chunks_to_lanes(birds, 0, heard.tutors, turn)
        appeal = convert(chunk[0], np.uint32) | (convert(chunk[1], np.uint32) << 16)
        store(heard.appeal, turn, reinterpret(appeal, np.float32))
        start = row
        row = _note_songs(heard, turn, chunk[FIRST_SONG:], in_use, row)
        column = CHUNK
        while column < birds.shape[1] and FIRST_SONG + row - start == column:
            chunk, in_use = chunks_to_lanes(birds, column, heard.tutors, turn)
            row = _note_songs(heard, turn, chunk, in_use, row)
            column += CHUNK
    return row


@kernel
def _line_up(world: World, lesson: Lesson, first_turn: int, last_turn: int) -> None:
    """Sort each learner's tutors roughly by repertoire size, so that a turn leaves few lanes silent.

    No tutor need be looked at: sizes fall along the fixed places, and tend to rise along the others.
    """
    line = lesson.heard.tutors
    for start in range(first_turn, last_turn, _LINED_UP_TOGETHER):
        stop = min(start + _LINED_UP_TOGETHER, last_turn)
        # Two join the line at once, which halves the stores. An odd one stands there from the start.
        odd = (stop - start) % 2
        if odd:
            store(line, start, _ranked(world, lesson, start))
        for turn in range(start + odd, stop, 2):
            first, second = _ranked(world, lesson, turn), _ranked(world, lesson, turn + 1)
            for earlier in range(start, turn):
                other, first = _in_order(load(line, earlier), first)
                other, second = _in_order(other, second)
                store(line, earlier, other)
            first, second = _in_order(first, second)
            store(line, turn, first)
            store(line, turn + 1, second)


@kernel
def _ranked(world: World, lesson: Lesson, turn: int) -> Lanes:
    """The places of a turn's tutors, with their rank by size in the bits above."""
    place, fixed = load(lesson.tutors, turn), len(world.place_sizes)
    fixed_step, free_step = 2**32 // fixed, 2**32 // max(world.population_size - fixed, 1)
    rank = where(place < fixed, (fixed - 1 - place) * fixed_step, (place - fixed) * free_step)
    return reinterpret((rank >> _PLACE_BITS << _PLACE_BITS) | place, np.uint32)


@kernel
def _in_order(one: Lanes, other: Lanes) -> tuple[Lanes, Lanes]:
    return where(one > other, one, other), where(one > other, other, one)


@kernel
def _note_songs(heard: Heard, turn: int, songs: tuple[Lanes, ...], in_use: Lanes, row: int) -> int:
    """Add those rows at the end of a chunk in which any tutor sings. They come first, as a bird's types do."""
    store_chunk(heard.turns, row, turn)
    for index in range(len(songs)):
        store(heard.songs, row + index, songs[index])
    return row + count_bits(bits(in_use != NO_SONG) >> (CHUNK - len(songs)))
