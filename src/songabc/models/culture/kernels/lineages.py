"""The year in which each syllable's lineage arose. This draws no random numbers, so it changes no bird."""

import numpy as np

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.lanes import CHUNK, LANES, Array, Lanes, bits, convert, largest, load, store, where
from songabc.models.culture.kernels.state import FIRST_SONG, MUTATED, NO_SONG, Lesson, Lineages
from songabc.models.culture.kernels.transposing import chunks_to_lanes

_SETTLED = 0xFFFF  # in place of a type that is no longer sought; no bird's row has it among its types
_THIS_YEAR = 0  # the source of a new lineage: a cell that, among the birds, holds no type


@kernel
def inherit(lineages: Lineages, birds: Array, lesson: Lesson, first: int, year: int) -> None:
    """A type that has mutated begins a lineage. Any other continues that of the first tutor heard to sing it."""
    slots = largest(load(lesson.sizes, 0))
    for slot in range(slots):
        song = load(lesson.learners, FIRST_SONG + slot)
        is_new = load(lesson.tickets, slot) == MUTATED
        store(lineages.sought, slot, where(is_new | (song == NO_SONG), _SETTLED, song))
        store(lineages.sources, slot, _THIS_YEAR)
    tutors = lesson.heard.tutors
    for turn in range(len(tutors)):
        store(tutors, turn, load(lesson.tutors, turn) * birds.shape[1])
    for turn in range(len(tutors)):
        if _trace(lineages, birds, tutors, turn, slots):
            break
    lineages.birds.flat[_THIS_YEAR] = year
    _copy_origins(lineages.birds, lineages.sources, lineages.newborn, first, slots)


@kernel
def _trace(lineages: Lineages, birds: Array, tutors: Array, turn: int, slots: int) -> bool:
    """Make a turn's tutors the sources of the sought types that they sing. Returns whether none is left."""
    for start in range(CHUNK, birds.shape[1], CHUNK):
        songs, _ = chunks_to_lanes(birds, start, tutors, turn)
        for slot in range(slots):
            column = _find(load(lineages.sought, slot), songs, start, load(lineages.columns, slot))
            store(lineages.columns, slot, column)
    songs, _ = chunks_to_lanes(birds, 0, tutors, turn)
    left = convert(_SETTLED, np.uint16)
    for slot in range(slots):
        sought = load(lineages.sought, slot)
        column = _find(sought, songs[FIRST_SONG:], FIRST_SONG, load(lineages.columns, slot))
        sought = where(column == 0, sought, _SETTLED)
        store(lineages.columns, slot, 0)
        store(lineages.sought, slot, sought)
        store(lineages.sources, slot, where(column == 0, load(lineages.sources, slot), load(tutors, turn) + column))
        left &= sought
    return not bits(left != _SETTLED)


@kernel
def _find(sought: Lanes, songs: tuple[Lanes, ...], first_column: int, otherwise: Lanes) -> Lanes:
    """The column of `songs` that holds the sought type."""
    column = otherwise
    for index in range(len(songs)):
        column = where(songs[index] == sought, first_column + index, column)
    return column


@kernel
def _copy_origins(origins: Array, sources: Array, newborn: Array, first: int, slots: int) -> None:
    for slot in range(slots):
        for lane in range(LANES):
            newborn[np.uint64(first + lane), np.uint64(FIRST_SONG + slot)] = origins.flat[sources[slot, lane]]
