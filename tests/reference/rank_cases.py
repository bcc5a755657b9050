"""Quantiles and histograms."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import dtypes
import functions
import samples
from case_file import Argument, Group
from dtypes import BFLOAT16, COMPLEXES, FLOATS, Array, DType, is_inexact, round_to
from functions import Function, optional
from samples import INF, NAN

METHODS = ["linear", "lower", "higher", "nearest", "midpoint"]
SINGLE, DOUBLE = np.dtype("float32"), np.dtype("float64")


def ranked(function: Function) -> Function:
    """Floats keep their dtype, where NumPy lets an array of levels widen them."""

    def at_levels(a: Array, q: Any, axes: Any, method: str, keepdims: bool = False) -> Any:
        widens = a.dtype.kind == "f" or (a.dtype.kind != "c" and method in ("linear", "midpoint"))
        wide = a.astype(DOUBLE) if widens else a
        result = function(wide, q, axes, method=method, keepdims=keepdims)
        return np.asarray(result).astype(a.dtype) if a.dtype.kind == "f" else result

    return at_levels


def histogram(part: int) -> Function:
    def function(a: Array, bins: Any, weights: Any, density: bool = False, *ends: float) -> Any:
        return np.histogram(
            a, bins, (ends[0], ends[1]) if ends else None, density, optional(weights)
        )[part]

    return function


def bincount(a: Array, weights: Any, least: int) -> Any:
    """NumPy's, of each line along the last axis."""
    length = max(least, int(a.max()) + 1 if a.size else 0)
    amounts = optional(weights)
    lines = np.ndindex(a.shape[:-1])
    counts = [np.bincount(a[i], None if amounts is None else amounts[i], length) for i in lines]
    return np.reshape(counts, (*a.shape[:-1], length))


functions.define(
    {
        **{name: functions.reduction(getattr(np, name)) for name in ("median", "nanmedian")},
        **{
            name: ranked(getattr(np, name))
            for name in ("quantile", "nanquantile", "percentile", "nanpercentile")
        },
        "bincount": bincount,
        "histogram.counts": histogram(0),
        "histogram.edges": histogram(1),
    }
)


def check(group: Group, op: str, *arguments: Argument) -> None:
    """As near as the arithmetic of interpolation allows."""
    group.check(op, *arguments, tolerance=lambda _: "2ulp@1" if "linear" in arguments else "equal")


def on_dtype(dtype: DType) -> Group:
    group = Group(f"rank_{dtype}")
    values = samples.scattered((3, 6), dtype)
    if is_inexact(dtype):
        values[1, 2] = values[2] = NAN
    x = group.array("x", values)
    for op in ("median", "nanmedian"):
        check(group, op, x, 1)
    if dtype in COMPLEXES:
        group.expect("quantile", x, 0.5, 1, "linear", gives="DTypeError")
        group.expect("histogram.counts", x, 3, "none", gives="DTypeError")
        return group
    levels = group.array("levels", np.array([0, 0.25, 0.5, 1]))
    for op in ("quantile", "nanquantile"):
        group.check(op, x, levels, 1, "linear", tolerance=lambda _: "equal")
        check(group, op, x, 0.3, 1, "nearest")
    if dtype != BFLOAT16:
        group.check("histogram.counts", x, 4, "none", False, -2.0, 62.0)
    if not is_inexact(dtype):
        group.check("bincount", group.array("small", (values[0] % 5).astype(dtype)), "none", 0)
    return group


def on_levels() -> Group:
    group = Group("rank_levels", also="unfused")
    x = group.array("x", samples.scattered((2, 3, 4), DOUBLE))
    turned = group.let("turned", "transpose", x, (2, 0, 1))
    levels = group.array("levels", np.array([[0, 0.1, 0.5], [1 / 3, 0.99, 1]]))
    for method in METHODS:
        group.check("quantile", x, levels, -1, method)
        group.check("nanpercentile", turned, 37.5, (0, 2), method, True)
    for axes in (None, 0, (2, 1), ()):
        group.check("median", turned, axes, True)
        group.check("percentile", x, 90, axes, "linear")
    group.check("median", group.array("lone", np.array(3)), None)
    hollow = group.array("hollow", np.zeros((2, 0), SINGLE))
    group.check("median", hollow, 0)
    group.check("median", hollow, 1)
    group.expect("nanquantile", hollow, 0.5, 1, "lower", gives=np.full(2, NAN, SINGLE))
    group.expect("quantile", x, 1.5, 0, "linear", gives="ValueError")
    group.expect("percentile", x, NAN, 0, "linear", gives="ValueError")
    group.check("median", x, 3)
    return group


def on_extremes() -> Group:
    """NumPy overflows on these, or takes infinity from infinity."""
    group = Group("rank_extremes")
    for dtype in FLOATS:
        top = float(dtypes.limits(dtype).max)
        pairs = [[top, top], [-top, top], [1, INF], [-INF, 1], [INF, INF], [-INF, INF]]
        x = group.array(f"x_{dtype}", round_to(pairs, dtype))
        middles = round_to([top, 0, INF, -INF, INF, NAN], dtype)
        group.expect("median", x, 1, gives=middles)
        group.expect("quantile", x, 0.5, 1, "linear", gives=middles)
        group.expect("quantile", x, 0, 1, "linear", gives=x.values[:, 0])
    wide = group.array("wide", np.array([2**63 - 1, -(2**63), 2**63 - 2]))
    group.expect("quantile", wide, 0.5, 0, "higher", gives=np.array(2**63 - 2))
    return group


def on_histograms() -> Group:
    group = Group("rank_histograms", also="unfused")
    weights = group.array("weights", samples.scattered((3, 7), DOUBLE, seed=1))
    for dtype in (SINGLE, DOUBLE, np.dtype("int16")):
        tenths = np.arange(21).reshape(3, 7) * (0.1 if is_inexact(dtype) else 3)
        x = group.array(f"x_{dtype}", tenths.astype(dtype))
        for part in ("histogram.counts", "histogram.edges"):
            group.check(part, x, 20, "none")
            group.check(part, x, 7, weights, False, 0.3, 1.7)
    edges = group.array("edges", np.array([-INF, 3, 3, 10.5, 60]))
    group.check("histogram.counts", x, edges, weights)
    group.expect(
        "histogram.counts",
        *(x, 4, weights, True),
        gives=functions.apply("histogram.counts", [x.values, 4, weights.values, True]),
        tolerance="4ulp",
    )
    special = group.array("special", samples.few(SINGLE))
    group.check("histogram.counts", special, 4, "none", False, -3.0, 1.0)
    group.expect("histogram.counts", special, 4, "none", gives="ValueError")
    for name, values in [("same", np.full(3, 2.0)), ("empty", np.zeros(0)), ("lone", np.array(1))]:
        a = group.array(name, values)
        group.check("histogram.counts", a, 3, "none")
        group.check("histogram.edges", a, 3, "none")
    labels = group.array("labels", np.array([3, 0, 3, 1, 3, 6, 0], np.uint8))
    row = group.array("row", weights.values[0].astype(SINGLE))
    group.check("bincount", labels, row, 2)
    group.check("bincount", group.let("backwards", "flip", labels, 0), labels, 9)
    for least in (0, 2):
        group.check("bincount", group.array(f"no_labels{least}", np.zeros(0, int)), "none", least)
    batch = group.array("batch", samples.counted((2, 2, 3)) ** 2 % 5)
    group.check("bincount", batch, "none", 0)
    group.check("bincount", group.let("turned", "transpose", batch, (0, 2, 1)), "none", 6)
    group.check("bincount", batch, group.array("shares", samples.scattered((2, 2, 3), SINGLE)), 0)
    group.check("bincount", group.array("hollow", np.zeros((2, 0), int)), "none", 3)
    return group


def groups() -> Iterator[Group]:
    yield from map(on_dtype, dtypes.ALL)
    yield on_levels()
    yield on_extremes()
    yield on_histograms()
