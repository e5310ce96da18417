"""Diagonals and triangles of matrices."""

from typing import Any

import numpy as np

from ._arranging import moveaxis
from ._elementwise import where
from ._sources import arange, eye
from ._tensor import VIEWS, Tensor, asarray, node

__all__ = ["diag", "diagonal", "tri", "tril", "triu"]


def tri(N: Any, M: Any = None, k: int = 0, dtype: Any = float) -> Tensor:
    return (arange(N)[:, None] + k >= arange(N if M is None else M)).astype(dtype)


def _lower(x: Tensor, k: int) -> Tensor:
    return tri(x.shape[-min(x.ndim, 2)], x.shape[-1], k, bool)


def tril(m: Any, k: int = 0) -> Tensor:
    x = asarray(m)
    return where(_lower(x, k), x, np.zeros((), x.dtype))


def triu(m: Any, k: int = 0) -> Tensor:
    x = asarray(m)
    return where(_lower(x, k - 1), np.zeros((), x.dtype), x)


def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    x = moveaxis(a, (axis1, axis2), (-2, -1))[..., max(-offset, 0) :, max(offset, 0) :]
    rows, columns = x.shape[-2:]
    x = x[..., :columns, :rows]
    places = arange(x.shape[-1])
    return x[..., places, places]


def diag(v: Any, k: int = 0) -> Tensor:
    x = asarray(v)
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise ValueError(f"diag takes a vector or a matrix; found {x!r}")
    by_column = node("pad", x, before=[max(k, 0)], after=[max(-k, 0)])
    return where(eye(by_column.size, k=k, dtype=bool), by_column, np.zeros((), x.dtype))


VIEWS.update({diag: np.diag, diagonal: np.diagonal})
