"""Counting who sang what.

With few syllables all pairs are compared: that is quadratic, but every learner does it at once. With many, the
common types are swept up one by one, again by every learner at once. The rest go through a tally of the possible
types, which is linear.
"""

import numpy as np

from songabc.models.culture.compiling import kernel, loop
from songabc.models.culture.kernels.lanes import bits, convert, largest, load, store, where
from songabc.models.culture.kernels.pairing import compare_pairs
from songabc.models.culture.kernels.registers import register_lanes
from songabc.models.culture.kernels.state import NO_SONG, Heard, Lesson
from songabc.models.culture.kernels.tallying import store_appeal, tally

_LOOK_AHEAD = 24  # rows in which a learner's next type is sought
_SWEEP_COST = 3  # a sweep pays if a type fills this many rows in every `register_lanes()`


@kernel
def count_singers(lesson: Lesson, rows: int) -> int:
    """For each syllable heard, how many tutors sang its type. Returns the number of rows.

    The syllables of a type may be merged into one, which then has the appeal of all its singers. No more
    than `tallying.MOST_SINGERS` tutors may count.
    """
    heard, is_race = lesson.heard, largest(load(lesson.sizes, 0)) > lesson.draws_up_to
    if rows <= lesson.pairs_up_to and not is_race:
        compare_pairs(heard.songs, heard.couples, heard.singers, rows)
        return rows
    # A race spends random numbers on every row, so the gaps that a sweep can leave would change the birds.
    swept = 0 if is_race else _sweep_up_common_types(heard, rows)
    return tally(heard, lesson.tallies, swept, 0, rows)


@loop
def _sweep_up_common_types(heard: Heard, rows: int) -> int:
    """Merge the syllables of each learner's next type into one row, for as long as such types are common.

    Returns the number of merged rows. They come first, and their other syllables are left as NO_SONG.
    """
    for merged in range(rows):
        song = convert(NO_SONG, np.uint16)
        for row in range(min(merged + _LOOK_AHEAD, rows) - 1, merged - 1, -1):
            song = where(load(heard.songs, row) == NO_SONG, song, load(heard.songs, row))
        if not bits(song != NO_SONG):
            return merged
        singers, appeal = convert(0, np.uint16), convert(0, np.float32)
        for row in range(merged, rows):
            other = load(heard.songs, row)
            store(heard.songs, row, where(other == song, NO_SONG, other))
            singers += other == song
            appeal = where(other == song, appeal + load(heard.appeal, heard.turns[np.uint64(row)]), appeal)
        singers = where(song == NO_SONG, 0, singers)
        store(heard.songs, merged, song)
        store(heard.singers, merged, singers)
        store_appeal(heard, merged, appeal)
        if largest(singers) * register_lanes() < _SWEEP_COST * rows:
            return merged + 1
    return rows


@kernel
def count_repeats(lesson: Lesson, memorised: int, rows: int) -> int:
    """Leave one row for each type of the first `memorised` rows, with its singers in the later rows.

    Its appeal is theirs, summed. Returns the number of rows, among which may be some with NO_SONG.
    """
    if 2 * memorised * rows > lesson.pairs_up_to**2:
        return tally(lesson.heard, lesson.tallies, 0, memorised, rows)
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
