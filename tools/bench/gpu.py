#!/usr/bin/env python3
"""Times the suite's workloads on a GPU, in smelt, torch.compile and XLA, beside a copy.

All run in one process on the same tensors, and are timed alike: a batch of calls and one wait. A
figure is the lowest of the rounds, in microseconds for a call.
"""

import argparse
import importlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

# JAX would otherwise take most of the GPU's memory for itself.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import smelt
import torch
from torch.fx.experimental.proxy_tensor import make_fx

PEERS = ["torch.compile", "xla"]
ROUNDS = 5
CALLS = 20


class Workload:
    """A graph of the suite, with a multiple of the suite's own rows."""

    def __init__(self, suite: Any, path: Path, device: str, least_bytes: float) -> None:
        self.suite, self.path, self.device = suite, path, device
        self.graph = json.loads(path.read_text())
        dims = self.graph["metadata"]["dims"]
        arrays = suite.random_inputs(self.graph, dims)
        repeats = -int(-least_bytes // sum(array.nbytes for array in arrays.values()))
        self.dims = {name: size * repeats for name, size in dims.items()}
        arrays = suite.random_inputs(self.graph, self.dims)
        self.names = list(arrays)
        self.inputs = [suite.Torch().tensor(array).to(device) for array in arrays.values()]

    def evaluate(self, peer: Any, *inputs: Any) -> tuple[Any, ...]:
        named = dict(zip(self.names, inputs, strict=True))
        return tuple(self.suite.evaluate(self.graph, named, peer, self.dims))

    def wait(self, results: Any = None) -> None:
        jax.block_until_ready(results)
        if self.device == "cuda":
            torch.cuda.synchronize()

    def microseconds(self, call: Callable[[], Any]) -> float:
        self.wait(call())
        start = time.perf_counter()
        for _ in range(CALLS):
            results = call()
        self.wait(results)
        return (time.perf_counter() - start) * 1e6 / CALLS


class Row(NamedTuple):
    us: dict[str, float]
    wrong: list[str]


def agrees(got: Any, expected: Any) -> bool:
    if not expected.is_floating_point():
        # Rounding may flip a near tie.
        return bool((got != expected).float().mean() <= 1e-3)
    tolerance = 2e-2 if expected.element_size() == 2 else 1e-3
    return bool((got - expected).abs().max() <= tolerance * expected.abs().max())


def measure(workload: Workload) -> Row:
    inputs, suite = workload.inputs, workload.suite
    traced = make_fx(lambda *xs: workload.evaluate(suite.Torch(), *xs), tracing_mode="fake")(
        *inputs
    )
    torch.compiler.reset()
    compiled = torch.compile(traced, dynamic=False)
    expected = compiled(*inputs)
    jitted = jax.jit(lambda *xs: workload.evaluate(suite.Jax(), *xs))
    shared = [jax.numpy.from_dlpack(tensor) for tensor in inputs]
    program = smelt.load(workload.path, device=workload.device)
    outputs = [
        torch.empty(tensor.shape, dtype=tensor.dtype, device=tensor.device) for tensor in expected
    ]
    stream = torch.cuda.current_stream().cuda_stream if workload.device == "cuda" else None
    # It reads half of the bytes that the workload moves, and writes the rest.
    half = sum(tensor.nbytes for tensor in inputs + outputs) // 2
    source, target = torch.ones(2, half // 16 * 4, device=workload.device)
    calls: dict[str, Callable[[], Any]] = {
        "torch.compile": lambda: compiled(*inputs),
        "xla": lambda: jitted(*shared),
        "copy": lambda: target.copy_(source),
        "smelt": lambda: program(*inputs, out=outputs, stream=stream),
    }
    rounds = [{name: workload.microseconds(c) for name, c in calls.items()} for _ in range(ROUNDS)]
    results = zip(workload.graph["outputs"], outputs, expected, strict=True)
    return Row(
        {name: min(times[name] for times in rounds) for name in calls},
        [name for name, got, wanted in results if not agrees(got, wanted)],
    )


def verdict(figure: float, target: float) -> str:
    return f"which {'meets' if figure >= target else 'MISSES'} the target of {target:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="the folder with peers.py and workloads/")
    parser.add_argument("names", nargs="*", help="workloads; all but the tiny ones by default")
    parser.add_argument("--megabytes", type=float, default=1024, help="about what each reads")
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu"], help="cpu: a dry run")
    args = parser.parse_args()
    sys.path.insert(0, str(args.suite))
    suite, compare = importlib.import_module("peers"), importlib.import_module("compare")
    folder = args.suite / "workloads"
    names = args.names or sorted({path.stem for path in folder.glob("*.json")} - compare.CALL_BOUND)
    if args.device == "cuda":
        if jax.default_backend() != "gpu":
            sys.exit("JAX does not use the GPU, so a comparison would flatter smelt")
        print(torch.cuda.get_device_name())

    columns = [*PEERS, "copy", "smelt"]
    print("| workload | " + " | ".join(columns) + " | copy / smelt | best peer / smelt |")
    print("|---" * (len(columns) + 3) + "|")
    speedups, of_copy, wrong = [], [], []
    for name in names:
        row = measure(Workload(suite, folder / f"{name}.json", args.device, args.megabytes * 2**20))
        speedups.append(min(row.us[peer] for peer in PEERS) / row.us["smelt"])
        share = row.us["copy"] / row.us["smelt"]
        of_copy += [] if name in compare.COMPUTE_BOUND else [share]
        wrong += [f"{name}: {output}" for output in row.wrong]
        times = " | ".join(f"{row.us[column]:,.0f}" for column in columns)
        note = " (arithmetic)" if name in compare.COMPUTE_BOUND else ""
        print(f"| {name} | {times} | {share:.0%}{note} | {speedups[-1]:.2f} |", flush=True)
    mean = statistics.geometric_mean(speedups)
    print(f"\nbest peer / smelt: geometric mean {mean:.2f}, {verdict(mean, 1)}")
    if of_copy:
        lowest = min(of_copy)
        print(
            f"copy / smelt where memory is the bound: lowest {lowest:.2f}, {verdict(lowest, 0.85)}"
        )
    if wrong:
        sys.exit("smelt differs from torch.compile in " + ", ".join(wrong))


if __name__ == "__main__":
    main()
