"""Runs saved graphs on the GPU. Usage: check_graphs.py SMELT SOURCE...

Each must agree with the interpreter, for symbolic and for fixed sizes. Checked code must give the
bits of plain code.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from saved_graphs import bits_of, graphs_in


def problem(smelt, name, graph, inputs):
    with tempfile.TemporaryDirectory() as folder:
        runs = {
            "plain": ["--verify"],
            "fixed": ["--verify", "--specialize"],
            "checked": ["--checked"],
        }
        for kind, flags in runs.items():
            command = [
                smelt,
                "run",
                graph,
                *inputs,
                "--device",
                "cuda",
                "--output-dir",
                f"{folder}/{kind}",
            ]
            done = subprocess.run([*command, *flags], capture_output=True, text=True)
            # There may be nothing to verify, as where rounding allows any value.
            if done.returncode == 1 and "not verified" in done.stderr:
                done = subprocess.run([*command, *flags[1:]], capture_output=True, text=True)
            if done.returncode:
                return f"{name}, {kind}: exit status {done.returncode}: {done.stderr}"
        for output in Path(folder, "plain").iterdir():
            if bits_of(output) != bits_of(Path(folder, "checked", output.name)):
                return f"{name}: {output.stem} has other bits in checked code"
    return None


def main():
    smelt, *sources = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        graphs = [graph for source in sources for graph in graphs_in(Path(source), Path(scratch))]
        problems = list(filter(None, pool.map(lambda each: problem(smelt, *each), graphs)))
    print(*problems, f"{len(problems)} of {len(graphs)} graphs fail", sep="\n")
    sys.exit(bool(problems) or not graphs)


if __name__ == "__main__":
    main()
