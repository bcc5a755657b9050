"""Moving axes, stacking, splitting, inserting, erasing, differences and flat indices."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import dtypes
import functions
import samples
from case_file import Argument, Group
from dtypes import Array, DType
from several import check_all, one_of

Shape = tuple[int, ...]
SHAPES: list[Shape] = [(), (3,), (2, 3), (2, 1, 3), (0,)]


def positions(given: Any) -> Any:
    """A slice is spelled `1:5:2`."""
    if isinstance(given, str):
        return slice(*map(int, given.split(":")))
    return np.array(given, int) if isinstance(given, tuple) else given


def diff(a: Array, n: int, axis: int, prepend: Any = None, append: Any = None) -> Any:
    given = {"prepend": prepend, "append": append}
    return np.diff(a, n, axis, **{name: weak(a, x) for name, x in given.items() if x is not None})


def weak(a: Array, values: Any) -> Array:
    """A number takes the dtype that it would have in arithmetic with `a`."""
    return values if isinstance(values, np.ndarray) else np.array(values, np.result_type(a, values))


def joining(function: functions.Function) -> functions.Function:
    return lambda *parts: function(parts)


STACKS = ["vstack", "hstack", "dstack", "column_stack"]
SPLITS = ["split", "array_split", "vsplit", "hsplit", "dsplit"]
functions.define(
    {
        **{name: joining(getattr(np, name)) for name in STACKS},
        **{name: one_of(getattr(np, name)) for name in [*SPLITS, "broadcast_arrays"]},
        "flatten": lambda a: a.flatten(),
        "broadcast_shapes": joining(lambda shapes: np.zeros(np.broadcast_shapes(*shapes))),
        "concatenate.flat": joining(lambda parts: np.concatenate(parts, None)),
        "unstack": one_of(lambda a, axis: np.unstack(a, axis=axis)),
        "append": lambda a, values, axis: np.append(a, weak(a, values), axis),
        "insert": lambda a, at, values, axis: np.insert(a, positions(at), values, axis),
        "erase": lambda a, at, axis: np.delete(a, positions(at), axis),
        "diff": diff,
        "ravel_multi_index": lambda shape, mode, order, *x: np.ravel_multi_index(
            x, shape, mode, order
        ),
        "unravel_index": one_of(np.unravel_index),
    }
)


def on_dtype(dtype: DType) -> Group:
    group = Group(f"cutting_{dtype}")
    x = group.array("x", np.resize(samples.few(dtype), 12))
    short = group.let("short", "slice", x, 0, 1, 11, 1)
    group.check("diff", x, 1, 0)
    group.check("erase", x, 3, 0)
    group.check("append", short, True, None)
    group.check("insert", short, 2, 1, 0)
    group.check("insert", group.let("shorter", "slice", x, 0, 3, 12, 1), (7, 0), 1, 0)
    group.check("diff", group.array("y", samples.scattered((13,), dtype)), 2, 0)
    return group


def axes() -> Group:
    group = Group("moving_axes")
    x = group.array("x", samples.counted((2, 3, 1, 2)))
    moves: list[tuple[Argument, Argument]] = [
        (0, -1),
        (-1, 1),
        (2, 2),
        ((), ()),
        ((0, 1), (-1, -2)),
    ]
    moves += [((3, 0, 1), (0, 2, 1)), ((0, 0), (1, 2)), ((0, 1), (2, -2)), ((0, 1), 2), (4, 0)]
    for source, destination in moves:
        group.check("moveaxis", x, source, destination)
    for turns in (-(2**63), -1, 1, 2, 3, 6):
        group.check("rot90", x, turns, (0, 1))
        group.check("rot90", x, turns, (-1, 1))
    for plane in ((0,), (1, -3), (0, 4)):
        group.check("rot90", x, 0, plane)
    group.check("flatten", group.let("turned", "transpose", x, None))
    for shape in SHAPES:
        a = group.array("a", samples.counted(shape))
        for op in ("flatten", "matrix_transpose", "atleast_1d", "atleast_2d", "atleast_3d"):
            group.check(op, a)
        check_all(group, "broadcast_arrays", a, group.array("b", np.array([[0.5], [-0.0]])))
        group.check("broadcast_shapes", (1,), shape, (2, 1))
        group.check("broadcast_shapes", (), shape, (2,))
    check_all(group, "broadcast_arrays")
    return group


def stacks() -> Group:
    group = Group("stacking")
    for shape in SHAPES:
        a = group.array("a", samples.counted(shape))
        b = group.array("b", samples.scattered(shape, np.dtype("float32")))
        for op in [*STACKS, "concatenate.flat"]:
            group.check(op, a, b)
        group.check("append", a, b, -1)
    row, matrix = (
        group.array("row", samples.counted((2,))),
        group.array("m", samples.counted((2, 2))),
    )
    for op in [*STACKS, "concatenate.flat"]:
        group.check(op, row, matrix)
        group.check(op)
    group.check("append", matrix, row, None)
    group.check("append", matrix, row, 0)
    group.check("append", matrix, 0.5, None)
    group.check("append", matrix, 2**40, None)
    return group


def splits() -> Group:
    group = Group("splitting")
    x = group.let("x", "flip", group.array("x", samples.counted((2, 4, 2))), 1)
    cuts: list[Argument] = [1, 2, 3, 6, (), (1,), (1, 3), (3, 1), (-1, 9), (-(2**63), 2**63 - 1)]
    for sections in cuts:
        check_all(group, "split", x, sections, 1)
        check_all(group, "array_split", x, sections, -2)
    for op in ("split", "array_split"):
        check_all(group, op, group.array("nothing", np.zeros((0, 2))), 2, 0)
        group.expect(op, "count", x, 0, 0, gives="ValueError")
        group.expect(op, "count", x, 1, 3, gives="ShapeError")
    for shape in [(), (2,), (2, 2), (2, 2, 2), (0, 2)]:
        a = group.array("a", samples.counted(shape))
        for op in ("vsplit", "hsplit", "dsplit"):
            check_all(group, op, a, 2)
        for axis in (0, -1):
            check_all(group, "unstack", a, axis)
    return group


def erasing() -> Group:
    group = Group("erasing")
    x = group.let("x", "transpose", group.array("x", samples.counted((7, 2))), None)
    places: list[Argument] = [0, -1, 7, -8, (), (5, 0, 5, -1), (7,), tuple(range(7))]
    places += ["1:3:1", "0:7:2", "1:5:3", "6:0:-2", "5:2:-1", "3:3:1", "2:99:50", "-99:99:1"]
    places += [group.array("rows", np.array([[1, -1], [1, 3]], np.int8))]
    places += [group.array("one", np.array(2, np.uint64)), group.array("far", np.array([1, 9]))]
    places += [group.array("mask", np.arange(7) % 3 == 0), group.array("half", np.array([0.5]))]
    for at in places:
        group.check("erase", x, at, 1)
    for at in (1, (0,), "0:9:2"):
        group.check("erase", x, at, 0)
        group.check("erase", x, at, None)
    group.check("erase", x, 0, 2)
    group.check("erase", x, group.array("square", np.ones((2, 7), bool)), 0)
    group.expect("erase", x, group.array("brief", np.ones(3, bool)), 1, gives="IndexError")
    group.expect("erase", x, group.array("huge", np.array([2**64 - 1])), 1, gives="IndexError")
    group.check("erase", group.array("point", np.array(1.5)), 0, None)
    group.check("erase", group.array("nothing", np.zeros((0, 3))), (1,), 1)
    return group


def inserting() -> Group:
    group = Group("inserting", also="unfused")
    x = group.let("x", "transpose", group.array("x", samples.counted((3, 2))), None)
    pair = group.array("pair", np.array([-1.5, -2.5]))
    column = group.array("column", -samples.counted((2, 1)))
    places: list[Argument] = [1, (1,), (3, 0), (-1, 2), "2:0:-1"]
    places += [group.array("at", np.array([1, 1], np.int8)), group.array("one", np.array(-3))]
    for at in places:
        for values in (pair, column):
            group.check("insert", x, at, values, 1)
    places = [0, 3, 4, -4, (), (0, 4), "0:9:2", group.array("mask", np.array([True, False, True]))]
    for at in places:
        group.check("insert", x, at, 9, -1)
    group.check("insert", x, 2, pair, None)
    group.check("insert", x, (2, 0), column, 0)
    group.check("insert", x, 1, pair, 0)
    group.check("insert", x, (0, 1, 2), pair, 1)
    group.check("insert", x, 0, 2**40, 1)
    group.check("insert", x, 0, 1, 2)
    group.check("insert", x, group.array("square", np.zeros((2, 2), int)), 1, 1)
    group.check("insert", group.array("nothing", np.zeros(0)), (0, 0), pair, 0)
    group.check("insert", group.array("point", np.array(1.5)), 1, pair, None)
    return group


def differences() -> Group:
    group = Group("differences", also="unfused")
    x = group.let("x", "flip", group.array("x", samples.scattered((3, 4), np.dtype("int16"))), 1)
    for n in (0, 1, 2, 3, 4):
        for axis in (0, -1):
            group.check("diff", x, n, axis)
    row, point = group.array("row", samples.counted((1, 4))), group.array("point", np.array(0.5))
    for margins in [(7,), (None, 0.5), (point, row), (row, row)]:
        group.check("diff", x, 1, 0, *margins)
    group.check("diff", x, 0, 0, 7)
    group.check("diff", x, 1, 1, row)
    group.check("diff", x, 1, 2)
    group.check("diff", point, 1, -1)
    group.check("diff", group.array("nothing", np.zeros(0)), 1, 0, 1, 3)
    group.check("diff", group.array("long", samples.scattered((30,), np.dtype("int64"))), 12, 0)
    group.expect("diff", x, 2**63 - 1, 0, gives=x.values[:0])
    group.expect("diff", x, -1, 0, gives="ValueError")
    return group


def flat_indices() -> Group:
    group = Group("flat_indices")
    for dtype in [np.dtype("bool"), *dtypes.INTEGERS]:
        inside = group.array("inside", np.array([1, 0, 127, 2, 1, 100]).astype(dtype))
        wild = np.resize(samples.few(dtype), 6)
        anywhere = group.array(
            "anywhere", np.minimum(wild, 2**63 - 1) if dtype == np.uint64 else wild
        )
        group.check("ravel_multi_index", (300, 200), "raise", "C", inside, inside)
        group.check("ravel_multi_index", (300, 200), "clip", "F", anywhere, inside)
        expected = np.array(
            [int(i) % 300 * 7 + int(j) % 7 for i, j in zip(wild, inside.values, strict=True)]
        )
        # NumPy wraps by repeated subtraction, which would not end for the extremes.
        group.expect(
            "ravel_multi_index",
            (300, 7),
            "wrap",
            "C",
            group.array("wild", wild),
            inside,
            gives=expected,
        )
        check_all(group, "unravel_index", inside, (50, 3), "C")
    rows, columns = (
        group.array("rows", np.array([[1], [0]])),
        group.array("columns", np.array([2, 0, 1])),
    )
    point, nothing = group.array("point", np.array(3)), group.array("nothing", np.zeros(0, int))
    spread = group.let("spread", "transpose", group.array("p", np.array([[0, 23], [7, 14]])), None)
    for order in "CF":
        group.check("ravel_multi_index", (2, 4, 3), "raise", order, rows, point, columns)
        group.check("ravel_multi_index", (2, 2, 2), "wrap", order, rows, point, columns)
        check_all(group, "unravel_index", spread, (2, 4, 1, 3), order)
    group.check("ravel_multi_index", (5,), "raise", "C", point)
    group.check("ravel_multi_index", (0, 2), "wrap", "C", nothing, nothing)
    group.check("ravel_multi_index", (2, 3), "raise", "C", rows)
    group.check("ravel_multi_index", (9, 9), "raise", "C", spread, columns)
    group.check("ravel_multi_index", (2,), "clip", "C", group.array("half", np.array([0.5])))
    group.expect("ravel_multi_index", (0,), "clip", "C", point, gives="IndexError")
    group.expect("ravel_multi_index", (2**40, 2**40), "clip", "C", point, point, gives="LimitError")
    check_all(group, "unravel_index", point, (2**28, 2**28), "F")
    check_all(group, "unravel_index", nothing, (2, 0), "C")
    return group


def groups() -> Iterator[Group]:
    yield from map(on_dtype, dtypes.ALL)
    yield from (axes(), stacks(), splits(), erasing(), inserting(), differences(), flat_indices())
