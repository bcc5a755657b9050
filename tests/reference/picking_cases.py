"""Windows, coordinates, choices, blocks and bits."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import functions
import samples
from case_file import Argument, Group, unnamed
from dtypes import FLOATS, INTEGERS
from functions import optional

SINGLE = np.dtype("float32")

functions.define(
    {
        "sliding_window_view": np.lib.stride_tricks.sliding_window_view,
        "select": lambda c, d, a, b, otherwise: np.select([c, d], [a, b], otherwise),
        "choose": lambda indices, mode, *choices: np.choose(indices, choices, mode=mode),
        "block": lambda a, b, *below: np.block([[a, b], list(below)]),
        "ediff1d": lambda a, first, last: np.ediff1d(a, optional(last), optional(first)),
        "geomspace": lambda a, b, count, endpoint, *dtype: np.geomspace(
            a, b, count, endpoint, *dtype
        ),
        "packbits": lambda a, axis, order: np.packbits(a, axis, bitorder=order),
        "unpackbits": lambda a, axis, count, order: np.unpackbits(a, axis, count, order),
    }
)


def windows() -> Group:
    group = Group("sliding_windows", also="unfused")
    line = group.array("line", samples.counted((6,)))
    for width in (0, 1, 2, 5, 6, 7):
        group.check("sliding_window_view", line, (width,), None)
    cube = group.array("cube", samples.counted((2, 3, 4)))
    for a in (cube, group.let("flipped", "flip", cube, 2)):
        for window, axes in (((2,), 1), ((3, 2), (-1, 0)), ((1, 2, 3), None), ((2,), None)):
            group.check("sliding_window_view", a, window, axes)
    group.check("sliding_window_view", group.array("hollow", np.zeros((0, 3))), (2,), 1)
    group.check("sliding_window_view", group.array("lone", np.array(5)), (), None)
    return group


def coordinates() -> Group:
    group = Group("coordinates")
    for shape, name in (
        ((2, 3), "int64"),
        ((2, 1, 2), "int8"),
        ((3,), "float32"),
        ((0, 2), "int64"),
        ((), "int64"),
    ):
        group.check("indices", shape, np.dtype(name))
    wide = group.array("wide", np.array([[0, 2, 0], [3, 0, 4]]))
    for op in ("tril_indices", "triu_indices"):
        for rows, columns in ((4, None), (5, 2), (2, 5)):
            for offset in (-9, -2, 0, 1, 9):
                group.check(op, rows, offset, columns)
        group.check(op, 0, 0, 3)
        group.check(op, 3, 1, 0)
        group.check(f"{op}_from", wide, 1)
    group.check("diag_indices", 3, 2)
    group.check("diag_indices_from", group.array("cube", np.ones((2, 2, 2))))
    group.check("diag_indices_from", wide)
    group.check("argwhere", wide)
    for value in (0, 7):
        group.check("argwhere", group.array("lone", np.array(value)))
    return group


def choices() -> Group:
    group = Group("choices", also="unfused")
    x = group.array("x", samples.scattered((2, 3), SINGLE))
    row = group.array("row", np.array([7, 8, 9], np.int8))
    c, d = group.array("c", x.values > 0), group.array("d", np.array([True, False, True]))
    for rest in ((x, row, 0), (1, 2, x), (row, 2, 0.5), (1, 2.5, 0), (c, d, False), (c, d, 0)):
        group.check("select", c, d, *rest)
    group.check("select", x, d, 1, 2, 0)
    group.check("choose", group.array("near", np.array([[1], [0]], np.uint8)), "raise", x, row)
    far = group.array("far", np.array([-1, 1, 5]))
    for mode in ("wrap", "clip"):
        group.check("choose", far, mode, x, row, c)
    for dtype in FLOATS:
        group.check("heaviside", group.array("special", samples.few(dtype)), 0.5)
    group.check("heaviside", far, x)
    return group


def pieces() -> Group:
    group = Group("pieces", also="unfused")
    a = group.array("a", samples.counted((2, 3)))
    b = group.array("b", samples.scattered((2, 1), SINGLE))
    row, lone = group.array("row", samples.counted((3,))), group.array("lone", np.array(9))
    empty = group.array("empty", np.zeros(0, np.int32))
    group.check("block", a, b, row, lone)
    group.check("block", lone, lone, group.array("pair", np.array([1, 2])))
    group.check("block", a, b, row)
    batch = group.array("batch", samples.counted((2, 1, 2)))
    group.check("block", batch, batch, batch, batch)
    for source, shape in (
        (a, (4, 4)),
        (a, (2,)),
        (a, ()),
        (a, (0, 2)),
        (empty, (2,)),
        (lone, (3,)),
    ):
        group.check("resize", source, shape)
    for source, first, last in (
        (a, "none", "none"),
        (a, 7, row),
        (row, a, "none"),
        (empty, 1, 2),
        (a, b, "none"),
    ):
        group.check("ediff1d", source, first, last)
    line = group.array("line", np.array([0, -0.0, samples.NAN, 0, 2, 0]))
    framed = group.array("framed", np.pad(a.values, ((1, 0), (2, 1))))
    blank = group.array("blank", np.zeros((2, 3)))
    for source in (line, framed, blank, empty):
        for ends in ("fb", "f", "b"):
            group.check("trim_zeros", source, ends, None)
    group.check("trim_zeros", framed, "fb", -1)
    return group


def ratios() -> Group:
    group = Group("geomspace")

    def check(*arguments: Argument) -> None:
        values: Any = functions.apply("geomspace", unnamed(arguments))
        group.expect("geomspace", *arguments, gives=values, tolerance="16ulp@0")

    for start, stop in ((1, 1000), (-0.3, -7), (5e-3, 2e-6), (1j, 1000j), (-1 + 0j, 1 + 2j)):
        check(start, stop, 4, True)
    check(3, 7, 3, False, SINGLE)
    check(3, 7, 1, True)
    check(3, 7, 0, True)
    group.expect(
        "geomspace", 1, 256, 9, True, np.dtype("int32"), gives=2 ** np.arange(9, dtype="i4")
    )
    return group


def bits() -> Group:
    group = Group("bits", also="unfused")
    for dtype in (np.dtype("bool"), *INTEGERS, SINGLE):
        group.check("bitwise_count", group.array("x", samples.few(dtype)))
    flags = group.array("flags", samples.scattered((2, 11), np.dtype("bool")))
    wide = group.array("wide", np.array([256, 0, -1], np.int16))
    for source, axis, order in (
        (flags, None, "big"),
        (flags, -1, "little"),
        (flags, 0, "big"),
        (wide, 0, "big"),
    ):
        group.check("packbits", source, axis, order)
    group.check("packbits", group.array("hollow", np.zeros((2, 0), bool)), 1, "big")
    octets = group.array("octets", np.array([[1, 200], [255, 6]], np.uint8))
    for axis, count, order in (
        (None, None, "big"),
        (0, 3, "little"),
        (1, -3, "big"),
        (1, 18, "big"),
        (1, 0, "big"),
    ):
        group.check("unpackbits", octets, axis, count, order)
    group.check("unpackbits", wide, None, None, "big")
    return group


def groups() -> Iterator[Group]:
    yield from (windows(), coordinates(), choices(), pieces(), ratios(), bits())
