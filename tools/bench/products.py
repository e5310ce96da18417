"""Times products of matrices beside NumPy, over many shapes, transposes and strides.

Each result is first checked against NumPy's in f64. Times are the best medians of rounds in which
the two take turns.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import smelt
from timing import median_seconds

ROUNDS = 2
SECONDS = 0.03
# OpenBLAS's threads spin for up to this long after a call.
SETTLING_SECONDS = 0.12

# Batch, rows, terms, columns.
SHAPES = {
    "square": [(1, n, n, n) for n in (32, 64, 100, 128, 200, 256, 384, 500, 768, 1024, 1500)],
    "tall": [
        (1, 100_000, 64, 64),
        (1, 50_000, 128, 10),
        (1, 200_000, 16, 32),
        (1, 20_000, 300, 100),
        (1, 4096, 384, 1536),
        (1, 300_000, 3, 3),
        (1, 30_000, 200, 2),
    ],
    "wide": [(1, 64, 64, 50_000), (1, 10, 256, 20_000), (1, 32, 768, 3072), (1, 128, 1536, 384)],
    "deep": [
        (1, 16, 1_000_000, 16),
        (1, 64, 100_000, 10),
        (1, 64, 1797, 10),
        (1, 256, 8192, 512),
        (1, 3, 500_000, 3),
        (1, 100, 30_000, 100),
    ],
    "shallow": [(1, 2000, 8, 2000), (1, 1000, 32, 1000), (1, 3000, 3, 1000), (1, 2048, 64, 2048)],
    "batched": [
        (10_000, 4, 4, 4),
        (4000, 8, 8, 8),
        (2000, 16, 16, 16),
        (500, 32, 32, 32),
        (96, 128, 32, 128),
        (96, 128, 128, 32),
        (16, 300, 64, 300),
    ],
    "few rows": [
        (1, 1, 4096, 4096),
        (1, 1, 768, 3072),
        (1, 2, 2048, 2048),
        (1, 4, 1024, 4096),
        (1, 8, 2048, 2048),
    ],
    "vector": [(1, 4096, 4096, 1), (1, 100_000, 100, 1), (1, 100, 100_000, 1), (1, 500, 500, 1)],
}

# Reported apart: every size is symbolic, and one turns out to be below 8.
TINY = "tiny symbolic"

Array = np.ndarray[Any, Any]


@dataclass(frozen=True)
class Case:
    family: str
    shape: tuple[int, int, int, int]
    # A letter for each side: N is row-major, T transposed, P a part of wider rows, S every other
    # element.
    layouts: str
    dtype: str
    symbolic: bool

    def __str__(self) -> str:
        sizes = "x".join(map(str, self.shape[self.shape[0] == 1 :]))
        return f"{self.family} {sizes} {self.layouts} {self.dtype}" + self.symbolic * " symbolic"


def cases() -> Iterator[Case]:
    strided = itertools.cycle(["PN", "NP", "SN", "NS", "PP"])
    plain = itertools.cycle(["NN", "NT", "TN"])
    for family, shapes in SHAPES.items():
        for shape in shapes:
            for layouts in ("NN", "NT", "TN", next(strided)):
                yield Case(family, shape, layouts, "float32", False)
            yield Case(family, shape, next(plain), "float64", False)
            if shape[0] == 1:
                group = family if min(shape[1:]) >= 8 else TINY
                yield Case(group, shape, next(plain), "float32", True)


def operand(batch: int, rows: int, columns: int, layout: str, dtype: str) -> Array:
    def made(*shape: int) -> Array:
        return (
            np.random.default_rng(rows).standard_normal((batch, *shape), np.float32).astype(dtype)
        )

    makers: dict[str, Callable[[], Array]] = {
        "N": lambda: made(rows, columns),
        "T": lambda: made(columns, rows).swapaxes(1, 2),
        "P": lambda: made(rows, columns + 7)[:, :, 3:-4],
        "S": lambda: made(rows, 2 * columns)[:, :, ::2],
    }
    whole = makers[layout]()
    return whole if batch > 1 else whole[0]


def settled_seconds(call: Callable[[], object]) -> float:
    time.sleep(SETTLING_SECONDS)
    return median_seconds(call, SECONDS)


def accurate_product(a: Array, b: Array) -> Array:
    """In pieces, since NumPy's own error over a million terms in f64 is about 200 epsilon."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    pieces = [slice(first, first + 4096) for first in range(0, a.shape[-1], 4096)]
    return np.asarray(np.sum([a[..., own] @ b[..., own, :] for own in pieces], 0, np.longdouble))


def measure(case: Case) -> tuple[float, float]:
    """NumPy's time and smelt's."""
    batch, rows, terms, columns = case.shape
    a = operand(batch, rows, terms, case.layouts[0], case.dtype)
    b = operand(batch, terms, columns, case.layouts[1], case.dtype)
    axes = {"a": {0: "m", 1: "k"}, "b": {0: "k", 1: "n"}} if case.symbolic else None
    product = smelt.jit(lambda a, b: a @ b, axes=axes)
    exact = accurate_product(a, b)
    if np.abs(product(a, b) - exact).max() > 100 * np.finfo(case.dtype).eps * np.abs(exact).max():
        raise SystemExit(f"{case} is wrong")
    rounds = [
        (settled_seconds(lambda: a @ b), settled_seconds(lambda: product(a, b)))
        for _ in range(ROUNDS)
    ]
    return min(peer for peer, _ in rounds), min(own for _, own in rounds)


def print_errors() -> None:
    product = smelt.jit(lambda a, b: a @ b)
    print("\n| terms | NumPy's worst error, in eps | smelt's |\n|---|---|---|")
    for terms in (256, 4096, 1_000_000):
        a, b = (
            np.abs(operand(1, 32, terms, "N", "float32")),
            np.abs(operand(1, terms, 32, "N", "float32")),
        )
        exact = a.astype(np.float64) @ b.astype(np.float64)
        errors = [
            np.abs(y / exact - 1).max() / np.finfo(np.float32).eps for y in (a @ b, product(a, b))
        ]
        print(f"| {terms:,} | {errors[0]:.1f} | {errors[1]:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="only the cases that have one of these in their name"
    )
    words = parser.parse_args().words
    ratios: dict[str, list[float]] = {}
    for case in cases():
        if words and not any(word in str(case) for word in words):
            continue
        peer, own = measure(case)
        ratios.setdefault(case.family, []).append(peer / own)
        rate = 2 * np.prod(case.shape, dtype=float) / own / 1e9
        print(f"{case!s:48} {own * 1e3:8.3f} ms {rate:6.1f} GFLOP/s {peer / own:6.2f}", flush=True)
    tiny = ratios.pop(TINY, [])
    ratios["all of those"] = [ratio for family in ratios.values() for ratio in family]
    ratios[TINY] = tiny
    print("\n| shapes | cases | NumPy / smelt, mean | lowest |\n|---|---|---|---|")
    for family, found in ratios.items():
        if not found:
            continue
        mean = statistics.geometric_mean(found)
        print(f"| {family} | {len(found)} | {mean:.2f} | {min(found):.2f} |")
    print_errors()


if __name__ == "__main__":
    main()
