"""A numba type for LLVM's portable vectors: arithmetic on 32 numbers at once, on any instruction set.

Operators work lane by lane, and a plain number beside a vector takes the vector's type. A comparison gives a
mask; adding a mask to whole numbers counts it as 1.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

LANES = 32
CHUNK = 8  # numbers of a bird's row that are moved at once

Lanes = Any  # a vector, in annotations
Array = NDArray[Any]
intrinsic: Callable[..., Any] = extending.intrinsic  # numba's own annotation miscounts the arguments


def aligned(shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line, so that no row of lanes straddles more lines than it must."""
    size = math.prod(shape) if isinstance(shape, tuple) else shape
    room = np.zeros(size * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % 64)


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int):
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector):
        super().__init__(manager, vector, ir.VectorType(manager[vector.dtype].get_value_type(), vector.count))


def shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    """Emit the vector of the numbered elements of `first` followed by `second`."""
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(cgutils.int32_t, len(picks)), picks))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    result = context.get_value_type(wanted)
    if not isinstance(given, Vector):
        number = context.cast(builder, value, given, wanted.dtype)
        one = builder.insert_element(ir.Constant(result, ir.Undefined), number, cgutils.int32_t(0))
        return shuffle(builder, one, one, [0] * wanted.count)
    if given == wanted:
        return value
    if isinstance(wanted.dtype, types.Float):
        return (builder.sitofp if given.dtype.signed else builder.uitofp)(value, result)
    if isinstance(given.dtype, types.Float):
        return builder.fptosi(value, result)
    if value.type.element.width > result.element.width:
        return builder.trunc(value, result)
    return (builder.sext if getattr(given.dtype, "signed", False) else builder.zext)(value, result)


def _first_vector(*operands: Any) -> Any:
    return next((operand for operand in operands if isinstance(operand, Vector)), None)


def _define(operations: list[Any], emit: Callable[..., Any], *, compares: bool = False) -> None:
    def typer(left: Any, right: Any) -> Any:
        vector = _first_vector(left, right)
        return Vector(types.boolean, vector.count) if vector and compares else vector

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _first_vector(*signature.args)
        operands = (_as_vector(context, builder, *pair, vector) for pair in zip(values, signature.args, strict=True))
        return emit(builder, vector.dtype, *operands)

    for operation in operations:
        type_callable(operation)(lambda context: typer)
        for pair in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
            lower_builtin(operation, *pair)(lower)


def _instruction(signed: str, unsigned: str, real: str, *symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        name = real if isinstance(dtype, types.Float) else signed if getattr(dtype, "signed", 0) else unsigned
        return getattr(builder, name)(*symbol, left, right)

    return emit


for _name, _instructions in {
    "add": ("add", "add", "fadd"),
    "sub": ("sub", "sub", "fsub"),
    "mul": ("mul", "mul", "fmul"),
    "truediv": ("", "", "fdiv"),
    "and": ("and_", "and_", ""),
    "or": ("or_", "or_", ""),
    "xor": ("xor", "xor", ""),
    "lshift": ("shl", "shl", ""),
    "rshift": ("ashr", "lshr", ""),
}.items():
    _define([getattr(operator, f"__{form}{_name}__") for form in ("", "i")], _instruction(*_instructions))
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
    _comparison = _instruction("icmp_signed", "icmp_unsigned", "fcmp_ordered", _symbol)
    _define([getattr(operator, _name)], _comparison, compares=True)


def operation_of(result: Any, operands: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """What an intrinsic returns: its signature, and `emit(context, builder, *values)` as its code."""
    return result(*operands), lambda context, builder, _, values: emit(context, builder, *values)


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    vector = values[0].type
    suffix = f"v{vector.count}{vector.element.intrinsic_name}"
    function_type = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, f"{name}.{suffix}"), values)


def _address(context: Any, builder: Any, signature: Any, values: Any, count: int) -> Any:
    """A pointer to `count` elements of the first argument, at the index that is the second. Unchecked.

    One number for a table means that row, and the table must be `count` wide.
    """
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    if not isinstance(index_type, types.Integer):
        pairs = zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
        indices = [context.cast(builder, value, given, types.intp) for value, given in pairs]
        pointer = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    else:
        offset = context.cast(builder, values[1], index_type, types.intp)
        if array_type.ndim == 2:
            offset = builder.mul(offset, cgutils.intp_t(count))
        pointer = builder.gep(array.data, [offset])
    return builder.bitcast(pointer, context.get_value_type(Vector(array_type.dtype, count)).as_pointer())


def _loader(count: int) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, count), align=1)

    return intrinsic(lambda typing, array, index: (Vector(array.dtype, count)(array, index), emit))


class _PlainStore(ir.StoreInstr):
    """LLVM would turn "store back some lanes" into a masked store, which is ten times slower on a Zen 3."""

    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("store", "store volatile", 1)


def _storer(count: int) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array, _, given = signature.args
        vector = _as_vector(context, builder, values[2], given, Vector(array.dtype, count))
        instruction = builder.store(vector, _address(context, builder, signature, values, count), align=1)
        instruction.__class__ = _PlainStore

    return intrinsic(lambda typing, array, index, value: (types.void(array, index, value), emit))


# load(array, index) and store(array, index, vector or number) move consecutive elements.
load, store = _loader(LANES), _storer(LANES)
load_chunk, store_chunk = _loader(CHUNK), _storer(CHUNK)


@intrinsic
def convert(typing: Any, value: Any, dtype: Any) -> Any:
    """A vector of `dtype` with the values of another, or with one number in every lane."""
    vector = Vector(dtype.dtype, getattr(value, "count", LANES))
    return operation_of(vector, (value, dtype), lambda c, b, given, _: _as_vector(c, b, given, value, vector))


@intrinsic
def reinterpret(typing: Any, value: Any, dtype: Any) -> Any:
    """The same bits, read as `dtype`."""
    vector = Vector(dtype.instance_type, value.count * value.dtype.bitwidth // dtype.instance_type.bitwidth)
    return operation_of(vector, (value, dtype), lambda c, b, given, _: b.bitcast(given, c.get_value_type(vector)))


@intrinsic
def join(typing: Any, first: Any, second: Any) -> Any:
    """One vector followed by another."""
    count = 2 * first.count
    picks = list(range(count))
    return operation_of(Vector(first.dtype, count), (first, second), lambda c, b, x, y: shuffle(b, x, y, picks))


@intrinsic
def halves(typing: Any, value: Any) -> Any:
    """The low and the high halves of 64-bit numbers."""
    pair = types.UniTuple(Vector(types.uint32, value.count), 2)

    def emit(context: Any, builder: Any, given: Any) -> Any:
        both = builder.bitcast(given, ir.VectorType(cgutils.int32_t, 2 * value.count))
        picks = (list(range(half, 2 * value.count, 2)) for half in (0, 1))
        return context.make_tuple(builder, pair, [shuffle(builder, both, both, half) for half in picks])

    return operation_of(pair, (value,), emit)


@intrinsic
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes of the mask and `no` in the others. Two plain numbers give single precision."""
    vector = _first_vector(yes, no) or Vector(types.float32, mask.count)

    def emit(context: Any, builder: Any, chosen: Any, first: Any, second: Any) -> Any:
        first = _as_vector(context, builder, first, yes, vector)
        return builder.select(chosen, first, _as_vector(context, builder, second, no, vector))

    return operation_of(vector, (mask, yes, no), emit)


@intrinsic
def sqrt(typing: Any, value: Any) -> Any:
    return operation_of(value, (value,), lambda c, b, given: call_llvm(b, "llvm.sqrt", given.type, given))


@intrinsic
def largest(typing: Any, value: Any) -> Any:
    """The largest of a vector of whole numbers."""
    name = "llvm.vector.reduce." + ("smax" if value.dtype.signed else "umax")

    def emit(context: Any, builder: Any, given: Any) -> Any:
        return context.cast(builder, call_llvm(builder, name, given.type.element, given), value.dtype, types.int64)

    return operation_of(types.int64, (value,), emit)


@intrinsic
def bits(typing: Any, mask: Any) -> Any:
    """A mask as a whole number, with lane 0 in the lowest bit."""
    packed = ir.IntType(mask.count)
    return operation_of(types.int64, (mask,), lambda c, b, given: b.zext(b.bitcast(given, packed), ir.IntType(64)))


@intrinsic
def count_bits(typing: Any, number: Any) -> Any:
    return operation_of(types.int64, (number,), lambda c, b, given: b.ctpop(given))


@intrinsic
def lowest_bit(typing: Any, number: Any) -> Any:
    """The position of the lowest bit that is set. There must be one."""
    return operation_of(types.int64, (number,), lambda c, b, given: b.cttz(given, cgutils.true_bit))
