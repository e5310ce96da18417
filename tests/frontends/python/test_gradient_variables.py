"""Which value a gradient is taken by."""

import subprocess
import sys

import numpy as np
import pytest
import smelt
from numpy.testing import assert_array_equal

X = np.array([[1.0, 2, 3], [4, 5, 6]])
OUTSIDE = X + 1

COPIES = [
    "x.copy()",
    "x.copy().copy()",
    "x.astype(x.dtype)",
    "+x",
    "np.conj(x)",
    "np.clip(x)",
    "x[:]",
    "x[:, :]",
    "x[...]",
    "x[()]",
]
# These equal x too, and a pass that runs before differentiation must not replace them by it.
EQUALS = [
    "x[0:]",
    "x[::1]",
    "x[[0, 1]]",
    "x.reshape(x.shape)",
    "x.flatten().reshape(x.shape)",
    "x.transpose(0, 1)",
    "x.swapaxes(1, 1)",
    "x.T.T",
    "x.squeeze(())",
    "np.expand_dims(x, ())",
    "np.broadcast_to(x, x.shape)",
    "np.concatenate([x])",
    "smelt.full(x.shape, x)",
    "x.sum(())",
    "x.max(())",
    "x.mean(())",
    "x + -0.0",
    "x * 1",
    "x ** 1",
    "x.dot(np.ones((), x.dtype))",
    "np.where(True, x, 0)",
    "x.clip(0, 9)",
    "np.round(x)",
    "smelt.stop_gradient(x)",
]
ITSELF = ["smelt.asarray(x)", "smelt.asarray(x, x.dtype)", "x.astype(x.dtype, copy=False)"]
ITSELF += ["x.real", "x.conj()"]
DERIVED = [
    "x[:1]",
    "x[0]",
    "next(iter(x))",
    "x[i]",
    "x.T",
    "x.reshape(-1)",
    "x.astype('f4')",
    "i.astype('f4')",
    "2 * x",
    "s * x",
    "x * OUTSIDE",
    "x @ w",
    "x.sum()",
    "smelt.stop_gradient(x)",
    "smelt.asarray(OUTSIDE)",
]


def run(function, **options):
    return smelt.jit(function, threads=1, **options)(X, X.T, np.array([1, 0]), 2.0)


def value(text, x, w=None, i=None, s=None):
    return eval(text, globals(), {"x": x, "w": w, "i": i, "s": s})


@pytest.mark.parametrize("dtype", ["f2", "f8"])
@pytest.mark.parametrize("axes", [{}, {"x": {1: "n"}}], ids=["fixed", "symbolic"])
def test_a_new_value_has_a_partial_derivative(dtype, axes):
    def gradients(x):
        variables = [value(text, x) for text in COPIES + EQUALS + ITSELF]
        return [smelt.grad((x * z).sum(), z) for z in variables]

    x = X.astype(dtype)
    found = smelt.jit(gradients, axes=axes, threads=1)(x)
    for text, gradient in zip(COPIES + EQUALS + ITSELF, found, strict=True):
        assert_array_equal(gradient, 2 * x if text in ITSELF else x, text, strict=True)


def test_the_original_gets_the_gradient_of_its_copies():
    def gradients(x, w, i, s):
        return [smelt.grad((x * value(text, x)).sum(), x) for text in COPIES]

    assert_array_equal(run(gradients), [2 * X] * len(COPIES))


def test_a_copy_of_a_python_number_is_a_new_value_too():
    def gradients(x, w, i, s):
        return [smelt.grad(s * z, z) for z in (+s, s.copy(), np.clip(s), s.astype(float))]

    assert run(gradients) == (2, 2, 2, 2)


@pytest.mark.parametrize("text", DERIVED)
def test_an_expression_written_twice_is_refused(text):
    def gradient(x, w, i, s):
        return smelt.grad(value(text, x, w, i, s) ** 2, value(text, x, w, i, s))

    with pytest.raises(smelt.TraceError, match=r"not computed from.*v = x\[:2\]"):
        run(gradient)


@pytest.mark.parametrize(
    "text",
    [
        *COPIES,
        *(text for text in DERIVED if text not in ("i.astype('f4')", "x @ w")),
        "np.concatenate([x, w.T])",
        "x[w.argmax(1)]",
    ],
)
def test_a_value_that_y_bypasses_is_refused(text):
    def gradient(x, w, i, s):
        variable = value(text, x, w, i, s)
        return smelt.grad(x * OUTSIDE, [x, variable])

    with pytest.raises(smelt.TraceError, match="not computed from"):
        run(gradient)


def test_a_copy_written_in_the_call_stands_for_its_original():
    def gradients(x, w, i, s):
        direct = [smelt.grad(x**2, value(text, x)) for text in COPIES]
        return direct + [smelt.grad(value(text, x) ** 2, value(text, x)) for text in COPIES]

    assert_array_equal(run(gradients), [2 * X] * 2 * len(COPIES))
    with pytest.raises(smelt.TraceError, match="not computed from"):
        run(lambda x, w, i, s: smelt.grad(x * x.copy(), x.copy()))


def test_what_y_does_not_depend_on_gets_zeros():
    def gradients(x, w, i, s):
        stopped = 2 * x
        y = x * 3 + smelt.stop_gradient(stopped)
        unused = [w, s, w.copy(), w[0], 2 * s, smelt.tanh(x @ w), smelt.zeros_like(x), stopped]
        return smelt.grad(y, [*unused, smelt.asarray(OUTSIDE)])

    assert not any(gradient.any() for gradient in run(gradients))


PARTS = ["x[0]", "x[1]", "x[:, 1:]", "x[:, :1]", "x[1, 2]", "x.T[::2]", "x[:, None, -2].copy()"]


@pytest.mark.parametrize("read", PARTS)
@pytest.mark.parametrize("variable", PARTS)
def test_a_part_gets_zeros_unless_y_reads_its_elements_another_way(read, variable):
    def gradient(x, w, i, s):
        part = value(variable, x)
        return smelt.grad(value(read, x) ** 2, [part, smelt.exp(part.reshape(-1))])

    if np.isin(value(variable, X), value(read, X)).any():
        with pytest.raises(smelt.TraceError, match="not computed from"):
            run(gradient)
    else:
        assert not any(each.any() for each in run(gradient))


def test_a_hessian_by_unpacked_columns():
    def hessian(x, w, i, s):
        p, q = w.T
        return [h for g in smelt.grad(p * p + 3 * q, [p, q]) for h in smelt.grad(g, [p, q])]

    assert_array_equal(run(hessian, axes={"w": {0: "n"}}), np.outer([2, 0, 0, 0], np.ones(3)))


def test_unrolled_updates_leave_an_unused_parameter_as_it_is():
    def train(x, w, i, s):
        parameters = [x, smelt.zeros_like(x), smelt.asarray(5.0)]
        for _ in range(3):
            gradients = smelt.grad(parameters[0] ** 2, parameters)
            parameters = [p - s * g for p, g in zip(parameters, gradients, strict=True)]
        return parameters

    for found, expected in zip(run(train), (-27 * X, 0, 5), strict=True):
        assert_array_equal(found, expected)


@pytest.mark.parametrize("text", COPIES)
def test_a_copy_may_be_returned_under_its_parameters_name(text):
    assert_array_equal(run(lambda x, w, i, s: {"x": value(text, x)})["x"], X)


def test_copies_leave_no_trace_in_the_code(tmp_path):
    def kernels(function):
        path = tmp_path / "graph.json"
        smelt.jit(function).save(path, smelt.Spec("f4", ["n", 64]))
        command = [sys.executable, "-c", "from smelt._command import main; main()"]
        arguments = ["compile", path, "--emit", "asm"]
        return subprocess.run([*command, *arguments], check=True, capture_output=True).stdout

    copied = kernels(lambda x: (+(x.copy() * x[:]).astype("f4"))[...].sum(1).copy())
    assert copied == kernels(lambda x: (x * x).sum(1))
