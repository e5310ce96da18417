"""NumPy programs as their authors would write them, for programs.py.

`np` is a parameter, so that one text runs in NumPy, under smelt.jit and under jax.jit.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import bottleneck
import jax
import numbagg
import numpy
import smelt
import torch
from numpy.lib.stride_tricks import sliding_window_view

Array = Any
Function = Callable[..., Array]


class Program(NamedTuple):
    family: str
    function: Function
    make_inputs: Callable[[], tuple[Array, ...]]
    #: Specialised libraries, or the form that an engine needs. None leaves that engine out.
    peers: dict[str, Function | None]


PROGRAMS: dict[str, Program] = {}
random = numpy.random.default_rng(0)


def program(
    family: str, make_inputs: Callable[[], tuple[Array, ...]], **peers: Function | None
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        PROGRAMS[function.__name__] = Program(family, function, make_inputs, peers)
        return function

    return register


def f32(*shape: int) -> Array:
    return random.standard_normal(shape, numpy.float32)


def f64(*shape: int) -> Array:
    return random.standard_normal(shape)


def gaps(*shape: int) -> Array:
    return numpy.where(random.random(shape) < 0.1, numpy.nan, f64(*shape))


def ints(high: int, *shape: int, dtype: Any = numpy.int64) -> Array:
    return random.integers(0, high, shape, dtype)


def in_torch(function: Function) -> Function:
    return lambda *arrays: function(*map(torch.from_numpy, arrays)).numpy()


def softmax(np: Any, x: Array) -> Array:
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


@program("products", lambda: (f32(2048, 2048), f32(2048, 2048)), torch=in_torch(torch.matmul))
def matmul(np: Any, a: Array, b: Array) -> Array:
    return a @ b


@program("products", lambda: (f64(1000, 1000), f64(1000, 1000)), torch=in_torch(torch.matmul))
def matmul_f64(np: Any, a: Array, b: Array) -> Array:
    return a @ b


@program(
    "products",
    lambda: (f32(512, 768), f32(3072, 768)),
    torch=in_torch(lambda a, b: (a @ b.T).relu_()),
)
def dense_layer(np: Any, x: Array, w: Array) -> Array:
    return np.maximum(x @ w.T, 0)


@program("products", lambda: (f32(200_000, 64),))
def covariance(np: Any, x: Array) -> Array:
    centred = x - x.mean(0)
    return centred.T @ centred / (x.shape[0] - 1)


@program("products", lambda: (f32(4096, 256), f32(256, 512) / 16, f32(512, 10)))
def mlp_backward(np: Any, x: Array, w1: Array, w2: Array) -> Array:
    hidden = np.tanh(x @ w1)
    return x.T @ ((hidden @ w2 - 1) @ w2.T * (1 - hidden * hidden))


@program(
    "products",
    lambda: (f32(1, 8, 2048, 64), f32(1, 8, 2048, 64), f32(1, 8, 2048, 64)),
    torch=in_torch(torch.nn.functional.scaled_dot_product_attention),
)
def attention(np: Any, q: Array, k: Array, v: Array) -> Array:
    return softmax(np, q @ k.swapaxes(-1, -2) * 0.125) @ v


@program("products", lambda: (ints(9, 200_000, 16).astype("f4"), ints(9, 32, 16).astype("f4")))
def kmeans_step(np: Any, x: Array, centres: Array) -> Array:
    nearest = ((x[:, None] - centres) ** 2).sum(-1).argmin(1)
    members = (nearest[:, None] == np.arange(32)).astype(x.dtype)
    return members.T @ x / members.sum(0)[:, None]


@program("fused", lambda: (f32(3000, 3), f32(3000)))
def nbody(np: Any, position: Array, mass: Array) -> Array:
    offset = position[:, None] - position
    return (offset * (mass * ((offset * offset).sum(-1) + 0.01) ** -1.5)[:, :, None]).sum(1)


@program("fused", lambda: (f64(20_000), f64(1000)))
def kernel_density(np: Any, samples: Array, grid: Array) -> Array:
    return np.exp(-0.5 * (grid[:, None] - samples) ** 2).mean(1)


@program("fused", lambda: (f32(3000, 3000),))
def stencil(np: Any, a: Array) -> Array:
    return 0.25 * (a[1:-1, :-2] + a[1:-1, 2:] + a[:-2, 1:-1] + a[2:, 1:-1])


@program(
    "fused",
    lambda: (ints(256, 32, 224, 224, 3, dtype=numpy.uint8),),
    numpy=lambda x: numpy.ascontiguousarray(x.transpose(0, 3, 1, 2)).astype("f4") / 255,
)
def images_to_planes(np: Any, x: Array) -> Array:
    return (x.astype(np.float32) / 255).transpose(0, 3, 1, 2)


@program("fused", lambda: (f32(8192, 2048), f32(2048)))
def matrix_vector(np: Any, a: Array, x: Array) -> Array:
    return a @ x


@program(
    "elements", lambda: (gaps(400_000, 30),), numbagg=lambda x: numbagg.nanstd(x, axis=0, ddof=0)
)
def nan_spread(np: Any, x: Array) -> Array:
    return np.nanstd(x, axis=0)


@program(
    "elements",
    lambda: (ints(2**63, 2_000_000, 4, dtype=numpy.uint64), ints(2**63, 4, dtype=numpy.uint64)),
)
def hamming_search(np: Any, codes: Array, query: Array) -> Array:
    return np.bitwise_count(codes ^ query).sum(1).argmin()


@program("elements", lambda: (f64(2_000_000) / 4, f64(2_000_000)))
def haversine(np: Any, latitude: Array, longitude: Array) -> Array:
    return 2 * np.arcsin(
        np.sqrt(np.sin(latitude / 2) ** 2 + 0.5 * np.cos(latitude) * np.sin(longitude / 2) ** 2)
    )


@program("scans", lambda: (f32(4096, 2048),), torch=in_torch(lambda x: x.cumsum(1)))
def running_totals(np: Any, x: Array) -> Array:
    return np.cumsum(x, axis=1)


@program("scans", lambda: (f64(5000, 1000) / 100,))
def max_drawdown(np: Any, returns: Array) -> Array:
    level = np.cumsum(returns, axis=0)
    return (np.maximum.accumulate(level, axis=0) - level).max(0)


@program(
    "windows",
    lambda: (f64(500, 10_000),),
    xla=None,
    bottleneck=lambda x: bottleneck.move_mean(x, 200)[:, 199:],
)
def rolling_mean(np: Any, x: Array) -> Array:
    return sliding_window_view(x, 200, axis=1).mean(-1)


@program(
    "windows",
    lambda: (f32(4_000_000), f32(63)),
    torch=in_torch(lambda x, taps: torch.conv1d(x[None, None], taps.flip(0)[None, None])[0, 0]),
)
def fir_filter(np: Any, x: Array, taps: Array) -> Array:
    return np.convolve(x, taps, mode="valid")


@program(
    "order",
    lambda: (f32(200_000, 128), f32(128)),
    xla=lambda x, q: jax.lax.top_k(x @ q / jax.numpy.sqrt((x * x).sum(1)), 10)[1],
    torch=in_torch(lambda x, q: (x @ q / x.norm(dim=1)).topk(10)[1]),
)
def best_ten(np: Any, x: Array, query: Array) -> Array:
    return np.argsort(-(x @ query) / np.sqrt((x * x).sum(1)))[:10]


@program("order", lambda: (f32(20_000, 200),))
def sort_rows(np: Any, x: Array) -> Array:
    return np.sort(x, axis=1)


@program("order", lambda: (f64(500, 4000),))
def sort_f64(np: Any, x: Array) -> Array:
    return np.sort(x, axis=1)


@program("order", lambda: (f32(10_001, 300),), bottleneck=lambda x: bottleneck.median(x, axis=0))
def column_medians(np: Any, x: Array) -> Array:
    return np.median(x, axis=0)


@program(
    "groups",
    lambda: (f64(10_000_000), ints(1000, 10_000_000)),
    xla=lambda x, g: jax.numpy.bincount(g, x, length=1000) / jax.numpy.bincount(g, length=1000),
    numbagg=lambda x, g: numbagg.group_nanmean(x, g, num_labels=1000),
)
def group_means(np: Any, x: Array, group: Array) -> Array:
    return np.bincount(group, x, minlength=1000) / np.bincount(group, minlength=1000)


@program("groups", lambda: (f64(10_000_000),))
def histogram(np: Any, x: Array) -> Array:
    return np.histogram(x, bins=256, range=(-4, 4))[0]


def torch_gradient(layer: Function) -> Function:
    def gradient(x: Any) -> Any:
        return torch.autograd.grad((layer(x.requires_grad_()) ** 2).sum(), x)[0]

    return in_torch(gradient)


def xla_gradient(layer: Function) -> Function:
    return jax.grad(lambda x: (layer(x) ** 2).sum())


def smelt_gradient(layer: Function, x: Array) -> Array:
    return smelt.grad(lambda x: (layer(x) ** 2).sum())(x)


@program(
    "gradients",
    lambda: (f32(4_000_000),),
    numpy=None,
    xla=xla_gradient(lambda x: x[160 * numpy.arange(24_998)[:, None] + numpy.arange(400)]),
    torch=torch_gradient(lambda x: x.unfold(0, 400, 160)),
)
def through_frames(_: Any, x: Array) -> Array:
    return smelt_gradient(lambda x: sliding_window_view(x, 400)[::160], x)


@program(
    "gradients",
    # No two elements of an image tie, since engines share out a tie's gradient differently.
    lambda: (
        random.permuted(numpy.tile(numpy.arange(112 * 112, dtype="f4"), (1024, 1)), axis=1).reshape(
            16, 64, 112, 112
        ),
    ),
    numpy=None,
    xla=xla_gradient(
        lambda x: jax.lax.reduce_window(
            x, -numpy.inf, jax.lax.max, (1, 1, 3, 3), (1, 1, 2, 2), [(0, 0), (0, 0), (1, 1), (1, 1)]
        )
    ),
    torch=torch_gradient(lambda x: torch.max_pool2d(x, 3, 2, 1)),
)
def through_max_pool(_: Any, x: Array) -> Array:
    return smelt_gradient(lambda x: smelt.pool(x, (3, 3), "max", step=2, padding=1), x)
