"""Counting who sang what.

With few syllables all pairs are compared: that is quadratic, but every learner does it at once. With many,
each goes through a tally of the possible types, which is linear.
"""

import numpy as np

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.lanes import convert, largest, load, store, where
from songabc.models.culture.kernels.state import NO_SONG, Heard, Lesson
from songabc.models.culture.kernels.tallying import store_appeal, tally


@kernel
def count_singers(lesson: Lesson, rows: int) -> int:
    """For each syllable heard, how many tutors sang its type. Returns the number of rows.

    The syllables of a type may be merged into one, which then has the appeal of all its singers.
    """
    if rows > lesson.pairs_up_to or largest(load(lesson.sizes, 0)) > lesson.draws_up_to:
        return tally(lesson.heard, lesson.tallies, 0, rows)
    _compare_pairs(lesson.heard, rows)
    return rows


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
def count_repeats(lesson: Lesson, memorised: int, rows: int) -> int:
    """Leave one row for each type of the first `memorised` rows, with its singers in the later rows.

    Its appeal is theirs, summed. Returns the number of rows, among which may be some with NO_SONG.
    """
    if 2 * memorised * rows > lesson.pairs_up_to**2:
        return tally(lesson.heard, lesson.tallies, memorised, rows)
    _compare_with_later(lesson.heard, memorised, rows)
    return memorised


@kernel
def _compare_with_later(heard: Heard, memorised: int, rows: int) -> None:
    heard.turns[rows] = len(heard.tutors)  # ends the last turn
    for row in range(memorised):
        song, earlier_singers = load(heard.songs, row), convert(0, np.uint16)
        for earlier in range(row):
            earlier_singers += load(heard.songs, earlier) == song
        song = where(earlier_singers == 0, song, NO_SONG)
        singers, appeal = convert(0, np.uint16), convert(0, np.float32)
        later = memorised
        while later < rows:
            turn, sung = heard.turns[np.uint64(later)], convert(0, np.uint16)
            while heard.turns[np.uint64(later)] == turn:
                sung += load(heard.songs, later) == song
                later += 1
            singers += sung
            appeal += load(heard.appeal, turn) * convert(sung, np.float32)
        store(heard.songs, row, song)
        store(heard.singers, row, where(song == NO_SONG, 0, singers))
        store_appeal(heard, row, appeal)
