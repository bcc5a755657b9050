#!/usr/bin/env python3
"""Writes tests/io/data: files that NumPy and safetensors saved, and what NumPy prints."""

import argparse
import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import ml_dtypes
import numpy as np
import safetensors.numpy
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


def describe(values: Array, shape: Shape, show: Callable[[Array], str] = str) -> str:
    words = [values.dtype.name, values.tobytes().hex(), *map(str, shape)]
    return f"# {' '.join(words)}\n{show(np.resize(values, shape))}\n"


# Each is a precision, a threshold, edge items, a line width, whether to suppress, and a format.
Options = tuple[int, int, int, int, bool, str]


def option_cases(count: int) -> Iterator[tuple[Options, Case]]:
    for precision in (0, 3, 17):
        for suppress in (False, True):
            for row in [*REAL_ROWS, [0.5, 1.5, 2.5, 9.5], [0.0004, 0.0006, 0.9996, -1e-9]]:
                yield (precision, 1000, 3, 75, suppress, ""), (np.array(row), (len(row),))
    shapes: list[Shape] = [(), (5,), (12,), (3, 4), (3, 2, 5)]
    for threshold, edge_items, width in [(0, 1, 75), (11, 2, 20), (12, 2, 1), (0, 100, 200)]:
        for shape in shapes:
            yield (2, threshold, edge_items, width, False, ""), (np.arange(-2, 3) / 3, shape)
    for name in ("bool", "int8", "uint64", "float16", "float32", "float64", "complex128"):
        for form in ("{:.2f}", "<{:+.1e}>"):
            for shape in [(), (2, 12)]:
                yield (8, 20, 3, 40, False, form), (np.array([1.5, 0, 100.25]).astype(name), shape)
    rng = np.random.default_rng(1)
    for case in random_print_cases(count):
        yield (
            (int(rng.integers(0, 13)), 8, 1, int(rng.integers(10, 90)), rng.random() < 0.5, ""),
            case,
        )


def describe_with(options: Options, case: Case) -> str:
    precision, threshold, edge_items, width, suppress, form = options
    formatter: Any = {"all": lambda x: form.format(x.item())} if form else None
    values, shape = case
    # ml_dtypes would pass over the options, so a bfloat16 shows as its float32 does.
    widens = values.dtype == ml_dtypes.bfloat16 and shape and (precision != 8 or suppress)
    # `str` alone would pass over the formatter of a 0-d array.
    show: Callable[[Array], str] = np.array2string if form else str
    with np.printoptions(precision, threshold, edge_items, width, suppress, formatter=formatter):
        text = describe(*case, lambda a: show(a.astype("float32") if widens else a))
    return text.replace(
        "\n",
        f" | {precision} {threshold} {edge_items} {width} {suppress:d} {form}".rstrip() + "\n",
        1,
    )


def every_dtype() -> dict[str, Array]:
    counting = np.arange(6).reshape(2, 3)
    reals = {name: counting.astype(name) for name in ["bool", *INTEGERS, *REALS]}
    return reals | {name: (counting + 10j).astype(name) for name in COMPLEXES}


def npy_files() -> Iterator[tuple[str, Array, tuple[int, int]]]:
    counting = np.arange(6).reshape(2, 3)
    for name, array in every_dtype().items():
        yield name, array, (1, 0)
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


def odd_names() -> dict[str, Array]:
    names = [
        "",
        "../up",
        "/root",
        "a.npy",
        "a/b",
        "a\\b",
        'it\'s "so"',
        "line\n\x01",
        "größe 重み 🔥",
    ]
    return {name: np.array(number) for number, name in enumerate(names)}


def odd_shapes() -> dict[str, Array]:
    return {"empty": np.zeros((2, 0)), "rank_12": np.zeros((1,) * 12), "zero_d": np.array(2.5)}


class Pipe(io.BytesIO):
    """A file that cannot go back, so that a member's sizes must follow its data."""

    def seek(self, offset: int, whence: int = 0, /) -> int:
        raise io.UnsupportedOperation


def savez(arrays: dict[str, Any], save: Callable[..., None] = np.savez) -> bytes:
    file = io.BytesIO()
    save(file, **dict(sorted(arrays.items())))
    return file.getvalue()


def streamed_zip(members: list[tuple[str, int]], comment: bytes = b"") -> bytes:
    """Each member has a name and a compression method, and the same int64 array."""
    contents, file = io.BytesIO(), Pipe()
    np.save(contents, every_dtype()["int64"])
    with zipfile.ZipFile(file, "w") as archive, warnings.catch_warnings(action="ignore"):
        archive.comment = comment
        for name, method in members:
            archive.writestr(zipfile.ZipInfo(name), contents.getvalue(), method)
    return file.getvalue()


def with_macos_members(npz: bytes) -> bytes:
    file = io.BytesIO(npz)
    with zipfile.ZipFile(file, "a") as archive:
        for name in ("__MACOSX/._a.npy", "._b.npy"):
            archive.writestr(zipfile.ZipInfo(name), b"\0\5\x16\7\0\2\0\0Mac OS X        ")
    return file.getvalue()


def npz_files() -> Iterator[tuple[str, bytes]]:
    dtypes = every_dtype()
    pair = {"a": dtypes["int8"], "b": dtypes["int16"]}
    yield "every_dtype", savez(dtypes)
    yield "every_dtype_deflated", savez(dtypes, np.savez_compressed)
    yield "odd_names", savez(odd_names())
    yield "odd_shapes", savez(odd_shapes())
    yield "nothing", savez({})
    yield "pair", savez(pair)
    yield "pair_deflated", savez(pair, np.savez_compressed)
    with mock.patch("zipfile.ZIP64_LIMIT", 0):  # Every size and offset then counts as huge.
        zip64 = savez(pair, np.savez_compressed)
    yield "pair_zip64", zip64
    fortran, big_endian = np.asfortranarray(dtypes["int16"]), dtypes["complex64"].astype(">c8")
    yield "other_orders", savez({"fortran": fortran, "big_endian": big_endian})
    yield "objects", savez({"a": np.array([None])})
    foreign: dict[str, Array] = {
        "a_strings": np.array(["ab"]),
        "dates": np.zeros(1, "M8[D]"),
        "rank_13": np.zeros((1,) * 13),
        "structured": np.zeros(1, [("x", "f4")]),
    }
    yield "foreign", savez(pair | foreign)
    yield "macos", with_macos_members(savez(pair))

    stored, deflated, bzip2 = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2
    mixed = [("b.npy", deflated), ("notes.txt", bzip2), ("folder/", stored), ("a.npy", stored)]
    yield (
        "streamed",
        streamed_zip(mixed, b"An end record starts with PK\5\6, as this one does not."),
    )
    yield "no_arrays", streamed_zip([("notes.txt", stored)])
    yield "same_name", streamed_zip([("a.npy", stored), ("a.npy", stored)])
    yield "bzip2", streamed_zip([("a.npy", bzip2)])


def safetensors_files() -> Iterator[tuple[str, bytes]]:
    dtypes = every_dtype()
    del dtypes["complex128"]
    yield "every_dtype", safetensors.numpy.save(dtypes)
    yield "odd_names", safetensors.numpy.save(odd_names())
    yield "odd_shapes", safetensors.numpy.save(odd_shapes())
    yield "nothing", safetensors.numpy.save({})
    yield "metadata", safetensors.numpy.save({"a": dtypes["int8"]}, {"dtype": "not a tensor's"})
    yield "float8", safetensors.numpy.save({"a": np.zeros(2, ml_dtypes.float8_e5m2)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random", type=int, default=60, help="how many random arrays to print")
    count = parser.parse_args().random

    folder = Path(__file__).parent / "data"
    folder.mkdir(exist_ok=True)
    with np.errstate(all="ignore"):
        cases = [*print_cases(), *random_print_cases(count)]
        with_options = [describe_with(*case) for case in option_cases(count)]
    (folder / "printed_with_options.txt").write_text("".join(with_options))
    (folder / "printed.txt").write_text("".join(describe(*case) for case in cases))
    for name, array, version in npy_files():
        with (folder / f"{name}.npy").open("wb") as file:
            np.lib.format.write_array(file, array, version)
    for suffix, files in [("npz", npz_files()), ("safetensors", safetensors_files())]:
        for name, contents in files:
            (folder / f"{name}.{suffix}").write_bytes(contents)


if __name__ == "__main__":
    main()
