"""Counting singers by comparing all pairs of syllables.

Two rows make a couple: in each lane, one byte is of the first row and one of the second, so every instruction
serves both. A couple's types take two vectors, of their low and their high bytes. Its singers take one.
"""

import numpy as np

from songabc.models.culture.compiling import kernel, loop
from songabc.models.culture.kernels.lanes import LANES, Array, Lanes, load, reinterpret, store
from songabc.models.culture.kernels.registers import (
    both_equal,
    keep_rolled,
    load_register,
    register_lanes,
    store_register,
)
from songabc.models.culture.kernels.state import NO_SONG


@loop
def compare_pairs(songs: Array, couples: Array, singers: Array, rows: int) -> None:
    """For each of the first `rows` rows of `songs`, count those with the same type."""
    keep_rolled()
    store(songs, rows, NO_SONG)
    for row in range(0, rows, 2):
        first, second = load(songs, row), load(songs, row + 1)
        store(couples, row, (first & 0xFF) | (second << 8))
        store(couples, row + 1, (first >> 8) | (second & 0xFF00))
        for lane in range(0, LANES, register_lanes()):  # all lanes at once would not fit the registers of AVX2
            couple = _couple(couples, row, lane)
            swapped = _swap(couple[0]), _swap(couple[1])
            own_singers = _alike(couple, swapped) + 1
            swapped_singers = own_singers & 0
            for earlier in range(0, row, 2):
                other = _couple(couples, earlier, lane)
                straight, crosswise = _alike(couple, other), _alike(swapped, other)
                own_singers += straight
                swapped_singers += crosswise
                other_singers = _bytes(load_register(singers, earlier, lane)) + straight + crosswise
                store_register(singers, earlier, lane, _joined(other_singers))
            store_register(singers, row, lane, _joined(own_singers + _swap(swapped_singers)))
    for row in range(0, rows, 2):
        both = load(singers, row)
        store(singers, row, both & 0xFF)
        store(singers, row + 1, both >> 8)


@kernel
def _couple(couples: Array, row: int, lane: int) -> tuple[Lanes, Lanes]:
    return _bytes(load_register(couples, row, lane)), _bytes(load_register(couples, row + 1, lane))


@kernel
def _alike(couple: tuple[Lanes, Lanes], other: tuple[Lanes, Lanes]) -> Lanes:
    return both_equal(couple[0], other[0], couple[1], other[1])


@kernel
def _swap(couple: Lanes) -> Lanes:
    return _bytes((_joined(couple) << 8) | (_joined(couple) >> 8))


@kernel
def _bytes(joined: Lanes) -> Lanes:
    return reinterpret(joined, np.uint8)


@kernel
def _joined(couple: Lanes) -> Lanes:
    return reinterpret(couple, np.uint16)
