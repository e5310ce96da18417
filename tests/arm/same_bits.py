"""Compiles each graph here for x86-64-v3 and Arm, runs that file on both, and compares the bits.

It needs tests/support on PYTHONPATH.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from saved_graphs import bits_of, graphs_in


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
