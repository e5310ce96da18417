"""Elementwise functions that are written in terms of others."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

from ._dtypes import working_dtype
from ._elementwise import (
    Function,
    as_float,
    ceil,
    elementwise,
    exp,
    floor,
    is_whole,
    isfinite,
    isinf,
    isnan,
    log1p,
    maximum,
    minimum,
    where,
)
from ._tensor import IMPLEMENTATIONS, Tensor, as_strong, asarray, node, promote
from ._trace import TraceError
from ._views import stack, take_along_axis

__all__ = [
    "allclose", "angle", "array_equal", "astype", "cbrt", "choose", "copysign", "deg2rad",
    "degrees", "divmod", "exp2", "fabs", "float_power", "fmax", "fmin", "heaviside", "imag",
    "isclose", "isneginf", "isposinf", "logaddexp", "logaddexp2", "nan_to_num", "nextafter",
    "polyval", "rad2deg", "radians", "real", "select", "signbit", "sinc", "trunc",
]  # fmt: skip


def widened(formula: Function) -> Function:
    """For half-precision operands, so that only the result is rounded."""
    return lambda *operands: formula(*(asarray(x, working_dtype(x.dtype)) for x in operands))


def _is_negative(x: Tensor) -> Tensor:
    return (x < 0) | ((x == 0) & (1 / x < 0))


def _copysign(x: Tensor, sign: Tensor) -> Tensor:
    return where(_is_negative(x) != _is_negative(sign), -x, x)


def _logaddexp(a: Tensor, b: Tensor) -> Tensor:
    # Equal infinities have no difference. Each branch is smooth, so a tie has right derivatives.
    gap = where((a == b) & isinf(a), 0, a - b)
    return where(a >= b, a, b) + log1p(exp(where(a >= b, -gap, gap)))


def _cbrt(x: Tensor) -> Tensor:
    root = _copysign(abs(x) ** (1 / 3), x)
    # The exponent is rounded, and one step of Newton's method makes up for that.
    return where(isfinite(x) & (x != 0), root - (root - x / (root * root)) / 3, x)


def _nextafter(x: Tensor, goal: Tensor) -> Tensor:
    """By Rump, Zimmermann, Boldo and Melquiond: a little over half a unit rounds to the next."""
    info = ml_dtypes.finfo(x.dtype)
    unit, least = float(info.eps) / 2, float(info.smallest_subnormal)

    def number(value: float) -> Tensor:
        return asarray(value, x.dtype)

    way = where(goal > x, number(1), number(-1))
    scale = where(abs(x) < number(least / unit / unit), number(1 / unit), number(1))
    moved = (x * scale + way * (abs(x * scale) * number(unit * (1 + 2 * unit)))) / scale
    moved = where(abs(x) < number(least / unit), x + way * number(least), moved)
    moved = where(isinf(x), -way * number(float(info.max)), where(moved == 0, x * number(0), moved))
    return where((x == goal) | isnan(goal), goal, moved)


signbit = elementwise(np.signbit, _is_negative)
copysign = elementwise(np.copysign, _copysign)
nextafter = elementwise(np.nextafter, _nextafter)
trunc = elementwise(
    np.trunc, lambda x: x.copy() if is_whole(x) else where(x < 0, ceil(x), floor(x))
)
fabs = elementwise(np.fabs, "abs")
fmin = elementwise(np.fmin, lambda a, b: where(isnan(a), b, where(isnan(b), a, minimum(a, b))))
fmax = elementwise(np.fmax, lambda a, b: where(isnan(a), b, where(isnan(b), a, maximum(a, b))))
float_power = elementwise(np.float_power, lambda a, b: a**b)
exp2 = elementwise(np.exp2, lambda x: 2**x)
cbrt = elementwise(np.cbrt, widened(_cbrt))
logaddexp = elementwise(np.logaddexp, widened(_logaddexp))
logaddexp2 = elementwise(
    np.logaddexp2, widened(lambda a, b: _logaddexp(a * math.log(2), b * math.log(2)) / math.log(2))
)
deg2rad = radians = elementwise(np.deg2rad, widened(lambda x: x * (math.pi / 180)))
rad2deg = degrees = elementwise(np.rad2deg, widened(lambda x: x * (180 / math.pi)))
heaviside = elementwise(
    np.heaviside, lambda x, at_zero: where(x == 0, at_zero, where(isnan(x), x, x > 0))
)


def divmod(x1: Any, x2: Any) -> tuple[Tensor, Tensor]:
    return IMPLEMENTATIONS[np.floor_divide](x1, x2), IMPLEMENTATIONS[np.remainder](x1, x2)


def astype(x: Any, dtype: Any, *, copy: bool = True) -> Tensor:
    return asarray(x).astype(dtype, copy=copy)


def real(val: Any) -> Tensor:
    return asarray(val).real


def imag(val: Any) -> Tensor:
    return asarray(val).imag


def angle(z: Any, deg: bool = False) -> Tensor:
    x = asarray(z)
    turned = IMPLEMENTATIONS[np.arctan2](x.imag, x.real)
    return rad2deg(turned) if deg else turned  # type: ignore[no-any-return]


def sinc(x: Any) -> Tensor:
    x = as_float(x)
    turned = where(x == 0, 1, x) * math.pi
    # The series gives the second derivative at 0.
    at_zero = 1 - (where(x == 0, x, 0) * math.pi) ** 2 / 6
    return where(x == 0, at_zero, IMPLEMENTATIONS[np.sin](turned) / turned)


def isposinf(x: Any) -> Tensor:
    return isinf(x) & (asarray(x) > 0)


def isneginf(x: Any) -> Tensor:
    return isinf(x) & (asarray(x) < 0)


def nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Tensor:
    x = as_strong(x)
    if is_whole(x):
        return x.copy()
    if x.dtype.kind == "c":
        parts = (nan_to_num(own, nan=nan, posinf=posinf, neginf=neginf) for own in (x.real, x.imag))
        return node("complex", *parts)
    most = float(ml_dtypes.finfo(x.dtype).max)
    fills = nan, most if posinf is None else posinf, -most if neginf is None else neginf
    return select([isnan(x), isposinf(x), isneginf(x)], [asarray(f, x.dtype) for f in fills], x)


def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Tensor:
    a, b, _ = promote(a, b, 1.0)
    is_close = ((abs(a - b) <= atol + rtol * abs(b)) & isfinite(b)) | (a == b)
    return is_close | (isnan(a) & isnan(b)) if equal_nan else is_close  # type: ignore[no-any-return]


def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Tensor:
    return isclose(a, b, rtol, atol, equal_nan).all()


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Tensor:
    a, b = asarray(a1), asarray(a2)
    if any(isinstance(differs, Tensor) for differs in map(operator.ne, a.shape, b.shape)):
        raise TraceError(f"array_equal cannot tell whether {a!r} and {b!r} have the same shape")
    if a.shape != b.shape:
        return asarray(False)
    return ((a == b) | (isnan(a) & isnan(b) & equal_nan)).all()


def select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Tensor:
    *choices, result = promote(*choicelist, default)
    for condition, choice in reversed(list(zip(condlist, choices, strict=True))):
        result = where(condition, choice, result)
    return result


def choose(a: Any, choices: Sequence[Any]) -> Tensor:
    places, *options = IMPLEMENTATIONS[np.broadcast_arrays](a, *promote(*choices))
    return take_along_axis(stack(options), places[None], 0)[0]


def polyval(p: Any, x: Any) -> Tensor:
    x = as_strong(x)
    result: Tensor = IMPLEMENTATIONS[np.zeros_like](x)
    for coefficient in p if isinstance(p, np.ndarray) else asarray(p):
        result = result * x + coefficient
    return result
