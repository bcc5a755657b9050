"""Creation, broadcasting and rearrangement."""

from collections.abc import Iterator

import numpy as np

import dtypes
import samples
from case_file import Argument, Group

INT8, INT32, UINT8 = np.dtype("int8"), np.dtype("int32"), np.dtype("uint8")
FLOAT16, FLOAT32, FLOAT64 = np.dtype("float16"), np.dtype("float32"), np.dtype("float64")
Calls = list[tuple[Argument, ...]]


def filled() -> Group:
    group = Group("creation_filled")
    for dtype in dtypes.ALL:
        group.check("zeros", (2, 3), dtype)
        group.check("ones", (2, 3), dtype)
        group.check("full", (2, 3), 2.5, dtype)
        group.check("eye", 2, 3, dtype)
    for value in (True, -7, 2**63, -0.0, samples.NAN, 1 - 2j):
        group.check("full", (), value)
    group.check("full", (2,), 300, INT8)
    group.check("zeros", (0, 3), FLOAT32)
    group.check("zeros", (-1,), FLOAT32)
    group.check("eye", 3, 2, FLOAT64)
    group.check("eye", 0, 2, FLOAT64)
    x = group.array("x", samples.scattered((2, 3), INT8))
    for op in ("zeros_like", "ones_like"):
        group.check(op, x)
        group.check(op, x, FLOAT16)
    group.check("full_like", x, 2.9)
    group.check("full_like", x, 2.9, FLOAT32)
    return group


def ranges() -> Group:
    group = Group("creation_ranges")
    whole: Calls = [(5,), (0,), (-3,), (-2, 3), (10, 0, -2), (1, 14, 3), (3, 1, 1)]
    whole += [(2**62, 2**62 + 5, 1), (250, 255, 1, UINT8), (0, 5, 1, FLOAT32)]
    fractional: Calls = [(4.5,), (0.1, 0.6, 0.1), (1, -0.2, -0.25), (0.1, 0.6, 0.1, FLOAT32)]
    fractional += [(0.1, 0.6, 0.1, FLOAT16), (-3, -0.5, 0.5, INT32), (0, 1, samples.INF)]
    for arguments in whole + fractional:
        group.check("arange", *arguments)
    for count in (0, 1, 2, 7):
        group.check("linspace", 0.1, 1.0, count, FLOAT64)
    for dtype in (INT32, FLOAT16, FLOAT32, np.dtype("complex64")):
        group.check("linspace", 2.5, -7.0, 7, dtype)
    return group


def broadcasting() -> Group:
    group = Group("broadcasting")
    pairs: list[tuple[tuple[int, ...], tuple[int, ...]]] = [
        ((), ()),
        ((), (3,)),
        ((2, 1, 3), (4, 1)),
        ((1,), (0,)),
        ((0, 3), (3,)),
        ((2, 1, 0), (3, 1)),
        ((2, 1) * 3 + (1, 1, 1, 1, 2, 1), (1, 2) * 2 + (1,) * 7 + (2,)),
        ((2,), (3,)),
        ((0,), (2,)),
    ]
    for left, right in pairs:
        a = group.array("a", samples.scattered(left, FLOAT32))
        b = group.array("b", samples.scattered(right, INT8, seed=1))
        group.check("-", a, b)
        group.check("where", a, b, a)
    return group


def rearrangements(dtype: dtypes.DType) -> Group:
    group = Group(f"rearrange_{dtype}")
    x = group.array("x", dtypes.round_to(np.arange(24).reshape(2, 3, 4), dtype))
    turned = group.let("turned", "transpose", x, (2, 0, 1))
    merged = group.let("merged", "reshape", turned, (6, 4))
    flipped = group.let("flipped", "flip", merged, 0)
    group.check("transpose", x, None)
    group.check("transpose", x, (1, -1, 0))
    group.check("swapaxes", x, 0, -2)
    group.check("flip", x, None)
    group.check("flip", turned, (0, 2))
    group.check("reshape", x, (4, -1))
    group.check("reshape", flipped, (3, 8))
    group.check("broadcast_to", group.let("tall", "expand_dims", merged, 1), (6, 2, 4))
    return group


def rearrangement_corners() -> Group:
    group = Group("rearrange_corners")
    x = group.array("x", samples.scattered((1, 3, 1, 2), INT32))
    point = group.array("point", samples.scattered((), INT32))
    empty = group.array("empty", samples.scattered((2, 0), INT32))
    deep = group.array("deep", samples.scattered((2, 1, 1, 2, 1, 2, 1, 1, 1, 2, 1, 2), INT32))
    for axes in (None, 0, (0, -2), 1):
        group.check("squeeze", x, axes)
    for axes in (-1, (0, 5), 5, (1, 1)):
        group.check("expand_dims", x, axes)
    for array in (point, empty, deep):
        for op in ("transpose", "flip", "squeeze"):
            group.check(op, array, None)
        for shape in ((-1,), (), (0, 5), (0, -1)):
            group.check("reshape", array, shape)
        group.check("broadcast_to", array, (3, 2, 0))
    group.check("transpose", x, (0, 1))
    group.check("swapaxes", x, 0, 4)
    return group


def groups() -> Iterator[Group]:
    yield from (filled(), ranges(), broadcasting(), rearrangement_corners())
    for name in ("uint8", "bfloat16", "float32", "complex128"):
        yield rearrangements(np.dtype(name))
