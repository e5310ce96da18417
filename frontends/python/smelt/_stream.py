"""Graphs that take their data in chunks."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._program import PathLike, Port, Program

Arrays = dict[str, np.ndarray[Any, Any]]

# As in smelt.h.
CHUNK_INPUT, CHUNK_OUTPUT, FINISH_INPUT, FINISH_OUTPUT = range(4)


class Stream:
    """A graph compiled to go through its data in chunks along the symbol `dim`.

    `graph` is a file that `load` takes, or a `Program`. Any number of threads may use a stream.
    """

    def __init__(self, graph: PathLike | Program | bytes, dim: str, *, threads: int = 0) -> None:
        source = graph._as_file() if isinstance(graph, Program) else graph
        if isinstance(source, bytes):
            self._file = source
            self._graph = _core.Graph.load(source, False, {}, {})
        else:
            self._graph = _core.Graph.load(os.fsencode(source), True, {}, {})
        self._compiled = _core.Stream(self._graph, dim, "", threads)
        self._threads = threads
        self.dim = dim
        ports = [[Port(*port) for port in self._compiled.ports(role)] for role in range(4)]
        self.inputs = ports[CHUNK_INPUT]
        #: The outputs that keep the dimension, which `State.feed` gives.
        self.chunk_outputs = ports[CHUNK_OUTPUT]
        #: The inputs that lack it. They must be the same for every chunk, and for the finish.
        self.parameters = ports[FINISH_INPUT]
        #: The other outputs, which `State.finish` gives.
        self.outputs = ports[FINISH_OUTPUT]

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
        self._core = _core.State(stream._compiled, stream._threads)
        # The core does not guard a state that is only read against one that is being changed.
        self._lock = threading.Lock()

    @property
    def rows(self) -> int:
        with self._lock:
            return self._core.rows()

    def feed(self, /, *inputs: Any, **named_inputs: Any) -> Arrays:
        """Adds a chunk of any number of rows, and gives its outputs that keep the dimension."""
        values = arrange(self.stream.inputs, inputs, named_inputs)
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
