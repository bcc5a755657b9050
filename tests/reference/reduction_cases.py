"""Reductions."""

from collections.abc import Iterator

import numpy as np

import dtypes
import samples
from case_file import Argument, Group, Named
from dtypes import FLOATS, DType, is_half, round_to
from samples import INF, NAN

SELECTING = ["min", "max", "argmin", "argmax", "any", "all"]
SPREADS = ["var", "stddev"]
REDUCTIONS = ["sum", "prod", "mean", *SPREADS, *SELECTING]


def check(group: Group, op: str, x: Named, *options: Argument) -> None:
    def tolerance(dtype: DType) -> str:
        if op in SELECTING:
            return "equal"
        if op == "sum":
            return "0ulp@0"  # The samples add without rounding, in any order.
        return "1ulp@0" if is_half(dtype) else "2ulp@0" if op == "mean" else "16ulp@0"

    group.check(op, x, *options, tolerance=tolerance)


def on_dtype(dtype: DType) -> Group:
    group = Group(f"reduce_{dtype}")
    x = group.array("x", samples.scattered((3, 7), dtype))
    for axes in (0, -1):
        for op in REDUCTIONS:
            check(group, op, x, axes)
    return group


def over_axes(dtype: DType) -> Group:
    group = Group(f"reduction_axes_{dtype}")
    x = group.array("x", samples.scattered((2, 3, 4), dtype, seed=3))
    for axes, keepdims in ((None, False), (1, True), ((0, 2), False), ((2, 1), True), ((), False)):
        for op in REDUCTIONS:
            check(group, op, x, axes, keepdims)
    for op in SPREADS:
        for ddof in (1, 3, 4):
            check(group, op, x, 1, False, ddof)
    return group


def special_values(dtype: DType) -> Group:
    group = Group(f"reduction_special_{dtype}")
    rows: list[list[float]] = [
        [1, NAN, 3, NAN],
        [NAN, INF, -INF, 0],
        [INF, 1, INF, 2],
        [1, -INF, INF, 2],
        [-INF, -INF, -INF, -INF],
        [INF, INF, INF, INF],
        [2, 5, 5, 2],
        [0, -0.0, 0, 0],
    ]
    x = group.array("x", round_to(rows, dtype))
    for op in REDUCTIONS if dtype in FLOATS else SELECTING:
        check(group, op, x, 1)
    return group


def integer_extremes() -> Group:
    group = Group("reduction_integer_extremes")
    for name in ("int8", "uint32", "int64", "uint64"):
        low, high = np.iinfo(name).min, np.iinfo(name).max
        x = group.array("x", np.array([[low] * 3, [high] * 3, [high, low, high]], name))
        for op in ("sum", "prod", *SELECTING):
            check(group, op, x, 1)
    return group


def without_elements_or_axes() -> Group:
    group = Group("reduction_empty_and_0d")
    empty = group.array("empty", np.zeros((0, 3), np.float32))
    point = group.array("point", np.array(-3, np.int16))
    for op in REDUCTIONS:
        for axes in (None, 0, 1, 2):
            check(group, op, empty, axes)
        check(group, op, empty, 0, True)
        check(group, op, point, None)
    return group


def long_rows() -> Group:
    group = Group("reduction_long")
    position = group.let("position", "arange", 3 * 40_001)
    mixed = group.let("mixed", "%", group.let("squares", "square", position), 101)
    whole = group.let("whole", "reshape", mixed, (3, -1))
    x = group.let("x", "astype", whole, np.dtype("float32"))
    for op in ("sum", "mean", "argmin", "argmax"):
        check(group, op, x, 1)
        check(group, op, x, None)
    offset = group.let("offset", "+", x, 1e6)
    group.check("var", offset, 1, tolerance=lambda _: "256ulp")
    for dtype in FLOATS[:2]:
        # A sum kept in a half type would stall at 2048 or 256.
        check(group, "sum", group.let("ones", "ones", (5000, 2), dtype), 0)
    return group


def groups() -> Iterator[Group]:
    yield from map(on_dtype, dtypes.ALL)
    yield from (over_axes(np.dtype(name)) for name in ("int32", "float32"))
    yield from map(special_values, [*FLOATS, np.dtype("complex64")])
    yield from (integer_extremes(), without_elements_or_axes(), long_rows())
