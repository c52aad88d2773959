"""A numba type for 16 floats side by side, one for each row of a tile.

Arithmetic on it is written as on one number, and compiles to the processor's vector instructions.
Unlike a loop that the compiler vectorises, it lets sums stay in registers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

TILE = 16

intrinsic: Any = extending.intrinsic  # its functions are called without their first argument

_VECTOR = ir.VectorType(ir.FloatType(), TILE)


class Lanes(types.Type):
    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, types.Float | types.Integer) else None


_LANES = Lanes("lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@lower_cast(types.Float, Lanes)
@lower_cast(types.Integer, Lanes)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    number = context.cast(builder, value, source, types.float32)
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), TILE)(None))


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _LANES(_LANES), lambda context, builder, signature, arguments: arguments[0]


@intrinsic
def lanes(typing: Any, array: Any) -> Any:
    """A contiguous float32 array (…, TILE), seen as an array (…) of lanes."""
    assert (array.dtype, array.layout) == (types.float32, "C")
    seen = types.Array(_LANES, array.ndim - 1, "C", aligned=False)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(array)(context, builder, arguments[0])
        view = context.make_array(seen)(context, builder)
        context.populate_array(
            view,
            data=builder.bitcast(source.data, view.data.type),
            shape=cgutils.unpack_tuple(builder, source.shape)[:-1],
            strides=cgutils.unpack_tuple(builder, source.strides)[:-1],
            itemsize=4 * TILE,
            meminfo=None,
        )
        return view._getvalue()

    return seen(array), build


def _define(function: Any, arity: int, build: Callable[..., Any], result: Any = _LANES) -> None:
    """Teach numba `function` for lanes. A number beside them is spread."""

    class Template(AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            return result(*[_LANES] * arity) if _LANES in arguments else None

    infer_global(function)(Template)
    lower_builtin(function, *[Lanes] * arity)(
        lambda context, builder, signature, arguments: build(builder, *arguments)
    )


def _instruction(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=["contract"])


def _root(builder: Any, a: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    root = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{TILE}f32")
    return builder.call(root, [a])


def _any(builder: Any, a: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">", a, _VECTOR(None)), ir.IntType(TILE))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def sqrt(a: Any) -> Any:
    """Of each lane. Only compiled code can call it."""


def any_positive(a: Any) -> Any:
    """Whether a lane is above zero. Only compiled code can call it."""


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), 2, _instruction(_code))
    _define(getattr(operator, f"i{_name}"), 2, _instruction(_code))
_define(max, 2, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a))
_define(min, 2, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", b, a), b, a))
# A comparison gives 1 or 0, to multiply by.
_define(
    operator.gt, 2, lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), _VECTOR)
)
_define(sqrt, 1, _root)
_define(any_positive, 1, _any, types.boolean)
