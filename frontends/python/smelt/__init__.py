"""Compiles computation graphs to vector code: `load` one from a file, or trace one with `jit`."""

from importlib import import_module
from types import ModuleType

from ._core import version as __version__
from ._devices import GpuArray
from ._elementwise import (
    absolute,
    add,
    ceil,
    clip,
    conj,
    cos,
    divide,
    dot,
    equal,
    erf,
    exp,
    expm1,
    floor,
    floor_divide,
    fmod,
    gelu,
    greater,
    greater_equal,
    isfinite,
    isinf,
    isnan,
    leaky_relu,
    less,
    less_equal,
    log,
    log1p,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    matmul,
    maximum,
    minimum,
    multiply,
    negative,
    not_equal,
    positive,
    power,
    reciprocal,
    relu,
    remainder,
    rint,
    round,
    rsqrt,
    sigmoid,
    sign,
    sin,
    softplus,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
    where,
)
from ._gradients import grad, stop_gradient
from ._jit import Function, Spec, jit
from ._program import Port, Program, load
from ._reductions import (
    all,
    any,
    argmax,
    argmin,
    layer_norm,
    log_softmax,
    logsumexp,
    max,
    mean,
    min,
    prod,
    rms_norm,
    softmax,
    std,
    sum,
    var,
)
from ._stream import State, Stream
from ._tensor import Size, Tensor, asarray, node
from ._trace import TraceError
from ._views import (
    arange,
    broadcast_to,
    concatenate,
    expand_dims,
    full,
    ones,
    ones_like,
    ravel,
    reshape,
    squeeze,
    stack,
    swapaxes,
    take,
    take_along_axis,
    transpose,
    zeros,
    zeros_like,
)

abs = absolute


def __getattr__(name: str) -> ModuleType:
    # Dask is optional, and slow to import.
    if name == "dask":
        return import_module(".dask", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


# fmt: off
__all__ = [
    "Function", "GpuArray", "Port", "Program", "Size", "Spec", "State", "Stream", "Tensor",
    "TraceError",
    "__version__", "abs", "absolute", "add", "all", "any", "arange", "argmax", "argmin", "asarray",
    "broadcast_to", "ceil", "clip", "concatenate", "conj", "cos", "divide", "dot", "equal", "erf",
    "exp", "expand_dims", "expm1", "floor", "floor_divide", "fmod", "full", "gelu", "grad",
    "greater", "greater_equal", "isfinite", "isinf", "isnan", "jit", "layer_norm", "leaky_relu",
    "less", "less_equal", "load", "log", "log1p", "log_softmax", "logical_and", "logical_not",
    "logical_or", "logical_xor", "logsumexp", "matmul", "max", "maximum", "mean", "min", "minimum",
    "multiply", "negative", "node", "not_equal", "ones", "ones_like", "positive", "power", "prod",
    "ravel", "reciprocal", "relu", "remainder", "reshape", "rint", "rms_norm", "round", "rsqrt",
    "sigmoid", "sign", "sin", "softmax", "softplus", "sqrt", "square", "squeeze", "stack", "std",
    "stop_gradient", "subtract", "sum", "swapaxes", "take", "take_along_axis", "tan", "tanh",
    "transpose", "var", "where", "zeros", "zeros_like",
]
# fmt: on
