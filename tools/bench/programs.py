"""Times everyday_programs.py under smelt.jit, in NumPy, under jax.jit and in specialised libraries.

Each program has a process of its own. Every engine's result is checked against NumPy's in f64. A
time is a median, in milliseconds.
"""

import argparse
import functools
import inspect
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import smelt
from everyday_programs import PROGRAMS, Program
from timing import KEEP_MEMORY, median_seconds, print_heading, print_row, summary


def agrees(got: Any, exact: Any) -> bool:
    got, exact = np.asarray(got), np.asarray(exact)
    allowed = (1e-3 if got.dtype == np.float32 else 1e-9) * np.abs(exact).max()
    return got.shape == exact.shape and bool(np.abs(got - exact).max() <= allowed)


def under_smelt(function: Callable[..., Any]) -> Callable[..., Any]:
    """With a plain parameter for each array, as its author would write it."""

    def traced(*arrays: Any) -> Any:
        return function(np, *arrays)

    traced.__signature__ = inspect.signature(functools.partial(function, np))  # type: ignore[attr-defined]
    return smelt.jit(traced)


def time_engines(program: Program) -> dict[str, float]:
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    arrays = program.make_inputs()
    exact = program.function(np, *(a.astype("f8") if a.dtype.kind == "f" else a for a in arrays))
    functions = {
        "numpy": functools.partial(program.function, np),
        "xla": functools.partial(program.function, jax.numpy),
        **program.peers,
        "smelt": under_smelt(program.function),
    }
    calls: dict[str, Callable[[], Any]] = {
        engine: functools.partial(function, *arrays)
        for engine, function in functions.items()
        if function is not None
    }
    if "xla" in calls:
        jitted, placed = jax.jit(functions["xla"]), jax.device_put(arrays)
        calls["xla"] = lambda: jitted(*placed).block_until_ready()
    times = {}
    for engine, call in calls.items():
        if not agrees(call(), exact):
            sys.exit(f"{engine} is wrong")
        # The last engine's threads may still be spinning.
        time.sleep(0.3)
        times[engine] = median_seconds(call) * 1e3
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="programs or families; by default all")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.worker:
        return print(json.dumps(time_engines(PROGRAMS[args.worker])))
    print_heading("family", "program", "fastest peer", "its time", "smelt", "peer / smelt")
    ratios = []
    for name, program in PROGRAMS.items():
        if args.names and not {name, program.family} & set(args.names):
            continue
        command = [sys.executable, "-W", "ignore", __file__, "--worker", name]
        times = json.loads(subprocess.check_output(command, env=os.environ | KEEP_MEMORY))
        own = times.pop("smelt")
        peer = min(times, key=times.get)
        ratios.append(times[peer] / own)
        figures = f"{times[peer]:.1f}", f"{own:.1f}", f"{ratios[-1]:.2f}"
        print_row(program.family, name, peer, *figures)
    print(f"\nfastest peer / smelt: {summary(ratios)}")


if __name__ == "__main__":
    main()
