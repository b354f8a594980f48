"""Turning rows of 16-bit numbers into lanes and back, by shuffles: gathers are slow on many CPUs.

The cheap shuffles stay within 128 bits. So a vector of 16 lanes is made of the chunks of two birds, eight
lanes apart, and both of its halves are transposed at once.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from songabc.models.culture.kernels.lanes import CHUNK, LANES, intrinsic, shuffle

_BOTH = list(range(2 * CHUNK))


def _transpose_halves(builder: Any, vectors: list[Any]) -> list[Any]:
    half = CHUNK // 2
    interleavings = [
        [base + start + i + other for base in (0, CHUNK) for i in range(half) for other in (0, 2 * CHUNK)]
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
def chunks_to_lanes(typing: Any, birds: Any, column: Any, starts: Any, turn: Any, lanes: Any, row: Any) -> Any:
    """lanes[row + i, lane] = birds.flat[starts[turn, lane] + column + i], for each i in a chunk."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        width = cgutils.intp_t(LANES)
        in_birds = _addresses(context, builder, birds, values[0], values[1])
        in_starts = _addresses(context, builder, starts, values[2], builder.mul(values[3], width))
        in_lanes = _addresses(context, builder, lanes, values[4], builder.mul(values[5], width))

        def chunk(lane: int) -> Any:
            start = builder.zext(builder.load(in_starts(lane, 1)), cgutils.intp_t)
            return builder.load(in_birds(start, CHUNK), align=1)

        for first in range(0, LANES, 2 * CHUNK):
            pairs = [shuffle(builder, chunk(first + i), chunk(first + i + CHUNK), _BOTH) for i in range(CHUNK)]
            for i, vector in enumerate(_transpose_halves(builder, pairs)):
                builder.store(vector, in_lanes(i * LANES + first, 2 * CHUNK), align=1)

    return types.void(birds, types.intp, starts, types.intp, lanes, types.intp), emit


@intrinsic
def lanes_to_chunks(typing: Any, lanes: Any, column: Any, birds: Any, first_bird: Any) -> Any:
    """birds[first_bird + lane, column + i] = lanes[column + i, lane], for each i in a chunk."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        columns = builder.extract_value(context.make_array(birds)(context, builder, values[2]).shape, 1)
        in_lanes = _addresses(context, builder, lanes, values[0], builder.mul(values[1], cgutils.intp_t(LANES)))
        start = builder.add(builder.mul(values[3], columns), values[1])
        in_birds = _addresses(context, builder, birds, values[2], start)
        for first in range(0, LANES, 2 * CHUNK):
            rows = [builder.load(in_lanes(i * LANES + first, 2 * CHUNK), align=1) for i in range(CHUNK)]
            pairs = _transpose_halves(builder, rows)
            for lane in _BOTH:
                pair, half = pairs[lane % CHUNK], lane // CHUNK * CHUNK
                address = in_birds(builder.mul(columns, cgutils.intp_t(first + lane)), CHUNK)
                builder.store(shuffle(builder, pair, pair, _BOTH[half : half + CHUNK]), address, align=1)

    return types.void(lanes, types.intp, birds, types.intp), emit
