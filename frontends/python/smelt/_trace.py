"""The graph that a function builds while it is traced."""

from __future__ import annotations

import contextlib
import contextvars
import itertools
import json
import math
import os
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _core


class TraceError(TypeError):
    """A traced function did something that a graph cannot record."""


_LIBRARIES = ("smelt", "numpy", "scipy", "optree", "functools")


def users_frame() -> tuple[FrameType, int]:
    """The innermost frame of the user's own code, and the `stacklevel` for its caller to warn."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    return frame, level


def users_place() -> str:
    frame, _ = users_frame()
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"


class Step(NamedTuple):
    """How a value was computed."""

    position: int
    op: str
    operands: list[str]
    attributes: dict[str, Any]


class Trace:
    def __init__(self) -> None:
        self.graph = _core.Graph()
        self._numbers = itertools.count()
        # By name. A parameter has no step.
        self.steps: dict[str, Step] = {}
        self.copies: set[str] = set()
        self.places: dict[str, str] = {}
        # The arrays that constants were made of. While they are held here, no id is reused.
        self.arrays: dict[str, object] = {}

    def new_name(self, op: str) -> str:
        """No parameter can have it."""
        return f"{op}.{next(self._numbers)}"

    def add_node(self, name: str, op: str, inputs: list[str], attributes: dict[str, Any]) -> None:
        given = {key: _plain(value) for key, value in attributes.items() if value is not None}
        self.graph.add_node(name, op, inputs, json.dumps(given))
        self.steps[name] = Step(len(self.steps), op, inputs, given)
        self.places[name] = users_place()

    def add_copy(self, original: str, dtype: str) -> str:
        # Copies are counted apart, since saved states of version 1 hold the other nodes' names.
        name = f"copy.{len(self.copies)}"
        self.add_node(name, "cast", [original], {"dtype": dtype})
        self.copies.add(name)
        return name

    def add_constant(self, value: Any, dtype: DTypeLike | None) -> str:
        name = self.new_name("constant")
        is_array = hasattr(value, "__dlpack__")
        is_foreign = is_array and not isinstance(value, np.ndarray)
        self.graph.add_constant(name, value if is_foreign else np.asanyarray(value, dtype))
        # Each use of an array makes a constant, and a gradient must know that they are related.
        arrays = {f"array.{id(value)}": value} if is_array else {}
        self.arrays |= arrays
        self.steps[name] = Step(len(self.steps), "constant", list(arrays), {})
        return name

    def sources_of(self, *names: str) -> set[str]:
        """The values, and all that they were computed from."""
        found, pending = set(names), list(names)
        while pending:
            if (step := self.steps.get(pending.pop())) is not None:
                new = set(step.operands) - found
                found |= new
                pending += new
        return found

    def original_of(self, name: str) -> str:
        while name in self.copies:
            (name,) = self.steps[name].operands
        return name


def _plain(value: Any) -> Any:
    """As JSON holds an attribute. A symbolic size goes as its text."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return value
    if isinstance(value, tuple | list | range):
        return [_plain(item) for item in value]
    if hasattr(value, "expression"):
        return value.expression
    if hasattr(value, "is_weak"):
        raise TraceError(
            f"an axis, a shape or an option must be fixed; found {value!r}. "
            "Keep it out of the parameters, or pass an int or a tuple"
        )
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if isinstance(value, bool | int | float | str) else value.__index__()


_current: contextvars.ContextVar[Trace] = contextvars.ContextVar("trace")


def is_tracing() -> bool:
    return _current.get(None) is not None


def current_trace() -> Trace:
    if (trace := _current.get(None)) is None:
        raise TraceError("a traced value works only inside a function under smelt.jit")
    return trace


@contextlib.contextmanager
def tracing() -> Iterator[Trace]:
    token = _current.set(Trace())
    try:
        yield _current.get()
    finally:
        _current.reset(token)
