"""What the benchmarks on a GPU share: random tensors, a timer, and a copy to measure by."""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import torch

Call = Callable[[], Any]
# So long a call needs no batch to hide the wait.
SLOW_SECONDS = 0.01


class Setting(NamedTuple):
    #: Where the tensors lie, and the peers run.
    device: str
    rounds: int
    calls: int

    @property
    def stream(self) -> int | None:
        return int(torch.cuda.current_stream().cuda_stream) if self.device == "cuda" else None

    def random(self, shape: Sequence[int], dtype: Any) -> Any:
        """Floats are standard normal, integers from 0 to 99, and bools even."""
        if dtype.is_floating_point:
            return torch.randn(shape, dtype=dtype, device=self.device)
        return torch.randint(2 if dtype == torch.bool else 100, shape, device=self.device).to(dtype)

    def copy_of(self, tensors: Iterable[Any]) -> Call:
        """It reads half as many bytes as the tensors have, and writes the rest."""
        half = sum(tensor.nbytes for tensor in tensors) // 2
        source, target = torch.randn(2, half // 256 * 64, device=self.device)
        return lambda: target.copy_(source)

    def wait(self, results: Any) -> None:
        for result in results if isinstance(results, tuple) else ():
            # JAX has streams of its own.
            if hasattr(result, "block_until_ready"):
                result.block_until_ready()
        if self.device == "cuda":
            torch.cuda.synchronize()

    def seconds(self, call: Call, count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            results = call()
        self.wait(results)
        return (time.perf_counter() - start) / count

    def microseconds(self, call: Call) -> float:
        first = self.seconds(call, 1)
        return 1e6 * self.seconds(call, self.calls if first < SLOW_SECONDS else 1)

    def time_in_turns(self, calls: dict[str, Call]) -> dict[str, float]:
        """For each, the lowest of the rounds, in microseconds for a call."""
        rounds = [
            {name: self.microseconds(call) for name, call in calls.items()}
            for _ in range(self.rounds)
        ]
        return {name: min(times[name] for times in rounds) for name in calls}


# It only shows that a script works.
SIMULATED = Setting("cpu", rounds=1, calls=1)


def argument_parser(description: str, megabytes: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--megabytes", type=float, default=megabytes, help="about what each reads")
    parser.add_argument(
        "--simulated", action="store_true", help="a dry run, with the peers on the CPU"
    )
    return parser


def empty_like(tensor: Any) -> Any:
    """Row-major, whatever the tensor is."""
    return torch.empty(tensor.shape, dtype=tensor.dtype, device=tensor.device)


def agrees(got: Any, expected: Any) -> bool:
    if not expected.is_floating_point():
        # Rounding may flip a near tie.
        return bool((got != expected).float().mean() <= 1e-3)
    tolerance = 2e-2 if expected.element_size() == 2 else 1e-3
    return bool((got - expected).abs().max() <= tolerance * expected.abs().max())
