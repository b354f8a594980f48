"""Counting in a table of the possible types, which is linear in the syllables heard.

Scattered stores set the pace, so a syllable gets one and no more. Its type's entry is two numbers in single
precision, so that one addition updates both: the singers' summed appeal, and a count, whose bits are

    era (9 bits, the sign and exponent) | singers (7 bits) | the last new type before this one (16 bits)

So the entries themselves list the types in the order heard, and a new era blanks them all.
"""

import numpy as np

from songabc.models.culture.compiling import kernel, loop
from songabc.models.culture.kernels.lanes import (
    LANES,
    Array,
    Lanes,
    convert,
    halves,
    join,
    largest,
    load,
    load_chunk,
    lowest_bit,
    reinterpret,
    store,
    store_chunk,
    where,
)
from songabc.models.culture.kernels.registers import QUARTET, gather, load_quartet, scatter
from songabc.models.culture.kernels.state import BLOCK, NO_SONG, TALLIED_TOGETHER, Heard, Tallies

_TYPE_BIT, _SINGERS_BIT, _ERA_BIT = 32, 48, 55  # where each begins in an entry
_SINGERS_WIDTH = _ERA_BIT - _SINGERS_BIT
MOST_SINGERS = 2**_SINGERS_WIDTH - 1
_ERAS = 200  # their exponents must stay clear of subnormal and infinite numbers
_LANE_NUMBERS = np.arange(LANES)


@kernel
def tally(heard: Heard, tallies: Tallies, start: int, memorised: int, rows: int) -> int:
    """Replace the syllables from row `start` on by one row for each type, and return the next free row.

    If `memorised` is 0, all rows count. Otherwise the rows before it only name the types, and the others count.
    """
    blocks = _mark_sung_rows(heard.songs, tallies.sung, start, memorised or rows)
    most = 0
    for first in range(0, LANES, TALLIED_TOGETHER):
        unsung = _begin_era(tallies)
        latest, types = _note_types(heard, tallies, unsung, first, start, blocks, memorised == 0)
        if memorised:
            _recognise(heard, tallies.entries, unsung, first, memorised, rows)
        scatter(tallies.collected, types * LANES + load_chunk(_LANE_NUMBERS, first), latest)
        _collect(tallies.entries, tallies.collected, first, largest(types))
        most = max(most, largest(types))
    _write_out(heard, tallies.collected, start, most)
    return start + most


@kernel
def store_appeal(heard: Heard, row: int, appeal: Lanes) -> None:
    """Give a row an appeal of its own, in place of that of its turn's tutors."""
    heard.turns[np.uint64(row)] = len(heard.tutors) + row
    store(heard.appeal, len(heard.tutors) + row, appeal)


@kernel
def _mark_sung_rows(songs: Array, sung: Array, start: int, stop: int) -> int:
    """Set a bit for each row in which a quartet heard anything. Returns the number of blocks of rows."""
    blocks = 0
    for first_row in range(start, stop, BLOCK):
        marks = load_chunk(sung, blocks) & 0
        for row in range(min(first_row + BLOCK, stop) - 1, first_row - 1, -1):
            marks = marks + marks + (reinterpret(load(songs, row), np.uint64) != 0)
        store_chunk(sung, blocks, marks)
        blocks += 1
    return blocks


@kernel
def _begin_era(tallies: Tallies) -> int:
    """Returns the new era's entry without singers. All that are lower count as blank."""
    if tallies.era[0] == _ERAS:
        tallies.era[0] = 0
        for seat in range(0, len(tallies.entries), TALLIED_TOGETHER):
            store_chunk(tallies.entries, seat, 0)
    tallies.era[0] += 1
    unsung: int = (tallies.era[0] + _SINGERS_WIDTH) << _ERA_BIT
    return unsung


@kernel
def _seat(song: int, lane: int) -> int:
    return song * TALLIED_TOGETHER + lane


@kernel
def _seats(heard: Heard, row: int, first: int, lane: int) -> tuple[int, ...]:
    """Where a quartet's entries are. It begins `lane` beyond the `first` of those tallied together."""
    songs, at = heard.songs.flat, row * LANES + first + lane
    return (
        _seat(songs[at], lane),
        _seat(songs[at + 1], lane + 1),
        _seat(songs[at + 2], lane + 2),
        _seat(songs[at + 3], lane + 3),
    )


@kernel
def _add_singer(entries: Lanes, unsung: int, appeal: Lanes) -> Lanes:
    """One singer is a power of two, as far below the era's as there are bits for singers."""
    singer = convert(reinterpret(appeal, np.uint32), np.int64) | (unsung - (_SINGERS_WIDTH << _ERA_BIT))
    return reinterpret(reinterpret(entries, np.float32) + reinterpret(singer, np.float32), np.int64)


@kernel
def _note_types(
    heard: Heard, tallies: Tallies, unsung: int, first: int, start: int, blocks: int, counts: bool
) -> tuple[Lanes, Lanes]:
    """Returns an entry that names each learner's last new type, and its number of types.

    Two quartets take turns, so that neither waits for the entries that it has just stored.
    """
    table = tallies.entries
    store_chunk(table, NO_SONG, unsung)  # not blank, and so never new
    none = load_quartet(tallies.collected, 0, 0) & 0
    left = right = none | unsung, none
    for block in range(blocks):
        sung = np.int64(tallies.sung[block, first // QUARTET] | tallies.sung[block, first // QUARTET + 1])
        while sung:
            row = start + block * BLOCK + lowest_bit(sung)
            turn = heard.turns[np.uint64(row)]
            sung &= sung - 1
            left = _note(heard, table, unsung, row, turn, first, 0, counts, *left)
            right = _note(heard, table, unsung, row, turn, first, QUARTET, counts, *right)
    return join(left[0], right[0]), join(left[1], right[1])


@kernel
def _note(
    heard: Heard,
    table: Array,
    unsung: int,
    row: int,
    turn: int,
    first: int,
    lane: int,
    counts: bool,
    latest: Lanes,
    types: Lanes,
) -> tuple[Lanes, Lanes]:
    seats, songs = _seats(heard, row, first, lane), convert(load_quartet(heard.songs, row, first + lane), np.int64)
    entries, appeal = gather(table, seats), load_quartet(heard.appeal, turn, first + lane)
    is_new = entries < unsung
    entries = where(is_new, latest, entries)
    scatter(table, seats, _add_singer(entries, unsung, appeal) if counts else entries)
    return where(is_new, (songs << _TYPE_BIT) | unsung, latest), types + is_new


@kernel
def _recognise(heard: Heard, table: Array, unsung: int, first: int, start: int, rows: int) -> None:
    """Types that were not memorised are counted too, but no list leads to them, and they stay below the next era."""
    for row in range(start, rows):
        turn = heard.turns[np.uint64(row)]
        for lane in range(0, TALLIED_TOGETHER, QUARTET):
            seats, appeal = _seats(heard, row, first, lane), load_quartet(heard.appeal, turn, first + lane)
            scatter(table, seats, _add_singer(gather(table, seats), unsung, appeal))


@loop
def _collect(table: Array, collected: Array, first: int, longest: int) -> None:
    """Follow each list back from its end, which stands in its column of `collected`, and fill the rows above.

    A shorter list waits its turn in the blank entry of NO_SONG.
    """
    store_chunk(table, NO_SONG, 0)
    left = right = (0, 0, 0, 0)
    for at in range(longest * LANES + first, -1, -LANES):
        left = _follow_quartet(table, collected, at, 0, left)
        right = _follow_quartet(table, collected, at, QUARTET, right)


@kernel
def _follow_quartet(table: Array, collected: Array, at: int, lane: int, entries: tuple[int, ...]) -> tuple[int, ...]:
    return (
        _follow(table, collected, at, lane, entries[0]),
        _follow(table, collected, at, lane + 1, entries[1]),
        _follow(table, collected, at, lane + 2, entries[2]),
        _follow(table, collected, at, lane + 3, entries[3]),
    )


@kernel
def _follow(table: Array, collected: Array, at: int, lane: int, entry: int) -> int:
    entry = table[np.uint64(_seat(entry >> _TYPE_BIT & 0xFFFF, lane))] | collected.flat[at + lane]
    collected.flat[at + lane] = entry
    return entry


@kernel
def _write_out(heard: Heard, collected: Array, start: int, rows: int) -> None:
    """An entry's own type is named by the one that follows it."""
    appeal, count = halves(load(collected, 0))
    store(collected, 0, 0)
    for row in range(rows):
        store(heard.singers, start + row, (count >> (_SINGERS_BIT - _TYPE_BIT)) & MOST_SINGERS)
        store_appeal(heard, start + row, reinterpret(appeal, np.float32))
        appeal, count = halves(load(collected, row + 1))
        store(collected, row + 1, 0)
        store(heard.songs, start + row, count)
