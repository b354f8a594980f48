"""Hearing tutors: from birds, each in a row, to syllables with a lane for each learner."""

import numpy as np

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.lanes import (
    CHUNK,
    Array,
    Lanes,
    bits,
    convert,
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
        chunk = chunks_to_lanes(birds, 0, heard.tutors, turn)
        appeal = convert(chunk[0], np.uint32) | (convert(chunk[1], np.uint32) << 16)
        store(heard.appeal, turn, reinterpret(appeal, np.float32))
        start = row
        row = _note_songs(heard, turn, chunk[FIRST_SONG:], row)
        column = CHUNK
        while column < birds.shape[1] and FIRST_SONG + row - start == column:
            row = _note_songs(heard, turn, chunks_to_lanes(birds, column, heard.tutors, turn), row)
            column += CHUNK
    return row


@kernel
def _line_up(world: World, lesson: Lesson, first_turn: int, last_turn: int) -> None:
    """Sort each learner's tutors roughly by repertoire size, so that a turn leaves few lanes silent.

    No tutor need be looked at: sizes fall along the fixed places, and tend to rise along the others.
    """
    line, fixed = lesson.heard.tutors, len(world.place_sizes)
    fixed_step, free_step = 2**32 // fixed, 2**32 // max(world.population_size - fixed, 1)
    start = first_turn
    for turn in range(first_turn, last_turn):
        place = load(lesson.tutors, turn)
        rank = where(place < fixed, (fixed - 1 - place) * fixed_step, (place - fixed) * free_step)
        tutor = reinterpret((rank >> _PLACE_BITS << _PLACE_BITS) | place, np.uint32)
        if turn - start == _LINED_UP_TOGETHER:
            start = turn
        for earlier in range(start, turn):
            other = load(line, earlier)
            store(line, earlier, where(other > tutor, other, tutor))
            tutor = where(other > tutor, tutor, other)
        store(line, turn, tutor)


@kernel
def _note_songs(heard: Heard, turn: int, chunk: tuple[Lanes, ...], row: int) -> int:
    """Add those rows of the turn's chunk in which any tutor sings. They come first, as a bird's types do."""
    store_chunk(heard.turns, row, turn)
    sung = 0
    for column in range(len(chunk)):
        store(heard.songs, row + column, chunk[column])
        sung += bits(chunk[column] != NO_SONG) != 0
    return row + sung
