"""Graphs that take their data in chunks."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arguments import ROW_MAJOR, Input
from ._jit import Function
from ._program import PathLike, Port, Program

Arrays = dict[str, np.ndarray[Any, Any]]

# As in smelt.h.
CHUNK_INPUT, CHUNK_OUTPUT, FINISH_INPUT, FINISH_OUTPUT = range(4)


class Stream:
    """A graph compiled to go through its data in chunks along the symbol `dim`.

    `graph` is a file that `load` takes, a `Program`, or a function under `jit` whose `axes` have
    that symbol. A function is traced for `arguments`, where a `Spec` may stand for an array, or
    else for the first chunk. Any number of threads may use a stream.
    """

    def __init__(
        self,
        graph: PathLike | Program | Function | bytes,
        dim: str,
        *arguments: Any,
        threads: int = 0,
    ) -> None:
        self._threads = threads
        self.dim = dim
        self._function = graph if isinstance(graph, Function) else None
        self._tracing = threading.Lock()
        self._ports: list[list[Port]] = []
        if isinstance(graph, Function):
            if not any(dim in symbols.values() for symbols in graph._axes.values()):
                raise ValueError(
                    f"the function's `axes` must have the symbol {dim!r}, as in "
                    f"smelt.jit(f, axes={{'x': {{0: {dim!r}}}}})"
                )
            if arguments:
                self._inputs_of(arguments, {})
            return
        if arguments:
            raise TypeError("only a function takes arguments here")
        source = graph._as_file() if isinstance(graph, Program) else graph
        if isinstance(source, bytes):
            self._file = source
        self._compile(_core.Graph.load(os.fsencode(source), not isinstance(source, bytes), {}, {}))

    def _compile(self, graph: _core.Graph) -> None:
        self._graph = graph
        self._compiled = _core.Stream(graph, self.dim, "", self._threads)
        self._ports = [[Port(*port) for port in self._compiled.ports(role)] for role in range(4)]

    def _inputs_of(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> list[Any]:
        """The graph's inputs for a chunk. A function is traced when it first has arguments."""
        if self._function is None:
            return arrange(self.inputs, arguments, keywords)
        given = self._function._take_apart(arguments, keywords)
        # Chunks may lie in any way.
        kinds = {
            name: kind._replace(layout=ROW_MAJOR, strides=()) if isinstance(kind, Input) else kind
            for name, kind in given.kinds.items()
        }
        fixed = {name: kind for name, kind in kinds.items() if not isinstance(kind, Input)}
        with self._tracing:
            if not self._ports:
                self._fixed = fixed
                self._compile(self._function._record(given._replace(kinds=kinds)).graph)
        if fixed != self._fixed:
            name = next(n for n in (*fixed, *self._fixed) if fixed.get(n) != self._fixed.get(n))
            raise ValueError(f"{name!r} is part of the graph, and must be the same for each chunk")
        return arrange(
            self.inputs,
            (),
            dict(zip((n for n in kinds if n not in fixed), given.inputs, strict=True)),
        )

    def _ports_of(self, role: int) -> list[Port]:
        if not self._ports:
            raise TypeError("no shapes are known yet: feed a chunk, or give Stream the arguments")
        return self._ports[role]

    @property
    def inputs(self) -> list[Port]:
        return self._ports_of(CHUNK_INPUT)

    @property
    def chunk_outputs(self) -> list[Port]:
        """The outputs that keep the dimension, which `State.feed` gives."""
        return self._ports_of(CHUNK_OUTPUT)

    @property
    def parameters(self) -> list[Port]:
        """The inputs that lack it. They must be the same for every chunk, and for the finish."""
        return self._ports_of(FINISH_INPUT)

    @property
    def outputs(self) -> list[Port]:
        """The other outputs, which `State.finish` gives."""
        return self._ports_of(FINISH_OUTPUT)

    def start(self) -> State:
        """A state with no rows."""
        return State(self)

    def restore(self, saved: bytes) -> State:
        """The state that `State.save` gave, for this graph and dimension on any machine."""
        state = State(self)
        state._core.restore(bytes(memoryview(saved)))
        return state

    @functools.cached_property
    def _file(self) -> bytes:
        """The graph with its constants, which may have been in other files."""
        self._ports_of(CHUNK_INPUT)
        return Program(self._graph, self._threads)._as_file()

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_stream, (self._file, self.dim, self._threads)


_compiling = threading.Lock()


@functools.lru_cache(maxsize=32)
def _compile(file: bytes, dim: str, threads: int) -> Stream:
    return Stream(file, dim, threads=threads)


def shared_stream(file: bytes, dim: str, threads: int) -> Stream:
    """Compiles once in a process. Pickles name it, so it must keep its place and parameters."""
    with _compiling:
        return _compile(file, dim, threads)


def arrange(ports: list[Port], arguments: Sequence[Any], keywords: Mapping[str, Any]) -> list[Any]:
    """The values for `ports`, which are given by position or by name."""
    names = [port.name for port in ports]
    if len(arguments) > len(names):
        raise TypeError(f"expected the inputs {names}, found {len(arguments)}")
    values = dict(zip(names, arguments, strict=False))
    for name, value in keywords.items():
        if name not in names:
            raise TypeError(f"there is no input {name!r}; the inputs are {names}")
        if name in values:
            raise TypeError(f"the input {name!r} is given twice")
        values[name] = value
    if missing := [name for name in names if name not in values]:
        raise TypeError(f"the input {missing[0]!r} is missing")
    return [values[name] for name in names]


class State:
    """What a stream knows of the rows so far. A call that fails leaves it as it was."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        # The core does not guard a state that is only read against one that is being changed.
        self._lock = threading.Lock()

    @functools.cached_property
    def _core(self) -> _core.State:
        self.stream._ports_of(CHUNK_INPUT)
        return _core.State(self.stream._compiled, self.stream._threads)

    @property
    def rows(self) -> int:
        with self._lock:
            return self._core.rows() if self.stream._ports else 0

    def feed(self, /, *inputs: Any, **named_inputs: Any) -> Arrays:
        """Adds a chunk of any number of rows, and gives its outputs that keep the dimension."""
        values = self.stream._inputs_of(inputs, named_inputs)
        with self._lock:
            outputs = self._allocate(self.stream.chunk_outputs, CHUNK_OUTPUT, values)
            self._core.feed(values, list(outputs.values()))
        return outputs

    def merge(self, later: State) -> State:
        """Adds the rows of `later`, as if they came next, and returns this state."""
        copy = later.stream.restore(later.save())
        with self._lock:
            self._core.merge(copy._core)
        return self

    def finish(self, /, *parameters: Any, **named_parameters: Any) -> Arrays:
        """Gives the outputs for the rows so far. It takes the inputs that lack the dimension."""
        values = arrange(self.stream.parameters, parameters, named_parameters)
        with self._lock:
            outputs = self._allocate(self.stream.outputs, FINISH_OUTPUT, [])
            self._core.finish(values, list(outputs.values()))
        return outputs

    def save(self) -> bytes:
        with self._lock:
            return self._core.save()

    def _allocate(self, ports: list[Port], role: int, inputs: list[Any]) -> Arrays:
        shapes = self._core.shapes(role, inputs)
        return {
            port.name: np.empty(shape, port.dtype)
            for port, shape in zip(ports, shapes, strict=True)
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return self.stream.restore, (self.save(),)
