"""Sorting, searching and sets."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import dtypes
import functions
import samples
from case_file import Group
from dtypes import COMPLEXES, Array, DType, is_inexact, round_to
from functions import Function, optional


def argsort(a: Array, axis: Any, descending: bool = False) -> Any:
    """Negation reverses the order of numbers, and leaves ties and NaN where they belong."""
    if descending:
        a = -a if is_inexact(a.dtype) else ~a
    return np.argsort(a, axis, stable=True)


def top_indices(a: Array, k: int, axis: Any, smallest: bool = False) -> Any:
    return np.take(argsort(a, axis, not smallest), np.arange(k), axis)


def at_positions(positions: Function, axis_at: int) -> Function:
    return lambda a, *rest: np.take_along_axis(a, positions(a, *rest), rest[axis_at])


def unique_part(part: str) -> Function:
    return lambda a: getattr(np.unique_all(a), part)


def isin(elements: Any, members: Any, invert: bool = False) -> Any:
    """NumPy's own compares int64 with uint64 as floats, where its `==` is exact."""
    return (np.asarray(elements)[..., None] == np.ravel(members)).any(-1) != invert


UNIQUE_PARTS = {
    "unique_counts": ["values", "counts"],
    "unique_inverse": ["values", "inverse_indices"],
    "unique_all": ["values", "indices", "inverse_indices", "counts"],
}

functions.define(
    {
        "argsort": argsort,
        "sort": at_positions(argsort, 0),
        "topk.indices": top_indices,
        "topk.values": at_positions(top_indices, 1),
        "searchsorted": lambda a, v, side, sorter="none": np.searchsorted(
            a, v, side, optional(sorter)
        ),
        "isin": isin,
        "unique": lambda a: np.unique(a, return_index=True)[0],
        "unique_values": unique_part("values"),
        **{f"{f}.{part}": unique_part(part) for f, parts in UNIQUE_PARTS.items() for part in parts},
    }
)

UNIQUE = ["unique", "unique_values"]
UNIQUE += [f"{f}.{part}" for f, parts in UNIQUE_PARTS.items() for part in parts]


def awkward(dtype: DType) -> Array:
    """The special values, twice over so that each has a tie."""
    values = samples.few(dtype)
    if dtype in COMPLEXES:
        values = np.concatenate([values, samples.non_finite_complex(dtype)])
    return np.concatenate([values, values[::-1]])


def on_dtype(dtype: DType) -> Group:
    group = Group(f"order_{dtype}")
    x = group.array("x", awkward(dtype))
    for descending in (False, True):
        group.check("sort", x, -1, descending)
        group.check("argsort", x, -1, descending)
    group.check("topk.indices", x, 3, 0)
    ordered = group.array("ordered", functions.apply("sort", [x.values, -1]))
    for side in ("left", "right"):
        group.check("searchsorted", ordered, x, side)
    group.check("isin", x, group.array("few", x.values[1:-8:2]))
    group.check("isin", x, group.array("many", np.resize(x.values[1::3], 40)))
    for op in ("unique", "unique_all.indices", "unique_all.inverse_indices", "unique_all.counts"):
        group.check(op, x)
    return group


def on_shapes() -> Group:
    group = Group("order_shapes", also="unfused")
    x = group.array("x", samples.scattered((2, 3, 4), np.dtype("float32")))
    views = [group.let("turned", "transpose", x, (2, 0, 1)), group.let("flipped", "flip", x, 2)]
    for a, axis in [(x, 0), (x, -2), (x, None), (views[0], 2), (views[1], 2)]:
        group.check("sort", a, axis)
        group.check("argsort", a, axis, True)
        group.check("topk.values", a, 2, axis, True)
    for op in UNIQUE:
        group.check(op, views[0])
    for name, shape in [("empty", (0,)), ("hollow", (2, 0)), ("column", (3, 1)), ("lone", ())]:
        a = group.array(name, samples.counted(shape))
        for axis in (None, *range(len(shape))):
            group.check("sort", a, axis)
            group.check("argsort", a, axis)
            group.check("topk.indices", a, 0, axis)
        for op in UNIQUE:
            group.check(op, a)
        group.check("isin", a, x)
        group.check("isin", x, a, True)
        group.check("searchsorted", a, views[0], "right")
    group.check("sort", x, 3)
    return group


def on_searches() -> Group:
    group = Group("order_searches", also="unfused")
    tenths = group.array("tenths", round_to([0.1, 0.2, 0.3], np.dtype("float32")))
    octets = group.array("octets", np.array([0, 1, 255], np.uint8))
    for a, value in [(tenths, 0.1), (tenths, 0.3), (octets, -1), (octets, 300), (octets, 0.5)]:
        group.check("searchsorted", a, value, "right")
        group.check("isin", value, a)
    sought = group.array("sought", np.arange(-1, 20))
    for length in (2, 3, 7, 8, 9):
        group.check(
            "searchsorted", group.array(f"a{length}", np.arange(length) * 2), sought, "left"
        )
    mixed = group.array("mixed", np.array([5, 1, 9, 1, 3]))
    sorter = group.array("sorter", np.argsort(mixed.values).astype(np.int16))
    group.check("searchsorted", mixed, sought, "right", sorter)
    signed = group.array("signed", np.resize(np.array([-1, 2**62 + 1, 2**63 - 1, 7]), 40))
    unsigned = group.array("unsigned", np.resize(np.array([2**64 - 1, 2**62, 7], np.uint64), 40))
    group.check("isin", signed, unsigned)
    group.check("isin", unsigned, signed)
    group.check("isin", tenths, unsigned)
    return group


def groups() -> Iterator[Group]:
    yield from map(on_dtype, dtypes.ALL)
    yield on_shapes()
    yield on_searches()
