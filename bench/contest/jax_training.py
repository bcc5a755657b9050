"""The gradients of training.cpp in JAX, as a contestant. A case is "NAME jit"."""

import math
import os
import sys
from collections.abc import Callable
from typing import Any

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
from jax import numpy as jnp

from peers.timing import median_seconds


def hashed(shape: tuple[int, ...], seed: int) -> Any:
    h = jnp.arange(math.prod(shape), dtype=jnp.uint32) + jnp.uint32(seed * 2654435761 & 0xFFFFFFFF)
    for _ in range(2):
        h = (h ^ (h >> 16)) * 73244475
    return ((h ^ (h >> 16)) >> 8).reshape(shape)


def noise(shape: tuple[int, ...], seed: int, dtype: Any) -> Any:
    return (hashed(shape, seed).astype(jnp.float32) / (1 << 23) - 1).astype(dtype)


def layer_norm(x: Any, gamma: Any, beta: Any) -> Any:
    return (jax.nn.standardize(x.astype(jnp.float32), epsilon=1e-5) * gamma + beta).astype(x.dtype)


def both_ways(x: Any, gamma: Any, beta: Any, dy: Any) -> Any:
    y, backward = jax.vjp(layer_norm, x, gamma, beta)
    return *backward(dy), y


def cross_entropy(logits: Any, labels: Any) -> Any:
    wide = logits.astype(jnp.float32)
    return jnp.mean(jax.nn.logsumexp(wide, 1) - jnp.take_along_axis(wide, labels[:, None], 1)[:, 0])


def step_named(name: str) -> Callable[[], Any]:
    dtype = jnp.bfloat16 if name.endswith("_bf16") else jnp.float32
    if name.startswith("layer_norm"):
        shape = (16384, 4096)
        inputs = [
            noise(s, i + 1, dtype) for i, s in enumerate((shape, shape[1:], shape[1:], shape))
        ]
        f = jax.jit(both_ways)
    else:
        classes = 32768 if "wide" in name else 1024
        rows = 2**27 // classes
        inputs = [noise((rows, classes), 1, dtype), hashed((rows,), 2) % classes]
        f = jax.jit(lambda x, labels: jax.value_and_grad(cross_entropy)(x, labels)[::-1])
    return lambda: f(*inputs)


def main() -> None:
    """Answers cases until its input ends. It does not know its peak memory."""
    print(f"JAX {jax.__version__}", flush=True)
    for case in sys.stdin:
        step = step_named(case.split()[0])
        checksum = jnp.abs(step()[0]).astype(jnp.float32).sum()
        print(median_seconds(step, jax.block_until_ready, 0.05), "nan", checksum, flush=True)


if __name__ == "__main__":
    main()
