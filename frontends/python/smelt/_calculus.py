"""Differences, integrals and interpolation of sampled functions."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ._arranging import along, moveaxis
from ._elementwise import as_float, isnan, where
from ._order import searchsorted
from ._tensor import Axes, Tensor, as_strong, asarray
from ._views import broadcast_to, concatenate, reshape

__all__ = ["diff", "gradient", "interp", "trapezoid", "unwrap"]


def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Tensor:
    x = as_strong(a)
    if n < 0:
        raise ValueError(f"the order must not be negative; found {n}")
    if n > 0 and (prepend is not None or append is not None):
        edge = list(x.shape)
        edge[axis] = 1
        parts = [as_strong(part) for part in (prepend, x, append) if part is not None]
        x = concatenate(
            [broadcast_to(part, edge) if part.ndim == 0 else part for part in parts], axis
        )
    for _ in range(n):
        later, earlier = along(x, axis, 1), along(x, axis, None, -1)
        x = later != earlier if x.dtype == bool else later - earlier
    return x


def _derivative(f: Tensor, spacing: Any, edge_order: int) -> Tensor:
    """Along the last axis. A parabola goes through each three points."""
    if isinstance(f.shape[-1], int) and f.shape[-1] <= edge_order:
        raise ValueError(f"a gradient needs more than {edge_order} elements on each axis")
    is_even = asarray(spacing).ndim == 0
    steps = broadcast_to(spacing, [f.shape[-1] - 1]) if is_even else diff(as_float(spacing))
    steps = asarray(steps, f.real.dtype)
    slopes = diff(f) / steps
    # Half of the second derivative.
    bends = diff(slopes) / (steps[1:] + steps[:-1])
    inner = slopes[..., :-1] + bends * steps[:-1]
    if is_even:
        inner = (f[..., 2:] - f[..., :-2]) / (2 * asarray(spacing, f.real.dtype))
    first, last = slopes[..., :1], slopes[..., -1:]
    if edge_order == 2:
        first, last = first - bends[..., :1] * steps[:1], last + bends[..., -1:] * steps[-1:]
    return reshape(concatenate([first, inner, last], -1), f.shape)


def gradient(f: Any, *varargs: Any, axis: Axes = None, edge_order: int = 1) -> Any:
    x = as_float(f)
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and asarray(spacings[0]).ndim == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes) or edge_order not in (1, 2):
        raise ValueError("gradient takes a spacing for each axis, and an edge_order of 1 or 2")
    results = tuple(
        moveaxis(_derivative(moveaxis(x, own, -1), spacing, edge_order), -1, own)
        for own, spacing in zip(axes, spacings, strict=True)
    )
    return results[0] if len(results) == 1 else results


def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Tensor:
    heights = moveaxis(y, axis, -1)
    if x is not None:
        dx = diff(x if asarray(x).ndim == 1 else moveaxis(x, axis, -1))
    return (dx * (heights[..., 1:] + heights[..., :-1]) / 2.0).sum(-1)  # type: ignore[no-any-return]


def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Tensor:
    x, knots = asarray(x, np.float64), asarray(xp, np.float64)
    values = asarray(fp, np.result_type(asarray(fp).dtype, np.float64))
    last = knots.size - 1
    below = (searchsorted(knots, x, "right") - 1).clip(0, last)
    above = (below + 1).clip(0, last)
    start, low, high = knots[below], values[below], values[above]
    # Beyond the last knot there is no interval, and the gradient must not become NaN.
    width = where(above == below, 1, knots[above] - start)
    line = where(x == start, low, (high - low) / width * (x - start) + low)
    line = where(isnan(line) & (low == high) & ~isnan(x), low, line)
    line = where(x < knots[0], values[0] if left is None else left, line)
    return where(x > knots[-1], values[-1] if right is None else right, line)


def unwrap(p: Any, discont: Any = None, axis: int = -1, *, period: float = 2 * np.pi) -> Tensor:
    x = moveaxis(as_float(p), axis, -1)
    jumps, half = diff(x), period / 2
    wrapped = (jumps + half) % period - half
    wrapped = where((wrapped == -half) & (jumps > 0), half, wrapped)
    turns = where(abs(jumps) < (half if discont is None else discont), 0, wrapped - jumps)
    return moveaxis(concatenate([x[..., :1], x[..., 1:] + turns.cumsum(-1)], -1), -1, axis)
