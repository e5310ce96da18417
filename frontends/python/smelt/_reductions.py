"""Reductions, and the composites made of them."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from . import _elementwise
from ._dtypes import working_dtype
from ._elementwise import as_float, sqrt, with_first_elements_spread
from ._tensor import IMPLEMENTATIONS, Axes, Tensor, asarray, common_dtype, lift, node
from ._trace import TraceError

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "layer_norm", "log_softmax", "logsumexp",
    "max", "mean", "min", "nanargmax", "nanargmin", "nanmax", "nanmean", "nanmin", "nanprod",
    "nanstd", "nansum", "nanvar", "prod", "rms_norm", "softmax", "std", "sum", "var",
]  # fmt: skip


class Reduction(Protocol):
    def __call__(
        self,
        a: Any,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        *,
        keepdims: bool = False,
        where: Any = None,
        initial: Any = None,
    ) -> Tensor: ...


class Spread(Protocol):
    def __call__(
        self,
        a: Any,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        *,
        ddof: float = 0,
        keepdims: bool = False,
        where: Any = None,
        correction: float | None = None,
    ) -> Tensor: ...


class Position(Protocol):
    def __call__(self, a: Any, axis: int | None = None, *, keepdims: bool = False) -> Tensor: ...


def _masked(x: Tensor, where: Any) -> list[Tensor]:
    if where is None:
        return [x]
    return [x, with_first_elements_spread([x, asarray(where, bool)])[1]]


def _reduction(op: str, join: Any = None, **attributes: Any) -> Reduction:
    """`join` is the ufunc that takes in an initial value."""

    def reduce(
        a: Any,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        *,
        keepdims: bool = False,
        where: Any = None,
        initial: Any = None,
    ) -> Tensor:
        if initial is not None:
            if join is None:
                raise TraceError("this reduction takes no `initial`")
            # Under a mask, an extreme of nothing is no error.
            rest = reduce(a, axis, dtype, keepdims=keepdims, where=True if where is None else where)
            return IMPLEMENTATIONS[join](rest, asarray(initial, rest.dtype))  # type: ignore[no-any-return]
        operands = _masked(asarray(a, dtype), where)
        return asarray(
            node(op, *operands, axes=axis, keep_dims=bool(keepdims), **attributes), dtype
        )

    return reduce


sum = _reduction("reduce_sum", np.add)
prod = _reduction("reduce_prod", np.multiply)
mean = _reduction("reduce_mean")
min = _reduction("reduce_min", np.minimum)
max = _reduction("reduce_max", np.maximum)
amin, amax = min, max
all = _reduction("reduce_all", np.logical_and)
any = _reduction("reduce_any", np.logical_or)
logsumexp = _reduction("reduce_logsumexp", np.logaddexp)
nansum = _reduction("reduce_sum", np.add, skip_nan=True)
nanprod = _reduction("reduce_prod", np.multiply, skip_nan=True)
nanmean = _reduction("reduce_mean", skip_nan=True)
nanmin = _reduction("reduce_min", np.fmin, skip_nan=True)
nanmax = _reduction("reduce_max", np.fmax, skip_nan=True)


def _variance(**attributes: Any) -> Spread:
    def var(
        a: Any,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        *,
        ddof: float = 0,
        keepdims: bool = False,
        where: Any = None,
        correction: float | None = None,
    ) -> Tensor:
        x, ddof = asarray(a, dtype), ddof if correction is None else correction
        if x.dtype.kind == "c":
            parts = (
                var(part, axis, ddof=ddof, keepdims=keepdims, where=where)
                for part in (x.real, x.imag)
            )
            return _elementwise.add(*parts)
        operands = _masked(x, where)
        return node(
            "reduce_variance",
            *operands,
            axes=axis,
            ddof=ddof,
            keep_dims=bool(keepdims),
            **attributes,
        )

    return var


def _deviation(var: Spread) -> Spread:
    def std(
        a: Any,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        *,
        ddof: float = 0,
        keepdims: bool = False,
        where: Any = None,
        correction: float | None = None,
    ) -> Tensor:
        x = asarray(a, dtype)
        wide = asarray(x, working_dtype(x.dtype))
        variance = var(wide, axis, ddof=ddof, keepdims=keepdims, where=where, correction=correction)
        # As in PyTorch, equal elements get a gradient of 0 and not NaN.
        is_zero = variance == 0
        root = _elementwise.where(is_zero, 0, sqrt(_elementwise.where(is_zero, 1, variance)))
        return root if wide.dtype == x.dtype else root.astype(x.dtype)

    return std


def _position(op: str, **attributes: Any) -> Position:
    def find(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        return node(op, a, axis=axis, keep_dims=bool(keepdims), **attributes)

    return find


var, nanvar = _variance(), _variance(skip_nan=True)
std, nanstd = _deviation(var), _deviation(nanvar)
argmax, nanargmax = _position("argmax"), _position("argmax", skip_nan=True)
argmin, nanargmin = _position("argmin"), _position("argmin", skip_nan=True)


def softmax(x: Any, axis: int = -1, *, where: Any = None) -> Tensor:
    return node("softmax", *_masked(as_float(x), where), axis=axis)


def log_softmax(x: Any, axis: int = -1, *, where: Any = None) -> Tensor:
    return node("log_softmax", *_masked(as_float(x), where), axis=axis)


def _norm(op: str, x: Any, *parameters: Any, axis: int, epsilon: float) -> Tensor:
    operands = lift([as_float(x), *parameters])
    dtype = common_dtype(operands)
    # The op would widen them too, but only after a Python number had been rounded to `dtype`.
    wide = [asarray(operand, working_dtype(dtype)) for operand in operands]
    return asarray(node(op, *wide, axis=axis, epsilon=epsilon), dtype)


def layer_norm(
    x: Any, scale: Any = 1, bias: Any = -0.0, axis: int = -1, epsilon: float = 1e-5
) -> Tensor:
    """Over the axes from `axis` on."""
    return _norm("layer_norm", x, scale, bias, axis=axis, epsilon=epsilon)


def rms_norm(x: Any, scale: Any = 1, axis: int = -1, epsilon: float = 1e-5) -> Tensor:
    """Over the axes from `axis` on."""
    return _norm("rms_norm", x, scale, axis=axis, epsilon=epsilon)
