"""Choosing a device, and arrays in a GPU's memory."""

import re
import warnings
from typing import Any

from . import _core
from ._dtypes import DTYPES

_LEGACY_STREAM = 1


def gpu_of(device: str) -> int | None:
    """The GPU's number, or None for the CPU."""
    if device == "auto":
        try:
            _core.check_gpu(0)
        except NotImplementedError as reason:
            warnings.warn(f"using the CPU: {reason}", RuntimeWarning, stacklevel=3)
            return None
        return 0
    # A torch.device prints as one of these.
    match = re.fullmatch(r"cpu|(cuda)(?::([0-9]{1,9}))?", str(device))
    if match is None:
        raise ValueError(f'expected the device "cpu", "cuda", "cuda:N" or "auto", found {device!r}')
    return int(match[2] or 0) if match[1] else None


def name_of(gpu: int | None) -> str:
    return "cpu" if gpu is None else f"cuda:{gpu}"


class GpuArray:
    """A result in a GPU's memory. `torch.from_dlpack` and its like take it without a copy."""

    def __init__(self, array: Any, memory: object, dtype: int, shape: tuple[int, ...]) -> None:
        self._array = array
        self._memory = memory
        self.dtype = DTYPES[dtype]
        self.shape = shape

    @property
    def device(self) -> str:
        return name_of(self.__dlpack_device__()[1])

    def __dlpack__(self, *, stream: Any = None, **options: Any) -> Any:
        # DLPack's None is the legacy default stream, and its -1 asks for no waiting.
        if stream != -1:
            _core.await_gpu_memory(self._memory, _LEGACY_STREAM if stream is None else stream)
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, index = self._array.__dlpack_device__()
        return kind, index

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("it is in a GPU's memory; give `out=` a NumPy array to get it on the host")

    def __repr__(self) -> str:
        return f"<smelt.GpuArray {self.dtype}{list(self.shape)} on {self.device}>"
