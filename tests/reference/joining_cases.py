"""Larger arrays made of smaller ones."""

from collections.abc import Iterator

import numpy as np

import samples
from case_file import Group
from samples import NAN, counted


def joins() -> Group:
    group = Group("join", also="unfused")
    x, row = group.array("x", counted((2, 3))), group.array("row", -counted((1, 3)))
    turned = group.let("turned", "transpose", group.array("y", 10 * counted((3, 2))), None)
    empty, point = group.array("empty", counted((0, 3))), group.array("point", counted(()))
    group.check("concatenate", 0, x, empty, row, x)
    group.check("concatenate", -1, x, turned)
    group.check("concatenate", 0, x)
    group.check("concatenate", 1, empty, empty)
    for axis in (0, -1, 3):
        group.check("stack", axis, x, turned)
    group.check("stack", 0, point, point)
    group.check("stack", 1, empty, empty)
    for op in ("concatenate", "stack"):
        group.check(op, 1, x, row)
        group.check(op, 0, x, point)
        group.check(op, 0)
    group.check("concatenate", 0, point, point)
    group.check("concatenate", 2, x, x)
    return group


def mixed_joins() -> Group:
    group = Group("join_mixed_dtypes")
    for names in (
        ("int8", "uint8"),
        ("bool", "float16", "int16"),
        ("uint64", "int8", "complex64"),
        # Promotion is not associative: by pairs from the left, these would give float32.
        ("int8", "uint8", "float16"),
    ):
        parts = [group.array(f"x_{n}", samples.scattered((2,), np.dtype(n))) for n in names]
        group.check("concatenate", 0, *parts)
        group.check_dtype("stack", 1, *parts)
    empty = group.array("empty", np.zeros(0, np.float64))
    group.check("concatenate", 0, empty, group.array("x", counted((3,))))
    return group


def long_joins() -> Group:
    group = Group("join_many")
    parts = [group.array(f"x{i}", counted((i % 4,)) + 10 * i) for i in range(40)]
    group.check("concatenate", 0, *parts)
    group.check("stack", 1, *(group.array(f"x{i}", counted((2,)) + 2 * i) for i in range(40)))
    return group


def repetitions() -> Group:
    group = Group("tile_and_repeat")
    x, point = group.array("x", counted((2, 3))), group.array("point", counted(()))
    for repeats in ((), (2,), (2, 1), (2, 1, 2), (0, 2), (-1,)):
        group.check("tile", x, repeats)
    group.check("tile", point, (3,))
    for count, axis in ((2, None), (3, 0), (2, -1), (1, 0), (0, 1), (2, 2)):
        group.check("repeat", x, count, axis)
    group.check("repeat", point, 3, None)
    for counts, axis in (((2, 0, 1), 1), ((0, 0), 0), ((2,), -1), ((1, 0, 2, 0, 0, 3), None)):
        group.check("repeat", x, counts, axis)
        group.check("repeat", x, group.array("counts", np.array(counts, np.uint8)), axis)
    group.check("repeat", x, (1, 2), 1)
    group.check("repeat", x, group.array("halves", np.array([0.5, 1.5])), 0)
    group.expect("repeat", x, -1, 0, gives="ValueError")
    group.expect("repeat", x, (1, -1), 0, gives="ValueError")
    return group


def rolls() -> Group:
    group = Group("roll")
    x = group.array("x", counted((3, 4)))
    for shift in (0, 1, -1, 4, 13):
        group.check("roll", x, shift, 1)
    for shift, axes in ((5, None), (-1, 0), (1, (0, 1)), (1, (1, -1)), (1, 2)):
        group.check("roll", x, shift, axes)
    group.check("roll", x, (2, -1), (0, 1))
    group.check("roll", x, (2,), (0, 1))
    group.check("roll", x, (2, 1), 1)
    group.check("roll", group.array("empty", counted((0, 2))), 1, 0)
    group.check("roll", group.array("point", counted(())), 1, None)
    group.check("flip", group.let("rolled", "roll", x, 1, 0), (0, -1))
    return group


def pads(mode: str) -> Group:
    group = Group(f"pad_{mode}")
    x = group.array("x", counted((2, 3)))
    group.check("pad", x, 1, mode)
    group.check("pad", x, (0, 0, 2, 1), mode)
    group.check("pad", x, (0, 0), mode)
    for extent in (1, 2, 3):
        group.check("pad", group.array("line", counted((extent,))), (7, 11), mode)
    empty = group.array("empty", counted((0, 2)))
    group.check("pad", empty, 1, mode)
    group.check("pad", empty, (0, 0, 1, 1), mode)
    group.check("pad", x, (1, 1, 1, 1, 1, 1), mode)
    group.expect("pad", x, -1, mode, gives="ValueError")
    if mode == "constant":
        group.check("pad", x, (1, 0), mode, -2.9)
        group.check("pad", group.array("halves", np.ones(2, np.float16)), 1, mode, NAN)
    return group


def groups() -> Iterator[Group]:
    yield from (joins(), mixed_joins(), long_joins(), repetitions(), rolls())
    yield from map(pads, ("constant", "edge", "reflect", "symmetric", "wrap"))
