"""Times the graphs in workloads/ in smelt and its peers, and checks smelt's results.

Each peer has a process of its own. A time is the lowest of the rounds' medians, in microseconds.
"""

import argparse
import copy
import dataclasses
import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import peers
from peers import Array, Graph, Sizes
from timing import KEEP_MEMORY, median_seconds, print_heading, print_row, summary

PEERS = ["numpy", "torch", "inductor", "xla", "onnxruntime"]
# Without it, conda-forge's Inductor makes scalar code.
SLEEF = Path(sys.base_prefix, "lib/libsleef.so")


@dataclasses.dataclass
class Row:
    wrong: list[str]
    bytes_read: int
    bytes_written: int
    us: dict[str, float] = dataclasses.field(default_factory=dict)
    first_ms: dict[str, float] = dataclasses.field(default_factory=dict)

    def record(self, engine: str, us: float, first_ms: float = 0) -> None:
        self.us[engine] = min(us, self.us.get(engine, us))
        self.first_ms.setdefault(engine, first_ms)


def prepare(engine: str, graph: Graph, sizes: Sizes, threads: int) -> Callable[[], object]:
    """A call that runs the graph once. Only that engine is imported, so no other's threads run."""
    arrays = peers.random_inputs(graph, sizes)

    def function_in(peer: peers.NumPy) -> Callable[..., tuple[Array, ...]]:
        return lambda *values: tuple(
            peers.evaluate(graph, dict(zip(arrays, values, strict=True)), peer, sizes)
        )

    if engine == "numpy":
        plain = function_in(peers.NumPy())
        return lambda: plain(*arrays.values())
    if engine == "xla":
        jax = peers.Jax().jax
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        jitted, placed = jax.jit(function_in(peers.Jax())), jax.device_put(list(arrays.values()))
        return lambda: [output.block_until_ready() for output in jitted(*placed)]

    import torch
    from torch._inductor.cpu_vec_isa import pick_vec_isa
    from torch.fx.experimental.proxy_tensor import make_fx

    torch.set_num_threads(threads)
    tensors = tuple(map(peers.Torch().tensor, arrays.values()))
    module = torch.nn.Module()
    module.forward = function_in(peers.Torch())
    if engine == "onnxruntime":
        session = onnx_session(graph, module, tensors, threads)
        return lambda: session.run(None, arrays)
    traced = make_fx(module)(*tensors)
    if engine == "inductor":
        if not pick_vec_isa():
            raise RuntimeError("Inductor's vector code does not load, so a timing would be unfair")
        traced = torch.compile(traced, dynamic=False)
    return lambda: traced(*tensors)


def onnx_session(graph: Graph, module: Any, tensors: tuple[Array, ...], threads: int) -> Any:
    import onnxruntime
    import torch

    if any(node["op"] == "grad" for node in graph["nodes"]):
        raise peers.Unsupported("no gradients")
    if any(port["dtype"] == "bf16" for port in graph["inputs"]):
        raise peers.Unsupported("no bf16")
    model, names = io.BytesIO(), [port["name"] for port in graph["inputs"]]
    torch.onnx.export(module, tensors, model, input_names=names, opset_version=20, dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model.getvalue(), options)


def time_peer(engine: str, paths: list[str], threads: int) -> None:
    for path in paths:
        try:
            graph, sizes = peers.load(path)
            call = prepare(engine, graph, sizes, threads)
            start = time.perf_counter()
            call()
        # Any other failure ends the comparison, because going on would flatter smelt.
        except peers.Unsupported as reason:
            print(f"{engine} skips {Path(path).stem}: {reason}", file=sys.stderr)
            continue
        first_ms = (time.perf_counter() - start) * 1e3
        print(json.dumps([path, median_seconds(call) * 1e6, first_ms]), flush=True)


def exact_outputs(graph: Graph, arrays: dict[str, Array], sizes: Sizes) -> list[Array]:
    """In f64."""
    torch, wide = peers.Torch(), copy.deepcopy(graph)
    for node in wide["nodes"]:
        if node.get("dtype") in ("f16", "bf16", "f32"):
            node["dtype"] = "f64"
    tensors = {
        name: torch.tensor(array if array.dtype.kind in "biu" else array.astype(np.float64))
        for name, array in arrays.items()
    }
    return [tensor.detach().numpy() for tensor in peers.evaluate(wide, tensors, torch, sizes)]


def agrees(got: Array, exact: Array, tolerance: float) -> bool:
    if got.shape != exact.shape:
        return False
    if exact.dtype.kind in "biu":
        # Rounding may flip a near tie.
        return bool(np.mean(got != exact) <= 1e-3)
    got = got.view(peers.numpy_dtype("bf16")) if got.dtype.kind == "V" else got
    return bool(np.abs(got.astype(np.float64) - exact).max() <= tolerance * np.abs(exact).max())


def check_smelt(smelt: Path, path: str) -> Row:
    graph, sizes = peers.load(path)
    arrays = peers.random_inputs(graph, sizes)
    with tempfile.TemporaryDirectory() as folder:
        command = [str(smelt), "run", path, "--output-dir", f"{folder}/out"]
        for name, array in arrays.items():
            np.save(f"{folder}/{name}.npy", array)
            command += ["--input", f"{name}={folder}/{name}.npy"]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        outputs = {name: np.load(f"{folder}/out/{name}.npy") for name in graph["outputs"]}
    is_half = any(port["dtype"] in ("f16", "bf16") for port in graph["inputs"])
    pairs = zip(outputs.items(), exact_outputs(graph, arrays, sizes), strict=True)
    return Row(
        [name for (name, got), exact in pairs if not agrees(got, exact, 2e-2 if is_half else 1e-4)],
        sum(array.nbytes for array in arrays.values()),
        sum(array.nbytes for array in outputs.values()),
    )


def time_smelt(path: str, args: argparse.Namespace) -> tuple[float, float]:
    command = [args.build / "smelt", "profile", path, "--json", "--no-advice"]
    command += ["--threads", str(args.threads), *(["--cpu", args.cpu] if args.cpu else [])]
    for name, size in peers.load(path)[1].items():
        command += ["--dim", f"{name}={size}"]
    profile = json.loads(subprocess.check_output(command))
    return profile["run_us"]["median"], profile["compile_ms"]


def measure(paths: list[str], args: argparse.Namespace) -> dict[str, Row]:
    rows = {path: check_smelt(args.build / "smelt", path) for path in paths}
    environment = os.environ | KEEP_MEMORY | ({"LD_PRELOAD": str(SLEEF)} if SLEEF.exists() else {})
    for _ in range(args.rounds):
        for path, row in rows.items():
            counts = map(str, (row.bytes_read, row.bytes_written, args.threads))
            row.record(
                "floor", float(subprocess.check_output([args.build / "tools/floor", *counts]))
            )
            row.record("smelt", *time_smelt(path, args))
        for engine in args.peers:
            command = [sys.executable, "-W", "ignore", __file__, *paths, "--worker", engine]
            command += ["--threads", str(args.threads)]
            for line in subprocess.check_output(command, env=environment).splitlines():
                path, us, first_ms = json.loads(line)
                rows[path].record(engine, us, first_ms)
    return {Path(path).stem: row for path, row in rows.items()}


def report(rows: dict[str, Row], engines: list[str]) -> None:
    columns = [*engines, "floor", "smelt"]
    print_heading("workload", *columns, "fastest peer / smelt")
    speedups, over_floor = [], []
    for name, row in rows.items():
        us = row.us
        speedup = min((us[each] for each in engines if each in us), default=np.nan) / us["smelt"]
        cells = [f"{us[c]:,.{int(us[c] < 100)}f}" if c in us else "-" for c in columns]
        print_row(name, *cells, f"WRONG: {row.wrong}" if row.wrong else f"{speedup:.2f}")
        if name not in peers.CALL_BOUND and not np.isnan(speedup):
            speedups.append(speedup)
        if name not in peers.CALL_BOUND | peers.COMPUTE_BOUND:
            over_floor.append(us["smelt"] / us["floor"])
    print(f"\nfastest peer / smelt: {summary(speedups)}\nsmelt / floor: {summary(over_floor)}")
    for engine in ("smelt", "xla"):
        if times := [row.first_ms[engine] for row in rows.values() if engine in row.first_ms]:
            print(f"{engine} compiles in a median of {statistics.median(times):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="graph files; by default all in workloads/")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--peers", type=lambda text: text.split(","), default=PEERS)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--cpu", help="passed on to smelt")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    args = parser.parse_args()
    paths = args.workloads or sorted(map(str, peers.WORKLOADS.glob("*.json")))
    if args.worker:
        return time_peer(args.worker, paths, args.threads)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    rows = measure(paths, args)
    report(rows, args.peers)
    if args.json:
        args.json.write_text(json.dumps(rows, default=dataclasses.asdict, indent=1))
    sys.exit(any(row.wrong for row in rows.values()))


if __name__ == "__main__":
    main()
