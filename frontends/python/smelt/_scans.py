"""Running totals along an axis."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from ._elementwise import as_float
from ._tensor import IMPLEMENTATIONS, Tensor, asarray, node
from ._views import ravel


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


def _accumulate(scan: Scan, operand_dtype: DTypeLike | None = None) -> Callable[..., Tensor]:
    return lambda array, axis=0, dtype=None: scan(asarray(array, operand_dtype), axis, dtype)


IMPLEMENTATIONS.update(
    {
        np.cumsum: cumsum,
        np.cumprod: cumprod,
        np.nancumsum: nancumsum,
        np.nancumprod: nancumprod,
        (np.add, "accumulate"): _accumulate(cumsum),
        (np.multiply, "accumulate"): _accumulate(cumprod),
        (np.minimum, "accumulate"): _accumulate(cummin),
        (np.maximum, "accumulate"): _accumulate(cummax),
        (np.logaddexp, "accumulate"): _accumulate(logcumsumexp),
        (np.logical_and, "accumulate"): _accumulate(cummin, bool),
        (np.logical_or, "accumulate"): _accumulate(cummax, bool),
    }
)
