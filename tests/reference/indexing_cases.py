"""Picking and placing elements by position. Subscripts themselves are in subscript_cases.py."""

from collections.abc import Iterator

import numpy as np

import dtypes
import samples
from case_file import Group, Named
from dtypes import FLOATS, round_to
from samples import INF, NAN, counted

INT32 = np.dtype("int32")


def takes() -> Group:
    group = Group("take")
    x = group.array("x", counted((2, 3, 4)))
    square = group.array("square", np.array([[1, -2], [0, 1]], np.int8))
    none = group.array("none", np.zeros(0, np.int64))
    for axis in (0, -1, None, 3):
        group.check("take", x, square, axis)
    group.check("take", x, (2, -3, 2), 1)
    group.check("take", x, (23, -24), None)
    group.check("take", x, -1, 1)
    group.check("take", x, none, 1)
    group.check("take", x, (0, 3), 1)
    group.check("take", x, 24, None)
    group.check("take", group.array("empty", counted((0, 2))), square, 0)
    return group


def along_axis() -> Group:
    group = Group("along_axis")
    x = group.array("x", counted((3, 4)))
    full = group.array("full", np.array([[2, 0, -1, 1], [2, 2, 0, 0], [-3, 1, 1, 1]]))
    row = group.array("row", np.array([[1, 0, 1, 2]], np.uint8))
    line = group.array("line", np.array([0, 1]))
    values = group.array("values", counted((3, 4)) * -1.5)
    for axis in (0, -1):
        group.check("take_along_axis", x, full, axis)
        group.check("put_along_axis", x, full, values, axis)
        group.check("take_along_axis", x, row, axis)
    group.check("take_along_axis", group.let("top", "slice", x, 0, 0, 1, 1), full, 1)
    group.check("put_along_axis", x, row, 0, 1)
    group.check("take_along_axis", x, line, 0)
    group.check("take_along_axis", x, full, 2)
    group.check("take_along_axis", x, values, 0)
    group.check("put_along_axis", x, full, line, 0)
    return group


def diagonals() -> Group:
    group = Group("diagonals")
    wide, tall = group.array("wide", counted((3, 5))), group.array("tall", counted((5, 3)))
    cube, line = group.array("cube", counted((3, 3, 3))), group.array("line", -counted((2,)))
    box = group.array("box", counted((2, 3, 4)))
    for offset in (0, 1, 3, 5, -1, -3, 100):
        group.check("diagonal", wide, offset, 0, 1)
    for offset, first, second in ((0, 0, 1), (1, 2, 0), (-1, -1, 1), (0, 1, 1), (0, 0, 3)):
        group.check("diagonal", box, offset, first, second)
    group.check("diagonal", line, 0, 0, 1)
    for array in (wide, tall, cube, box, line):
        group.check("fill_diagonal", array, 0)
    group.check("fill_diagonal", wide, line)
    group.check("fill_diagonal", tall, group.array("long", -counted((2, 2))))
    group.check("fill_diagonal", group.array("empty", counted((0, 3))), 1)
    return group


def fills() -> Group:
    group = Group("fill")
    for dtype, value in (("bool", 2), ("int8", -2.9), ("float16", 0.1), ("complex64", 1 - 2j)):
        group.check("fill", group.array("x", samples.scattered((2, 3), np.dtype(dtype))), value)
    group.check("fill", group.array("x", counted((2, 3))), group.array("row", -counted((3,))))
    group.check("fill", group.array("point", np.array(1.0)), -0.0)
    group.check("fill", group.array("empty", counted((0, 3))), 1)
    group.check("fill", group.array("bytes", np.zeros(2, np.int8)), 300)
    return group


def nonzeros() -> Group:
    group = Group("nonzero")
    box = group.array("box", samples.scattered((2, 3, 4), np.dtype("bool")))
    turned = group.let("turned", "transpose", box, None)
    for axis in range(3):
        group.check("nonzero", turned, axis)
    group.check("flatnonzero", box)
    for values in (
        np.array([0.0, -0.0, NAN, 1e-45, INF, 0.0], np.float32),
        np.array([0, 1j, -0.0, 2], np.complex64),
        np.array([0, 256, 0, -(2**63)]),
        np.zeros((2, 2), bool),
        np.zeros((0, 2), bool),
        np.ones((), bool),
    ):
        x = group.array("x", values)
        group.check("flatnonzero", x)
        group.check("nonzero", x, 0)
    return group


def contiguity() -> Group:
    group = Group("is_contiguous")

    def check(x: Named) -> None:
        group.check("is_contiguous.c", x)
        group.check("is_contiguous.fortran", x)

    for shape in ((), (4,), (1, 4), (0, 3), (2, 1, 3)):
        check(group.array("x", counted(shape)))
    x = group.array("x", counted((3, 4)))
    turned = group.let("turned", "transpose", x, None)
    for array in (x, turned):
        check(array)
        for cut in ((0, 1, 3, 1), (1, 1, 3, 1), (0, 1, 2, 1), (1, 1, 2, 1), (0, 0, 3, 2)):
            check(group.let("part", "slice", array, *cut))
    check(group.let("flipped", "flip", x, 0))
    check(group.let("stretched", "broadcast_to", x, (2, 3, 4)))
    check(group.let("reshaped", "reshape", x, (2, 6)))
    check(group.let("pending", "+", x, 1))
    return group


def scatters(dtype: dtypes.DType) -> Group:
    group = Group(f"scatter_{dtype}")
    # Neighbours are written at once, which narrow dtypes must do within one word.
    indices = group.array("indices", np.array([0, 1, 2, 1, 1, 4, -1, 0, 2, 1, 6, 1], INT32))
    x = group.array("x", samples.scattered((7,), dtype))
    values = group.array("values", samples.scattered((12,), dtype, seed=1))
    group.check("add.at", x, indices, values, tolerance=lambda _: "equal")
    group.check("maximum.at", x, indices, values)
    if dtype in FLOATS:
        x = group.array("x", round_to([1, 2, NAN, -0.0, -INF, 3, -0.0], dtype))
        special = [INF, 1, 5, NAN, 7, -INF, -0.0, -INF, 1, 2, -0.0, 9]
        values = group.array("values", round_to(special, dtype))
        group.check("add.at", x, indices, values)
        group.check("maximum.at", x, indices, values)
    return group


def groups() -> Iterator[Group]:
    yield from (takes(), along_axis(), diagonals(), fills(), nonzeros(), contiguity())
    yield from map(scatters, dtypes.ALL)
