#!/usr/bin/env python3
"""Times the workloads on a GPU, in smelt, torch.compile and XLA, beside a copy.

All run in one process on the same tensors, and are timed alike: a batch of calls and one wait. A
figure is the lowest of the rounds, in microseconds for a call.
"""

import math
import os
import statistics
import sys
from typing import Any, NamedTuple

# JAX would otherwise take most of the GPU's memory for itself.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import peers
import smelt
import torch
from gpu_timing import SIMULATED, Setting, agrees, argument_parser, empty_like
from timing import print_heading, print_row
from torch.fx.experimental.proxy_tensor import make_fx

PEERS = ["torch.compile", "xla"]
ON_GPU = Setting("cuda", rounds=5, calls=20)


class Workload:
    """A graph with as many rows as make its inputs about so large."""

    def __init__(self, name: str, setting: Setting, wanted_bytes: float) -> None:
        self.path = peers.WORKLOADS / f"{name}.json"
        self.graph, dims = peers.load(self.path)
        ports = self.graph["inputs"]
        dtypes = [peers.Torch().dtype(port["dtype"]) for port in ports]
        scale = wanted_bytes / sum(
            math.prod(peers.resolve(port["shape"], dims)) * dtype.itemsize
            for port, dtype in zip(ports, dtypes, strict=True)
        )
        self.dims = {symbol: max(1, round(size * scale)) for symbol, size in dims.items()}
        self.names = [port["name"] for port in ports]
        self.inputs = [
            setting.random(peers.resolve(port["shape"], self.dims), dtype)
            for port, dtype in zip(ports, dtypes, strict=True)
        ]

    def evaluate(self, peer: Any, *inputs: Any) -> tuple[Any, ...]:
        named = dict(zip(self.names, inputs, strict=True))
        return tuple(peers.evaluate(self.graph, named, peer, self.dims))


class Row(NamedTuple):
    us: dict[str, float]
    wrong: list[str]


def measure(workload: Workload, setting: Setting) -> Row:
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
    outputs, stream = [empty_like(tensor) for tensor in expected], setting.stream
    us = setting.time_in_turns(
        {
            "torch.compile": lambda: compiled(*inputs),
            "xla": lambda: jitted(*shared),
            "copy": setting.copy_of(inputs + outputs),
            "smelt": lambda: program(*inputs, out=outputs, stream=stream),
        }
    )
    results = zip(workload.graph["outputs"], outputs, expected, strict=True)
    return Row(us, [name for name, got, wanted in results if not agrees(got, wanted)])


def verdict(figure: float, target: float) -> str:
    return f"which {'meets' if figure >= target else 'MISSES'} the target of {target:.2f}"


def main() -> None:
    parser = argument_parser(__doc__, megabytes=1024)
    parser.add_argument("names", nargs="*", help="workloads; all but the tiny ones by default")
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
        row = measure(Workload(name, setting, args.megabytes * 2**20), setting)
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
