"""Times the benchmark's workloads in NumPy, at the sizes that Sinter uses on the CPU."""

import statistics
import timeit
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def chain(a: Floats, b: Floats, c: Floats) -> object:
    return np.tanh(a * b + c) * np.exp(-a) + np.sqrt(np.abs(b - c)) * 0.5


def adam(parameters: Floats, gradient: Floats, m: Floats, v: Floats) -> object:
    first = 0.9 * m + 0.1 * gradient
    second = 0.999 * v + 0.001 * gradient * gradient
    return parameters - 1e-3 * (first / 0.1) / (np.sqrt(second / 0.001) + 1e-8), first, second


def softmax(x: Floats) -> object:
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def report(work: Callable[..., object], inputs: int, shape: tuple[int, ...]) -> None:
    random = np.random.default_rng(1)
    arrays = [random.random(shape, dtype=np.float32) + 0.5 for _ in range(inputs)]
    seconds = statistics.median(timeit.repeat(lambda: work(*arrays), number=3, repeat=7)) / 3
    print(f"{work.__name__:8} {seconds * 1e6:9.0f} us")


if __name__ == "__main__":
    print("NumPy", np.__version__)
    report(chain, 3, (16 << 20,))
    report(adam, 4, (16 << 20,))
    report(softmax, 1, (4096, 4096))
