"""Products and norms. The samples multiply and add in float32 without rounding, in any order."""

from collections.abc import Iterator

import numpy as np

import dtypes
import functions
import samples
from case_file import Argument, Group, Named
from dtypes import Array, DType
from samples import INF, NAN

Shape = tuple[int, ...]
FLOAT32 = np.dtype("float32")

vecdot: functions.Function = np.vecdot  # NumPy's type stubs lack its `axis`.
functions.define(
    {
        "vecdot": lambda a, b, axis: vecdot(a, b, axis=axis),
        "tensordot": lambda a, b, *axes: np.tensordot(a, b, axes if axes[1:] else axes[0]),
        "norm": np.linalg.norm,
    }
)


def check(group: Group, op: str, *arguments: Argument) -> None:
    group.check(op, *arguments, tolerance=lambda _: "0ulp@0")


def check_norm(group: Group, x: Named, *arguments: Argument) -> None:
    group.check("norm", x, *arguments, tolerance=lambda d: "1ulp" if dtypes.is_half(d) else "8ulp")


def operands(group: Group, left: Shape, right: Shape, dtype: DType) -> tuple[Named, Named]:
    return (
        group.array("a", samples.scattered(left, dtype, seed=1)),
        group.array("b", samples.scattered(right, dtype, seed=2)),
    )


def on_dtype(dtype: DType) -> Group:
    group = Group(f"products_{dtype}")
    a, b = operands(group, (5,), (5,), dtype)
    for op in ("dot", "inner", "outer"):
        check(group, op, a, b)
    check(group, "vecdot", a, b, -1)
    for order in (None, 0, 1, 3, INF, -INF):
        check_norm(group, a, order, None)
    a, b = operands(group, (2, 3), (2, 3), dtype)
    for op in ("inner", "kron"):
        check(group, op, a, b)
    check(group, "trace", a, 0, 0, 1)
    group.check_dtype("tensordot", a, b, 2)
    group.check_dtype("norm", a, 1, None)
    return group


def shapes() -> Group:
    group = Group("products_shapes")
    pairs: list[tuple[Shape, Shape]] = [((), ()), ((), (2, 3)), ((2, 3), (3,)), ((3,), (2, 3, 3))]
    pairs += [((2, 2, 3), (2, 3, 3)), ((2, 1), (1, 1)), ((2, 0), (0, 0)), ((0,), (0,))]
    pairs += [((0, 3), (3,)), ((2,), (3,))]
    for left, right in pairs:
        a, b = operands(group, left, right, FLOAT32)
        for op in ("dot", "inner", "outer", "kron"):
            check(group, op, a, b)
        check(group, "vecdot", a, b, -1)
    a, b = operands(group, (2, 1) * 4, (1, 2, 2) + (1,) * 5, FLOAT32)
    check(group, "kron", a, b)
    a, b = operands(group, (3, 2, 1), (3, 4), np.dtype("complex64"))
    for axis in (0, -1, 2):
        check(group, "vecdot", a, b, axis)
    return group


def over_axes() -> Group:
    group = Group("products_axes", also="unfused")
    a, b = operands(group, (2, 3, 4), (2, 4, 3), FLOAT32)
    b = group.let("turned", "transpose", b, None)
    calls: list[tuple[Argument, ...]] = [(2,), (1,), (0, 2), (-1, 1), ((2, 1), (1, 0))]
    calls += [((0, 1, 2), (2, 0, 1)), ((0, 1), (2,)), ((1, 1), (0, 0))]
    for axes in calls:
        check(group, "tensordot", a, b, *axes)
    row = group.array("row", samples.scattered((2,), FLOAT32))
    check(group, "tensordot", row, b, 0)
    group.expect("tensordot", a, b, 4, gives="ShapeError")
    group.expect("tensordot", a, b, 3, 0, gives="ShapeError")
    group.expect("tensordot", a, b, -1, gives="ValueError")
    for where in [(0, 0, 1), (1, -1, 1), (-2, 1, 0), (9, 0, 1), (0, 1, 1)]:
        check(group, "trace", b, *where)
    check(group, "trace", row, 0, 0, 1)
    return group


def special_values() -> Group:
    group = Group("products_special_values")
    arrays: list[tuple[Array, Array]] = [
        (np.array([INF, 1, -0.0]), np.array([0, 2.0, 3])),
        (np.array([INF, -1, 1]), np.array([-2, 2.0, 3])),
        (np.array([-128, 127, 127], np.int8), np.array([-128, 127, 2], np.int8)),
        (np.array([-128, 127, 1], np.int8), np.array([255, 255, 0], np.uint8)),
        (np.array([300, 300, 1], np.float16), np.array([300, -300, 1], np.float16)),
        (np.array([1, 2, 3], np.int64), np.array([1j, 2, -1], np.complex64)),
    ]
    for left, right in arrays:
        a, b = group.array("a", left), group.array("b", right)
        check(group, "dot", a, b)
        check(group, "vecdot", b, a, 0)
        group.check("outer", a, b)
    x = group.array("x", np.array([[0, -0.0, 0], [1, NAN, INF], [-INF, 2, 0], [3, 0, -4]]))
    for order in (None, 0, 1, 2, 0.5, -1, -2.5, INF, -INF):
        check_norm(group, x, order, 1)
    check_norm(group, group.array("large", np.array([300, 400], np.float16)), None, None)
    check_norm(group, group.array("lowest", np.array([-128, 3], np.int8)), 1, None)
    return group


def norms() -> Group:
    group = Group("norms")
    cube = group.let("cube", "flip", group.array("x", samples.scattered((2, 3, 4), FLOAT32)), 1)
    matrix = group.array("matrix", samples.scattered((3, 2), np.dtype("complex128")))
    for order in (None, 1, -1, INF, -INF):
        check_norm(group, matrix, order, None)
        check_norm(group, cube, order, (2, 0), True)
        check_norm(group, cube, order, -2)
        check_norm(group, cube, order, None, True)
    for axes in (3, (0, 0), (0, 1, 2), ()):
        check_norm(group, cube, None, axes)
    for order in (0, 3, NAN):
        group.expect("norm", matrix, order, None, gives="ValueError")
    nothing = group.array("nothing", np.zeros((0, 2), FLOAT32))
    point = group.array("point", np.array(-2.5))
    for order in (None, 1, -1, INF, -INF):
        check_norm(group, nothing, order, 0)
        check_norm(group, nothing, order, None)
        check_norm(group, point, order, None)
    return group


def groups() -> Iterator[Group]:
    yield from map(on_dtype, dtypes.ALL)
    yield from (shapes(), over_axes(), special_values(), norms())
