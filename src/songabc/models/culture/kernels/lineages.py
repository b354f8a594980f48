"""The year in which each syllable's lineage arose. This draws no random numbers, so it changes no bird."""

import numpy as np

from songabc.models.culture.compiling import kernel, loop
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
    for turn in range(len(lesson.tutors)):
        store(lineages.tutors, 0, load(lesson.tutors, turn) * birds.shape[1])
        is_seeking = _trace(lineages, chunks_to_lanes(birds, 0, lineages.tutors, 0)[FIRST_SONG:], FIRST_SONG, slots)
        for column in range(CHUNK, birds.shape[1], CHUNK):
            is_seeking = _trace(lineages, chunks_to_lanes(birds, column, lineages.tutors, 0), column, slots)
        if not is_seeking:
            break
    lineages.birds.flat[_THIS_YEAR] = year
    _copy_origins(lineages.birds, lineages.sources, lineages.newborn, first, slots)


@kernel
def _trace(lineages: Lineages, chunk: tuple[Lanes, ...], first_column: int, slots: int) -> bool:
    """Settle the sought types that are in this chunk of the tutors' rows. Returns whether any are left."""
    tutors, unsettled = load(lineages.tutors, 0), convert(_SETTLED, np.uint16)
    for slot in range(slots):
        sought, column = load(lineages.sought, slot), convert(0, np.uint16)
        for index in range(len(chunk)):
            column = where(chunk[index] == sought, first_column + index, column)
        sought = where(column == 0, sought, _SETTLED)
        store(lineages.sought, slot, sought)
        store(lineages.sources, slot, where(column == 0, load(lineages.sources, slot), tutors + column))
        unsettled &= sought
    return bool(bits(unsettled != _SETTLED))


@loop
def _copy_origins(origins: Array, sources: Array, newborn: Array, first: int, slots: int) -> None:
    for slot in range(slots):
        for lane in range(LANES):
            newborn[np.uint64(first + lane), np.uint64(FIRST_SONG + slot)] = origins.flat[sources[slot, lane]]
