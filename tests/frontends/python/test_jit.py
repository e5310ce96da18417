import copy
import pickle
import re
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import smelt
from numpy.testing import assert_allclose, assert_array_equal

ROOT = Path(__file__).parents[3]
X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


@smelt.jit
def double(x):
    return x * 2


def negate(x):
    return -x


@pytest.fixture
def guide(tmp_path, monkeypatch):
    """The names that the guide's examples leave behind."""
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    assert len(examples) == 3
    names = {}
    exec("\n".join(examples), names)
    return names


@pytest.mark.parametrize("checked", [False, True])
@pytest.mark.parametrize("axes", [None, {"x": {0: "batch"}, "labels": {0: "batch"}}])
def test_the_guides_training_converges_on_data_of_a_real_size(guide, axes, checked):
    random = np.random.default_rng(0)
    labels = random.integers(0, 10, 1797)
    x = (random.normal(size=(10, 64))[labels] / 2 + random.normal(size=(1797, 64))).astype("f4")
    train = smelt.jit(guide["train"].__wrapped__, axes=axes, checked=checked)
    weights, expected = np.zeros((64, 10), np.float32), np.zeros((64, 10))
    for _ in range(200):
        step = train(weights, x, labels, 0.5)
        weights = step["new_weights"]
        powers = np.exp(x @ expected)
        expected -= 0.5 * x.T @ (powers / powers.sum(1, keepdims=True) - np.eye(10)[labels]) / 1797
    assert_allclose(weights, expected, atol=1e-5)
    assert step["loss"] < 0.05
    assert ((x @ weights).argmax(1) == labels).mean() > 0.99


def test_code_is_checked_only_if_asked(tmp_path):
    def is_checked(program):
        program.save(tmp_path / "saved.smelt")
        return b"tried to store" in (tmp_path / "saved.smelt").read_bytes()

    checked = smelt.jit(checked=True)(negate)
    for function, expected in (
        (checked, True),
        (pickle.loads(pickle.dumps(checked)), True),
        (double, False),
    ):
        function(X)
        assert is_checked(function) == expected
    assert is_checked(smelt.load(tmp_path / "saved.smelt", checked=True))


def test_a_function_is_traced_once_for_each_kind_of_arguments():
    traced = []

    @smelt.jit(axes={"x": {0: "batch"}})
    def scaled_sum(x, by=1.0, *, axis=0):
        traced.append(axis)
        return (x * (by / 2)).sum(axis)

    assert_array_equal(scaled_sum(X), X.sum(0) / 2, strict=True)
    assert_array_equal(scaled_sum(X[:1], by=4.0), X[0] * 2)
    assert traced == [0]
    assert_array_equal(scaled_sum(X, 2.0, axis=2), X.sum(2))
    assert traced == [0, 2]


def test_symbolic_sizes_work_in_shapes_slices_and_arithmetic():
    def function(x, xp):
        n = x.shape[0]
        assert x.shape == (x + 1).shape
        return (
            x.reshape(n * 3, -1)[: n // 2 + 1],
            x.sum(0) / n,
            xp.arange(n) * (n - 3),
            x[-(n // 2) :],
            x[n - 3],
        )

    compiled = smelt.jit(lambda x: function(x, smelt), axes={"x": {0: "n"}})
    for x in (X, np.tile(X, (3, 1, 1))):
        for found, expected in zip(compiled(x), function(x, np), strict=True):
            assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize(
    "key",
    [
        1,
        (0, -1),
        (..., 2),
        (None, ..., None, slice(None, None, -2)),
        (slice(1), None, 1),
        [1, 1, 0],
        (slice(None), np.array([[2], [0]])),
        (..., [0]),
        (),
    ],
    ids=repr,
)
def test_indexing_is_numpys(key):
    assert_array_equal(smelt.jit(lambda x: x[key])(X), X[key], strict=True)


def test_results_keep_their_form():
    assert type(smelt.jit(lambda x: (x,))(X)) is tuple
    out = np.zeros_like(X)
    results = smelt.jit(lambda x: {"x": x, "a": double(x), "b": 7})(X, out={"a": out})
    assert list(results) == ["x", "a", "b"] and results["a"] is out and results["b"] == 7
    assert_array_equal(out, X * 2)


def test_each_object_has_its_own_constants():
    class Layer:
        def __init__(self, weights):
            self.weights = weights

        @smelt.jit
        def apply(self, x):
            return x @ self.weights

    assert [Layer(X[0, row]).apply(X[0, 0]) for row in range(2)] == [14, 38]


def test_a_method_survives_overriding_and_copying():
    class Scale:
        by = 2
        apply = smelt.jit(lambda self, x: x * self.by)
        other = smelt.jit(lambda self, x: -x)

    class Shifted(Scale):
        def apply(self, x):
            return super().apply(x) + 100

    layer, one = Shifted(), np.float32(1)
    assert [layer.apply(one), layer.apply(one), layer.other(one)] == [102, 102, -1]
    twin = copy.copy(layer)
    twin.by = 3
    assert twin.apply(one) == 103


def test_python_numbers_do_not_widen_a_result():
    for x in (X, X.astype(np.float16)):
        assert smelt.jit(lambda x, s: x * smelt.rsqrt(s) * smelt.rsqrt(4))(x, 2.0).dtype == x.dtype
    half = X.astype(ml_dtypes.bfloat16)
    assert smelt.jit(lambda x: smelt.layer_norm(x))(half).dtype == half.dtype


def test_gradients_at_kinks_are_pytorchs():
    ends = np.float32([0, 1])
    assert_array_equal(smelt.jit(lambda x: smelt.grad(x.clip(0, 1), x))(ends), [1, 1])
    assert_array_equal(smelt.jit(lambda x: smelt.grad(x.std(), x))(ends * 0), [0, 0])


def test_parameters_may_be_called_output_and_outputs_as_parameters():
    assert smelt.jit(lambda output: output.sum())(X) == 276
    assert_array_equal(smelt.jit(lambda x: {"x": -x})(X)["x"], -X)


def test_a_function_can_be_pickled():
    for function in (double, smelt.jit(np.fliplr)):
        assert isinstance(pickle.loads(pickle.dumps(function)), smelt.Function)
    assert_array_equal(pickle.loads(pickle.dumps(double))(X), X * 2)


def test_composites_match_their_definitions():
    softmax, normalised, masked = smelt.jit(
        lambda x: (smelt.softmax(x, 1), smelt.layer_norm(x, epsilon=0), x.mean(where=x > 20))
    )(X)
    assert_allclose(softmax, np.exp(X) / np.exp(X).sum(1, keepdims=True), rtol=1e-5)
    assert_allclose(
        normalised, (X - X.mean(-1, keepdims=True)) / X.std(-1, keepdims=True), rtol=1e-5
    )
    assert masked == 22


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: x if x.sum() > 0 else -x, smelt.TraceError, "cannot branch.*smelt.where"),
        (lambda x: x if x.shape[0] == 2 else -x, smelt.TraceError, "cannot branch"),
        (lambda x: [row for row in x], smelt.TraceError, "symbolic size n"),
        (lambda x: float(x.sum()), smelt.TraceError, "no value yet"),
        (lambda x: x[x > 0], smelt.TraceError, "depend on data"),
        (lambda x: np.unique(x), smelt.TraceError, "cannot trace numpy.unique"),
        (lambda x: x.squeeze(), smelt.TraceError, "needs an axis"),
        (lambda x: smelt.leaky_relu(x, x.sum()), smelt.TraceError, "must be fixed"),
        (lambda x: None, smelt.TraceError, "must return"),
        (lambda x: x[:, 3], IndexError, "out of range"),
        (lambda x: x + np.ones(5), ValueError, "do not broadcast: 4 against 5"),
    ],
)
def test_what_cannot_be_traced_says_why(function, error, message):
    with pytest.raises(error, match=message):
        smelt.jit(function, axes={"x": {0: "n"}})(X)


def test_a_traced_value_is_of_no_use_elsewhere():
    kept = []
    smelt.jit(lambda x: kept.append(x) or x)(X)
    with pytest.raises(smelt.TraceError, match="only inside"):
        kept[0] + 1
    with pytest.raises(smelt.TraceError, match="another trace"):
        smelt.jit(lambda x: x + kept[0])(X)


@pytest.mark.parametrize("order", ["others ours others", "ours others ours"])
def test_it_shares_a_process_with_other_compilers(order):
    subprocess.run(
        [sys.executable, Path(__file__).with_name("neighbours.py"), *order.split()], check=True
    )


def test_a_repeated_call_sees_each_change_of_its_arguments():
    doubled = smelt.jit(lambda x: x + x)
    named = smelt.jit(lambda x: {"y": x + x})
    base = np.arange(16, dtype=np.float32).reshape(4, 4)
    for x in [base, base, base.T, base.T, base.view(np.int32), base[:2], base[::2], base]:
        for y in doubled(x), named(x)["y"]:
            np.testing.assert_array_equal(y, x + x, strict=True)
    with pytest.raises(TypeError, match="mask"):
        doubled(np.ma.masked_array(base, base > 3))


def test_the_readmes_example_standardises():
    names = {}
    exec((ROOT / "README.md").read_text().partition("```python\n")[2].partition("```")[0], names)
    np.testing.assert_allclose(names["y"], [[-1.2247, 0, 1.2247]] * 2, atol=1e-4)
