"""What the array API standard asks for besides functions of arrays: dtypes and their rules."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy import (
    bool,
    complex64,
    complex128,
    e,
    float16,
    float32,
    float64,
    inf,
    int8,
    int16,
    int32,
    int64,
    nan,
    newaxis,
    pi,
    uint8,
    uint16,
    uint32,
    uint64,
)  # fmt: skip

from ._dtypes import BFLOAT16, DType
from ._tensor import IMPLEMENTATIONS, Size, Tensor, common_dtype, is_number, promotion_type

__all__ = [
    "__array_api_version__", "__array_namespace_info__", "bfloat16", "bool", "broadcast_shapes",
    "can_cast", "complex64", "complex128", "e", "finfo", "float16", "float32", "float64", "iinfo",
    "inf", "int8", "int16", "int32", "int64", "isdtype", "nan", "newaxis", "pi", "result_type",
    "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip

__array_api_version__ = "2025.12"

bfloat16 = ml_dtypes.bfloat16

# The standard's names for functions that NumPy knows by others too.
SYNONYMS = {
    "abs": "absolute", "acos": "arccos", "acosh": "arccosh", "around": "round", "asin": "arcsin",
    "asinh": "arcsinh", "atan": "arctan", "atan2": "arctan2", "atanh": "arctanh",
    "bitwise_invert": "invert", "bitwise_left_shift": "left_shift",
    "bitwise_right_shift": "right_shift", "concat": "concatenate", "conjugate": "conj",
    "fix": "trunc", "mod": "remainder", "permute_dims": "transpose", "pow": "power",
    "true_divide": "divide",
}  # fmt: skip


def _dtype_of(value: Any) -> DType:
    return np.dtype(value.dtype if isinstance(value, Tensor | np.ndarray | np.generic) else value)


def result_type(*arrays_and_dtypes: Any) -> DType:
    return common_dtype(
        [each if is_number(each) else np.zeros((), _dtype_of(each)) for each in arrays_and_dtypes]
    )


def can_cast(from_: Any, to: Any, casting: Any = "safe") -> Any:
    return np.can_cast(_dtype_of(from_), to, casting)


def finfo(type: Any) -> Any:
    return ml_dtypes.finfo(_dtype_of(type))


def iinfo(type: Any) -> Any:
    return np.iinfo(_dtype_of(type))


def isdtype(dtype: Any, kind: Any) -> Any:
    if dtype == BFLOAT16:
        kinds = kind if isinstance(kind, tuple) else (kind,)
        return any(
            each in ("real floating", "numeric") if isinstance(each, str) else each == BFLOAT16
            for each in kinds
        )
    return np.isdtype(dtype, kind)


def broadcast_shapes(*shapes: Any) -> tuple[Any, ...]:
    rank = max(map(len, shapes), default=0)
    common = []
    for sizes in zip(*((1,) * (rank - len(shape)) + tuple(shape) for shape in shapes), strict=True):
        (fixed,) = np.broadcast_shapes(1, *(size for size in sizes if not isinstance(size, Size)))
        symbols = [size for size in sizes if isinstance(size, Size)]
        common.append(symbols[0] if symbols and fixed == 1 else fixed)
    return tuple(common)


class __array_namespace_info__:
    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": False, "data-dependent shapes": False, "max dimensions": 32}

    def default_device(self) -> None:
        return Tensor.device

    def devices(self) -> tuple[None]:
        return (Tensor.device,)

    def default_dtypes(self, *, device: Any = None) -> Any:
        return np.__array_namespace_info__().default_dtypes()

    def dtypes(self, *, device: Any = None, kind: Any = None) -> Any:
        return np.__array_namespace_info__().dtypes(kind=kind)


def _is_complex(x: Any) -> Any:
    return np.dtype(promotion_type(x)).kind == "c"


_FACTS: dict[object, Any] = {
    np.result_type: result_type,
    np.can_cast: can_cast,
    np.shape: lambda a: getattr(a, "shape", ()),
    np.ndim: lambda a: getattr(a, "ndim", 0),
    np.size: lambda a, axis=None: a.size if axis is None else a.shape[axis],
    np.iscomplexobj: _is_complex,
    np.isrealobj: lambda x: not _is_complex(x),
}
IMPLEMENTATIONS.update(_FACTS)
