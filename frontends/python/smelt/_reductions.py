"""Reductions, and the composites made of them."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from . import _elementwise
from ._dtypes import working_dtype
from ._elementwise import as_float, sqrt
from ._tensor import IMPLEMENTATIONS, Axes, Tensor, asarray, common_dtype, lift, node


class Reduction(Protocol):
    def __call__(
        self,
        a: Any,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        *,
        keepdims: bool = False,
        where: Any = None,
    ) -> Tensor: ...


class Spread(Protocol):
    def __call__(
        self,
        a: Any,
        axis: Axes = None,
        *,
        ddof: float = 0,
        keepdims: bool = False,
        where: Any = None,
    ) -> Tensor: ...


class Position(Protocol):
    def __call__(self, a: Any, axis: int | None = None, *, keepdims: bool = False) -> Tensor: ...


def _masked(x: Tensor, where: Any) -> list[Tensor]:
    return [x] if where is None else [x, asarray(where, bool)]


def _reduction(op: str, **attributes: Any) -> Reduction:
    def reduce(
        a: Any,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        *,
        keepdims: bool = False,
        where: Any = None,
    ) -> Tensor:
        operands = _masked(asarray(a, dtype), where)
        return asarray(
            node(op, *operands, axes=axis, keep_dims=bool(keepdims), **attributes), dtype
        )

    return reduce


sum = _reduction("reduce_sum")
prod = _reduction("reduce_prod")
mean = _reduction("reduce_mean")
min = _reduction("reduce_min")
max = _reduction("reduce_max")
all = _reduction("reduce_all")
any = _reduction("reduce_any")
logsumexp = _reduction("reduce_logsumexp")
nansum = _reduction("reduce_sum", skip_nan=True)
nanprod = _reduction("reduce_prod", skip_nan=True)
nanmean = _reduction("reduce_mean", skip_nan=True)
nanmin = _reduction("reduce_min", skip_nan=True)
nanmax = _reduction("reduce_max", skip_nan=True)


def _variance(**attributes: Any) -> Spread:
    def var(
        a: Any, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False, where: Any = None
    ) -> Tensor:
        operands = _masked(asarray(a), where)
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
        a: Any, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False, where: Any = None
    ) -> Tensor:
        x = asarray(a)
        wide = asarray(x, working_dtype(x.dtype))
        variance = var(wide, axis, ddof=ddof, keepdims=keepdims, where=where)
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


IMPLEMENTATIONS.update(
    {
        np.sum: sum,
        np.prod: prod,
        np.mean: mean,
        np.min: min,
        np.max: max,
        np.all: all,
        np.any: any,
        np.var: var,
        np.std: std,
        np.argmax: argmax,
        np.argmin: argmin,
        np.amin: min,
        np.amax: max,
        np.nansum: nansum,
        np.nanprod: nanprod,
        np.nanmean: nanmean,
        np.nanmin: nanmin,
        np.nanmax: nanmax,
        np.nanvar: nanvar,
        np.nanstd: nanstd,
        np.nanargmax: nanargmax,
        np.nanargmin: nanargmin,
    }
)
