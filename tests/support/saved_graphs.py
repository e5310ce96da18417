"""Graphs with their inputs, from a folder of `hunt --write` or a file of conformance cases."""

import json
import re

import numpy as np


def graphs_in(source, scratch):
    """Each one's name, file and flags for its inputs."""
    if source.is_dir():
        # The hunt also draws ops that only the compiler makes, and a file cannot name those.
        if re.search('"(scatter_(add|min|max)|shear)"', (source / "graph.json").read_text()):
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
