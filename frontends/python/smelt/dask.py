"""Graphs over Dask arrays. Dask does all of the distribution: these are its ordinary tasks."""

from collections.abc import Mapping
from typing import Any

import dask.array as da
import numpy as np
from dask import delayed
from dask.base import tokenize

from ._arguments import Spec, holds_inputs
from ._jit import Function
from ._program import PathLike, Port, Program
from ._stream import CHUNK_OUTPUT, FINISH_OUTPUT, Arrays, Stream, arrange, shared_stream
from ._trees import flatten

__all__ = ["run"]

# What `shared_stream` takes. Workers get this, so that a scheduler need not compile anything.
_Recipe = tuple[bytes, str, int]


def _fold(recipe: _Recipe, *inputs: Any) -> bytes:
    state = shared_stream(*recipe).start()
    state.feed(*inputs)
    return state.save()


def _fold_with_outputs(recipe: _Recipe, *inputs: Any) -> tuple[bytes, Arrays]:
    state = shared_stream(*recipe).start()
    outputs = state.feed(*inputs)
    return state.save(), outputs


def _merge(recipe: _Recipe, first: bytes, *later: bytes) -> bytes:
    stream = shared_stream(*recipe)
    state = stream.restore(first)
    for saved in later:
        state.merge(stream.restore(saved))
    return state.save()


def _finish(recipe: _Recipe, saved: bytes, *parameters: Any) -> Arrays:
    return shared_stream(*recipe).restore(saved).finish(*parameters)


def _as_array(value: Any, port: Port) -> da.Array:
    """As elsewhere, Python's numbers and lists take the input's dtype."""
    if not hasattr(value, "dtype"):
        value = np.asarray(value, port.dtype)
    array = da.asarray(value)
    if np.isnan(array.shape).any():
        raise ValueError(f"the chunks of {port.name!r} are of unknown sizes; compute_chunk_sizes()")
    return array


def _stand_in(array: da.Array, axis: int | None, rows: int) -> np.ndarray[Any, Any]:
    """A chunk that takes no memory."""
    shape = [rows if position == axis else size for position, size in enumerate(array.shape)]
    return np.broadcast_to(np.zeros((), array.dtype), shape)


def _blocks(array: da.Array, axis: int | None, rows: tuple[int, ...]) -> list[Any]:
    """A delayed value for each chunk of rows, whole along the other axes."""
    chunks = tuple(rows if other == axis else -1 for other in range(array.ndim))
    blocks = list(array.rechunk(chunks).to_delayed().ravel())
    return blocks * len(rows) if axis is None else blocks


class _Deferred(Spec):
    """An array for tracing, which must not compute it."""

    array: Any


def _inputs_of(stream: Stream, arguments: Mapping[str, Any]) -> list[Any]:
    """For a function, whose arguments may be containers."""

    def deferred(leaf: Any) -> Any:
        if not isinstance(leaf, da.Array):
            return leaf
        spec = _Deferred(leaf.dtype, _as_array(leaf, Port("an input", leaf.dtype, ())).shape)
        spec.array = leaf
        return spec

    tree = flatten(dict(arguments), holds_inputs)
    inputs = stream._inputs_of((), tree.rebuilt(list(map(deferred, tree.leaves))))
    return [each.array if isinstance(each, _Deferred) else each for each in inputs]


def run(
    graph: PathLike | Program | Function,
    dim: str,
    inputs: Mapping[str, Any],
    *,
    split_every: int = 16,
    threads: int = 1,
) -> dict[str, da.Array]:
    """Gives each of the graph's outputs as a Dask array. Nothing is computed until they are.

    Each block along the symbol `dim` is folded into a state, and the states are merged in a tree of
    `split_every` at a time. `threads` is for each task.
    """
    if split_every < 2:
        raise ValueError(f"split_every must be 2 or more; found {split_every}")
    stream = Stream(graph, dim, threads=threads)
    values = (
        _inputs_of(stream, inputs)
        if isinstance(graph, Function)
        else arrange(stream.inputs, (), inputs)
    )
    arrays = [_as_array(value, port) for value, port in zip(values, stream.inputs, strict=True)]
    axes = [port.shape.index(dim) if dim in port.shape else None for port in stream.inputs]

    # Mistakes show here, and not in some worker.
    def stand_ins(rows: int | None) -> list[Any]:
        return [
            _stand_in(array, None if rows is None else axis, rows or 0)
            for array, axis in zip(arrays, axes, strict=True)
        ]

    probe = stream.start()
    shapes = probe._core.shapes(FINISH_OUTPUT, stand_ins(None))
    rows = next(a.chunks[axis] for a, axis in zip(arrays, axes, strict=True) if axis is not None)

    token = tokenize(stream._file, dim, arrays, split_every, threads)
    recipe = delayed((stream._file, dim, threads), name=f"smelt-graph-{token}", traverse=False)

    def task(function: Any, label: object, *arguments: Any) -> Any:
        return delayed(function, pure=True)(
            recipe, *arguments, dask_key_name=f"smelt{function.__name__}-{token}-{label}"
        )

    blocks = [_blocks(array, axis, rows) for array, axis in zip(arrays, axes, strict=True)]
    fold = _fold_with_outputs if stream.chunk_outputs else _fold
    folds = [task(fold, i, *chunk) for i, chunk in enumerate(zip(*blocks, strict=True))]
    states = [folded[0] for folded in folds] if stream.chunk_outputs else folds
    while len(states) > 1:
        states = [
            task(_merge, f"{len(states)}-{i}", *states[i : i + split_every])
            for i in range(0, len(states), split_every)
        ]
    parameters = [block[0] for block, axis in zip(blocks, axes, strict=True) if axis is None]
    finished = task(_finish, 0, states[0], *parameters)

    results = {}
    for port, shape in zip(stream.outputs, shapes, strict=True):
        results[port.name] = da.from_delayed(finished[port.name], shape, port.dtype)
    shapes_at = {count: probe._core.shapes(CHUNK_OUTPUT, stand_ins(count)) for count in set(rows)}
    for position, port in enumerate(stream.chunk_outputs):
        pieces = [
            da.from_delayed(folded[1][port.name], shapes_at[count][position], port.dtype)
            for folded, count in zip(folds, rows, strict=True)
        ]
        results[port.name] = da.concatenate(pieces, _axis_along(port, dim))
    return results


def _axis_along(port: Port, dim: str) -> int:
    """An output's size along the dimension may be a product, such as "3*rows"."""
    return next(axis for axis, size in enumerate(port.shape) if dim in str(size).split("*"))
