"""Vector machinery for the tightest loops, which must fit the CPU's registers. Every CPU gets the same results."""

import functools
import re
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from songabc.models.culture.kernels.lanes import LANES, Vector, call_llvm, intrinsic, operation_of

QUARTET = 4  # lanes whose 64-bit numbers fill a register of AVX2
_REAL = ir.DoubleType()


@functools.cache
def register_bits() -> int:
    """The width of x86 registers for small whole numbers. Asked of LLVM, since a CPU's name implies features."""
    module = binding.parse_assembly(
        "define <64 x i8> @add(<64 x i8> %a, <64 x i8> %b) { %sum = add <64 x i8> %a, %b  ret <64 x i8> %sum }"
    )
    triple, cpu, features = cpu_target.target_context.codegen().magic_tuple()
    assembly = binding.Target.from_triple(triple).create_target_machine(cpu, features).emit_assembly(module)
    return 512 if re.search("vpaddb.*zmm", assembly) else 256 if re.search("vpaddb.*ymm", assembly) else 128


def _lanes_address(context: Any, builder: Any, table: Any, count: int, array: Any, row: Any, lane: Any) -> Any:
    """A pointer to `count` lanes of a row of lanes. Unchecked."""
    offset = builder.add(builder.mul(row, cgutils.intp_t(LANES)), lane)
    pointer = builder.gep(context.make_array(table)(context, builder, array).data, [offset])
    return builder.bitcast(pointer, context.get_value_type(Vector(table.dtype, count)).as_pointer())


def _part_loader(count: Callable[[], int]) -> Any:
    def typer(typing: Any, table: Any, row: Any, lane: Any) -> Any:
        return operation_of(
            Vector(table.dtype, count()),
            (table, types.intp, types.intp),
            lambda c, b, *values: b.load(_lanes_address(c, b, table, count(), *values), align=1),
        )

    return intrinsic(typer)


# load_quartet(table, row, lane) takes four lanes of a row, and load_register as many as a register holds of 16 bits.
load_quartet, load_register = _part_loader(lambda: QUARTET), _part_loader(lambda: register_bits() // 16)


@intrinsic
def store_register(typing: Any, table: Any, row: Any, lane: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, *values: Any) -> None:
        builder.store(values[3], _lanes_address(context, builder, table, value.count, *values[:3]), align=1)

    return operation_of(types.void, (table, types.intp, types.intp, value), emit)


@intrinsic
def register_lanes(typing: Any) -> Any:
    return operation_of(types.intp, (), lambda c, b: cgutils.intp_t(register_bits() // 16))


def _pointers(context: Any, builder: Any, array_type: Any, array: Any, indices: Any) -> list[Any]:
    """To the elements at a tuple or vector of flat indices. As reals, they go in and out of vectors faster."""
    start = builder.bitcast(context.make_array(array_type)(context, builder, array).data, _REAL.as_pointer())
    if isinstance(indices.type, ir.VectorType):
        offsets = [builder.extract_element(indices, cgutils.int32_t(lane)) for lane in range(indices.type.count)]
    else:
        offsets = cgutils.unpack_tuple(builder, indices)
    return [builder.gep(start, [offset]) for offset in offsets]


@intrinsic
def gather(typing: Any, array: Any, indices: Any) -> Any:
    """The 64-bit elements at flat indices."""
    vector = Vector(array.dtype, len(indices))

    def emit(context: Any, builder: Any, *values: Any) -> Any:
        found = ir.Constant(ir.VectorType(_REAL, vector.count), ir.Undefined)
        for lane, pointer in enumerate(_pointers(context, builder, array, *values)):
            found = builder.insert_element(found, builder.load(pointer), cgutils.int32_t(lane))
        return builder.bitcast(found, context.get_value_type(vector))

    return operation_of(vector, (array, indices), emit)


@intrinsic
def scatter(typing: Any, array: Any, indices: Any, vector: Any) -> Any:
    """Store 64-bit elements at flat indices."""

    def emit(context: Any, builder: Any, *values: Any) -> None:
        reals = builder.bitcast(values[2], ir.VectorType(_REAL, vector.count))
        for lane, pointer in enumerate(_pointers(context, builder, array, *values[:2])):
            builder.store(builder.extract_element(reals, cgutils.int32_t(lane)), pointer)

    return operation_of(types.void, (array, indices, vector), emit)


@intrinsic
def both_equal(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """1 where a == b and c == d, and otherwise 0. AVX-512 makes masks at half the pace of its arithmetic."""

    def emit(context: Any, builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
        if register_bits() < 512:
            return builder.zext(
                builder.and_(builder.icmp_unsigned("==", a, b), builder.icmp_unsigned("==", c, d)), a.type
            )
        difference = builder.or_(builder.xor(a, b), builder.xor(c, d))
        return call_llvm(builder, "llvm.usub.sat", a.type, a.type([1] * a.type.count), difference)

    return operation_of(a, (a, b, c, d), emit)


@intrinsic
def keep_rolled(typing: Any) -> Any:
    """Have LLVM leave the loops written in this function rolled: unrolling short ones only adds branches to guess."""

    def emit(context: Any, builder: Any) -> None:
        for attribute in ("optsize", "noinline"):
            builder.function.attributes.add(attribute)

    return operation_of(types.void, (), emit)
