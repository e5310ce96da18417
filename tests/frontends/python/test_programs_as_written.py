"""Containers, updates, transformations of functions, and processes that live long."""

import collections
import dataclasses
import os
import signal
import threading
import time
import warnings

import dask.array as da
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.special
import smelt
import torch
from function_cases import ARRAYS, CASES, OWN
from numpy.testing import assert_allclose, assert_array_equal
from test_functions import assert_same, calls_of, evaluate, ours

T = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
ROWS = np.array([2, 0, 2, -1])

KEYS = [
    1, -1, (0, -2), (..., 2), slice(1, None), (slice(None), slice(-3, -1), slice(None, None, -2)),
    (None, 1, ..., None), slice(2, 1), ..., [2, 0], (slice(None), ROWS[:2]), (ROWS, ROWS),
    (ROWS, slice(1, 3), ROWS), (slice(2), ROWS[:, None], ROWS), (0, slice(None), ROWS),
    (slice(None), 1, ROWS), T[..., 0] % 2 == 0, (..., T[0, 0] > 2),
]  # fmt: skip


@pytest.mark.parametrize("axes", [None, {"x": {0: "n", 2: "m"}}])
@pytest.mark.parametrize("key", KEYS, ids=lambda key: " ".join(repr(key).split()))
def test_parts_are_read_and_updated_as_in_numpy(key, axes):
    def update(x, new):
        return x[key], x.at[key].set(new), x.at[key].add(new), x.at[key].max(30)

    new = np.arange(T[key].size, dtype=np.float32).reshape(T[key].shape) + 100
    expected = [T[key], T.copy(), T.copy(), T.copy()]
    expected[1][key] = new
    np.add.at(expected[2], key, new)
    np.maximum.at(expected[3], key, 30)
    assert_same(smelt.jit(update, axes=axes)(T, new), expected, "", is_exact=True)


def test_assignments_are_numpys():
    def fill(x, rows):
        y = x.copy()
        alias = y
        y[y > 50] = 0
        y[:, x[0, :, 0] > 6] = x[0, 0]
        y[0] *= 2
        y[rows[:2], 1] += 1
        np.add.at(y, rows, 0.5)
        np.maximum(y, 3, out=y)
        np.add(x[1:, 0], 1, out=y[1:, 2])
        y[rows[0]][1][:2] = -1
        for i in range(1, 3):
            y[i, 0] = y[i - 1, 0] + y[i, 1]
        return alias

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_array_equal(smelt.jit(fill)(T, ROWS), fill(T, ROWS), strict=True)
    with pytest.raises(ValueError, match="out of range"):
        smelt.jit(lambda x, i: x.at[i, i].set(0))(T, np.array([3]))


def through_a_view(x):
    y = x * 2
    y.reshape(-1)[0] = 1
    return y


def of_an_argument(x):
    x[0, 1:][0] = 1
    return x


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (through_a_view, r"shares memory with what test_\w+.py:\d+"),
        (of_an_argument, "argument 'x'"),
    ],
)
def test_an_assignment_that_others_would_see_is_refused(function, message):
    with pytest.raises(smelt.TraceError, match=message):
        smelt.jit(function)(T)


@pytest.mark.parametrize(
    "statements",
    [
        "y = x * 1j; y.real[:] = 0",
        "y = x[0, :3, :3] * 1; np.einsum('ii->i', y)[:] = 0",
        "y = x[0, 0] * 1; np.atleast_2d(y)[0] = 7",
        "a = x[0] * 1; y = np.diag(a); a[0, 0] = 7",
        "a = x[0, 0] * 1; y = np.broadcast_to(a, (2, len(a))); a[0] = 7",
        "a = x * 1; y = a[a[:, 0, 0].argmax()]; a[1] = 7",
        "y = x * 1; y.shape = -1",
        "y = x.T.ravel(order='K')",
        "y = x.astype(int); np.multiply(x, 0.5, out=y)",
    ],
)
def test_no_change_that_numpy_would_make_is_lost(statements):
    with pytest.raises(smelt.TraceError):
        traced_with(statements)


def test_a_copy_of_symbolic_size_may_be_assigned_to():
    def first_rows(x):
        y = x[np.array([0, 1])]
        y[0] = 1
        return y

    assert_array_equal(smelt.jit(first_rows, axes={"x": {0: "n"}})(T), first_rows(T))


@pytest.mark.parametrize("shape", [(5, 4), (1, 1), (0, 3), (3, 0)])
def test_one_row_or_column_of_a_symbolic_axis_broadcasts(shape):
    def relative(x):
        return (
            np.where(x > x[:1], x / x[:, :1], x[-1:] - x)
            + np.broadcast_to(x[:1], x.shape) * x[:, -1:]
            + x.sum(where=x[:1] > 2)
        )

    x = np.arange(1.0, 1 + np.prod(shape)).reshape(shape)
    traced = smelt.jit(relative, axes={"x": {0: "n", 1: "m"}})
    assert_allclose(traced(x), relative(x), rtol=1e-15, strict=True)
    mapped = smelt.jit(smelt.vmap(relative), axes={"x": {1: "n", 2: "m"}})
    assert_allclose(mapped(np.stack([x, 2 * x])), [relative(x), relative(2 * x)], rtol=1e-15)


def test_a_change_of_dtype_or_of_a_container_in_place_warns():
    with pytest.warns(smelt.InPlaceWarning, match="stays uint8"):
        traced_with("y = x.astype('u1'); y += x.astype('u2')")
    with pytest.warns(smelt.InPlaceWarning, match="'state' stays as it is"):
        smelt.jit(lambda state: state.update(w=state["w"] * 2) or state)({"w": T})


def test_a_dataclass_keeps_what_its_post_init_adds():
    @dataclasses.dataclass
    class Grid:
        x: np.ndarray
        scale = 1.0

        def __post_init__(self):
            self.scale = 5.0

    assert_array_equal(smelt.jit(lambda grid: grid.x * grid.scale)(Grid(T)), T * 5)


def test_derivatives_are_right_where_a_formula_has_a_special_case():
    assert smelt.grad(smelt.grad(lambda x: np.logaddexp(0, x)))(0.0) == pytest.approx(0.25)
    assert smelt.grad(smelt.grad(lambda x: np.sinc(x)))(0.0) == pytest.approx(-(np.pi**2) / 3)
    assert smelt.grad(lambda x: scipy.special.xlogy(x, 2.0))(0.0) == pytest.approx(np.log(2))


def test_vmap_maps_the_same_arguments_inside_jit_and_outside():
    v = np.arange(3.0)
    product = smelt.vmap(lambda a, b, shared=v: a * b * shared)
    expected = np.outer(v * v, v)
    for call in (lambda x: product(x, b=x), lambda x: product(x, [0.0, 1.0, 2.0])):
        assert_array_equal(call(v), expected)
        assert_array_equal(smelt.jit(call)(v), expected)
    with pytest.raises(TypeError, match="1 entries for 2 arguments"):
        smelt.vmap(lambda a, b: a * b, (0,))(v, v)
    with pytest.raises(TypeError, match=r"there is no in_axes\[0\]\[b\]"):
        smelt.vmap(lambda p: p["a"] * p["b"], ({"a": 0, "B": 0},))({"a": v, "b": v})


def traced_with(statements):
    def function(x):
        names = {"x": x, "np": np}
        exec(statements, names)
        return names["y"]

    return smelt.jit(function)(T)


@pytest.mark.parametrize(
    "statements",
    [
        "x += 1; y = x - 1",
        "y = x; v = x[1:].T; v *= 2",
        "y = x * 1; z = y; z += 1",
        "y = +x; v = y[0]; v -= 1",
    ],
)
def test_an_operator_in_place_warns_where_numpy_would_differ(statements):
    with pytest.warns(smelt.InPlaceWarning, match="x = x . y"):
        assert_array_equal(traced_with(statements), T)


@pytest.mark.parametrize(
    "statements",
    [
        "y = x + 1; y -= 1",
        "y = x; v = x[[0, 1]]; v += 1",
        "y = x; v = x.T.reshape(-1); v += 1",
        "y = x; v = np.tile(x, 1); v += 1",
        "s = x.sum(); t = s; t += 1; y = x * (s / s)",
        "a, y = np.split(np.vstack([x, x]), 2); a *= 2",
    ],
)
def test_and_nowhere_else(statements):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_array_equal(traced_with(statements), T)


@dataclasses.dataclass(frozen=True)
class Layer:
    weights: np.ndarray
    scale: float
    kind: str = "plain"


Pair = collections.namedtuple("Pair", "first second")


def test_arguments_and_results_may_be_nested(tmp_path):
    @smelt.jit(axes={"batch": {0: "n"}})
    def step(params, batch, *more, **options):
        layer = params["layers"][0]
        y = batch.first @ layer.weights * layer.scale + more[0] + options["shift"]
        return {"params": {"layers": [Layer(layer.weights + 1, 2.0)]}, "y": Pair(y, None)}

    params = {"layers": [Layer(np.ones((5, 2), "f4"), 0.5)], "unused": None}
    for rows in (T[0], T[0, :2]):
        result = step(params, Pair(rows, 7), np.float32(1), shift=2)
        assert_array_equal(result["y"].first, rows @ np.ones((5, 2)) / 2 + 3)
    assert result["y"].second is None and len(step._recordings) == 1
    assert_array_equal(result["params"]["layers"][0].weights, np.full((5, 2), 2))
    step.save(tmp_path / "step.json")
    program = smelt.load(tmp_path / "step.json")
    assert program.inputs[2] == ("batch[0]", np.float32, ("n", 5))
    assert program.outputs[0].name == "new_params[layers][0][weights]"

    out = np.empty((4, 2), "f4")
    result = step(params, Pair(T[0], 7), np.float32(1), shift=2, out={"y": (out,)})
    assert result["y"].first is out


def test_gradients_take_and_give_containers():
    def loss(params, x):
        return ((x @ params["layer"].weights) ** 2).sum() * params["layer"].scale, x.max()

    params = {"layer": Layer(np.ones(5), 0.5, None), "unused": np.ones(2)}
    (value, most), (by_params, by_x) = smelt.value_and_grad(loss, (0, 1), has_aux=True)(
        params, T[0]
    )
    sums = T[0].sum(1)
    assert (value, most) == ((sums**2).sum() / 2, 19)
    assert_allclose(by_params["layer"].weights, sums @ T[0])
    assert_array_equal(by_params["unused"], [0, 0])
    assert_allclose(by_x, np.outer(sums, np.ones(5)))
    inside = smelt.jit(lambda params, x: smelt.grad(loss(params, x)[0], params))(params, T[0])
    assert inside["layer"].scale == by_params["layer"].scale == (sums**2).sum()
    assert_allclose(smelt.grad(smelt.grad(np.sin))(1.0), -np.sin(1))
    with pytest.raises(TypeError, match=r"params\[n\] is int64"):
        smelt.grad(lambda params: params["n"] * 1.0)({"n": np.arange(2)})
    with pytest.raises(TypeError, match="must return one number"):
        smelt.grad(np.sin)(T)


def test_vmap_gives_each_example_its_own_gradient():
    def loss(xp, w, x, label):
        return xp.tanh(x @ w["a"]).dot(w["b"])[label] ** 2

    random = np.random.default_rng(0)
    w = {"a": random.normal(size=(5, 3)).astype("f4"), "b": random.normal(size=(3, 4)).astype("f4")}
    x = random.normal(size=(5, 4)).astype("f4")
    found, expected = (
        own.vmap(own.grad(lambda *a, xp=xp: loss(xp, *a)), (None, 1, 0), -1)(w, x, ROWS)
        for own, xp in ((smelt, np), (jax, jnp))
    )
    assert_same([found[key] for key in w], [expected[key] for key in w], "")
    nested = smelt.vmap(smelt.vmap(lambda a, b: abs(a - b).sum(), (None, 0)), (0, None))
    assert_array_equal(nested(T[0], T[1]), abs(T[0][:, None] - T[1]).sum(-1))


MAPPED = """
    sum argmax nanvar median cumsum sort argsort top_k softmax layer_norm concatenate take
    take_along_axis scatter pad pool sliding_window_view convolution matmul dot einsum tensordot
    group_mean bincount histogram searchsorted interp transpose diag roll tile gradient where
    linalg.norm
""".split()


@pytest.mark.parametrize("shared", ["", "m t v rising", "labels i w b"])
@pytest.mark.parametrize("name", MAPPED)
def test_vmap_is_a_loop_over_the_examples(name, shared):
    assert name in CASES or name in OWN

    def function(arrays):
        return evaluate(calls_of(name), ours(name), arrays)

    def other(key, a):
        return a if key in shared.split() else a * 2 if a.dtype.kind == "f" else a[::-1].copy()

    examples = [ARRAYS, {key: other(key, a) for key, a in ARRAYS.items()}]
    batch = {
        key: a if key in shared.split() else np.stack([a, examples[1][key]])
        for key, a in ARRAYS.items()
    }
    axes = {key: None if key in shared.split() else 0 for key in ARRAYS}
    found = smelt.vmap(function, (axes,))(batch)
    for position, expected in enumerate(map(smelt.jit(function), examples)):
        assert_same(jax.tree.map(lambda a, i=position: a[i], found), expected, name)


def transformer_loss(xp, params, tokens):
    """Written once for NumPy and PyTorch."""

    def norm(x):
        x = x - x.mean(-1, keepdims=True)
        return x / xp.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)

    def log_softmax(x):
        x = x - xp.amax(x, -1, keepdims=True)
        return x - xp.log(xp.exp(x).sum(-1, keepdims=True))

    batch, length = tokens[:, 1:].shape
    x = params["tokens"][tokens[:, :-1]] + params["places"]
    for layer in params["layers"]:
        q, k, v = (
            (norm(x) @ layer[part]).reshape(batch, length, 4, -1).swapaxes(1, 2) for part in "qkv"
        )
        scores = xp.where(xp.tril(xp.ones((length, length))) > 0, q @ k.swapaxes(2, 3) / 4, -1e9)
        x = x + (xp.exp(log_softmax(scores)) @ v).swapaxes(1, 2).reshape(x.shape) @ layer["out"]
        x = x + xp.tanh(norm(x) @ layer["up"]) @ layer["down"]
    logp = log_softmax(norm(x) @ params["tokens"].T).reshape(batch * length, -1)
    return -logp[xp.arange(batch * length), tokens[:, 1:].reshape(-1)].mean()


def test_a_transformer_trains_with_adam_in_one_step_as_in_pytorch():
    torch.manual_seed(0)

    def weights(*shape):
        return torch.nn.Parameter(torch.randn(shape) / 10)

    shapes = dict.fromkeys(["q", "k", "v", "out"], (64, 64)) | {"up": (64, 256), "down": (256, 64)}
    layers = [{name: weights(*shape) for name, shape in shapes.items()} for _ in range(2)]
    theirs = {"tokens": weights(100, 64), "places": weights(32, 64), "layers": layers}
    tokens = torch.randint(100, (8, 33))
    each = jax.tree.map

    @smelt.jit
    def step(params, mean, square, count):
        loss, slope = smelt.value_and_grad(lambda p: transformer_loss(np, p, tokens.numpy()))(
            params
        )
        mean = each(lambda m, g: 0.9 * m + 0.1 * g, mean, slope)
        square = each(lambda s, g: 0.999 * s + 0.001 * g * g, square, slope)

        def moved(p, m, s):
            return p - 3e-3 * m / (1 - 0.9**count) / (np.sqrt(s / (1 - 0.999**count)) + 1e-8)

        return each(moved, params, mean, square), mean, square, loss

    zeros = each(lambda p: np.zeros(p.shape, "f4"), theirs)
    state, found = (each(lambda p: p, theirs), zeros, zeros), []
    for count in range(1, 21):
        *state, loss = step(*state, float(count))
        found.append(loss)
    optimiser, expected = torch.optim.Adam(jax.tree.leaves(theirs), 3e-3), []
    for _ in range(20):
        optimiser.zero_grad()
        (loss := transformer_loss(torch, theirs, tokens)).backward()
        optimiser.step()
        expected.append(loss.item())
    assert_allclose(found, expected, rtol=1e-4)
    assert found[-1] < found[0] / 2 and len(step._recordings) == 1


def test_a_stream_and_dask_take_a_function():
    @smelt.jit(axes={"x": {0: "rows"}})
    def summary(x, scale, power=2):
        return {"mean": (x**power).mean(0) * scale, "most": x.max()}

    x = T.reshape(12, 5)
    for stream in (smelt.Stream(summary, "rows"), smelt.Stream(summary, "rows", x, 1.0)):
        state = stream.start()
        for chunk in (x[:5], np.asfortranarray(x[5:])):
            state.feed(chunk, 0.5)
        assert_allclose(state.finish(0.5)["mean"], (x**2).mean(0) / 2, rtol=1e-6)
        with pytest.raises(ValueError, match="'power' is part of the graph"):
            state.feed(x, 0.5, 3)
    results = smelt.dask.run(summary, "rows", {"x": da.from_array(x, 4), "scale": 2.0, "power": 1})
    assert_allclose(results["mean"].compute(), x.mean(0) * 2)


def test_old_traces_go_and_one_warning_names_the_argument():
    function = smelt.jit(lambda x, rows: x + rows.sum(), max_traces=3)
    with pytest.warns(smelt.RecompileWarning, match=r"'rows' has a new shape.*axes=") as caught:
        for count in range(1, 21):
            assert function(1.0, np.ones(count)) == count + 1
    assert len(caught) == 1 and caught[0].filename == __file__
    assert len(function._recordings) == 3


def test_traces_share_their_constants():
    def resident():
        with open("/proc/self/statm") as sizes:
            return int(sizes.read().split()[1]) * os.sysconf("SC_PAGESIZE")

    weights = np.random.default_rng(0).normal(size=(2048, 2048)).astype("f4")
    function = smelt.jit(lambda x: x @ weights)
    function(weights[:60])
    before = resident()
    for rows in range(61, 71):
        function(weights[:rows])
    assert resident() - before < 4 * weights.nbytes


def test_ctrl_c_stops_a_run_and_a_compilation():
    def chain(x):
        for power in range(2, 3000):
            x = np.sin(np.pad(x, power % 1000)).cumsum()[:9]
        return x

    slow_run = smelt.jit(lambda a: np.sin(a[:, None] * a).sum(), axes={"a": {0: "n"}})
    slow_run(np.ones(3))
    slow_compilation = smelt.jit(chain)
    slow_compilation._recording_or_latest([np.ones(9)], {})
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        # Either would take minutes.
        for function, x in ((slow_run, np.ones(1_000_000)), (slow_compilation, np.ones(9))):
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            with pytest.raises(KeyboardInterrupt):
                function(x)
                time.sleep(1)
            assert function is slow_run or "program" not in vars(function._latest)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert_allclose(slow_run(np.ones(2)), 4 * np.sin(1))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, i: torch.exp(x), r"cannot trace torch.exp. Write smelt.exp"),
        (lambda x, i: T[i], r"the argument 'i', .* smelt.asarray\(table\)\[i\]"),
        (lambda x, i: [1, 2][i + 1], r"computed from 'i', .* smelt.asarray\(table\)\[i\]"),
        (lambda x, i: len(x), r"x.shape\[0\] for len"),
        (lambda x, i: np.linalg.solve(x, x), "numpy.linalg.solve. It has no factorisations"),
        (lambda x, i: np.mean(x, overwrite=1), "overwrite"),
        (lambda x, i: np.median(x, overwrite_input=True), "numpy.median.*'overwrite_input'"),
        (lambda x, i: scipy.special.logsumexp(x), "SCIPY_ARRAY_API=1"),
        (lambda x, i: scipy.special.gamma(x), "cannot trace scipy.special.gamma"),
        (lambda x, i: T.copy().__iadd__(x), r"a = a \+ x"),
    ],
)
def test_a_message_names_the_cause_and_the_way_out(function, message):
    with pytest.raises(TypeError, match=message):
        smelt.jit(function, axes={"x": {0: "n"}})(T, np.int64(0))


class Shared:
    """An array that has only DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_read_only_arrays_come_through_dlpack_but_are_never_written():
    frozen = np.ones(3)
    frozen.flags.writeable = False
    double = smelt.jit(lambda x: x * 2)
    assert_array_equal(double(Shared(frozen)), [2, 2, 2])
    with pytest.raises(TypeError, match="read-only"):
        double(np.ones(3), out=Shared(frozen))
    assert_array_equal(
        smelt.jit(lambda x: torch.ones(3) * x + torch.ones(3) @ x)(frozen), [4, 4, 4]
    )


@pytest.mark.parametrize("value", [np.datetime64("2020-01-01"), np.timedelta64(3, "s")])
def test_times_are_refused(value):
    with pytest.raises(TypeError, match=r"'when'.*no dtype for"):
        smelt.jit(lambda when: when)(value)
