"""Which elements of the values behind y are read, where y takes only slices of them."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ._tensor import Tensor
from ._trace import Trace

Mask = NDArray[np.bool_]
View = Callable[[Mask], Mask]


def _view(trace: Trace, name: str) -> View | None:
    """Does to a mask what the value's step does to its operand, if NumPy can without a copy."""
    if (step := trace.steps.get(name)) is None:
        return None
    get = step.attributes.get
    if name in trace.copies:
        return lambda mask: mask
    if step.op == "transpose":
        return lambda mask: mask.transpose(get("perm"))
    if step.op in ("squeeze", "unsqueeze") and "axes" in step.attributes:
        change = np.squeeze if step.op == "squeeze" else np.expand_dims
        return lambda mask: change(mask, tuple(np.ravel(step.attributes["axes"])))
    if step.op == "slice":
        shape = Tensor(step.operands[0]).shape
        axis = get("axis", 0) % len(shape)
        bounds = [get(key) for key in ("start", "stop", "step")]
        if all(isinstance(each, int | None) for each in (shape[axis], *bounds)):
            return lambda mask: mask[(slice(None),) * axis + (slice(*bounds),)]
    return None


class Footprint:
    def __init__(self, trace: Trace, y: str, used: set[str]) -> None:
        """`used` holds y and all that it was computed from."""
        self._trace = trace
        readers = (name for name in used & trace.steps.keys() if _view(trace, name) is None)
        read = {y}.union(*(trace.steps[name].operands for name in readers))
        self._read_views: dict[str, list[list[View]]] = defaultdict(list)
        for name in read:
            base, views = self._base_of(name)
            self._read_views[base].append(views)

    def misses(self, name: str) -> bool:
        """Whether the value is a part of something that y reads only other parts of."""
        base, views = self._base_of(name)
        if not views or not (read_views := self._read_views[base]) or [] in read_views:
            return False
        # No view here cuts a symbolic axis, so one element stands for all of it.
        shape = [size if isinstance(size, int) else 1 for size in Tensor(base).shape]
        is_read = np.zeros(shape, bool)
        for each in read_views:
            _apply(each, is_read)[...] = True
        return not _apply(views, is_read).any()

    def _base_of(self, name: str) -> tuple[str, list[View]]:
        """The nearest value that is no view, and the views that lead from it to this one."""
        views: list[View] = []
        while (view := _view(self._trace, name)) is not None:
            views.append(view)
            (name,) = self._trace.steps[name].operands
        return name, views[::-1]


def _apply(views: list[View], mask: Mask) -> Mask:
    for view in views:
        mask = view(mask)
    return mask
