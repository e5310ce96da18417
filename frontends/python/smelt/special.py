"""Some functions of scipy.special. Those serve traced values too, by calling these."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._dtypes import working_dtype
from ._elementwise import as_float, exp, isnan, log, log1p, where
from ._formulas import polyval
from ._public import publish
from ._tensor import IMPLEMENTATIONS, Tensor, as_weak_as, asarray, node, promote

__all__ = [
    "entr", "erf", "erfc", "expit", "log_expit", "logit", "ndtr", "rel_entr", "xlog1py", "xlogy",
]  # fmt: skip


def _special(formula: Callable[..., Tensor]) -> Callable[..., Tensor]:
    @functools.wraps(formula)
    def function(*operands: Any) -> Tensor:
        floats = [as_float(x) for x in promote(*operands)]
        result = formula(*(asarray(x, working_dtype(x.dtype)) for x in floats))
        return as_weak_as(asarray(result, floats[0].dtype), *operands)

    IMPLEMENTATIONS[formula.__name__] = function
    return function


def _scaled_erfc(z: float) -> float:
    """exp(z * z) * erfc(z), from Laplace's continued fraction where that converges quickly."""
    if z < 1:
        return math.exp(z * z) * math.erfc(z)
    fraction = z
    for k in range(400, 0, -1):
        fraction = z + k / 2 / fraction
    return 1 / (math.sqrt(math.pi) * fraction)


@functools.cache
def _erfc_polynomial(degree: int) -> list[float]:
    """P in erfc(z) = t * exp(P(2t - 1) - z * z), where t = 2 / (2 + z). Highest term first."""

    def exact(u: Any) -> Any:
        return [math.log(_scaled_erfc(2 / t - 2) / t) for t in (u + 1) / 2]

    chebyshev = np.polynomial.chebyshev
    return list(map(float, chebyshev.cheb2poly(chebyshev.chebinterpolate(exact, degree))[::-1]))


def _erfc(x: Tensor) -> Tensor:
    """Unlike 1 - erf(x), it keeps its relative accuracy in the tail."""
    z = where(x < 0, -x, x)
    t = 2 / (2 + z)
    terms = np.array(_erfc_polynomial(26 if x.dtype == np.float64 else 10), x.dtype)
    tail = t * exp(polyval(terms, 2 * t - 1) - z * z)
    return where(x < 0, 2 - tail, tail)


@_special
def erf(x: Tensor) -> Tensor:
    return node("erf", x)


@_special
def erfc(x: Tensor) -> Tensor:
    return _erfc(x)


@_special
def ndtr(x: Tensor) -> Tensor:
    return _erfc(x * -math.sqrt(0.5)) / 2


@_special
def expit(x: Tensor) -> Tensor:
    return node("sigmoid", x)


@_special
def log_expit(x: Tensor) -> Tensor:
    return -node("softplus", -x)


@_special
def logit(x: Tensor) -> Tensor:
    return where(abs(x - 0.5) < 0.25, 2 * node("atanh", 2 * x - 1), log(x / (1 - x)))


def _times(x: Tensor, function: Callable[[Tensor], Tensor], y: Tensor) -> Tensor:
    """x * function(y), which is 0 where x is, with a finite gradient."""
    is_zero = (x == 0) & ~isnan(y) & ~np.isfinite(function(y))
    return where(is_zero, 0, x * function(where(is_zero, 1, y)))


@_special
def xlogy(x: Tensor, y: Tensor) -> Tensor:
    return _times(x, log, y)


@_special
def xlog1py(x: Tensor, y: Tensor) -> Tensor:
    return _times(x, log1p, y)


@_special
def entr(x: Tensor) -> Tensor:
    return where(x < 0, -math.inf, 0 - _times(x, log, x))


@_special
def rel_entr(x: Tensor, y: Tensor) -> Tensor:
    inside = _times(x, log, x / where(x == 0, y + 1, y))
    return where(((x < 0) | (y < 0)) & ~isnan(x + y), math.inf, inside)


publish(globals(), globals(), None)
