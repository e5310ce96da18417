"""Gradients, and the check that a variable is the value that it seems to be.

The graph's `grad` goes by node, and gives zeros for one that y was not computed from. In Python an
expression that is written twice makes two nodes, so those zeros would often be a silent mistake.
"""

from collections.abc import Callable, Sequence
from typing import Any, overload

from ._arguments import signature_of
from ._footprint import Footprint
from ._jit import Function, derived
from ._tensor import Tensor, as_weak_as, asarray, node
from ._trace import Trace, TraceError, current_trace, is_tracing
from ._trees import Tree, flatten_values, is_container, name_of_leaf

__all__ = ["stop_gradient"]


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
    for name in sorted(trace.sources_of(x) - used, key=lambda name: _position(trace, name)):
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
    used = trace.sources_of(y.name)
    footprint = Footprint(trace, y.name, used)
    return [_variable(trace, asarray(variable), y, used, footprint) for variable in variables]


def _gradients(y: Any, x: Any, dy: Any) -> Any:
    y = asarray(y)
    seed = [] if dy is None else [asarray(dy, y.dtype)]
    tree = flatten_values(tuple(x) if type(x) is list and not any(map(is_container, x)) else x)
    return tree.rebuilt([node("grad", y, each, *seed) for each in _checked(tree.leaves, y)])


def _new_variables(argument: Any, name: str) -> Tree:
    """Copies, so that the function's other ways to the same values do not count."""
    tree = flatten_values(argument)
    variables = [asarray(leaf).copy() for leaf in tree.leaves]
    for path, variable in zip(tree.paths(), variables, strict=True):
        if variable.dtype.kind in "biuc":
            raise TypeError(
                f"a gradient is by real floats, and {name_of_leaf(name, path)} is {variable.dtype}"
            )
    return Tree(variables, tree.structure)


def _differentiated(
    function: Callable[..., Any], argnums: int | Sequence[int], has_aux: bool
) -> Callable[..., tuple[Any, Any]]:
    def differentiated(*arguments: Any, **keywords: Any) -> tuple[Any, Any]:
        bound = signature_of(function).bind(*arguments, **keywords)
        bound.apply_defaults()
        values, names = list(bound.args), [*bound.arguments, *["*args"] * len(arguments)]
        trees = []
        for position in [argnums] if isinstance(argnums, int) else argnums:
            if not -len(values) <= position < len(values):
                raise TypeError(f"`argnums` has {position}, but there are {len(values)} arguments")
            trees.append(_new_variables(values[position], names[position % len(values)]))
            values[position] = trees[-1].rebuilt(
                [each.with_own_memory() for each in trees[-1].leaves]
            )
        result = function(*values, **bound.kwargs)
        y = result[0] if has_aux else result
        if is_container(y) or asarray(y).shape != ():
            raise TypeError(
                f"the function must return one number; found {y!r}. Take its sum or its mean, "
                "or return (loss, others) with has_aux=True"
            )
        gradients = [
            tree.rebuilt([node("grad", y, each) for each in tree.leaves]) for tree in trees
        ]
        return result, gradients[0] if isinstance(argnums, int) else tuple(gradients)

    return differentiated


def value_and_grad(
    function: Callable[..., Any], argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Function:
    """A function that gives the value of this one, and its gradient by the arguments `argnums`.

    With `has_aux`, the value is a pair, of which only the first is differentiated.
    """
    return derived(function, _differentiated(function, argnums, has_aux))


@overload
def grad(y: Tensor, x: Tensor, dy: Any = None) -> Tensor: ...
@overload
def grad(y: Tensor, x: Any, dy: Any = None) -> Any: ...
@overload
def grad(
    y: Callable[..., Any], x: Any = None, *, argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Function: ...
def grad(
    y: Any,
    x: Any = None,
    dy: Any = None,
    *,
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
) -> Any:
    """Of a function: the function that gives its gradient, as `value_and_grad` does.

    Of a traced value: the gradient of sum(y * dy) by x, which is a parameter, a value that y was
    computed from, or a container of those. They share one backward pass.
    """
    if not callable(y):
        if x is None:
            raise TypeError("grad takes a function, or a traced value and its variable")
        if not is_tracing():
            raise TraceError("grad(y, x) works only under smelt.jit; elsewhere, write grad(f)(x)")
        return _gradients(y, x, dy)
    if not isinstance(x, int | tuple | None):
        raise TypeError("write grad(f)(x) for a function, or grad(f(x), x) under smelt.jit")
    both = _differentiated(y, argnums if x is None else x, has_aux)

    def gradient(*arguments: Any, **keywords: Any) -> Any:
        result, gradients = both(*arguments, **keywords)
        return (gradients, result[1]) if has_aux else gradients

    return derived(y, gradient)


def stop_gradient(x: Any) -> Tensor:
    return as_weak_as(node("stop_gradient", x), x)
