"""Matrix products. The samples multiply and add in float32 without rounding, in any order."""

from collections.abc import Iterator

import numpy as np

import dtypes
import samples
from case_file import Group, Named
from dtypes import DType

Shape = tuple[int, ...]


def check(group: Group, a: Named, b: Named) -> None:
    group.check("matmul", a, b, tolerance=lambda _: "0ulp@0")


def operands(group: Group, left: Shape, right: Shape, dtype: DType) -> tuple[Named, Named]:
    return (
        group.array("a", samples.scattered(left, dtype, seed=1)),
        group.array("b", samples.scattered(right, dtype, seed=2)),
    )


def on_dtype(dtype: DType) -> Group:
    group = Group(f"matmul_{dtype}")
    check(group, *operands(group, (2, 3, 5), (5, 4), dtype))
    if dtypes.is_inexact(dtype):
        a, b = operands(group, (5, 3), (2, 5), dtype)
        check(group, group.let("at", "transpose", a, None), group.let("bt", "transpose", b, None))
    return group


def shapes(dtype: DType) -> Group:
    group = Group(f"matmul_shapes_{dtype}")
    pairs: list[tuple[Shape, Shape]] = [
        ((4,), (4,)),
        ((4,), (4, 3)),
        ((3, 4), (4,)),
        ((4,), (2, 4, 3)),
        ((2, 3, 4), (4,)),
        ((3, 1), (1, 2)),
        ((2, 4), (3, 4, 2)),
        ((2, 1, 2, 4), (3, 4, 2)),
        ((2, 0), (0, 3)),
        ((0,), (0,)),
        ((0, 2), (2, 3)),
        ((0, 2, 3), (3, 2)),
        ((), (3,)),
        ((2, 3), (2, 3)),
        ((2, 1, 3), (3, 3, 1)),
    ]
    for left, right in pairs:
        check(group, *operands(group, left, right, dtype))
    a, b = operands(group, (2, 3, 4), (4, 2, 3), dtype)
    check(group, a, group.let("at", "swapaxes", a, 1, 2))
    check(group, group.let("flipped", "flip", a, 2), group.let("bt", "transpose", b, (1, 0, 2)))
    return group


def mixed_dtypes() -> Group:
    group = Group("matmul_mixed_dtypes")
    for left, right in (("int8", "uint8"), ("bfloat16", "float16"), ("float64", "complex64")):
        a = group.array("a", samples.scattered((2, 3), np.dtype(left)))
        check(group, a, group.array("b", samples.scattered((3, 2), np.dtype(right), seed=1)))
    return group


def groups() -> Iterator[Group]:
    yield from map(on_dtype, dtypes.ALL)
    yield from (shapes(np.dtype("int32")), shapes(np.dtype("float32")), mixed_dtypes())
