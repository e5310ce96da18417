"""Running totals along an axis."""

from collections.abc import Callable
from typing import Any, Protocol

from numpy.typing import DTypeLike

from ._elementwise import as_float
from ._tensor import Tensor, asarray, node
from ._views import ravel

__all__ = [
    "cummax", "cummin", "cumprod", "cumsum", "cumulative_prod", "cumulative_sum",
    "logcumsumexp", "nancumprod", "nancumsum",
]  # fmt: skip


class Scan(Protocol):
    def __call__(
        self,
        a: Any,
        axis: int | None = None,
        dtype: DTypeLike | None = None,
        *,
        exclusive: bool = False,
        reverse: bool = False,
    ) -> Tensor: ...


def _scan(op: str, **attributes: Any) -> Scan:
    def scan(
        a: Any,
        axis: int | None = None,
        dtype: DTypeLike | None = None,
        *,
        exclusive: bool = False,
        reverse: bool = False,
    ) -> Tensor:
        x = asarray(a, dtype)
        x = as_float(x) if op == "scan_logsumexp" else x
        x = ravel(x) if axis is None or x.ndim == 0 else x
        totals = node(
            op, x, axis=axis, exclusive=bool(exclusive), reverse=bool(reverse), **attributes
        )
        return asarray(totals, dtype)

    return scan


cumsum, nancumsum = _scan("scan_sum"), _scan("scan_sum", skip_nan=True)
cumprod, nancumprod = _scan("scan_prod"), _scan("scan_prod", skip_nan=True)
cummin = _scan("scan_min")
cummax = _scan("scan_max")
logcumsumexp = _scan("scan_logsumexp")


def _cumulative(scan: Scan, identity: int) -> Callable[..., Tensor]:
    def cumulative(
        x: Any,
        *,
        axis: int | None = None,
        dtype: DTypeLike | None = None,
        include_initial: bool = False,
    ) -> Tensor:
        if axis is None and asarray(x).ndim > 1:
            raise ValueError("an array of several axes needs `axis`")
        totals = scan(x, axis, dtype)
        if not include_initial:
            return totals
        return node("pad", totals, axes=[axis or 0], before=[1], fill=identity)

    return cumulative


cumulative_sum, cumulative_prod = _cumulative(cumsum, 0), _cumulative(cumprod, 1)
