"""Each of smelt's functions against NumPy's or SciPy's, and the docs' table of them."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.special
import smelt
from function_cases import ARRAYS, CASES, OWN
from numpy.testing import assert_allclose, assert_array_equal
from smelt._standard import SYNONYMS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

GROUPS = {
    module.__doc__.splitlines()[0]: [prefix + name for name in module.__all__]
    for module, prefix in [
        *((module, "") for module in smelt._FUNCTION_MODULES),
        (smelt.linalg, "linalg."),
        (smelt.special, "special."),
    ]
}
NAMES = [name for names in GROUPS.values() for name in names]
EXACT = {"nextafter", "copysign", "trunc", "signbit"}

STANDARD = """
    abs acos acosh add all any arange argmax argmin argsort asarray asin asinh astype atan atan2
    atanh bitwise_and bitwise_invert bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor
    bool broadcast_arrays broadcast_shapes broadcast_to can_cast ceil clip complex64 complex128
    concat conj copysign cos cosh count_nonzero cumulative_prod cumulative_sum diff divide e empty
    empty_like equal exp expand_dims expm1 eye finfo flip float32 float64 floor floor_divide
    from_dlpack full full_like greater greater_equal hypot iinfo imag inf int8 int16 int32 int64
    isdtype isfinite isin isinf isnan less less_equal linspace log log1p log2 log10 logaddexp
    logical_and logical_not logical_or logical_xor matmul matrix_transpose max maximum mean meshgrid
    min minimum moveaxis multiply nan negative newaxis nextafter not_equal ones ones_like
    permute_dims pi positive pow prod real reciprocal remainder repeat reshape result_type roll
    round searchsorted sign signbit sin sinh sort sqrt square squeeze stack std subtract sum take
    take_along_axis tan tanh tensordot tile tril triu trunc uint8 uint16 uint32 uint64 unstack var
    vecdot where zeros zeros_like __array_api_version__ __array_namespace_info__
""".split()


def theirs(name):
    if name in OWN:
        return OWN[name][0]
    if name == "sliding_window_view":
        return np.lib.stride_tricks.sliding_window_view
    return functools.reduce(getattr, name.split("."), scipy if "special." in name else np)


def ours(name):
    return functools.reduce(getattr, name.split("."), smelt)


def calls_of(name):
    return [OWN[name][1]] if name in OWN else CASES[name]


def evaluate(calls, function, arrays):
    return [eval(call, {"f": function, "np": np, **arrays}) for call in calls]


def assert_same(found, expected, label, is_exact=False):
    if isinstance(expected, tuple | list):
        assert len(found) == len(expected), label
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, label, is_exact)
        return
    expected = np.asarray(expected)
    if is_exact or expected.dtype.kind in "biu":
        assert_array_equal(found, expected, label, strict=True)
        is_zero = expected == 0
        assert_array_equal(np.signbit(found[is_zero]), np.signbit(expected[is_zero]), label)
        return
    # The operands are f32 in most calls, whatever the result is.
    tolerance = 2e-3 if expected.dtype == np.float16 else 2e-6
    assert_allclose(found, expected, 5 * tolerance, tolerance, err_msg=label, strict=True)


def check(calls, function, reference, is_exact=False):
    """All the calls make one graph."""
    found = smelt.jit(lambda arrays: evaluate(calls, function, arrays))(ARRAYS)
    for call, *pair in zip(calls, found, evaluate(calls, reference, ARRAYS), strict=True):
        assert_same(*pair, call, is_exact)


@pytest.mark.parametrize("name", NAMES)
def test_a_function_gives_what_its_namesake_does(name):
    check(calls_of(name), ours(name), theirs(name), name in EXACT)


@pytest.mark.parametrize("name", [name for name in NAMES if name not in OWN])
def test_the_namesake_traces_to_the_same_graph(name):
    def steps(function):
        traces = []

        def record(arrays):
            traces.append(smelt.asarray(0)._trace)
            return evaluate(CASES[name][:1], function, arrays)

        smelt.jit(record)._recording_or_latest([ARRAYS], {})
        return [step for step in traces[0].steps.values() if step.op != "constant"]

    # NumPy offers these to no other library.
    makers = "arange array asarray empty eye from_dlpack full identity linspace ones tri zeros"
    if name not in makers.split():
        assert [step.op for step in steps(theirs(name))] == [step.op for step in steps(ours(name))]


def test_the_standards_names_are_all_there():
    assert smelt.jit(lambda x: x.__array_namespace__().ones(1))(1.0) == 1
    assert [name for name in STANDARD if not hasattr(smelt, name)] == []
    for name, other in SYNONYMS.items():
        assert getattr(smelt, name).__wrapped__ is getattr(smelt, other).__wrapped__
        assert_array_equal(
            *(evaluate(CASES[other][:1], getattr(np, f), ARRAYS)[0] for f in (name, other))
        )


def test_the_table_in_the_docs_is_current():
    """SMELT_WRITE_DOCS=1 writes it anew."""
    page = Path(__file__).parents[3] / "docs/numpy.md"

    def cell(names):
        return " ".join(f"`{name}`" for name in sorted(names))

    rows = [
        f"| {kind.split('. ')[0].rstrip('.')} | {cell(set(names) - OWN.keys())} "
        f"| {cell(OWN.keys() & names)} |"
        for kind, names in GROUPS.items()
    ]
    rows.append(f"| Other names for the same functions | {cell(SYNONYMS)} | |")
    head = "| kind | as in NumPy or SciPy | smelt's own |\n|---|---|---|\n"
    before, _, rest = page.read_text().partition(head)
    current = before + head + "\n".join(rows) + rest[rest.index("\n\n") :]
    if os.environ.get("SMELT_WRITE_DOCS"):
        page.write_text(current)
    assert page.read_text() == current


@pytest.mark.parametrize(
    "ufunc",
    "add multiply subtract minimum fmax logaddexp hypot logical_and logical_xor bitwise_and "
    "bitwise_xor".split(),
)
def test_a_ufuncs_methods(ufunc):
    x = "(u * labels[:, None])" if "bit" in ufunc or "logical" in ufunc else "m"
    calls = ["f.reduce(X)", "f.reduce(X, 1, keepdims=True, initial=1)", "f.accumulate(X, 1)"]
    calls = [call.replace("X", x) for call in (*calls, "f.outer(X, X[0])")]
    check(calls, getattr(np, ufunc), getattr(np, ufunc))


def test_the_normal_distribution_keeps_its_accuracy_in_the_tail():
    for dtype, lowest, tolerance in (("f8", -37, 4e-13), ("f4", -12, 3e-5)):
        x = np.linspace(lowest, 8, 5000, dtype=dtype)
        expected = scipy.special.ndtr(x.astype("f8"))
        assert_allclose(smelt.jit(lambda x: scipy.special.ndtr(x))(x), expected, tolerance)


@pytest.mark.parametrize(
    "call",
    [
        "np.roll(m, 5, 0), np.roll(m, -1, 0), np.tile(m, (2, 1)), np.repeat(m, 2, 0)",
        "np.diff(m, axis=0), *np.gradient(m), np.trapezoid(m, axis=0)",
        "np.cov(m, rowvar=False), np.corrcoef(m), np.average(m, 0, m[:, 0] + 9)",
        "np.tril(m), np.diag(m), np.diag(m[:, 0], 1), np.trace(m @ m.T), *np.split(m, 2)",
        "np.interp(m, np.sort(m[:, 0]), m[:, 1]), np.isin(m, m[:, 0]), np.outer(m, m[0])",
    ],
)
def test_functions_take_a_symbolic_size(call):
    function = smelt.jit(lambda m: eval(f"({call})"), axes={"m": {0: "n"}})
    for m in (ARRAYS["m"], ARRAYS["m"][:2], ARRAYS["t"].reshape(8, 6)):
        assert_same(function(m), eval(f"({call})"), call)


@pytest.mark.parametrize("shift", [0, 2, -3, 10**17 + 1])
def test_a_symbolic_axis_of_any_length_is_rolled_by_any_shift(shift):
    function = smelt.jit(lambda m: np.roll(m, shift, 0) + m, axes={"m": {0: "n"}})
    for m in (ARRAYS["m"][:0], ARRAYS["m"][:1], ARRAYS["m"]):
        assert_same(function(m), np.roll(m, shift, 0) + m, "roll")


def test_functions_work_on_plain_arrays_too():
    m = ARRAYS["m"]
    assert_same(smelt.softmax(m, 0), scipy.special.softmax(m, 0), "softmax")
    assert_same(smelt.split(m, 2), np.split(m, 2), "split")
    assert_same(smelt.linalg.norm([3, 4]), 5.0, "norm")
    assert type(smelt.zeros(2)) is np.ndarray


def test_scipys_functions_trace_through_the_standard():
    script = Path(__file__).with_name("with_scipy.py")
    subprocess.run([sys.executable, script], check=True, env=os.environ | {"SCIPY_ARRAY_API": "1"})


def test_the_example_in_the_docs_runs():
    page = (Path(__file__).parents[3] / "docs/numpy.md").read_text()
    names = {}
    exec(page.partition("```python\n")[2].partition("```")[0], names)
    # Three of five labels are 1, where the model expects half.
    np.testing.assert_allclose(names["gradient"]["out"][0], np.tanh(3) * np.array([0.1, -0.1]))
