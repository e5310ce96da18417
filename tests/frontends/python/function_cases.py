"""For each of smelt's functions, calls that are written once for it and for NumPy or SciPy.

A call is Python text. `f` is the function, and the other names are the arrays below.
"""

import numpy as np
import scipy.special

_random = np.random.default_rng(0)

ARRAYS = {
    "v": np.float32([3, -1.5, 0.25, 7, -1.5, 2.5]),
    "w": _random.uniform(0.5, 2, 6).astype("f4"),
    "rising": np.float64([-2, -0.5, 0, 1, 2.5, 6]),
    "m": _random.normal(size=(4, 6)).astype("f4"),
    "square": _random.normal(size=(3, 3)),
    "t": _random.normal(size=(2, 4, 6)).astype("f4"),
    "gaps": np.float32([[1, np.nan, 3], [np.nan, 5, -6]]),
    "odd": np.float32([0, -0.0, 1, -1, 0.5, -2.5, 1e-45, 3e-38, 3e38, np.inf, -np.inf, np.nan]),
    "i": np.int32([2, 0, 3, 3, -1, 1]),
    "u": np.uint8([0, 200, 3, 255, 17, 3]),
    "big": np.uint64([0, 2**63, 5, 2**64 - 1, 17, 3]),
    "labels": np.int64([2, 0, 2, 1]),
    "b": np.array([True, False, True, True, False, False]),
    "z": (_random.normal(size=6) + 1j * _random.normal(size=6)).astype("c8"),
}


def each(names, *calls):
    return dict.fromkeys(names.split(), calls)


CASES = (
    each(
        "absolute arccos arccosh arcsin arcsinh arctan arctanh conj cos cosh exp expm1 isfinite "
        "isinf isnan log log1p log2 log10 negative positive reciprocal rint sign sin sinh sqrt "
        "square tan tanh exp2 real imag angle",
        *("f(m)", "f(i + 5)", "f(z)"),
    )
    | each(
        "cbrt ceil deg2rad degrees fabs floor rad2deg radians signbit trunc isneginf isposinf "
        "logical_not nan_to_num",
        *("f(m)", "f(odd[:-1])", "f(i)"),
    )
    | each(
        "add subtract multiply divide maximum minimum fmax fmin fmod remainder floor_divide "
        "arctan2 hypot copysign logaddexp logaddexp2 heaviside divmod",
        *("f(m, v)", "f(i, 3)", "f(u, 2.5)", "f(b, w)", "f(gaps, gaps[::-1])"),
    )
    | each(
        "equal not_equal less less_equal greater greater_equal",
        *("f(m, v)", "f(big, i)", "f(u, 300)", "f(u, -1)", "f(i, 2**63)", "f(b, True)"),
    )
    | each("logical_and logical_or logical_xor", "f(b, i)", "f(m, True)")
    | each("bitwise_and bitwise_or bitwise_xor", "f(i, u)", "f(b, True)", "f(big, 6)")
    | each("left_shift right_shift", "f(i, 2)", "f(u, u % 8)")
    | each("invert bitwise_count", "f(i)", "f(u)")
    | each("power float_power", "f(w, m)", "f(i, 2)", "f(z, 1.5)")
    | each(
        "sum prod mean var std min max amin amax all any nansum nanprod nanmean nanvar nanstd "
        "nanmin nanmax median nanmedian ptp count_nonzero average",
        *("f(t)", "f(t, (0, 2), keepdims=True)", "f(u)", "f(gaps, axis=1)"),
    )
    | each("argmax argmin nanargmax nanargmin", "f(t)", "f(gaps, 1, keepdims=True)")
    | each("cumsum cumprod nancumsum nancumprod", "f(m)", "f(gaps, 1)", "f(u, dtype='f8')")
    | each("cumulative_sum cumulative_prod", "f(v)", "f(m, axis=-1, include_initial=True)")
    | each("quantile nanquantile", "f(m, 0.3, 1)", "f(m, 0.7, method='lower')")
    | each("percentile nanpercentile", "f(m, 30, 1)", "f(rising, [10, 75])")
    | each("sort argsort", "f(m, 0)", "f(v, stable=True)")
    | each("partition", "f(v, 2)[2]")
    | each("argpartition", "f(w, 2)[2]")
    | each("zeros ones", "f((2, 3))", "f(4, 'i2')", "f(v.shape, dtype=None)")
    | each("zeros_like ones_like", "f(m)", "f(m, 'u1', shape=3)")
    | each("atleast_1d atleast_2d atleast_3d", "f(v[0], v, m, t)", "f(v)")
    | each("vstack hstack dstack column_stack", "f([v, w])", "f((m, m))")
    | each("split array_split", "f(m, 2)", "f(t, [1, 4], axis=-1)")
    | each("hsplit vsplit", "f(m, 2)")
    | each("tril triu", "f(m)", "f(t, -1)", "f(b, 2)")
    | each("fliplr flipud matrix_transpose copy asarray array from_dlpack ravel", "f(t)")
    | each("dot inner", "f(v, w)", "f(m, v)", "f(v, 2)", "f(b, b)")
    | each("outer vdot kron", "f(v, w)", "f(z, z)")
    | each("convolve correlate", "f(v, w[:3], 'same')")
    | each("isclose allclose", "f(v, v + 1e-7)", "f(odd, odd, equal_nan=True)", "f(i, 3)")
    | {
        "append": ["f(m, v)", "f(m, m, 1)"],
        "apply_along_axis": ["f(lambda r: r[:2] / r.sum(), 1, t)", "f(lambda r: r @ r, 0, m)"],
        "arange": ["f(5)", "f(7, -3, -2)", "f(0, 1, 0.25)", "f(2, v.shape[0], 3, 'f4')", "f(-1)"],
        "array_equal": ["f(v, v)", "f(v, m)", "f(gaps, gaps)", "f(gaps, gaps, True)"],
        "astype": ["f(v, 'i4')"],
        "bincount": ["f(labels, minlength=3)", "f(labels, m[:, 0], 3)"],
        "broadcast_arrays": ["f(v, m[:, :1])"],
        "broadcast_to": ["f(v, (2, 6))"],
        "choose": ["f(labels, [m[:, 0], m[:, 1], 7])"],
        "clip": ["f(v, -1, 2)", "f(m, a_min=v, a_max=None)"],
        "concatenate": ["f([m, t[0]], 1)", "f([v, i], None, dtype='f8')"],
        "corrcoef": ["f(m)", "f(v, w)", "f(m, rowvar=False)", "f(v)"],
        "cov": ["f(m)", "f(v, w, bias=True)", "f(v)", "f(m, fweights=u + 1 | 1, aweights=w)"],
        "cross": ["f(square, square[0])"],
        "delete": [
            "f(m, [0, -1], 1)",
            "f(m, 3)",
            "f(m, slice(1, None, 2))",
            "f(m, 1, -1)",
            "f(m, slice(None), 0)",
        ],
        "diag": ["f(v)", "f(v, 2)", "f(v, -1)", "f(m, 1)", "f(m, -2)"],
        "diagonal": ["f(m)", "f(t, 1, 2, 0)", "f(m, 9)"],
        "diff": ["f(m)", "f(m, 2, 0)", "f(b)", "f(u)", "f(m, prepend=0, append=m[:, :2])"],
        "digitize": ["f(v, rising)", "f(v, [5, 1, 0], True)"],
        "einsum": ["f('aij,j->ia', t, v)"],
        "empty": ["np.zeros_like(f((2, 3), 'f4'))"],
        "empty_like": ["f(i) * 0"],
        "expand_dims": ["f(m, (0, 2))"],
        "eye": ["f(3)", "f(2, 5, 1, 'i4')"],
        "flip": ["f(t)", "f(t, 1)"],
        "full": ["f((2, 3), 1.5)", "f(3, 7, 'u1')"],
        "full_like": ["f(i, 2.7)", "f(m, np.nan)"],
        "gradient": [
            "f(v)",
            "f(m, 0.5)",
            "f(m, rising, axis=1, edge_order=2)",
            "f(i, 2, edge_order=2)",
        ],
        "histogram": ["f(m, 4, (-2, 2))", "f(v, rising)"],
        "identity": ["f(3, 'f4')"],
        "interp": ["f(m * 4, rising, v)", "f(odd, rising, w, -9, 9)", "f(rising, rising, z)"],
        "isin": ["f(i, [3, -1])", "f(gaps, np.append(np.arange(20), np.nan), invert=True)"],
        "linspace": ["f(0, 1, 5)", "f(v, w, 3, False)", "f(0, 9, 4, dtype='i4')", "f(2, 3, 1)"],
        "matmul": ["f(t, v)", "f(m, m.T)"],
        "matvec": ["f(t, v)"],
        "meshgrid": ["f(v, labels)", "f(v, i, labels, indexing='ij', sparse=True)"],
        "moveaxis": ["f(t, 0, -1)", "f(t, (2, 0), (0, 1))"],
        "nextafter": [
            "f(odd[:, None], odd)",
            "f(odd.astype('f8')[:, None] * 1e-280, odd)",
            "f(np.arange(65536, dtype='u2').view('f2') * b[0], odd[9:11, None].astype('f2'))",
        ],
        "pad": ["f(m, 1)", "f(m, (1, 2), 'reflect')"],
        "polyval": ["f(w, m)", "f([1, 0, 2], i)"],
        "repeat": ["f(m, 2)", "f(m, 3, 1)", "f(m, [1, 0, 2, 3], 0)"],
        "reshape": ["f(t, (-1, 3))", "f(t, (6, 8), order='F')"],
        "roll": ["f(m, 7)", "f(t, (1, -8), (1, 2))", "f(m, 1, (0, 1))", "f(v, i[0], 0)"],
        "rot90": ["f(m)", "f(t, -1, (2, 0))", "f(m, 2)"],
        "round": ["f(v)", "f(rising, 1)", "f(i * 17, -1)", "f(z)"],
        "searchsorted": ["f(rising, m)", "f(rising, rising, side='right')"],
        "select": ["f([m > 1, m < 0], [m, v], -1)"],
        "sinc": ["f(rising)"],
        "sliding_window_view": ["f(m, 3, 1)"],
        "squeeze": ["f(t[:1], 0)"],
        "stack": ["f([v, w], -1)"],
        "swapaxes": ["f(t, 0, 2)"],
        "take": ["f(m, i, 1)", "f(v, i * 5, mode='wrap')", "f(v, i * 5, mode='clip')"],
        "take_along_axis": ["f(m, labels[:, None], 1)"],
        "tensordot": ["f(t, m)", "f(t, m, ([2], [1]))", "f(v, i, 0)"],
        "tile": ["f(v, 2)", "f(m, (2, 1, 3))", "f(t, 2)"],
        "trace": ["f(m)", "f(t, 1, 1, 2)"],
        "transpose": ["f(t)", "f(t, (1, 2, 0))"],
        "trapezoid": ["f(m)", "f(m, rising)", "f(m, dx=0.5, axis=0)"],
        "tri": ["f(3, 4, -1)"],
        "unstack": ["f(t, axis=1)"],
        "unwrap": ["f(rising * 3)", "f(m * 9, axis=0, period=4)"],
        "vecdot": ["f(t, v)", "f(z, z)", "f(m, m, axis=0)"],
        "vecmat": ["f(v, t.mT)"],
        "where": ["f(b, m, 0)", "f(b, 1, 2.5)"],
        "linalg.cross": ["f(square, square.T)"],
        "linalg.diagonal": ["f(t, offset=1)"],
        "linalg.matmul": ["f(t, v)"],
        "linalg.matrix_norm": ["f(t)", "f(t, ord=1, keepdims=True)"],
        "linalg.matrix_power": ["f(square, 0)", "f(square, 5)"],
        "linalg.matrix_transpose": ["f(t)"],
        "linalg.multi_dot": [
            "f([m.T, m, v])",
            "f([v, m.T, m, m.T, m, v])",
            "f([m, m.T, m])",
            "f([m, v])",
            "f([v, *[m.T / 9, m / 9] * 13])",
        ],
        "linalg.norm": ["f(t)", "f(z)", "f(i, 1)", "f(m, np.inf)", "f(m, -1)", "f(t, 3, 1, True)"],
        "linalg.outer": ["f(v, w)"],
        "linalg.tensordot": ["f(t, m)"],
        "linalg.trace": ["f(t)"],
        "linalg.vecdot": ["f(t, v)"],
        "linalg.vector_norm": ["f(t, axis=(0, 2))", "f(v, ord=np.inf)", "f(i, ord=0)"],
    }
    | each(
        "special.entr special.erf special.erfc special.expit special.log_expit special.logit "
        "special.ndtr",
        *("f(m)", "f(rising / 4)", "f(odd)"),
    )
    | each(
        "special.rel_entr special.xlog1py special.xlogy", "f(m, w)", "f(rising[:, None], rising)"
    )
)

_MORE = {
    "add": ["f(b, b)", "f(big, 1)", "f(big, i)", "f(u, i, dtype='f4')", "f(z, 1)", "f(u, 1j)"],
    "absolute": ["f(b)"],
    "sum": ["f(b)", "f(m, 0, initial=2)", "f(u, where=b, initial=1)"],
    "prod": ["f(i, initial=3)"],
    "max": ["f(m, 1, initial=1)", "f(m[:0], 0, initial=-5)", "f(v, where=b, initial=0)"],
    "nanmin": ["f(gaps, 0, initial=2)"],
    "std": ["f(z)", "f(m, 0, 'f8', ddof=1)", "f(m, correction=1)"],
    "average": [
        "f(m, 1, w)",
        "f(m, 0, m[:, 0] + 9, True)",
        "f(i, weights=u)",
        "f(m, 1, None, True)",
    ],
    "dot": ["f(m, t.mT)"],
    "nan_to_num": ["f(odd, nan=3, posinf=9)"],
}
CASES |= {name: [*CASES[name], *calls] for name, calls in _MORE.items()}


def _by_label(reduce):
    return lambda a, labels, groups: np.stack([reduce(a[labels == g], 0) for g in range(groups)])


def _scattered(a, indices, updates):
    a = a.copy()
    a[indices] = updates
    return a


def _windows(x, size):
    return np.lib.stride_tricks.sliding_window_view(x, size, -1)


# For the functions that NumPy lacks: what they mean, and a call.
OWN = {
    "convolution": (lambda x, k: np.einsum("bcnk,ock->bon", _windows(x, 3), k), "f(t, t[..., :3])"),
    "cummax": (np.maximum.accumulate, "f(m, 0)"),
    "cummin": (np.minimum.accumulate, "f(m, 1)"),
    "erf": (scipy.special.erf, "f(m)"),
    "gelu": (lambda x: x * scipy.special.ndtr(x), "f(m)"),
    "group_count": (_by_label(lambda a, _: len(a)), "f(m[:, 0], labels, 3)"),
    "group_max": (_by_label(np.max), "f(m, labels, 3)"),
    "group_mean": (_by_label(np.mean), "f(m, labels, 3)"),
    "group_min": (_by_label(np.min), "f(m, labels, 3)"),
    "group_sum": (_by_label(np.sum), "f(m, labels, 3)"),
    "group_var": (_by_label(np.var), "f(m, labels, 3)"),
    "layer_norm": (lambda x: (x - x.mean()) / np.sqrt(x.var() + np.float32(1e-5)), "f(v)"),
    "leaky_relu": (lambda x: np.where(x < 0, x / 100, x), "f(m)"),
    "log_softmax": (scipy.special.log_softmax, "f(m, 1)"),
    "logcumsumexp": (np.logaddexp.accumulate, "f(m, 1)"),
    "logsumexp": (scipy.special.logsumexp, "f(m, 1)"),
    "pool": (lambda x, size: _windows(x, size)[..., ::size, :].max(-1), "f(m, 2)"),
    "relu": (lambda x: np.maximum(x, 0), "f(m)"),
    "rms_norm": (lambda x: x / np.sqrt((x * x).mean() + np.float32(1e-5)), "f(v)"),
    "rsqrt": (lambda x: x**-0.5, "f(w)"),
    "scatter": (_scattered, "f(m, labels[:2], t[0, :2])"),
    "sigmoid": (scipy.special.expit, "f(m)"),
    "softmax": (scipy.special.softmax, "f(m, 0)"),
    "softplus": (lambda x: np.logaddexp(x, 0), "f(m)"),
    "stop_gradient": (np.copy, "f(m)"),
    "top_k": (lambda x, k: (np.sort(x)[::-1][:k], np.argsort(-x)[:k]), "f(w, 2)"),
}
