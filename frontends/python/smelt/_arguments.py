"""What a traced function's arguments become: inputs of its graph, or parts of it."""

import inspect
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._dtypes import DTYPES, number_of
from ._strides import fixed_strides
from ._trees import is_record, is_setting

ROW_MAJOR = 0


class Spec(NamedTuple):
    """Stands for an array in `Function.save`. A size may be a symbol."""

    dtype: DTypeLike
    shape: Sequence[int | str]


class Input(NamedTuple):
    dtype: int
    shape: tuple[int | str, ...]
    layout: int = ROW_MAJOR
    strides: tuple[int | str | None, ...] = ()
    is_weak: bool = False


class Fixed(NamedTuple):
    """An argument that is part of the graph. Its text tells 1 from True, inside a tuple too."""

    value: Hashable
    text: str


Kind = Input | Fixed


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """That of a ufunc has only its operands."""
    plain = inspect.unwrap(function)
    if isinstance(plain, np.ufunc):
        names = ["x"] if plain.nin == 1 else [f"x{i + 1}" for i in range(plain.nin)]
        return inspect.Signature(
            [inspect.Parameter(n, inspect.Parameter.POSITIONAL_ONLY) for n in names]
        )
    return inspect.signature(function)


def holds_inputs(value: Any) -> bool:
    """Whether it is a container to look into. Other lists are arrays, and other tuples fixed."""
    if type(value) is np.ndarray or isinstance(value, Spec):
        return False
    if isinstance(value, dict) or is_record(value):
        return True
    if not isinstance(value, tuple | list):
        return False
    return any(
        isinstance(item, Spec)
        or (getattr(item, "ndim", 0) > 0 and not callable(item))
        or (isinstance(value, tuple) and hasattr(item, "__dlpack__"))
        or holds_inputs(item)
        for item in value
        if type(item) not in (int, float)
    )


def kind_of(name: str, value: Any, symbols: Mapping[int, str] | None) -> Kind:
    """`symbols` has those of its axes."""
    if isinstance(value, Spec):
        kind = Input(number_of(value.dtype), tuple(value.shape))
    elif value is None or isinstance(value, int | tuple) or is_setting(value):
        if not isinstance(value, Hashable):
            raise TypeError(
                f"{name!r}, a {type(value).__name__}, can be called, so it is part of the graph "
                "and must be hashable. For its arrays to be inputs, move __call__ to another method"
            )
        return Fixed(value, repr(value))
    else:
        try:
            dtype, sizes, layout, strides = _core.describe_array(value)
        except (TypeError, ValueError) as error:
            reason = type(error) if type(error) is ValueError else TypeError
            hint = ". Use a dict or a dataclass" if "for object" in str(error) else ""
            raise reason(f"{name!r}, a {type(value).__name__}: {error}{hint}") from None
        kind = Input(dtype, sizes, layout, strides, type(value) in (float, complex))
    if not symbols and not kind.strides:
        return kind
    shape = list(kind.shape)
    for axis, symbol in (symbols or {}).items():
        if not -len(shape) <= axis < len(shape):
            raise ValueError(f"`axes` names axis {axis} of {name!r}, whose shape is {kind.shape}")
        shape[axis] = symbol
    if not kind.strides:
        return Input(kind.dtype, tuple(shape), kind.layout)
    fixed = fixed_strides(shape, sizes, strides, DTYPES[kind.dtype].itemsize)
    return Input(kind.dtype, tuple(shape), kind.layout, fixed)


def way_to_one_trace(name: str, old: Kind, new: Kind) -> str:
    """What changed about an argument, and what to do about it."""
    if isinstance(old, Fixed) or isinstance(new, Fixed):
        if isinstance(new, Fixed) and type(new.value) is int:
            return f"{name!r} is an int with a new value. Pass np.int64({name}), which is an input"
        return f"{name!r} has a new value, and is part of the graph. Pass the same one, or an array"
    if len(old.shape) != len(new.shape) or old.dtype != new.dtype:
        return f"{name!r} has a new dtype or rank. Convert it before the call"
    changed = [axis for axis, size in enumerate(new.shape) if size != old.shape[axis]]
    if not changed:
        return f"{name!r} has new strides. Pass np.ascontiguousarray of it"
    axes = {name: {axis: f"n{axis}" for axis in changed}}
    return f"{name!r} has a new shape. Give jit axes={axes}, so that one graph serves every size"
