"""The cases of training.cpp in PyTorch, as a contestant.

Its arguments are DEVICE WEIGHTS, and a case is "NAME MODE". The mode is eager, compile, or graph,
which is compiled with tuning and replayed as a CUDA graph.
"""

import gc
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from peers.timing import median_seconds

from . import resnet_weights
from .torch_resnet import converted, resnet18

Step = Callable[[], Tensor]


def hashed(shape: tuple[int, ...], seed: int) -> Tensor:
    h = (torch.arange(math.prod(shape)) + seed * 2654435761) & 0xFFFFFFFF
    for _ in range(2):
        h = ((h ^ (h >> 16)) * 73244475) & 0xFFFFFFFF
    return ((h ^ (h >> 16)) >> 8).reshape(shape)


def noise(shape: tuple[int, ...], seed: int, dtype: Any = torch.float32) -> Tensor:
    return (hashed(shape, seed).float() / (1 << 23) - 1).to(dtype)


def compiled(function: Any, mode: str, *, may_tune: bool = True) -> Any:
    if mode == "eager":
        return function
    options = {"coordinate_descent_tuning": may_tune and mode == "graph"}
    return torch.compile(function, dynamic=False, options=options)


def descent(loss_of: Step, optimiser: Any) -> Step:
    def step() -> Tensor:
        optimiser.zero_grad()
        loss = loss_of()
        loss.backward()
        optimiser.step()
        return loss.detach()

    return step


def mlp_step(mode: str) -> Step:
    p = []
    for i, (out, n) in enumerate(((1024, 784), (1024, 1024), (10, 1024))):
        p += [noise((out, n), 2 * i + 1) * math.sqrt(3 / n), 0.1 * noise((out,), 2 * i + 2)]
    p = [t.requires_grad_() for t in p]
    x, labels = noise((256, 784), 1000), hashed((256,), 1001) % 10

    def loss_of() -> Tensor:
        hidden = functional.linear(functional.linear(x, *p[:2]).relu(), *p[2:4]).relu()
        return functional.cross_entropy(functional.linear(hidden, *p[4:]), labels)

    adam = torch.optim.Adam(p, 1e-4, fused=True, capturable=mode == "graph")
    return descent(compiled(loss_of, mode), adam)


def layer_norm(mode: str, dtype: Any) -> Step:
    shape = (16384, 4096)
    p = [
        noise(s, i + 1, dtype).requires_grad_() for i, s in enumerate((shape, shape[1:], shape[1:]))
    ]
    dy = noise(shape, 4, dtype)

    def normalised(x: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
        return functional.layer_norm(x, shape[1:], gamma, beta)

    forward = compiled(normalised, mode)
    return lambda: torch.autograd.grad(forward(*p), p, dy)[0]


def cross_entropy(mode: str, classes: int, dtype: Any) -> Step:
    rows = 2**27 // classes
    logits, labels = noise((rows, classes), 1, dtype).requires_grad_(), hashed((rows,), 2) % classes
    loss_of = compiled(lambda x: functional.cross_entropy(x, labels), mode)
    return lambda: torch.autograd.grad(loss_of(logits), logits)[0]


def resnet_step(mode: str, path: Path) -> Step:
    weights = {
        name: converted(name, torch.tensor(array), "float32", "channels_last").requires_grad_(
            "running_" not in name
        )
        for name, array in resnet_weights.load(path).items()
    }
    images, labels = (
        noise((64, 224, 224, 3), 1, torch.float16).permute(0, 3, 1, 2),
        hashed((64,), 2) % 1000,
    )

    def loss_of() -> Tensor:
        halves = {
            name: converted(name, w, "float16", "channels_last") for name, w in weights.items()
        }
        return functional.cross_entropy(resnet18(halves, images, training=True).float(), labels)

    parameters = [w for w in weights.values() if w.requires_grad]
    forward = compiled(loss_of, mode, may_tune=False)  # Tuning would take many minutes.
    return descent(forward, torch.optim.SGD(parameters, 0.01, 0.9, fused=True))


def step_named(name: str, mode: str, weights: Path) -> Step:
    dtype = torch.bfloat16 if name.endswith("_bf16") else torch.float32
    if name.startswith("layer_norm"):
        return layer_norm(mode, dtype)
    if name.startswith("cross_entropy"):
        return cross_entropy(mode, 32768 if "wide" in name else 1024, dtype)
    return mlp_step(mode) if name == "mlp_step" else resnet_step(mode, weights)


def measure(name: str, mode: str, weights: Path, stream: Any) -> str:
    """The seconds of a step, the peak bytes, and the checksum of the third step."""
    torch.compiler.reset()
    gc.collect()
    with torch.cuda.stream(stream):
        step: Callable[[], Any] = step_named(name, mode, weights)
        step()
        torch.cuda.reset_peak_memory_stats()
        step()
        peak = torch.cuda.max_memory_allocated()
        checksum = step().double().abs().sum().item()
        if mode == "graph":
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=stream):
                step()
        timed = graph.replay if mode == "graph" else step
        return f"{median_seconds(timed, lambda _: stream.synchronize(), 0.05)} {peak} {checksum}"


def main() -> None:
    """Answers cases until its input ends."""
    device, weights = sys.argv[1:]
    torch.set_default_device(device)
    torch.backends.cudnn.benchmark = True
    print(f"PyTorch {torch.__version__}", flush=True)
    stream = torch.cuda.Stream()  # Capture cannot use the default one.
    for case in sys.stdin:
        name, mode = case.split()
        print(measure(name, mode, Path(weights), stream), flush=True)


if __name__ == "__main__":
    main()
