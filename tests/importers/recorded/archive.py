"""Small models of a framework, with what an independent reader makes of them.

Each record_*.py writes one archive.
"""

import base64
import gzip
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)


@dataclass
class Case:
    # By name, in the order in which `import` takes them.
    files: dict
    inputs: dict
    outputs: dict
    # The program that made the outputs.
    reader: str
    # The same model, spelled another way.
    other_files: dict = field(default_factory=dict)
    # The axes of the inputs that must keep their size. The others are also tried open. None for all.
    fixed_axes: list | None = None
    first_opset: int = 11
    # What `import` needs beside the files.
    flags: list = field(default_factory=list)


def draw(*shape, low=-2.0, high=2.0):
    """On a grid, which compresses well, and is exact in every float type."""
    return (np.round(rng.uniform(low, high, shape) * 32) / 32).astype(np.float32)


def encode(item):
    if isinstance(item, bytes):
        return {"bytes": base64.b64encode(item).decode()}
    array = np.asarray(item)
    return {"dtype": array.dtype.name, "shape": array.shape, "elements": array.ravel().astype(str).tolist()}


def decode(item):
    if set(item) == {"bytes"}:
        return base64.b64decode(item["bytes"])
    if set(item) != {"dtype", "shape", "elements"}:
        return item
    elements = np.array(item["elements"], str)
    return (elements == "True" if item["dtype"] == "bool" else elements.astype(item["dtype"])).reshape(
        item["shape"]
    )


def path_of(framework):
    return Path(__file__).with_name(f"{framework}.json.gz")


def save(framework, cases):
    text = json.dumps({name: asdict(case) for name, case in cases.items()}, default=encode)
    path_of(framework).write_bytes(gzip.compress(text.encode(), mtime=0))


def load(framework):
    stored = json.loads(gzip.decompress(path_of(framework).read_bytes()), object_hook=decode)
    return {name: Case(**case) for name, case in stored.items()}
