"""Polynomials, and products of vectors."""

from collections.abc import Iterator

import numpy as np

import functions
import samples
from case_file import Argument, Group
from dtypes import DType

functions.define({"cross": lambda a, b, axis: np.cross(a, b, axis=axis)})


def check(group: Group, op: str, *arguments: Argument) -> None:
    """Products of such small multiples of 1/4 are exact."""
    group.check(op, *arguments, tolerance=lambda _: "equal")


def polynomials(dtype: DType) -> Group:
    group = Group(f"polynomial_{dtype}")
    p = group.array("p", samples.scattered((4,), dtype))
    q = group.array("q", samples.scattered((2,), dtype, seed=1))
    for op in ("polyadd", "polysub", "polymul"):
        check(group, op, p, q)
        check(group, op, q, p)
    for order in (0, 1, 3, 5):
        check(group, "polyder", p, order)
    for order, constants in ((0, 0), (1, 0), (2, 1.5), (2, q)):
        values = functions.apply(
            "polyint", [p.values, order, getattr(constants, "values", constants)]
        )
        group.expect("polyint", p, order, constants, gives=values, tolerance="2ulp@1")
    check(group, "poly", p)
    for columns, increasing in ((None, False), (6, True), (1, False), (0, True)):
        check(group, "vander", p, columns, increasing)
    return group


def vector_products(dtype: DType) -> Group:
    group = Group(f"vector_products_{dtype}")
    a = group.array("a", samples.scattered((2, 3), dtype))
    b = group.array("b", samples.scattered((3, 2), dtype, seed=1))
    v = group.array("v", samples.scattered((3,), dtype, seed=2))
    batch = group.array("batch", samples.scattered((2, 3, 3), dtype, seed=3))
    check(group, "vdot", a, b)
    for matrices, vectors in ((batch, v), (batch, a)):
        check(group, "matvec", matrices, vectors)
        check(group, "vecmat", vectors, matrices)
    check(group, "matvec", a, v)
    check(group, "vecmat", v, b)
    for left, right, axis in ((a, v, -1), (v, b, 0), (batch, a, 1), (b, v, -1), (a, b, 0)):
        if left.values.shape[axis] == right.values.shape[axis] == 3:
            check(group, "cross", left, right, axis)
        else:
            group.expect("cross", left, right, axis, gives="ShapeError")
    return group


def groups() -> Iterator[Group]:
    for name in ("int16", "float32", "complex128"):
        yield polynomials(np.dtype(name))
        yield vector_products(np.dtype(name))
