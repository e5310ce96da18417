"""Times a workload called from Python, in smelt and in each peer.

Usage: python_call.py workloads/NAME.json
"""

import statistics
import sys
import timeit
import warnings
from collections.abc import Callable

import memory_bound
import peers
import smelt

ROUNDS = 15
CALLS = 500


def main() -> None:
    warnings.simplefilter("ignore")
    graph, dims = peers.load(sys.argv[1])
    program = smelt.load(sys.argv[1], threads=1)
    inputs = list(peers.random_inputs(graph, dims).values())
    calls: dict[str, Callable[[], object]] = {"smelt": lambda: program(*inputs)}
    # Inductor needs a process of its own.
    for name in sorted(set(memory_bound.PEERS) - {"inductor"}):
        calls[name] = memory_bound.prepare(name, graph, dims, 1)
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            times[name].append(timeit.timeit(call, number=CALLS) / CALLS * 1e6)
    medians = {name: statistics.median(rounds) for name, rounds in times.items()}
    for name, median in medians.items():
        print(f"{name}: {median:.1f} µs, {median / medians['smelt']:.1f} times smelt's")


if __name__ == "__main__":
    main()
