"""Statistics that are written in terms of the reductions."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ._arranging import atleast_2d, moveaxis
from ._elementwise import as_float, maximum, sqrt
from ._tensor import Axes, Tensor, as_strong, asarray, promote
from ._triangles import diagonal
from ._views import broadcast_to, concatenate, reshape, squeeze

__all__ = ["average", "corrcoef", "count_nonzero", "cov", "ptp"]


def count_nonzero(a: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    return asarray(a, bool).sum(axis, keepdims=keepdims)


def ptp(a: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    x = asarray(a)
    return x.max(axis, keepdims=keepdims) - x.min(axis, keepdims=keepdims)


def average(
    a: Any,
    axis: Axes = None,
    weights: Any = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    x = as_strong(a)
    if weights is None:
        mean = x.mean(axis, keepdims=keepdims)
        total = broadcast_to(asarray(1, mean.dtype), x.shape).sum(axis, keepdims=keepdims)
    else:
        x, shares = promote(as_float(x), as_strong(weights))
        if shares.ndim != x.ndim:
            if axis is None:
                raise TypeError("weights of another shape need an `axis`")
            axes = normalize_axis_tuple(axis, x.ndim)
            shares = reshape(shares, [*shares.shape, *[1] * (x.ndim - shares.ndim)])
            shares = moveaxis(shares, range(len(axes)), axes)
        total = shares.sum(axis, keepdims=keepdims)
        mean = (x * shares).sum(axis, keepdims=keepdims) / total
    return (mean, broadcast_to(total, mean.shape)) if returned else mean


def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Tensor:
    def as_rows(value: Any) -> Tensor:
        x = as_strong(value)
        return x.T if x.ndim == 2 and not rowvar else atleast_2d(x)  # type: ignore[no-any-return]

    x = concatenate([as_rows(each) for each in (m, y) if each is not None])
    x = asarray(x, np.result_type(x.dtype, np.float64) if dtype is None else dtype)
    ddof = int(not bias) if ddof is None else ddof
    if fweights is None and aweights is None:
        centred = weighted = x - x.mean(1, keepdims=True)
        freedom = x.shape[1] - ddof
    else:
        often, trust = (asarray(1 if w is None else w, x.real.dtype) for w in (fweights, aweights))
        weights = often * trust
        centred = x - average(x, 1, weights, keepdims=True)
        weighted = centred * weights
        freedom = weights.sum() - ddof * (weights * trust).sum() / weights.sum()
    result = centred @ weighted.T.conj() / maximum(freedom, 0)
    return squeeze(result, (0, 1)) if (result.shape[0] == 1) is True else result  # type: ignore[no-any-return]


def corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: Any = None) -> Tensor:
    both = cov(x, y, rowvar, dtype=dtype)
    if both.ndim == 0:
        return both / both
    spread = sqrt(diagonal(both).real)
    scaled = both / spread[:, None] / spread
    return scaled if scaled.dtype.kind == "c" else scaled.clip(-1, 1)
