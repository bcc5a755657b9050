"""A row of models.cpp in PyTorch, as a contestant that talks as that program does.

Its arguments are DEVICE ROW MODE [--small] [--float32]. The mode is compile or tuned. Tuning adds
coordinate descent, which also turns products with one row into generated kernels.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .torch_training import Step, hashed, noise
from .torch_transformer import Config, Transformer, Weights

PROMPT = GENERATED = 128


@dataclass
class Settings:
    is_tuned: bool
    is_small: bool
    dtype: Any

    def jit(self, function: Any) -> Any:
        # Other rows are compiling too, so a pool of workers would cost more than it saves.
        options = {"coordinate_descent_tuning": self.is_tuned, "compile_threads": 1}
        return torch.compile(function, dynamic=False, fullgraph=True, options=options)

    def gpt2(self) -> Config:
        if self.is_small:
            return Config(False, 12, 4, 4, 16, 256, 1001)
        return Config(False, 12, 12, 12, 64, 3072, 50257)

    def llama(self) -> Config:
        if self.is_small:
            return Config(True, 16, 8, 2, 16, 256, 1000)
        return Config(True, 16, 32, 8, 64, 8192, 128256)


@dataclass
class Row:
    step: Step
    prompt: Callable[[], None] | None = None  # Only a generation has one.


def decode(config: Config, settings: Settings) -> Row:
    model = Transformer(config, settings.dtype, 1, PROMPT + GENERATED)
    feed, position = model.feeder(settings.jit), torch.zeros(1, dtype=torch.int64)

    def prompt() -> None:
        model.feeder(lambda function: function)(slice(0, PROMPT))
        position.fill_(PROMPT)

    def step() -> Tensor:
        logits = feed(position)
        position.add_(1)
        return logits

    return Row(step, prompt)


def prefill(settings: Settings) -> Row:
    batch, length = (2, 64) if settings.is_small else (8, 1024)
    feed = Transformer(settings.gpt2(), settings.dtype, batch, length).feeder(settings.jit)
    return Row(lambda: feed(slice(0, length)))


def attention(settings: Settings) -> Row:
    weights = Weights(settings.dtype)
    shape = (2, 2, 128, 32) if settings.is_small else (4, 16, 4096, 128)
    q, k, v = (weights.uniform(shape, 2) for _ in range(3))
    return Row(
        settings.jit(lambda: functional.scaled_dot_product_attention(q, k, v, is_causal=True))
    )


def int8_matvec(settings: Settings) -> Row:
    n, weights = 512 if settings.is_small else 16384, Weights(settings.dtype)
    w = (hashed((n, n), 1000) % 255 - 127).to(torch.int8)
    scale, x = weights.uniform((n, 1), 1e-4, 2e-4), weights.uniform((n,), 1)
    return Row(settings.jit(lambda: (w.to(x.dtype) * scale) @ x))


ROWS: dict[str, Callable[[Settings], Row]] = {
    "gpt2_decode": lambda settings: decode(settings.gpt2(), settings),
    "llama_decode": lambda settings: decode(settings.llama(), settings),
    "gpt2_prefill": prefill,
    "attention": attention,
    "int8_matvec": int8_matvec,
}


def captured(step: Step) -> tuple[Step, int]:
    """The step as a CUDA graph, and its peak bytes beyond those held before it."""
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):  # Capture cannot use the default stream.
        for _ in range(3):
            torch.cuda.reset_peak_memory_stats()
            held = torch.cuda.memory_allocated()
            step()
    peak = torch.cuda.max_memory_allocated() - held
    with torch.cuda.graph(graph, stream=side):
        result = step()

    def replay() -> Tensor:
        graph.replay()
        return result

    return replay, peak


def run(row: Row, steps: int, wait: Callable[[], None]) -> tuple[float, float, Tensor]:
    """The seconds and host seconds of one among back-to-back steps, and the last result."""
    if row.prompt:
        row.prompt()
    wait()
    start = time.perf_counter()
    for _ in range(steps):
        result = row.step()
    queued = time.perf_counter()
    wait()
    return (time.perf_counter() - start) / steps, (queued - start) / steps, result


def median_cost(row: Row, wait: Callable[[], None]) -> tuple[float, float]:
    """Of three generations, or of seven batches of about 0.1 s."""
    steps = GENERATED if row.prompt else max(3, min(2000, int(0.1 / run(row, 8, wait)[0])))
    return statistics.median_low(run(row, steps, wait)[:2] for _ in range(3 if row.prompt else 7))


def main() -> None:
    """Warms the row up, and then times it for each line of its input."""
    device, name, mode, *flags = sys.argv[1:]
    torch.set_grad_enabled(False)
    dtype = torch.float32 if "--float32" in flags else torch.bfloat16
    with torch.device(device):
        original = ROWS[name](Settings(mode == "tuned", "--small" in flags, dtype))
    # A graph does not keep its tensors alive, so the original row stays.
    step, peak = captured(original.step) if device == "cuda" else (original.step, math.nan)
    row, wait = Row(step, original.prompt), torch.get_device_module(device).synchronize
    result = run(row, GENERATED if row.prompt else 10, wait)[2].double()
    with torch.device(device):
        checksum = (result * noise(result.shape, 2000)).sum().item() * math.sqrt(3 / result.numel())
    print(checksum, result.square().mean().sqrt().item(), peak, flush=True)
    for _ in sys.stdin:
        print(*median_cost(row, wait), flush=True)


if __name__ == "__main__":
    main()
