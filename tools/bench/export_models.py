"""Fetches public models from the Hugging Face hub, and exports them to ONNX as their users would.

Each NAME.onnx gets a NAME.json with the inputs that models.py runs it on. A model that is already
in the folder is kept.
"""

import argparse
import json
import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import hf_hub_download

# By a label, and then by an input's name: what to fill it with, and its shape.
Runs = dict[str, dict[str, tuple[str, list[int]]]]


class Call(torch.nn.Module):
    """A model behind a plain function of tensors, which is what the exporters take."""

    def __init__(self, model: Any, function: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.function = model.eval(), function

    def forward(self, *tensors: Any) -> Any:
        return self.function(self.model, *tensors)


def export(
    path: Path,
    module: Call,
    inputs: dict[str, Any],
    axes: dict[str, dict[int, str]],
    dynamo: bool = True,
) -> None:
    """`axes` names each input's dynamic axes. `dynamo` picks PyTorch's newer exporter."""
    options: dict[str, Any] = {"dynamic_axes": axes, "opset_version": 17}
    if dynamo:
        shapes = tuple(dict.fromkeys(axes[name], torch.export.Dim.DYNAMIC) for name in inputs)
        options = {"dynamic_shapes": (shapes,)}
    examples = tuple(inputs.values())
    torch.onnx.export(
        module.eval(), examples, path, input_names=list(inputs), dynamo=dynamo, **options
    )


def pretrained(kind: str, repository: str) -> Any:
    return getattr(transformers, kind).from_pretrained(repository, dtype=torch.float32)


def text_runs(names: Iterable[str], *shapes: list[int]) -> Runs:
    fills = {"input_ids": "tokens", "attention_mask": "mask", "token_type_ids": "zeros"}
    return {
        f"{shape[0]}x{shape[1]}": {name: (fills[name], shape) for name in names} for shape in shapes
    }


def minilm(file: str, path: Path) -> Runs:
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", file), path)
    names = ["input_ids", "attention_mask", "token_type_ids"]
    return text_runs(names, [1, 16], [1, 128], [32, 128])


def text_inputs(tokens: int, total: int) -> dict[str, Any]:
    mask = torch.ones(2, total, dtype=torch.int64)
    return {"input_ids": torch.randint(1000, 9000, (2, tokens)), "attention_mask": mask}


def encoder(kind: str, repository: str, path: Path) -> Runs:
    inputs = text_inputs(9, 9)
    inputs["attention_mask"][1, 6:] = 0
    module = Call(
        pretrained(kind, repository),
        lambda model, ids, mask: model(input_ids=ids, attention_mask=mask)[0],
    )
    export(path, module, inputs, {name: {0: "batch", 1: "tokens"} for name in inputs})
    return text_runs(inputs, [1, 32], [8, 128])


def decoder_step(model: Any, ids: Any, mask: Any, *past: Any) -> tuple[Any, ...]:
    cache = transformers.DynamicCache(config=model.config)
    for layer in range(len(past) // 2):
        cache.update(past[2 * layer], past[2 * layer + 1], layer)
    out = model(
        input_ids=ids, attention_mask=mask, past_key_values=cache, use_cache=True, logits_to_keep=1
    )
    return out.logits, *(t for each in out.past_key_values.layers for t in (each.keys, each.values))


def decoder(repository: str, path: Path) -> Runs:
    """One step with a cache of keys and values. The cache is empty for the prompt."""
    model = pretrained("AutoModelForCausalLM", repository)
    layers = model(torch.ones(1, 1, dtype=torch.int64), use_cache=True).past_key_values.layers
    _, heads, _, width = layers[0].keys.shape
    past = [f"past_{part}_{layer}" for layer in range(len(layers)) for part in ("key", "value")]
    inputs = text_inputs(3, 8) | {name: torch.randn(2, heads, 5, width) for name in past}
    inputs["attention_mask"][1, 0] = 0
    axes = {"input_ids": {0: "batch", 1: "tokens"}, "attention_mask": {0: "batch", 1: "total"}}
    axes |= {name: {0: "batch", 2: "past"} for name in past}
    export(path, Call(model, decoder_step), inputs, axes)
    return {
        label: {
            "input_ids": ("tokens", [1, tokens]),
            "attention_mask": ("ones", [1, cached + tokens]),
            **{name: ("normal", [1, heads, cached, width]) for name in past},
        }
        for label, tokens, cached in (("prompt of 128", 128, 0), ("token after 128", 1, 128))
    }


def signal(model: Any, shape: list[int], batches: list[int], path: Path, dynamo: bool) -> Runs:
    """A model of one float input, such as images or a spectrogram."""
    module = Call(model, lambda model, x: model(x)[0])
    export(path, module, {"x": torch.randn(2, *shape)}, {"x": {0: "batch"}}, dynamo)
    return {f"batch {batch}": {"x": ("normal", [batch, *shape])} for batch in batches}


def images(kind: str, repository: str, path: Path, dynamo: bool = True) -> Runs:
    return signal(pretrained(kind, repository), [3, 224, 224], [1, 8], path, dynamo)


def whisper_encoder(path: Path) -> Runs:
    model = pretrained("AutoModel", "openai/whisper-tiny").encoder
    return signal(model, [80, 3000], [1], path, dynamo=True)


MODELS: dict[str, Callable[[Path], Runs]] = {
    "minilm": partial(minilm, "onnx/model.onnx"),
    "minilm_int8": partial(minilm, "onnx/model_quantized.onnx"),
    "distilbert": partial(
        encoder,
        "AutoModelForSequenceClassification",
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    ),
    "t5_encoder": partial(encoder, "T5EncoderModel", "google-t5/t5-small"),
    "distilgpt2": partial(decoder, "distilbert/distilgpt2"),
    "dinov2": partial(images, "AutoModel", "facebook/dinov2-small"),
    "resnet50": partial(
        images, "AutoModelForImageClassification", "microsoft/resnet-50", dynamo=False
    ),
    "whisper_encoder": whisper_encoder,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(MODELS), help="by default all")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    for name in args.names:
        runs = args.folder / f"{name}.json"
        if not runs.exists():
            with torch.no_grad():
                runs.write_text(json.dumps(MODELS[name](args.folder / f"{name}.onnx")))


if __name__ == "__main__":
    main()
