"""Padding, sliding windows, and the sums of products over them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ._elementwise import conj, where
from ._tensor import (
    IMPLEMENTATIONS,
    VIEWS,
    Axes,
    Size,
    Tensor,
    Traced,
    as_strong,
    asarray,
    node,
    promote,
)
from ._trace import TraceError
from ._views import Shape, broadcast_to, concatenate, ravel

__all__ = [
    "convolution", "convolve", "correlate", "pad", "pool", "sliding_window_view",
]  # fmt: skip

_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")
# Beside a symbolic size, so many taps cost little even if they turn out to be the longer operand.
_MOST_FIXED_TAPS = 4096


def _pairs(given: Any, axes: int) -> list[list[Any]]:
    """For each axis, what is given for its start and for its end."""
    if isinstance(given, dict):
        by_axis = {normalize_axis_index(axis, axes): pair for axis, pair in given.items()}
        return [_pairs(by_axis.get(axis, 0), 1)[0] for axis in range(axes)]
    if isinstance(given, Traced):
        return [[given, given]] * axes
    if isinstance(given, np.ndarray) or np.isscalar(given):
        return np.broadcast_to(given, (axes, 2)).tolist()  # type: ignore[no-any-return]
    if all(isinstance(each, Traced) or np.ndim(each) == 0 for each in given):
        given = [given]
    if len(given) not in (1, axes) or any(len(pair) not in (1, 2) for pair in given):
        raise ValueError(
            f"expected one value, a pair, or a pair for each of {axes} axes; found {given}"
        )
    return [[pair[0], pair[-1]] for pair in given] * (axes if len(given) == 1 else 1)


def _element(value: Any, like: Tensor) -> Any:
    if like.dtype.kind in "iu" and not np.isfinite(value):
        raise ValueError(f"{like.dtype} cannot hold {value}")
    return np.asarray(value).astype(like.dtype).item()


def _with_side(x: Tensor, axis: int, width: Any, value: Any, is_after: bool) -> Tensor:
    if isinstance(value, Traced) or x.dtype.kind == "c":
        side = broadcast_to(asarray(value, x.dtype), [*x.shape[:axis], width, *x.shape[axis + 1 :]])
        return concatenate([x, side] if is_after else [side, x], axis)
    widths = {"after" if is_after else "before": [width]}
    return node("pad", x, axes=[axis], fill=_element(value, x), **widths)


def pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Tensor:
    if mode not in _MODES:
        raise TraceError(f"the mode of padding must be one of {_MODES}; found {mode!r}")
    x = as_strong(array)
    widths = _pairs(pad_width, x.ndim)
    before, after = ([pair[side] for pair in widths] for side in (0, 1))
    if mode != "constant":
        return node("pad", x, before=before, after=after, mode=mode)
    if np.isscalar(constant_values) and x.dtype.kind != "c":
        return node("pad", x, before=before, after=after, fill=_element(constant_values, x))
    for axis, values in enumerate(_pairs(constant_values, x.ndim)):
        for side in (0, 1):
            x = _with_side(x, axis, widths[axis][side], values[side], is_after=side == 1)
    return x


def _listed(given: Any, count: int = 1) -> list[Any]:
    return list(given) if isinstance(given, Sequence | np.ndarray) else [given] * count


def sliding_window_view(
    x: Any,
    window_shape: Shape,
    axis: Axes = None,
    *,
    step: Any = 1,
    dilation: Any = 1,
    writeable: bool = False,
) -> Tensor:
    tensor, sizes = asarray(x), _listed(window_shape)
    axes = _listed(range(tensor.ndim) if axis is None else axis)
    if len(axes) != len(sizes):
        raise ValueError(f"there are {len(axes)} axes, but a window has {len(sizes)} sizes")
    rank = tensor.ndim
    # An axis may be named twice.
    for own, size, apart, within in zip(
        axes, sizes, _listed(step, len(axes)), _listed(dilation, len(axes)), strict=True
    ):
        own = normalize_axis_index(own, rank)
        tensor = node("window", tensor, axes=[own], sizes=[size], steps=[apart], dilations=[within])
    return tensor


def _sliding(count: int, step: Any, padding: Any, dilation: Any) -> dict[str, Any]:
    if isinstance(padding, str):
        raise TypeError(
            f"padding is a number, or a number or a pair for each axis; found {padding!r}"
        )
    pairs = [_listed(each, 2) for each in _listed(padding, count)]
    return {
        "steps": _listed(step, count),
        "dilations": _listed(dilation, count),
        "before": [before for before, _ in pairs],
        "after": [after for _, after in pairs],
    }


def pool(
    x: Any,
    window_shape: Shape,
    reduction: str = "max",
    *,
    axis: Axes = None,
    step: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
) -> Tensor:
    """The max, min, mean or sum of each window, by default on the last axes and side by side.

    `padding` is one number, or a number or a pair for each axis. It takes no part in a result.
    """
    sizes = _listed(window_shape)
    sliding = _sliding(len(sizes), sizes if step is None else step, padding, dilation)
    return node("pool", x, axes=axis, sizes=sizes, reduction=reduction, **sliding)


def convolution(
    x: Any, weights: Any, *, step: Any = 1, padding: Any = 0, dilation: Any = 1, groups: int = 1
) -> Tensor:
    """As PyTorch's conv1d, conv2d and conv3d, with `padding` as for `pool`."""
    data, filters = promote(x, weights)
    return node(
        "convolution",
        data,
        filters,
        groups=groups,
        **_sliding(data.ndim - 2, step, padding, dilation),
    )


def _lesser(a: int | Size, b: int | Size) -> Any:
    if isinstance(a, int) and isinstance(b, int):
        return min(a, b)
    return Size(f"min({getattr(a, 'expression', a)}, {getattr(b, 'expression', b)})")


def _slide(long: Tensor, short: Tensor, mode: str, lean: Any = 0) -> Tensor:
    """The products of `short` with each window of `long`, which is quickest if that is the longer.

    With a `lean` of 1, "same" cuts more from the start than from the end of the full result.
    """
    taps = short.shape[0]
    overlap = _lesser(long.shape[0], taps)
    cut = {"full": 0, "valid": overlap - 1, "same": (overlap - 1 + lean) // 2}[mode]
    end_cut = overlap - 1 - cut if mode == "same" else cut
    padded = node("pad", long, before=[taps - 1 - cut], after=[taps - 1 - end_cut])
    windows = node("window", padded, sizes=[taps])
    return (windows & short).any(-1) if long.dtype.kind == "b" else node("matmul", windows, short)


def _vectors(a: Any, v: Any, mode: str) -> list[Tensor]:
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"mode must be 'full', 'same' or 'valid'; found {mode!r}")
    vectors = promote(as_strong(a), as_strong(v))
    if any(x.ndim > 1 for x in vectors):
        raise ValueError(f"expected two vectors; found {vectors}")
    return [x if x.ndim else ravel(x) for x in vectors]


def _longer_first(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    (of_a,), (of_b,) = a.shape, b.shape
    if isinstance(of_a, int) and isinstance(of_b, int):
        return (b, a) if of_a < of_b else (a, b)
    for long, short in (a, b), (b, a):
        if isinstance(short.shape[0], int) and short.shape[0] <= _MOST_FIXED_TAPS:
            return long, short
    # Only the run knows.
    least, is_first = _lesser(of_a, of_b), asarray(of_a) >= asarray(of_b)
    padded = [node("pad", x, after=[more - least]) for x, more in ((a, of_b), (b, of_a))]
    return where(is_first, *padded), where(is_first, b[:least], a[:least])


def convolve(a: Any, v: Any, mode: str = "full") -> Tensor:
    long, short = _longer_first(*_vectors(a, v, mode))
    return _slide(long, short[::-1], mode)


def correlate(a: Any, v: Any, mode: str = "valid") -> Tensor:
    x, taps = _vectors(a, v, mode)
    taps = conj(taps) if taps.dtype.kind == "c" else taps
    # NumPy centres an even window on another side if it is the first operand.
    lean = _lesser(taps.shape[0] - _lesser(x.shape[0], taps.shape[0]), 1)
    long, short = _longer_first(x, taps[::-1])
    return _slide(long, short[::-1], mode, lean)


IMPLEMENTATIONS[np.lib.stride_tricks.sliding_window_view] = sliding_window_view


VIEWS[sliding_window_view] = np.lib.stride_tricks.sliding_window_view
