"""Hearing tutors, and counting who sang what."""

import numpy as np

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.lanes import (
    CHUNK,
    LANES,
    convert,
    largest,
    load,
    load_chunk,
    store,
    store_chunk,
    where,
)
from songabc.models.culture.kernels.state import NO_SONG, Birds, Heard, Lesson
from songabc.models.culture.kernels.transposing import to_lanes


@kernel
def hear(birds: Birds, lesson: Lesson, first_tutor: int, tutors: int, heard: Heard) -> int:
    """Each learner listens to `tutors` of its tutors. Returns the most syllables that any heard."""
    for learner in range(LANES):
        length = 0
        if lesson.sizes[learner]:
            for turn in range(first_tutor, first_tutor + tutors):
                tutor = lesson.tutors[np.uint64(turn), learner]
                size, appeal = birds.sizes[tutor], birds.appeal[tutor]
                # Whole chunks are copied; the next tutor overwrites the padding.
                slot = 0
                while True:
                    store_chunk(heard.songs, (learner, length + slot), load_chunk(birds.songs, (tutor, slot)))
                    store_chunk(heard.appeal, (learner, length + slot), appeal)
                    slot += CHUNK
                    if slot >= size:
                        break
                length += size
        heard.lengths[learner] = length
    return largest(load(heard.lengths, 0))


@kernel
def count_singers(lesson: Lesson, longest: int) -> int:
    """Turn what was heard into `lesson.options`, and return their number of rows.

    A type may fill several rows, which then share out its singers' appeal among them.
    """
    if longest <= lesson.pairs_up_to and largest(load(lesson.sizes, 0)) <= lesson.draws_up_to:
        _compare_pairs(lesson, longest)
        return longest
    return _tally(lesson)


@kernel
def _compare_pairs(lesson: Lesson, rows: int) -> None:
    """Quadratic, but all learners do it at once."""
    songs, options = lesson.heard_in_lanes, lesson.options
    to_lanes(lesson.heard.songs, songs, rows)
    to_lanes(lesson.heard.appeal, options.weights, rows)
    lengths = load(lesson.heard.lengths, 0)
    short_lengths = convert(lengths, np.int16)
    for row in range(0, rows, 2):
        first = where(short_lengths > row, load(songs, row), NO_SONG)
        second = where(short_lengths > row + 1, load(songs, row + 1), NO_SONG)
        store(songs, row, first)
        store(songs, row + 1, second)
        first_singers = second_singers = convert(1, np.uint16) + (first == second)
        for earlier in range(row):
            song = load(songs, earlier)
            like_first, like_second = song == first, song == second
            first_singers += like_first
            second_singers += like_second
            store(options.singers, earlier, load(options.singers, earlier) + like_first + like_second)
        store(options.singers, row, first_singers)
        store(options.singers, row + 1, second_singers)
    for row in range(rows):
        store(options.songs, row, load(songs, row))
        store(options.weights, row, where(lengths > row, load(options.weights, row), 0))


@kernel
def _tally(lesson: Lesson) -> int:
    """Linear, but one learner at a time. Each type gets one row."""
    heard, options = lesson.heard, lesson.options
    rows = 0
    for learner in range(LANES):
        types = np.uint64(0)
        for slot in range(np.uint64(heard.lengths[learner])):
            song = heard.songs[learner, slot]
            lesson.distinct[types] = song
            types += np.uint64(lesson.singers_of[song] == 0)
            lesson.singers_of[song] += 1
            lesson.appeal_of[song] += heard.appeal[learner, slot]
        for row in range(types):
            song = lesson.distinct[row]
            options.songs[row, learner] = song
            options.singers[row, learner] = lesson.singers_of[song]
            options.weights[row, learner] = lesson.appeal_of[song]
            lesson.singers_of[song] = lesson.appeal_of[song] = 0
        heard.lengths[learner] = types
        rows = max(rows, int(heard.lengths[learner]))
    lengths = load(heard.lengths, 0)
    for row in range(rows):
        store(options.weights, row, where(lengths > row, load(options.weights, row), 0))
    return rows
