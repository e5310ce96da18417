#!/usr/bin/env python3
"""Looks for cliffs on a GPU: NumPy functions under smelt.jit on many shapes, beside PyTorch's own.

Each result is checked against PyTorch's. A time is in microseconds for a call.
"""

import math
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import smelt
import torch
from gpu_timing import SIMULATED, Setting, agrees, argument_parser, empty_like
from timing import print_heading, print_row, summary

ON_GPU = Setting("cuda", rounds=2, calls=10)
# In a shape, it stands for as many as make the input as large as was asked.
MANY = -1
Function = Callable[..., Any]


class Problem(NamedTuple):
    name: str
    in_numpy: Function
    in_torch: Function
    shape: tuple[int, ...]
    dtype: Any = torch.float32
    #: Of the axes, only the first may be symbolic, or all.
    sizes: str = "fixed"

    def __str__(self) -> str:
        shape = ",".join("n" if size == MANY else str(size) for size in self.shape)
        return f"{self.name} {str(self.dtype).removeprefix('torch.')}[{shape}] {self.sizes}"


ALONG_AXIS: dict[str, tuple[Function, Function]] = {
    "sum": (np.sum, torch.sum),
    "argmax": (np.argmax, torch.argmax),
    "var": (np.var, partial(torch.var, correction=0)),
    "softmax": (smelt.softmax, torch.softmax),
    "cumsum": (np.cumsum, torch.cumsum),
    "sort": (np.sort, lambda x, axis: torch.sort(x, axis).values),
}

# Each is one text for both libraries.
OTHERS: dict[str, tuple[Function, list[tuple[int, ...]]]] = {
    "scale": (lambda xp, x: 2 * x + 1, [(MANY,), (MANY, 1001)]),
    "tanh": (lambda xp, x: xp.tanh(x), [(MANY,)]),
    "first row taken off": (lambda xp, x: x - x[0], [(MANY, 3), (MANY, 1001)]),
    "difference": (lambda xp, x: x[:, 1:] - x[:, :-1], [(MANY, 1024)]),
    "transpose": (lambda xp, x: x.T + 1, [(MANY, 3), (MANY, 1001), (MANY, 8192)]),
    "heads": (lambda xp, x: xp.swapaxes(x, 1, 2) + 1, [(MANY, 128, 12, 64), (MANY, 64, 3136)]),
    "centre columns": (lambda xp, x: x - x.mean(0), [(MANY, 64), (MANY, 4096)]),
    "product": (lambda xp, x: x @ x[:1024].T, [(MANY, 1024)]),
    "matrix by vector": (lambda xp, x: x @ x[0], [(MANY, 4096)]),
}


def along(name: str, axis: int, shape: tuple[int, ...], **rest: Any) -> Problem:
    own, peer = ALONG_AXIS[name]
    functions = (lambda x: own(x, axis=axis)), (lambda x: peer(x, axis))
    return Problem(f"{name} of axis {axis}", *functions, shape, **rest)


def problems() -> Iterator[Problem]:
    for name in ("sum", "argmax", "var", "softmax"):
        for length in (3, 17, 64, 1000, 4099, 50257, 1 << 22):
            for axis in (1, 0):
                for sizes in ("fixed", "symbolic"):
                    yield along(name, axis, (MANY, length), sizes=sizes)
        for dtype in (torch.float16, torch.float64):
            for axis in (1, 0):
                yield along(name, axis, (MANY, 2048), dtype=dtype, sizes="batch")
        yield along(name, 1, (MANY, 100, 36), sizes="batch")
    for name in ("cumsum", "sort"):
        for axis, length in ((1, 64), (1, 4096), (0, 4096), (1, 1 << 22)):
            yield along(name, axis, (MANY, length))
    for name, (function, shapes) in OTHERS.items():
        for shape in shapes:
            yield Problem(name, partial(function, np), partial(function, torch), shape)


def measure(problem: Problem, setting: Setting, wanted_bytes: float) -> dict[str, float] | None:
    """Nothing if the result is wrong."""
    many = max(2, round(wanted_bytes / problem.dtype.itemsize / -math.prod(problem.shape)))
    x = setting.random([many if size == MANY else size for size in problem.shape], problem.dtype)
    symbolic = {"fixed": 0, "batch": 1, "symbolic": x.ndim}[problem.sizes]
    axes = {"x": {axis: f"n{axis}" for axis in range(symbolic)}}
    jitted = smelt.jit(lambda x: problem.in_numpy(x), axes=axes, device="cuda")
    expected = problem.in_torch(x)
    out, stream = empty_like(expected), setting.stream
    us = setting.time_in_turns(
        {
            "torch": lambda: problem.in_torch(x),
            "copy": setting.copy_of([x, out]),
            "smelt": lambda: jitted(x, out=out, stream=stream),
        }
    )
    return us if agrees(out, expected) else None


def main() -> None:
    parser = argument_parser(__doc__, megabytes=512)
    parser.add_argument("pattern", nargs="?", default="", help="of the problems' names")
    args = parser.parse_args()
    setting = SIMULATED if args.simulated else ON_GPU
    print_heading("problem", "torch", "copy", "smelt", "copy / smelt", "torch / smelt")
    rows, wrong = [], []
    for problem in problems():
        if not re.search(args.pattern, str(problem)):
            continue
        us = measure(problem, setting, args.megabytes * 2**20)
        if us is None:
            wrong.append(str(problem))
            continue
        rows.append(us)
        ratios = (f"{us[peer] / us['smelt']:.2f}" for peer in ("copy", "torch"))
        print_row(problem, *(f"{time:,.0f}" for time in us.values()), *ratios)
    for peer in ("copy", "torch"):
        print(f"\n{peer} / smelt: {summary(us[peer] / us['smelt'] for us in rows)}")
    if wrong:
        sys.exit("smelt differs from PyTorch in " + "; ".join(wrong))


if __name__ == "__main__":
    main()
