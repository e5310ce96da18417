"""Arrays as they really arrive: strided, permuted, overlapping and unaligned."""

import pickle

import numpy as np
import pytest
import smelt
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

BASE = np.random.default_rng(0).standard_normal((13, 37, 41)).astype(np.float32)
RECORDS = np.zeros((37, 41), [("flag", "u1"), ("value", "f4")])
RECORDS["value"] = BASE[0]

VIEWS = {
    "rows of column-major": np.asfortranarray(BASE)[2:-2],
    "permuted": BASE.transpose(1, 2, 0),
    "steps": BASE[::2, 1::3, ::2],
    "reversed": BASE[::-1, :, ::-1],
    "windows": sliding_window_view(BASE[:, :, 0], 5, 0),
    "broadcast": np.broadcast_to(BASE[:, :1], BASE.shape),
    "field": RECORDS["value"],
}


def statistics(x):
    return x.sum(0), x.var(-1), x.argmax(), x * 2


@pytest.mark.parametrize("axes", [None, {"x": {0: "n"}}, {"x": {-1: "n"}}])
@pytest.mark.parametrize("name", VIEWS)
def test_a_view_gives_what_numpy_does(name, axes):
    found = smelt.jit(statistics, axes=axes)(VIEWS[name])
    for own, wanted in zip(found, statistics(VIEWS[name]), strict=True):
        assert_allclose(own, wanted, rtol=1e-5, atol=1e-5)


def counted(**options):
    traces = []

    @smelt.jit(**options)
    def total(x):
        traces.append(x)
        return x.sum(-1)

    return total, traces


def test_each_order_of_strides_is_compiled_once():
    total, traces = counted()
    cube = np.arange(27.0).reshape(3, 3, 3)
    for _ in range(2):
        for order in [(1, 0, 2), (0, 2, 1), (1, 2, 0)]:
            assert_array_equal(total(cube.transpose(order)), cube.transpose(order).sum(-1))
    assert len(traces) == 3


def test_a_symbolic_size_does_not_compile_anew_for_the_strides_that_follow_it():
    total, traces = counted(axes={"x": {0: "n"}})
    for rows in (20, 30, 45):
        x = np.arange(rows * 6.0).reshape(2, 3, rows).transpose(2, 0, 1)
        assert_array_equal(total(x), x.sum(-1))
    assert len(traces) == 1
    for rows in (20, 30, 45):
        x = np.arange(rows * 6.0).reshape(6, rows).T[3:]
        assert_array_equal(total(x), x.sum(-1))
    assert len(traces) == 2


def test_a_batch_of_one_from_a_view_gets_the_bits_of_a_larger_one():
    rows = np.random.default_rng(0).random((1000, 300), np.float32).T
    total = smelt.jit(lambda x: x.sum(axis=1), axes={"x": {0: "batch"}})
    alone = [total(rows[i : i + 1])[0] for i in range(100)]
    assert_array_equal(alone, total(rows[:100]))


@pytest.mark.parametrize("suffix", [".json", ".smelt"])
def test_a_saved_function_takes_any_strides(tmp_path, suffix):
    total, _ = counted()
    x = np.arange(40.0).reshape(5, 8)
    total(x[:, ::2])
    total.save(tmp_path / f"total{suffix}")
    assert_array_equal(smelt.load(tmp_path / f"total{suffix}")(x[::-1, :4]), x[::-1, :4].sum(-1))


def row_sums(x):
    return x.sum(1)


def test_typical_sizes_are_kept(tmp_path):
    function = smelt.jit(row_sums, axes={"x": {1: "k"}}, typical_sizes={"k": 3})
    function = pickle.loads(pickle.dumps(function))
    assert_array_equal(function(np.ones((2, 500))), [500, 500])
    function.save(tmp_path / "a.json")
    assert '"typical_sizes": {"k": 3}' in (tmp_path / "a.json").read_text()
    smelt.load(tmp_path / "a.json", typical_sizes={"k": 9}).save(tmp_path / "b.json")
    assert '"typical_sizes": {"k": 9}' in (tmp_path / "b.json").read_text()
    with pytest.raises(ValueError, match="names 'j'"):
        smelt.jit(row_sums, axes={"x": {1: "k"}}, typical_sizes={"j": 3})
    with pytest.raises(ValueError, match='no symbol "j"'):
        smelt.load(tmp_path / "a.json", typical_sizes={"j": 3})


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_division_by_a_scalar_is_exact(dtype):
    info = np.iinfo(dtype)
    edges = {0, 3, 7, 86_400, 10**9 + 7} | {2**b + d for b in range(65) for d in (-1, 0, 1)}
    edges = sorted(value for value in edges | {-e for e in edges} if info.min <= value <= info.max)
    divide = smelt.jit(lambda x, y: (x // y, x % y))
    for divisor in edges:
        quotients = {1, -1, 5, 12_345, info.max // (divisor or 1), info.min // (divisor or 1)}
        near = [q * divisor + d for q in quotients for d in (-1, 0, 1)]
        x = np.resize(np.array(edges + [v for v in near if info.min <= v <= info.max], dtype), 512)
        y = np.array(divisor, dtype)
        with np.errstate(all="ignore"):
            assert_array_equal(divide(x, y), (x // y, x % y))
            assert_array_equal(divide(x, np.full_like(x, y)), (x // y, x % y))
