#!/usr/bin/env python3
"""Times the workloads on a GPU, in smelt, torch.compile and XLA, beside a copy.

All run in one process on the same tensors, and are timed alike: a batch of calls and one wait. A
figure is the lowest of the rounds, in microseconds for a call.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

# JAX would otherwise take most of the GPU's memory for itself.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import peers
import smelt
import torch
from timing import print_heading, print_row
from torch.fx.experimental.proxy_tensor import make_fx

PEERS = ["torch.compile", "xla"]


class Setting(NamedTuple):
    #: Where the tensors lie, and the peers run.
    device: str
    rounds: int
    calls: int


ON_GPU = Setting("cuda", rounds=5, calls=20)
# It only shows that the script works.
SIMULATED = Setting("cpu", rounds=1, calls=1)


class Workload:
    """A graph with as many rows as make its inputs about so large."""

    def __init__(self, name: str, setting: Setting, wanted_bytes: float) -> None:
        self.path, self.setting, self.device = (
            peers.WORKLOADS / f"{name}.json",
            setting,
            setting.device,
        )
        self.graph, dims = peers.load(self.path)
        scale = wanted_bytes / sum(a.nbytes for a in peers.random_inputs(self.graph, dims).values())
        self.dims = {symbol: max(1, round(size * scale)) for symbol, size in dims.items()}
        arrays = peers.random_inputs(self.graph, self.dims)
        self.names = list(arrays)
        self.inputs = [peers.Torch().tensor(array).to(self.device) for array in arrays.values()]

    def evaluate(self, peer: Any, *inputs: Any) -> tuple[Any, ...]:
        named = dict(zip(self.names, inputs, strict=True))
        return tuple(peers.evaluate(self.graph, named, peer, self.dims))

    def wait(self, results: Any = None) -> None:
        jax.block_until_ready(results)
        if self.device == "cuda":
            torch.cuda.synchronize()

    def microseconds(self, call: Callable[[], Any]) -> float:
        self.wait(call())
        start = time.perf_counter()
        for _ in range(self.setting.calls):
            results = call()
        self.wait(results)
        return (time.perf_counter() - start) * 1e6 / self.setting.calls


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
    inputs = workload.inputs
    traced = make_fx(lambda *xs: workload.evaluate(peers.Torch(), *xs), tracing_mode="fake")(
        *inputs
    )
    torch.compiler.reset()
    compiled = torch.compile(traced, dynamic=False)
    expected = compiled(*inputs)
    jitted = jax.jit(lambda *xs: workload.evaluate(peers.Jax(), *xs))
    shared = [jax.numpy.from_dlpack(tensor) for tensor in inputs]
    program = smelt.load(workload.path, device="cuda")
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
    rounds = [
        {name: workload.microseconds(c) for name, c in calls.items()}
        for _ in range(workload.setting.rounds)
    ]
    results = zip(workload.graph["outputs"], outputs, expected, strict=True)
    return Row(
        {name: min(times[name] for times in rounds) for name in calls},
        [name for name, got, wanted in results if not agrees(got, wanted)],
    )


def verdict(figure: float, target: float) -> str:
    return f"which {'meets' if figure >= target else 'MISSES'} the target of {target:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads; all but the tiny ones by default")
    parser.add_argument("--megabytes", type=float, default=1024, help="about what each reads")
    parser.add_argument(
        "--simulated", action="store_true", help="a dry run, with the peers on the CPU"
    )
    args = parser.parse_args()
    setting = SIMULATED if args.simulated else ON_GPU
    known = {path.stem for path in peers.WORKLOADS.glob("*.json")}
    if not args.simulated:
        if jax.default_backend() != "gpu":
            sys.exit("JAX does not use the GPU, so a comparison would flatter smelt")
        print(torch.cuda.get_device_name())

    columns = [*PEERS, "copy", "smelt"]
    print_heading("workload", *columns, "copy / smelt", "best peer / smelt")
    speedups, of_copy, wrong = [], [], []
    for name in args.names or sorted(known - peers.CALL_BOUND):
        row = measure(Workload(name, setting, args.megabytes * 2**20))
        speedups.append(min(row.us[peer] for peer in PEERS) / row.us["smelt"])
        share = row.us["copy"] / row.us["smelt"]
        of_copy += [] if name in peers.COMPUTE_BOUND else [share]
        wrong += [f"{name}: {output}" for output in row.wrong]
        times = (f"{row.us[column]:,.0f}" for column in columns)
        note = " (arithmetic)" if name in peers.COMPUTE_BOUND else ""
        print_row(name, *times, f"{share:.0%}{note}", f"{speedups[-1]:.2f}")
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
