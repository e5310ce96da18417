"""Elementwise functions and products, with NumPy's rules for dtypes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._tensor import (
    IMPLEMENTATIONS,
    Size,
    Tensor,
    as_weak_as,
    asarray,
    lift,
    node,
    promote,
    promotion_type,
)

Function = Callable[..., Tensor]

_ON_BOOLS = {"add": "or", "mul": "and"}
_ON_SIZES = {"add": "+", "subtract": "-", "multiply": "*", "floor_divide": "/"}


def _ufunc(ufunc: np.ufunc, formula: str | Function) -> Function:
    """`formula` is a graph op, or a function of operands that already have their dtype."""

    def call(*operands: Any) -> Any:
        if len(operands) != ufunc.nin:
            raise TypeError(f"{ufunc.__name__} takes {ufunc.nin} operands; found {len(operands)}")
        if (
            ufunc.__name__ in _ON_SIZES
            and (size := _size(_ON_SIZES[ufunc.__name__], operands)) is not None
        ):
            return size
        lifted = lift(operands)
        types = [promotion_type(operand) for operand in lifted]
        if all(isinstance(each, type) for each in types):
            types = [np.dtype(each) for each in types]
        dtypes = ufunc.resolve_dtypes((*types, None))
        tensors = [asarray(*pair) for pair in zip(lifted, dtypes, strict=False)]
        if callable(formula):
            result = formula(*tensors)
        else:
            result = node(
                _ON_BOOLS.get(formula, formula) if dtypes[0].kind == "b" else formula, *tensors
            )
        return as_weak_as(asarray(result, dtypes[-1]), *lifted)

    call.__name__ = ufunc.__name__
    call.__doc__ = f"As numpy.{ufunc.__name__}."
    IMPLEMENTATIONS[ufunc] = call
    return call


def _size(sign: str, operands: tuple[Any, ...]) -> Size | None:
    if not any(isinstance(each, Size) for each in operands) or not all(
        isinstance(each, Size | int) for each in operands
    ):
        return None
    return Size(
        sign.join(
            f"({each.expression if isinstance(each, Size) else int(each)})" for each in operands
        )
    )


def _is_whole(x: Tensor) -> bool:
    return x.dtype.kind in "biu"


def _rounding(op: str) -> Function:
    return lambda x: x if _is_whole(x) else node(op, x)


def _logical(op: str) -> Function:
    def formula(*operands: Tensor) -> Tensor:
        if operands[0].dtype.kind != "b":
            raise TypeError(f"smelt has & | ^ ~ only for bools; found {operands[0].dtype}")
        return node(op, *operands)

    return formula


def _remainder(a: Tensor, b: Tensor) -> Tensor:
    rest = node("fmod", a, b)
    return where((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)


def _floor_divide(a: Tensor, b: Tensor) -> Tensor:
    rest = node("fmod", a, b)
    towards_zero = _rounding("round")(node("div", a - rest, b))
    floored = where((rest != 0) & ((rest < 0) != (b < 0)), towards_zero - 1, towards_zero)
    return floored if _is_whole(a) else where(b == 0, a / b, floored)


def _of_floats(op: str) -> Callable[[Any], Tensor]:
    return lambda x: as_weak_as(node(op, as_float(x)), x)


def as_float(x: Any) -> Tensor:
    tensor = asarray(x)
    return tensor.astype(np.float64) if _is_whole(tensor) else tensor


add = _ufunc(np.add, "add")
subtract = _ufunc(np.subtract, "sub")
multiply = _ufunc(np.multiply, "mul")
divide = _ufunc(np.divide, "div")
power = _ufunc(np.power, "pow")
fmod = _ufunc(np.fmod, "fmod")
minimum = _ufunc(np.minimum, "minimum")
maximum = _ufunc(np.maximum, "maximum")
equal = _ufunc(np.equal, "eq")
not_equal = _ufunc(np.not_equal, "ne")
less = _ufunc(np.less, "lt")
less_equal = _ufunc(np.less_equal, "le")
greater = _ufunc(np.greater, "gt")
greater_equal = _ufunc(np.greater_equal, "ge")
logical_and = _ufunc(np.logical_and, "and")
logical_or = _ufunc(np.logical_or, "or")
logical_xor = _ufunc(np.logical_xor, "xor")
matmul = _ufunc(np.matmul, "matmul")
negative = _ufunc(np.negative, "neg")
absolute = _ufunc(np.absolute, "abs")
sign = _ufunc(np.sign, "sign")
sqrt = _ufunc(np.sqrt, "sqrt")
exp = _ufunc(np.exp, "exp")
expm1 = _ufunc(np.expm1, "expm1")
log = _ufunc(np.log, "log")
log1p = _ufunc(np.log1p, "log1p")
sin = _ufunc(np.sin, "sin")
cos = _ufunc(np.cos, "cos")
tan = _ufunc(np.tan, "tan")
tanh = _ufunc(np.tanh, "tanh")
isnan = _ufunc(np.isnan, "is_nan")
isinf = _ufunc(np.isinf, "is_inf")
logical_not = _ufunc(np.logical_not, "not")
floor = _ufunc(np.floor, _rounding("floor"))
ceil = _ufunc(np.ceil, _rounding("ceil"))
rint = _ufunc(np.rint, "round")
remainder = _ufunc(np.remainder, _remainder)
floor_divide = _ufunc(np.floor_divide, _floor_divide)
positive = _ufunc(np.positive, lambda x: x)
square = _ufunc(np.square, lambda x: x * x)
reciprocal = _ufunc(np.reciprocal, lambda x: node("div", asarray(1, x.dtype), x))
isfinite = _ufunc(np.isfinite, lambda x: ~(isnan(x) | isinf(x)))
conj = _ufunc(np.conjugate, lambda x: node("conj", x) if x.dtype.kind == "c" else x)
_ufunc(np.bitwise_and, _logical("and"))
_ufunc(np.bitwise_or, _logical("or"))
_ufunc(np.bitwise_xor, _logical("xor"))
_ufunc(np.invert, _logical("not"))

rsqrt = _of_floats("rsqrt")
erf = _of_floats("erf")
sigmoid = _of_floats("sigmoid")
softplus = _of_floats("softplus")


def relu(x: Any) -> Tensor:
    return node("relu", x)


def leaky_relu(x: Any, alpha: float = 0.01) -> Tensor:
    return node("leaky_relu", as_float(x), alpha=alpha)


def gelu(x: Any, approximate: str = "none") -> Tensor:
    return node("gelu", as_float(x), approximate=approximate)


def round(a: Any) -> Tensor:
    return _rounding("round")(asarray(a))


def where(condition: Any, x: Any, y: Any) -> Tensor:
    return node("where", asarray(condition, bool), *promote(x, y))


def clip(a: Any, min: Any = None, max: Any = None) -> Tensor:
    # Unlike `maximum` and `minimum`, this passes a whole gradient at a bound.
    x = asarray(a)
    for bound, is_beyond in ((min, less), (max, greater)):
        if bound is not None:
            x, limit = promote(x, bound)
            x = where(is_beyond(x, limit) | isnan(limit), limit, x)
    return as_weak_as(x, a, *(bound for bound in (min, max) if bound is not None))


def dot(a: Any, b: Any) -> Tensor:
    a, b = promote(a, b)
    if b.ndim > 2:
        raise ValueError("dot takes at most a matrix as its second operand; use matmul")
    return multiply(a, b) if 0 in (a.ndim, b.ndim) else matmul(a, b)


IMPLEMENTATIONS.update({np.round: round, np.where: where, np.clip: clip, np.dot: dot})
