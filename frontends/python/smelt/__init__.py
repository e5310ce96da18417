"""Compiles computation graphs to vector code: `load` one from a file, or trace one with `jit`."""

# ruff: noqa: F401, F403, F405

from importlib import import_module
from typing import Any

from . import (
    _arranging,
    _calculus,
    _complex,
    _elementwise,
    _formulas,
    _gradients,
    _groups,
    _indexing,
    _order,
    _products,
    _reductions,
    _scans,
    _sources,
    _standard,
    _statistics,
    _triangles,
    _views,
    _vmap,
    _windows,
    linalg,
    special,
)  # fmt: skip
from ._aliases import InPlaceWarning
from ._arguments import Spec
from ._arranging import *
from ._calculus import *
from ._core import version as __version__
from ._devices import GpuArray
from ._elementwise import *
from ._formulas import *
from ._gradients import grad, stop_gradient, value_and_grad
from ._groups import *
from ._jit import Function, RecompileWarning, jit
from ._order import *
from ._products import *
from ._program import Port, Program, load
from ._public import public as _make_public
from ._public import publish as _publish
from ._reductions import *
from ._report import Report
from ._scans import *
from ._sources import *
from ._standard import *
from ._statistics import *
from ._stream import State, Stream
from ._tensor import Size, Tensor, node
from ._trace import TraceError
from ._triangles import *
from ._ufunc_methods import add_ufunc_methods as _add_ufunc_methods
from ._views import *
from ._vmap import apply_along_axis, vmap
from ._windows import *

__all__ = [
    "Function", "GpuArray", "InPlaceWarning", "Port", "Program", "RecompileWarning", "Report",
    "Size", "Spec",
    "State", "Stream", "Tensor", "TraceError", "__version__", "grad", "jit", "linalg", "load",
    "node", "special", "value_and_grad", "vmap",
]  # fmt: skip

_FUNCTION_MODULES = (
    _sources, _views, _arranging, _triangles, _elementwise, _formulas, _reductions, _statistics,
    _scans, _order, _groups, _windows, _calculus, _products, _gradients, _vmap,
)  # fmt: skip

_functions = {name: vars(own)[name] for own in _FUNCTION_MODULES for name in own.__all__}
_functions |= {name: _functions[other] for name, other in _standard.SYNONYMS.items()}
_publish({**_functions, "__all__": list(_functions)}, globals())
_add_ufunc_methods()
node = _make_public(node, "smelt.node")
__all__ += _functions


def __getattr__(name: str) -> Any:
    # Dask is optional, and slow to import.
    if name == "dask":
        return import_module(".dask", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
