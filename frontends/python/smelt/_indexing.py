"""x[key], and the updates x.at[key]."""

import itertools
import math
import operator
from typing import Any, NamedTuple

import numpy as np

from ._arranging import moveaxis
from ._elementwise import where
from ._groups import scatter
from ._sources import arange
from ._tensor import (
    COPIES,
    IMPLEMENTATIONS,
    VIEWS,
    Size,
    Tensor,
    Traced,
    asarray,
    holds_traced,
    node,
)
from ._trace import TraceError, current_trace
from ._views import broadcast_to, concatenate, expand_dims, reshape, squeeze, take, transpose


def _parts_of(key: Any) -> list[Any]:
    """A mask that is known already becomes the indices where it is true."""
    parts: list[Any] = []
    for part in key if isinstance(key, tuple) else [key]:
        is_known = isinstance(part, np.ndarray | list) and not holds_traced(part)
        if is_known and np.asarray(part).dtype == bool and np.ndim(part) > 0:
            parts += [_Places(np.shape(part)[i], own) for i, own in enumerate(np.nonzero(part))]
        else:
            parts.append(np.zeros(0, int) if isinstance(part, list) and not part else part)
    return parts


class _Places(NamedTuple):
    """Where a mask is true, along one of its axes."""

    size: int
    indices: Any


def _indices_for(part: Any, size: Any) -> Any:
    if not isinstance(part, _Places):
        return part
    if isinstance(size, int) and size != part.size:
        raise IndexError(f"a mask of size {part.size} does not suit an axis of size {size}")
    return part.indices


def _is_array(part: Any) -> bool:
    return not (part is None or part is ... or isinstance(part, slice | int | np.integer))


def _pick(x: Tensor, axis: int, index: int) -> Tensor:
    size = x.shape[axis]
    if isinstance(size, Size):
        return take(x, index, axis)
    if not -size <= index < size:
        raise IndexError(f"the index {index} is out of range for an axis of size {size}")
    return squeeze(node("slice", x, axis=axis, start=index % size, stop=index % size + 1), axis)


def _index(whole: Tensor, key: Any) -> Tensor:
    x = whole
    parts = _parts_of(key)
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
        elif (indices := asarray(_indices_for(part, x.shape[axis]))).dtype.kind == "b":
            raise TraceError(
                "a mask as an index would make a shape depend on data; use smelt.where, a "
                "reduction's `where=`, or x.at[mask].set(v)"
            )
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


def _by_axis(x: Tensor, parts: list[Any]) -> list[Any]:
    """A part for each axis of x."""
    parts = [part for part in parts if part is not None]
    gap = next((i for i, part in enumerate(parts) if part is ...), len(parts))
    whole = [slice(None)] * (x.ndim - len(parts) + (gap < len(parts)))
    return [*parts[:gap], *whole, *parts[gap + 1 :]]


def _along(axis: int, part: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, part)


def _with_slice(x: Tensor, axis: int, part: slice, new: Tensor) -> Tensor:
    if part.step not in (None, 1):
        return scatter(x, arange(x.shape[axis])[part], new, axis)
    before = x[_along(axis, slice(part.start or 0))]
    after = x[_along(axis, slice(before.shape[axis] + new.shape[axis], None))]
    return reshape(concatenate([before, new, after], axis), x.shape)


def _counts_along(indices: Any, size: Any) -> bool:
    """Whether the indices are known to be arange(size)."""
    if isinstance(indices, Tensor):
        step = current_trace().steps.get(indices.name)
        is_iota = step is not None and step.op == "iota" and indices.dtype == np.int64
        return is_iota and indices.ndim == 1 and (indices.shape[0] == size) is True
    is_known = isinstance(size, int) and isinstance(indices, np.ndarray)
    return is_known and np.array_equal(indices, np.arange(size))


def _with_one_in_each_line(
    x: Tensor, lines: int, along: int, indices: Tensor, new: Tensor, how: str
) -> Tensor:
    """`new` has the axis of `lines` first, and lacks the axis `along`."""
    others = [axis for axis in range(x.ndim) if axis not in (lines, along)]
    updates = transpose(expand_dims(new, 1), np.argsort([lines, along, *others]).tolist())
    shape = [x.shape[lines] if axis == lines else 1 for axis in range(x.ndim)]
    each = reshape(broadcast_to(indices, [x.shape[lines]]), shape)
    return node("scatter", x, each, updates, axis=along, reduction=how)


def _with_points(x: Tensor, points: dict[int, Any], new: Tensor, first: int, how: str) -> Tensor:
    """In `new`, the axes of the indices start at `first`."""
    # As in x[arange(n), labels]. Such a scatter is a select, and fuses.
    if len(points) == 2 and new.ndim == x.ndim - 1:
        for lines, along in itertools.permutations(points):
            has_each_once = (new.shape[first] == x.shape[lines]) is True
            if has_each_once and _counts_along(points[lines], x.shape[lines]):
                indices = asarray(_indices_for(points[along], x.shape[along]))
                return _with_one_in_each_line(
                    x, lines, along, indices, moveaxis(new, first, 0), how
                )
    flat: Any = 0
    for axis, indices in points.items():
        # This wraps a negative index, and reports a bad one.
        size = x.shape[axis]
        flat = flat * size + take(arange(size), _indices_for(indices, size), 0)
    order = [*points, *(axis for axis in range(x.ndim) if axis not in points)]
    moved = transpose(x, order)
    rest = moved.shape[len(points) :]
    of_indices = range(first, first + flat.ndim)
    rows = transpose(new, [*of_indices, *(i for i in range(new.ndim) if i not in of_indices)])
    table = reshape(moved, [math.prod(moved.shape[: len(points)]), *rest])
    table = scatter(
        table, reshape(flat, [flat.size]), reshape(rows, [flat.size, *rest]), reduction=how
    )
    return transpose(reshape(table, moved.shape), np.argsort(order).tolist())


def _updated(x: Tensor, parts: list[Any], new: Tensor, first: int, how: str) -> Tensor:
    """Slices are cut out, updated and put back one at a time."""
    for axis, part in enumerate(parts):
        if isinstance(part, slice) and any(
            b is not None for b in (part.start, part.stop, part.step)
        ):
            others = [*parts[:axis], slice(None), *parts[axis + 1 :]]
            inner = _updated(x[_along(axis, part)], others, new, first, how)
            return _with_slice(x, axis, part, inner)
    if points := {axis: part for axis, part in enumerate(parts) if not isinstance(part, slice)}:
        return _with_points(x, points, new, first, how)
    return _JOINS[how](x, reshape(new, x.shape))  # type: ignore[no-any-return]


_JOINS: dict[str, Any] = {
    "set": lambda _, new: new,
    "sum": np.add,
    "min": np.minimum,
    "max": np.maximum,
}


def _without_leading_ones(value: Tensor, rank: int) -> Tensor:
    return squeeze(value, range(value.ndim - rank)) if value.ndim > rank else value


class _Part:
    """Each update gives a new array. Where an index repeats, the last `set` wins, and all `add`."""

    def __init__(self, x: Tensor, key: Any) -> None:
        self._x, self._key = x, key

    def get(self) -> Tensor:
        return self._x[self._key]

    def set(self, value: Any) -> Tensor:
        return self._update(value, "set")

    def add(self, value: Any) -> Tensor:
        return self._update(value, "sum")

    def subtract(self, value: Any) -> Tensor:
        return self._update(-asarray(value, self._x.dtype), "sum")

    def min(self, value: Any) -> Tensor:
        return self._update(value, "min")

    def max(self, value: Any) -> Tensor:
        return self._update(value, "max")

    def _update(self, value: Any, how: str) -> Tensor:
        x, given = self._x, _parts_of(self._key)
        new = asarray(value, x.dtype)
        if any(isinstance(part, Tensor) and part.dtype == bool for part in given):
            return self._update_by_mask(given, new, how)
        shape = x[self._key].shape
        new = broadcast_to(_without_leading_ones(new, len(shape)), shape)
        parts = _by_axis(x, given)
        if not any(map(_is_array, parts)):
            slices = [p if isinstance(p, slice) else slice(p, p + 1 or None) for p in parts]
            return _updated(x, slices, new, 0, how).with_own_memory()
        if any(part is None for part in given):
            raise TraceError("an update takes None or arrays as indices, but not both")
        picks = [i for i, part in enumerate(given) if not (part is ... or isinstance(part, slice))]
        # As in NumPy, indices that stand apart put their axes first.
        first = next(i for i, part in enumerate(parts) if not isinstance(part, slice))
        first = first if picks[-1] - picks[0] < len(picks) else 0
        return _updated(x, parts, new, first, how).with_own_memory()

    def _update_by_mask(self, given: list[Any], new: Tensor, how: str) -> Tensor:
        x, parts = self._x, [part for part in given if part is not ...]
        *others, mask = [
            part for part in parts if not (isinstance(part, slice) and part == slice(None))
        ]
        first = next(i for i, part in enumerate(given) if part is mask)
        if any(part is ... for part in given[:first]):
            first = x.ndim - mask.ndim - (len(given) - first - 1)
        trailing = x.ndim - first - mask.ndim
        if others or any(size != 1 for size in new.shape[: max(new.ndim - trailing, 0)]):
            raise TraceError(
                "how many elements a mask picks depends on data, so it takes no other index, and "
                "the same value for each. Use smelt.where"
            )
        mask = broadcast_to(mask, x.shape[first : first + mask.ndim])
        new = _without_leading_ones(new, trailing)
        return where(mask[(..., *[None] * trailing)], _JOINS[how](x, new), x)


class _Parts:
    def __init__(self, x: Tensor) -> None:
        self._x = x

    def __getitem__(self, key: Any) -> _Part:
        return _Part(self._x, key)


def _copies(_: Tensor, key: Any) -> bool:
    """An array as an index makes a copy. A traced scalar stands for an integer."""
    return any(
        _is_array(part) and not (isinstance(part, Traced) and _is_whole_scalar(part))
        for part in _parts_of(key)
    )


def _is_whole_scalar(value: Any) -> bool:
    return not isinstance(value, Tensor) or (value.ndim == 0 and value.dtype.kind in "iu")


IMPLEMENTATIONS.update({operator.getitem: _index, "at": _Parts})
# A traced index fails on NumPy's stand-in, and the view is then taken to overlap any other.
VIEWS[_index], COPIES[_index] = operator.getitem, _copies
