"""What the benchmarks that run each engine in a process of its own have in common."""

import statistics
import time
from collections.abc import Callable, Iterable

# The allocator then keeps what is freed, so that no engine pays for page faults.
KEEP_MEMORY = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 33),
    "MALLOC_ARENA_MAX": "1",
}


def median_seconds(call: Callable[[], object], budget: float = 0.5) -> float:
    """Of at least three calls, over about `budget` seconds."""
    times: list[float] = []
    end = time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")


def summary(ratios: Iterable[float]) -> str:
    known = list(ratios)
    if not known:
        return "nothing was timed"
    return f"geometric mean {statistics.geometric_mean(known):.2f}, lowest {min(known):.2f}"
