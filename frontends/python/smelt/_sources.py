"""Functions that make arrays."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._dtypes import name_of
from ._elementwise import floor, where
from ._tensor import Size, Tensor, Traced, as_strong, asarray_with_options, node, promote
from ._tensor import asarray as as_tensor
from ._trace import TraceError
from ._views import Shape, broadcast_to, ravel, reshape

__all__ = [
    "arange", "array", "asarray", "copy", "empty", "empty_like", "eye", "from_dlpack", "full",
    "full_like", "identity", "linspace", "meshgrid", "ones", "ones_like", "zeros", "zeros_like",
]  # fmt: skip

asarray = asarray_with_options


def array(value: Any, dtype: DTypeLike | None = None) -> Tensor:
    return as_strong(as_tensor(value, dtype)).copy()


def copy(a: Any) -> Tensor:
    return as_tensor(a).copy()


def from_dlpack(x: Any, *, copy: bool | None = None) -> Tensor:
    return asarray(x, copy=copy)


def full(shape: Shape, fill_value: Any, dtype: DTypeLike | None = None) -> Tensor:
    return broadcast_to(as_tensor(fill_value, dtype), shape)


def zeros(shape: Shape, dtype: DTypeLike | None = float) -> Tensor:
    return full(shape, 0, np.dtype(dtype))


def ones(shape: Shape, dtype: DTypeLike | None = float) -> Tensor:
    return full(shape, 1, np.dtype(dtype))


def full_like(
    a: Any, fill_value: Any, dtype: DTypeLike | None = None, *, shape: Shape | None = None
) -> Tensor:
    like = a if isinstance(a, Tensor | np.ndarray) else as_tensor(a)
    return full(
        like.shape if shape is None else shape, fill_value, like.dtype if dtype is None else dtype
    )


def zeros_like(a: Any, dtype: DTypeLike | None = None, *, shape: Shape | None = None) -> Tensor:
    return full_like(a, 0, dtype, shape=shape)


def ones_like(a: Any, dtype: DTypeLike | None = None, *, shape: Shape | None = None) -> Tensor:
    return full_like(a, 1, dtype, shape=shape)


empty, empty_like = zeros, zeros_like


def arange(
    start: Any = None, stop: Any = None, step: Any = 1, dtype: DTypeLike | None = None
) -> Tensor:
    start, stop = (0, start) if stop is None else (0 if start is None else start, stop)
    bounds = start, stop, step
    if any(isinstance(bound, Tensor) for bound in bounds):
        raise TraceError("a shape cannot depend on data, so arange takes only numbers and sizes")
    if not all(isinstance(bound, int | np.integer | Size) for bound in bounds):
        return as_tensor(np.arange(start, stop, step), dtype)
    dtype = np.dtype(np.int64 if dtype is None else dtype)
    if isinstance(start, int) and start == 0 and step == 1 and isinstance(stop, Size):
        return node("iota", shape=[stop], dtype=name_of(dtype))
    start, stop, step = (b if isinstance(b, Size) else int(b) for b in bounds)
    count = -((start - stop) // step) if step > 0 else -((stop - start) // -step)
    count = Size(f"max({count.expression}, 0)") if isinstance(count, Size) else max(count, 0)
    if isinstance(start, int) and (start, step) == (0, 1):
        return node("iota", shape=[count], dtype=name_of(dtype))
    return as_tensor(node("iota", shape=[count]) * step + start, dtype)


def linspace(
    start: Any,
    stop: Any,
    num: int | Size = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
) -> Any:
    low, high, _ = promote(start, stop, 1.0)
    places = reshape(arange(num), [num, *[1] * max(low.ndim, high.ndim)])
    gaps = np.maximum(num - int(endpoint), 1)
    step = (high - low) / as_tensor(gaps, low.dtype)
    values = places.astype(low.dtype) * step + low
    values = where((places == gaps) & endpoint, high, values)
    if dtype is not None and np.dtype(dtype).kind in "iu":
        values = floor(values)
    return (as_tensor(values, dtype), step) if retstep else as_tensor(values, dtype)


def eye(N: Any, M: Any = None, k: int = 0, dtype: DTypeLike | None = float) -> Tensor:
    return (arange(N)[:, None] + k == arange(N if M is None else M)).astype(np.dtype(dtype))


def identity(n: int | Traced, dtype: DTypeLike | None = float) -> Tensor:
    return eye(n, dtype=dtype)


def meshgrid(
    *xi: Any, indexing: str = "xy", sparse: bool = False, copy: bool = True
) -> tuple[Tensor, ...]:
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij'; found {indexing!r}")
    vectors = [ravel(x) for x in xi]
    order = list(range(len(xi)))
    order[:2] = order[1::-1] if indexing == "xy" else order[:2]
    shape = [vectors[own].size for own in order]
    grids = (
        reshape(x, [x.size if own == i else 1 for own in order]) for i, x in enumerate(vectors)
    )
    return tuple(grid if sparse else broadcast_to(grid, shape) for grid in grids)
