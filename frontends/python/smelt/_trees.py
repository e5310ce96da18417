"""Values in nested dicts, lists, tuples and dataclasses."""

import atexit
import dataclasses
import enum
import functools
import threading
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

_NAMESPACE = "smelt"
_registering = threading.RLock()
_registered: set[type] = set()


@dataclasses.dataclass
class _Static:
    """A branch with no leaves, which is rebuilt as its value."""

    value: Any


@functools.cache
def _optree() -> Any:
    """Most programs never need it, and it takes a while to import."""
    import optree

    with _registering:
        if _Static not in _registered:
            # Outputs have the order in which their keys were written.
            setting = optree.dict_insertion_ordered(True, namespace=_NAMESPACE)
            setting.__enter__()
            atexit.register(setting.__exit__, None, None, None)
            optree.register_pytree_node(
                _Static, lambda own: ((), own.value), lambda value, _: value, namespace=_NAMESPACE
            )
            _registered.add(_Static)
    return optree


def is_record(value: Any) -> bool:
    """A dataclass. One that can be called counts as a function."""
    return dataclasses.is_dataclass(value) and not callable(value)


def is_container(value: Any) -> bool:
    return isinstance(value, tuple | list | dict) or is_record(value)


def _register(kind: Any) -> None:
    fields = [field.name for field in dataclasses.fields(kind)]

    def take_apart(record: Any) -> Any:
        # Its __post_init__ may have added attributes.
        names = tuple(dict.fromkeys([*fields, *getattr(record, "__dict__", ())]))
        return [getattr(record, name) for name in names], names, names

    def rebuild(names: tuple[str, ...], values: Any) -> Any:
        # Its __post_init__ would run a second time, and on traced values.
        record = object.__new__(kind)
        for name, value in zip(names, values, strict=True):
            object.__setattr__(record, name, value)
        return record

    with _registering:
        if kind not in _registered:
            _optree().register_pytree_node(
                kind,
                take_apart,
                rebuild,
                namespace=_NAMESPACE,
            )
            _registered.add(kind)


class Tree(NamedTuple):
    leaves: list[Any]
    # An optree.PyTreeSpec, or None for a lone leaf.
    structure: Any

    def rebuilt(self, leaves: Any) -> Any:
        return leaves[0] if self.structure is None else self.structure.unflatten(leaves)

    def paths(self) -> list[tuple[Any, ...]]:
        return [()] if self.structure is None else list(self.structure.paths())


def flatten(value: Any, is_branch: Callable[[Any], bool] = is_container) -> Tree:
    """None is a branch with no leaves."""
    if value is not None and not is_branch(value):
        return Tree([value], None)

    def is_leaf(part: Any) -> bool:
        if part is None or not is_branch(part):
            return part is not None
        if type(part) not in _registered and is_record(part):
            _register(type(part))
        return False

    return Tree(*_optree().tree_flatten(value, is_leaf, namespace=_NAMESPACE))


def is_setting(value: Any) -> bool:
    """Whether it is something that no array could hold."""
    if isinstance(value, enum.Enum):
        return not isinstance(value, int | float)
    return isinstance(value, str | np.dtype | ModuleType) or callable(value)


def flatten_values(container: Any) -> Tree:
    """Its settings are no leaves, and come back as they are."""
    tree = flatten(container)
    if tree.structure is None or not any(map(is_setting, tree.leaves)):
        return tree
    return flatten(
        tree.rebuilt([_Static(each) if is_setting(each) else each for each in tree.leaves])
    )


def leaves_like(tree: Tree, other: Any, missing: Any = None) -> list[Any]:
    """What `other` has in the places of the tree's leaves. It may stop higher up, or lack keys."""

    def follow(path: tuple[Any, ...]) -> Any:
        part = other
        for key in path:
            if isinstance(part, Mapping):
                part = part.get(key, missing)
            elif is_container(part):
                part = getattr(part, key) if is_record(part) else part[key]
        return part

    return [follow(path) for path in tree.paths()]


def name_of_leaf(stem: str, path: tuple[Any, ...]) -> str:
    """Such as params[layers][0][bias]. No parameter and no node can have it."""
    keys = (key if isinstance(key, str) and key.isidentifier() else repr(key) for key in path)
    return stem + "".join(f"[{key}]" for key in keys)
