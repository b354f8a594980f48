"""Looking up numbers in a short table by shuffling bytes, which is several times faster than a gather."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from songabc.models.culture.compiling import kernel
from songabc.models.culture.kernels.lanes import (
    LANES,
    Array,
    Lanes,
    Vector,
    aligned,
    convert,
    intrinsic,
    load,
    shuffle,
)

_PAGE = 16  # entries that one shuffle reaches; each half of a vector has its own copy of them


def lookup_table(values: Sequence[float]) -> Array:
    """Up to 128 values in single precision. A page is four rows of bytes, each XORed with the page before."""
    pages = np.zeros((1 + -(-len(values) // _PAGE), _PAGE), "<f4")
    pages[1:].flat[: len(values)] = values
    planes = pages.view(np.uint8).reshape(-1, _PAGE, 4).transpose(0, 2, 1)
    table = aligned((4 * len(pages) - 4, LANES), np.uint8)
    table[:] = np.tile((planes[1:] ^ planes[:-1]).reshape(-1, _PAGE), 2)
    return table


@kernel
def look_up(table: Array, indices: Lanes) -> Lanes:
    """The values at `indices`, which must lie within the table."""
    indices = _deal(convert(indices, np.int8))
    first, second = _pick(load(table, 0), indices), _pick(load(table, 1), indices)
    third, fourth = _pick(load(table, 2), indices), _pick(load(table, 3), indices)
    for row in range(4, len(table), 4):
        indices -= _PAGE
        first ^= _pick(load(table, row), indices)
        second ^= _pick(load(table, row + 1), indices)
        third ^= _pick(load(table, row + 2), indices)
        fourth ^= _pick(load(table, row + 3), indices)
    return _assemble(first, second, third, fourth)


# Where each lane waits, so that joining its four bytes needs no shuffle between the halves of a vector.
_SEATS = [lane % 4 + lane // 8 * 4 + lane // 4 % 2 * _PAGE for lane in range(LANES)]


@intrinsic
def _deal(typing: Any, indices: Any) -> Any:
    picks = [_SEATS.index(seat) for seat in range(LANES)]
    return indices(indices), lambda context, builder, _, values: shuffle(builder, values[0], values[0], picks)


@intrinsic
def _assemble(typing: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    def zip_halves(builder: Any, left: Any, right: Any, width: int) -> list[Any]:
        count = LANES * 8 // width
        left, right = (builder.bitcast(part, ir.VectorType(ir.IntType(width), count)) for part in (left, right))
        quarter = count // 4
        picks = [half + i + other for half in (0, 2 * quarter) for i in range(quarter) for other in (0, count)]
        return [shuffle(builder, left, right, [pick + start for pick in picks]) for start in (0, quarter)]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lows, highs = (
            zip_halves(builder, values[0], values[1], 8),
            zip_halves(builder, values[2], values[3], 8),
        )
        halves = []
        for low, high in zip(lows, highs, strict=True):
            left, right = zip_halves(builder, low, high, 16)
            halves.append(shuffle(builder, left, right, list(range(LANES))))
        whole = shuffle(builder, halves[0], halves[1], list(range(2 * LANES)))
        return builder.bitcast(whole, context.get_value_type(signature.return_type))

    return Vector(types.float32, LANES)(first, second, third, fourth), emit


@intrinsic
def _pick(typing: Any, page: Any, indices: Any) -> Any:
    """page[index % 16], or 0 for a negative index. LLVM has no portable word for it, so we name AVX2's."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        table, wanted = values
        if "+avx2" in context.codegen().magic_tuple()[2]:
            function_type = ir.FunctionType(table.type, [table.type] * 2)
            name = "llvm.x86.avx2.pshuf.b"
            return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), values)
        picked = zeros = ir.Constant(table.type, None)
        within = builder.and_(wanted, ir.Constant(table.type, [_PAGE - 1] * LANES))
        for lane in map(cgutils.int32_t, range(LANES)):
            value = builder.extract_element(table, builder.extract_element(within, lane))
            picked = builder.insert_element(picked, value, lane)
        return builder.select(builder.icmp_signed("<", wanted, zeros), zeros, picked)

    return page(page, indices), emit
