"""Looking up numbers in a short table, by shuffling its bytes (AVX2) or values (AVX-512): gathers are slow."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import overload

from songabc.models.culture.compiling import INLINED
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
    where,
)
from songabc.models.culture.kernels.registers import register_bits
from songabc.models.culture.kernels.state import round_up

_PAGE = 16  # entries that one shuffle reaches; each half of a vector has its own copy of them


class Table(NamedTuple):
    """Up to 128 values in single precision."""

    values: Array  # padded to whole vectors
    pages: Array  # four rows of bytes for each page of values, XORed with those of the page before

    @classmethod
    def of(cls, values: Sequence[float]) -> "Table":
        padded = np.zeros((1 + -(-len(values) // _PAGE), _PAGE), "<f4")
        padded[1:].flat[: len(values)] = values
        planes = padded.view(np.uint8).reshape(-1, _PAGE, 4).transpose(0, 2, 1)
        pages = aligned((4 * len(padded) - 4, LANES), np.uint8)
        pages[:] = np.tile((planes[1:] ^ planes[:-1]).reshape(-1, _PAGE), 2)
        whole = aligned(round_up(len(values), LANES), np.float32)
        whole[: len(values)] = values
        return cls(whole, pages)


def look_up(table: Table, indices: Lanes) -> Lanes:
    """The values at `indices`, which must lie within the table."""
    return _gather(table.values, indices)


@overload(look_up, jit_options=INLINED, strict=False)
def _look_up_on_this_cpu(table: Any, indices: Any) -> Any:
    return {512: _look_up_by_permuting, 256: _look_up_by_shuffling}.get(register_bits(), look_up)


@intrinsic
def _gather(typing: Any, values: Any, indices: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(values)(context, builder, arguments[0]).data
        found = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        for lane in map(cgutils.int32_t, range(LANES)):
            value = builder.load(builder.gep(start, [builder.extract_element(arguments[1], lane)]))
            found = builder.insert_element(found, value, lane)
        return found

    return Vector(values.dtype, LANES)(values, indices), emit


def _look_up_by_permuting(table: Table, indices: Lanes) -> Lanes:
    indices = convert(indices, np.int32)
    found = _permute(load(table.values, 0), indices)
    for first in range(LANES, len(table.values), LANES):
        found = where(indices < first, found, _permute(load(table.values, first), indices))
    return found


@intrinsic
def _permute(typing: Any, values: Any, indices: Any) -> Any:
    """values[index % 32]."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = list(range(LANES))
        (low, high), parts = ([shuffle(builder, x, x, lanes[i : i + _PAGE]) for i in (0, _PAGE)] for x in arguments)
        function_type = ir.FunctionType(low.type, [low.type, parts[0].type, high.type])
        permute = cgutils.get_or_insert_function(builder.module, function_type, "llvm.x86.avx512.vpermi2var.ps.512")
        left, right = (builder.call(permute, [low, part, high]) for part in parts)
        return shuffle(builder, left, right, lanes)

    return values(values, indices), emit


def _look_up_by_shuffling(table: Table, indices: Lanes) -> Lanes:
    pages, indices = table.pages, _deal(convert(indices, np.int8))
    first, second = _pick(load(pages, 0), indices), _pick(load(pages, 1), indices)
    third, fourth = _pick(load(pages, 2), indices), _pick(load(pages, 3), indices)
    for row in range(4, len(pages), 4):
        indices -= _PAGE
        first ^= _pick(load(pages, row), indices)
        second ^= _pick(load(pages, row + 1), indices)
        third ^= _pick(load(pages, row + 2), indices)
        fourth ^= _pick(load(pages, row + 3), indices)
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
    """page[index % 16], or 0 for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function_type = ir.FunctionType(values[0].type, [values[0].type] * 2)
        name = "llvm.x86.avx2.pshuf.b"
        return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), values)

    return page(page, indices), emit
