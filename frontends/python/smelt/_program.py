"""Compiled graphs."""

import operator
import os
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from . import _core
from ._devices import gpu_of, name_of
from ._dtypes import DType
from ._strides import FixedStride

PathLike = str | os.PathLike[str]


class Port(NamedTuple):
    """An input or an output. A size that varies is a symbol or an expression."""

    name: str
    dtype: DType
    shape: tuple[int | str, ...]


class Program(_core.Runner):
    """A compiled graph, from `load`. Any number of threads may call it at once.

    A call takes the inputs by position or by name, and gives a NumPy array, or a tuple of them in
    the order of `outputs`. `out=` takes arrays to write into instead, in the same form.

    On a GPU, the outputs are `GpuArray`s if any input is in its memory. `stream=` takes a CUDA
    stream's handle; with `out=` too, the call may then return before the GPU has done it.
    """

    def __init__(
        self,
        source: _core.Graph | bytes | PathLike,
        threads: int = 0,
        cpu: str = "",
        gpu: int | None = None,
        checked: bool = False,
        strides: Sequence[FixedStride] = (),
        cache: PathLike | None = None,
        deadline_ns: int = 0,
        as_declared: bool = False,
    ) -> None:
        if isinstance(source, _core.Graph):
            folder = None if cache is None else os.fsencode(cache)
            super().__init__(
                source, cpu, threads, gpu, bool(checked), strides, folder, deadline_ns, as_declared
            )
        else:
            super().__init__(os.fsencode(source), not isinstance(source, bytes), threads, gpu or 0)
        self._threads = threads

    @property
    def device(self) -> str:
        """Such as "cpu" or "cuda:0"."""
        return name_of(self._gpu())

    @property
    def inputs(self) -> list[Port]:
        return [Port(*port) for port in self._inputs()]

    @property
    def outputs(self) -> list[Port]:
        return [Port(*port) for port in self._outputs()]

    def save(self, path: PathLike) -> None:
        """Writes a compiled file if `path` ends in .smelt, and otherwise the graph as JSON."""
        if is_compiled_file(path):
            self._save(os.fsencode(path))
        else:
            _core.Graph.load(self._as_file(), False, {}, {}).save(os.fsencode(path))

    def _as_file(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "program.smelt")
            self._save(os.fsencode(path))
            return path.read_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (self._as_file(), self._threads, self._gpu())

    def __repr__(self) -> str:
        def listed(ports: list[Port]) -> str:
            return ", ".join(f"{name}: {dtype}{list(shape)}" for name, dtype, shape in ports)

        return f"<smelt.Program ({listed(self.inputs)}) -> ({listed(self.outputs)})>"


def is_compiled_file(path: PathLike) -> bool:
    return Path(path).suffix == ".smelt"


def restore(file: bytes, threads: int, gpu: int | None = None) -> Program:
    """Pickles name this function, so it must keep its place and its parameters."""
    try:
        return Program(file, threads, gpu=gpu)
    except NotImplementedError:
        # The code is for another CPU.
        return Program(_core.Graph.load(file, False, {}, {}), threads)


def load(
    path: PathLike,
    *,
    constants: Mapping[str, Any] | None = None,
    threads: int = 0,
    cpu: str | Iterable[str] = "",
    device: str | None = None,
    limits: Mapping[str, int] | None = None,
    checked: bool = False,
    typical_sizes: Mapping[str, int] | None = None,
    outputs: str | Iterable[str] = (),
    cache: PathLike | None = None,
    timeout: float | None = None,
    as_declared: bool = False,
) -> Program:
    """Compiles a JSON graph or an ONNX model, or loads the code in a file that ends in .smelt.

    `constants` fixes inputs. `threads` is the most that a call uses; 0 means every core that the
    process may use. `cpu` names one or more CPUs to compile for, such as "x86-64-v3". `limits`
    changes those on a graph, as in {"nodes": 1000}. `device` is "cpu", "cuda", "cuda:N" or "auto";
    without it, a compiled file keeps its own, and a graph gets the CPU. With `checked`, the code
    tests each load and store against its buffer, and raises RuntimeError rather than stray from
    one. `typical_sizes` tunes the code for these sizes of its symbols, as in {"batch": 1}.
    `outputs` names any values to give in place of the graph's own outputs. `cache` is a folder that
    keeps compiled programs for the next load. After `timeout` seconds, compiling gives up with
    TimeoutError. `as_declared` compiles sooner, and copies any input that does not lie as declared.
    """
    deadline_ns = (
        0 if timeout is None else max(1, time.monotonic_ns() + int(min(timeout, 1e9) * 1e9))
    )
    cpu = cpu if isinstance(cpu, str) else ",".join(cpu)
    gpu = None if device is None else gpu_of(device)
    if gpu is not None and cpu and device != "auto":
        raise ValueError(f"`cpu` is for the CPU, and excludes the device {device!r}")
    chosen = [outputs] if isinstance(outputs, str) else list(outputs)
    changes_code = bool(constants or checked or typical_sizes or chosen)
    if is_compiled_file(path) and not cpu:
        # A missing file raises FileNotFoundError.
        os.stat(path)
        try:
            saved = Program(path, threads, gpu=gpu)
        except NotImplementedError:
            # Code for another CPU is no obstacle if only its graph is wanted.
            if not changes_code and gpu is None:
                raise
        else:
            gpu = saved._gpu() if device is None else gpu
            if not changes_code and saved._gpu() == gpu:
                return saved
    changed = {name: operator.index(value) for name, value in (limits or {}).items()}
    graph = _core.Graph.load(os.fsencode(path), True, dict(constants or {}), changed, chosen)
    for symbol, size in (typical_sizes or {}).items():
        graph.set_typical_size(symbol, operator.index(size))
    graph.is_last_use = True
    return Program(graph, threads, cpu, gpu, checked, (), cache, deadline_ns, bool(as_declared))
