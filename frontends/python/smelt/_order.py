"""Sorting, selecting and searching."""

import math
from typing import Any, Protocol

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ._dtypes import DType
from ._elementwise import as_float, ceil, floor, isnan, maximum, minimum, rint, where
from ._tensor import (
    Axes,
    Tensor,
    Traced,
    as_strong,
    asarray,
    common_dtype,
    is_number,
    node,
    promote,
)
from ._trace import TraceError
from ._views import ravel, reshape, stack, take_along_axis, transpose

__all__ = [
    "argpartition", "argsort", "digitize", "isin", "median", "nanmedian", "nanpercentile",
    "nanquantile", "partition", "percentile", "quantile", "searchsorted", "sort", "top_k",
]  # fmt: skip


class Sort(Protocol):
    def __call__(
        self,
        a: Any,
        axis: int | None = -1,
        kind: str | None = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
    ) -> Tensor: ...


def _sort(op: str) -> Sort:
    # Any kind of sort may be stable.
    def sort(
        a: Any,
        axis: int | None = -1,
        kind: str | None = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
    ) -> Tensor:
        return node(op, ravel(a) if axis is None else a, axis=axis, descending=bool(descending))

    return sort


sort = _sort("sort")
argsort = _sort("argsort")


# A whole order is one of the right results, and the compiler finds only the places that are used.
def partition(a: Any, kth: Any, axis: int | None = -1) -> Tensor:
    return sort(a, axis)


def argpartition(a: Any, kth: Any, axis: int | None = -1) -> Tensor:
    return argsort(a, axis)


def top_k(a: Any, k: Any, axis: int = -1, *, largest: bool = True) -> tuple[Tensor, Tensor]:
    """The k greatest or least elements, best first, and their indices. NaN beats every number."""
    x = asarray(a)
    attributes = {"k": k, "axis": axis, "smallest": not largest}
    return node("top_k", x, **attributes), node("arg_top_k", x, **attributes)


def median(a: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    return node("median", a, axes=axis, keep_dims=bool(keepdims))


def nanmedian(a: Any, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    return node("median", a, axes=axis, keep_dims=bool(keepdims), skip_nan=True)


# For each method, the places of the two elements around a place, which may lie between them.
_NEIGHBOURS = {
    "linear": (floor, ceil),
    "lower": (floor, floor),
    "higher": (ceil, ceil),
    "nearest": (rint, rint),
    "midpoint": (floor, ceil),
}


def _quantiles_by_sorting(
    x: Tensor, q: Tensor, axes: tuple[int, ...], method: str, skips_nan: bool
) -> Tensor:
    """With the kept axes first, and then one for all of `q`."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    count = math.prod(x.shape[axis] for axis in axes)
    lines = reshape(transpose(x, [*kept, *axes]), [*(x.shape[axis] for axis in kept), count])
    numbers = (~isnan(lines)).sum(-1, keepdims=True)
    last = maximum(numbers - 1, 0)
    place = last * ravel(q).astype(np.float64)
    # A q out of range fails the run, as a bad index.
    place = where((ravel(q) >= 0) & (ravel(q) <= 1), minimum(place, last), np.iinfo(np.int64).max)
    ordered = sort(lines)
    below, above = (rounding(place) for rounding in _NEIGHBOURS[method])
    result, high = (take_along_axis(ordered, at.astype(np.int64)) for at in (below, above))
    if method in ("linear", "midpoint"):
        low, high = as_float(result), as_float(high)
        share = (place - below if method == "linear" else (above - below) / 2).astype(low.dtype)
        result = where(share < 0.5, low + (high - low) * share, high - (high - low) * (1 - share))
    return result if skips_nan or x.dtype.kind in "biu" else where(numbers == count, result, np.nan)


class Quantile(Protocol):
    def __call__(
        self, a: Any, q: Any, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
    ) -> Tensor: ...


def _quantile_dtype(x: Tensor, q: Any) -> DType:
    dtype = as_float(x).dtype
    return dtype if is_number(q) else common_dtype([np.zeros((), dtype), as_float(q)])


def _quantile(whole: int, skips_nan: bool) -> Quantile:
    def quantile(
        a: Any, q: Any, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
    ) -> Tensor:
        if method not in _NEIGHBOURS:
            raise TraceError(
                f"the method of a quantile must be one of {list(_NEIGHBOURS)}; found {method!r}"
            )
        if not isinstance(q, Traced) and not np.all(
            (np.asarray(q) >= 0) & (np.asarray(q) <= whole)
        ):
            raise ValueError(f"q must be from 0 to {whole}; found {q}")
        x = as_strong(a)
        axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
        shape = [
            1 if own in axes else size
            for own, size in enumerate(x.shape)
            if keepdims or own not in axes
        ]
        if method == "linear" and not isinstance(q, Traced) and np.size(q) > 0:
            x = asarray(x, _quantile_dtype(x, q)) if x.dtype.kind == "b" else x
            shares = np.asarray(q, np.float64) / whole
            results = stack(
                [
                    node("quantile", x, q=share, axes=axes, skip_nan=skips_nan)
                    for share in shares.flat
                ]
            )
            return asarray(reshape(results, [*shares.shape, *shape]), _quantile_dtype(x, q))
        traced = asarray(q, np.float64) / whole
        results = _quantiles_by_sorting(x, traced, axes, method, skips_nan)
        results = reshape(
            transpose(results, [-1, *range(results.ndim - 1)]), [*traced.shape, *shape]
        )
        return asarray(results, _quantile_dtype(x, q) if method in ("linear", "midpoint") else None)

    return quantile


quantile, nanquantile = _quantile(1, skips_nan=False), _quantile(1, skips_nan=True)
percentile, nanpercentile = _quantile(100, skips_nan=False), _quantile(100, skips_nan=True)


def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Tensor:
    a = a if sorter is None else take_along_axis(a, sorter, 0)
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right'; found {side!r}")
    return node("searchsorted", *promote(as_strong(a), as_strong(v)), right=side == "right")


def digitize(x: Any, bins: Any, right: bool = False) -> Tensor:
    side = "left" if right else "right"
    if not isinstance(bins, Traced):
        np.digitize([], bins)  # It refuses bins that are out of order.
        if np.size(bins) == 0 or bins[0] <= bins[-1]:
            return searchsorted(bins, x, side)
    edges = asarray(bins)
    are_falling = (edges[:1] > edges[-1:]).any()
    found = searchsorted(where(are_falling, edges[::-1], edges), x, side)
    return where(are_falling, edges.shape[0] - found, found)


def isin(element: Any, test_elements: Any, *, invert: bool = False) -> Tensor:
    x, tests = promote(as_strong(element), ravel(test_elements))
    if tests.dtype.kind == "c" or (isinstance(tests.size, int) and tests.size <= 16):
        found = (x[..., None] == tests).any(-1)
    elif isinstance(tests.size, int):
        ordered = sort(tests)
        # One search is enough where there is sure to be a last element.
        found = ordered[searchsorted(ordered[:-1], x)] == x
    else:
        ordered = sort(tests)
        # Equal elements lie between the two places. NaN equals nothing.
        found = (searchsorted(ordered, x) < searchsorted(ordered, x, "right")) & (x == x)
    return ~found if invert else found
