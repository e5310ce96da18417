"""Functions that move and pick elements."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._tensor import VIEWS, Axes, Size, Tensor, asarray, is_at_most_one, node, promote
from ._trace import TraceError

__all__ = [
    "broadcast_to", "concatenate", "expand_dims", "flip", "ravel", "reshape", "squeeze",
    "stack", "swapaxes", "take", "take_along_axis", "transpose",
]  # fmt: skip

Shape = int | Size | Sequence[int | Size]


def sizes_of(shape: Shape) -> list[Any]:
    return list(shape) if isinstance(shape, Sequence | np.ndarray) else [shape]


def broadcast_to(array: Any, shape: Shape) -> Tensor:
    x, sizes = asarray(array), sizes_of(shape)
    pairs = zip(reversed(x.shape), reversed(sizes), strict=False)
    stretches = any(is_at_most_one(own) and repr(own) != repr(size) for own, size in pairs)
    return node("stretch" if stretches else "broadcast_to", x, shape=sizes)


def reshape(a: Any, shape: Shape, order: str = "C", *, copy: bool | None = None) -> Tensor:
    if order == "F":
        return transpose(reshape(transpose(a), sizes_of(shape)[::-1]))
    if order != "C":
        raise TraceError(f"the order must be 'C' or 'F'; found {order!r}")
    return node("reshape", a, shape=sizes_of(shape))


def ravel(a: Any, order: str = "C") -> Tensor:
    return reshape(a, -1, order)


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


def concatenate(
    arrays: Sequence[Any], axis: int | None = 0, *, dtype: DTypeLike | None = None
) -> Tensor:
    parts = promote(*arrays) if dtype is None else [asarray(part, dtype) for part in arrays]
    return node("concat", *(map(ravel, parts) if axis is None else parts), axis=axis)


def stack(arrays: Sequence[Any], axis: int = 0, *, dtype: DTypeLike | None = None) -> Tensor:
    return concatenate([expand_dims(part, axis) for part in arrays], axis, dtype=dtype)


def take(a: Any, indices: Any, axis: int | None = None, *, mode: str = "raise") -> Tensor:
    x = ravel(a) if axis is None else a
    if mode != "raise":
        size = asarray(x).shape[axis or 0]
        indices = {"wrap": asarray(indices) % size, "clip": asarray(indices).clip(0, size - 1)}[
            mode
        ]
    return node("gather", x, indices, axis=axis)


def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Tensor:
    return node("take_along_axis", ravel(arr) if axis is None else arr, indices, axis=axis)


def flip(m: Any, axis: Axes = None) -> Tensor:
    x = asarray(m)
    for own in np.lib.array_utils.normalize_axis_tuple(
        range(x.ndim) if axis is None else axis, x.ndim
    ):
        x = node("slice", x, axis=own, step=-1)
    return x


for _view in (broadcast_to, expand_dims, flip, ravel, reshape, squeeze, swapaxes, transpose):
    VIEWS[_view] = getattr(np, _view.__name__)
