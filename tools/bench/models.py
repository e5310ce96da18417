"""Times the models that export_models.py wrote in smelt, ONNX Runtime and OpenVINO.

Each engine runs from Python in a process of its own, in f32 and with dynamic sizes. A time is the
lowest of the rounds' medians. smelt's results are checked against ONNX Runtime's.
"""

import argparse
import functools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from timing import median_seconds, print_heading, print_row, summary

PEERS = ["onnxruntime", "openvino"]
ENGINES = [*PEERS, "smelt"]
# As a share of an output's largest magnitude.
TOLERANCE = 1e-3
# A rounding that tips moves a quantised value by a whole step.
QUANTISED_TOLERANCE = 0.1

Arrays = dict[str, Any]
# The times by their inputs' label under "ms", and "first_s" and "peak_mb" for the first result.
Figures = dict[str, Any]


def make_inputs(kinds: dict[str, tuple[str, list[int]]]) -> Arrays:
    random = np.random.default_rng(0)
    arrays: Arrays = {}
    for name, (kind, shape) in kinds.items():
        if kind == "normal":
            arrays[name] = random.standard_normal(shape, np.float32)
        elif kind == "tokens":
            arrays[name] = random.integers(1000, 9000, shape)
        else:
            arrays[name] = np.full(shape, kind != "zeros", np.int64)
            if kind == "mask":
                arrays[name][1::2, shape[1] * 3 // 4 :] = 0
    return arrays


def load(engine: str, path: Path, threads: int) -> Callable[[Arrays], Any]:
    """A function that gives a sequence of outputs. Importing the engine is part of loading."""
    if engine == "smelt":
        import smelt

        program = smelt.load(path, threads=threads)
        return lambda arrays: out if isinstance(out := program(**arrays), tuple) else [out]
    if engine == "onnxruntime":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        return functools.partial(onnxruntime.InferenceSession(path, options).run, None)
    # It then reports to nobody.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_HYPER_THREADING": True,
    }
    request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    return lambda arrays: request.infer(arrays, share_inputs=True, share_outputs=True).to_tuple()


def peak_megabytes() -> float:
    """getrusage would count the parent's memory before the exec too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def time_engine(engine: str, path: Path, threads: int, folder: str) -> Figures:
    start = time.perf_counter()
    run = load(engine, path, threads)
    figures: Figures = {"ms": {}}
    for label, kinds in json.loads(path.with_suffix(".json").read_text()).items():
        call = functools.partial(run, make_inputs(kinds))
        outputs = call()
        figures.setdefault("first_s", time.perf_counter() - start)
        figures.setdefault("peak_mb", peak_megabytes())
        np.savez(f"{folder}/{engine} {label}.npz", *outputs)
        figures["ms"][label] = median_seconds(call, budget=1) * 1e3
    return figures


def agrees(folder: str, label: str, tolerance: float) -> bool:
    got, expected = (np.load(f"{folder}/{engine} {label}.npz") for engine in ("smelt", PEERS[0]))
    return got.files == expected.files and all(
        got[name].shape == values.shape
        and np.abs(got[name] - values).max() <= tolerance * np.abs(values).max()
        for name, values in expected.items()
    )


def measure(path: Path, threads: int, rounds: int) -> dict[str, Figures]:
    row: dict[str, Figures] = {}
    with tempfile.TemporaryDirectory() as folder:
        for engine in ENGINES * rounds:
            command = [sys.executable, __file__, str(path), "--threads", str(threads)]
            printed = subprocess.check_output([*command, "--worker", engine, folder])
            new = json.loads(printed.splitlines()[-1])
            best = row.setdefault(engine, new)
            best["ms"] = {label: min(ms, new["ms"][label]) for label, ms in best["ms"].items()}
            best["first_s"] = min(best["first_s"], new["first_s"])
        tolerance = QUANTISED_TOLERANCE if "int8" in path.stem else TOLERANCE
        if not all(agrees(folder, label, tolerance) for label in row["smelt"]["ms"]):
            sys.exit(f"smelt differs from ONNX Runtime on {path}")
    return row


def report(rows: dict[str, dict[str, Figures]]) -> None:
    print_heading("model", "inputs", *(f"{name}, ms" for name in ENGINES), "better peer / smelt")
    ratios = []
    for name, row in rows.items():
        for label in row["smelt"]["ms"]:
            times = [row[engine]["ms"][label] for engine in ENGINES]
            ratios.append(min(times[:-1]) / times[-1])
            print_row(name, label, *(f"{ms:,.1f}" for ms in times), f"{ratios[-1]:.2f}")
    print(f"\nbetter peer / smelt: {summary(ratios)}\n")
    print_heading("time to the first result, and peak memory", *ENGINES)
    for name, row in rows.items():
        cells = (f"{row[e]['first_s']:.2f} s, {row[e]['peak_mb']:,.0f} MB" for e in ENGINES)
        print_row(name, *cells)
    print()
    for key, meaning in (("first_s", "time to the first result"), ("peak_mb", "peak memory")):
        mean = statistics.geometric_mean(r["smelt"][key] / r[PEERS[0]][key] for r in rows.values())
        print(f"smelt / ONNX Runtime, {meaning}: geometric mean {mean:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help=".onnx files")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--worker", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.worker:
        engine, folder = args.worker
        return print(json.dumps(time_engine(engine, args.models[0], args.threads, folder)))
    report({path.stem: measure(path, args.threads, args.rounds) for path in args.models})


if __name__ == "__main__":
    main()
