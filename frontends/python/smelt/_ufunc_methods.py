"""The reduce, accumulate, outer and at of NumPy's ufuncs."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _reductions, _scans
from ._arranging import moveaxis
from ._dtypes import name_of
from ._elementwise import as_float, sqrt
from ._tensor import IMPLEMENTATIONS, Tensor, as_strong, asarray, node
from ._trace import TraceError
from ._views import expand_dims, reshape, stack

# Each element of a fold is a node of the graph.
_LONGEST_FOLD = 1024


def _bitwise(op: str, identity: int) -> Callable[..., Tensor]:
    def reduce(
        a: Any, axis: Any, dtype: Any, *, keepdims: bool, where: Any, initial: Any
    ) -> Tensor:
        x = asarray(a, dtype)
        combine = {
            "smelt": 1,
            "inputs": [{"name": name, "dtype": name_of(x.dtype), "shape": []} for name in "ab"],
            "nodes": [{"name": "c", "op": op, "inputs": ["a", "b"]}],
            "outputs": ["c"],
        }
        operands = [x] if where is None else [x, asarray(where, bool)]
        start = np.int64(identity).astype(x.dtype)
        total = node(
            "reduce", *operands, axes=axis, keep_dims=keepdims, combine=combine, identity=start
        )
        return total if initial is None else node(op, total, asarray(initial, x.dtype))

    return reduce


def _hypot(a: Any, axis: Any, dtype: Any, *, initial: Any, **options: Any) -> Tensor:
    x = as_float(asarray(a, dtype))
    squares = asarray(x, np.float64) ** 2
    start = None if initial is None else initial**2
    return asarray(sqrt(_reductions.sum(squares, axis, initial=start, **options)), x.dtype)


_REDUCTIONS: dict[np.ufunc, Callable[..., Tensor]] = {
    np.add: _reductions.sum,
    np.multiply: _reductions.prod,
    np.minimum: _reductions.min,
    np.maximum: _reductions.max,
    np.fmin: _reductions.nanmin,
    np.fmax: _reductions.nanmax,
    np.logical_and: _reductions.all,
    np.logical_or: _reductions.any,
    np.logical_xor: lambda a, axis, _, **options: (
        _reductions.sum(asarray(a, bool), axis, **options) % 2 == 1
    ),
    np.logaddexp: lambda a, *rest, **options: _reductions.logsumexp(as_float(a), *rest, **options),
    np.hypot: _hypot,
    np.bitwise_and: _bitwise("bit_and", -1),
    np.bitwise_or: _bitwise("bit_or", 0),
    np.bitwise_xor: _bitwise("bit_xor", 0),
}

_SCANS: dict[np.ufunc, Callable[..., Tensor]] = {
    np.add: _scans.cumsum,
    np.multiply: _scans.cumprod,
    np.minimum: _scans.cummin,
    np.maximum: _scans.cummax,
    np.logaddexp: _scans.logcumsumexp,
    np.logical_and: lambda a, *rest: _scans.cummin(asarray(a, bool), *rest),
    np.logical_or: lambda a, *rest: _scans.cummax(asarray(a, bool), *rest),
    np.logical_xor: lambda a, axis, _: _scans.cumsum(asarray(a, bool), axis) % 2 == 1,
}


def _slices(ufunc: np.ufunc, x: Tensor, axis: Any) -> list[Tensor]:
    if (
        not isinstance(axis, int)
        or not isinstance(x.shape[axis], int)
        or x.shape[axis] > _LONGEST_FOLD
    ):
        raise TraceError(
            f"numpy.{ufunc.__name__} is applied element after element, so it takes one axis with "
            f"a fixed size of at most {_LONGEST_FOLD}; found axis {axis} of {x!r}"
        )
    return list(moveaxis(x, axis, 0))


def _reduce(
    ufunc: np.ufunc,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = None,
) -> Tensor:
    if ufunc in _REDUCTIONS:
        return _REDUCTIONS[ufunc](
            array, axis, dtype, keepdims=keepdims, where=where, initial=initial
        )
    if where is not None:
        raise TraceError(f"numpy.{ufunc.__name__}.reduce takes no `where` here")
    x = asarray(array, dtype)
    start = [] if initial is None else [asarray(initial, x.dtype)]
    total = functools.reduce(IMPLEMENTATIONS[ufunc], start + _slices(ufunc, x, axis))
    return expand_dims(total, axis) if keepdims else total


def _accumulate(ufunc: np.ufunc, array: Any, axis: int = 0, dtype: Any = None) -> Tensor:
    if ufunc in _SCANS:
        return _SCANS[ufunc](asarray(array), axis, dtype)
    slices = _slices(ufunc, asarray(array, dtype), axis)
    return stack(list(itertools.accumulate(slices, IMPLEMENTATIONS[ufunc])), axis)


def _outer(ufunc: np.ufunc, a: Any, b: Any, **options: Any) -> Any:
    a, b = as_strong(a), as_strong(b)
    return IMPLEMENTATIONS[ufunc](reshape(a, [*a.shape, *[1] * b.ndim]), b, **options)


def _at(update: str, a: Any, indices: Any, b: Any) -> None:
    if not isinstance(a, Tensor):
        raise TraceError("`at` cannot write into a NumPy array; make the array with smelt.zeros")
    a[...] = getattr(a.at[indices], update)(b)


def add_ufunc_methods() -> None:
    """For each ufunc of two operands that is implemented by now."""
    for ufunc in list(IMPLEMENTATIONS):
        if isinstance(ufunc, np.ufunc) and (ufunc.nin, ufunc.nout, ufunc.signature) == (2, 1, None):
            for method in (_reduce, _accumulate, _outer):
                IMPLEMENTATIONS[ufunc, method.__name__[1:]] = functools.partial(method, ufunc)
    updates = {np.add: "add", np.subtract: "subtract", np.minimum: "min", np.maximum: "max"}
    for ufunc, update in updates.items():
        IMPLEMENTATIONS[ufunc, "at"] = functools.partial(_at, update)
