"""Counting who sang what.

With few syllables all pairs are compared: that is quadratic, but every learner does it at once. With many,
each goes through a table of the possible types, which is linear.
"""

import numpy as np

from songabc.models.culture.compiling import kernel, loop
from songabc.models.culture.kernels.lanes import CHUNK, LANES, Array, convert, load, store
from songabc.models.culture.kernels.state import NO_SONG, Heard, Lesson


@kernel
def count_singers(lesson: Lesson, rows: int) -> None:
    """For each syllable heard, how many tutors sang its type."""
    heard = lesson.heard
    if rows <= lesson.pairs_up_to:
        _compare_pairs(heard, rows)
    else:
        _count_in_table(heard.songs, heard.singers, lesson.counts, rows)


@kernel
def _compare_pairs(heard: Heard, rows: int) -> None:
    store(heard.songs, rows, NO_SONG)
    for row in range(0, rows, 2):
        first, second = load(heard.songs, row), load(heard.songs, row + 1)
        first_singers = second_singers = convert(1, np.uint16) + (first == second)
        for earlier in range(row):
            song = load(heard.songs, earlier)
            like_first, like_second = song == first, song == second
            first_singers += like_first
            second_singers += like_second
            store(heard.singers, earlier, load(heard.singers, earlier) + like_first + like_second)
        store(heard.singers, row, first_singers)
        store(heard.singers, row + 1, second_singers)


@kernel
def _entry(songs: Array, row: int, first: int, lane: int) -> int:
    """Where a table holds the type in a row and lane. A chunk of learners takes turns, so that none waits."""
    return np.int64(np.uint16(songs[row, np.uint64(first + lane)])) * CHUNK + lane


@loop
def _count_in_table(songs: Array, singers: Array, counts: Array, rows: int) -> None:
    """Each chunk of learners counts in one byte of the entries: adding to a whole word is twice as fast."""
    for first in range(0, LANES, CHUNK):
        for row in range(rows):
            for lane in range(CHUNK):
                counts[_entry(songs, row, first, lane)] += 1 << first
        for row in range(rows):
            for lane in range(CHUNK):
                singers[row, np.uint64(first + lane)] = counts[_entry(songs, row, first, lane)] >> first
    if len(counts) < LANES * CHUNK * rows:
        for start in range(0, len(counts), LANES):
            store(counts, start, 0)
    else:
        for first in range(0, LANES, CHUNK):
            for row in range(rows):
                for lane in range(CHUNK):
                    counts[_entry(songs, row, first, lane)] = 0


@kernel
def merge_repeats(lesson: Lesson, rows: int) -> None:
    """Give the first option of each type the weight of all, and the others none."""
    for first in range(0, LANES, CHUNK):
        _merge_in_table(lesson.options.songs, lesson.options.weights, lesson.sums, first, rows)


@loop
def _merge_in_table(songs: Array, weights: Array, sums: Array, first: int, rows: int) -> None:
    for row in range(rows):
        for lane in range(CHUNK):
            sums[_entry(songs, row, first, lane)] += weights[row, np.uint64(first + lane)]
    for row in range(rows):
        for lane in range(CHUNK):
            at = _entry(songs, row, first, lane)
            weights[row, np.uint64(first + lane)] = sums[at]
            sums[at] = 0
