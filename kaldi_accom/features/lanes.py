"""SIMD values for numba: eight frames side by side, each in its own lane.

Every operation is the same in all lanes, so a frame's value cannot depend on its neighbours. LLVM maps the
vectors to whatever registers the machine has. Products are rounded unless `fma` is asked for.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
Lanes = Any  # for annotations: the values exist only in compiled code

_I32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(_I32, LANES)


class _LanesType(types.Type):
    pass


lanes = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _shuffle(builder: Any, a: Any, b: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(_INTS, picks))


def _vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """An argument as a vector: a number fills every lane."""
    if kind == lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(ir.Constant(_FLOATS, None), number, _I32(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *map(partial(_vector, context, builder), values, signature.args))

    return codegen


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        shape = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
        return builder.call(builder.module.declare_intrinsic(f"llvm.{name}.v8f32", fnty=shape), vectors)

    return _lanewise(emit)


def _define_operator(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda a, b: lanes if a == lanes else None)
    for other in (lanes, types.Number):
        lower_builtin(function, lanes, other)(_lanewise(emit))


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)


@intrinsic
def splat(_: Any, number: Any) -> Any:
    return lanes(number), _lanewise(lambda builder, x: x)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c."""
    return lanes(a, b, c), _llvm("fmuladd")


@intrinsic
def sqrt(_: Any, x: Any) -> Any:
    return lanes(x), _llvm("sqrt")


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return lanes(a, b), _llvm("maxnum")


@intrinsic
def split_exponent(_: Any, x: Any) -> Any:
    """(m, e) with x = m 2^e and √½ ≤ m < √2, for positive x."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], _INTS)
        root_half, width = _INTS([0x3F3504F3] * LANES), _INTS([23] * LANES)
        exponent = builder.ashr(builder.sub(bits, root_half), width)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, width)), _FLOATS)
        parts = mantissa, builder.sitofp(exponent, _FLOATS)
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(lanes, 2)(x), codegen


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _FLOATS.as_pointer())


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    offset = builder.mul(values[1], values[1].type(LANES))
    return _address(context, builder, signature.args[0], values[0], offset)


@intrinsic
def load(_: Any, rows: Any, row: Any) -> Any:
    """`rows[row]`, of a contiguous (n, LANES) float32 array. Bounds are not checked."""
    return lanes(rows, types.intp), lambda *call: call[1].load(_row(*call), align=4)


@intrinsic
def store(_: Any, rows: Any, row: Any, value: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row(context, builder, signature, values), align=4)

    return types.void(rows, types.intp, lanes), codegen


@intrinsic
def load_across(_: Any, samples: Any, starts: Any, offset: Any) -> Any:
    """An 8 × 8 transpose: value i of the eight has `samples[starts[lane] + offset + i]` in each lane."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = context.make_array(starts)(context, builder, values[1]).data
        places = [builder.add(builder.load(builder.gep(first, [_I32(i)])), values[2]) for i in range(LANES)]
        rows = [builder.load(_address(context, builder, samples, values[0], p), align=4) for p in places]
        for bit in (4, 2, 1):  # exchange this bit of the row's number with that of the lane's
            low = [lane - bit + LANES if lane & bit else lane for lane in range(LANES)]
            picks = [[lane + (row & bit) for lane in low] for row in range(LANES)]
            rows = [_shuffle(builder, rows[row & ~bit], rows[row | bit], picks[row]) for row in range(LANES)]
        return context.make_tuple(builder, signature.return_type, rows)

    return types.UniTuple(lanes, LANES)(samples, starts, types.intp), codegen
