"""ResNet-18 in PyTorch, as a contestant.

Its arguments are DEVICE WEIGHTS IMAGES LOGITS, and a case is "DTYPE BATCH MEMORY_FORMAT MODE".
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from peers.timing import median_seconds

from . import resnet_weights


def resnet18(weights: dict[str, Tensor], images: Tensor, *, training: bool = False) -> Tensor:
    """The logits."""

    def layer(x: Tensor, conv: str, norm: str, stride: int) -> Tensor:
        filters = weights[f"{conv}.weight"]
        x = functional.conv2d(x, filters, stride=stride, padding=filters.shape[-1] // 2)
        mean, var = weights[f"{norm}.running_mean"], weights[f"{norm}.running_var"]
        gamma, beta = weights[f"{norm}.weight"], weights[f"{norm}.bias"]
        return functional.batch_norm(x, mean, var, gamma, beta, training)

    def block(x: Tensor, name: str, stride: int) -> Tensor:
        hidden = layer(x, f"{name}.conv1", f"{name}.bn1", stride).relu_()
        residual = layer(hidden, f"{name}.conv2", f"{name}.bn2", 1)
        if stride != 1:
            x = layer(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return residual.add_(x).relu_()

    x = functional.max_pool2d(layer(images, "conv1", "bn1", 2).relu_(), 3, stride=2, padding=1)
    for stage in (1, 2, 3, 4):
        x = block(x, f"layer{stage}.0", 1 if stage == 1 else 2)
        x = block(x, f"layer{stage}.1", 1)
    return functional.linear(x.mean((2, 3)), weights["fc.weight"], weights["fc.bias"])


def converted(name: str, tensor: Tensor, dtype: str, memory_format: str) -> Tensor:
    """As in Sinter's model, batch-norm's vectors stay in float32, which lets cuDNN take them."""
    if tensor.ndim == 4:
        return tensor.to(getattr(torch, dtype), memory_format=getattr(torch, memory_format))
    return tensor.to(getattr(torch, dtype)) if name.startswith("fc.") else tensor


def seconds_for_case(case: str, weights: dict[str, Tensor], images: Tensor, logits: Path) -> float:
    """Also saves the logits."""
    dtype, batch, memory_format, mode = case.split()
    weights = {name: converted(name, w, dtype, memory_format) for name, w in weights.items()}
    images = converted("images", images[: int(batch)].clone(), dtype, memory_format)
    forward = resnet18
    if mode == "compile":
        torch.compiler.reset()  # It would fall back to eager after too many variants.
        forward = torch.compile(resnet18, dynamic=False)

    def wait(result: Tensor) -> None:
        if result.is_cuda:
            torch.cuda.synchronize()

    with torch.inference_mode():
        np.save(logits, forward(weights, images).cpu().numpy())
        return median_seconds(lambda: forward(weights, images), wait, 0.02)


def main() -> None:
    """Answers cases until its input ends."""
    device, weights_path, images_path, logits_path = sys.argv[1:]
    torch.backends.cudnn.allow_tf32 = False  # Products do without it by default.
    arrays = resnet_weights.load(Path(weights_path))
    weights = {name: torch.tensor(array, device=device) for name, array in arrays.items()}
    images = torch.tensor(np.load(images_path), device=device)
    print(f"PyTorch {torch.__version__}", flush=True)
    for case in sys.stdin:
        print(seconds_for_case(case, weights, images, Path(logits_path)), flush=True)


if __name__ == "__main__":
    main()
