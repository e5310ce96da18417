"""Compiles each graph here for x86-64-v3 and Arm, runs that file on both, and compares the bits.

A source is a folder that `hunt --write` made, or a .jsonl file of conformance cases.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np


def graphs_in(source, scratch):
    """Each one's name, file and flags for its inputs."""
    if source.is_dir():
        # The hunt also draws ops that only the compiler makes, and a file cannot name those.
        if re.search('"scatter_(min|max)"', (source / "graph.json").read_text()):
            return
        inputs = [file for file in source.glob("*.npy") if ".constant" not in file.name]
        yield source, source / "graph.json", [f"--input={file.stem}={file}" for file in inputs]
        return
    for number, line in enumerate(source.read_text().splitlines()):
        case = json.loads(line)
        if "error" in case:
            continue
        graph, inputs = (scratch / f"{source.stem}.{number}.{part}" for part in ("graph", "inputs"))
        graph.write_bytes((case.get("text") or json.dumps(case["graph"])).encode())
        inputs.write_text(json.dumps(case.get("inputs", {})))
        yield f"{source}:{number + 1}", graph, [f"--inputs={inputs}"]


def bits_of(file):
    """The sign and the payload of a NaN are not promised."""
    array = np.ravel(np.load(file))
    if array.dtype.kind == "V":
        array = (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    if array.dtype.kind == "c":
        array = array.view(array.real.dtype)
    if array.dtype.kind == "f":
        array = np.where(np.isnan(array), array.dtype.type("nan"), array)
    return array.tobytes()


def difference(args, name, graph, flags):
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/both.smelt"
        for command in (
            [args.here, "compile", graph, "--cpu", "x86-64-v3,armv8-a", "-o", file],
            [args.here, "run", file, *flags, "--output-dir", f"{folder}/x86"],
            ["qemu-aarch64", args.arm, "run", file, *flags, "--output-dir", f"{folder}/arm"],
        ):
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                return f"{name}: {command[0]} ended with {done.returncode}: {done.stderr}"
        for output in Path(folder, "x86").iterdir():
            if bits_of(output) != bits_of(Path(folder, "arm", output.name)):
                return f"{name}: {output.stem} has other bits"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("here", help="this machine's smelt")
    parser.add_argument("arm", help="smelt for Arm")
    parser.add_argument("sources", nargs="+", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        graphs = [graph for source in args.sources for graph in graphs_in(source, Path(scratch))]
        differences = list(filter(None, pool.map(lambda each: difference(args, *each), graphs)))
    print(*differences, f"{len(differences)} of {len(graphs)} graphs differ", sep="\n")
    sys.exit(bool(differences) or not graphs)


if __name__ == "__main__":
    main()
