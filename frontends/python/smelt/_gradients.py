"""Gradients, and the check that a variable is the value that it seems to be.

The graph's `grad` goes by node, and gives zeros for one that y was not computed from. In Python an
expression that is written twice makes two nodes, so those zeros would often be a silent mistake.
"""

from collections.abc import Sequence
from typing import Any, overload

from ._footprint import Footprint
from ._tensor import Tensor, as_weak_as, asarray, node
from ._trace import Trace, TraceError, current_trace


def _sources(trace: Trace, name: str) -> set[str]:
    """The value, and all that it was computed from."""
    found, pending = {name}, [name]
    while pending:
        if (step := trace.steps.get(pending.pop())) is not None:
            new = set(step.operands) - found
            found |= new
            pending += new
    return found


def _position(trace: Trace, name: str) -> int:
    return trace.steps[name].position if name in trace.steps else -1


def _original(trace: Trace, x: str, y: str, used: set[str]) -> str | None:
    """The value in `used` for which x is only another name, as in grad(f(x[:]), x[:])."""
    # A copy that is older than y is a variable of its own, which y could have used.
    while x in trace.copies and _position(trace, x) > _position(trace, y):
        (x,) = trace.steps[x].operands
    if x not in used:
        return None
    # If y uses both the value and a copy of it, either may be meant.
    users = {name for name in used & trace.steps.keys() if x in trace.steps[name].operands}
    return x if users <= trace.copies or users.isdisjoint(trace.copies) else None


def _is_tied(trace: Trace, x: str, used: set[str], footprint: Footprint) -> bool:
    """Whether x comes from values in `used`, with no float array of its own to change it.

    2 * a is tied to a. The branch a @ weights is not, if `weights` is an unused parameter. Nor
    is a[1] if y reads only a[0], or a parameter that a gradient has updated.
    """
    tied, free = set(used), set[str]()
    for name in sorted(_sources(trace, x) - used, key=lambda name: _position(trace, name)):
        if (step := trace.steps.get(name)) is None:
            if name not in trace.arrays and _is_float(name) and Tensor(name).ndim > 0:
                free.add(name)
            continue
        if step.op == "grad" or footprint.misses(name):
            if _is_float(name):
                free.add(name)
            continue
        is_free = _is_float(name) and not free.isdisjoint(step.operands)
        # One free part leaves the other parts of a concatenation as they were.
        if not tied.isdisjoint(step.operands) and (not is_free or step.op == "concat"):
            tied.add(name)
        elif is_free:
            free.add(name)
    return x in tied


def _is_float(name: str) -> bool:
    return Tensor(name).dtype.kind not in "biu"


def _variable(trace: Trace, x: Tensor, y: Tensor, used: set[str], footprint: Footprint) -> Tensor:
    if x.name in used or not _is_tied(trace, x.name, used, footprint):
        return x
    if (original := _original(trace, x.name, y.name, used)) is not None:
        return Tensor(original)
    raise TraceError(
        f"y was not computed from the variable {x!r}, but only from what that was made of. "
        "An expression gives a new value each time it is written, so give it a name, as in "
        "v = x[:2]; grad(f(v), v). Or take the gradient by the parameter, as in grad(y, x)[:2]"
    )


def _checked(variables: Sequence[Any], y: Tensor) -> Sequence[Tensor]:
    """The nodes to differentiate by."""
    trace = current_trace()
    if not all(isinstance(variable, Tensor) for variable in variables):
        raise TypeError("a gradient's variable must be a traced value, such as a parameter")
    # Parameters need no search, and a Jacobian asks for many gradients by them.
    if not any(variable.name in trace.steps for variable in variables):
        return variables
    used = _sources(trace, y.name)
    footprint = Footprint(trace, y.name, used)
    return [_variable(trace, asarray(variable), y, used, footprint) for variable in variables]


@overload
def grad(y: Tensor, x: Tensor, dy: Any = None) -> Tensor: ...
@overload
def grad(y: Tensor, x: Sequence[Tensor], dy: Any = None) -> tuple[Tensor, ...]: ...
def grad(y: Tensor, x: Tensor | Sequence[Tensor], dy: Any = None) -> Tensor | tuple[Tensor, ...]:
    """The gradient of sum(y * dy) by x, or by several, which share one backward pass.

    x is a parameter, or a value that y was computed from.
    """
    if callable(y):
        raise TypeError(
            "grad takes a traced value and not a function: write grad(f(x), x) under smelt.jit"
        )
    y = asarray(y)
    seed = [] if dy is None else [asarray(dy, y.dtype)]
    variables = x if isinstance(x, list | tuple) else [x]
    gradients = tuple(node("grad", y, variable, *seed) for variable in _checked(variables, y))
    return gradients[0] if isinstance(x, Tensor) else gradients


def stop_gradient(x: Any) -> Tensor:
    return as_weak_as(node("stop_gradient", x), x)
