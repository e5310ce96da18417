"""Applying a function to each example of a batch.

The function is traced on stand-ins for one example. Each step that depends on those is then added
again, for the whole batch, and the first copy is left unused.
"""

import enum
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arguments import holds_inputs, signature_of
from ._arranging import moveaxis
from ._batching import Operand, Step, batched
from ._jit import Function, derived
from ._tensor import Tensor, asarray, holds_traced
from ._trace import current_trace
from ._trees import Tree, flatten, flatten_values, leaves_like, name_of_leaf
from ._views import broadcast_to, reshape, transpose

__all__ = ["apply_along_axis"]


def _replayed(
    results: list[Tensor], batches: dict[str, Tensor], size: Any, first: int
) -> list[Tensor]:
    """`batches` has the batch for each stand-in, and the function's steps start at `first`."""
    trace = current_trace()
    needed = trace.sources_of(*(result.name for result in results))
    steps = sorted(needed & trace.steps.keys(), key=lambda name: trace.steps[name].position)
    # Each example has its own gradient, even by a variable that all of them share.
    variables = {
        step.operands[1]
        for step in map(trace.steps.__getitem__, steps)
        if step.op == "grad" and step.position >= first
    }

    def operand(name: str) -> Operand:
        return Operand(batches[name], True) if name in batches else Operand(Tensor(name), False)

    for name in [*sorted(variables - trace.steps.keys()), *steps]:
        step = trace.steps.get(name)
        if name not in batches and step and any(each in batches for each in step.operands):
            operands = list(map(operand, step.operands))
            before = len(trace.places)
            batches[name] = batched(
                Step(step.op, operands, step.attributes, size, Tensor(name).shape)
            )
            for made in itertools.islice(reversed(trace.places), len(trace.places) - before):
                trace.places[made] = trace.places[name]
        elif name in variables and name not in batches:
            batches[name] = operand(name).batched(size)
    return [operand(result.name).batched(size) for result in results]


class _Mark(enum.Enum):
    DEFAULT = "the parameter's default"
    MISSING = "a key that the axes lack"


def _axes_like(tree: Tree, axes: Any, name: str) -> list[Any]:
    found = leaves_like(tree, axes, _Mark.MISSING)
    for path, axis in zip(tree.paths(), found, strict=True):
        if axis is _Mark.MISSING:
            raise TypeError(f"there is no {name_of_leaf(name, path)}; None marks what is shared")
    return found


def _as_jit_takes(argument: Any) -> Any:
    """A list of numbers is an array."""
    is_array = type(argument) is list and not holds_inputs(argument) and not holds_traced(argument)
    return np.asarray(argument) if is_array else argument


def _mapped(function: Callable[..., Any], in_axes: Any, out_axes: Any) -> Callable[..., Any]:
    def mapped(*arguments: Any, **keywords: Any) -> Any:
        is_each = isinstance(in_axes, tuple | list)
        given = [i for i, argument in enumerate(arguments) if argument is not _Mark.DEFAULT]
        if is_each and not max(given, default=-1) < len(in_axes) <= len(arguments):
            raise TypeError(f"`in_axes` has {len(in_axes)} entries for {len(given)} arguments")
        axes = [*in_axes, *[None] * len(arguments)] if is_each else [in_axes] * len(arguments)
        tree = flatten(tuple(map(_as_jit_takes, arguments)))
        batches, leaves = {}, []
        for leaf, axis in zip(tree.leaves, _axes_like(tree, axes, "in_axes"), strict=True):
            if axis is not None and getattr(leaf, "ndim", 0) > 0:
                batch = moveaxis(leaf, axis, 0)
                leaf = broadcast_to(asarray(0, batch.dtype), batch.shape[1:])
                batches[leaf.name] = batch
            leaves.append(leaf)
        sizes = [batch.shape[0] for batch in batches.values()]
        if not sizes or len({size for size in sizes if isinstance(size, int)}) > 1:
            raise ValueError(f"vmap needs arrays with one size on their mapped axes; found {sizes}")
        batches = {name: reshape(x, [sizes[0], *x.shape[1:]]) for name, x in batches.items()}
        first = len(current_trace().steps)
        results = flatten_values(function(*tree.rebuilt(leaves), **keywords))
        values = _replayed([asarray(each) for each in results.leaves], batches, sizes[0], first)
        places = _axes_like(results, out_axes, "out_axes")
        return results.rebuilt(
            [moveaxis(x, 0, axis) for x, axis in zip(values, places, strict=True)]
        )

    return mapped


def vmap(function: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Function:
    """A function that applies this one to each example along an axis, and stacks the results.

    `in_axes` is that axis, or a tuple with one for each argument, or None for an argument that all
    examples share. Scalars, defaults and keyword-only arguments are always shared. `out_axes` is
    where the axis goes in each result.
    """
    own = signature_of(function)
    # `jit` fills in defaults, and they must still be told from what was given.
    marked = own.replace(
        parameters=[
            each if each.default is each.empty else each.replace(default=_Mark.DEFAULT)
            for each in own.parameters.values()
        ]
    )

    def with_defaults(*arguments: Any, **keywords: Any) -> Any:
        bound = own.bind(*arguments, **keywords)
        for name, value in bound.arguments.items():
            if value is _Mark.DEFAULT:
                bound.arguments[name] = own.parameters[name].default
        return function(*bound.args, **bound.kwargs)

    def by_position(*arguments: Any, **keywords: Any) -> Any:
        bound = marked.bind(*arguments, **keywords)
        bound.apply_defaults()
        return _mapped(with_defaults, in_axes, out_axes)(*bound.args, **bound.kwargs)

    by_position.__signature__ = marked  # type: ignore[attr-defined]
    return derived(function, by_position)


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: Any, *args: Any, **kwargs: Any
) -> Tensor:
    lines = moveaxis(arr, axis, -1)
    function: Callable[..., Any] = lambda line: func1d(line, *args, **kwargs)  # noqa: E731
    for _ in range(lines.ndim - 1):
        function = _mapped(function, 0, 0)
    result = asarray(function(lines))
    axis, others = axis % lines.ndim, list(range(lines.ndim - 1))
    return transpose(result, [*others[:axis], *range(len(others), result.ndim), *others[axis:]])
