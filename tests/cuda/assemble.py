#!/usr/bin/env python3
"""Has ptxas assemble the PTX of graphs for sm_80 and sm_90, and reports the kernels that spill."""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ARCHITECTURES = ["sm_80", "sm_90"]


def graphs_in(path):
    """A .jsonl file holds cases, of which some have graphs that are wrong on purpose."""
    if path.suffix != ".jsonl":
        return [(path.stem, path.read_text())]
    cases = map(json.loads, path.read_text().splitlines())
    return [
        (case["name"], case.get("text") or json.dumps(case["graph"]))
        for case in cases
        if "error" not in case
    ]


def run(name, command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{name}: {done.stderr}")
    return done.stdout + done.stderr


def assemble(args, name, graph):
    """The name, the registers and the spilled bytes of each kernel, on each architecture."""
    text = run(name, [args.smelt, "compile", "/dev/stdin", "--emit", "ptx"], graph)
    kernels = []
    for number, module in enumerate(re.split(r"^(?=\.version)", text, flags=re.MULTILINE)[1:]):
        for architecture in ARCHITECTURES:
            options = [f"--gpu-name={architecture}", "--verbose", "--warning-as-error"]
            report = run(name, [args.ptxas, *options, "--output-file", os.devnull, "-"], module)
            registers = int(re.search(r"Used (\d+) registers", report)[1])
            # What LLVM keeps in a thread's frame is as slow as what ptxas spills there.
            spilled = max(map(int, re.findall(r"(\d+) bytes (?:spill stores|stack frame)", report)))
            kernels.append((f"{name}, function {number}, {architecture}", registers, spilled))
    return kernels


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("smelt")
    parser.add_argument("files", nargs="+", type=Path, help="graphs, or .jsonl files of cases")
    parser.add_argument("--ptxas", default="ptxas")
    args = parser.parse_args()
    graphs = [graph for path in args.files for graph in graphs_in(path)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        kernels = [k for some in pool.map(lambda g: assemble(args, *g), graphs) for k in some]
    if not kernels:
        sys.exit("there was no kernel to assemble")
    spilling = [kernel for kernel in kernels if kernel[2] > 0]
    for name, registers, spilled in spilling:
        print(f"{name}: spills {spilled} bytes, with {registers} registers")
    print(
        f"{len(kernels) // len(ARCHITECTURES)} kernels of {len(graphs)} graphs assemble for "
        f"{' and '.join(ARCHITECTURES)}; {len(spilling)} assemblies spill; "
        f"the most registers are {max(kernel[1] for kernel in kernels)}"
    )


if __name__ == "__main__":
    main()
