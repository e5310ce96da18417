"""How a module's functions become smelt's own, and NumPy's for traced values."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from ._jit import Function
from ._tensor import IMPLEMENTATIONS, call
from ._trace import is_tracing


def public(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Outside `jit` it compiles and runs just this call, with its arrays as constants."""

    @functools.wraps(function)
    def anywhere(*arguments: Any, **keywords: Any) -> Any:
        def traced() -> Any:
            return call(function, name, arguments, keywords)

        return traced() if is_tracing() else Function(traced)()

    anywhere.__module__, _, anywhere.__name__ = name.rpartition(".")
    anywhere.__qualname__ = anywhere.__name__
    return anywhere


def publish(source: dict[str, Any], into: dict[str, Any], like: ModuleType | None = np) -> None:
    """Takes the functions in a module's `__all__`. Each also serves its namesake in `like`."""
    for name in source["__all__"]:
        if callable(namesake := getattr(like, name, None)):
            IMPLEMENTATIONS[namesake] = source[name]
        into[name] = public(source[name], f"{into['__name__']}.{name}")
