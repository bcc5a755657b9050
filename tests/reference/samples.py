"""Input values."""

import math
import random

import numpy as np

from dtypes import COMPLEXES, FLOATS, Array, DType, is_inexact, limits, round_to

INF, NAN = math.inf, math.nan


def few(dtype: DType) -> Array:
    """The values of a dtype that matter most, to be taken in all pairs."""
    if dtype.kind == "b":
        return np.array([False, True])
    bounds = limits(dtype)
    if dtype in COMPLEXES:
        return np.array([0, 2, -1j, 0.5 - 0.25j, 0.5 + 1.5j, -1.1 + 0.3j], dtype)
    if dtype in FLOATS:
        extremes = [float(bounds.smallest_subnormal), -float(bounds.max), INF, -INF, NAN]
        return round_to([0.0, -0.0, 1, -3, 0.1, *extremes], dtype)
    own = [-1, -7, bounds.min] if dtype.kind == "i" else [7]
    return np.array([0, 1, 3, bounds.bits, bounds.max, *own], dtype)


def many(dtype: DType) -> Array:
    """`few`, with ties, the edges of domains and both sides of each branch cut."""
    more: list[complex]
    if dtype.kind == "b":
        more = []
    elif dtype in COMPLEXES:
        cuts = [complex(x, y) for x in (-2.0, 2.0) for y in (0.0, -0.0)]
        more = [*cuts[:2], cuts[3], *(complex(z.imag, z.real) for z in cuts)]
        more += [1, -1, 2**-17 - 2e-5j, 0.6 + 0.8j, 25.5 - 3j, -4 + 11.5j]
    elif dtype in FLOATS:
        more = [-1, 0.5, -0.5, 1.5, 2.5, -0.75, 0.999, 1e-4, 9.25, -20.5, 88, 1000]
        more += [float(limits(dtype).max)]
    else:
        more = [2, 100]
    return np.concatenate([few(dtype), round_to(more, dtype)])


def non_finite_complex(dtype: DType) -> Array:
    parts = [(INF, 0), (-INF, 1), (1, INF), (0, -INF), (INF, INF), (NAN, 0), (1, NAN), (INF, NAN)]
    return np.array([complex(*pair) for pair in parts], dtype)


def scattered(shape: tuple[int, ...], dtype: DType, seed: int = 0) -> Array:
    """Small values in no order, with ties. Floats are multiples of 1/4, up to 2."""
    # Unlike NumPy's generators, `random()` promises the same stream in every version.
    generator = random.Random(seed)

    def draw(low: int, high: int) -> Array:
        draws = [generator.random() for _ in range(math.prod(shape))]
        return np.array([low + int(x * (high - low + 1)) for x in draws], int).reshape(shape)

    if not is_inexact(dtype):
        low, high = {"b": (0, 1), "u": (0, 200), "i": (-100, 100)}[dtype.kind]
        return draw(low, high).astype(dtype)
    real = draw(-8, 8) / 4
    return round_to(real + 0.25j * draw(-8, 8) if dtype in COMPLEXES else real, dtype)


def counted(shape: tuple[int, ...]) -> Array:
    """1, 2, … as int32, so that each element tells where it came from."""
    return np.arange(1, math.prod(shape) + 1, dtype=np.int32).reshape(shape)
