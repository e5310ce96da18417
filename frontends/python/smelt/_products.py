"""Products of vectors, matrices and tensors."""

import string
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ._arranging import moveaxis
from ._elementwise import multiply
from ._tensor import COPIES, VIEWS, Tensor, as_strong, asarray, node, promote
from ._triangles import diagonal
from ._views import ravel, reshape, stack

__all__ = [
    "cross", "dot", "einsum", "inner", "kron", "matvec", "outer", "tensordot", "trace", "vdot",
    "vecdot", "vecmat",
]  # fmt: skip


def dot(a: Any, b: Any) -> Tensor:
    a, b = promote(as_strong(a), as_strong(b))
    if a.ndim > 0 and b.ndim > 0 and (b.ndim > 2 or b.dtype == bool):
        return tensordot(a, b, (-1, -min(b.ndim, 2)))
    return multiply(a, b) if 0 in (a.ndim, b.ndim) else node("matmul", a, b)


def einsum(subscripts: str, /, *operands: Any, optimize: Any = None) -> Tensor:
    """The order of the products is always chosen for the fewest multiplications."""
    if not isinstance(subscripts, str):
        raise TypeError("einsum takes its subscripts as one string, such as 'ij,jk->ik'")
    factors = promote(*map(as_strong, operands))
    if factors[0].dtype.kind == "b":
        return node("einsum", *(asarray(x, np.int64) for x in factors), equation=subscripts) != 0
    return node("einsum", *factors, equation=subscripts)


def check_summed_axes(a: Tensor, of_a: int, b: Tensor, of_b: int) -> None:
    """einsum would broadcast a size of 1."""
    sizes = a.shape[of_a], b.shape[of_b]
    if all(isinstance(size, int) for size in sizes) and sizes[0] != sizes[1]:
        raise ValueError(f"the summed axes of {a!r} and {b!r} differ in size")


def tensordot(a: Any, b: Any, axes: Any = 2) -> Tensor:
    a, b = as_strong(a), as_strong(b)
    if isinstance(axes, int | np.integer):
        axes = range(a.ndim - axes, a.ndim), range(axes)
    of_a, of_b = normalize_axis_tuple(axes[0], a.ndim), normalize_axis_tuple(axes[1], b.ndim)
    left, right = string.ascii_lowercase[: a.ndim], list(string.ascii_uppercase[: b.ndim])
    for first, second in zip(of_a, of_b, strict=True):
        check_summed_axes(a, first, b, second)
        right[second] = left[first]
    kept = [letter for letter in (*left, *right) if letter not in left or letter not in right]
    return einsum(f"{left},{''.join(right)}->{''.join(kept)}", a, b)


def inner(a: Any, b: Any) -> Tensor:
    a, b = as_strong(a), as_strong(b)
    return a * b if 0 in (a.ndim, b.ndim) else tensordot(a, b, (-1, -1))


def outer(a: Any, b: Any) -> Tensor:
    return ravel(a)[:, None] * ravel(b)


def vdot(a: Any, b: Any) -> Tensor:
    return dot(ravel(a).conj(), ravel(b))


def vecdot(x1: Any, x2: Any, *, axis: int = -1) -> Tensor:
    return einsum("...i,...i->...", moveaxis(x1, axis, -1).conj(), moveaxis(x2, axis, -1))


def matvec(x1: Any, x2: Any) -> Tensor:
    return einsum("...ij,...j->...i", x1, x2)


def vecmat(x1: Any, x2: Any) -> Tensor:
    return einsum("...i,...ij->...j", asarray(x1).conj(), x2)


def kron(a: Any, b: Any) -> Tensor:
    a, b = as_strong(a), as_strong(b)
    rank = max(a.ndim, b.ndim)
    left, right = ((1,) * (rank - x.ndim) + x.shape for x in (a, b))
    spread = reshape(a, [n for size in left for n in (size, 1)]) * reshape(
        b, [n for size in right for n in (1, size)]
    )
    return reshape(spread, [m * n for m, n in zip(left, right, strict=True)])


def cross(a: Any, b: Any, *, axis: int = -1) -> Tensor:
    u, v = (moveaxis(x, axis, 0) for x in promote(a, b))
    if u.shape[0] != 3 or v.shape[0] != 3:
        raise ValueError(f"cross takes vectors of 3 elements; found {u!r} and {v!r}")
    return stack([u[i] * v[j] - u[j] * v[i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)


def trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Tensor:
    return diagonal(a, offset, axis1, axis2).sum(-1, dtype)


# Of one operand, it may be a transpose or a diagonal.
VIEWS[einsum], COPIES[einsum] = np.einsum, lambda *arguments: len(arguments) != 2
