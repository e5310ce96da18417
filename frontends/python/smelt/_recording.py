"""The graph of a traced function for one kind of arguments."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._aliases import Region
from ._arguments import Fixed, Input, Kind
from ._program import PathLike, Program, is_compiled_file
from ._strides import FixedStride
from ._tensor import Tensor, asarray
from ._trace import Trace, TraceError, tracing
from ._trees import Tree, flatten_values, is_container, leaves_like, name_of_leaf


def _flatten_result(result: Any) -> Tree:
    if isinstance(result, Mapping):
        result = dict(result)
    elif isinstance(result, tuple | list) and not hasattr(result, "_make"):
        is_nested = type(result) is list and any(map(is_container, result))
        result = result if is_nested else tuple(result)
    tree = flatten_values(result)
    if not tree.leaves:
        raise TraceError("a traced function must return a value, or a container of values")
    return tree


def _output_names(result: Any, tree: Tree, parameters: Sequence[str]) -> list[str]:
    stem = "result" if any(name.startswith("output") for name in parameters) else "output"

    def name(path: tuple[Any, ...]) -> str:
        if not path:
            return stem
        is_key = isinstance(path[0], str) and not isinstance(result, tuple)
        return name_of_leaf(path[0] if is_key else f"{stem}_{path[0]}", path[1:])

    return [name(path) for path in tree.paths()]


def _add_outputs(trace: Trace, names: list[str], values: list[Any], inputs: set[str]) -> None:
    taken = inputs.union(names)
    for name, value in zip(names, values, strict=True):
        tensor = asarray(value)
        if trace.original_of(tensor.name) != name:
            if name in inputs:
                while name in taken:
                    name = f"new_{name}"
                taken.add(name)
            trace.add_node(name, "reshape", [tensor.name], {"shape": tensor.shape})
            trace.places[name] = trace.places.get(tensor.name, trace.places[name])
        trace.graph.add_output(name)


class Recording:
    def __init__(
        self,
        function: Callable[[list[Any]], Any],
        kinds: Mapping[str, Kind],
        typical_sizes: Mapping[str, int],
        compiler: Callable[..., Program],
    ) -> None:
        """`function` takes a value for each of `kinds`."""
        self._compiler = compiler
        inputs = {name: kind for name, kind in kinds.items() if isinstance(kind, Input)}
        self.strides: list[FixedStride] = [
            (name, axis, stride)
            for name, kind in inputs.items()
            for axis, stride in enumerate(kind.strides)
            if stride is not None
        ]
        with tracing() as trace:
            values = [self._stand_in(trace, name, kind) for name, kind in kinds.items()]
            for symbol, size in typical_sizes.items():
                # An argument that would bring the symbol may be None in this call.
                if any(symbol in kind.shape for kind in inputs.values()):
                    trace.graph.set_typical_size(symbol, size)
            result = function(values)
            tree = _flatten_result(result)
            _add_outputs(trace, _output_names(result, tree, list(kinds)), tree.leaves, set(inputs))
        self.graph = trace.graph
        #: By a node's name, the file and line that made it.
        self.places = trace.places
        self._results = Tree([None] * len(tree.leaves), tree.structure)

    @staticmethod
    def _stand_in(trace: Trace, name: str, kind: Kind) -> Any:
        if isinstance(kind, Fixed):
            return kind.value
        trace.graph.add_input(name, kind.dtype, kind.shape, kind.layout)
        tensor = Tensor(name, kind.is_weak)
        tensor.region = Region.new(tensor.shape, parameter=name)
        return tensor

    @functools.cached_property
    def program(self) -> Program:
        return self._compiler(self.graph, strides=self.strides, as_declared=True)

    def save(self, path: PathLike) -> None:
        """The file takes any strides."""
        if not is_compiled_file(path):
            self.graph.save(os.fsencode(path))
        else:
            self._compiler(self.graph).save(path)

    @functools.cached_property
    def call(self) -> Callable[..., Any]:
        """`run` without `out` and `stream`. A lone result needs no packing."""
        program, structure = self.program, self._results.structure
        if structure is None:
            return program
        if len(self._results.leaves) == 1:
            return lambda *inputs: structure.unflatten([program(*inputs)])
        return lambda *inputs: structure.unflatten(program(*inputs))

    def run(self, inputs: Sequence[Any], out: Any, stream: Any) -> Any:
        if out is None and stream is None:
            return self.call(*inputs)
        results = self.program(*inputs, out=self._arrays_in(out), stream=stream)
        return self._results.rebuilt([results] if len(self._results.leaves) == 1 else results)

    def _arrays_in(self, out: Any) -> Any:
        """`out` has the form of the result, or is a flat list."""
        paths = self._results.paths()
        if isinstance(out, Mapping) and all(paths):
            keys = list(dict.fromkeys(path[0] for path in paths))
            if unknown := [key for key in out if key not in keys]:
                raise TypeError(f"there is no output {unknown[0]!r}; the outputs are {keys}")
        elif not is_container(out) or (
            isinstance(out, tuple | list) and not any(map(is_container, out))
        ):
            return out
        return leaves_like(self._results, out)
