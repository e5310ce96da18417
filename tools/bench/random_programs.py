"""Times the hunt's large programs beside NumPy, and lists those that smelt takes much longer over.

NumPy has no gradients, so the outputs that need one are left out.
"""

import argparse
import functools
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import smelt
from numpy_graph import DTYPES, NumpyGraph

LEAST_SLOWDOWN = 2
# OpenBLAS's threads spin for up to this long after a call.
SETTLING_SECONDS = 0.12


def drop_gradients(graph: dict[str, Any]) -> None:
    dropped: set[str] = set()
    for node in graph["nodes"]:
        names = [own for own in node.get("inputs", []) if isinstance(own, str)]
        if node["op"] == "grad" or dropped.intersection(names):
            dropped.add(node["name"])
    graph["nodes"] = [node for node in graph["nodes"] if node["name"] not in dropped]
    graph["outputs"] = [name for name in graph["outputs"] if name not in dropped]
    for key in ("aliases", "output_layouts"):
        graph[key] = {name: own for name, own in graph.get(key, {}).items() if name not in dropped}


def seconds(call: Callable[[], Any], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def smelt_over_numpy(folder: Path) -> float:
    path = folder / "graph.json"
    graph = json.loads(path.read_text())
    drop_gradients(graph)
    path.write_text(json.dumps(graph))
    inputs = {}
    for port in graph["inputs"]:
        array = np.load(folder / f"{port['name']}.npy").view(DTYPES[port["dtype"]])
        order: Any = "F" if port.get("layout") == "column_major" else "C"
        inputs[port["name"]] = np.asarray(array, order=order)
    compiled = functools.partial(smelt.load(path), **inputs)
    plain = NumpyGraph(graph, folder, inputs)
    own, theirs = seconds(compiled, 4), seconds(plain, 1)
    # Where NumPy is far behind, its first run says enough.
    if theirs < 3 * own:
        theirs = seconds(plain, 3)
    if own > theirs:
        time.sleep(SETTLING_SECONDS)
        own = min(own, seconds(compiled, 8))
    return own / theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hunt", help="the hunt's program")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--save", type=Path, help="a folder for the slow programs")
    arguments = parser.parse_args()
    np.seterr(all="ignore")
    ratios = []
    for seed in map(str, range(arguments.first, arguments.first + arguments.count)):
        with tempfile.TemporaryDirectory() as name:
            options = ["--large", "--write", "--first", seed, "--count", "1", "--save", name]
            subprocess.run([arguments.hunt, *options], check=True)
            ratios.append(smelt_over_numpy(Path(name, seed)))
            if ratios[-1] > LEAST_SLOWDOWN:
                print(f"seed {seed}: {ratios[-1]:.2f} times as slow as NumPy", flush=True)
                if arguments.save:
                    shutil.copytree(name, arguments.save, dirs_exist_ok=True)
    print(
        f"{len(ratios)} programs: NumPy takes {1 / statistics.geometric_mean(ratios):.2f} times as "
        f"long in the mean; {sum(ratio > LEAST_SLOWDOWN for ratio in ratios)} are over "
        f"{LEAST_SLOWDOWN} times as slow in smelt"
    )


if __name__ == "__main__":
    main()
