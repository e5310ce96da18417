"""Times `smelt compile` on graphs of 1,000 and 10,000 nodes, and on small and huge tensors."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

REPEATS = 2


class Draft:
    """A graph in the making. Every number in it differs, so that no two nodes are equal."""

    def __init__(self) -> None:
        self.nodes: list[dict[str, Any]] = []
        self.outputs: list[str] = []
        self.parts: list[str] = []

    def add(self, op: str, *inputs: str | float, **attributes: object) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append({"name": name, "op": op, "inputs": inputs, **attributes})
        return name

    def number(self) -> float:
        return 1 + len(self.nodes) / 65536


def chain(draft: Draft, last: str) -> str:
    return draft.add("tanh", draft.add("add", draft.add("mul", last, draft.number()), 0.5))


def diamonds(draft: Draft, last: str) -> str:
    return draft.add("add", draft.add("tanh", last), draft.add("mul", last, draft.number()))


def fan_out(draft: Draft, last: str) -> str:
    draft.outputs.append(draft.add("mul", last, draft.number()))
    return last


def fan_out_of_sums(draft: Draft, last: str) -> str:
    draft.outputs.append(draft.add("reduce_sum", draft.add("mul", last, draft.number()), axes=[1]))
    return last


def concatenated(draft: Draft, last: str) -> str:
    draft.parts.append(draft.add("mul", "w", draft.number()))
    return last


def blocks(draft: Draft, last: str) -> str:
    weights = draft.add("softmax", draft.add("layer_norm", last, "gain", "gain"))
    return draft.add("add", last, draft.add("gelu", draft.add("matmul", weights, "w")))


Step = Callable[[Draft, str], str]


def graph(step: Step, nodes: int, rows: int | str) -> dict[str, Any]:
    draft, last = Draft(), "x"
    while len(draft.nodes) < nodes:
        last = step(draft, last)
    if draft.parts:
        last = draft.add("concat", *draft.parts)
    shapes: dict[str, list[int | str]] = {"x": [rows, 64], "w": [64, 64], "gain": [64]}
    inputs = [{"name": name, "dtype": "f32", "shape": shape} for name, shape in shapes.items()]
    return {"smelt": 1, "inputs": inputs, "nodes": draft.nodes, "outputs": draft.outputs or [last]}


def measure(smelt: str, contents: dict[str, Any]) -> tuple[float, float]:
    """The least seconds and megabytes of the whole command, reading the file included."""
    results = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.json")
        path.write_text(json.dumps(contents))
        for _ in range(REPEATS):
            start = time.perf_counter()
            process = subprocess.Popen([smelt, "compile", path], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            if status != 0:
                raise SystemExit("smelt compile failed")
            results.append((time.perf_counter() - start, usage.ru_maxrss / 1000))
    return min(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--smelt", default="build/smelt")
    smelt = parser.parse_args().smelt
    print("| graph | 1,000 nodes | 10,000 nodes | time | memory |\n|---|---|---|---|---|")
    for step in (chain, diamonds, fan_out, fan_out_of_sums, concatenated, blocks):
        small, large = (measure(smelt, graph(step, nodes, "rows")) for nodes in (1000, 10000))
        cells = [f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in (small, large)]
        cells += [f"{many / few:.1f}x" for few, many in zip(small, large, strict=True)]
        print(f"| {step.__name__} | {' | '.join(cells)} |")
    for rows in (2**10, 2**20, 2**30):
        print(
            f"100 nodes of blocks, {rows} rows: {measure(smelt, graph(blocks, 100, rows))[0]:.2f} s"
        )


if __name__ == "__main__":
    main()
