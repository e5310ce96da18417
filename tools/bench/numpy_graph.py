"""Runs a graph file in NumPy, a call or a few for each node, as a person would write it.

It knows the ops of the hunt's large programs, but no gradients.
"""

import functools
import itertools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import scipy.special
from numpy.lib.stride_tricks import sliding_window_view

Array = Any
Node = dict[str, Any]

DTYPES: dict[str, Any] = {"bool": np.bool_, "bf16": ml_dtypes.bfloat16} | {
    f"{kind}{8 * size}": np.dtype(f"{kind}{size}")
    for kind, sizes in (("i", (1, 2, 4, 8)), ("u", (1, 2, 4, 8)), ("f", (2, 4, 8)))
    for size in sizes
}

PLAIN: dict[str, Callable[..., Array]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "maximum": np.maximum,
    "eq": np.equal,
    "ge": np.greater_equal,
    "sqrt": np.sqrt,
    "tanh": np.tanh,
    "where": np.where,
    "matmul": np.matmul,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "softplus": lambda x: np.log1p(np.exp(x)),
    "gelu": lambda x: 0.5 * x * (1 + scipy.special.erf(x / math.sqrt(2))),
}


def log_sum_exp(x: Array, axis: Any, keepdims: bool) -> Array:
    greatest = x.max(axis, keepdims=True)
    result = greatest + np.log(np.exp(x - greatest).sum(axis, keepdims=True))
    return result if keepdims else result.squeeze(axis)


# With what stands in for a masked element, unless the function takes a mask.
REDUCTIONS: dict[str, tuple[Callable[..., Array], float | None]] = {
    "reduce_sum": (np.sum, None),
    "reduce_mean": (np.mean, None),
    "reduce_variance": (np.var, None),
    "reduce_max": (np.max, -math.inf),
    "reduce_min": (np.min, math.inf),
    "reduce_logsumexp": (log_sum_exp, -math.inf),
    "argmax": (np.argmax, -math.inf),
    "argmin": (np.argmin, math.inf),
}


def reduce(node: Node, x: Array, mask: Array = None) -> Array:
    function, filler = REDUCTIONS[node["op"]]
    axis = tuple(node["axes"]) if "axes" in node else node.get("axis")
    along = functools.partial(function, axis=axis, keepdims=node.get("keep_dims", False))
    if mask is None:
        return along(x)
    return along(x, where=mask) if filler is None else along(np.where(mask, x, filler))


def softmax(node: Node, x: Array, mask: Array = None) -> Array:
    axis = node.get("axis", -1)
    x = x if mask is None else np.where(mask, x, -math.inf)
    shifted = x - x.max(axis, keepdims=True)
    powers = np.exp(shifted)
    total = powers.sum(axis, keepdims=True)
    return powers / total if node["op"] == "softmax" else shifted - np.log(total)


def normalise(node: Node, x: Array, scale: Array, bias: Array = None) -> Array:
    x = x if bias is None else x - x.mean(-1, keepdims=True)
    x = x / np.sqrt((x * x).mean(-1, keepdims=True) + node.get("epsilon", 1e-5)) * scale
    return x if bias is None else x + bias


def part_of(x: Array, axis: int, part: slice) -> Array:
    return x[(*[slice(None)] * (axis % x.ndim), part)]


def scan(node: Node, x: Array) -> Array:
    axis = node.get("axis", -1)
    order = slice(None, None, -1 if node.get("reverse") else 1)
    function: Any = np.add if node["op"] == "scan_sum" else np.maximum
    return part_of(function.accumulate(part_of(x, axis, order), axis), axis, order)


def pad(node: Node, x: Array) -> Array:
    widths = [(0, 0)] * x.ndim
    for axis, before, after in zip(node["axes"], node["before"], node["after"], strict=True):
        widths[axis] = (before, after)
    return np.pad(x, widths, node.get("mode", "constant"))


def windows(node: Node, x: Array) -> Array:
    x = sliding_window_view(x, node["sizes"], tuple(node["axes"]))
    for axis, step in zip(node["axes"], node.get("steps", itertools.repeat(1)), strict=False):
        x = part_of(x, axis, slice(None, None, step))
    return x


def convolve(node: Node, x: Array, weights: Array) -> Array:
    places = list(range(2, x.ndim))
    along = node | {"axes": places, "sizes": weights.shape[2:]}
    taps = [axis + len(places) for axis in places]
    sums = np.tensordot(windows(along, pad(along, x)), weights, ([1, *taps], [1, *places]))
    return np.moveaxis(sums, -1, 1)


def rank(node: Node, x: Array) -> Array:
    axis, k = node.get("axis", -1), node["k"]
    keys = x if node.get("smallest") else -x
    best = part_of(np.argpartition(keys, k - 1, axis), axis, slice(k))
    order = np.take_along_axis(best, np.take_along_axis(keys, best, axis).argsort(axis), axis)
    return order if node["op"] == "arg_top_k" else np.take_along_axis(x, order, axis)


def group(node: Node, x: Array, labels: Array) -> Array:
    axis = node.get("axis", 0)
    shape = (*x.shape[:axis], node["groups"], *x.shape[axis + 1 :])
    places: list[Array] = [slice(None)] * x.ndim
    if labels.ndim > 1:
        places = list(np.indices(x.shape, sparse=True))
    places[axis] = labels
    if node["op"] == "group_max":
        totals = np.full(shape, -math.inf, x.dtype)
        np.maximum.at(totals, tuple(places), x)
    else:
        counts = node["op"] == "group_count"
        totals = np.zeros(shape, np.int64 if counts else x.dtype)
        np.add.at(totals, tuple(places), 1 if counts else x)
    return totals


# These take the node, and then its operands.
WITH_ATTRIBUTES: dict[str, Callable[..., Array]] = {
    **dict.fromkeys(REDUCTIONS, reduce),
    **dict.fromkeys(("softmax", "log_softmax"), softmax),
    **dict.fromkeys(("layer_norm", "rms_norm"), normalise),
    **dict.fromkeys(("scan_sum", "scan_max"), scan),
    **dict.fromkeys(("top_k", "arg_top_k"), rank),
    **dict.fromkeys(("group_sum", "group_max", "group_count"), group),
    "pad": pad,
    "window": windows,
    "convolution": convolve,
}


class NumpyGraph:
    def __init__(self, graph: dict[str, Any], folder: Path, inputs: dict[str, Array]) -> None:
        self.nodes = {node["name"]: node for node in graph["nodes"]}
        self.outputs = graph["outputs"]
        self.symbols = {
            symbol: size
            for port in graph["inputs"]
            for symbol, size in zip(port["shape"], inputs[port["name"]].shape, strict=True)
            if isinstance(symbol, str)
        }
        self.given = inputs | {
            name: np.load(folder / node["file"]).view(DTYPES[node["dtype"]])
            if "file" in node
            else self.tensor(node)
            for name, node in self.nodes.items()
            if node["op"] == "constant"
        }

    def __call__(self) -> list[Array]:
        values = dict(self.given)

        def value(operand: Any) -> Array:
            if not isinstance(operand, str):
                return self.tensor(operand) if isinstance(operand, dict) else operand
            if operand not in values:
                node = self.nodes[operand]
                values[operand] = self.apply(node, [value(own) for own in node.get("inputs", [])])
            return values[operand]

        # smelt returns no views, so neither does this.
        results = [np.asarray(value(name)) for name in self.outputs]
        return [own if own.flags.owndata else own.copy() for own in results]

    def tensor(self, spec: Node) -> Array:
        elements = np.array(spec["value"], DTYPES[spec["dtype"]])
        return np.broadcast_to(elements, spec.get("shape", elements.shape))

    def size(self, size: int | str | None) -> Any:
        if not isinstance(size, str):
            return size
        return eval(
            size.replace("/", "//"), {"__builtins__": {"min": min, "max": max}}, self.symbols
        )

    def apply(self, node: Node, operands: list[Array]) -> Array:
        op, axis = node["op"], node.get("axis", 0)
        shape = [self.size(size) for size in node.get("shape", [])]
        if op in PLAIN:
            return PLAIN[op](*operands)
        if op in WITH_ATTRIBUTES:
            return WITH_ATTRIBUTES[op](node, *operands)
        match op, operands:
            case "concat", _:
                return np.concatenate(operands, axis)
            case "iota", []:
                others = [other for other in range(len(shape)) if other != axis]
                return np.broadcast_to(np.expand_dims(np.arange(shape[axis]), others), shape)
            case "cast", [x]:
                return x.astype(DTYPES[node["dtype"]])
            case "transpose", [x]:
                return x.transpose(node.get("perm"))
            case "reshape", [x]:
                return x.reshape(shape)
            case "unsqueeze", [x]:
                return np.expand_dims(x, node["axes"])
            case "slice", [x]:
                part = slice(*(self.size(node.get(key)) for key in ("start", "stop", "step")))
                return part_of(x, axis, part)
            case "sort", [x]:
                return np.sort(x, node.get("axis", -1))
            case "gather", [x, indices]:
                return np.take(x, indices, axis)
            case "take_along_axis", [x, indices]:
                return np.take_along_axis(x, indices, axis)
        raise NotImplementedError(op)
