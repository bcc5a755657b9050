"""Functions of samples: filters, windows, interpolation, derivatives and integrals."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import dtypes
import functions
import oracle
import samples
from case_file import Argument, Group, unnamed
from dtypes import Array, DType, is_half, round_to
from functions import optional
from samples import INF, NAN
from several import one_of

SINGLE, DOUBLE = np.dtype("float32"), np.dtype("float64")
MODES = ("full", "same", "valid")


def gradient(f: Array, axes: Any, edge_order: Any, *spacing: Any) -> Any:
    found = np.gradient(f, *spacing, axis=axes, edge_order=edge_order)
    return found if isinstance(found, tuple) else [found]


def unwrap(p: Array, axis: int, period: Any = 2 * np.pi, discont: Any = None) -> Any:
    if p.dtype.kind in "iu":
        p = p.astype(np.int64)  # NumPy keeps the dtype, which a counter soon outgrows.
    return np.unwrap(p, discont, axis, period=period)


functions.define(
    {
        "gradient": one_of(gradient),
        "interp": lambda x, xp, fp, *rest: np.interp(x, xp, fp, *map(optional, rest)),
        "trapezoid": lambda y, x, dx, axis: np.trapezoid(y, optional(x), dx, axis),
        "unwrap": unwrap,
    }
)


def check(group: Group, op: str, *arguments: Argument, size: int = 1) -> None:
    """Terms cancel, so errors are measured against the `size` of the largest."""
    values = oracle.exact(op, unnamed(arguments))
    allowed = f"{2 if is_half(values.dtype) else 8}ulp@{size}"
    group.expect(op, *arguments, gives=values, tolerance=allowed)


def filters_of(dtype: DType) -> Group:
    """Each of the three ways to a result. Sums of these floats are exact until they are stored."""
    group = Group(f"convolve_{dtype}")
    x = group.array("x", samples.scattered((20,), dtype))
    for taps, op, mode in (
        (3, "convolve", "same"),
        (17, "correlate", "same"),
        (18, "correlate", "valid"),
    ):
        v = samples.scattered((taps,), dtype, seed=1)
        sparse = v & (np.arange(taps) % 8 == 1) if dtype.kind == "b" else v
        group.check(op, x, group.array("v", sparse), mode, tolerance=lambda _: "equal")
    return group


def filter_modes() -> Group:
    group = Group("convolve_modes", also="unfused")
    for n, m in ((1, 1), (5, 2), (4, 4), (3, 6), (4, 5), (18, 21)):
        a = group.array("a", samples.scattered((n,), np.dtype("int32")))
        v = group.array("v", samples.scattered((m,), np.dtype("int16"), seed=1))
        for mode in MODES:
            group.check("convolve", a, v, mode)
            group.check("correlate", a, v, mode)
    z = group.array("z", samples.scattered((4,), np.dtype("complex64")))
    short = group.array("short", np.array([1.5, -2], SINGLE))
    check(group, "correlate", short, z, "same")
    check(group, "convolve", group.array("lone", np.array(2)), short, "full")
    for length in (4, 18):
        plain = group.array("plain", np.ones(length + 2))
        special = group.array("special", np.array([INF, *[1] * (length - 2), NAN]))
        check(group, "convolve", plain, special, "full")
        check(group, "convolve", special, group.array("few", np.ones(length - 1)), "full")
    return group


def windows() -> Group:
    group = Group("windows")
    for count in (0, 1, 2, 7, 8):
        for op in ("hanning", "hamming", "blackman", "bartlett"):
            check(group, op, count)
        check(group, "kaiser", count, -8.6)
    for beta in (0.0, 14.0, 26.0, 700.0):
        group.expect("kaiser", 12, beta, gives=np.kaiser(12, beta), tolerance=f"{8 + 2 * beta}ulp")
    return group


def unwrapping() -> Group:
    group = Group("unwrap", also="unfused")
    x = group.array("x", 5 * samples.scattered((3, 6), DOUBLE))
    for rest in ((-1,), (0,), (1, 2.5), (1, 4), (1, 2.0, 6.0), (1, 2.0, 0.25)):
        check(group, "unwrap", x, *rest, size=32)
    check(group, "unwrap", group.array("single", x.values.astype(SINGLE)), 1, size=32)
    whole = group.array("whole", np.array([0, 2, 0, 6, 0, 1, 13, -2, 3], np.int16))
    for period in (4, 5, 4.0):
        check(group, "unwrap", whole, 0, period)
    for values in ([1, 9, NAN, 2], [INF, 1], [7.0], []):
        check(group, "unwrap", group.array("few", np.array(values, DOUBLE)), 0, size=8)
    return group


def interpolation() -> Group:
    group = Group("interp", also="unfused")
    xp = group.array("xp", np.array([-1, 0, 0.5, 0.5, 2, 3]))
    fp = group.array("fp", np.array([2, -1, 0.25, 4, 1, -3]))
    x = group.array("x", np.array([[-2, -1, -0.3, 0, 0.4, 0.5], [1.7, 3, 8.2, INF, -INF, NAN]]))
    group.check("interp", x, xp, fp)
    group.check("interp", x, xp, fp, -7, NAN)
    group.check("interp", 0.1, xp, fp, "none", 5)
    group.check("interp", x, xp, group.array("steep", np.array([INF, INF, 1, NAN, 1, -INF])))
    finite = group.array("finite", np.linspace(-5, 5, 9, dtype=SINGLE))
    waves = group.array("waves", samples.scattered((6,), np.dtype("complex64")))
    check(group, "interp", finite, xp, waves, 1j, 2)
    mixed = group.array("mixed", np.array([190, -190, 350, -350, 0, 100], np.int16))
    angles = group.array("angles", np.array([-180, -170, -185, 185, -10, -5, 0, 365, 720]))
    for heights, period in ((fp, 360.0), (waves, -360.0)):
        check(group, "interp", angles, mixed, heights, "none", "none", period)
    one = group.array("one", np.array([0], np.uint8))
    group.check("interp", finite, one, one, 3, 4)
    group.check("interp", finite, one, one, "none", "none", 2.0)
    group.check("interp", group.array("empty", np.zeros((0, 2))), xp, fp)
    return group


def derivatives() -> Group:
    group = Group("gradient", also="unfused")
    f = group.array("f", samples.scattered((3, 5), DOUBLE))
    x = group.array("x", np.array([0, 1, 1.5, 3.5, 4]))
    y = group.array("y", np.array([9, 5, 4], np.uint8))
    for order in (1, 2):
        for rest in (
            (None, order),
            (None, order, 0.5),
            ((-1, 0), order, x, 2),
            (None, order, y, x),
        ):
            for which in ("count", 0, 1):
                check(group, "gradient", which, f, *rest, size=8)
    for name in ("int8", "uint64", "float16", "float32", "complex64"):
        line = group.array("line", samples.scattered((5,), np.dtype(name)))
        check(group, "gradient", 0, line, 0, 1, 0.5)
        if name != "float16":
            check(group, "gradient", 0, line, 0, 2, x, size=8 if "t32" in name else 512)
    gap = group.array("gap", np.array([1, 2, NAN, 8, 16]))
    check(group, "gradient", 0, gap, 0, 1, group.array("even", np.arange(5)))
    check(group, "gradient", 0, group.array("pair", np.array([[1.0, 4.0]])), 1, 1)
    return group


def integrals() -> Group:
    group = Group("trapezoid", also="unfused")
    y = group.array("y", samples.scattered((3, 4), SINGLE))
    x = group.array("x", np.array([0, 2, 3], np.int8))
    grid = group.array("grid", samples.scattered((3, 4), DOUBLE, seed=1))
    for rest in (("none", 1.0, -1), ("none", 0.25, 0), (x, 1.0, 0), (grid, 1.0, 0), (grid, 1.0, 1)):
        check(group, "trapezoid", y, *rest)
    check(group, "trapezoid", x, "none", 0.5, 0)
    for name in ("float16", "complex128"):
        check(
            group,
            "trapezoid",
            group.array("line", round_to([1, 2.5, -4], np.dtype(name))),
            x,
            1.0,
            0,
        )
    for shape in ((2, 0), (2, 1)):
        check(group, "trapezoid", group.array("few", np.ones(shape)), "none", 1.0, 1)
    return group


def groups() -> Iterator[Group]:
    yield from map(filters_of, dtypes.ALL)
    yield from (
        filter_modes(),
        windows(),
        unwrapping(),
        interpolation(),
        derivatives(),
        integrals(),
    )
