"""Elementwise functions that are ops of the graph, with NumPy's rules for dtypes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._dtypes import DType, working_dtype
from ._refusals import refuse_function
from ._tensor import (
    IMPLEMENTATIONS,
    Size,
    Tensor,
    Traced,
    as_strong,
    as_weak_as,
    asarray,
    common_dtype,
    is_at_most_one,
    lift,
    node,
    promote,
    promotion_type,
)

__all__ = [
    "absolute", "add", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh",
    "bitwise_and", "bitwise_count", "bitwise_or", "bitwise_xor", "ceil", "clip", "conj", "cos",
    "cosh", "divide", "equal", "erf", "exp", "expm1", "floor", "floor_divide", "fmod", "gelu",
    "greater", "greater_equal", "hypot", "invert", "isfinite", "isinf", "isnan", "leaky_relu",
    "left_shift", "less", "less_equal", "log", "log10", "log1p", "log2", "logical_and",
    "logical_not", "logical_or", "logical_xor", "matmul", "maximum", "minimum", "multiply",
    "negative", "not_equal", "positive", "power", "reciprocal", "relu", "remainder",
    "right_shift", "rint", "round", "rsqrt", "sigmoid", "sign", "sin", "sinh", "softplus",
    "sqrt", "square", "subtract", "tan", "tanh", "where",
]  # fmt: skip

Function = Callable[..., Tensor]

# What serves for complex operands, where the graph's op takes none.
ON_COMPLEX: dict[np.ufunc, Function] = {}

_ON_BOOLS = {"add": "or", "mul": "and"}
_ON_SIZES = {"add": "+", "subtract": "-", "multiply": "*", "floor_divide": "/"}
# Their integer results are the same whether an operand wraps first or only the result does.
_MODULAR = (np.add, np.subtract, np.multiply)
_COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)


def _fits(number: int, dtype: DType) -> bool:
    return np.iinfo(dtype).min <= number <= np.iinfo(dtype).max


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
    if ufunc in _COMPARISONS and dtypes[0].kind in "iu":
        # A comparison takes any Python integer.
        whole_types = [
            np.dtype(np.uint64 if operand >= 2**63 else np.int64)
            if type(operand) is int and not _fits(operand, dtypes[0])
            else each
            for operand, each in zip(operands, whole_types, strict=True)
        ]
    if ufunc not in _MODULAR and dtypes[0].kind in "iu":
        wide = ufunc.resolve_dtypes((*whole_types, None))
        if wide[0].kind in "iu":
            return (*wide[:-1], dtypes[-1])
    return dtypes


def with_first_elements_spread(tensors: list[Tensor]) -> list[Tensor]:
    """The graph's ops broadcast only a fixed size of 1, and `x[:1]` may have a symbolic one."""
    spread = list(tensors)
    for back in range(1, max(x.ndim for x in tensors) + 1):
        sizes = {x.shape[-back] for x in tensors if x.ndim >= back} - {1}
        short = {size for size in sizes if len(sizes) > 1 and is_at_most_one(size)}
        if not short or short == sizes:
            continue
        length = min(sizes - short, key=repr)
        for i, x in enumerate(spread):
            if x.ndim >= back and x.shape[-back] in short:
                shape = list(x.shape)
                shape[-back] = length
                spread[i] = node("stretch", x, shape=shape)
    return spread


def elementwise(ufunc: np.ufunc, formula: str | Function) -> Function:
    """`formula` is a graph op, or a function of operands that already have their dtype."""

    def call(*operands: Any, dtype: DTypeLike | None = None) -> Any:
        if dtype is not None:
            return call(*(asarray(operand, dtype) for operand in operands))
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
        tensors = with_first_elements_spread(tensors)
        if dtypes[0].kind == "c" and ufunc in ON_COMPLEX:
            result = ON_COMPLEX[ufunc](*tensors)
        elif callable(formula):
            result = formula(*tensors)
        else:
            result = node(
                _ON_BOOLS.get(formula, formula) if dtypes[0].kind == "b" else formula, *tensors
            )
        return as_weak_as(asarray(result, dtypes[-1]), *lifted)

    call.__name__ = ufunc.__name__
    call.ufunc = ufunc  # type: ignore[attr-defined]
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


def is_whole(x: Tensor) -> bool:
    return x.dtype.kind in "biu"


def _rounding(op: str) -> Function:
    return lambda x: x.copy() if is_whole(x) else node(op, x)


def _bitwise(op: str) -> Function:
    return lambda *operands: node(op if operands[0].dtype.kind == "b" else f"bit_{op}", *operands)


def _comparison(ufunc: np.ufunc, op: str) -> Function:
    def formula(a: Tensor, b: Tensor) -> Tensor:
        if a.dtype == b.dtype:
            return node(op, a, b)
        # No dtype holds both an i64 and a u64, but a negative i64 is below every u64.
        signed, if_negative = (a, ufunc(-1, 0)) if a.dtype.kind == "i" else (b, ufunc(0, -1))
        return where(signed < 0, if_negative, node(op, asarray(a, "u8"), asarray(b, "u8")))

    return elementwise(ufunc, formula)


def _opposes(rest: Tensor, b: Tensor) -> Tensor:
    """Where a division by `b` that truncates, and leaves `rest`, is one above the floor."""
    return (rest != 0) & ((rest < 0) != (b < 0))


def _remainder(a: Tensor, b: Tensor) -> Tensor:
    rest = node("fmod", a, b)
    rest = rest + where(_opposes(rest, b), b, 0)
    # A zero is +0 by now, and must get the sign of b. Choosing a constant would lose its gradient.
    return rest if is_whole(a) else where(b < 0, -(0 - rest), rest)


def _floor_divide(a: Tensor, b: Tensor) -> Tensor:
    if is_whole(a):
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
    return tensor.astype(np.float64) if is_whole(tensor) else tensor


add = elementwise(np.add, "add")
subtract = elementwise(np.subtract, "sub")
multiply = elementwise(np.multiply, "mul")
divide = elementwise(np.divide, "div")
power = elementwise(np.power, "pow")
fmod = elementwise(np.fmod, "fmod")
minimum = elementwise(np.minimum, "minimum")
maximum = elementwise(np.maximum, "maximum")
equal = _comparison(np.equal, "eq")
not_equal = _comparison(np.not_equal, "ne")
less = _comparison(np.less, "lt")
less_equal = _comparison(np.less_equal, "le")
greater = _comparison(np.greater, "gt")
greater_equal = _comparison(np.greater_equal, "ge")
logical_and = elementwise(np.logical_and, "and")
logical_or = elementwise(np.logical_or, "or")
logical_xor = elementwise(np.logical_xor, "xor")
matmul = elementwise(np.matmul, "matmul")
negative = elementwise(np.negative, "neg")
absolute = elementwise(np.absolute, lambda x: x.copy() if x.dtype == bool else node("abs", x))
sign = elementwise(np.sign, "sign")
sqrt = elementwise(np.sqrt, "sqrt")
exp = elementwise(np.exp, "exp")
expm1 = elementwise(np.expm1, "expm1")
log = elementwise(np.log, "log")
log1p = elementwise(np.log1p, "log1p")
sin = elementwise(np.sin, "sin")
cos = elementwise(np.cos, "cos")
tan = elementwise(np.tan, "tan")
tanh = elementwise(np.tanh, "tanh")
isnan = elementwise(np.isnan, "is_nan")
isinf = elementwise(np.isinf, "is_inf")
logical_not = elementwise(np.logical_not, "not")
floor = elementwise(np.floor, _rounding("floor"))
ceil = elementwise(np.ceil, _rounding("ceil"))
rint = elementwise(np.rint, "round")
remainder = elementwise(np.remainder, _remainder)
floor_divide = elementwise(np.floor_divide, _floor_divide)
positive = elementwise(np.positive, Tensor.copy)
square = elementwise(np.square, lambda x: x * x)
reciprocal = elementwise(np.reciprocal, lambda x: node("div", asarray(1, x.dtype), x))
isfinite = elementwise(np.isfinite, lambda x: ~(isnan(x) | isinf(x)))
conj = elementwise(np.conjugate, lambda x: node("conj", x) if x.dtype.kind == "c" else x.copy())
bitwise_and = elementwise(np.bitwise_and, _bitwise("and"))
bitwise_or = elementwise(np.bitwise_or, _bitwise("or"))
bitwise_xor = elementwise(np.bitwise_xor, _bitwise("xor"))
invert = elementwise(np.invert, _bitwise("not"))
left_shift = elementwise(np.left_shift, "shift_left")
right_shift = elementwise(np.right_shift, "shift_right")
bitwise_count = elementwise(np.bitwise_count, lambda x: node("popcount", node("abs", x)))
arcsin = elementwise(np.arcsin, "asin")
arccos = elementwise(np.arccos, "acos")
arctan = elementwise(np.arctan, "atan")
arctan2 = elementwise(np.arctan2, "atan2")
sinh = elementwise(np.sinh, "sinh")
cosh = elementwise(np.cosh, "cosh")
arcsinh = elementwise(np.arcsinh, "asinh")
arccosh = elementwise(np.arccosh, "acosh")
arctanh = elementwise(np.arctanh, "atanh")
hypot = elementwise(np.hypot, "hypot")
log2 = elementwise(np.log2, "log2")
log10 = elementwise(np.log10, "log10")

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


def round(a: Any, decimals: int = 0) -> Tensor:
    x = asarray(a)
    if decimals == 0 or (decimals > 0 and is_whole(x)):
        return rint(x) if x.dtype.kind in "bc" else _rounding("round")(x)
    scale = 10.0 ** abs(decimals)
    return asarray(rint(x * scale) / scale if decimals > 0 else rint(x / scale) * scale, x.dtype)


def where(condition: Any, x: Any = None, y: Any = None) -> Tensor:
    if x is None and y is None:
        refuse_function("numpy.nonzero")
    return node("where", *with_first_elements_spread([asarray(condition, bool), *promote(x, y)]))


def _bounded(x: Tensor, bound: Any, is_beyond: Function) -> Tensor:
    # Unlike `maximum` and `minimum`, this passes a whole gradient at a bound.
    limit = asarray(bound, x.dtype)
    # A size may have wrapped in `limit`, but compares exactly.
    is_replaced = is_beyond(x, bound) if is_whole(x) else is_beyond(x, limit) | isnan(limit)
    return where(is_replaced, limit, x)


def clip(
    a: Any, min: Any = None, max: Any = None, *, a_min: Any = None, a_max: Any = None
) -> Tensor:
    min, max = (a_min if min is None else min), (a_max if max is None else max)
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
