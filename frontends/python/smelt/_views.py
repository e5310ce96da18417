"""Functions that make, move and pick elements."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._dtypes import name_of
from ._tensor import IMPLEMENTATIONS, Axes, Size, Tensor, asarray, node, promote
from ._trace import TraceError

Shape = int | Size | Sequence[int | Size]


def _sizes(shape: Shape) -> list[int | Size]:
    return list(shape) if isinstance(shape, Sequence) else [shape]


def full(shape: Shape, fill_value: Any, dtype: DTypeLike | None = None) -> Tensor:
    return broadcast_to(asarray(fill_value, dtype), shape)


def zeros(shape: Shape, dtype: DTypeLike = float) -> Tensor:
    return full(shape, 0, dtype)


def ones(shape: Shape, dtype: DTypeLike = float) -> Tensor:
    return full(shape, 1, dtype)


def zeros_like(a: Tensor, dtype: DTypeLike | None = None) -> Tensor:
    return zeros(a.shape, a.dtype if dtype is None else dtype)


def ones_like(a: Tensor, dtype: DTypeLike | None = None) -> Tensor:
    return ones(a.shape, a.dtype if dtype is None else dtype)


def arange(stop: int | Size, *, dtype: DTypeLike = np.int64) -> Tensor:
    return node("iota", shape=[stop], dtype=name_of(dtype))


def broadcast_to(array: Any, shape: Shape) -> Tensor:
    return node("broadcast_to", array, shape=_sizes(shape))


def reshape(a: Any, shape: Shape) -> Tensor:
    return node("reshape", a, shape=_sizes(shape))


def ravel(a: Any) -> Tensor:
    return reshape(a, -1)


def transpose(a: Any, axes: Axes = None) -> Tensor:
    return node("transpose", a, perm=axes)


def swapaxes(a: Any, axis1: int, axis2: int) -> Tensor:
    x = asarray(a)
    order = list(range(x.ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return transpose(x, order)


def squeeze(a: Any, axis: Axes = None) -> Tensor:
    x = asarray(a)
    if axis is None and any(isinstance(size, Size) for size in x.shape):
        raise TraceError(f"a symbolic size of {x!r} may turn out to be 1, so squeeze needs an axis")
    return node("squeeze", x, axes=axis)


def expand_dims(a: Any, axis: Axes) -> Tensor:
    return node("unsqueeze", a, axes=axis)


def concatenate(arrays: Sequence[Any], axis: int | None = 0) -> Tensor:
    parts = promote(*arrays)
    return node("concat", *(map(ravel, parts) if axis is None else parts), axis=axis)


def stack(arrays: Sequence[Any], axis: int = 0) -> Tensor:
    return concatenate([expand_dims(part, axis) for part in arrays], axis)


def take(a: Any, indices: Any, axis: int | None = None) -> Tensor:
    return node("gather", ravel(a) if axis is None else a, indices, axis=axis)


def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Tensor:
    return node("take_along_axis", ravel(arr) if axis is None else arr, indices, axis=axis)


def flip(m: Any, axis: Axes = None) -> Tensor:
    x = asarray(m)
    for own in np.lib.array_utils.normalize_axis_tuple(
        range(x.ndim) if axis is None else axis, x.ndim
    ):
        x = node("slice", x, axis=own, step=-1)
    return x


def _pick(x: Tensor, axis: int, index: int) -> Tensor:
    size = x.shape[axis]
    if isinstance(size, Size):
        return take(x, index, axis)
    if not -size <= index < size:
        raise IndexError(f"the index {index} is out of range for an axis of size {size}")
    return squeeze(node("slice", x, axis=axis, start=index % size, stop=index % size + 1), axis)


def _index(whole: Tensor, key: Any) -> Tensor:
    x = whole
    parts = list(key) if isinstance(key, tuple) else [key]
    picks = [
        i
        for i, part in enumerate(parts)
        if not (part is None or part is ... or isinstance(part, slice))
    ]
    takes_points = len(picks) > 1 and not all(isinstance(parts[i], int | np.integer) for i in picks)
    points: dict[int, Tensor] = {}
    used = sum(part is not None and part is not ... for part in parts)
    if used > x.ndim or sum(part is ... for part in parts) > 1:
        raise IndexError(f"there are too many indices for {x!r}")
    skipped, axis = x.ndim - used, 0
    for part in parts:
        rest = x.ndim - axis - (part is not None)
        if part is ...:
            rest -= skipped - 1
        elif part is None:
            x = expand_dims(x, axis)
        elif isinstance(part, slice):
            if any(bound is not None for bound in (part.start, part.stop, part.step)):
                x = node("slice", x, axis=axis, start=part.start, stop=part.stop, step=part.step)
        elif isinstance(part, int | np.integer) and not isinstance(part, bool) and not takes_points:
            x = _pick(x, axis, int(part))
        elif (indices := asarray(part)).dtype.kind == "b":
            raise TraceError("a mask as an index would make a shape depend on data; use `where`")
        elif takes_points:
            points[axis] = indices
        else:
            x = take(x, indices, axis)
        axis = x.ndim - rest
    if points and picks[-1] - picks[0] < len(picks):
        return node("gather_points", x, *points.values(), axis=min(points))
    if points:
        # As in NumPy, indices that stand apart put their axes first.
        order = [*points, *(axis for axis in range(x.ndim) if axis not in points)]
        return node("gather_points", transpose(x, order), *points.values())
    return x.copy() if x is whole else x


IMPLEMENTATIONS[operator.getitem] = _index
IMPLEMENTATIONS[np.shape] = operator.attrgetter("shape")
IMPLEMENTATIONS[np.ndim] = operator.attrgetter("ndim")
IMPLEMENTATIONS.update(
    {
        np.zeros_like: zeros_like,
        np.ones_like: ones_like,
        np.broadcast_to: broadcast_to,
        np.reshape: reshape,
        np.ravel: ravel,
        np.transpose: transpose,
        np.swapaxes: swapaxes,
        np.squeeze: squeeze,
        np.expand_dims: expand_dims,
        np.concatenate: concatenate,
        np.stack: stack,
        np.flip: flip,
        np.take: take,
        np.take_along_axis: take_along_axis,
    }
)
