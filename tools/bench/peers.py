"""Evaluates a workload's graph in NumPy, JAX or PyTorch, each by its own best calls."""

import functools
import importlib
import json
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

Array = Any
Graph = dict[str, Any]
Node = dict[str, Any]
Sizes = dict[str, int]

WORKLOADS = Path(__file__).with_name("workloads")
# The peers' times for these are mostly those of a call from Python.
CALL_BOUND = {"small_request", "sum_cached"}
COMPUTE_BOUND = {"nearest_centroid", "image_stats_u8"}

KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex", "bf": "bfloat"}
NUMPY_NAMES = {
    "sub": "subtract", "mul": "multiply", "div": "divide", "neg": "negative", "pow": "power",
    "eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater",
    "ge": "greater_equal", "and": "logical_and", "or": "logical_or", "xor": "logical_xor",
    "not": "logical_not", "is_nan": "isnan", "is_inf": "isinf",
}  # fmt: skip


class Unsupported(Exception):
    """The peer cannot do this kind of work at all."""


def load(path: str | Path) -> tuple[Graph, Sizes]:
    """A workload's graph, and the sizes that it is timed at."""
    graph = json.loads(Path(path).read_text())
    return graph, graph.get("metadata", {}).get("dims", {})


def long_name(dtype: str) -> str:
    kind = dtype.rstrip("0123456789")
    return KINDS.get(kind, kind) + dtype[len(kind) :]


def numpy_dtype(name: str) -> Any:
    return np.dtype(ml_dtypes.bfloat16 if name == "bf16" else long_name(name))


def resolve(shape: list[int | str], sizes: Sizes) -> list[int]:
    return [sizes[size] if isinstance(size, str) else size for size in shape]


def random_inputs(graph: Graph, sizes: Sizes) -> dict[str, Array]:
    """Floats are standard normal, integers from 0 to 99, and bools even."""
    random = np.random.default_rng(0)
    inputs = {}
    for port in graph["inputs"]:
        shape, dtype = resolve(port["shape"], sizes), numpy_dtype(port["dtype"])
        values: Array = (
            random.integers(0, 2 if dtype.kind == "b" else 100, shape)
            if dtype.kind in "biu"
            else random.standard_normal(shape, dtype=np.float32)
        )
        order: Any = "F" if port.get("layout") == "column_major" else "C"
        inputs[port["name"]] = np.asarray(values).astype(dtype, order=order)
    return inputs


class NumPy:
    """A method with an op's name stands in for a function that `xp` lacks."""

    def __init__(self) -> None:
        self.xp: Any = np
        self.nn: Any = importlib.import_module("scipy.special")

    def dtype(self, name: str) -> Any:
        return numpy_dtype(name)

    def vjp(self, function: Callable[..., Array], *arrays: Array) -> Any:
        raise Unsupported("no gradients")

    def apply(self, node: Node, operands: list[Array], sizes: Sizes) -> Array:
        op = node["op"]
        if op.startswith("reduce_"):
            axes = tuple(node["axes"]) if "axes" in node else None
            return self.reduce(node, operands[0], axes, node.get("keep_dims", False))
        if op in ("reshape", "broadcast_to"):
            return getattr(self.xp, op)(operands[0], resolve(node["shape"], sizes))
        if op in ("softmax", "log_softmax"):
            return getattr(self.nn, op)(operands[0], node.get("axis", -1))
        if op in ("argmax", "argmin"):
            find = getattr(self.xp, op)
            return find(operands[0], axis=node.get("axis"), keepdims=node.get("keep_dims", False))
        if hasattr(self, op):
            return getattr(self, op)(node, *operands)
        return self.plain(op)(*operands)

    def plain(self, op: str) -> Callable[..., Array]:
        return getattr(self.xp, NUMPY_NAMES.get(op, op))

    def reduce(self, node: Node, x: Array, axes: tuple[int, ...] | None, keep: bool) -> Array:
        kind = node["op"].removeprefix("reduce_")
        if kind == "variance":
            return self.xp.var(x, axis=axes, keepdims=keep, ddof=node.get("ddof", 0))
        library = self.nn if kind == "logsumexp" else self.xp
        return getattr(library, kind)(x, axis=axes, keepdims=keep)

    def cast(self, node: Node, x: Array) -> Array:
        return x.astype(self.dtype(node["dtype"]))

    def transpose(self, node: Node, x: Array) -> Array:
        return self.xp.transpose(x, node["perm"])

    def unsqueeze(self, node: Node, x: Array) -> Array:
        return self.xp.expand_dims(x, tuple(node["axes"]))

    def clamp(self, node: Node, x: Array) -> Array:
        return self.xp.clip(x, node.get("min"), node.get("max"))

    def rsqrt(self, node: Node, x: Array) -> Array:
        return 1 / self.xp.sqrt(x)

    def relu(self, node: Node, x: Array) -> Array:
        return self.xp.maximum(x, 0)

    def sigmoid(self, node: Node, x: Array) -> Array:
        return self.nn.expit(x)

    def gelu(self, node: Node, x: Array) -> Array:
        if node.get("approximate") == "tanh":
            return 0.5 * x * (1 + self.xp.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x)))
        return 0.5 * x * (1 + self.nn.erf(x * 0.5**0.5))

    def layer_norm(self, node: Node, x: Array, scale: Array, bias: Array) -> Array:
        centred = x - x.mean(-1, keepdims=True)
        variance = (centred * centred).mean(-1, keepdims=True)
        return centred * self.rsqrt(node, variance + node.get("epsilon", 1e-5)) * scale + bias


class Jax(NumPy):
    def __init__(self) -> None:
        self.jax = importlib.import_module("jax")
        self.xp, self.nn = self.jax.numpy, self.jax.nn

    def vjp(self, function: Callable[..., Array], *arrays: Array) -> Any:
        return self.jax.vjp(function, *arrays)

    def rsqrt(self, node: Node, x: Array) -> Array:
        return self.jax.lax.rsqrt(x)

    def relu(self, node: Node, x: Array) -> Array:
        return self.nn.relu(x)

    def sigmoid(self, node: Node, x: Array) -> Array:
        return self.nn.sigmoid(x)

    def gelu(self, node: Node, x: Array) -> Array:
        return self.nn.gelu(x, approximate=node.get("approximate") == "tanh")


class Torch(NumPy):
    # PyTorch's functions for these want a tensor first, and its operators take a number too.
    OPERATORS = {"add", "sub", "mul", "pow", "eq"}

    def __init__(self) -> None:
        self.xp = importlib.import_module("torch")
        self.nn = self.xp.nn.functional

    def tensor(self, array: Array) -> Array:
        if array.dtype == ml_dtypes.bfloat16:
            return self.xp.from_numpy(array.view(np.int16)).view(self.xp.bfloat16)
        return self.xp.from_numpy(array)

    def dtype(self, name: str) -> Any:
        return getattr(self.xp, long_name(name))

    def vjp(self, function: Callable[..., Array], *arrays: Array) -> Any:
        return self.xp.func.vjp(function, *arrays)

    def plain(self, op: str) -> Callable[..., Array]:
        if op == "div":
            return operator.truediv
        return getattr(operator, op) if op in self.OPERATORS else super().plain(op)

    def reduce(self, node: Node, x: Array, axes: tuple[int, ...] | None, keep: bool) -> Array:
        kind = node["op"].removeprefix("reduce_")
        axes = tuple(range(x.ndim)) if axes is None else axes
        if kind == "variance":
            return x.var(axes, correction=node.get("ddof", 0), keepdim=keep)
        if kind == "prod":
            last_first = sorted((axis % x.ndim for axis in axes), reverse=True)
            return functools.reduce(lambda y, axis: y.prod(axis, keepdim=keep), last_first, x)
        name = {"min": "amin", "max": "amax"}.get(kind, kind)
        return getattr(self.xp, name)(x, axes, keepdim=keep)

    def cast(self, node: Node, x: Array) -> Array:
        return x.to(self.dtype(node["dtype"]))

    def transpose(self, node: Node, x: Array) -> Array:
        return x.permute(node["perm"])

    def unsqueeze(self, node: Node, x: Array) -> Array:
        return functools.reduce(lambda y, axis: y.unsqueeze(axis), node["axes"], x)

    def rsqrt(self, node: Node, x: Array) -> Array:
        return x.rsqrt()

    def relu(self, node: Node, x: Array) -> Array:
        return x.relu()

    def sigmoid(self, node: Node, x: Array) -> Array:
        return x.sigmoid()

    def gelu(self, node: Node, x: Array) -> Array:
        return self.nn.gelu(x, approximate=node.get("approximate", "none"))

    def layer_norm(self, node: Node, x: Array, scale: Array, bias: Array) -> Array:
        return self.nn.layer_norm(x, [int(x.shape[-1])], scale, bias, node.get("epsilon", 1e-5))


def evaluate(graph: Graph, inputs: dict[str, Array], peer: NumPy, sizes: Sizes) -> list[Array]:
    """The outputs, in order. The gradients of one value by inputs share one backward pass."""
    nodes = {node["name"]: node for node in graph["nodes"]}

    def value(operand: Any, known: dict[str, Array], given: dict[str, Array]) -> Array:
        if not isinstance(operand, str):
            return operand
        if operand not in known:
            node = nodes[operand]
            if node["op"] == "grad":
                known.update(gradients(node, known, given))
            else:
                operands = [value(each, known, given) for each in node.get("inputs", [])]
                known[operand] = peer.apply(node, operands, sizes)
        return known[operand]

    def gradients(node: Node, known: dict[str, Array], given: dict[str, Array]) -> dict[str, Array]:
        y, x, *seed = node["inputs"]
        group = [node]
        if x in inputs:
            group = [
                other
                for other in nodes.values()
                if other["op"] == "grad"
                and other["inputs"][1] in inputs
                and [other["inputs"][0], *other["inputs"][2:]] == [y, *seed]
            ]
        variables = [member["inputs"][1] for member in group]

        def forward(*values: Array) -> Array:
            bound = given | dict(zip(variables, values, strict=True))
            return value(y, dict(bound), bound)

        result, backward = peer.vjp(forward, *(value(name, known, given) for name in variables))
        found = backward(value(seed[0], known, given) if seed else peer.xp.ones_like(result))
        return {y: result} | {member["name"]: g for member, g in zip(group, found, strict=True)}

    known = dict(inputs)
    # Gradients go first, because their forward pass gives other outputs too.
    for name in graph["outputs"]:
        if name in nodes and nodes[name]["op"] == "grad":
            value(name, known, inputs)
    return [value(name, known, inputs) for name in graph["outputs"]]
