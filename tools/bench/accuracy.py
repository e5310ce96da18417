"""Prints the errors of smelt and its peers on long f32 reductions. Usage: accuracy.py SMELT"""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np
import torch


@dataclass
class Problem:
    title: str
    op: str
    shape: tuple[int, ...]
    axis: int
    mean: float


PROBLEMS = [
    Problem("Sum of 2^24", "sum", (1, 1 << 24), 1, 1),
    Problem("Column sums of 2^20 rows", "sum", (1 << 20, 16), 0, 1),
    Problem("Variance of rows of 2^16, mean 10^4", "variance", (64, 1 << 16), 1, 1e4),
    Problem("Variance of columns of 2^20, mean 10^4", "variance", (1 << 20, 16), 0, 1e4),
]


def by_library(library: Any, problem: Problem, x: Any) -> np.ndarray:
    if problem.op == "sum":
        return np.asarray(library.sum(x, problem.axis))
    return np.asarray(library.var(x, problem.axis, correction=0))


def by_smelt(smelt: str, problem: Problem, x: np.ndarray) -> np.ndarray:
    node = {"name": "y", "op": f"reduce_{problem.op}", "inputs": ["x"], "axes": [problem.axis]}
    inputs = [{"name": "x", "dtype": "f32", "shape": problem.shape}]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        graph = folder / "graph.json"
        graph.write_text(
            json.dumps({"smelt": 1, "inputs": inputs, "nodes": [node], "outputs": ["y"]})
        )
        np.save(folder / "x.npy", x)
        command = [smelt, "run", str(graph), "--input", f"x={folder}/x.npy", "--output-dir", name]
        subprocess.run(command, check=True, capture_output=True)
        return np.load(folder / "y.npy")


def main(smelt: str) -> None:
    print("| worst relative error | numpy | torch | xla | smelt |\n|---|---|---|---|---|")
    for problem in PROBLEMS:
        x = np.random.default_rng(1).normal(problem.mean, 1, problem.shape).astype(np.float32)
        exact = by_library(np, problem, x.astype(np.float64))
        results = [
            by_library(np, problem, x),
            by_library(torch, problem, torch.from_numpy(x)),
            by_library(jax.numpy, problem, x),
            by_smelt(smelt, problem, x),
        ]
        errors = [f"{np.abs(result / exact - 1).max():.0e}" for result in results]
        print(f"| {problem.title} | {' | '.join(errors)} |")


if __name__ == "__main__":
    main(sys.argv[1])
