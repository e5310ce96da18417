"""Python functions as compiled graphs."""

from __future__ import annotations

import collections
import functools
import inspect
import operator
import os
import sys
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from . import _core
from ._aliases import InPlaceWarning
from ._arguments import Input, Kind, Spec, holds_inputs, kind_of, signature_of, way_to_one_trace
from ._devices import gpu_of, name_of
from ._program import PathLike, Program
from ._recording import Recording
from ._report import Report
from ._trace import is_tracing, users_frame
from ._trees import Tree, flatten, name_of_leaf

# For each parameter, the symbols of its axes.
SymbolicAxes = Mapping[str, Mapping[int, str]]

MAX_TRACES = 128
# How often one argument may cause a new trace before that is worth a warning.
_QUIET_TRACES = 16

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class RecompileWarning(UserWarning):
    """A function is traced and compiled again and again."""


class _Arguments(NamedTuple):
    """Those of one call. Its kinds and its structures decide which recording serves it."""

    trees: list[Tree]
    kinds: dict[str, Kind]
    inputs: list[Any]


@functools.lru_cache(maxsize=256)
def _leaf_names(parameter: str, structure: Any) -> list[str]:
    return [name_of_leaf(parameter, path) for path in Tree([], structure).paths()]


def _identities(argument: Any) -> list[int]:
    return list(map(id, flatten(argument).leaves)) if holds_inputs(argument) else []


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
        max_traces: int = MAX_TRACES,
    ) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._signature = signature_of(function)
        self._axes = {name: dict(symbols) for name, symbols in (axes or {}).items()}
        gpu = gpu_of(device)
        self._typical_sizes = {
            symbol: operator.index(size) for symbol, size in (typical_sizes or {}).items()
        }
        symbols = {symbol for own in self._axes.values() for symbol in own.values()}
        if unknown := self._typical_sizes.keys() - symbols:
            raise ValueError(f"`typical_sizes` names {min(unknown)!r}, which `axes` does not")
        if max_traces < 1:
            raise ValueError(f"`max_traces` must be 1 or more; found {max_traces}")
        self._max_traces = max_traces
        self._options = (
            self._axes, threads, name_of(gpu), checked, self._typical_sizes, max_traces
        )  # fmt: skip
        self._compiler = functools.partial(Program, threads=threads, gpu=gpu, checked=checked)
        # The one used longest ago comes first.
        self._recordings: collections.OrderedDict[Any, Recording] = collections.OrderedDict()
        self._lock = threading.Lock()
        self._latest: Recording | None = None
        self._latest_traced: dict[str, Kind] = {}
        # By argument, the traces that it caused. None once that has been warned of.
        self._retraces: collections.Counter[str] | None = collections.Counter()
        # For the latest call with only NumPy arrays: their dtypes, shapes and strides.
        self._repeatable: tuple[list[Any], Recording | None] = [], None
        parameters = self._signature.parameters
        for name in self._axes:
            if name.partition("[")[0] not in parameters:
                raise TypeError(f"`axes` names {name!r}, but the parameters are {list(parameters)}")
        self._names = list(parameters)
        self._variadic = {name for name, own in parameters.items() if own.kind in _VARIADIC}
        self._is_positional = not self._variadic and all(
            own.kind != inspect.Parameter.KEYWORD_ONLY for own in parameters.values()
        )
        self._is_plain = all(own.kind == own.POSITIONAL_OR_KEYWORD for own in parameters.values())

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if is_tracing():
            return self._function(*arguments, **keywords)
        if keywords and self._is_plain and keywords.keys() == set(self._names[len(arguments) :]):
            arguments += tuple(keywords.pop(name) for name in self._names[len(arguments) :])
        if keywords:
            out = None if "out" in self._names else keywords.pop("out", None)
            stream = None if "stream" in self._names else keywords.pop("stream", None)
            given = self._take_apart(arguments, keywords)
            return self._recording(given).run(given.inputs, out, stream)
        # Most calls are like the one before, and a small graph takes less time than `_take_apart`.
        geometry = [
            (a.dtype, a.shape, a.strides) if type(a) is np.ndarray else type(a) is float
            for a in arguments
        ]
        known, recording = self._repeatable
        if geometry == known and recording is not None:
            self._latest = recording
            return recording.call(*arguments)
        given = self._take_apart(arguments, keywords)
        recording = self._recording(given)
        if all(geometry) and self._is_positional and len(arguments) == len(self._names):
            self._repeatable = geometry, recording
        return recording.call(*given.inputs)

    def save(self, path: PathLike, /, *arguments: Any, **keywords: Any) -> None:
        """Writes the graph as JSON, or compiled if `path` ends in .smelt.

        It is the graph for these arguments, where a `Spec` may stand for an array. With none, it is
        that of the latest call.
        """
        self._recording_or_latest(arguments, keywords).save(path)

    def explain(self, /, *arguments: Any, **keywords: Any) -> Report:
        """The kernels that serve these arguments, and why values pass between them."""
        return self._report(_core.explain, arguments, keywords)

    def profile(self, /, *arguments: Any, **keywords: Any) -> Report:
        """Times a call and each of its kernels, on these arguments as they lie in memory."""
        if any(isinstance(value, Spec) for value in self._take_apart(arguments, keywords).inputs):
            raise TypeError("`profile` needs arrays to run on; only `explain` takes a `Spec`")
        return self._report(_core.profile, arguments, keywords)

    def _report(
        self,
        make: Callable[..., tuple[str, str, str]],
        arguments: Sequence[Any],
        keywords: dict[str, Any],
    ) -> Report:
        given = self._take_apart(arguments, keywords)
        recording = self._recording(given)
        options = self._compiler.keywords
        texts = make(
            recording.graph,
            options["threads"],
            options["gpu"] is not None,
            bool(options["checked"]),
            recording.strides,
            # A `Spec` has no strides to give.
            [] if any(isinstance(value, Spec) for value in given.inputs) else given.inputs,
            getattr(self, "__name__", "a function"),
            [(node, os.path.basename(place)) for node, place in recording.places.items()],
        )
        return Report(*texts)

    def _recording_or_latest(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> Recording:
        if arguments or keywords or not self._names:
            return self._recording(self._take_apart(arguments, keywords))
        if self._latest is None:
            raise TypeError("no shapes are known yet: call the function, or give its arguments")
        return self._latest

    def _take_apart(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> _Arguments:
        if not self._is_positional or keywords or len(arguments) != len(self._names):
            bound = self._signature.bind(*arguments, **keywords)
            bound.apply_defaults()
            arguments = list(bound.arguments.values())
        given = _Arguments([], {}, [])
        for parameter, value in zip(self._names, arguments, strict=True):
            if parameter in self._variadic:
                tree = flatten(value, lambda part, top=value: part is top or holds_inputs(part))  # type: ignore[misc]
            else:
                tree = flatten(value, holds_inputs) if holds_inputs(value) else Tree([value], None)
            given.trees.append(tree)
            names = (
                [parameter] if tree.structure is None else _leaf_names(parameter, tree.structure)
            )
            of_all = self._axes.get(parameter)
            for name, leaf in zip(names, tree.leaves, strict=True):
                # In a container, the parameter's axes are for each array that has any.
                symbols = self._axes.get(
                    name, of_all if of_all and len(getattr(leaf, "shape", ())) else None
                )
                kind = given.kinds[name] = kind_of(name, leaf, symbols)
                if type(kind) is Input:
                    given.inputs.append(leaf)
        return given

    def _recording(self, given: _Arguments) -> Recording:
        key = (*given.kinds.values(), *[tree.structure for tree in given.trees])
        with self._lock:
            if (recording := self._recordings.get(key)) is not None:
                self._recordings.move_to_end(key)
        if recording is None:
            self._note_new_trace(given.kinds)
            recording = self._record(given)
            with self._lock:
                self._recordings[key] = recording
                if len(self._recordings) > self._max_traces:
                    self._recordings.popitem(last=False)
        self._latest = recording
        return recording

    def _note_new_trace(self, kinds: dict[str, Kind]) -> None:
        earlier, self._latest_traced = self._latest_traced, kinds
        if (retraces := self._retraces) is None:
            return
        for name, kind in kinds.items():
            retraces[name] += earlier.get(name, kind) != kind
            if retraces[name] > _QUIET_TRACES:
                self._retraces = None
                warnings.warn(
                    f"{getattr(self, '__name__', 'a function')} has been compiled "
                    f"{retraces[name]} times because {way_to_one_trace(name, earlier[name], kind)}",
                    RecompileWarning,
                    stacklevel=users_frame()[1],
                )
                return

    def _record(self, given: _Arguments) -> Recording:
        for name in self._axes.keys() - given.kinds.keys() - set(self._names):
            raise TypeError(f"`axes` names {name!r}, but the inputs are {list(given.kinds)}")

        def call(leaves: list[Any]) -> Any:
            bound, rest = self._signature.bind_partial(), iter(leaves)
            for name, tree in zip(self._names, given.trees, strict=True):
                bound.arguments[name] = tree.rebuilt([next(rest) for _ in tree.leaves])
            before = {name: _identities(value) for name, value in bound.arguments.items()}
            result = self._function(*bound.args, **bound.kwargs)
            for name, value in bound.arguments.items():
                if _identities(value) != before[name]:
                    warnings.warn(
                        f"the caller's {name!r} stays as it is, since the function changed a copy "
                        "of it. Build a new one and return that",
                        InPlaceWarning,
                        stacklevel=users_frame()[1],
                    )
            return result

        return Recording(call, given.kinds, self._typical_sizes, self._compiler)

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


def derived(original: Callable[..., Any], function: Callable[..., Any]) -> Function:
    """`function` under `jit`, with the parameters of `original` and any options that it has."""
    functools.update_wrapper(function, original, updated=())
    return Function(function, *(original._options if isinstance(original, Function) else ()))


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
    max_traces: int = MAX_TRACES,
) -> Function: ...
@overload
def jit(
    *,
    axes: SymbolicAxes | None = None,
    threads: int = 0,
    device: str = "cpu",
    checked: bool = False,
    typical_sizes: Mapping[str, int] | None = None,
    max_traces: int = MAX_TRACES,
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
    max_traces: int = MAX_TRACES,
) -> Any:
    """Traces a function of arrays into a graph, and compiles that.

    `axes={"x": {0: "batch"}}` makes axis 0 of `x` symbolic, so one graph serves every size.
    `device`, `checked` and `typical_sizes` are as for `load`. It keeps the code for the
    `max_traces` kinds of arguments that it saw last.
    """
    if function is None:
        return functools.partial(
            Function,
            axes=axes,
            threads=threads,
            device=device,
            checked=checked,
            typical_sizes=typical_sizes,
            max_traces=max_traces,
        )
    return Function(function, axes, threads, device, checked, typical_sizes, max_traces)
