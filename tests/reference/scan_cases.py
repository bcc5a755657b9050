"""Running totals."""

from collections.abc import Iterator

import numpy as np

import dtypes
import samples
from case_file import Group, Named
from dtypes import COMPLEXES, FLOATS, DType, is_inexact, round_to
from samples import INF, NAN

SCANS = ["cumsum", "cumprod", "cummin", "cummax"]


def check(group: Group, x: Named, axis: int | None) -> None:
    # The samples combine without rounding in any order, but for the sign of a complex zero.
    tolerance = "equal" if x.values.dtype in COMPLEXES else "exact"
    for op in SCANS:
        group.check(op, x, axis, tolerance=lambda _: tolerance)


def on_dtype(dtype: DType) -> Group:
    group = Group(f"scan_{dtype}")
    values = samples.scattered((3, 4), dtype)
    if dtype == dtypes.BFLOAT16:  # Its 8 bits would round most products.
        values = round_to(np.rint(values.astype(np.float32)) + 0.5, dtype)
    arrays = [values]
    if dtype in FLOATS:
        arrays.append(round_to([[-0.0] * 4, [1, NAN, 3, -INF], [INF, 2, -INF, -1]], dtype))
    elif not is_inexact(dtype) and dtype.kind != "b":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        arrays.append(np.array([[low] * 4, [high] * 4, [high, 1, low, high]], dtype))
    for array in arrays:
        x = group.array("x", array)
        for axis in (0, -1):
            check(group, x, axis)
    return group


def over_axes() -> Group:
    group = Group("scan_axes", also="unfused")
    x = group.array("x", samples.scattered((2, 3, 2), np.dtype("int64")))
    for axis in (0, 1, 2, None, 3):
        check(group, x, axis)
    check(group, group.let("flipped", "flip", group.let("turned", "transpose", x, None), 1), 1)
    return group


def corners() -> Group:
    group = Group("scan_corners")
    empty = group.array("empty", np.zeros((0, 3), np.float32))
    column = group.array("column", np.array([[-3], [2]], np.int8))
    for axis in (0, 1, None):
        check(group, empty, axis)
    check(group, column, 1)
    check(group, group.array("point", np.array(-0.0)), None)
    waves = group.array("waves", np.array([1 + 2j, 1 + 1j, 1 + 3j, complex(0, NAN), 5, -5]))
    for op in ("cummin", "cummax"):
        group.check(op, waves, 0)
    return group


def groups() -> Iterator[Group]:
    yield from map(on_dtype, dtypes.ALL)
    yield from (over_axes(), corners())
