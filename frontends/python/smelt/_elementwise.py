"""Elementwise functions and products, with NumPy's rules for dtypes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._dtypes import DType, working_dtype
from ._tensor import (
    IMPLEMENTATIONS,
    Size,
    Tensor,
    Traced,
    as_strong,
    as_weak_as,
    asarray,
    common_dtype,
    lift,
    node,
    promote,
    promotion_type,
)

Function = Callable[..., Tensor]

_ON_BOOLS = {"add": "or", "mul": "and"}
_ON_SIZES = {"add": "+", "subtract": "-", "multiply": "*", "floor_divide": "/"}
# Their integer results are the same whether an operand wraps first or only the result does.
_MODULAR = (np.add, np.subtract, np.multiply)


def _dtypes_for(ufunc: np.ufunc, operands: list[Any]) -> tuple[DType, ...]:
    """What each operand is converted to, and then the dtype of the result."""
    types = [promotion_type(operand) for operand in operands]
    if all(isinstance(each, type) for each in types):
        types = [np.dtype(each) for each in types]
    dtypes = ufunc.resolve_dtypes((*types, None))
    # An integer that is known only in a run, such as a size, may not fit its partner's dtype.
    whole_types = [
        np.dtype(int) if each is int and isinstance(operand, Traced) else each
        for operand, each in zip(operands, types, strict=True)
    ]
    if ufunc not in _MODULAR and dtypes[0].kind in "iu":
        wide = ufunc.resolve_dtypes((*whole_types, None))
        if wide[0].kind in "iu":
            return (*wide[:-1], dtypes[-1])
    return dtypes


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
        dtypes = _dtypes_for(ufunc, lifted)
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
    return lambda x: x.copy() if _is_whole(x) else node(op, x)


def _bitwise(op: str) -> Function:
    return lambda *operands: node(op if operands[0].dtype.kind == "b" else f"bit_{op}", *operands)


def _comparison(ufunc: np.ufunc, op: str) -> Function:
    def formula(a: Tensor, b: Tensor) -> Tensor:
        if a.dtype == b.dtype:
            return node(op, a, b)
        # No dtype holds both an i64 and a u64, but a negative i64 is below every u64.
        signed, if_negative = (a, ufunc(-1, 0)) if a.dtype.kind == "i" else (b, ufunc(0, -1))
        return where(signed < 0, if_negative, node(op, asarray(a, "u8"), asarray(b, "u8")))

    return _ufunc(ufunc, formula)


def _opposes(rest: Tensor, b: Tensor) -> Tensor:
    """Where a division by `b` that truncates, and leaves `rest`, is one above the floor."""
    return (rest != 0) & ((rest < 0) != (b < 0))


def _remainder(a: Tensor, b: Tensor) -> Tensor:
    rest = node("fmod", a, b)
    rest = rest + where(_opposes(rest, b), b, 0)
    # A zero is +0 by now, and must get the sign of b. Choosing a constant would lose its gradient.
    return rest if _is_whole(a) else where(b < 0, -(0 - rest), rest)


def _floor_divide(a: Tensor, b: Tensor) -> Tensor:
    if _is_whole(a):
        truncated = node("div", a, b)
        return truncated - _opposes(where(b == 0, b, a - truncated * b), b)
    # The result is a step function, but the a / b below would give it a slope.
    a, b = (node("stop_gradient", asarray(x, working_dtype(x.dtype))) for x in (a, b))
    rest = node("fmod", a, b)
    # It is a whole number but for its rounding errors. NumPy takes the nearest, and a tie down.
    quotient = (a - rest) / b - _opposes(rest, b)
    below = floor(quotient)
    return where((a == 0) | (b == 0), a / b, below + (quotient - below > 0.5))


def _of_floats(op: str, **attributes: Any) -> Callable[[Any], Tensor]:
    return lambda x: as_weak_as(node(op, as_float(x), **attributes), x)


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
equal = _comparison(np.equal, "eq")
not_equal = _comparison(np.not_equal, "ne")
less = _comparison(np.less, "lt")
less_equal = _comparison(np.less_equal, "le")
greater = _comparison(np.greater, "gt")
greater_equal = _comparison(np.greater_equal, "ge")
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
positive = _ufunc(np.positive, Tensor.copy)
square = _ufunc(np.square, lambda x: x * x)
reciprocal = _ufunc(np.reciprocal, lambda x: node("div", asarray(1, x.dtype), x))
isfinite = _ufunc(np.isfinite, lambda x: ~(isnan(x) | isinf(x)))
conj = _ufunc(np.conjugate, lambda x: node("conj", x) if x.dtype.kind == "c" else x.copy())
bitwise_and = _ufunc(np.bitwise_and, _bitwise("and"))
bitwise_or = _ufunc(np.bitwise_or, _bitwise("or"))
bitwise_xor = _ufunc(np.bitwise_xor, _bitwise("xor"))
invert = _ufunc(np.invert, _bitwise("not"))
left_shift = _ufunc(np.left_shift, "shift_left")
right_shift = _ufunc(np.right_shift, "shift_right")
bitwise_count = _ufunc(np.bitwise_count, lambda x: node("popcount", node("abs", x)))
arcsin = _ufunc(np.arcsin, "asin")
arccos = _ufunc(np.arccos, "acos")
arctan = _ufunc(np.arctan, "atan")
arctan2 = _ufunc(np.arctan2, "atan2")
sinh = _ufunc(np.sinh, "sinh")
cosh = _ufunc(np.cosh, "cosh")
arcsinh = _ufunc(np.arcsinh, "asinh")
arccosh = _ufunc(np.arccosh, "acosh")
arctanh = _ufunc(np.arctanh, "atanh")
hypot = _ufunc(np.hypot, "hypot")
log2 = _ufunc(np.log2, "log2")
log10 = _ufunc(np.log10, "log10")

rsqrt = _of_floats("rsqrt")
erf = _of_floats("erf")
sigmoid = _of_floats("sigmoid")
softplus = _of_floats("softplus")


def relu(x: Any) -> Tensor:
    return as_weak_as(node("relu", x), x)


def leaky_relu(x: Any, alpha: float = 0.01) -> Tensor:
    return _of_floats("leaky_relu", alpha=alpha)(x)


def gelu(x: Any, approximate: str = "none") -> Tensor:
    return _of_floats("gelu", approximate=approximate)(x)


def round(a: Any) -> Tensor:
    x = asarray(a)
    return rint(x) if x.dtype.kind == "b" else _rounding("round")(x)


def where(condition: Any, x: Any, y: Any) -> Tensor:
    return node("where", asarray(condition, bool), *promote(x, y))


def _bounded(x: Tensor, bound: Any, is_beyond: Function) -> Tensor:
    # Unlike `maximum` and `minimum`, this passes a whole gradient at a bound.
    limit = asarray(bound, x.dtype)
    # A size may have wrapped in `limit`, but compares exactly.
    is_replaced = is_beyond(x, bound) if _is_whole(x) else is_beyond(x, limit) | isnan(limit)
    return where(is_replaced, limit, x)


def clip(a: Any, min: Any = None, max: Any = None) -> Tensor:
    x = as_strong(a)
    min, max = (None if bound is None else lift([bound])[0] for bound in (min, max))
    bounds = [bound for bound in (min, max) if bound is not None]
    x = asarray(x, common_dtype([x, *bounds]))
    if x.dtype.kind in "iu":
        # A Python integer need not fit the dtype, on the side where it bounds nothing.
        min = None if type(min) is int and min < np.iinfo(x.dtype).min else min
        max = None if type(max) is int and max > np.iinfo(x.dtype).max else max
    for bound, is_beyond in ((min, less), (max, greater)):
        if bound is not None:
            x = _bounded(x, bound, is_beyond)
    return as_weak_as(x if bounds else x.copy(), a, *bounds)


def dot(a: Any, b: Any) -> Tensor:
    a, b = promote(as_strong(a), as_strong(b))
    if b.ndim > 2:
        raise ValueError("dot takes at most a matrix as its second operand; use matmul")
    return multiply(a, b) if 0 in (a.ndim, b.ndim) else node("matmul", a, b)


def einsum(subscripts: str, /, *operands: Any, optimize: Any = None) -> Tensor:
    """The order of the products is always chosen for the fewest multiplications."""
    if not isinstance(subscripts, str):
        raise TypeError("einsum takes its subscripts as one string, such as 'ij,jk->ik'")
    factors = promote(*map(as_strong, operands))
    if factors[0].dtype.kind == "b":
        return node("einsum", *(asarray(x, np.int64) for x in factors), equation=subscripts) != 0
    return node("einsum", *factors, equation=subscripts)


IMPLEMENTATIONS.update(
    {np.round: round, np.where: where, np.clip: clip, np.dot: dot, np.einsum: einsum}
)
