"""Spaced values, grids, and diagonal and triangular matrices."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import dtypes
import functions
import samples
from case_file import Group
from dtypes import DType
from several import check_all, one_of

INT32, FLOAT32, COMPLEX64 = np.dtype("int32"), np.dtype("float32"), np.dtype("complex64")


def eye(
    rows: int, columns: int, k: int, value: Any, batch: tuple[int, ...], dtype: Any = None
) -> Any:
    matrices = np.zeros((*batch, rows, columns), dtype or np.result_type(float, value))
    matrices[..., np.eye(rows, columns, k, bool)] = value
    return matrices


functions.define(
    {
        "eye.options": eye,
        "linspace.options": lambda a, b, n, end, dtype=None: np.linspace(a, b, n, end, dtype=dtype),
        "meshgrid": one_of(lambda kind, sparse, *x: np.meshgrid(*x, indexing=kind, sparse=sparse)),
    }
)


def on_dtype(dtype: DType) -> Group:
    group = Group(f"matrices_{dtype}")
    special = samples.few(dtype)
    x = group.array("x", np.resize(special[::-1], (4, 4)))
    group.check("tril", x, 0)
    group.check("triu", x, -1)
    group.check("diag", group.array("v", np.resize(special[::-1], 3)), 1)
    group.check("diag", x, -1)
    group.check("tri", 4, 4, 1, dtype)
    group.check("eye.options", 4, 4, -2, 3, (), dtype)
    group.check_dtype("empty", (2, 3), dtype)
    group.check_dtype("empty_like", x)
    group.check_dtype("empty_like", x, FLOAT32)
    return group


def offsets() -> Group:
    group = Group("matrices_offsets", also="unfused")
    batch = group.array("batch", samples.counted((2, 3, 4)))
    turned = group.let("turned", "transpose", group.array("x", samples.counted((4, 3))), None)
    backwards = group.let("backwards", "flip", group.array("v", samples.counted((2,))), None)
    for k in (-5, -2, 0, 1, 4):
        group.check("eye.options", 3, 4, k, -0.0 if k else samples.NAN, (2,))
        group.check("tri", 3, 4, k, FLOAT32)
        group.check("diag", turned, k)
        for op in ("tril", "triu"):
            group.check(op, batch, k)
    for k in (-2, 0, 2):
        group.check("diag", backwards, k)
    group.check("tril", turned, 1)
    group.check("triu", backwards, 0)
    group.expect("tril", batch, 2**63 - 1, gives=batch.values)
    group.expect("triu", batch, -(2**63), gives=batch.values)
    group.expect("eye.options", 3, 4, -(2**63), 1, (2,), gives=np.zeros((2, 3, 4)))
    return group


def corners() -> Group:
    group = Group("matrices_corners")
    group.check("eye.options", 2, 2, 0, 1 - 2j, (1, 2))
    group.check("eye.options", 2, 2, 0, 1, (0,))
    group.check("eye.options", 2, 2, 0, 1, (-1,))
    group.check("eye.options", 2, 2, 0, 300, (), np.dtype("int8"))
    group.check("eye.options", 2, 2, 0, 1j, (), FLOAT32)
    group.check("tri", 0, 2, 0, FLOAT32)
    group.expect("tri", -1, 2, 0, FLOAT32, gives="ShapeError")
    nothing = group.array("nothing", np.zeros(0, INT32))
    point = group.array("point", np.array(1.0))
    for k in (0, -2):
        group.check("diag", nothing, k)
    group.check("diag", point, 0)
    group.check("diag", group.array("cube", np.zeros((1, 1, 1))), 0)
    group.expect("diag", nothing, -(2**63), gives="LimitError")
    group.check("tril", group.array("flat", np.zeros((2, 0, 3))), 0)
    group.expect("tril", point, 0, gives="ShapeError")
    return group


def spaced() -> Group:
    group = Group("creation_spaced")

    def near(op: str, *arguments: Any, ulps: int) -> None:
        expected = functions.apply(op, list(arguments))
        group.expect(op, *arguments, gives=expected, tolerance=f"{ulps}ulp@1")

    for endpoint in (True, False):
        for count in (0, 1, 7):
            group.check("linspace.options", 0.1, -3, count, endpoint)
            near("linspace.options", 0.1 + 2j, -3, count, endpoint, ulps=4)
        near("linspace.options", 1, 1 - 0.3j, 7, endpoint, COMPLEX64, ulps=1)
        group.check("linspace.options", 0.0, 1e-323, 9, endpoint)  # The step underflows.
        for dtype in (INT32, np.dtype("float16"), COMPLEX64):
            group.check("linspace.options", 2.5, -7, 7, endpoint, dtype)
        for base in (10.0, 2.0, 0.5):
            near("logspace", -1, 2.5, 7, endpoint, base, ulps=4)
        near("logspace", 0.5j, 1 - 1j, 7, endpoint, 10.0, ulps=32)
    near("logspace", -1, 2.5, 7, True, 10.0, FLOAT32, ulps=1)
    group.check("logspace", 0, 15, 16, True, 10.0, np.dtype("int64"))
    group.check("logspace", 0, 3, 7, True, 3.0, INT32)
    group.check("logspace", 0, 3, 0, True, 10.0)
    group.expect("linspace.options", 0, 1j, 3, True, FLOAT32, gives="DTypeError")
    group.expect("logspace", 0, 1j, 3, True, 10.0, INT32, gives="DTypeError")
    group.expect("logspace", 0, 1, -1, True, 10.0, gives="ValueError")
    return group


def grids() -> Group:
    group = Group("creation_grids")
    x = group.array("x", samples.counted((3,)))
    y = group.array("y", np.array([[0.5], [-0.0]], FLOAT32))
    z = group.array("z", np.array(True))
    nothing = group.array("nothing", np.zeros(0))
    for arrays in ([], [y], [x, y], [y, z, x], [x, nothing]):
        for indexing in ("xy", "ij"):
            for sparse in (False, True):
                check_all(group, "meshgrid", indexing, sparse, *arrays)
    return group


def groups() -> Iterator[Group]:
    yield from map(on_dtype, dtypes.ALL)
    yield from (offsets(), corners(), spaced(), grids())
