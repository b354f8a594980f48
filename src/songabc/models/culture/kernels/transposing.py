"""Turning tables between a row per bird and a lane per bird, by shuffles: gathers are slow on many CPUs."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.lanes import CHUNK, LANES, Array, intrinsic, shuffle


def _transpose_halves(builder: Any, vectors: list[Any]) -> list[Any]:
    """Transpose the square made by the vectors' first halves, and that made by their second halves."""
    side = len(vectors)
    half = side // 2
    interleavings = [
        [base + start + i + other for base in (0, side) for i in range(half) for other in (0, 2 * side)]
        for start in (0, half)
    ]
    for _ in range(side.bit_length() - 1):
        vectors = [
            shuffle(builder, vectors[i], vectors[i + half], picks)
            for i in range(half)
            for picks in interleavings
        ]
    return vectors


def _tile_mover(*, into_lanes: bool) -> Any:
    @intrinsic
    def move(typing: Any, by_bird: Any, by_lane: Any, first_bird: Any, first_slot: Any) -> Any:
        side = 128 // by_bird.dtype.bitwidth  # the cheap shuffles stay within 128 bits

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            def address(which: int, row: int, column: int, count: int) -> Any:
                table = context.make_array(signature.args[which])(context, builder, values[which])
                origin = (values[3], cgutils.intp_t(0)) if which else values[2:]
                at = [
                    builder.add(start, cgutils.intp_t(step))
                    for start, step in zip(origin, (row, column), strict=True)
                ]
                pointer = cgutils.get_item_pointer(context, builder, signature.args[which], table, at)
                return builder.bitcast(
                    pointer, ir.VectorType(context.get_value_type(by_bird.dtype), count).as_pointer()
                )

            both = list(range(2 * side))
            for slot in range(0, CHUNK, side):
                for lane in range(0, LANES, 2 * side):
                    birds = [
                        [address(0, lane + i + half, slot, side) for half in (0, side)] for i in range(side)
                    ]
                    rows = [address(1, slot + i, lane, 2 * side) for i in range(side)]
                    if into_lanes:
                        pairs = [
                            shuffle(builder, builder.load(low, align=1), builder.load(high, align=1), both)
                            for low, high in birds
                        ]
                        for vector, at in zip(_transpose_halves(builder, pairs), rows, strict=True):
                            builder.store(vector, at, align=1)
                    else:
                        pairs = _transpose_halves(builder, [builder.load(at, align=1) for at in rows])
                        for vector, pair in zip(pairs, birds, strict=True):
                            for picks, at in zip((both[:side], both[side:]), pair, strict=True):
                                builder.store(shuffle(builder, vector, vector, picks), at, align=1)

        return types.void(by_bird, by_lane, types.intp, types.intp), emit

    return move


_tile_to_lanes, _tile_to_birds = _tile_mover(into_lanes=True), _tile_mover(into_lanes=False)


@kernel
def to_lanes(by_bird: Array, by_lane: Array, slots: int) -> None:
    """by_lane[slot, lane] = by_bird[lane, slot], for `slots` rounded up to whole chunks."""
    for slot in range(0, slots, CHUNK):
        _tile_to_lanes(by_bird, by_lane, 0, slot)


@kernel
def to_birds(by_lane: Array, by_bird: Array, first_bird: int) -> None:
    """by_bird[first_bird + lane, slot] = by_lane[slot, lane], for every slot of `by_bird`."""
    for slot in range(0, by_bird.shape[1], CHUNK):
        _tile_to_birds(by_bird, by_lane, first_bird, slot)
