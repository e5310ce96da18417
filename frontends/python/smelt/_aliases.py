"""Which traced values would share memory in NumPy, where a change to one is a change to all.

A graph's values never change. So after `x += y` or `x[i] = y`, another value on the same memory is
not what NumPy would have, and using it must not pass silently.
"""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._trace import TraceError, users_frame


class InPlaceWarning(UserWarning):
    """`x += y` made a new value, where NumPy would have changed something that is still seen."""


class Write(NamedTuple):
    region: Region
    place: str
    is_assignment: bool


class Region:
    """The memory of a new array, or the part of it that a view reaches."""

    def __init__(
        self, make: Callable[[], Any], base: Region | None = None, parameter: str | None = None
    ) -> None:
        self._make = make
        self.root: Region = self if base is None else base.root
        self.parameter = parameter
        # Those of all regions with this root.
        self.writes: list[Write] = [] if base is None else base.writes

    @staticmethod
    def new(shape: Sequence[Any], parameter: str | None = None) -> Region:
        return Region(lambda: np.empty(shape, bool), parameter=parameter)

    def view(self, change: Callable[[Any], Any]) -> Region:
        return Region(lambda: change(self._stand_in), self)

    @functools.cached_property
    def _stand_in(self) -> Any:
        """NumPy itself then says what is a view and what a copy. Its pages stay untouched."""
        return self._make()

    def overlaps(self, other: Region) -> bool:
        try:
            return self is other or np.shares_memory(self._stand_in, other._stand_in)
        except (TypeError, IndexError, MemoryError):
            # A size or an index is not known yet, or a size is huge.
            return True

    def changed_parameter(self) -> str | None:
        """The argument that a write here would change for the caller."""
        return self.root.parameter if self.root.parameter and self.overlaps(self.root) else None

    def check_reading(self, writes_seen: int, value: object) -> None:
        for write in self.writes[writes_seen:]:
            if not self.overlaps(write.region):
                continue
            if write.is_assignment:
                raise TraceError(
                    f"{value!r} shares memory with what {write.place} assigned to, and smelt "
                    "changes only the value that is assigned to. Assign to the whole array, as in "
                    "x[i, j] = v, and take its views afterwards, or copy them"
                )
            warn_in_place(
                f"{value!r} keeps its old elements, which {write.place} would have changed in NumPy"
            )
            return


def warn_in_place(difference: str) -> None:
    warnings.warn(
        f"{difference}. Under smelt.jit, x += y means x = x + y; write that to say so",
        InPlaceWarning,
        stacklevel=users_frame()[1],
    )
