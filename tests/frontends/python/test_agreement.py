"""Seeded random expressions: values against NumPy, and gradients against PyTorch."""

import operator

import numpy as np
import smelt
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=200)

SHAPES = arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=19)
DTYPES = st.sampled_from(["?", "i1", "u1", "i2", "i4", "u4", "i8", "f2", "f4", "f8"])
BINARY = [
    operator.add,
    operator.sub,
    operator.mul,
    operator.truediv,
    operator.floordiv,
    operator.mod,
    operator.lt,
    operator.eq,
    np.maximum,
    np.minimum,
    np.logical_xor,
    lambda a, b: np.where(a > 1, a, b),
    lambda a, b: np.clip(a, b, 5),
]
UNARY = [
    operator.pos,
    operator.neg,
    np.sqrt,
    np.tanh,
    np.sin,
    np.floor,
    np.sign,
    np.square,
    np.isfinite,
    np.transpose,
    lambda x: x + 1,
    lambda x: 2.5 * x,
    lambda x: x.astype("f8") ** 2,
    lambda x: np.stack([x, x], -1),
]
REDUCTIONS = [np.sum, np.mean, np.var, np.std, np.max, np.min, np.any, np.all, np.argmax, np.argmin]


def draw_array(data, dtype, shape):
    values = np.random.default_rng(data.draw(st.integers(0, 2**16))).integers(-16, 17, shape)
    array = np.asarray(values / 4 if np.dtype(dtype).kind == "f" else abs(values) % 10).astype(
        dtype
    )
    if array.dtype.kind == "i":
        array = np.asarray(array - 4, dtype)
    layout = data.draw(st.sampled_from(["C", "F", "reversed"]))
    return (
        np.flip(array.copy())
        if layout == "reversed" and shape
        else np.array(array, order="F" if layout == "F" else "C")
    )


def assert_agrees(function, *inputs):
    try:
        with np.errstate(all="ignore"):
            expected = np.asarray(function(*inputs))
    except TypeError:
        assume(False)
    found = smelt.jit(function)(*inputs)
    if expected.dtype.kind != "f":
        assert_array_equal(found, expected, strict=True)
    else:
        tolerance = 8 * float(np.finfo(expected.dtype).eps)
        assert_allclose(found, expected, rtol=tolerance, atol=tolerance, strict=True)


@SEEDED
@given(st.data(), SHAPES, DTYPES, DTYPES, st.sampled_from(BINARY))
def test_binary_operators_agree_with_numpy(data, shapes, first, second, binary):
    a, b = map(draw_array, [data, data], [first, second], shapes.input_shapes)
    assert_agrees(lambda a, b: binary(a, b), a, b)


@SEEDED
@given(st.data(), SHAPES, DTYPES, st.sampled_from(UNARY))
def test_unary_functions_agree_with_numpy(data, shapes, dtype, unary):
    assert_agrees(lambda x: unary(x), draw_array(data, dtype, shapes.result_shape))


@SEEDED
@given(
    st.data(),
    arrays.array_shapes(max_dims=4, max_side=9),
    DTYPES.filter(lambda dtype: dtype != "f2"),
    st.sampled_from(REDUCTIONS),
    st.booleans(),
)
def test_reductions_agree_with_numpy(data, shape, dtype, reduction, keepdims):
    one_axis = st.integers(-len(shape), len(shape) - 1)
    takes_one = reduction in (np.argmax, np.argmin)
    axis = data.draw(st.none() | (one_axis if takes_one else arrays.valid_tuple_axes(len(shape))))
    x = draw_array(data, dtype, shape)
    # NumPy adds in order along an outer axis, so only its f64 result is accurate enough.
    wide = reduction(x.astype("f8"), axis=axis, keepdims=keepdims)
    found = smelt.jit(lambda x: reduction(x, axis=axis, keepdims=keepdims))(x)
    assert found.dtype == reduction(x, axis=axis).dtype
    assert_allclose(found.astype("f8"), np.asarray(wide, "f8"), rtol=1e-6, atol=1e-6, strict=True)


# Each is written for smelt, and then for PyTorch.
STEPS = [
    (lambda x, y: x * y - y,) * 2,
    (lambda x, y: x / (y * y + 1),) * 2,
    (lambda x, y: smelt.tanh(x) + y, lambda x, y: torch.tanh(x) + y),
    (lambda x, y: smelt.maximum(x, y), torch.maximum),
    (lambda x, y: smelt.where(x > 0, x, smelt.exp(y)), lambda x, y: torch.where(x > 0, x, y.exp())),
    (lambda x, y: smelt.gelu(x), lambda x, y: torch.nn.functional.gelu(x)),
    (lambda x, y: smelt.softmax(x, 0), lambda x, y: x.softmax(0)),
    (lambda x, y: smelt.layer_norm(x) * y, lambda x, y: torch.layer_norm(x, x.shape[-1:]) * y),
    (lambda x, y: x - x.max(-1, keepdims=True), lambda x, y: x - x.amax(-1, keepdim=True)),
    (lambda x, y: x * x.var(0), lambda x, y: x * x.var(0, correction=0)),
    (lambda x, y: x - smelt.logsumexp(x, 0), lambda x, y: x - x.logsumexp(0)),
    (lambda x, y: x @ (x.mT @ x) / 50,) * 2,
    (lambda x, y: x[::-1] + x[[0]], lambda x, y: x.flip(0) + x[[0]]),
]


@settings(SEEDED, max_examples=100)
@given(
    arrays.array_shapes(min_dims=2, max_dims=3, min_side=2, max_side=12),
    st.lists(st.sampled_from(STEPS), min_size=1, max_size=3),
    st.integers(0, 2**16),
)
def test_gradients_agree_with_pytorch(shape, steps, seed):
    def loss(library, x, y):
        for step in steps:
            x = step[library](x, y)
        return (x * x).sum() + y.sum()

    random = np.random.default_rng(seed)
    x, y = random.normal(size=shape), random.normal(size=shape[-1:])
    found = smelt.jit(lambda x, y: smelt.grad(loss(0, x, y), [x, y]), axes={"x": {0: "n"}})(x, y)
    tensors = [torch.tensor(array, requires_grad=True) for array in (x, y)]
    for ours, theirs in zip(found, torch.autograd.grad(loss(1, *tensors), tensors), strict=True):
        assert_allclose(ours, theirs, rtol=1e-7, atol=1e-9)
