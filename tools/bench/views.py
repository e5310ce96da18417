"""Times NumPy programs on views, look-ups, interleaved data and stencils, beside NumPy and a floor.

The floor is smelt's own time to read as many dense bytes, and to write as many as the result has.
Each result is first checked against NumPy's.
"""

import argparse
import functools
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import smelt
from numpy.lib.stride_tricks import sliding_window_view

Array = np.ndarray[Any, Any]
# Its name, the function, and what makes its input.
Case = tuple[str, Callable[[Any], Any], Callable[[], Array]]

SECONDS = 0.05


def data(*shape: int, dtype: str = "f4") -> Array:
    values = np.random.default_rng(0).random(shape, dtype="f4")
    return values if dtype == "f4" else (values * 255).astype(dtype)


def softmax(x: Any, axis: int) -> Any:
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


VIEWS: dict[str, Callable[[], Array]] = {
    "rows of column-major": lambda: data(3000, 3020).T[10:-10],
    "columns of row-major": lambda: data(3000, 3020)[:, 10:-10],
    "3 of 4 columns": lambda: data(3_000_000, 4)[:, :3],
    "every other column": lambda: data(3000, 6000)[:, ::2],
    "every other row": lambda: data(6000, 3000)[::2],
    "reversed": lambda: data(3000, 3000)[::-1, ::-1],
    "axes 1, 2, 0": lambda: data(365, 128, 192).transpose(1, 2, 0),
    "axes 2, 0, 1": lambda: data(365, 128, 192).transpose(2, 0, 1),
    "axes 1, 0, 2": lambda: data(365, 128, 192).transpose(1, 0, 2),
    "channels first": lambda: data(48, 256, 256, 3).transpose(0, 3, 1, 2),
    "windows": lambda: sliding_window_view(data(60, 90, 180), 12, 0),
}

ON_VIEWS: dict[str, Callable[[Any], Any]] = {
    "sum of all": lambda x: x.sum(),
    "sum of first": lambda x: x.sum(0),
    "sum of last": lambda x: x.sum(-1),
    "var of last": lambda x: x.var(-1),
    "argmax of all": lambda x: x.argmax(),
    "argmax of last": lambda x: x.argmax(-1),
    "softmax of last": lambda x: softmax(x, -1),
    "scale": lambda x: x * 2 + 1,
}


def rolled(x: Any, axis: int, by: int) -> Any:
    before = (slice(None),) * axis
    return np.concatenate([x[(*before, slice(by, None))], x[(*before, slice(by))]], axis)


def diffuse(x: Any, axis: int) -> Any:
    for _ in range(8):
        x = x + 0.1 * (rolled(x, axis, 1) + rolled(x, axis, -1) - 2 * x)
    return x


def smooth(x: Any) -> Any:
    for _ in range(8):
        x = 0.25 * (x[1:-1, :-2] + x[1:-1, 2:] + x[:-2, 1:-1] + x[2:, 1:-1])
    return x


def stacked(x: Any, count: int) -> Any:
    return np.stack([x * (i + 1) for i in range(count)], -1)


def others() -> Iterator[Case]:
    yield "8 rolls of rows", lambda x: diffuse(x, 0), lambda: data(1024, 1024)
    yield "8 rolls of columns", lambda x: diffuse(x, 1), lambda: data(1024, 1024)
    yield "8 stencils", smooth, lambda: data(1024, 1024)
    for count in (2, 3, 4, 6, 8, 12):
        yield (
            f"stack of {count}",
            functools.partial(stacked, count=count),
            functools.partial(data, 12_000_000 // count),
        )
    yield (
        "append a column",
        lambda x: np.concatenate([x, x[:, :1] * 0 + 1], 1),
        lambda: data(3_000_000, 3),
    )
    yield "join 3 and 3", lambda x: np.concatenate([x, x * 2], 1), lambda: data(2_000_000, 3)
    yield (
        "images to planes",
        lambda x: (x.astype("f4") / 255).transpose(0, 3, 1, 2),
        lambda: data(32, 224, 224, 3, dtype="u1"),
    )
    yield (
        "planes to images",
        lambda x: (x * 255).astype("u1").transpose(0, 2, 3, 1),
        lambda: data(32, 3, 224, 224),
    )
    yield "transpose", lambda x: x.T * 2, lambda: data(3000, 3000)
    yield "transpose of 2^11", lambda x: x.T * 2, lambda: data(2048, 2048)
    yield "quarter turn", lambda x: np.rot90(x) * 2, lambda: data(3000, 3000)
    yield (
        "quarter turn of an image",
        lambda x: np.rot90(x) ^ 1,
        lambda: data(2160, 3840, 3, dtype="u1"),
    )
    yield "swapped axes of points", lambda x: x.swapaxes(0, 1) * 2, lambda: data(100_000, 20, 3)
    yield "tall column-major table", lambda x: x * 2, lambda: data(800, 10_000).T
    yield "transpose of every other", lambda x: x[:, ::2].T * 2, lambda: data(3000, 6000)
    yield "plus its transpose", lambda x: x + x.T, lambda: data(3000, 3000)
    yield "both layouts", lambda x: (x * 2, x.T * 3), lambda: data(3000, 3000)
    yield "row sums and transpose", lambda x: (x.sum(1), x.T * 3), lambda: data(3000, 3000)
    yield "softmax, transposed", lambda x: softmax(x, 1).T, lambda: data(3000, 3000)
    shuffle = np.random.default_rng(0).permutation
    rows, columns = shuffle(500_000), shuffle(3000)
    yield "shuffled short rows", lambda x: x[rows], lambda: data(500_000, 20)
    yield "shuffled rows of column-major", lambda x: x[rows], lambda: data(20, 500_000).T
    yield "shuffled columns", lambda x: x[:, columns], lambda: data(3000, 3000)
    yield "shuffled columns of column-major", lambda x: x[:, columns], lambda: data(3000, 3000).T
    yield "pad of column-major", lambda x: np.pad(x, 1, "edge"), lambda: data(6, 1_500_000).T
    yield "join of column-major", lambda x: np.hstack([x, x * 2]), lambda: data(3, 2_000_000).T
    yield "join of long rows", lambda x: np.hstack([x, x * 2]), lambda: data(3000, 2000)
    for dtype in ("i8", "i4"):
        yield (
            f"{dtype} // a scalar",
            lambda x: x[1:] // (x[0] + 3),
            functools.partial(data, 4_000_000, dtype=dtype),
        )


def cases() -> Iterator[Case]:
    for view, make in VIEWS.items():
        for name, function in ON_VIEWS.items():
            yield f"{view}: {name}", function, make
    yield from others()


def seconds(call: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


@functools.cache
def dense_work() -> tuple[Array, Callable[[Array], Any], Callable[[Array], Any]]:
    return data(9_000_000), smelt.jit(lambda x: x.sum()), smelt.jit(lambda x: x + 1)


def seconds_per_byte() -> tuple[float, float]:
    """To read, and to write. They are measured anew each time, because a shared machine drifts."""
    x, total, copy = dense_work()
    read, both = seconds(lambda: total(x)), seconds(lambda: copy(x))
    return read / x.nbytes, (both - read) / x.nbytes


def floor(x: Array, results: tuple[Array, ...]) -> float:
    read, write = seconds_per_byte()
    # The gaps between near neighbours share their cache lines.
    nearest = min(abs(stride) for stride in x.strides)
    low, high = np.lib.array_utils.byte_bounds(x)
    touched = min(high - low, x.size * min(nearest, 64))
    return read * touched + write * sum(result.nbytes for result in results)


def compiled(function: Callable[[Any], Any], x: Array, way: str) -> Callable[[Any], Any]:
    traced = smelt.jit(lambda x: function(x))
    if way == "jit":
        return traced
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.json")
        traced.save(path, x if way == "strided" else smelt.Spec(x.dtype, x.shape))
        return smelt.load(path)


def as_tuple(results: Any) -> tuple[Array, ...]:
    return results if isinstance(results, tuple) else (results,)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="time only the cases whose names have one")
    parser.add_argument(
        "--way",
        choices=["jit", "strided", "row_major"],
        default="jit",
        help="smelt.jit, or a graph file that declares this layout",
    )
    arguments = parser.parse_args()
    gains, losses = [], []
    print(f"{'':44}{'ms':>8}{'NumPy / smelt':>15}{'smelt / floor':>15}")
    for name, function, make in cases():
        if arguments.words and not any(word in name for word in arguments.words):
            continue
        x = make()
        program = compiled(function, x, arguments.way)
        results = as_tuple(program(x))
        start = time.perf_counter()
        expected = as_tuple(function(x))
        plain = time.perf_counter() - start
        for found, wanted in zip(results, expected, strict=True):
            if not np.allclose(found, wanted, rtol=2e-2, atol=1e-5):
                raise SystemExit(f"{name}: the result is wrong")
        own = seconds(functools.partial(program, x))
        # Where NumPy is far behind, its first run says enough.
        if plain < 5 * own:
            plain = seconds(functools.partial(function, x))
        gains.append(plain / own)
        losses.append(own / floor(x, results))
        print(f"{name:44}{own * 1e3:8.2f}{gains[-1]:15.2f}{losses[-1]:15.2f}", flush=True)
    mean = statistics.geometric_mean
    print(
        f"\n{len(gains)} cases. NumPy / smelt: mean {mean(gains):.2f}, lowest {min(gains):.2f}. "
        f"smelt / floor: mean {mean(losses):.2f}, highest {max(losses):.2f}, "
        f"{sum(loss > 3 for loss in losses)} over 3"
    )


if __name__ == "__main__":
    main()
