"""Counting in a table of the possible types: linear in the syllables heard, but one syllable at a time.

An entry is 64 bits: a type's singers and their summed appeal, both in single precision, so that one
addition updates both. Four learners take turns, each with a table, so that none waits for its last entry.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from songabc.models.culture.compiling import kernel, loop
from songabc.models.culture.kernels.lanes import LANES, Array, convert, intrinsic, load, reinterpret, store, where
from songabc.models.culture.kernels.state import NO_SONG, TALLIED_TOGETHER, Heard, Tallies

_MEMORISED = np.uint64(1 << 63)  # an entry without singers, whose appeal is -0.0, and yet is not blank


@kernel
def tally(heard: Heard, tallies: Tallies, memorised: int, rows: int) -> int:
    """Replace the syllables heard by one row for each type, and return the number of rows.

    If `memorised` is 0, all rows count. Otherwise that many rows only name the types, and the others count.
    """
    most = 0
    for first in range(0, LANES, TALLIED_TOGETHER):
        found = _note_types(heard, tallies.entries, tallies.listed, first, memorised or rows, memorised == 0)
        if memorised:
            _recognise(heard, tallies.entries, first, memorised, rows)
        _collect(tallies.entries, tallies.listed, tallies.collected, first, found)
        most = max(most, found)
    for row in range(most):
        entry = load(tallies.collected, row)
        store(tallies.collected, row, 0)
        low, appeal = convert(entry, np.uint32), convert(entry >> 32, np.uint32)
        store(heard.songs, row, where((low >> 16 | appeal) == 0, NO_SONG, low))
        store(heard.singers, row, convert(reinterpret(low >> 16 << 16, np.float32), np.int32))
        store_appeal(heard, row, reinterpret(appeal, np.float32))
    return most


@kernel
def store_appeal(heard: Heard, row: int, appeal: Any) -> None:
    """Give a row an appeal of its own, in place of that of its turn's tutors."""
    heard.turns[row] = len(heard.tutors) + row
    store(heard.appeal, len(heard.tutors) + row, appeal)


@kernel
def _at(song: int, lane: int) -> np.uint64:
    return np.uint64(song * TALLIED_TOGETHER + lane)


@intrinsic
def _add_singer(typing: Any, entry: Any, appeal: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pair = ir.VectorType(ir.FloatType(), 2)
        singer = builder.insert_element(ir.Constant(pair, [1, 0]), values[1], cgutils.int32_t(1))
        return builder.bitcast(builder.fadd(builder.bitcast(values[0], pair), singer), values[0].type)

    return types.uint64(types.uint64, types.float32), emit


@kernel
def _note(
    songs: Array, appeals: Array, entries: Array, listed: Array, counts: bool, lane: int, end: np.uint64
) -> np.uint64:
    song = songs[lane]
    entry = entries[_at(song, lane)]
    entries[_at(song, lane)] = _add_singer(entry, appeals[lane]) if counts else _MEMORISED
    listed[end] = song
    return end + np.uint64(entry == 0)


@loop
def _note_types(heard: Heard, entries: Array, listed: Array, first: int, rows: int, counts: bool) -> Any:
    """List each learner's distinct types in its part of `listed`, and return the longest list's length."""
    part = np.uint64(len(listed) // TALLIED_TOGETHER)
    a, b, c, d = np.uint64(0), part, part + part, part + part + part
    for lane in range(TALLIED_TOGETHER):
        entries[_at(NO_SONG, lane)] = _MEMORISED
    for row in range(rows):
        songs, appeals = heard.songs[row, first:], heard.appeal[heard.turns[row], first:]
        a = _note(songs, appeals, entries, listed, counts, 0, a)
        b = _note(songs, appeals, entries, listed, counts, 1, b)
        c = _note(songs, appeals, entries, listed, counts, 2, c)
        d = _note(songs, appeals, entries, listed, counts, 3, d)
    return max(np.int64(a), np.int64(b - part), np.int64(c - part - part), np.int64(d - part - part - part))


@loop
def _recognise(heard: Heard, entries: Array, first: int, start: int, rows: int) -> None:
    for row in range(start, rows):
        songs, appeals = heard.songs[row, first:], heard.appeal[heard.turns[row], first:]
        for lane in range(TALLIED_TOGETHER):
            entry = entries[_at(songs[lane], lane)]
            entries[_at(songs[lane], lane)] = _add_singer(entry, appeals[lane]) * np.uint64(entry != 0)


@loop
def _collect(entries: Array, listed: Array, collected: Array, first: int, rows: int) -> None:
    """Take out the listed entries. The lowest 16 bits of a small count are 0, and make room for the type.

    Past the end of a list lie stale types, whose entries are blank by then.
    """
    part = len(listed) // TALLIED_TOGETHER
    for lane in range(TALLIED_TOGETHER):
        entries[_at(NO_SONG, lane)] = 0
    for row in range(rows):
        for lane in range(TALLIED_TOGETHER):
            song = listed[np.uint64(lane * part + row)]
            collected[row, np.uint64(first + lane)] = entries[_at(song, lane)] | song
            entries[_at(song, lane)] = 0
