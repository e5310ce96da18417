"""Functions of complex numbers, from those of real ones.

They are accurate beside the magnitude of their result, and do not give C's values at infinities.
"""

import math
from typing import Any

import numpy as np

from ._elementwise import ON_COMPLEX, where
from ._tensor import node


def _joined(real: Any, imag: Any) -> Any:
    return node("complex", real, imag)


def _times_i(z: Any, sign: int = 1) -> Any:
    return _joined(z.imag * -sign, z.real * sign)


def _log(z: Any) -> Any:
    return _joined(np.log(abs(z)), np.angle(z))


def _log1p(z: Any) -> Any:
    x, y = z.real, z.imag
    size = where(abs(z) < 0.5, np.log1p(x * (2 + x) + y * y) / 2, np.log(np.hypot(1 + x, y)))  # type: ignore[call-overload]
    return _joined(size, np.arctan2(y, 1 + x))


def _expm1(z: Any) -> Any:
    x, y = z.real, z.imag
    return _joined(np.expm1(x) * np.cos(y) - 2 * np.sin(y / 2) ** 2, np.exp(x) * np.sin(y))


def _sqrt(z: Any) -> Any:
    larger = np.sqrt(abs(z) / 2 + abs(z.real) / 2)
    smaller = where(larger == 0, 0, abs(z.imag) / larger / 2)
    real, imag = (where(z.real >= 0, a, b) for a, b in ((larger, smaller), (smaller, larger)))
    return _joined(real, np.copysign(imag, z.imag))  # type: ignore[call-overload]


def _sinh(z: Any) -> Any:
    return _joined(np.sinh(z.real) * np.cos(z.imag), np.cosh(z.real) * np.sin(z.imag))


def _cosh(z: Any) -> Any:
    return _joined(np.cosh(z.real) * np.cos(z.imag), np.sinh(z.real) * np.sin(z.imag))


def _tanh(z: Any) -> Any:
    a, b = np.tanh(z.real), np.tan(z.imag)
    return _joined(a, b) / _joined(np.ones_like(a), a * b)


def _shifted(z: Any, by: int, sign: int = 1) -> Any:
    """by + sign * z, with the sign of a zero that picks the side of a branch cut."""
    return _joined(by + sign * z.real, sign * z.imag)


# These three are in Kahan's forms.
def _arcsin(z: Any) -> Any:
    below, above = _sqrt(_shifted(z, 1, -1)), _sqrt(_shifted(z, 1))
    return _joined(
        np.arctan2(z.real, (below * above).real), np.arcsinh((below.conj() * above).imag)
    )


def _arccos(z: Any) -> Any:
    below, above = _sqrt(_shifted(z, 1, -1)), _sqrt(_shifted(z, 1))
    return _joined(2 * np.arctan2(below.real, above.real), np.arcsinh((above.conj() * below).imag))


def _arccosh(z: Any) -> Any:
    below, above = _sqrt(_shifted(z, -1)), _sqrt(_shifted(z, 1))
    return _joined(np.arcsinh((below.conj() * above).real), 2 * np.arctan2(below.imag, above.real))


def _arctanh(z: Any) -> Any:
    return (_log1p(z) - _log1p(-z)) / 2


def _turned(function: Any) -> Any:
    """The circular function for a hyperbolic one, or the other way."""
    return lambda z: _times_i(function(_times_i(z)), -1)


ON_COMPLEX.update(
    {
        np.log: _log,
        np.log2: lambda z: _log(z) / math.log(2),
        np.log10: lambda z: _log(z) / math.log(10),
        np.log1p: _log1p,
        np.expm1: _expm1,
        np.sqrt: _sqrt,
        np.power: lambda z, w: where(z == 0, w == 0, np.exp(w * _log(z))),
        np.sinh: _sinh,
        np.cosh: _cosh,
        np.tanh: _tanh,
        np.sin: _turned(_sinh),
        np.cos: lambda z: _cosh(_times_i(z)),
        np.tan: _turned(_tanh),
        np.arcsin: _arcsin,
        np.arccos: _arccos,
        np.arctan: _turned(_arctanh),
        np.arcsinh: _turned(_arcsin),
        np.arccosh: _arccosh,
        np.arctanh: _arctanh,
        np.sign: lambda z: where(z == 0, 0, z / abs(z)),
        np.rint: lambda z: _joined(np.rint(z.real), np.rint(z.imag)),
        np.isnan: lambda z: np.isnan(z.real) | np.isnan(z.imag),
        np.isinf: lambda z: np.isinf(z.real) | np.isinf(z.imag),
    }
)
