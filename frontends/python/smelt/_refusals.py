"""Why something cannot be traced, and the way out."""

import os
import sys
from typing import Any, NoReturn

from ._trace import Trace, TraceError

_SHAPED_BY_DATA = {
    "argwhere", "compress", "extract", "flatnonzero", "intersect1d", "nonzero", "setdiff1d",
    "trim_zeros", "union1d", "unique", "unique_all", "unique_counts", "unique_inverse",
    "unique_values",
}  # fmt: skip

_WAYS_OUT = {
    "branch": "Python cannot branch on it. Choose between values with smelt.where",
    "index": "it cannot be a Python int. To index an array or a list with it, write "
    "smelt.asarray(table)[i]; to count up to it, smelt.arange",
    "number": "it cannot be a Python number. Keep it as an array, and use NumPy's functions in "
    "place of those of `math`",
    "array": "NumPy cannot make an array of it. To index an array with it, write "
    "smelt.asarray(table)[i]. In place of np.asarray, np.array, np.zeros or np.arange, use "
    "smelt's function of that name",
    "length": "len() and `for` cannot count it. Write x.shape[0] for len(x), and smelt.vmap for "
    "a loop over the rows",
}


def _is_called_by_scipy() -> bool:
    frame: Any = sys._getframe()
    while frame.f_globals.get("__name__", "").partition(".")[0] in ("smelt", "numpy"):
        frame = frame.f_back
    return bool(frame.f_globals.get("__name__", "").startswith("scipy."))


def _origin(trace: Trace, name: str) -> str:
    parameters = sorted(trace.sources_of(name) - trace.steps.keys() - trace.arrays.keys())
    if parameters == [name]:
        return f", the argument {name!r},"
    return f", computed from {', '.join(map(repr, parameters[:3]))}," if parameters else ""


def truth_of(value: Any) -> bool:
    """Only one question about a traced value has an answer.

    SciPy asks whether a vector has NaN, unless it is JAX's, which it knows by name. For JAX it goes
    on as if there were none, and lets them spread through the arithmetic.
    """
    asker = sys._getframe(1)
    if asker.f_globals.get("__name__") == "scipy.stats._axis_nan_policy":
        known = asker.f_locals
        if known.get("nan_policy") == "propagate" and isinstance(known.get("contains_nan"), list):
            if any(value is each for each in known["contains_nan"]):
                return False
    refuse_value(value, "branch")


def refuse_value(value: Any, use: str) -> NoReturn:
    """For a use that needs the elements, which only a run has."""
    origin = _origin(value._trace, value.name) if hasattr(value, "name") else ""
    way_out = _WAYS_OUT[use]
    if use == "array" and _is_called_by_scipy():
        way_out = "SciPy cannot read it. " + (
            "This function of SciPy's works only on NumPy's arrays; call it outside smelt.jit"
            if os.environ.get("SCIPY_ARRAY_API")
            else "Set SCIPY_ARRAY_API=1 before SciPy is imported; then many of its functions trace"
        )
    raise TraceError(f"{value!r}{origin} has no value yet, so {way_out}")


def refuse_function(name: str) -> NoReturn:
    """`name` is such as "numpy.linalg.solve"."""
    library, *_, short = name.split(".")
    way_out = "Call it outside smelt.jit, and pass the result as an argument"
    if short in _SHAPED_BY_DATA:
        way_out = (
            "A shape cannot depend on data. Use a mask with smelt.where, or with a reduction's "
            "`where=`"
        )
    elif short in ("copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"):
        way_out = "Assign instead, as in x[i] = v"
    elif ".linalg." in name or ".fft." in name:
        way_out = f"It has no factorisations and no FFT. {way_out}"
    elif library == "torch":
        has_own = short in sys.modules["smelt"].__all__
        way_out = f"Write smelt.{short}" if has_own else "Write it with NumPy's functions"
    raise TraceError(f"smelt cannot trace {name}. {way_out}")
