"""What puts elements back in their places: the gradients of views, and updates by index."""

import numpy as np
import pytest
import smelt
from numpy.lib.stride_tricks import sliding_window_view as windows
from numpy.testing import assert_allclose, assert_array_equal

SYMBOLIC = {"x": {0: "rows", 1: "columns"}}

VIEWS = {
    "step": lambda x: x[:, 1::3],
    "steps_back": lambda x: x[::-2, -3::-11],
    "huge_step": lambda x: x[:: 2**40, 2::1000],
    "frames": lambda x: windows(x, 7, 1)[:, ::3],
    "late_frames": lambda x: windows(x, 7, 1)[:, 9:-1:2],
    "far_frames": lambda x: windows(x, 2, 1)[:, :: 2**40],
    "frames_backwards": lambda x: windows(x, 4, 1)[:, ::-2],
    "dilated": lambda x: windows(x, 7, 1)[..., 1::2],
    "dilated_frames": lambda x: windows(x, 7, 1)[:, ::2, ::3],
    "wide_frames": lambda x: windows(x, 7, 1)[:, ::3, ::2],
    "even_frames": lambda x: windows(x, 7, 1)[:, ::4, ::6],
    "boxes": lambda x: windows(x, (3, 3)),
    "stepped_boxes": lambda x: windows(np.pad(x, 1, "edge"), (3, 3))[::2, ::2],
    "windows_of_windows": lambda x: windows(windows(x, 4, 1), 2, 1),
    **{
        mode: lambda x, mode=mode: np.pad(x, ((1, 5), (2, 0)), mode)
        for mode in ["edge", "wrap", "reflect", "symmetric"]
    },
}


def whole_numbers(*shape, dtype=np.float64):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(dtype)


@pytest.mark.parametrize("axes", [None, SYMBOLIC], ids=["fixed", "symbolic"])
@pytest.mark.parametrize("sums_windows", [False, True])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_view_passes_each_gradient_to_its_element(view, sums_windows, axes):
    def pooled(y):
        return y.sum(tuple(range(2, y.ndim)), keepdims=True) if sums_windows else y

    gradient = smelt.grad(lambda x: (pooled(view(x)) ** 2).sum())
    compiled = smelt.jit(lambda x: gradient(x), axes=axes, checked=True)
    for shape in [(3, 7), (61, 100)] + ([(4, 8), (9, 35)] if axes else []):
        x = whole_numbers(*shape)
        sources = view(np.arange(x.size).reshape(shape))
        terms = np.broadcast_to(2 * pooled(view(x)), sources.shape)
        expected = np.bincount(sources.ravel(), terms.ravel(), x.size).reshape(shape)
        assert_array_equal(compiled(x), expected)


def test_the_windows_that_a_slice_skips_take_no_memory():
    # All the windows together would take 64 GB.
    x = whole_numbers(4_000_000, dtype=np.float32)
    gradient = smelt.grad(lambda x: (windows(x, 4000)[::2000] ** 2).sum())(x)
    assert_array_equal(gradient[:2000], 2 * x[:2000])
    assert_array_equal(gradient[2000:-2000], 4 * x[2000:-2000])


@pytest.mark.parametrize("step", [2**31, 2**45])
def test_windows_may_be_any_step_apart(step):
    def loss(x):
        return (smelt.node("window", x, axes=[0], sizes=[2], steps=[step]) ** 2).sum()

    gradient = smelt.jit(lambda x: smelt.grad(loss)(x), axes={"x": {0: "n"}})
    assert_array_equal(gradient(np.array([1.0, 2.0, 3.0])), [2, 4, 0])


def test_a_step_that_overflows_is_refused():
    def loss(x):
        return smelt.node("window", x, axes=[0], sizes=[2], steps=[2**63 - 1], dilations=[3]).sum()

    with pytest.raises(ValueError, match="too large"):
        smelt.jit(lambda x: smelt.grad(loss)(x), axes={"x": {0: "n"}})(np.ones(5))


def test_the_row_of_a_batch_of_one_takes_several_updates():
    update = smelt.jit(lambda x, i: x.at[np.arange(1), i].set(9))
    assert_array_equal(update(np.zeros((1, 5)), np.array([0, 3, 4])), [[9, 0, 0, 9, 9]])


def test_windows_may_be_the_variable_below_a_slice():
    def by_windows(x):
        every = windows(x, 3)
        return smelt.grad((every[::2] ** 2).sum(), every)

    x = whole_numbers(9)
    expected = np.zeros((7, 3))
    expected[::2] = 2 * windows(x, 3)[::2]
    assert_array_equal(smelt.jit(by_windows)(x), expected)


def test_a_stepped_slice_of_the_highest_rank_has_a_gradient():
    x = whole_numbers(*[1] * 31, 5)
    assert_array_equal(smelt.grad(lambda x: x[..., ::2].sum())(x).ravel(), [1, 0, 1, 0, 1])


def test_the_gradient_of_a_mean_is_streamed_through_windows(tmp_path):
    def loss(w, x):
        return (
            smelt.pool(np.pad(x * w, ((0, 0), (1, 1)), "edge"), (3,), "max", step=2) ** 2
        ).mean()

    step = smelt.jit(lambda w, x: smelt.grad(loss)(w, x), axes={"x": {0: "rows"}})
    w, x = np.random.default_rng(0).random(40), np.random.default_rng(1).random((50, 40))
    expected = step(w, x)
    step.save(tmp_path / "step.json")
    state = smelt.Stream(tmp_path / "step.json", "rows").start()
    for chunk in np.split(x, 2):
        state.feed(w=w, x=chunk)
    assert_allclose(state.finish(w=w)["output"], expected, rtol=1e-12)


# Some repeat, and some count from the end.
PICKS = np.random.default_rng(0).integers(-17, 17, 40)

KEYS = {
    "rows": lambda x, i: i,
    "columns": lambda x, i: (slice(None), i),
    "points": lambda x, i: (i, i[::-1]),
    "steps": lambda x, i: (slice(1, None, 2), slice(None, None, -3)),
    "listed_steps": lambda x, i: (slice(None), np.arange(16, 0, -5)),
    "one_in_each_row": lambda x, i: (np.arange(40), i),
    "one_in_each_column": lambda x, i: (i[:17], np.arange(17)),
    "one_in_some_rows": lambda x, i: (np.arange(39), i[:39]),
}


@pytest.mark.parametrize("dtype", ["f4", "u1", "c16"])
@pytest.mark.parametrize("shape", [(40, 17), (40, 17, 3)])
@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
def test_the_last_update_of_an_element_stays(key, shape, dtype):
    def update(x, i, new):
        part = x.at[key(x, i)]
        return part.get(), part.set(new), part.add(new)

    x = np.asfortranarray(abs(whole_numbers(*shape)).astype(dtype))
    places = np.arange(x.size).reshape(shape)[key(x, PICKS)]
    new = (np.arange(places.size) % 50).reshape(places.shape).astype(dtype)
    replaced, added = x.flatten(), x.flatten()
    for place, value in zip(places.flat, new.flat, strict=True):
        replaced[place] = value
        added[place] += value
    found = smelt.jit(update, checked=True)(x, PICKS, new)
    assert_array_equal(found[0], x[key(x, PICKS)], strict=True)
    assert_array_equal(found[1].ravel(), replaced, strict=True)
    assert_array_equal(found[2].ravel(), added, strict=True)


@pytest.mark.parametrize("key", ["rows", "points", "one_in_each_row"])
def test_an_update_reports_a_bad_index(key):
    with pytest.raises(ValueError, match="out of range"):
        smelt.jit(lambda x, i: x.at[KEYS[key](x, i)].set(0))(whole_numbers(40, 3), PICKS + 40)


def test_an_update_in_place_reads_the_old_elements(write_graph):
    path = write_graph(
        [
            {"name": "x", "dtype": "f64", "shape": ["n"]},
            {"name": "i", "dtype": "i64", "shape": ["k"]},
        ],
        [
            {"name": "old", "op": "gather", "inputs": ["x", "i"]},
            {"name": "new", "op": "add", "inputs": ["old", 1]},
            {"name": "y", "op": "scatter", "inputs": ["x", "i", "new"]},
        ],
        ["y"],
        aliases={"y": "x"},
    )
    x = whole_numbers(17)
    expected = x.copy()
    expected[PICKS] += 1
    smelt.load(path)(x=x, i=PICKS, out=x)
    assert_array_equal(x, expected)


def test_an_empty_reshape_reads_nothing():
    def sums(x, empty, wide):
        return np.broadcast_to(x, empty.shape).reshape(empty.shape[0], wide.shape[0]).sum(0)

    axes = {"x": {0: "a"}, "empty": {0: "m", 1: "a"}, "wide": {0: "b"}}
    found = smelt.jit(sums, axes=axes, checked=True)(np.ones(3), np.ones((0, 3)), np.ones(40))
    assert_array_equal(found, np.zeros(40))
