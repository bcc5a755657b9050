#!/usr/bin/env python3
"""Writes tests/io/data: files that NumPy saved, and what NumPy prints for many arrays."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
# The values repeat until they fill the shape, which keeps the large cases short.
Case = tuple[Array, Shape]

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
REALS = ["float16", ml_dtypes.bfloat16.__name__, "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
NAN, INF = float("nan"), float("inf")

REAL_ROWS = [
    [0.0, -0.0],
    [1.0, -2.5, 100.0],
    [0.1, 1 / 3, 2 / 3],
    [0.123456789, 0.999999999],
    [1.0, 1000.0],
    [0.5, 500.5],
    [1e-4, 2e-4],
    [9e-5, 1.5e-5],
    [999999.0, 1e5],
    [1e6, 1e5],
    [99999999.0],
    [1e8, 1.25e8],
    [1e-100, 1.0],
    [5e-324, 1.7976931348623157e308],
    [NAN, INF],
    [NAN, -INF, 1.0],
    [-NAN, 0.125, -12.0],
    [INF, 1e-7, NAN],
]
LONE_REALS = [0.0, -0.0, 1.0, 0.1, 1 / 3, 2**-6, 1e-4, 999.0, 1e3, 1e6, 1e15, 1e16, NAN, -INF]
COMPLEX_ROWS = [
    [1 + 2j, -0.5 - 0.25j],
    [1e-7 + 1j, 1 + 1e9j],
    [complex(NAN, 1), complex(1, NAN)],
    [complex(-INF, INF), 1.5 + 2.25j],
]
LONE_COMPLEXES = [0j, 1j, complex(-0.0, -0.0), 0.1 - 2j, 1e20 + 1e-7j, complex(NAN, NAN)]
LAYOUTS: list[Shape] = [
    (0,),
    (2, 0, 3),
    (1, 1),
    (40,),
    (2, 30),
    (2, 2, 3),
    (2, 1, 2, 20),
    (1,) * 11 + (30,),
    (1001,),
    (6, 200),
    (200, 7),
    (7, 2, 100),
]


def print_cases() -> Iterator[Case]:
    for shape in [(), (1,), (2,)]:
        yield np.array([True, False]), shape
    for name in INTEGERS:
        limits = np.iinfo(np.dtype(name))
        yield np.array([limits.min, 7, limits.max], name), (3,)
        yield np.array([limits.max], name), ()
    for name in REALS:
        yield from ((np.array(row).astype(name), (len(row),)) for row in REAL_ROWS)
        yield from ((np.array([value]).astype(name), ()) for value in LONE_REALS)
    for name in COMPLEXES:
        yield from ((np.array(row, name), (len(row),)) for row in COMPLEX_ROWS)
        yield from ((np.array([value], name), ()) for value in LONE_COMPLEXES)
    for shape in LAYOUTS:
        yield np.arange(-5, 6, dtype="int8"), shape
        yield np.array([0.5, 1.125, 10], "float16"), shape
    yield np.arange(7, dtype="int8"), (1000,)
    yield np.array([1 / 3 + 1e-9j]), (2000,)
    # Hidden elements have no say in the widths.
    yield np.array([1, 2, 3, -100, 4, 5, 6], "int8"), (1001,)


def random_print_cases(count: int) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for _ in range(count):
        name = str(rng.choice(REALS + COMPLEXES))
        shape = tuple(int(extent) for extent in rng.integers(1, 5, rng.integers(0, 3)))
        parts = np.round(rng.normal(size=(2, 4)), rng.integers(0, 12))
        parts *= 10.0 ** rng.integers(-7, 9)
        parts[rng.random(parts.shape) < 0.03] = rng.choice([NAN, INF, -INF])
        values = parts[0] + 1j * parts[1] if name in COMPLEXES else parts[0]
        yield values.astype(name), shape


def describe(values: Array, shape: Shape) -> str:
    words = [values.dtype.name, values.tobytes().hex(), *map(str, shape)]
    return f"# {' '.join(words)}\n{np.resize(values, shape)!s}\n"


def npy_files() -> Iterator[tuple[str, Array, tuple[int, int]]]:
    counting = np.arange(6).reshape(2, 3)
    for name in ["bool", *INTEGERS, *REALS]:
        yield name, counting.astype(name), (1, 0)
    for name in COMPLEXES:
        yield name, (counting + 10j).astype(name), (1, 0)
    yield "big_endian_int16", counting.astype(">i2"), (1, 0)
    yield "big_endian_float64", counting.astype(">f8"), (1, 0)
    yield "big_endian_complex64", (counting + 10j).astype(">c8"), (1, 0)
    yield "version_2", counting, (2, 0)
    yield "version_3", counting, (3, 0)
    yield "fortran", np.asfortranarray(np.arange(24, dtype="int16").reshape(2, 3, 4)), (1, 0)
    yield "three_by_two", counting.reshape(3, 2), (1, 0)
    yield "zero_d", np.array(2.5), (1, 0)
    yield "empty", np.zeros(0), (1, 0)
    yield "rank_12", np.zeros((1,) * 12), (1, 0)
    yield "rank_13", np.zeros((1,) * 13), (1, 0)
    yield "strings", np.array(["ab"]), (1, 0)
    yield "structured", np.zeros(1, [("x", "f4")]), (1, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random", type=int, default=60, help="how many random arrays to print")
    count = parser.parse_args().random

    folder = Path(__file__).parent / "data"
    folder.mkdir(exist_ok=True)
    with np.errstate(all="ignore"):
        cases = [*print_cases(), *random_print_cases(count)]
    (folder / "printed.txt").write_text("".join(describe(*case) for case in cases))
    for name, array, version in npy_files():
        with (folder / f"{name}.npy").open("wb") as file:
            np.lib.format.write_array(file, array, version)


if __name__ == "__main__":
    main()
