"""Traced values, and how NumPy's operators and methods become graph ops."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from ._dtypes import BFLOAT16, DType, name_of, working_dtype
from ._trace import TraceError, current_trace, refuse_value

Axes = int | Sequence[int] | None

# What each of NumPy's ufuncs and functions does with traced values. A ufunc's method is listed as a
# pair, such as (np.add, "accumulate"). Other modules fill it.
IMPLEMENTATIONS: dict[object, Callable[..., Any]] = {}

Binary = Callable[[Any, Any], "Tensor"]

# Their result on two bools is 0 or 1 in Python too.
_CLOSED_ON_BOOLS = (np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.multiply)


def _apply_operator(ufunc: np.ufunc, *operands: Any) -> Any:
    """Between Python's numbers alone an operator is Python's: True + True is 2, 2 ** -1 is 0.5."""
    if ufunc not in _CLOSED_ON_BOOLS and all(map(is_number, operands)):
        operands = tuple(map(_bool_as_int, operands))
        if ufunc is np.power and isinstance(operands[1], int) and operands[1] < 0:
            operands = operands[0], float(operands[1])
    return IMPLEMENTATIONS[ufunc](*operands)


def _bool_as_int(number: Any) -> Any:
    if isinstance(number, Tensor) and number.dtype.kind == "b":
        return as_weak_as(number.astype(np.int64), number)
    return int(number) if isinstance(number, bool) else number


def _operator(ufunc: np.ufunc) -> Callable[..., Tensor]:
    return lambda *operands: _apply_operator(ufunc, *operands)


def _reflected(ufunc: np.ufunc) -> Binary:
    return lambda a, b: _apply_operator(ufunc, b, a)


def _method(function: object) -> Callable[..., Tensor]:
    return lambda *arguments, **keywords: IMPLEMENTATIONS[function](*arguments, **keywords)


class Traced:
    """The operators that tensors and symbolic sizes share."""

    __add__, __radd__ = _operator(np.add), _reflected(np.add)
    __sub__, __rsub__ = _operator(np.subtract), _reflected(np.subtract)
    __mul__, __rmul__ = _operator(np.multiply), _reflected(np.multiply)
    __truediv__, __rtruediv__ = _operator(np.divide), _reflected(np.divide)
    __floordiv__, __rfloordiv__ = _operator(np.floor_divide), _reflected(np.floor_divide)
    __mod__, __rmod__ = _operator(np.remainder), _reflected(np.remainder)
    __pow__, __rpow__ = _operator(np.power), _reflected(np.power)
    __matmul__, __rmatmul__ = _operator(np.matmul), _reflected(np.matmul)
    __and__, __rand__ = _operator(np.bitwise_and), _reflected(np.bitwise_and)
    __or__, __ror__ = _operator(np.bitwise_or), _reflected(np.bitwise_or)
    __xor__, __rxor__ = _operator(np.bitwise_xor), _reflected(np.bitwise_xor)
    __lshift__, __rlshift__ = _operator(np.left_shift), _reflected(np.left_shift)
    __rshift__, __rrshift__ = _operator(np.right_shift), _reflected(np.right_shift)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)
    __eq__, __ne__ = _operator(np.equal), _operator(np.not_equal)  # type: ignore[assignment]
    __neg__, __pos__ = _operator(np.negative), _operator(np.positive)
    __abs__, __invert__ = _operator(np.absolute), _method(np.invert)
    __hash__ = object.__hash__

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        refuse_value(repr(self))

    __bool__ = __int__ = __index__ = __float__ = __complex__ = __array__ = item = tolist = _refuse

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        if (ufunc, method) in IMPLEMENTATIONS:
            return IMPLEMENTATIONS[ufunc, method](*inputs, **keywords)
        if method != "__call__":
            raise TraceError(f"smelt cannot trace numpy.{ufunc.__name__}.{method}")
        if keywords:
            raise TraceError(f"smelt can trace only plain calls of numpy.{ufunc.__name__}")
        return self.__array_function__(ufunc, (), inputs, {})

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        if function not in IMPLEMENTATIONS:
            raise TraceError(f"smelt cannot trace numpy.{function.__name__}")
        return IMPLEMENTATIONS[function](*arguments, **keywords)


class Size(Traced):
    """A symbolic size. It stays one under + - * // with whole numbers, and can stand in a shape."""

    # Each gives a size or a tensor, by the other operand.
    __add__: Any
    __sub__: Any
    __mul__: Any
    __rmul__: Any
    __floordiv__: Any

    def __init__(self, expression: str) -> None:
        self.expression = expression

    def __neg__(self) -> Any:
        return 0 - self

    def __eq__(self, other: object) -> Any:
        return (isinstance(other, Size) and other.expression == self.expression) or np.equal(
            self, other
        )  # type: ignore[call-overload]

    def __ne__(self, other: object) -> Any:
        return (self == other) is not True and np.not_equal(self, other)  # type: ignore[call-overload]

    def __hash__(self) -> int:
        return hash(self.expression)

    def __repr__(self) -> str:
        return f"<symbolic size {self.expression}>"


class Tensor(Traced):
    """Stands for an array while a function is traced: a dtype and a shape, but no elements."""

    def __init__(self, name: str, is_weak: bool = False) -> None:
        self._trace = current_trace()
        self.name = name
        # As with Python's numbers, the other operand then decides the dtype.
        self.is_weak = is_weak
        _, self.dtype, sizes = self._trace.graph.describe(name)
        self.shape: tuple[Any, ...] = tuple(
            Size(size) if isinstance(size, str) else size for size in sizes
        )

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Any:
        return math.prod(self.shape)

    @property
    def T(self) -> Tensor:
        return self.transpose()

    @property
    def mT(self) -> Tensor:
        return self.swapaxes(-1, -2)

    @property
    def real(self) -> Tensor:
        return node("real", self) if self.dtype.kind == "c" else self

    @property
    def imag(self) -> Tensor:
        return node("imag", self) if self.dtype.kind == "c" else _method(np.zeros_like)(self)

    def conj(self) -> Tensor:
        return _method(np.conjugate)(self) if self.dtype.kind == "c" else self

    def copy(self) -> Tensor:
        """A new variable for `grad`. The compiler drops it once the gradients are known."""
        name = current_trace().add_copy(asarray(self).name, name_of(self.dtype))
        return Tensor(name, self.is_weak)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Tensor:
        if self.dtype == dtype and not self.is_weak:
            return self.copy() if copy else self
        return node("cast", self, dtype=name_of(dtype))

    def reshape(self, *shape: Any) -> Tensor:
        return _method(np.reshape)(self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> Tensor:
        return _method(np.transpose)(self, axes[0] if len(axes) == 1 else axes or None)

    sum, prod, mean = _method(np.sum), _method(np.prod), _method(np.mean)
    var, std = _method(np.var), _method(np.std)
    min, max = _method(np.min), _method(np.max)
    all, any = _method(np.all), _method(np.any)
    argmin, argmax = _method(np.argmin), _method(np.argmax)
    squeeze, swapaxes = _method(np.squeeze), _method(np.swapaxes)
    ravel = flatten = _method(np.ravel)
    clip, take, dot = _method(np.clip), _method(np.take), _method(np.dot)
    round = _method(np.round)
    cumsum, cumprod = _method(np.cumsum), _method(np.cumprod)
    argsort, argpartition = _method(np.argsort), _method(np.argpartition)
    searchsorted = _method(np.searchsorted)
    __getitem__ = _method(operator.getitem)

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise TraceError(
            "a traced value cannot be changed in place; build a new one with smelt.where"
        )

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a scalar has no length")
        return operator.index(self.shape[0])

    def __iter__(self) -> Iterator[Tensor]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        sizes = ", ".join(str(getattr(size, "expression", size)) for size in self.shape)
        return f"<traced {self.dtype}[{sizes}]>"


def node(op: str, *operands: Any, **attributes: Any) -> Tensor:
    """Adds any op of the graph format. The operands' dtypes are left as they are."""
    trace = current_trace()
    names = [asarray(operand).name for operand in operands]
    name = trace.new_name(op)
    trace.add_node(name, op, names, attributes)
    return Tensor(name)


def _value_of(expression: str) -> Tensor:
    def length(size: str) -> Tensor:
        return node("dim", node("broadcast_to", False, shape=[size]), axis=0)

    if "-" not in expression:
        return length(expression)
    # No tensor can have a negative length.
    return length(f"max({expression}, 0)") - length(f"max(0 - ({expression}), 0)")


def asarray(value: Any, dtype: DTypeLike | None = None) -> Tensor:
    """`value` as a traced value. An array or a number becomes a constant of the graph."""
    trace = current_trace()
    if isinstance(value, Size):
        value = _value_of(value.expression)
    if isinstance(value, Tensor):
        if value._trace is not trace:
            raise TraceError(f"{value!r} belongs to another trace")
        return value if dtype is None else value.astype(dtype, copy=False)
    return asarray(Tensor(trace.add_constant(value, dtype)), dtype)


def as_strong(value: Any) -> Tensor:
    """As numpy.asarray, which gives a Python number a dtype of its own."""
    tensor = asarray(value)
    return asarray(tensor, tensor.dtype)


def is_number(value: Any) -> bool:
    """Whether it is, or stands for, one of Python's own numbers."""
    if isinstance(value, Tensor):
        return value.is_weak
    return isinstance(value, Size) or type(value) in (bool, int, float, complex)


def promotion_type(value: Any) -> DType | type:
    """A dtype, or the type of a Python number that takes the dtype of its partner."""
    if isinstance(value, Size):
        return int
    if type(value) in (int, float, complex):
        return type(value)
    if isinstance(value, Tensor) and value.is_weak:
        return {"i": int, "f": float, "c": complex}.get(value.dtype.kind, value.dtype)
    return value.dtype if isinstance(value, Tensor) else np.asarray(value).dtype


def lift(values: Sequence[Any]) -> list[Any]:
    """Makes constants of the arrays among `values`. Numbers wait for their dtype."""
    return [
        value if isinstance(value, Traced | int | float | complex | np.generic) else asarray(value)
        for value in values
    ]


def common_dtype(lifted: Sequence[Any]) -> DType:
    """By NumPy's rules, for all of them at once: two at a time may give another."""
    types = [promotion_type(value) for value in lifted]
    dtypes = [each for each in types if not isinstance(each, type)]
    numbers = [each() for each in types if isinstance(each, type)]
    # NumPy does not know that bfloat16 is a float: it widens it beside Python's, and finds no
    # dtype for it and most others.
    if BFLOAT16 in dtypes:
        if complex not in map(type, numbers) and all(np.can_cast(d, BFLOAT16) for d in dtypes):
            return BFLOAT16
        dtypes = [working_dtype(dtype) for dtype in dtypes]
    return np.result_type(*dtypes, *numbers)


def promote(*values: Any) -> list[Tensor]:
    """In their common dtype."""
    lifted = lift(values)
    dtype = common_dtype(lifted)
    return [asarray(value, dtype) for value in lifted]


def as_weak_as(result: Tensor, *operands: Any) -> Tensor:
    """A function of Python's numbers alone is still such a number."""
    return Tensor(result.name, is_weak=True) if all(map(is_number, operands)) else result
