"""Exports three PyTorch models to ONNX, checks smelt against ONNX Runtime on them, and times both.

Usage: models.py SMELT [--threads N] [--keep FOLDER]
"""

import argparse
import contextlib
import io
import json
import logging
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch import nn

BATCHES = (1, 256)
ROUNDS = 5
SECONDS = 0.4
TOLERANCE = 1e-4
VOCABULARY = 30_000

Inputs = dict[str, torch.Tensor]


def classifier() -> nn.Module:
    layers: list[nn.Module] = []
    for width in (256, 512):
        layers += [nn.Linear(width, 512), nn.LayerNorm(512), nn.GELU()]
    return nn.Sequential(*layers, nn.Linear(512, 10), nn.Softmax(-1))


class Pooling(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(VOCABULARY, 384)

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        weights = mask.unsqueeze(-1).float()
        mean = (self.table(tokens) * weights).sum(1) / weights.sum(1).clamp(min=1e-9)
        return nn.functional.normalize(mean)


def encoder() -> nn.Module:
    # On its own, the older exporter would turn its optional flags into inputs.
    return nn.Sequential(
        nn.TransformerEncoderLayer(256, 4, 1024, activation="gelu", batch_first=True)
    )


def sentences(batch: int) -> Inputs:
    lengths = torch.randint(1, 65, (batch, 1))
    tokens = torch.randint(VOCABULARY, (batch, 64))
    return {"tokens": tokens, "mask": (torch.arange(64) < lengths).long()}


MODELS: dict[str, tuple[Callable[[], nn.Module], Callable[[int], Inputs]]] = {
    "classifier": (classifier, lambda batch: {"x": torch.randn(batch, 256)}),
    "pooling": (Pooling, sentences),
    "encoder": (encoder, lambda batch: {"x": torch.randn(batch, 32, 256)}),
}


def export(model: nn.Module, inputs: Inputs, dynamo: bool, path: Path) -> None:
    shapes = (
        {"dynamic_shapes": [{0: "batch"} for _ in inputs]}
        if dynamo
        else {"dynamic_axes": {name: {0: "batch"} for name in [*inputs, "y"]}}
    )
    with contextlib.redirect_stdout(io.StringIO()):
        torch.onnx.export(
            model.eval(),
            tuple(inputs.values()),
            path,
            dynamo=dynamo,
            input_names=list(inputs),
            output_names=["y"],
            **shapes,
        )


def median_microseconds(run: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < SECONDS or len(times) < 5:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def compare(smelt: str, path: Path, inputs: Inputs, threads: int) -> tuple[float, float, float]:
    """Gives the largest difference between the results, and the times of smelt and ONNX Runtime."""
    arrays = {name: tensor.numpy() for name, tensor in inputs.items()}
    np.savez(path.with_suffix(".npz"), **arrays)
    arguments = [str(path), "--inputs", str(path.with_suffix(".npz")), "--threads", str(threads)]
    subprocess.run(
        [smelt, "run", *arguments, "--output-dir", path.parent],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options)
    (expected,) = session.run(None, arrays)
    difference = float(np.abs(np.load(path.with_name("y.npy")) - expected).max())

    # With its buffers bound, little of ONNX Runtime's time is Python's.
    binding = session.io_binding()
    for name, array in arrays.items():
        binding.bind_cpu_input(name, array)
    binding.bind_ortvalue_output("y", onnxruntime.OrtValue.ortvalue_from_numpy(expected))
    ours, theirs = [], []
    for _ in range(ROUNDS):
        theirs.append(median_microseconds(lambda: session.run_with_iobinding(binding)))
        time.sleep(0.2)  # Its workers spin for a while after a run.
        report = subprocess.check_output(
            [smelt, "profile", *arguments, "--json", "--seconds", str(SECONDS)]
        )
        ours.append(json.loads(report)["run_us"]["median"])
    return difference, min(ours), min(theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("smelt")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--keep", type=Path, help="where to leave the models")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.manual_seed(0)

    print(
        "| model | exporter | batch | smelt, µs | ONNX Runtime, µs | ratio | largest difference |"
    )
    print("|---|---|---|---|---|---|---|")
    all_match = True
    with tempfile.TemporaryDirectory() as temporary:
        for name, (make_model, make_inputs) in MODELS.items():
            for exporter in ("torchscript", "dynamo"):
                path = (options.keep or Path(temporary)) / f"{name}_{exporter}.onnx"
                export(make_model(), make_inputs(3), exporter == "dynamo", path)
                for batch in BATCHES:
                    difference, ours, theirs = compare(
                        options.smelt, path, make_inputs(batch), options.threads
                    )
                    all_match &= difference <= TOLERANCE
                    figures = (
                        f"{ours:,.1f} | {theirs:,.1f} | {theirs / ours:.2f} | {difference:.0e}"
                    )
                    print(f"| {name} | {exporter} | {batch} | {figures} |", flush=True)
    sys.exit(0 if all_match else f"Some results differ by more than {TOLERANCE}.")


if __name__ == "__main__":
    main()
