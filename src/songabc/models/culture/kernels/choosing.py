"""Drawing types without replacement, each with a chance in proportion to its weight.

A few are drawn in turn. Many are drawn by a race: if each option waits an exponential time, with its weight
as the rate, they finish in the order of successive draws (Efraimidis and Spirakis 2006).
"""

import numpy as np

from songabc.models.culture.compiling import kernel, loop
from songabc.models.culture.kernels.chance import exponential, uniform
from songabc.models.culture.kernels.lanes import (
    LANES,
    Array,
    Lanes,
    bits,
    convert,
    largest,
    load,
    reinterpret,
    store,
    where,
)
from songabc.models.culture.kernels.state import FIRST_SONG, NO_SONG, Lesson, Options, World

UNATTRACTIVE = 0.05
NEVER = 0x7F800000  # the bits of infinity; positive numbers are in the same order as their bits


@kernel
def offer(world: World, lesson: Lesson, row: int, songs: Lanes, weights: Lanes) -> None:
    """Make `songs` a row of options. Their `weights`, 0 for NO_SONG, are multiplied by the content bias M."""
    songs = convert(songs, lesson.options.songs.dtype)
    store(lesson.options.songs, row, songs)
    store(lesson.options.weights, row, weights * where(songs > world.attractive_types, UNATTRACTIVE, 1))


@kernel
def choose(chance: Array, lesson: Lesson, rows: int) -> None:
    """Each learner draws its repertoire from the first `rows` rows of its options."""
    sizes = load(lesson.sizes, 0)
    if largest(sizes) <= lesson.draws_up_to:
        _draw_in_turn(chance, lesson, rows, sizes)
    else:
        winners = race(chance, lesson.options, rows, sizes)
        move_up(lesson.options.songs, lesson.options.waits, rows)
        settle_for(lesson, winners)


@kernel
def settle_for(lesson: Lesson, counts: Lanes) -> None:
    """Each learner's first `counts` options become its repertoire."""
    for row in range(largest(counts)):
        store(lesson.learners, FIRST_SONG + row, where(counts > row, load(lesson.options.songs, row), NO_SONG))


@kernel
def _draw_in_turn(chance: Array, lesson: Lesson, rows: int, sizes: Lanes) -> None:
    """A type may fill several rows: all lose their weight when one is drawn."""
    songs, weights = lesson.options.songs, lesson.options.weights
    drawn = convert(NO_SONG, songs.dtype)
    for turn in range(largest(sizes)):
        share = uniform(chance)
        # Summed afresh: weights span so many orders of magnitude that subtracting would leave only error.
        total = convert(0, np.float32)
        if turn == 0:
            for row in range(rows):
                total += load(weights, row)
        else:
            for row in range(rows):
                weight = where(load(songs, row) == drawn, 0, load(weights, row))
                store(weights, row, weight)
                total += weight
        # Compared by their bits. A learner that is done, or has no option left, aims before the first row.
        is_done = ((sizes - (turn + 1)) | (reinterpret(total, np.int32) - 1)) >> 31
        target = reinterpret(share * total, np.int32) | is_done
        drawn, passed = convert(NO_SONG, songs.dtype), convert(0, np.float32)
        for row in range(rows):
            drawn = where(reinterpret(passed, np.int32) > target, drawn, load(songs, row))
            passed += load(weights, row)
        store(lesson.learners, FIRST_SONG + turn, drawn)


@loop
def start_race(chance: Array, weights: Array, waits: Array, rows: int) -> None:
    """Draw the time, as its bits, that each option waits."""
    for row in range(rows):
        weight = load(weights, row)
        store(waits, row, where(weight > 0, reinterpret(exponential(chance) / weight, np.int32), NEVER))


@kernel
def race(chance: Array, options: Options, rows: int, places: Lanes) -> Lanes:
    """Draw up to `places` options, of which no two may be the same type, and return how many were drawn.

    `options.waits` is left holding the winners in earlier rows, for `move_up`.
    """
    waits = options.waits
    start_race(chance, options.weights, waits, rows)
    # Bisect for a time by which the places are filled. Only a tie, or too few options, leaves room over.
    early, late, room = convert(-1, np.int32), convert(NEVER, np.int32), places
    while bits((room > 0) & (late - early > 1)):
        middle = early + ((late - early) >> 1)
        finished = convert(0, np.int32)
        for row in range(rows):
            finished += load(waits, row) <= middle
        fits = finished <= places
        early, late = where(fits, middle, early), where(fits, late, middle)
        room = where(fits, places - finished, room)
    room = where(late < NEVER, room, 0)
    winners = convert(0, np.int32)
    for row in range(rows):
        wait = load(waits, row)
        store(waits, row, winners)
        winners += wait <= where(room > 0, late, early)
        room -= wait == late
    return winners


@loop
def move_up(values: Array, winners_before: Array, rows: int) -> None:
    """Bring a race's winners to the first rows. A loser is overwritten by the next, or lies beyond them."""
    for row in range(rows):
        for lane in range(LANES):
            values[np.uint32(winners_before[row, lane]), lane] = values[row, lane]
