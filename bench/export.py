"""Exports trained models that are not in the corpus, each with both of PyTorch's exporters.

Needs torch, transformers, timm and onnxscript, and loads the weights from the Hugging Face hub by name.
FOLDER then holds the models and an index.json, so that it can serve as the corpus of the other scripts:

    python bench/export.py FOLDER
    python bench/compare.py FOLDER --corpus FOLDER
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

OPSETS = {"torchscript": 17, "dynamo": 18}


@dataclass(frozen=True)
class Architecture:
    repository: str
    # Takes the loaded model and the inputs, and gives the outputs.
    forward: Callable[..., Any]
    # The shape of each input, with names for symbolic sizes. Those that have bounds are int64.
    inputs: dict[str, list[int | str]]
    dims: list[dict[str, int]]
    bounds: dict[str, tuple[int, int]] = field(default_factory=dict)
    loader: str = "AutoModel"
    attention: str = "sdpa"


ARCHITECTURES = {
    "t5_small": Architecture(
        "google-t5/t5-small",
        lambda model, ids, mask, target: model(ids, mask, decoder_input_ids=target, use_cache=False).logits,
        {
            "input_ids": ["batch", "source"],
            "attention_mask": ["batch", "source"],
            "target_ids": ["batch", "target"],
        },
        [{"batch": 2, "source": 19, "target": 7}, {"batch": 1, "source": 37, "target": 12}],
        {"input_ids": (0, 32000), "attention_mask": (0, 1), "target_ids": (0, 32000)},
        "AutoModelForSeq2SeqLM",
        "eager",  # The dynamo exporter fails on the other.
    ),
    "detr": Architecture(
        "facebook/detr-resnet-50",
        lambda model, image: model(image).to_tuple()[:2],
        {"image": ["batch", 3, 256, 320]},
        [{"batch": 2}, {"batch": 1}],
        loader="AutoModelForObjectDetection",
    ),
    "dinov2": Architecture(
        "facebook/dinov2-small",
        lambda model, image: model(image).last_hidden_state,
        {"image": ["batch", 3, 224, 224]},
        [{"batch": 2}, {"batch": 1}],
    ),
    "wav2vec2": Architecture(
        "facebook/wav2vec2-base-960h",
        lambda model, sound: model(sound).logits,
        {"sound": ["batch", "samples"]},
        [{"batch": 2, "samples": 8000}, {"batch": 1, "samples": 16000}],
        loader="AutoModelForCTC",
    ),
    "whisper_decoder": Architecture(
        "openai/whisper-tiny",
        lambda model, ids, heard: model.decoder(ids, torch.ones_like(ids), heard, use_cache=False)[0],
        {"input_ids": ["batch", "sequence"], "heard": ["batch", 1500, 384]},
        [{"batch": 2, "sequence": 9}, {"batch": 1, "sequence": 20}],
        {"input_ids": (0, 50000)},
    ),
}


class Wrapper(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        loader = getattr(transformers, architecture.loader)
        self.model = loader.from_pretrained(
            architecture.repository, attn_implementation=architecture.attention
        )
        self.function = architecture.forward

    def forward(self, *inputs: Any) -> Any:
        return self.function(self.model, *inputs)


def example(architecture: Architecture, name: str) -> Any:
    shape = [
        architecture.dims[0][size] if isinstance(size, str) else size for size in architecture.inputs[name]
    ]
    rng = np.random.default_rng(0)
    if bounds := architecture.bounds.get(name):
        return torch.from_numpy(rng.integers(*bounds, size=shape, endpoint=True))
    return torch.from_numpy(rng.random(shape, dtype=np.float32))


def export(architecture: Architecture, exporter: str, target: Path) -> None:
    axes = {
        name: {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}
        for name, shape in architecture.inputs.items()
    }
    dynamo = {"dynamo": True, "optimize": False, "dynamic_shapes": (tuple(axes.values()),)}
    torch.onnx.export(
        Wrapper(architecture).eval(),
        tuple(example(architecture, name) for name in axes),
        target,
        input_names=list(axes),
        opset_version=OPSETS[exporter],
        external_data=False,
        **(dynamo if exporter == "dynamo" else {"dynamo": False, "dynamic_axes": axes}),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    index = {}
    for name, architecture in ARCHITECTURES.items():
        for exporter in OPSETS:
            target = folder / f"{name}_{exporter}.onnx"
            if not target.exists():
                export(architecture, exporter, target)
            index[target.stem] = {"dims": architecture.dims, "bounds": architecture.bounds, "peers": {}}
            (folder / "index.json").write_text(json.dumps(index, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
