"""Functions that join, split, repeat and reorder arrays."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ._sources import arange
from ._tensor import VIEWS, Axes, Size, Tensor, Traced, as_strong, asarray, node
from ._trace import TraceError
from ._views import (
    broadcast_to,
    concatenate,
    expand_dims,
    flip,
    ravel,
    reshape,
    sizes_of,
    swapaxes,
    take,
    transpose,
)

__all__ = [
    "append", "array_split", "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays",
    "column_stack", "delete", "dstack", "fliplr", "flipud", "hsplit", "hstack", "matrix_transpose",
    "moveaxis", "repeat", "roll", "rot90", "split", "tile", "unstack", "vsplit", "vstack",
]  # fmt: skip

# So few slices are joined more quickly than their elements are looked up.
_MOST_JOINED_RUNS = 4


def along(x: Tensor, axis: int, start: Any = None, stop: Any = None) -> Tensor:
    return node("slice", x, axis=axis, start=start, stop=stop)


def moveaxis(a: Any, source: Any, destination: Any) -> Tensor:
    x = asarray(a)
    sources, places = (normalize_axis_tuple(axes, x.ndim) for axes in (source, destination))
    order = [axis for axis in range(x.ndim) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return transpose(x, order)


def matrix_transpose(x: Any) -> Tensor:
    return swapaxes(x, -1, -2)


def fliplr(m: Any) -> Tensor:
    return flip(m, 1)


def flipud(m: Any) -> Tensor:
    return flip(m, 0)


def rot90(m: Any, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Tensor:
    x = asarray(m)
    for _ in range(k % 4):
        x = swapaxes(flip(x, axes[1]), *axes)
    return x


def _at_least(rank: int) -> Any:
    def raised(a: Any) -> Tensor:
        x = as_strong(a)
        x = reshape(x, [1] * (min(rank, 2) - x.ndim) + list(x.shape))
        return x[..., None] if x.ndim < rank else x

    return lambda *arrays: raised(*arrays) if len(arrays) == 1 else tuple(map(raised, arrays))


atleast_1d, atleast_2d, atleast_3d = _at_least(1), _at_least(2), _at_least(3)


def broadcast_arrays(*arrays: Any) -> tuple[Tensor, ...]:
    tensors = [as_strong(array) for array in arrays]
    common = asarray(False)
    for x in tensors:
        common = common | broadcast_to(False, x.shape)
    return tuple(broadcast_to(x, common.shape) for x in tensors)


def vstack(tup: Sequence[Any], *, dtype: Any = None) -> Tensor:
    return concatenate([atleast_2d(part) for part in tup], dtype=dtype)


def hstack(tup: Sequence[Any], *, dtype: Any = None) -> Tensor:
    parts = [atleast_1d(part) for part in tup]
    return concatenate(parts, min(parts[0].ndim - 1, 1), dtype=dtype)


def dstack(tup: Sequence[Any]) -> Tensor:
    return concatenate([atleast_3d(part) for part in tup], 2)


def column_stack(tup: Sequence[Any]) -> Tensor:
    parts = [atleast_1d(part) for part in tup]
    return concatenate([part[:, None] if part.ndim == 1 else part for part in parts], 1)


def append(arr: Any, values: Any, axis: int | None = None) -> Tensor:
    return concatenate([as_strong(arr), as_strong(values)], axis)


def _fixed_size(x: Tensor, axis: int, function: str) -> int:
    if isinstance(size := x.shape[axis], Size):
        raise TraceError(f"{function} needs a fixed size on axis {axis} of {x!r}; use slices")
    return int(size)


def delete(arr: Any, obj: Any, axis: int | None = None) -> Tensor:
    x = ravel(arr) if axis is None else asarray(arr)
    axis = normalize_axis_index(axis or 0, x.ndim)
    kept = np.delete(np.arange(_fixed_size(x, axis, "delete")), obj)
    starts = np.flatnonzero(np.diff(kept) != 1) + 1
    if len(kept) == 0 or len(starts) >= _MOST_JOINED_RUNS:
        return take(x, kept, axis)
    runs = np.split(kept, starts)
    return concatenate([along(x, axis, int(run[0]), int(run[-1]) + 1) for run in runs], axis)


def unstack(x: Any, *, axis: int = 0) -> tuple[Tensor, ...]:
    return tuple(moveaxis(x, axis, 0))


def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    x, cuts = asarray(ary), indices_or_sections
    if isinstance(cuts, int | np.integer):
        each, extra = divmod(_fixed_size(x, axis, "array_split"), cuts)
        cuts = [each * i + min(i, extra) for i in range(1, cuts)]
    return [along(x, axis, *ends) for ends in itertools.pairwise([None, *cuts, None])]


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    x, count = asarray(ary), indices_or_sections
    if not isinstance(count, int | np.integer):
        return array_split(x, count, axis)
    axis = normalize_axis_index(axis, x.ndim)
    size = x.shape[axis]
    if isinstance(size, int):
        if size % count:
            raise ValueError(f"an axis of size {size} does not split into {count} equal parts")
        return array_split(x, count, axis)
    # A run then checks that the parts are equal.
    parts = reshape(x, [*x.shape[:axis], int(count), size // int(count), *x.shape[axis + 1 :]])
    return list(unstack(parts, axis=axis))


def hsplit(ary: Any, indices_or_sections: Any) -> list[Tensor]:
    return split(ary, indices_or_sections, min(asarray(ary).ndim - 1, 1))


def vsplit(ary: Any, indices_or_sections: Any) -> list[Tensor]:
    return split(ary, indices_or_sections)


def _rolled(x: Tensor, shift: Any, axis: int) -> Tensor:
    size = x.shape[axis]
    if isinstance(shift, Traced):
        return take(x, (arange(size) - shift) % size, axis)
    if isinstance(size, int):
        cut = -int(shift) % max(size, 1)
        return concatenate([along(x, axis, cut), along(x, axis, 0, cut)], axis)
    # Whole turns change nothing, and an empty axis has nothing to wrap around.
    steps, turn = abs(int(shift)), f"max({size.expression}, 1)"
    margin = Size(f"{steps} - {steps}/{turn}*{turn}")
    before, after = (margin, 0) if shift > 0 else (0, margin)
    wrapped = node("pad", x, axes=[axis], before=[before], after=[after], mode="wrap")
    return along(wrapped, axis, after, size + after)


def roll(a: Any, shift: Any, axis: Axes = None) -> Tensor:
    x = asarray(a)
    if axis is None:
        return reshape(roll(ravel(x), shift, 0), x.shape)
    shifts, axes = sizes_of(shift), sizes_of(axis)
    count = max(len(shifts), len(axes))
    shifts, axes = (each * count if len(each) == 1 else each for each in (shifts, axes))
    for by, own in zip(shifts, axes, strict=True):
        x = _rolled(x, by, normalize_axis_index(own, x.ndim))
    return x


def tile(A: Any, reps: Any) -> Tensor:
    x, counts = as_strong(A), sizes_of(reps)
    sizes = [1] * (len(counts) - x.ndim) + list(x.shape)
    pairs = list(zip([1] * (x.ndim - len(counts)) + counts, sizes, strict=True))
    spread = reshape(x, [n for size in sizes for n in (1, size)])
    return reshape(
        broadcast_to(spread, [n for pair in pairs for n in pair]), [a * b for a, b in pairs]
    )


def repeat(a: Any, repeats: Any, axis: int | None = None) -> Tensor:
    x = ravel(a) if axis is None else asarray(a)
    axis = normalize_axis_index(axis or 0, x.ndim)
    if isinstance(repeats, Tensor):
        raise TraceError("a shape cannot depend on data, so `repeats` must be fixed")
    if not isinstance(repeats, int | np.integer | Size):
        return take(x, np.repeat(np.arange(_fixed_size(x, axis, "repeat")), repeats), axis)
    before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    count = repeats if isinstance(repeats, Size) else int(repeats)
    spread = broadcast_to(expand_dims(x, axis + 1), [*before, size, count, *after])
    return reshape(spread, [*before, size * count, *after])


_VIEW_NAMES = (
    "array_split atleast_1d atleast_2d atleast_3d fliplr flipud hsplit matrix_transpose moveaxis "
    "rot90 split vsplit"
)
VIEWS.update({globals()[name]: getattr(np, name) for name in _VIEW_NAMES.split()})
