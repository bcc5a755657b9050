"""The inputs of each workload, at the sizes of bench/workloads.cpp and bench/pipelines.cpp."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

MEBI = 1 << 20

# Long inputs repeat, so that they are quick to make. A prime keeps their rows distinct.
PERIOD = 1_000_003


@dataclass(frozen=True)
class Input:
    """Numbers that are uniform in [low, low + width)."""

    shape: tuple[int, ...]
    dtype: str = "float32"
    low: float = 0.5
    width: float = 1

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    def period(self, seed: int) -> NDArray[Any]:
        """The elements up to where they repeat, with no more bits than the dtype holds."""
        levels = 1 << {"bfloat16": 7, "float16": 10}.get(self.dtype, 23)
        steps = np.random.default_rng(seed).integers(levels, size=min(self.size, PERIOD))
        values = self.low + self.width / levels * steps
        if "float" not in self.dtype:
            values = np.floor(values)
        return values.astype("float32" if self.dtype == "bfloat16" else self.dtype)


@dataclass(frozen=True)
class Workload:
    """A row of the scoreboard. Its name is also that of its method in `Formulas`."""

    name: str
    inputs: list[Input]
    tolerance: float = 1e-4  # On the norm of the error over the norm of the reference.
    checked_inputs: list[Input] | None = None  # For when the timed ones would hide a fault.
    sizes: tuple[int, ...] = ()  # Arguments that come before the inputs.


def _linear_gelu(rows: int) -> Workload:
    x, w, b = (Input(shape, "bfloat16") for shape in [(rows, 1024), (1024, 4096), (4096,)])
    # The usual weights give products near 1024, where GELU does nothing and the bias rounds away.
    return Workload("linear_gelu", [x, w, b], 2e-2, [x, replace(w, low=-0.0625, width=0.125), b])


def _sized(device: str, on_gpu: int, on_cpu: int) -> int:
    return on_gpu if device == "cuda" else on_cpu


def pipelines(device: str) -> dict[str, Workload]:
    """The workloads that are raced beside the scoreboard's, and are left out of its mean."""
    sized = partial(_sized, device)
    scores = Input((sized(16, 2), 12, 777, 777), "float16", low=-16, width=32)
    mask = Input((scores.shape[0], 1, 777, 777), "bool", low=0, width=4)
    rows = sized(50000, 5000)
    images = Input((sized(1000, 100), 227, 227, 3), "uint8", low=0, width=256)
    table = Input((sized(MEBI, MEBI // 8), 100))
    listed = [
        Workload("heat_3d", [Input((sized(321, 65), 333, 345), "float64")], 1e-12),
        Workload("masked_scores", [scores, mask], 2e-3),
        Workload(
            "layer_norm_grad", [Input((rows, 1280))] * 2 + [Input((1280,))] + [Input((rows, 1))] * 2
        ),
        Workload("permute_cast", [images], 1e-7),
        Workload("quantize", [Input((sized(30011, 3001), 5120), "bfloat16", -1, 2)], 5e-3),
        Workload("embedding_bag", [table, Input((rows, 20), "int32", 0, table.shape[0])]),
    ]
    return {workload.name: workload for workload in listed}


def scoreboard(device: str) -> dict[str, Workload]:
    """The workloads that go into the mean."""
    sized = partial(_sized, device)
    large = Input((sized(64 * MEBI, 16 * MEBI),))
    square = Input((sized(8192, 4096),) * 2)
    tall = Input((sized(262144, 65536), 256))
    activations = Input((sized(32768, 4096), 4096), "bfloat16")
    logits = Input((sized(4096, 256), 50257))
    labels = Input(logits.shape[:1], "int64", low=0, width=logits.shape[1])
    images = Input((sized(256, 64), 64, 56, 56))
    radius = Input((1,), low=1, width=0)
    listed = [
        Workload("chain", [large] * 3),
        Workload("black_scholes", [large] * 3),
        Workload("adam", [large] * 4),
        Workload("transpose_add", [square] * 2),
        Workload("jacobi", [square]),
        Workload("softmax", [Input((sized(16384, 4096), 4096))]),
        Workload("softmax_short", [Input((sized(4 * MEBI, MEBI), 10))]),
        Workload("softmax_long", [Input((sized(1024, 128), 131072))]),
        Workload("add_layer_norm", [activations] * 2 + [Input((4096,), "bfloat16")] * 2, 2e-2),
        Workload("cross_entropy", [logits, labels], 1e-5),
        Workload("standardize", [tall]),
        Workload("stats", [Input((sized(128 * MEBI, 16 * MEBI),))], 1e-3),
        Workload("scan", [large]),
        Workload("paths", [tall]),
        Workload("monte_carlo", [radius], 2e-3, sizes=(sized(128 * MEBI, 16 * MEBI),)),
        Workload("sort", [large], 1e-7),
        Workload("kmeans_assign", [Input((sized(MEBI, 16384), 16)), Input((64, 16))]),
        Workload("nbody", [Input((sized(16384, 2048), 3))]),
        Workload("bn_add_relu", [images] * 2 + [Input((64,))] * 2),
        _linear_gelu(sized(16384, 256)),
        Workload("small_gemm", [Input((sized(MEBI // 2, MEBI // 16), 8, 8), "float64")] * 2, 1e-12),
        Workload("adam_many", [Input((4096 * (1 + i % 4),)) for i in range(64) for _ in range(4)]),
        Workload("tiny", [Input((1024,))] * 3),
    ]
    return {workload.name: workload for workload in listed}


def workloads(device: str) -> dict[str, Workload]:
    """The scoreboard's workloads and then the pipelines, at the size for "cuda" or "cpu"."""
    return scoreboard(device) | pipelines(device)
