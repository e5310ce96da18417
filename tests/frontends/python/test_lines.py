"""Scans, orders, groups and windows: values against NumPy, and gradients against PyTorch."""

import warnings

import numpy as np
import pytest
import smelt
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from torch.nn import functional

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=120)

# Empty, about a vector's width, and long enough for each algorithm.
LENGTHS = st.sampled_from([0, 1, 2, 3, 5, 8, 15, 16, 17, 33, 70, 130, 700])
FLOATS = ["f4", "f8"]
INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
ORDERED = [*FLOATS, *FLOATS, *FLOATS, "f2", "?", *INTEGERS]
SPECIAL = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0]


@st.composite
def tables(draw, dtypes=ORDERED, least=0):
    """An array with ties, perhaps NaN and infinities, in any layout; and one of its axes."""
    shape = draw(
        st.lists(st.sampled_from([least, 1, 2, 3, 20]).filter(lambda n: n >= least), max_size=2)
    )
    axis = draw(st.integers(0, len(shape)))
    shape.insert(axis, draw(LENGTHS.filter(lambda n: n >= least)))
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    x = random.integers(-16, 17, shape) / 4 if dtype.kind == "f" else random.integers(-3, 9, shape)
    if dtype.kind == "f":
        is_special = random.random(shape) < draw(st.sampled_from([0, 0.02, 0.3]))
        x = np.where(is_special, random.choice(SPECIAL, shape), x)
    x = x.astype(dtype, order=draw(st.sampled_from("CCF")))
    return np.flip(x) if draw(st.integers(0, 4)) == 0 else x, axis


def compiled(function, inputs, is_symbolic):
    names = function.__code__.co_varnames[: len(inputs)]
    axes = {
        name: {i: f"{name}{i}" for i in range(x.ndim)}
        for name, x in zip(names, inputs, strict=True)
    }
    return smelt.jit(function, axes=axes if is_symbolic else None)(*inputs)


def assert_agrees(function, *inputs, symbolic=False, reference=None, ulps=8):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        expected = np.asarray((reference or function)(*inputs))
    found = compiled(function, inputs, symbolic)
    if expected.dtype.kind != "f":
        return assert_array_equal(found, expected, strict=True)
    tolerance = ulps * float(np.finfo(expected.dtype).eps)
    assert_allclose(found, expected, rtol=tolerance, atol=tolerance, strict=True)


SCANS = [
    np.cumsum,
    np.nancumsum,
    np.maximum.accumulate,
    np.minimum.accumulate,
    np.logical_or.accumulate,
]


@SEEDED
@given(tables([*FLOATS, *FLOATS, "?", *INTEGERS]), st.sampled_from(SCANS), st.booleans())
def test_scans(table, scan, symbolic):
    x, axis = table
    assert_agrees(lambda x: scan(x, axis=axis), x, symbolic=symbolic)


@settings(SEEDED, max_examples=50)
@given(tables(FLOATS), st.booleans(), st.booleans())
def test_running_products_and_log_sums(table, is_product, symbolic):
    x, axis = table
    scan = (
        (lambda x: np.cumprod(1 + x / 1024, axis))
        if is_product
        else (lambda x: np.logaddexp.accumulate(x, axis))
    )
    assert_agrees(scan, x, symbolic=symbolic, ulps=200)


@settings(SEEDED, max_examples=50)
@given(tables(["f8", "i8"]), st.booleans(), st.booleans())
def test_exclusive_and_reversed_scans(table, exclusive, reverse):
    x, axis = table

    def reference(x):
        line = np.moveaxis(np.flip(x, axis) if reverse else x, axis, 0)
        shifted = np.concatenate([np.zeros_like(line[:1]), line[:-1]]) if exclusive else line
        totals = np.moveaxis(shifted.cumsum(0), 0, axis)
        return np.flip(totals, axis) if reverse else totals

    assert_agrees(
        lambda x: smelt.cumsum(x, axis, exclusive=exclusive, reverse=reverse),
        x,
        reference=reference,
    )


PARTS = [np.s_[:], np.s_[:10], np.s_[-3:], np.s_[::-1], np.s_[:-6:-1], np.s_[2:40], np.s_[-30:]]


@SEEDED
@given(tables(), st.sampled_from([np.sort, np.argsort]), st.sampled_from(PARTS), st.booleans())
def test_sorts_and_their_parts(table, sort, part, symbolic):
    x, axis = table
    key = (np.s_[:],) * axis + (part,)
    assert_agrees(lambda x: sort(x, axis, kind="stable")[key], x, symbolic=symbolic, ulps=0)


@SEEDED
@given(tables(least=1), st.sampled_from([1, 3, 10, 16, 17, 60]), st.booleans(), st.booleans())
def test_top_k_is_argmax_again_and_again(table, k, largest, symbolic):
    x, axis = table
    k = min(k, x.shape[axis])
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    order = np.argsort(np.where(x != x, -x.size, -ranks if largest else ranks), axis, kind="stable")
    expected = order.take(range(k), axis)
    values, indices = compiled(lambda x: smelt.top_k(x, k, axis, largest=largest), [x], symbolic)
    assert_array_equal(indices, expected, strict=True)
    assert_array_equal(values, np.take_along_axis(x, expected, axis), strict=True)


@SEEDED
@given(
    tables([*FLOATS, "i4", "u1"], least=1),
    st.sampled_from([np.quantile, np.nanquantile]),
    st.sampled_from([0, 0.3, 0.5, 1, [0.1, 0.75]]),
    st.sampled_from(["linear", "linear", "lower", "higher", "nearest", "midpoint"]),
    st.booleans(),
)
def test_quantiles(table, quantile, q, method, symbolic):
    x, axis = table
    # NumPy's own interpolation makes NaN of some infinities and not of others.
    x = np.where(np.isinf(x), 5, x).astype(x.dtype)
    assume(x.dtype.kind == "f" or q not in (0, 1))
    assert_agrees(
        lambda x: quantile(x, q, axis, method=method),
        x,
        symbolic=symbolic,
        ulps=2**30 if x.dtype == "f4" and isinstance(q, list) else 2000,
    )


@SEEDED
@given(
    tables([*FLOATS, "i2", "?"]),
    st.sampled_from([np.median, np.nanmedian]),
    st.booleans(),
    st.booleans(),
)
def test_medians(table, median, over_all, symbolic):
    x, axis = table
    assume(x.size > 0 or (median is np.median and x.dtype.kind == "f" and x.ndim == 1))
    assert_agrees(lambda x: median(x, None if over_all else axis), x, symbolic=symbolic)


@SEEDED
@given(tables(), tables(), st.sampled_from(["left", "right"]), st.booleans())
def test_searchsorted(haystack, needles, side, symbolic):
    ordered = np.sort(haystack[0], axis=None)
    assert_agrees(lambda a, v: np.searchsorted(a, v, side), ordered, needles[0], symbolic=symbolic)


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_of_sorted_needles(side):
    ordered = np.sort(np.random.default_rng(0).integers(0, 300, 1000))
    needles = np.repeat(np.arange(-5, 305), 23)
    assert_agrees(lambda a, v: np.searchsorted(a, v, side), ordered, needles, symbolic=True)


def test_a_long_sort_of_halves_has_nan_last():
    x = np.random.default_rng(0).integers(0, 1 << 16, 1 << 20, np.uint16).view(np.float16)
    assert_array_equal(smelt.jit(lambda x: np.sort(x))(x), np.sort(x.astype("f4")).astype("f2"))


SKIPPING = [np.nansum, np.nanmean, np.nanvar, np.nanstd, np.nanmin, np.nanmax]


@SEEDED
@given(tables(["f8", "i4"], least=1), st.sampled_from(SKIPPING), st.booleans())
def test_reductions_that_skip_nan(table, reduction, symbolic):
    x, axis = table
    assert_agrees(lambda x: reduction(x, axis=axis), x, symbolic=symbolic, ulps=200)


GROUPED = {
    smelt.group_sum: np.sum,
    smelt.group_mean: np.mean,
    smelt.group_var: np.var,
    smelt.group_min: lambda x, axis: x.min(axis, initial=np.inf),
    smelt.group_max: lambda x, axis: x.max(axis, initial=-np.inf),
    smelt.group_count: lambda x, axis: np.ones(x.shape, int).sum(axis),
}


@SEEDED
@given(tables(["f8"]), st.sampled_from(list(GROUPED)), st.sampled_from([1, 4, 40]), st.booleans())
def test_grouped_reductions(table, grouped, groups, symbolic):
    x, axis = table
    labels = np.arange(x.shape[axis]) * 7 % 11 % groups
    assume(not symbolic or x.shape[axis] != 1)

    def reference(x, labels):
        return np.stack(
            [GROUPED[grouped](x.compress(labels == g, axis), axis=axis) for g in range(groups)],
            axis,
        )

    assert_agrees(
        lambda x, labels: grouped(x, labels, groups, axis),
        x,
        labels,
        symbolic=symbolic,
        reference=reference,
        ulps=200,
    )


@SEEDED
@given(tables(["f8", "i4"], least=1), LENGTHS, st.sampled_from(["set", "sum", "min", "max"]))
def test_scatters(table, count, reduction):
    x, axis = table
    indices = np.random.default_rng(count).integers(-x.shape[axis], x.shape[axis], count)
    updates = x.take(indices[::-1], axis) + 1

    def reference(x, indices, updates):
        result, key = x.copy(), (np.s_[:],) * axis + (indices,)
        if reduction == "set":
            result[key] = updates
        else:
            {"sum": np.add, "min": np.minimum, "max": np.maximum}[reduction].at(
                result, key, updates
            )
        return result

    assert_agrees(
        lambda x, i, u: smelt.scatter(x, i, u, axis, reduction=reduction),
        x,
        indices,
        updates,
        reference=reference,
    )


@SEEDED
@given(
    tables([*FLOATS, "i2"]),
    st.sampled_from(
        [(7, (-3, 4)), (30, (-1.5, 1.5)), (3, (0.1, 0.7)), ([-2, 0, 0.25, 3], None), (5, None)]
    ),
    st.booleans(),
    st.booleans(),
)
def test_histograms(table, binning, is_weighted, symbolic):
    x, (bins, bounds) = table[0], binning
    assume(bounds or bins != 5 or (x.size > 0 and np.isfinite(x).all()))
    for part in (0, 1):

        def histogram(x, part=part):
            return np.histogram(
                x, bins, bounds, weights=np.ones_like(x, "f8") / 4 if is_weighted else None
            )[part]

        assert_agrees(histogram, x, symbolic=symbolic, ulps=0)


def test_bincount_and_digitize():
    labels, weights = np.array([3, 0, 3, 1], np.uint8), np.float32([1, 2, 4, 8])
    assert_agrees(lambda g: np.bincount(g, minlength=6), labels)
    assert_agrees(lambda g, w: np.bincount(g, w, minlength=6), labels, weights, symbolic=True)
    for edges in (weights, weights[::-1]):
        assert_agrees(lambda x, edges: np.digitize(x, edges), labels, edges)
        assert_agrees(lambda x, edges: np.digitize(x, edges, right=True), labels, edges)
    with pytest.raises(smelt.TraceError, match="minlength"):
        smelt.jit(lambda g: np.bincount(g))(labels)


@pytest.mark.parametrize("bad", [-1, 1000, 2**40])
@pytest.mark.parametrize("position", [0, 37, 299_999])
def test_a_bad_label_is_named_with_its_position(bad, position):
    labels = np.zeros(300_000, np.int64)
    labels[position] = bad
    with pytest.raises(
        ValueError, match=f"size 1000: it is {bad}, at position {position} of the indices"
    ):
        smelt.jit(lambda g: np.bincount(g, minlength=1000))(labels)


def test_a_bad_index_of_a_gather_is_named_with_its_position():
    indices = np.zeros((40, 3), np.uint64, order="F")
    indices[20, 1] = 2**64 - 1
    with pytest.raises(ValueError, match=f"it is {2**64 - 1}, at position 61 of the indices"):
        smelt.jit(lambda x, i: x[i].sum(-1))(np.ones((5, 8)), indices)


MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]


@SEEDED
@given(tables(), st.sampled_from(MODES), st.sampled_from([1, (0, 2), (25, 3)]), st.booleans())
def test_padding(table, mode, width, symbolic):
    x = table[0]
    assume(mode == "constant" or x.size > 0)
    assert_agrees(lambda x: np.pad(x, width, mode), x, symbolic=symbolic, ulps=0)


def test_padding_with_other_constants():
    x = np.arange(6.0).reshape(2, 3)
    assert_agrees(lambda x: np.pad(x, 2, constant_values=np.nan), x)
    assert_agrees(lambda x: np.pad(x, ((1, 0), (2, 3)), constant_values=((1, 2), (3, 4))), x)
    assert_agrees(
        lambda x: np.pad(x, 1, constant_values=x.max()),
        x,
        reference=lambda x: np.pad(x, 1, constant_values=5),
    )


@SEEDED
@given(
    tables([*FLOATS, "i2"], least=1),
    st.sampled_from([1, 3, 23, 24, 49, 65, 200]),
    st.sampled_from([np.sum, np.mean, np.min, np.max, np.var, np.nanmean, np.median]),
    st.booleans(),
)
def test_rolling_statistics(table, width, statistic, symbolic):
    x, axis = table
    width = min(width, x.shape[axis])
    assert_agrees(
        lambda x: statistic(sliding_window_view(x, width, axis), -1), x, symbolic=symbolic, ulps=200
    )


def test_a_rolling_sum_forgets_a_large_element():
    x = np.full(5000, 0.125)
    x[[100, 3000]] = 1e300, np.inf
    found = smelt.jit(lambda x: sliding_window_view(x, 100).sum(-1))(x)
    assert_array_equal(found, sliding_window_view(x, 100).sum(-1))


@SEEDED
@given(
    LENGTHS.filter(bool),
    LENGTHS.filter(bool),
    st.sampled_from([np.convolve, np.correlate]),
    st.sampled_from(["full", "same", "valid"]),
    st.sampled_from(["f4", "i8", "c16", "?"]),
    st.booleans(),
)
def test_convolve_and_correlate(first, second, function, mode, dtype, symbolic):
    random = np.random.default_rng(first)
    a, v = (
        (random.integers(-2, 3, n) * (1 + 2j if dtype == "c16" else 1)).astype(dtype)
        for n in (first, second)
    )
    assert_agrees(lambda a, v: function(a, v, mode), a, v, symbolic=symbolic)


@pytest.mark.parametrize("function", [np.convolve, np.correlate])
@pytest.mark.parametrize("axes", [{"a": {0: "n"}}, {"a": {0: "n"}, "v": {0: "m"}}])
def test_the_shorter_of_two_symbolic_vectors_slides(function, axes):
    # The other way round would take 10^13 multiplications.
    a, v = np.arange(4.0), np.arange(3_000_000.0) % 7
    found = smelt.jit(lambda a, v: function(a, v, "same"), axes=axes)(a, v)
    assert_array_equal(found, function(a, v, "same"))


EQUATIONS = {
    "ij,jk->ik": [(5, 33), (33, 20)],
    "bhqd,bhkd->bhqk": [(2, 3, 17, 8), (2, 3, 19, 8)],
    "...i,...i": [(4, 1, 6), (3, 6)],
    "ii": [(7, 7)],
    "iij->ji": [(3, 3, 2)],
    "i,ij,j": [(9,), (9, 0), (0,)],
    "ab,cd,bc->da": [(2, 40), (3, 5), (40, 3)],
    "Ba,ac": [(2, 3), (3, 4)],
}


@pytest.mark.parametrize("equation", EQUATIONS)
@pytest.mark.parametrize("dtype", ["f4", "i1", "?"])
def test_einsum(equation, dtype):
    random = np.random.default_rng(0)
    operands = [random.integers(-3, 4, shape).astype(dtype) for shape in EQUATIONS[equation]]
    found = smelt.jit(lambda x: np.einsum(equation, x, *operands[1:]))(operands[0])
    assert_array_equal(found, np.einsum(equation, *operands), strict=True)


@pytest.mark.parametrize(
    "pick",
    [
        lambda x, i, j: x[i, j],
        lambda x, i, j: x[:, i, j],
        lambda x, i, j: x[i, :, j],
        lambda x, i, j: x[1, ..., j],
        lambda x, i, j: x[None, i, 1:, -1],
        lambda x, i, j: x[i, None, j],
        lambda x, i, j: x[i, j, [0, 2, 1]],
    ],
)
def test_several_arrays_of_indices(pick):
    assert_agrees(
        pick, np.arange(60.0).reshape(3, 4, 5), np.array([[2], [-3]]), np.array([0, -1, 3])
    )


BITWISE = [np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.left_shift, np.right_shift]


@pytest.mark.parametrize("dtype", ["?", *INTEGERS])
def test_bits(dtype):
    a = np.random.default_rng(0).integers(-(2**63), 2**63, 300).astype(dtype)
    b = (np.arange(300) % 75 - 3).astype(dtype)
    for function in [
        *BITWISE,
        lambda a, b: ~a,
        lambda a, b: np.bitwise_count(a),
        lambda a, b: (a >> 3) | (1 << b),
    ]:
        assert_agrees(lambda a, b, f=function: f(a, b), a, b)


def test_the_inverse_and_hyperbolic_functions():
    x = np.array([*SPECIAL, -20, -1, -0.3, 1e-9, 0.9, 1, 1000])
    for f in [
        np.arcsin,
        np.arccos,
        np.arctan,
        np.sinh,
        np.cosh,
        np.arcsinh,
        np.arccosh,
        np.arctanh,
        np.log2,
        np.log10,
    ]:
        assert_agrees(lambda x, f=f: f(x), x)
    for f in [np.arctan2, np.hypot]:
        assert_agrees(lambda x, f=f: f(x, x[:, None]), x)


def torch_pad(mode):
    return lambda x: functional.pad(x, (2, 3, 1, 0), mode)


def on_both(name, before=lambda x: x):
    return (lambda x: getattr(np, name)(before(x)), lambda x: getattr(torch, name)(before(x)))


LABELS = np.array([2, 0, 2, 1, 0, 2])
WIDTHS = ((0, 0), (0, 0), (1, 0), (2, 3))
# Each takes an array of [2, 4, 6, 7], and is written for smelt and then for PyTorch.
DIFFERENTIABLE = [
    (lambda x: np.cumsum(x, 2), lambda x: x.cumsum(2)),
    (lambda x: np.cumprod(x * (abs(x) > 0.2), 3), lambda x: (x * (abs(x) > 0.2)).cumprod(3)),
    (lambda x: smelt.cummax(x, 1), lambda x: x.cummax(1)[0]),
    (lambda x: smelt.cummin(x, 3, reverse=True), lambda x: x.flip(3).cummin(3)[0].flip(3)),
    (lambda x: smelt.logcumsumexp(x, 2), lambda x: x.logcumsumexp(2)),
    (lambda x: np.sort(x, 2), lambda x: x.sort(2)[0]),
    (lambda x: smelt.top_k(x, 3)[0], lambda x: x.topk(3)[0]),
    (lambda x: np.median(x, 3), lambda x: x.median(3)[0]),
    (lambda x: np.quantile(x, 0.3, 2), lambda x: x.quantile(0.3, 2)),
    (
        lambda x: np.nanmean(np.where(x > 1.5, np.nan, x), 3),
        lambda x: torch.where(x > 1.5, np.nan, x).nanmean(3),
    ),
    (
        lambda x: smelt.group_mean(x, LABELS, 3, 2),
        lambda x: torch.stack([x[:, :, LABELS == g].mean(2) for g in range(3)], 2),
    ),
    (
        lambda x: smelt.group_var(x, LABELS, 3, 2),
        lambda x: torch.stack([x[:, :, LABELS == g].var(2, correction=0) for g in range(3)], 2),
    ),
    (
        lambda x: smelt.group_max(x, LABELS, 3, 2),
        lambda x: torch.stack([x[:, :, LABELS == g].amax(2) for g in range(3)], 2),
    ),
    (
        lambda x: smelt.scatter(x, [5, 1], x[:, :, :2] * 3, 2),
        lambda x: x.index_copy(2, torch.tensor([5, 1]), x[:, :, :2] * 3),
    ),
    (lambda x: x[[0, 1, 1], :, [5, 2, 2]],) * 2,
    (lambda x: np.pad(x, WIDTHS), torch_pad("constant")),
    (lambda x: np.pad(x, WIDTHS, "edge"), torch_pad("replicate")),
    (lambda x: np.pad(x, WIDTHS, "reflect"), torch_pad("reflect")),
    (lambda x: np.pad(x, WIDTHS, "wrap"), torch_pad("circular")),
    (lambda x: smelt.sliding_window_view(x, 3, 3, step=2), lambda x: x.unfold(3, 3, 2)),
    (
        lambda x: smelt.pool(x, (3, 3), step=2, padding=1),
        lambda x: functional.max_pool2d(x, 3, 2, 1),
    ),
    (
        lambda x: smelt.pool(x, (2, 3), "mean", padding=1),
        lambda x: functional.avg_pool2d(x, (2, 3), padding=1, count_include_pad=False),
    ),
    (
        lambda x: smelt.convolution(
            x, x[:, :2, :2, :3], step=(1, 2), padding=(2, 1), dilation=(2, 1), groups=2
        ),
        lambda x: functional.conv2d(x, x[:, :2, :2, :3], None, (1, 2), (2, 1), (2, 1), 2),
    ),
    (
        lambda x: smelt.convolution(x[None], x[None, :, :2, :3, :2], padding=1),
        lambda x: functional.conv3d(x[None], x[None, :, :2, :3, :2], padding=1),
    ),
    (lambda x: np.einsum("abij,abik->kj", x, x), lambda x: torch.einsum("abij,abik->kj", x, x)),
    (
        lambda x: np.arctan2(x, x[0]) + np.hypot(x, x[1]),
        lambda x: torch.atan2(x, x[0]) + torch.hypot(x, x[1]),
    ),
    *(on_both(name) for name in ["arctan", "sinh", "cosh", "arcsinh"]),
    *(on_both(name, lambda x: x / 5) for name in ["arcsin", "arccos", "arctanh"]),
    *(on_both(name, lambda x: x + 6) for name in ["arccosh", "log2", "log10"]),
]


@pytest.mark.parametrize(("ours", "theirs"), DIFFERENTIABLE)
@settings(SEEDED, max_examples=3)
@given(seed=st.integers(0, 2**16), symbolic=st.booleans())
def test_gradients_agree_with_pytorch(ours, theirs, seed, symbolic):
    random = np.random.default_rng(seed)
    x = random.normal(size=(2, 4, 6, 7))
    tensor = torch.tensor(x, requires_grad=True)
    expected = theirs(tensor)
    dy = random.normal(size=expected.shape)

    def with_gradient(x):
        y = ours(x)
        return y, smelt.grad(y, x, dy)

    y, gradient = smelt.jit(with_gradient, axes={"x": {3: "n"}} if symbolic else None)(x)
    assert_allclose(y, expected.detach(), rtol=1e-10, atol=1e-12)
    assert_allclose(
        gradient, torch.autograd.grad(expected, tensor, torch.tensor(dy))[0], rtol=1e-9, atol=1e-11
    )


LONG = {
    "scan": lambda x, g: np.maximum.accumulate(np.cumsum(x)) - np.cumsum(x),
    "reversed scan": lambda x, g: np.cumsum(x[::-1].reshape(-1, 4), 0).argmax(0),
    "groups": lambda x, g: np.bincount(g, x, 100),
    "best": lambda x, g: np.argsort(x, kind="stable")[-10:],
    "order": lambda x, g: np.argsort(x + g * 1e9, kind="stable"),
    "selection": lambda x, g: np.argsort(x, kind="stable")[150_000:150_050],
    "quantiles": lambda x, g: np.percentile(x, [1, 50, 99.9]),
    "rolling": lambda x, g: sliding_window_view(x, 64).mean(-1),
}


@pytest.mark.parametrize("name", LONG)
def test_long_lines_are_right_and_the_same_at_any_thread_count(name):
    random = np.random.default_rng(0)
    x, g = random.normal(size=400_004), random.integers(0, 100, 400_004)
    results = [smelt.jit(LONG[name], threads=threads)(x, g) for threads in (1, 2, 7)]
    assert_allclose(results[0], LONG[name](x, g), rtol=1e-12, atol=1e-9)
    assert all(np.array_equal(results[0], other) for other in results)


def test_running_sums_of_weights_never_fall():
    weights = np.random.default_rng(0).random(300_000, np.float32) ** 40
    assert (np.diff(smelt.jit(lambda x: np.cumsum(x))(weights)) >= 0).all()


@pytest.mark.parametrize("length", [3, 4, 30])
def test_a_symbolic_width_that_is_always_tiny_stays_within_its_input(length):
    def function(x):
        return sliding_window_view(x[:4], 3).sum(0)

    x = np.arange(40.0)[:length]
    assert_array_equal(smelt.jit(function, axes={"x": {0: "n"}}, checked=True)(x), function(x))


@pytest.mark.parametrize("groups", [1, 10**5])
def test_a_large_mean_adds_nothing_to_the_variance_of_a_group(groups):
    x = 1.7e9 + 0.1 + 1e-3 * np.random.default_rng(0).standard_normal(500_000)
    found = smelt.jit(lambda x, labels: smelt.group_var(x, labels, groups))(
        x, np.zeros(len(x), "i4")
    )
    assert_allclose(found[0], (x - 1.7e9).var(), rtol=1e-9)


def test_a_histogram_without_a_range_spans_the_finite_elements():
    x = np.array([1, 2, np.nan, 3, np.inf])
    function = smelt.jit(lambda x: np.histogram(x, 4))
    for part in (x, x[:0]):
        for found, expected in zip(
            function(part), np.histogram(part[np.isfinite(part)], 4), strict=True
        ):
            assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: np.histogram(x, [3, 1, 2]), "monotonically"),
        (lambda x: np.histogram(x, 0), "positive"),
        (lambda x: np.histogram(x, 4, (np.float64(1), np.float64(-1))), "max must be larger"),
        (lambda x: np.histogram(x, 4, weights=x.T), "broadcast"),
        (lambda x: np.digitize(x, [0, 2, 1]), "monotonically"),
        (lambda x: np.pad(x, 1, constant_values=np.nan), "cannot hold nan"),
        (lambda x: np.quantile(x, -0.5, method="lower"), "q must be from 0 to 1"),
    ],
)
def test_what_numpy_refuses_is_refused(function, message):
    with pytest.raises((ValueError, smelt.TraceError), match=message):
        smelt.jit(function)(np.ones((2, 3), int))
