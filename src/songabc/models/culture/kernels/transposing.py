"""Turning rows of 16-bit numbers into lanes and back, by shuffles: gathers are slow on many CPUs.

The cheap shuffles stay within 128 bits. So a vector of lanes is made of the chunks of four birds, eight lanes
apart, and all of its quarters are transposed at once.
"""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from songabc.models.culture.kernels.lanes import CHUNK, LANES, Vector, intrinsic, shuffle

_QUARTERS = range(0, LANES, CHUNK)


def _transpose_quarters(builder: Any, vectors: list[Any]) -> list[Any]:
    half = CHUNK // 2
    interleavings = [
        [base + start + i + other for base in _QUARTERS for i in range(half) for other in (0, LANES)]
        for start in (0, half)
    ]
    for _ in range(CHUNK.bit_length() - 1):
        vectors = [
            shuffle(builder, vectors[i], vectors[i + half], picks) for i in range(half) for picks in interleavings
        ]
    return vectors


def _addresses(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Callable[..., Any]:
    """A function from an offset beyond `start`, in elements, to a pointer to `count` elements there."""
    first = builder.gep(context.make_array(array_type)(context, builder, array).data, [start])

    def address(offset: Any, count: int) -> Any:
        pointer = builder.gep(first, [cgutils.intp_t(offset) if isinstance(offset, int) else offset])
        element = context.get_value_type(array_type.dtype)
        return builder.bitcast(pointer, (ir.VectorType(element, count) if count > 1 else element).as_pointer())

    return address


@intrinsic
def chunks_to_lanes(typing: Any, birds: Any, column: Any, starts: Any, turn: Any) -> Any:
    """A vector for each i in a chunk, with birds.flat[starts[turn, lane] + column + i] in each lane.

    And a chunk that is 0 only where all the lanes are.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        in_birds = _addresses(context, builder, birds, values[0], values[1])
        in_starts = _addresses(context, builder, starts, values[2], builder.mul(values[3], cgutils.intp_t(LANES)))

        def chunks(lane: int, count: int) -> Any:
            if count == CHUNK:
                start = builder.zext(builder.load(in_starts(lane, 1)), cgutils.intp_t)
                return builder.load(in_birds(start, CHUNK), align=1)
            return shuffle(builder, chunks(lane, count // 2), chunks(lane + count // 2, count // 2), list(range(count)))

        rows = [chunks(lane, LANES) for lane in range(CHUNK)]
        merged = functools.reduce(builder.or_, rows)
        while (half := merged.type.count // 2) >= CHUNK:
            merged = builder.or_(*(shuffle(builder, merged, merged, list(range(i, i + half))) for i in (0, half)))
        return context.make_tuple(
            builder, result, [context.make_tuple(builder, result[0], _transpose_quarters(builder, rows)), merged]
        )

    result = types.Tuple([types.UniTuple(Vector(birds.dtype, LANES), CHUNK), Vector(birds.dtype, CHUNK)])
    return result(birds, types.intp, starts, types.intp), emit


@intrinsic
def lanes_to_chunks(typing: Any, lanes: Any, column: Any, birds: Any, first_bird: Any) -> Any:
    """birds[first_bird + lane, column + i] = lanes[column + i, lane], for each i in a chunk."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        columns = builder.extract_value(context.make_array(birds)(context, builder, values[2]).shape, 1)
        in_lanes = _addresses(context, builder, lanes, values[0], builder.mul(values[1], cgutils.intp_t(LANES)))
        start = builder.add(builder.mul(values[3], columns), values[1])
        in_birds = _addresses(context, builder, birds, values[2], start)
        rows = [builder.load(in_lanes(i * LANES, LANES), align=1) for i in range(CHUNK)]
        for lane, vector in enumerate(_transpose_quarters(builder, rows)):
            for first in _QUARTERS:
                address = in_birds(builder.mul(columns, cgutils.intp_t(first + lane)), CHUNK)
                builder.store(shuffle(builder, vector, vector, list(range(first, first + CHUNK))), address, align=1)

    return types.void(lanes, types.intp, birds, types.intp), emit
