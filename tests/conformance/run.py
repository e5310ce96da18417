#!/usr/bin/env python3
"""Runs cases through the command line. Usage: run.py SMELT [FILE.jsonl ...] [-- FLAGS of smelt run]

A case is one line of JSON. It has a `graph` or its raw `text`, and `inputs`. It also has `expect`,
the outputs within `rtol` and `atol`, or `error`, the words that the message must hold.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RTOL = {"f16": 2e-3, "bf16": 1.6e-2, "f32": 1e-5, "c64": 1e-5, "f64": 1e-12, "c128": 1e-12}


def flat(value):
    if isinstance(value, dict):
        value = [value["re"], value["im"]]
    return [x for item in value for x in flat(item)] if isinstance(value, list) else [value]


def mismatch(got, want, case):
    if (got["dtype"], got["shape"]) != (want["dtype"], want["shape"]):
        return f"is {got['dtype']}{got['shape']}, not {want['dtype']}{want['shape']}"
    actual, wanted = flat(got["value"]), flat(want["value"])
    if len(actual) != len(wanted):
        return f"has {len(actual)} values, not {len(wanted)}"
    for index, (a, b) in enumerate(zip(actual, wanted, strict=True)):
        if want["dtype"] in RTOL:
            a, b, rtol = float(a), float(b), case.get("rtol", RTOL[want["dtype"]])
            same = math.isclose(a, b, rel_tol=rtol, abs_tol=case.get("atol", rtol)) or (
                a != a and b != b
            )
        else:
            same = a == b
        if not same:
            return f"[{index}] is {a}, not {b}"
    return None


def failure(smelt, case, flags):
    with tempfile.TemporaryDirectory() as folder:
        graph, inputs = Path(folder, "g.json"), Path(folder, "i.json")
        graph.write_bytes(
            case["text"].encode() if "text" in case else json.dumps(case["graph"]).encode()
        )
        inputs.write_text(json.dumps(case.get("inputs", {})))
        try:
            done = subprocess.run(
                [smelt, "run", graph, "--inputs", inputs, "--json", *flags],
                capture_output=True,
                text=True,
                timeout=120,
            )
        except subprocess.TimeoutExpired:
            return "no answer in 120 s"
    message = done.stderr.replace(folder, "")
    if done.returncode != ("error" in case):
        return f"exit status {done.returncode}: {message[:200]!r}"
    if "error" in case:
        missing = [word for word in case["error"] if word.lower() not in message.lower()]
        return f"the message lacks {missing}: {message[:200]!r}" if missing else None
    outputs = json.loads(done.stdout)
    for name, want in case["expect"].items():
        if problem := mismatch(outputs[name], want, case) if name in outputs else "is missing":
            return f"{name} {problem}"
    return None


def main():
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    (smelt, *files), flags = words[:split], words[split + 1 :]
    cases = [
        json.loads(line)
        for file in files or sorted(Path(__file__).parent.glob("*.jsonl"))
        for line in Path(file).read_text().splitlines()
    ]
    failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        problems = pool.map(lambda case: failure(smelt, case, flags), cases)
    for case, problem in zip(cases, problems, strict=True):
        if problem:
            failed += 1
            print(f"{case['name']}: {problem}")
    print(f"{len(cases) - failed} passed, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
