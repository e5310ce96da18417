"""Norms and products, as in numpy.linalg. There are no factorisations."""

import itertools
import math
import string
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _products, _triangles
from ._arranging import matrix_transpose
from ._elementwise import as_float, matmul, sqrt, where
from ._public import publish
from ._refusals import refuse_function
from ._sources import eye
from ._tensor import Axes, Tensor, as_strong, asarray
from ._views import broadcast_to, squeeze

__all__ = [
    "cross", "diagonal", "matmul", "matrix_norm", "matrix_power", "matrix_transpose", "multi_dot",
    "norm", "outer", "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip

cross, outer = _products.cross, _products.outer
tensordot, vecdot = _products.tensordot, _products.vecdot


def _vector_norm(x: Any, *, axis: Axes = None, keepdims: bool = False, ord: Any = 2) -> Tensor:
    x = as_float(x)
    if ord == 2:
        squares = (x * x.conj()).real.sum(axis, keepdims=keepdims)
        # As in PyTorch, zeros get a gradient of 0 and not NaN.
        return where(squares == 0, 0, sqrt(where(squares == 0, 1, squares)))
    sizes = abs(x)
    if ord == math.inf:
        return sizes.max(axis, keepdims=keepdims, initial=0)
    if ord == -math.inf:
        return sizes.min(axis, keepdims=keepdims)
    if ord == 0:
        return (sizes != 0).sum(axis, sizes.dtype, keepdims=keepdims)
    return (sizes ** float(ord)).sum(axis, keepdims=keepdims) ** (1 / ord)  # type: ignore[no-any-return]


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    x = as_float(x)
    if ord is None or ord in ("fro", "f"):
        return _vector_norm(x, axis=axis, keepdims=keepdims)
    axes = tuple(range(x.ndim)) if axis is None else tuple(np.atleast_1d(axis).tolist())
    if len(axes) == 1:
        return _vector_norm(x, axis=axes, keepdims=keepdims, ord=ord)
    if ord in (2, -2, "nuc"):
        refuse_function(f"numpy.linalg.norm of a matrix with ord={ord!r}")
    if len(axes) != 2 or abs(ord) not in (1, math.inf):
        raise ValueError(f"there is no norm of order {ord!r} over {len(axes)} axes")
    summed, compared = axes if abs(ord) == 1 else axes[::-1]
    sums = abs(x).sum(summed, keepdims=True)
    extreme = (sums.max if ord > 0 else sums.min)(compared, keepdims=True)
    return extreme if keepdims else squeeze(extreme, axes)


vector_norm, norm = _vector_norm, _norm


def matrix_norm(x: Any, *, keepdims: bool = False, ord: Any = "fro") -> Tensor:
    return _norm(x, ord, (-2, -1), keepdims)


def matrix_power(a: Any, n: int) -> Tensor:
    x = asarray(a)
    if n < 0:
        refuse_function("numpy.linalg.inv")
    if n < 2:
        return x.copy() if n else broadcast_to(eye(x.shape[-1], dtype=x.dtype), x.shape)
    half = matrix_power(x @ x, n // 2)
    return half @ x if n % 2 else half


def multi_dot(arrays: Sequence[Any]) -> Tensor:
    """The order of the products is chosen for the fewest multiplications."""
    factors = [as_strong(array) for array in arrays]
    if len(factors) < 2:
        raise ValueError("multi_dot takes at least two arrays")
    if len(factors) == 2:
        return _products.dot(*factors)
    if any(
        x.ndim != 2 and (x.ndim != 1 or 0 < i < len(factors) - 1) for i, x in enumerate(factors)
    ):
        raise ValueError("multi_dot takes matrices, of which the first and the last may be vectors")
    letters = string.ascii_lowercase
    while len(factors) >= len(letters):
        factors[: len(letters) - 1] = [multi_dot(factors[: len(letters) - 1])]
    for a, b in itertools.pairwise(factors):
        _products.check_summed_axes(a, -1, b, 0)
    terms = [letters[i : i + 2] for i in range(len(factors))]
    ends = letters[0] * (factors[0].ndim - 1) + terms[-1][1] * (factors[-1].ndim - 1)
    terms[0], terms[-1] = terms[0][-factors[0].ndim :], terms[-1][: factors[-1].ndim]
    return _products.einsum(f"{','.join(terms)}->{ends}", *factors)


def diagonal(x: Any, *, offset: int = 0) -> Tensor:
    return _triangles.diagonal(x, offset, -2, -1)


def trace(x: Any, *, offset: int = 0, dtype: Any = None) -> Tensor:
    return _products.trace(x, offset, -2, -1, dtype)


publish(globals(), globals(), np.linalg)
