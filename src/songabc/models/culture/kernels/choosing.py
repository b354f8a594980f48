"""Drawing types without replacement, each with a chance in proportion to its weight."""

import numpy as np

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.chance import exponential, uniform
from songabc.models.culture.kernels.counting import merge_repeats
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
from songabc.models.culture.kernels.state import FIRST_SONG, NO_SONG, Lesson, World

UNATTRACTIVE = 0.05
_NEVER = 0x7F800000  # the bits of infinity; positive numbers are in the same order as their bits


@kernel
def offer(world: World, lesson: Lesson, row: int, songs: Lanes, weights: Lanes) -> None:
    """Make `songs` a row of options. Their `weights` are multiplied by M, the bias for a type's content."""
    songs = convert(songs, np.int32)
    content = where(songs > world.attractive_types, UNATTRACTIVE, 1)
    store(lesson.options.songs, row, songs)
    store(lesson.options.weights, row, weights * content)


@kernel
def choose(chance: Array, lesson: Lesson, rows: int) -> None:
    """Each learner draws its repertoire from `rows` rows of its options, into `lesson.learners`."""
    sizes = load(lesson.sizes, 0)
    if largest(sizes) <= lesson.draws_up_to:
        _draw_in_turn(chance, lesson, rows, sizes)
    else:
        merge_repeats(lesson, rows)
        settle_for(lesson, race(chance, lesson, rows, sizes))


@kernel
def _draw_in_turn(chance: Array, lesson: Lesson, rows: int, sizes: Lanes) -> None:
    songs, weights = lesson.options.songs, lesson.options.weights
    drawn = convert(NO_SONG, np.int32)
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
        drawn, passed = convert(NO_SONG, np.int32), convert(0, np.float32)
        for row in range(rows):
            drawn = where(reinterpret(passed, np.int32) > target, drawn, load(songs, row))
            passed += load(weights, row)
        store(lesson.learners, FIRST_SONG + turn, drawn)


@kernel
def _time_options(chance: Array, lesson: Lesson, rows: int) -> None:
    """Exponential waits, with the weights as rates, end in the order of successive draws."""
    for row in range(rows):
        weight = load(lesson.options.weights, row)
        wait = reinterpret(exponential(chance) / weight, np.int32)
        store(lesson.options.waits, row, where(weight > 0, wait, _NEVER))


@kernel
def race(chance: Array, lesson: Lesson, rows: int, keep: Lanes) -> int:
    """Draw `keep` options at once, and move them to the first rows. Each type must have one row only.

    Returns the number of rows left. The method is that of Efraimidis and Spirakis (2006).
    """
    _time_options(chance, lesson, rows)
    finish, options = lesson.options.waits, lesson.options
    # Bisect for a time by which `keep` have finished. Only a tie, or too few options, leaves room over.
    early, late = convert(-1, np.int32), convert(_NEVER, np.int32)
    room = keep
    while bits((room > 0) & (late - early > 1)):
        middle = early + ((late - early) >> 1)
        finished = convert(0, np.int32)
        for row in range(rows):
            finished += load(finish, row) <= middle
        fits = finished <= keep
        early, late = where(fits, middle, early), where(fits, late, middle)
        room = where(fits, keep - finished, room)
    kept = convert(0, np.int32)
    for row in range(rows):
        time = load(finish, row)
        tied = (time == late) & (time < _NEVER) & (room > 0)
        room -= tied
        store(finish, row, kept)
        kept += (time <= early) | tied
    for row in range(rows):
        for learner in range(LANES):
            # An option that lost is overwritten by the next, or lies beyond those kept.
            to = np.uint32(finish[row, learner])
            options.songs[to, learner] = options.songs[row, learner]
            options.weights[to, learner] = options.weights[row, learner]
    rows = largest(kept)
    for row in range(rows):
        store(options.weights, row, where(kept > row, load(options.weights, row), 0))
    return rows


@kernel
def settle_for(lesson: Lesson, rows: int) -> None:
    """The options that are left, all in the first rows, become the repertoire."""
    for row in range(rows):
        is_left = load(lesson.options.weights, row) > 0
        store(lesson.learners, FIRST_SONG + row, where(is_left, load(lesson.options.songs, row), NO_SONG))
