"""Between NumPy's dtypes and the C API's."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

DType = np.dtype[Any]

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)

# By the C API's numbers.
DTYPES: dict[int, DType] = {
    number: np.dtype(dtype)
    for number, dtype in enumerate(
        [*"? i1 i2 i4 i8 u1 u2 u4 u8 f2".split(), BFLOAT16, *"f4 f8 c8 c16".split()],
        start=1,
    )
}
_NUMBERS = {dtype: number for number, dtype in DTYPES.items()}


def number_of(dtype: DTypeLike) -> int:
    if np.dtype(dtype) not in _NUMBERS:
        raise TypeError(f"smelt has no dtype for {np.dtype(dtype)}")
    return _NUMBERS[np.dtype(dtype)]


def name_of(dtype: DTypeLike) -> str:
    """As the graph format spells it."""
    return DTYPES[number_of(dtype)].name


def working_dtype(dtype: DType) -> DType:
    """What a function of several steps computes in, so that only its result is rounded to half."""
    return np.dtype(np.float32) if dtype in (np.float16, BFLOAT16) else dtype


def as_readable(value: Any, is_output: bool = False) -> Any:
    """Some arrays mean more than their memory holds, and neither protocol passes that on."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        raise TypeError(f"smelt has no dtype for {value.dtype}; use its .astype(np.int64)")
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise TypeError(
            "the array has masked elements; use its .filled(value), or give the mask as an input"
        )
    if hasattr(value, "is_neg") and value.is_neg():
        raise TypeError("the tensor's negation is not in its memory yet; use its .resolve_neg()")
    # A PyTorch parameter shares its memory only once it is detached.
    return value.detach() if getattr(value, "requires_grad", False) and not is_output else value


def as_array(value: Any, wanted: int, is_output: bool) -> tuple[NDArray[Any], int]:
    """Serves the binding, for a value that it could not read by itself."""
    if is_output and not (isinstance(value, np.ndarray) and value.dtype.isnative):
        raise TypeError(f"`out` must hold arrays that can be written; found {type(value).__name__}")
    array = np.asarray(value)
    dtype = array.dtype.newbyteorder("=")
    number = number_of(dtype)
    if wanted and not hasattr(value, "dtype"):
        # Python's numbers have no dtype of their own, but none may lose a fraction.
        is_whole = DTYPES[wanted].kind in "biu"
        converted = np.asarray(value, DTYPES[wanted])
        if not is_whole or np.array_equal(converted, array):
            return converted, wanted
    return array.astype(dtype, copy=False), number
