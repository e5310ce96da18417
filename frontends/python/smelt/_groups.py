"""Scatters, reductions by label, and histograms."""

from typing import Any, Protocol

import numpy as np

from ._elementwise import as_float, isfinite, where
from ._order import searchsorted
from ._sources import arange
from ._tensor import (
    Size,
    Tensor,
    Traced,
    as_strong,
    asarray,
    common_dtype,
    lift,
    node,
)
from ._trace import TraceError
from ._views import broadcast_to, ravel

__all__ = [
    "bincount", "group_count", "group_max", "group_mean", "group_min", "group_sum", "group_var",
    "histogram", "scatter",
]  # fmt: skip


def scatter(a: Any, indices: Any, updates: Any, axis: int = 0, *, reduction: str = "set") -> Tensor:
    """A copy of `a`, with each update put at its index along `axis`, as by numpy.put_along_axis.

    `reduction` may also be "sum", "min" or "max". A vector of indices serves every line.
    """
    x, places = asarray(a), asarray(indices)
    if places.ndim == 1:
        places = places.reshape(
            [places.shape[0] if own == axis % x.ndim else 1 for own in range(x.ndim)]
        )
    return node("scatter", x, places, asarray(updates, x.dtype), axis=axis, reduction=reduction)


class Grouped(Protocol):
    def __call__(
        self,
        a: Any,
        labels: Any,
        groups: int | Size,
        axis: int = 0,
        *,
        where: Any = None,
        **options: Any,
    ) -> Tensor:
        """A result for each label below `groups`. The options are `skip_nan` and `ddof`."""


def _grouped(op: str) -> Grouped:
    def reduce(
        a: Any, labels: Any, groups: int | Size, axis: int = 0, *, where: Any = None, **options: Any
    ) -> Tensor:
        mask = [] if where is None else [asarray(where, bool)]
        return node(op, a, labels, *mask, axis=axis, groups=groups, **options)

    return reduce


group_sum = _grouped("group_sum")
group_mean = _grouped("group_mean")
group_var = _grouped("group_variance")
group_min = _grouped("group_min")
group_max = _grouped("group_max")
group_count = _grouped("group_count")


def bincount(x: Any, weights: Any = None, minlength: int | Size = 0) -> Tensor:
    """The result has exactly `minlength` elements, and a greater label fails the run."""
    if not isinstance(minlength, Size) and minlength == 0:
        raise TraceError(
            "a shape cannot depend on data, so bincount needs its length as `minlength`"
        )
    labels = asarray(x)
    if labels.ndim != 1:
        raise ValueError(f"bincount takes a vector; found {labels!r}")
    labels = labels.astype(np.uint8) if labels.dtype.kind == "b" else labels
    if weights is None:
        return group_count(labels, labels, minlength)
    return group_sum(asarray(weights, np.float64), labels, minlength)


def _finite_range(x: Tensor) -> tuple[Tensor, Tensor]:
    is_finite = isfinite(x)
    low, high = (node(op, x, is_finite) for op in ("reduce_min", "reduce_max"))
    return where(low <= high, low, 0), where(low <= high, high, 1)


def _check_bins(bins: Any, bounds: Any) -> None:
    if isinstance(bins, str):
        raise TraceError("a shape cannot depend on data, so give the number of bins or their edges")
    if not isinstance(bins, Traced):
        is_traced = bounds is not None and any(isinstance(bound, Traced) for bound in bounds)
        np.histogram_bin_edges([], bins, None if is_traced else bounds)


def _equal_edges(x: Tensor, count: int, bounds: Any) -> Tensor:
    low, high = _finite_range(x) if bounds is None else lift(bounds)
    dtype = common_dtype([x, low, high])
    dtype = dtype if dtype.kind not in "biu" else np.dtype(np.float64)
    # NumPy spaces them in the dtype of the bounds alone.
    low, high = (as_float(as_strong(bound)) for bound in (low, high))
    low, high = where(low == high, low - 0.5, low), where(low == high, high + 0.5, high)
    places = arange(count + 1)
    spaced = places.astype((high - low).dtype) * ((high - low) / count) + low
    return asarray(where(places == count, high, spaced), dtype)


def _are_fixed(bounds: Any) -> bool:
    return (
        bounds is not None
        and all(type(bound) in (int, float) for bound in bounds)
        and bounds[0] != bounds[1]
    )


def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[Tensor, Tensor]:
    _check_bins(bins, range)
    x = ravel(a)
    x = x.astype(np.uint8) if x.dtype.kind == "b" else x
    are_equal = not isinstance(bins, Traced) and np.ndim(bins) == 0
    edges = _equal_edges(x, bins, range) if are_equal else asarray(bins)
    count = edges.shape[0] - 1
    # An element in no bin gets the label `count`.
    if are_equal and _are_fixed(range):
        labels = node("bin", x, min=range[0], max=range[1], bins=bins)
    else:
        labels = searchsorted(edges[1:-1], x, "right")
        labels = where((x >= edges[0]) & (x <= edges[-1]), labels, count)

    if weights is None:
        totals = group_count(labels, labels, count + 1)[:-1]
    else:
        amounts = ravel(broadcast_to(weights, asarray(a).shape))
        totals = asarray(group_sum(amounts, labels, count + 1)[:-1], amounts.dtype)
    if density:
        totals = totals / (edges[1:] - edges[:-1]).astype(np.float64) / totals.sum()
    return totals, edges
