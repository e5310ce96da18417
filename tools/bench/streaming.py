"""Times `run --stream` beside only reading its files, and `smelt.dask` beside `dask.array`."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import smelt.dask
from distributed import Client, LocalCluster, wait

GRAPH = Path(__file__).parents[2] / "docs" / "examples" / "describe.json"
COLUMNS = 12
SHARDS = 16
ROUNDS = 3
# A new process has its parent's peak memory as its own, so a small one stands between.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def compare(
    title: str, contenders: dict[str, Callable[[], object]], reset: Callable[[], object]
) -> None:
    """Prints the least seconds of each, over rounds in which they take turns."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, contender in contenders.items():
            reset()
            start = time.perf_counter()
            contender()
            seconds[name].append(time.perf_counter() - start)
    print(f"{title}:", ", ".join(f"{name} {min(times):.2f} s" for name, times in seconds.items()))


def evict(paths: list[Path]) -> None:
    for path in paths:
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def time_files(program: str, gibibytes: float) -> None:
    rows = int(gibibytes * 2**30 / SHARDS / COLUMNS / 4)
    shard = np.random.default_rng(0).standard_normal((rows, COLUMNS), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{i}.npy") for i in range(SHARDS)]
        for path in paths:
            np.save(path, shard)
        command = [program, "run", str(GRAPH), "--stream", "rows", "--input", f"x={folder}/*.npy"]
        contenders: dict[str, Callable[[], object]] = {
            "cat": lambda: subprocess.run(["cat", *paths], stdout=subprocess.DEVNULL, check=True),
            "smelt": lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True),
        }
        compare("from the disk", contenders, lambda: evict(paths))
        compare("from the page cache", contenders, lambda: None)
        peak = subprocess.check_output([sys.executable, "-S", "-c", PEAK, *command], text=True)
        print(f"peak resident memory: {peak.strip()} MiB")


def time_cluster(rows: int, block: int) -> None:
    with LocalCluster(threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster):
        x = da.random.standard_normal((rows, COLUMNS), chunks=(block, COLUMNS))
        x = x.astype(np.float32).persist()
        wait(x)
        contenders: dict[str, Callable[[], object]] = {
            "dask.array": lambda: dask.compute(
                x.min(0), x.max(0), x.mean(0), x.var(0), x.argmax(0)
            ),
            "smelt.dask": lambda: dask.compute(smelt.dask.run(GRAPH, "rows", {"x": x})),
        }
        compare(f"{rows:,} rows in blocks of {block:,}", contenders, lambda: None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--smelt", default="build/smelt")
    parser.add_argument("--gibibytes", type=float, default=4)
    parser.add_argument("--rows", type=int, default=24_000_000)
    parser.add_argument("--block", type=int, default=1_000_000)
    arguments = parser.parse_args()
    if arguments.gibibytes > 0:
        time_files(arguments.smelt, arguments.gibibytes)
    if arguments.rows > 0:
        time_cluster(arguments.rows, arguments.block)


if __name__ == "__main__":
    main()
