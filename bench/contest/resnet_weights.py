"""Random weights for ResNet-18, and as much of the safetensors format as they need."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, NDArray[np.float32]]


def random_weights() -> Weights:
    """Always the same, and scaled so that every layer's activations are of the order of 1."""
    random = np.random.default_rng(1)
    weights: Weights = {}

    def add_normal(name: str, deviation: float, *shape: int) -> None:
        weights[name] = random.standard_normal(shape, np.float32) * np.float32(deviation)

    def add_layer(conv: str, norm: str, inputs: int, outputs: int, width: int) -> None:
        add_normal(f"{conv}.weight", (inputs / 2) ** -0.5 / width, outputs, inputs, width, width)
        add_normal(f"{norm}.bias", 0.1, outputs)
        add_normal(f"{norm}.running_mean", 0.1, outputs)
        weights[f"{norm}.weight"] = random.uniform(0.5, 1, outputs).astype(np.float32)
        weights[f"{norm}.running_var"] = random.uniform(0.5, 1.5, outputs).astype(np.float32)

    add_layer("conv1", "bn1", 3, 64, 7)
    inputs = 64
    for stage, outputs in enumerate((64, 128, 256, 512), 1):
        for block in (f"layer{stage}.0", f"layer{stage}.1"):
            add_layer(f"{block}.conv1", f"{block}.bn1", inputs, outputs, 3)
            add_layer(f"{block}.conv2", f"{block}.bn2", outputs, outputs, 3)
            if inputs != outputs:
                add_layer(f"{block}.downsample.0", f"{block}.downsample.1", inputs, outputs, 1)
            inputs = outputs
    add_normal("fc.weight", inputs**-0.5, 1000, inputs)
    add_normal("fc.bias", 0.1, 1000)
    return weights


def save(path: Path, weights: Weights) -> None:
    """Writes the length of a JSON header, the header, and then the elements."""
    entries, start = {}, 0
    for name, array in weights.items():
        span = [start, start + array.nbytes]
        entries[name] = {"dtype": "F32", "shape": array.shape, "data_offsets": span}
        start += array.nbytes
    header = json.dumps(entries).encode()
    elements = (array.tobytes() for array in weights.values())
    path.write_bytes(b"".join([len(header).to_bytes(8, "little"), header, *elements]))


def load(path: Path) -> Weights:
    """The float32 tensors of a file."""
    with path.open("rb") as file:
        entries = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = np.fromfile(file, np.uint8)
    return {
        name: data[slice(*entry["data_offsets"])].view(np.float32).reshape(entry["shape"])
        for name, entry in entries.items()
        if entry.get("dtype") == "F32"
    }
