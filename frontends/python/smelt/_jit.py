"""Python functions as compiled graphs."""

from __future__ import annotations

import functools
import inspect
import operator
import os
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._devices import gpu_of, name_of
from ._dtypes import DTYPES, number_of
from ._program import PathLike, Program, is_compiled_file
from ._strides import FixedStride, fixed_strides
from ._tensor import Tensor, asarray
from ._trace import Trace, TraceError, is_tracing, tracing

# For each parameter, the symbols of its axes.
SymbolicAxes = Mapping[str, Mapping[int, str]]

_ROW_MAJOR = 0


class Spec(NamedTuple):
    """Stands for an array in `Function.save`. A size may be a symbol."""

    dtype: DTypeLike
    shape: Sequence[int | str]


class _Input(NamedTuple):
    dtype: int
    shape: tuple[int | str, ...]
    layout: int = _ROW_MAJOR
    strides: tuple[int | str | None, ...] = ()
    is_weak: bool = False


class _Fixed(NamedTuple):
    """An argument that is part of the graph. Its text tells 1 from True, inside a tuple too."""

    value: Hashable
    text: str


class _Recording:
    """The graph for one kind of arguments."""

    def __init__(
        self,
        graph: _core.Graph,
        strides: Sequence[FixedStride],
        result: Any,
        compiler: Callable[..., Program],
    ) -> None:
        self.graph = graph
        self._strides = strides
        self._compiler = compiler
        self._make_tuple = getattr(type(result), "_make", tuple)
        self._keys = list(result) if isinstance(result, Mapping) else None
        self._count = len(result) if isinstance(result, Mapping | tuple | list) else None

    @functools.cached_property
    def program(self) -> Program:
        return self._compiler(self.graph, strides=self._strides)

    def save(self, path: PathLike) -> None:
        """The file takes any strides."""
        if not is_compiled_file(path):
            self.graph.save(os.fsencode(path))
        else:
            (self._compiler(self.graph) if self._strides else self.program).save(path)

    @functools.cached_property
    def call(self) -> Callable[..., Any]:
        """`run` without `out` and `stream`. A lone result needs no packing."""
        if self._count is None:
            return self.program
        return lambda *inputs: self.run(inputs, None, None)

    def run(self, inputs: Sequence[Any], out: Any, stream: Any) -> Any:
        if self._keys is not None and isinstance(out, Mapping):
            if unknown := [key for key in out if key not in self._keys]:
                raise TypeError(f"there is no output {unknown[0]!r}; the outputs are {self._keys}")
            out = [out.get(key) for key in self._keys]
        results = self.program(*inputs, out=out, stream=stream)
        if self._count == 1:
            results = (results,)
        if self._keys is not None:
            return dict(zip(self._keys, results, strict=True))
        return results if self._count is None else self._make_tuple(results)


def _holds_arrays(container: tuple[Any, ...] | list[Any] | dict[Any, Any]) -> bool:
    return isinstance(container, dict) or any(getattr(item, "ndim", 0) for item in container)


def _add_outputs(trace: Trace, result: Any, parameters: list[str]) -> None:
    stem = "result" if any(name.startswith("output") for name in parameters) else "output"
    if isinstance(result, Mapping):
        named = dict(result)
    elif isinstance(result, tuple | list):
        named = {f"{stem}_{position}": value for position, value in enumerate(result)}
    else:
        named = {stem: result}
    for name, value in named.items():
        if not isinstance(name, str) or value is None or isinstance(value, Mapping | tuple | list):
            raise TraceError(
                "a traced function must return a value, or a flat tuple or dict of them"
            )
        tensor = asarray(value)
        if trace.original_of(tensor.name) != name:
            if name in parameters:
                raise TraceError(f"an output cannot have a parameter's name; rename {name!r}")
            trace.add_node(name, "reshape", [tensor.name], {"shape": tensor.shape})
        trace.graph.add_output(name)


class Function:
    """A function under `jit`. It is traced and compiled once for each kind of arguments."""

    __name__: str

    def __init__(
        self,
        function: Callable[..., Any],
        axes: SymbolicAxes | None = None,
        threads: int = 0,
        device: str = "cpu",
        checked: bool = False,
        typical_sizes: Mapping[str, int] | None = None,
    ) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._signature = inspect.signature(function)
        self._axes = {name: dict(symbols) for name, symbols in (axes or {}).items()}
        gpu = gpu_of(device)
        self._typical_sizes = {
            symbol: operator.index(size) for symbol, size in (typical_sizes or {}).items()
        }
        symbols = {symbol for own in self._axes.values() for symbol in own.values()}
        if unknown := self._typical_sizes.keys() - symbols:
            raise ValueError(f"`typical_sizes` names {min(unknown)!r}, which `axes` does not")
        self._options = (self._axes, threads, name_of(gpu), checked, self._typical_sizes)
        self._compiler = functools.partial(Program, threads=threads, gpu=gpu, checked=checked)
        self._recordings: dict[tuple[Any, ...], _Recording] = {}
        self._latest: _Recording | None = None
        # For the latest call with only NumPy arrays: their dtypes, shapes and strides.
        self._repeatable: tuple[list[Any], _Recording | None] = [], None
        parameters = self._signature.parameters
        for name in self._axes:
            if name not in parameters:
                raise TypeError(f"`axes` names {name!r}, but the parameters are {list(parameters)}")
        kinds = {parameter.kind for parameter in parameters.values()}
        if kinds & {inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD}:
            raise TypeError(
                "a graph's inputs need names, so the function may have no *args or **kwargs"
            )
        self._names = list(parameters)
        self._is_positional = inspect.Parameter.KEYWORD_ONLY not in kinds

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if is_tracing():
            return self._function(*arguments, **keywords)
        if keywords:
            return self._call(arguments, keywords)
        # Most calls are like the one before, and a small graph takes less time than `_call`.
        geometry = [type(a) is np.ndarray and (a.dtype, a.shape, a.strides) for a in arguments]
        known, recording = self._repeatable
        if geometry == known and recording is not None:
            self._latest = recording
            return recording.call(*arguments)
        if not all(geometry) or not self._is_positional or len(arguments) != len(self._names):
            return self._call(arguments, keywords)
        recording = self._recording(tuple(map(self._kind_of, self._names, arguments)))
        self._repeatable = geometry, recording
        return recording.call(*arguments)

    def _call(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        out = None if "out" in self._names else keywords.pop("out", None)
        stream = None if "stream" in self._names else keywords.pop("stream", None)
        values = self._bind(arguments, keywords)
        kinds = tuple(map(self._kind_of, self._names, values))
        inputs = [value for value, kind in zip(values, kinds, strict=True) if type(kind) is _Input]
        return self._recording(kinds).run(inputs, out, stream)

    def save(self, path: PathLike, /, *arguments: Any, **keywords: Any) -> None:
        """Writes the graph as JSON, or compiled if `path` ends in .smelt.

        It is the graph for these arguments, where a `Spec` may stand for an array. With none, it is
        that of the latest call.
        """
        if arguments or keywords or not self._names:
            recording = self._recording(
                tuple(map(self._kind_of, self._names, self._bind(arguments, keywords)))
            )
        elif self._latest is not None:
            recording = self._latest
        else:
            raise TypeError(
                "no shapes are known yet: call the function, or give save its arguments"
            )
        recording.save(path)

    def _bind(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Sequence[Any]:
        if self._is_positional and not keywords and len(arguments) == len(self._names):
            return arguments
        bound = self._signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        return list(bound.arguments.values())

    def _kind_of(self, name: str, value: Any) -> _Input | _Fixed:
        if isinstance(value, Spec):
            kind = _Input(number_of(value.dtype), tuple(value.shape))
        elif isinstance(value, tuple | list | dict) and _holds_arrays(value):
            raise TypeError(f"{name!r} is a container of arrays; give each a parameter of its own")
        elif (
            value is None
            or isinstance(value, int | str | tuple | type | np.dtype)
            or callable(value)
        ):
            return _Fixed(value, repr(value))
        else:
            dtype, sizes, layout, strides = _core.describe_array(value)
            kind = _Input(dtype, sizes, layout, strides, type(value) in (float, complex))
        if name not in self._axes and not kind.strides:
            return kind
        shape = list(kind.shape)
        for axis, symbol in self._axes.get(name, {}).items():
            if not -len(shape) <= axis < len(shape):
                raise ValueError(
                    f"`axes` names axis {axis} of {name!r}, whose shape is {kind.shape}"
                )
            shape[axis] = symbol
        if not kind.strides:
            return _Input(kind.dtype, tuple(shape), kind.layout)
        fixed = fixed_strides(shape, sizes, strides, DTYPES[kind.dtype].itemsize)
        return _Input(kind.dtype, tuple(shape), kind.layout, fixed)

    def _recording(self, kinds: tuple[_Input | _Fixed, ...]) -> _Recording:
        recording = self._recordings.get(kinds)
        if recording is None:
            recording = self._recordings[kinds] = self._record(kinds)
        self._latest = recording
        return recording

    def _record(self, kinds: tuple[_Input | _Fixed, ...]) -> _Recording:
        strides: list[FixedStride] = []
        with tracing() as trace:
            bound = self._signature.bind_partial()
            for name, kind in zip(self._names, kinds, strict=True):
                if isinstance(kind, _Fixed):
                    bound.arguments[name] = kind.value
                else:
                    trace.graph.add_input(name, kind.dtype, kind.shape, kind.layout)
                    bound.arguments[name] = Tensor(name, kind.is_weak)
                    strides += [
                        (name, axis, stride)
                        for axis, stride in enumerate(kind.strides)
                        if stride is not None
                    ]
            for symbol, size in self._typical_sizes.items():
                # An argument that would bring the symbol may be None in this call.
                if any(isinstance(kind, _Input) and symbol in kind.shape for kind in kinds):
                    trace.graph.set_typical_size(symbol, size)
            result = self._function(*bound.args, **bound.kwargs)
            _add_outputs(trace, result, self._names)
        return _Recording(trace.graph, strides, result, self._compiler)

    def __get__(self, instance: object, _: type | None = None) -> Any:
        if instance is None:
            return self
        # Each object's own arrays become constants, so each needs a function of its own.
        key = f"_smelt_method_{id(self)}"
        method = vars(instance).get(key)
        if method is None or getattr(method._function, "__self__", None) is not instance:
            method = Function(self._function.__get__(instance), *self._options)
            vars(instance)[key] = method
        return method

    def __reduce__(self) -> str | tuple[Any, ...]:
        # As a decorator, it has taken the name by which pickle would look for the plain function.
        name = getattr(self._function, "__qualname__", "")
        if getattr(sys.modules.get(self._function.__module__), name, None) is self:
            return name
        return Function, (self._function, *self._options)


@overload
def jit(
    function: Callable[..., Any],
    /,
    *,
    axes: SymbolicAxes | None = None,
    threads: int = 0,
    device: str = "cpu",
    checked: bool = False,
    typical_sizes: Mapping[str, int] | None = None,
) -> Function: ...
@overload
def jit(
    *,
    axes: SymbolicAxes | None = None,
    threads: int = 0,
    device: str = "cpu",
    checked: bool = False,
    typical_sizes: Mapping[str, int] | None = None,
) -> Callable[[Callable[..., Any]], Function]: ...
def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    axes: SymbolicAxes | None = None,
    threads: int = 0,
    device: str = "cpu",
    checked: bool = False,
    typical_sizes: Mapping[str, int] | None = None,
) -> Any:
    """Traces a function of arrays into a graph, and compiles that.

    `axes={"x": {0: "batch"}}` makes axis 0 of `x` symbolic, so one graph serves every size.
    `device`, `checked` and `typical_sizes` are as for `load`.
    """
    if function is None:
        return functools.partial(
            Function,
            axes=axes,
            threads=threads,
            device=device,
            checked=checked,
            typical_sizes=typical_sizes,
        )
    return Function(function, axes, threads, device, checked, typical_sizes)
