"""Compiles computation graphs to vector code: `load` one from a file, or trace one with `jit`."""

from importlib import import_module
from types import ModuleType

from ._core import version as __version__
from ._devices import GpuArray
from ._elementwise import (
    absolute,
    add,
    arccos,
    arccosh,
    arcsin,
    arcsinh,
    arctan,
    arctan2,
    arctanh,
    bitwise_and,
    bitwise_count,
    bitwise_or,
    bitwise_xor,
    ceil,
    clip,
    conj,
    cos,
    cosh,
    divide,
    dot,
    einsum,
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
    hypot,
    invert,
    isfinite,
    isinf,
    isnan,
    leaky_relu,
    left_shift,
    less,
    less_equal,
    log,
    log1p,
    log2,
    log10,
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
    right_shift,
    rint,
    round,
    rsqrt,
    sigmoid,
    sign,
    sin,
    sinh,
    softplus,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
    where,
)
from ._gradients import grad, stop_gradient
from ._groups import (
    bincount,
    group_count,
    group_max,
    group_mean,
    group_min,
    group_sum,
    group_var,
    histogram,
    scatter,
)
from ._jit import Function, Spec, jit
from ._order import (
    argpartition,
    argsort,
    digitize,
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    partition,
    percentile,
    quantile,
    searchsorted,
    sort,
    top_k,
)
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
    nanargmax,
    nanargmin,
    nanmax,
    nanmean,
    nanmin,
    nanprod,
    nanstd,
    nansum,
    nanvar,
    prod,
    rms_norm,
    softmax,
    std,
    sum,
    var,
)
from ._scans import cummax, cummin, cumprod, cumsum, logcumsumexp, nancumprod, nancumsum
from ._stream import State, Stream
from ._tensor import Size, Tensor, asarray, node
from ._trace import TraceError
from ._views import (
    arange,
    broadcast_to,
    concatenate,
    expand_dims,
    flip,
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
from ._windows import convolution, convolve, correlate, pad, pool, sliding_window_view

abs = absolute


def __getattr__(name: str) -> ModuleType:
    # Dask is optional, and slow to import.
    if name == "dask":
        return import_module(".dask", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


# fmt: off
__all__ = [
    "Function", "GpuArray", "Port", "Program", "Size", "Spec", "State", "Stream", "Tensor",
    "TraceError", "__version__", "abs", "absolute", "add", "all", "any", "arange", "arccos",
    "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "argmax", "argmin",
    "argpartition", "argsort", "asarray", "bincount", "bitwise_and", "bitwise_count", "bitwise_or",
    "bitwise_xor", "broadcast_to", "ceil", "clip", "concatenate", "conj", "convolution", "convolve",
    "correlate", "cos", "cosh", "cummax", "cummin", "cumprod", "cumsum", "digitize", "divide",
    "dot", "einsum", "equal", "erf", "exp", "expand_dims", "expm1", "flip", "floor", "floor_divide",
    "fmod", "full", "gelu", "grad", "greater", "greater_equal", "group_count", "group_max",
    "group_mean", "group_min", "group_sum", "group_var", "histogram", "hypot", "invert", "isfinite",
    "isinf", "isnan", "jit", "layer_norm", "leaky_relu", "left_shift", "less", "less_equal", "load",
    "log", "log10", "log1p", "log2", "log_softmax", "logcumsumexp", "logical_and", "logical_not",
    "logical_or", "logical_xor", "logsumexp", "matmul", "max", "maximum", "mean", "median", "min",
    "minimum", "multiply", "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean",
    "nanmedian", "nanmin", "nanpercentile", "nanprod", "nanquantile", "nanstd", "nansum", "nanvar",
    "negative", "node", "not_equal", "ones", "ones_like", "pad", "partition", "percentile", "pool",
    "positive", "power", "prod", "quantile", "ravel", "reciprocal", "relu", "remainder", "reshape",
    "right_shift", "rint", "rms_norm", "round", "rsqrt", "scatter", "searchsorted", "sigmoid",
    "sign", "sin", "sinh", "sliding_window_view", "softmax", "softplus", "sort", "sqrt", "square",
    "squeeze", "stack", "std", "stop_gradient", "subtract", "sum", "swapaxes", "take",
    "take_along_axis", "tan", "tanh", "top_k", "transpose", "var", "where", "zeros", "zeros_like",
]
# fmt: on
