"""For each op of the graph, the same work on a batch: a first axis that some operands gain."""

import math
import string
from collections.abc import Callable
from typing import Any, NamedTuple

from ._arranging import moveaxis
from ._sources import arange
from ._tensor import Tensor, node
from ._trace import TraceError
from ._views import broadcast_to, reshape


class Operand(NamedTuple):
    value: Tensor
    is_batched: bool

    @property
    def shape(self) -> tuple[Any, ...]:
        """Of one example."""
        return self.value.shape[1:] if self.is_batched else self.value.shape

    def with_rank(self, rank: int) -> Tensor:
        """Broadcasting then keeps the batch apart from the axes of an example."""
        if not self.is_batched:
            return self.value
        return reshape(
            self.value, [self.value.shape[0], *[1] * (rank - len(self.shape)), *self.shape]
        )

    def batched(self, size: Any) -> Tensor:
        return self.value if self.is_batched else broadcast_to(self.value, [size, *self.shape])


class Step(NamedTuple):
    op: str
    operands: list[Operand]
    attributes: dict[str, Any]
    # Of the batch, and of one example's result.
    size: Any
    shape: tuple[Any, ...]

    @property
    def rank(self) -> int:
        return len(self.operands[0].shape)

    def again(self, *operands: Any, **changes: Any) -> Tensor:
        return node(self.op, *operands, **self.attributes | changes)

    def all_batched(self) -> list[Tensor]:
        return [operand.batched(self.size) for operand in self.operands]

    def aligned(self) -> list[Tensor]:
        """The first operand has the batch, and the others broadcast to it."""
        rank = max(len(operand.shape) for operand in self.operands)
        first = Operand(self.operands[0].batched(self.size), True)
        return [operand.with_rank(rank) for operand in (first, *self.operands[1:])]

    def axis(self, default: int) -> int:
        return int(self.attributes.get("axis", default)) % max(self.rank, 1) + 1

    def axes(self) -> list[int]:
        axes = self.attributes.get("axes", range(self.rank))
        return [axis % self.rank + 1 for axis in ([axes] if isinstance(axes, int) else axes)]


def _elementwise(step: Step) -> Tensor:
    return step.again(*(operand.with_rank(len(step.shape)) for operand in step.operands))


def _reshape(step: Step) -> Tensor:
    return reshape(step.operands[0].value, [step.size, *step.shape])


def _arg_extreme(step: Step) -> Tensor:
    if "axis" in step.attributes:
        return step.again(*step.aligned(), axis=step.axis(0))
    shape = step.operands[0].shape
    flat = (
        reshape(broadcast_to(x, [step.size, *shape]), [step.size, math.prod(shape)])
        for x in step.aligned()
    )
    return reshape(step.again(*flat, axis=1), [step.size, *step.shape])


def _sliding(step: Step) -> Tensor:
    # Without `axes` they are the last ones, as many as the lists are long.
    if "axes" in step.attributes:
        return step.again(step.operands[0].value, axes=step.axes())
    return step.again(step.operands[0].value)


def _matmul(step: Step) -> Tensor:
    a, b = step.operands
    if len(a.shape) == 1 and not b.is_batched and len(b.shape) <= 2:
        return node("matmul", a.value, b.value)
    if len(b.shape) == 1 and not a.is_batched and len(a.shape) == 2:
        return node("matmul", b.value, a.value.T)
    a = a._replace(value=a.value[..., None, :]) if len(a.shape) == 1 else a
    b = b._replace(value=b.value[..., None]) if len(b.shape) == 1 else b
    rank = max(len(a.shape), len(b.shape))
    return reshape(node("matmul", a.with_rank(rank), b.with_rank(rank)), [step.size, *step.shape])


def _einsum(step: Step) -> Tensor:
    equation = step.attributes["equation"].replace(" ", "")
    given, arrow, result = equation.partition("->")
    if not arrow:
        once = sorted(own for own in given if own.isalpha() and given.count(own) == 1)
        result = ("..." if "..." in given else "") + "".join(once)
    batch = next(letter for letter in string.ascii_letters if letter not in equation)
    terms = (
        batch * own.is_batched + term
        for own, term in zip(step.operands, given.split(","), strict=True)
    )
    return step.again(
        *(own.value for own in step.operands), equation=f"{','.join(terms)}->{batch}{result}"
    )


def _gather(step: Step) -> Tensor:
    data, *indices = step.operands
    axis = step.axis(0) - 1
    if not any(each.is_batched for each in indices):
        return step.again(data.value, *(each.value for each in indices), axis=axis + 1)
    rank = max(len(each.shape) for each in indices)
    places = [each.with_rank(rank) for each in indices]
    if not data.is_batched:
        return moveaxis(step.again(data.value, *places, axis=axis), axis, 0)
    examples = reshape(arange(step.size), [step.size, *[1] * rank])
    beside = moveaxis(data.value, 0, axis)
    return moveaxis(node("gather_points", beside, examples, *places, axis=axis), axis, 0)


def _grouped(step: Step) -> Tensor:
    x, labels, *mask = step.operands
    if len(labels.shape) < step.rank:
        if labels.is_batched:
            line = [
                labels.shape[0] if own == step.axis(0) else 1 for own in range(1, step.rank + 1)
            ]
            labels = labels._replace(value=reshape(labels.value, [step.size, *line]))
    elif not labels.is_batched and step.rank > 1:
        labels = labels._replace(value=labels.value[None])
    masks = (each.with_rank(step.rank) for each in mask)
    return step.again(x.batched(step.size), labels.value, *masks, axis=step.axis(0))


def _searchsorted(step: Step) -> Tensor:
    line, x = step.operands
    if not line.is_batched and len(line.shape) == 1:
        return step.again(line.value, x.value)
    lines, wanted = step.all_batched()
    if len(line.shape) == 1:
        wanted = reshape(wanted, [step.size, math.prod(x.shape)])
    return reshape(step.again(lines, wanted), [step.size, *step.shape])


def _convolution(step: Step) -> Tensor:
    x, weights = step.operands
    if not weights.is_batched:
        images = reshape(x.value, [step.size * x.shape[0], *x.shape[1:]])
        return reshape(step.again(images, weights.value), [step.size, *step.shape])
    # Each example's channels become groups of their own.
    images = moveaxis(x.batched(step.size), 0, 1)
    images = reshape(images, [x.shape[0], step.size * x.shape[1], *x.shape[2:]])
    filters = reshape(weights.value, [step.size * weights.shape[0], *weights.shape[1:]])
    result = step.again(images, filters, groups=step.size * step.attributes.get("groups", 1))
    return moveaxis(reshape(result, [step.shape[0], step.size, *step.shape[1:]]), 1, 0)


def _transpose(step: Step) -> Tensor:
    order = step.attributes.get("perm", range(step.rank)[::-1])
    return step.again(step.operands[0].value, perm=[0, *(axis % step.rank + 1 for axis in order)])


def _grad(step: Step) -> Tensor:
    y, x, *seed = step.operands
    seeds = (each.with_rank(len(y.shape)) for each in seed)
    return node("grad", y.batched(step.size), x.value, *seeds)


def _refuse(step: Step) -> Tensor:
    raise TraceError(f"smelt.vmap cannot batch the op {step.op!r}")


Rule = Callable[[Step], Tensor]

_RULES: dict[str, Rule] = {
    op: rule
    for ops, rule in {
        "reshape squeeze unsqueeze": _reshape,
        "transpose": _transpose,
        "broadcast_to stretch": lambda s: node(
            s.op, s.operands[0].with_rank(len(s.shape)), shape=[s.size, *s.shape]
        ),
        "argmax argmin": _arg_extreme,
        "reduce median quantile": lambda s: s.again(*s.aligned(), axes=s.axes()),
        "scan sort argsort top_k arg_top_k softmax log_softmax layer_norm rms_norm":
            lambda s: s.again(*s.aligned(), axis=s.axis(-1)),
        "slice concat take_along_axis": lambda s: s.again(*s.all_batched(), axis=s.axis(0)),
        "scatter": lambda s: s.again(
            *s.all_batched()[:2], s.operands[2].with_rank(s.rank), axis=s.axis(0)
        ),
        "dim": lambda s: broadcast_to(s.again(s.operands[0].value, axis=s.axis(0)), [s.size]),
        "pad window pool": _sliding,
        "matmul dot": _matmul,
        "einsum": _einsum,
        "gather gather_points": _gather,
        "group": _grouped,
        "searchsorted": _searchsorted,
        "convolution": _convolution,
        "grad": _grad,
        "histogram reduce_grad": _refuse,
    }.items()
    for op in ops.split()
}  # fmt: skip


def batched(step: Step) -> Tensor:
    """A rule serves a family too, as that of `reduce` does `reduce_sum`."""
    family = step.op.partition("_")[0]
    return _RULES.get(step.op, _RULES.get(family, _elementwise))(step)
