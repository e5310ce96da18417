"""Traced values, and how NumPy's operators and methods become graph ops."""

from __future__ import annotations

import copy
import inspect
import math
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from ._aliases import Region, Write, warn_in_place
from ._dtypes import BFLOAT16, DType, name_of, working_dtype
from ._refusals import refuse_function, refuse_value, truth_of
from ._trace import TraceError, current_trace, users_place

Axes = int | Sequence[int] | None

# What each of NumPy's ufuncs and functions does with traced values. A ufunc's method is listed as a
# pair, such as (np.add, "accumulate"), and one of SciPy's ufuncs by name. Other modules fill it.
IMPLEMENTATIONS: dict[object, Callable[..., Any]] = {}
# The implementations whose results may be views in NumPy, each with NumPy's own function.
VIEWS: dict[Callable[..., Any], Callable[..., Any]] = {}
# For some of those, whether NumPy makes a copy of these arguments after all.
COPIES: dict[Callable[..., Any], Callable[..., bool]] = {}

# Options of NumPy's functions that change no value when they are as here.
_IDLE_OPTIONS = {"out": (None,), "order": (None, "C", "K"), "subok": (False, True)}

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


def _method(function: Any) -> Callable[..., Tensor]:
    return lambda *arguments, **keywords: call(
        IMPLEMENTATIONS[function], function.__name__, arguments, keywords
    )


def _in_place(ufunc: np.ufunc) -> Binary:
    def update(x: Tensor, y: Any) -> Tensor:
        result = _apply_operator(ufunc, x, y)
        # NumPy's scalars never change either.
        if x.ndim > 0:
            if parameter := x.region.changed_parameter():
                warn_in_place(f"the caller's {parameter!r} stays as it is, unlike in NumPy")
            else:
                if result.dtype != x.dtype:
                    warn_in_place(f"the result is {result.dtype}, and in NumPy it stays {x.dtype}")
                result.made_by = Write(x.region, users_place(), is_assignment=False)
                x.region.writes.append(result.made_by)
        return result  # type: ignore[no-any-return]

    return update


def _refusal(use: str) -> Callable[..., NoReturn]:
    return lambda value, *_, **__: refuse_value(value, use)


def _is_idle(function: Callable[..., Any], key: str, value: Any) -> bool:
    if any(value is idle for idle in _IDLE_OPTIONS.get(key, ())):
        return value is None or key not in inspect.signature(function).parameters
    return key == "device"


def call(
    function: Callable[..., Any], name: str, arguments: Sequence[Any], keywords: dict[str, Any]
) -> Any:
    """Calls an implementation for the user, who knows it by `name`."""
    keywords = {key: value for key, value in keywords.items() if not _is_idle(function, key, value)}
    if "out" in keywords:
        return _call_into(function, name, arguments, keywords)
    try:
        result = function(*arguments, **keywords)
    except TypeError:
        try:
            inspect.signature(function).bind(*arguments, **keywords)
        except TypeError as error:
            raise TraceError(f"{name} in a traced function: {error}") from None
        raise
    if function is asarray_with_options:
        return result
    base = next((argument for argument in arguments[:2] if isinstance(argument, Tensor)), None)
    if (
        function not in VIEWS
        or base is None
        or (function in COPIES and COPIES[function](*arguments))
    ):
        return _with_own_memory(result)

    def view(stand_in: Any) -> Any:
        own = (stand_in if argument is base else argument for argument in arguments)
        return VIEWS[function](*own, **keywords)

    if isinstance(result, Tensor):
        result = result.as_view_of(base, view)
        if function is IMPLEMENTATIONS[operator.getitem] and result.ndim > 0:
            result.part_of = base, arguments[1]
        return result
    return type(result)(
        part.as_view_of(base, lambda stand_in, i=i: view(stand_in)[i])
        for i, part in enumerate(result)
    )


def _with_own_memory(result: Any) -> Any:
    """A composition may end in a view, or in its operand itself, where NumPy makes a copy."""
    if type(result) in (tuple, list):
        return type(result)(map(_with_own_memory, result))
    return result.with_own_memory() if isinstance(result, Tensor) else result


def _call_into(
    function: Callable[..., Any], name: str, arguments: Sequence[Any], keywords: dict[str, Any]
) -> Tensor:
    out = keywords.pop("out")
    out = out[0] if isinstance(out, tuple) else out
    if not isinstance(out, Tensor):
        raise TraceError(
            f"{name} cannot write a traced value into a NumPy array, as `out=` and `a += x` would. "
            "Write a = a + x, or make the array with smelt.zeros"
        )
    mask = keywords.pop("where", None) if hasattr(function, "ufunc") else None
    result = call(function, name, arguments, keywords)
    if not np.can_cast(common_dtype([result, out]), out.dtype, "same_kind"):
        raise TraceError(f"{name} gives {result.dtype}, which `out` of {out.dtype} cannot hold")
    out[...] = result if mask is None else IMPLEMENTATIONS[np.where](mask, result, out)
    return out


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

    __divmod__, __rdivmod__ = _operator(np.divmod), _reflected(np.divmod)

    __bool__, __index__, __array__ = truth_of, _refusal("index"), _refusal("array")
    __int__ = __float__ = __complex__ = item = tolist = _refusal("number")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        is_numpys = getattr(np, ufunc.__name__, None) is ufunc
        name = f"{'numpy' if is_numpys else 'scipy.special'}.{ufunc.__name__}"
        key: object = ufunc if is_numpys else ufunc.__name__
        if method != "__call__":
            name, key = f"{name}.{method}", (key, method)
        if key not in IMPLEMENTATIONS:
            refuse_function(name)
        return call(IMPLEMENTATIONS[key], name, inputs, keywords)

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        name = f"{function.__module__}.{function.__name__}"
        if function not in IMPLEMENTATIONS:
            refuse_function(name)
        return call(IMPLEMENTATIONS[function], name, arguments, keywords)

    @classmethod
    def __torch_function__(cls, function: Any, *_: Any, **__: Any) -> NoReturn:
        # An operator takes this TypeError as its cue to try the reflected one.
        refuse_function(f"torch.{function.__name__}")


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
        self._shape = tuple(Size(size) if isinstance(size, str) else size for size in sizes)
        #: Its memory in NumPy's terms, and how many of the writes there it has taken account of.
        self.region = Region.new(self.shape)
        self.writes_seen = 0
        #: If it is the result of an operator such as +=, the write that NumPy would have made.
        self.made_by: Write | None = None
        #: If it is a view by an index: of which tensor, and by which.
        self.part_of: tuple[Tensor, Any] | None = None

    @property
    def shape(self) -> tuple[Any, ...]:
        return self._shape

    @shape.setter
    def shape(self, _: Any) -> None:
        raise TraceError("a traced value's shape cannot be assigned to. Write x = x.reshape(...)")

    def with_own_memory(self) -> Tensor:
        twin = copy.copy(asarray(self))
        twin.region, twin.writes_seen, twin.made_by = Region.new(self.shape), 0, None
        twin.part_of = None
        return twin

    def as_view_of(self, base: Tensor, view: Callable[[Any], Any]) -> Tensor:
        twin = self.with_own_memory()
        if self.ndim > 0:
            twin.region, twin.writes_seen = base.region.view(view), len(base.region.writes)
        return twin

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        return sys.modules["smelt"]

    def to_device(self, device: Any, /, *, stream: Any = None) -> Tensor:
        return self

    # `jit` decides where all of a graph runs.
    device = None

    @property
    def at(self) -> Any:
        """`x.at[key].set(v)` is a copy of x with that part set. So are `add`, `min` and `max`."""
        return IMPLEMENTATIONS["at"](self)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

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
        return self._component("real") if self.dtype.kind == "c" else self

    @property
    def imag(self) -> Tensor:
        return self._component("imag") if self.dtype.kind == "c" else _method(np.zeros_like)(self)

    def _component(self, op: str) -> Tensor:
        return node(op, self).as_view_of(self, lambda stand_in: stand_in)

    def conj(self) -> Tensor:
        return _method(np.conjugate)(self) if self.dtype.kind == "c" else self

    def copy(self, order: str = "C") -> Tensor:
        """A new variable for `grad`. The compiler drops it once the gradients are known."""
        name = current_trace().add_copy(asarray(self).name, name_of(self.dtype))
        return Tensor(name, self.is_weak)

    def astype(self, dtype: DTypeLike, order: str = "K", *, copy: bool = True) -> Tensor:
        if self.dtype == dtype and not self.is_weak:
            return self.copy() if copy else self
        return node("cast", self, dtype=name_of(dtype))

    def reshape(self, *shape: Any, **options: Any) -> Tensor:
        return _method(np.reshape)(self, shape[0] if len(shape) == 1 else shape, **options)

    def flatten(self, order: str = "C") -> Tensor:
        return self.ravel(order).with_own_memory()

    def transpose(self, *axes: Any) -> Tensor:
        return _method(np.transpose)(self, axes[0] if len(axes) == 1 else axes or None)

    sum, prod, mean = _method(np.sum), _method(np.prod), _method(np.mean)
    var, std = _method(np.var), _method(np.std)
    min, max = _method(np.min), _method(np.max)
    all, any = _method(np.all), _method(np.any)
    argmin, argmax = _method(np.argmin), _method(np.argmax)
    squeeze, swapaxes = _method(np.squeeze), _method(np.swapaxes)
    ravel, repeat = _method(np.ravel), _method(np.repeat)
    diagonal, trace, nonzero = _method(np.diagonal), _method(np.trace), np.nonzero
    conjugate = conj
    clip, take, dot = _method(np.clip), _method(np.take), _method(np.dot)
    round = _method(np.round)
    __round__ = round
    cumsum, cumprod = _method(np.cumsum), _method(np.cumprod)
    argsort, argpartition = _method(np.argsort), _method(np.argpartition)
    searchsorted = _method(np.searchsorted)
    __getitem__ = _method(operator.getitem)

    __iadd__, __isub__ = _in_place(np.add), _in_place(np.subtract)
    __imul__, __itruediv__ = _in_place(np.multiply), _in_place(np.divide)
    __ifloordiv__, __imod__ = _in_place(np.floor_divide), _in_place(np.remainder)
    __ipow__, __imatmul__ = _in_place(np.power), _in_place(np.matmul)
    __iand__, __ior__ = _in_place(np.bitwise_and), _in_place(np.bitwise_or)
    __ixor__ = _in_place(np.bitwise_xor)
    __ilshift__, __irshift__ = _in_place(np.left_shift), _in_place(np.right_shift)

    def __setitem__(self, key: Any, value: Any) -> None:
        """From here on, this object stands for the changed array."""
        if parameter := self.region.changed_parameter():
            raise TraceError(
                f"the argument {parameter!r} cannot be changed in place. Write "
                "x = x.at[i].set(v), or first x = x.copy(), and return the result"
            )
        writes = self.region.writes
        # x[i] += v has just updated a view, and this completes that.
        if writes and writes[-1] is getattr(value, "made_by", None):
            if self.writes_seen < len(writes):
                writes.pop()
        changes = [(self, self.at[key].set(value))]
        while part_of := changes[-1][0].part_of:
            whole, place = part_of
            changes.append((whole, whole.at[place].set(changes[-1][1])))
        writes.append(Write(self.region, users_place(), is_assignment=True))
        for tensor, changed in changes:
            tensor.name, tensor.is_weak, tensor.writes_seen = changed.name, False, len(writes)

    def fill(self, value: Any) -> None:
        self[...] = value

    def sort(self, axis: int = -1, **options: Any) -> None:
        self[...] = _method(np.sort)(self, axis, **options)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a scalar has no length")
        if isinstance(self.shape[0], Size):
            refuse_value(self.shape[0], "length")
        return int(self.shape[0])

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


def is_at_most_one(size: Any) -> bool:
    """Whether it is a symbolic size that can only be 0 or 1, such as that of `x[:1]`."""
    if not isinstance(size, Size) or size.expression.isidentifier():
        return False
    (bound,) = node("broadcast_to", False, shape=[f"max({size.expression}, 1)"]).shape
    return isinstance(bound, int) and bound == 1


def _value_of(expression: str) -> Tensor:
    def length(size: str) -> Tensor:
        return node("dim", node("broadcast_to", False, shape=[size]), axis=0)

    if "-" not in expression:
        return length(expression)
    # No tensor can have a negative length.
    return length(f"max({expression}, 0)") - length(f"max(0 - ({expression}), 0)")


def asarray(value: Any, dtype: DTypeLike | None = None) -> Tensor:
    trace = current_trace()
    if isinstance(value, Size):
        value = _value_of(value.expression)
    if isinstance(value, Tensor):
        if value._trace is not trace:
            raise TraceError(f"{value!r} belongs to another trace")
        if (seen := value.writes_seen) < len(value.region.writes):
            value.writes_seen = len(value.region.writes)
            value.region.check_reading(seen, value)
        return value if dtype is None else value.astype(dtype, copy=False)
    if holds_traced(value):
        return asarray(IMPLEMENTATIONS[np.stack]([as_strong(part) for part in value]), dtype)
    return asarray(Tensor(trace.add_constant(value, dtype)), dtype)


def holds_traced(value: Any) -> bool:
    return isinstance(value, list | tuple) and any(
        isinstance(part, Traced) or holds_traced(part) for part in value
    )


def asarray_with_options(
    value: Any, dtype: DTypeLike | None = None, *, copy: bool | None = None
) -> Tensor:
    """`value` as a traced value. An array or a number becomes a constant of the graph."""
    tensor = asarray(value, dtype)
    return tensor.copy() if copy else tensor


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
