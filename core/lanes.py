"""Eight float32 values as one Numba type, so that a loop is SIMD by construction.

A Gaussian touches only a few pixels of a row, too few for LLVM's loop vectoriser to pay off.
LLVM maps these vectors to whatever the processor has: AVX, SSE or NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(ir.IntType(32), WIDTH)
_FUSE = ("contract",)
# 2^x on [-0.5, 0.5], highest power first; relative error 3e-6.
_EXP2 = (9.5701019e-3, 5.5917860e-2, 2.4024745e-1, 6.9312181e-1, 9.9999926e-1)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _instruction(result: Any, emit: Callable[..., Any]) -> Any:
    """Make `emit(builder, *arguments)` callable from kernels.

    An array argument arrives as a pointer to its data, and a float as that value in every lane.
    """

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = []
        for kind, value in zip(
            signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True
        ):
            if isinstance(kind, types.Array):
                value = context.make_array(kind)(context, builder, value).data
            elif isinstance(kind, types.Float):
                scalar = context.cast(builder, value, kind, types.float32)
                value = builder.insert_element(_all(0.0), scalar, ir.IntType(32)(0))
                value = builder.shuffle_vector(value, value, ir.Constant(_INTS, None))
            values.append(value)
        emitted = emit(builder, *values)
        return context.get_dummy_value() if result is types.none else emitted

    def typer(_: Any, *kinds: Any) -> Any:
        return result(types.StarArgTuple.from_types(kinds)), lower

    return intrinsic(typer)


def _all(value: float, kind: Any = _FLOATS) -> Any:
    return ir.Constant(kind, [value] * WIDTH)


def _address(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), _FLOATS.as_pointer())


def _exp2(builder: Any, x: Any) -> Any:
    x = builder.select(builder.fcmp_ordered(">", x, _all(-30.0)), x, _all(-30.0))
    magic = _all(1.5 * 2**23)  # adding it leaves round(x) in the low bits
    # Explicit flags stop Numba from adding its own, under which the two would cancel.
    shifted = builder.fadd(x, magic, flags=_FUSE)
    fraction = builder.fsub(x, builder.fsub(shifted, magic, flags=_FUSE), flags=_FUSE)
    value = _all(_EXP2[0])
    for coefficient in _EXP2[1:]:
        product = builder.fmul(value, fraction, flags=_FUSE)
        value = builder.fadd(product, _all(coefficient), flags=_FUSE)
    exponent = builder.shl(builder.bitcast(shifted, _INTS), _all(23, _INTS))
    return builder.bitcast(builder.add(builder.bitcast(value, _INTS), exponent), _FLOATS)


def _any_above(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">", a, b), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _total(builder: Any, x: Any) -> Any:
    kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
    name = f"llvm.vector.reduce.fadd.v{WIDTH}f32"
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, [ir.FloatType()(-0.0), x], fastmath=("reassoc",))


def _magnitude(builder: Any, x: Any) -> Any:
    bits = builder.and_(builder.bitcast(x, _INTS), _all(2**31 - 1, _INTS))
    return builder.bitcast(bits, _FLOATS)


def _prefetch(builder: Any, data: Any, index: Any) -> None:
    address, flag = builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t), cgutils.int32_t
    kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, flag(0), flag(3), flag(1)])


# ramp(): 0, 1, ..., 7.
ramp = _instruction(_LANES, lambda _: ir.Constant(_FLOATS, [float(i) for i in range(WIDTH)]))
# spread(x): a float in every lane.
spread = _instruction(_LANES, lambda _, x: x)
# load(array, index), store(array, index, lanes): on a float32 array's flat data, unchecked.
load = _instruction(_LANES, lambda b, data, i: b.load(_address(b, data, i), align=4))
store = _instruction(types.none, lambda b, data, i, v: b.store(v, _address(b, data, i), align=4))
prefetch = _instruction(types.none, _prefetch)
# above(a, b, x, y): x in the lanes where a > b, and y in the others.
above = _instruction(_LANES, lambda b, p, q, x, y: b.select(b.fcmp_ordered(">", p, q), x, y))
any_above = _instruction(types.boolean, _any_above)
total = _instruction(types.float32, _total)
magnitude = _instruction(_LANES, _magnitude)
# exp2(x): for x up to 127; below -30 it gives 2^-30.
exp2 = _instruction(_LANES, _exp2)


def _arithmetic(function: Callable[[Any, Any], Any], name: str) -> None:
    emit = _instruction(_LANES, lambda builder, a, b: getattr(builder, name)(a, b, flags=_FUSE))

    @overload(function, inline="always")
    def _(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return emit(a, b)

        return implementation if _LANES in (a, b) else None


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")
