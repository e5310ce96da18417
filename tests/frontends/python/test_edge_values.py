"""Functions of several ops round, overflow and promote only where NumPy does."""

import enum
import itertools

import ml_dtypes
import numpy as np
import pytest
import smelt
import torch
from numpy.testing import assert_allclose, assert_array_equal

BF16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(name) for name in "i1 i2 i4 i8 u1 u2 u4 u8".split()]
HALVES = [np.dtype("f2"), BF16]
FLOATS = [*HALVES, np.dtype("f4"), np.dtype("f8")]
REALS = [np.dtype(bool), *INTEGERS, *FLOATS]

COMPARISONS = ["{} < {}", "{} <= {}", "{} > {}", "{} >= {}", "{} == {}", "{} != {}"]
DIVISIONS = ["{} // {}", "{} % {}", "np.fmod({}, {})"]


class Level(enum.IntEnum):
    HIGH = 200


class Ratio(float):
    pass


def edges(dtype):
    random = np.random.default_rng(0)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype in INTEGERS:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = [0, 1, 2, 7, 44, -1, -2, -7, low, low + 1, high - 1, high, 2**53 + 1]
        return np.array([value for value in values if low <= value <= high], dtype)
    info = ml_dtypes.finfo(dtype)
    values = [0, 1, 3, 0.1, 0.963, 539, info.max, info.smallest_subnormal, np.inf, np.nan]
    # Quotients near 1 / eps are the ones whose rounding errors reach a half.
    values += [*random.uniform(0.2, 2, 8) / float(info.eps), *random.uniform(0.5, 2, 8)]
    positive = np.array([float(value) for value in values], dtype)
    return np.concatenate([positive, -positive])


def both_ways(forms, first, second):
    return [form.format(*pair) for form in forms for pair in ((first, second), (second, first))]


def traced(expressions, a, b=None, size=0):
    """`n` is a symbolic size. One compilation serves all of the expressions."""

    def function(a, b, sized):
        return [
            eval(text, globals(), {"a": a, "b": b, "n": sized.shape[0]}) for text in expressions
        ]

    return smelt.jit(function, axes={"sized": {0: "n"}}, threads=1)(a, b, np.zeros(size, bool))


def assert_exact(found, expected, text=""):
    assert found.dtype == expected.dtype, text
    if expected.dtype in FLOATS:
        found, expected = found.astype("f8"), expected.astype("f8")
        is_zero = expected == 0
        assert_array_equal(np.signbit(found[is_zero]), np.signbit(expected[is_zero]), text)
    assert_array_equal(found, expected, text, strict=True)


def assert_as_numpy(expressions, a, b=None, size=0):
    for text, found in zip(expressions, traced(expressions, a, b, size), strict=True):
        with np.errstate(all="ignore"):
            expected = np.asarray(eval(text, globals(), {"a": a, "b": b, "n": size}))
        assert_exact(found, expected, text)


@pytest.mark.parametrize(
    ("first", "second"), list(itertools.combinations_with_replacement(REALS, 2)), ids=str
)
def test_divisions_and_comparisons_of_two_dtypes(first, second):
    a, b = (grid.ravel() for grid in np.meshgrid(edges(first), edges(second)))
    assert_as_numpy(both_ways(DIVISIONS + COMPARISONS, "a", "b"), a, b)


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_numbers_as_operands(dtype):
    numbers = ["True", "3", "0.1", "-2.0", "b", "n", "np.int8(-3)", "Level.HIGH", "Ratio(0.5)"]
    forms = [*DIVISIONS, "{} * {}", "{} < {}"]
    expressions = [text for number in numbers for text in both_ways(forms, "a", number)]
    assert_as_numpy(expressions, edges(dtype), 0.963, size=7)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_a_size_need_not_fit_the_dtype_that_it_meets(dtype):
    expressions = [
        *both_ways(COMPARISONS, "a", "n"),
        *both_ways(COMPARISONS, "a", "(298 - n)"),
        *both_ways(COMPARISONS, "a", "n ** 4"),
        "np.clip(a, -n, n)",
        "np.clip(a, -300, 2**70)",
    ]
    assert_as_numpy(expressions, edges(dtype), size=300)


def test_arithmetic_with_a_size_that_does_not_fit_is_right_if_its_result_fits():
    a = edges(np.dtype("u1"))
    found = traced(["a % n", "np.minimum(a, n)", "a // n"], a, size=300)
    assert_exact(np.stack(found), np.stack([a, a, a * 0]))


@pytest.mark.parametrize("dtype", ["u1", "i1", "f2", "f4"])
def test_functions_that_make_an_array_of_a_python_number(dtype):
    forms = ["np.dot(a, {})", "np.stack([a[0], {}])", "np.clip({}, a, None)"]
    expressions = [form.format(number) for form in forms for number in ("3", "0.1", "b", "n")]
    assert_as_numpy([*expressions, "np.dot(a, a)"], np.array([100, 2], dtype), 1e-9, size=300)


@pytest.mark.parametrize("dtypes", ["i1 u1 f2", "u1 i2 f2", "i2 u2 f4", "u8 i8 f4", "? i1 u1"])
def test_clip_promotes_its_three_operands_together(dtypes):
    x, low, high = (np.resize(edges(np.dtype(name)), 60) for name in dtypes.split())
    for bounds in ((low, high), (0.1, high), (low, np.nan)):
        found = smelt.jit(lambda x, low, high: np.clip(x, low, high), threads=1)(x, *bounds)
        assert_array_equal(found, np.clip(x, *bounds), strict=True)


def test_bfloat16_promotes_as_a_float():
    a, b = np.array([1.5, 300], BF16), np.int16([257, 299])
    narrow, wide = traced(["np.clip(a, True, 2.5)", "np.clip(a, np.float16(2), b)"], a, b)
    assert_exact(narrow, np.array([1.5, 2.5], BF16))
    assert_exact(wide, np.float32([2, 299]))
    assert_as_numpy(["np.dot(a, a)"], a)


def test_operators_on_python_numbers_are_pythons():
    numbers = [
        "(b > 0) + (n > 1)",
        "-(b > 0)",
        "(b > 0) * 0.1",
        "((b > 0) & (n > 1)) * b",
        "b * True",
        "n ** -1",
        "n % 4 / 7",
    ]
    assert_as_numpy([f"a * ({number})" for number in numbers], np.float16([1, 3]), 2.5, size=7)
    assert_as_numpy(["np.where((b > 0) * (b < 5) & (a > 1), a, 0)"], np.float16([1, 3]), 2.5)


def test_functions_of_a_python_number_do_not_widen_what_follows():
    names = ["relu", "leaky_relu", "gelu", "sigmoid", "stop_gradient", "sqrt", "clip"]
    found = traced([f"a * smelt.{name}({x})" for name in names for x in "bn"], np.float16(1), 2.5)
    assert {each.dtype for each in found} == {np.dtype("f2")}


def test_bools_keep_numpys_dtypes():
    assert_as_numpy(["np.round(a)", "np.square(a)", "a + a", "a * a"], np.array([False, True]))


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_std_of_halves_rounds_once(dtype):
    rows = np.random.default_rng(0).normal(size=(200, 5)) * np.logspace(-6, 4, 200)[:, None]
    a, mask = rows.astype(dtype), np.arange(5) != 2
    expressions = ["a.std(1)", "a.std(1, ddof=1, keepdims=True)", "a.std(1, where=b)"]
    for text, found in zip(expressions, traced(expressions, a, mask), strict=True):
        exact = eval(text, {"a": a.astype("f8"), "b": mask})
        assert_exact(found, exact.astype(dtype), text)


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_norms_do_not_round_a_python_number_first(dtype):
    expressions = ["smelt.layer_norm(a, 1.0004, -1.0)[0]", "smelt.rms_norm(a, b)[2]"]
    a = np.array([[1000, -1000], [0, 0], [1, 1024]], dtype)
    shifted, scaled = traced(expressions, a, 1e5)
    assert shifted.dtype == scaled.dtype == dtype
    assert_allclose(float(shifted[0]), 0.0004, rtol=1e-2)
    assert_allclose(float(scaled[0]), 1e5 / np.sqrt((1 + 1024**2) / 2), rtol=1e-2)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_gradients_through_them_are_pytorchs(dtype):
    # Remainders of both signs, and of zero.
    a = np.array([7, -7, 7, -7, 6, -6, 6, 300], dtype)
    b = np.array([2, 2, -2, -2, 3, -3, -3, 11], dtype)
    results = ["a % b * a", "a.std() * b", "a.clip(b, b + 5)", "a.dot(b)"]
    found = traced([f"smelt.grad({y}, {x})" for y in results for x in "ab"], a, b)
    tensors = {"a": a, "b": b}
    tensors = {
        name: torch.tensor(x.astype("f8"), requires_grad=True) for name, x in tensors.items()
    }
    for (y, x), ours in zip(itertools.product(results, "ab"), found, strict=True):
        result = eval(y.replace("std()", "std(correction=0)"), dict(tensors))
        (theirs,) = torch.autograd.grad(result.sum(), tensors[x])
        tolerance = 4 * float(ml_dtypes.finfo(dtype).eps)
        assert ours.dtype == dtype
        assert_allclose(ours.astype("f8"), theirs, rtol=tolerance, err_msg=f"{y} by {x}")


def test_floor_division_has_no_slope():
    a, b = np.float32([0, 7, 1, 1e30]), np.float32([2, 2, 0, 1e-30])
    assert not np.any(traced(["smelt.grad(a // b, a)", "smelt.grad(a // b, b)"], a, b))
