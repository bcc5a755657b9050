"""Sorts by several keys, operations on sets, distinct rows, and bins in several dimensions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import functions
import samples
from case_file import Argument, Group, unnamed
from dtypes import Array
from functions import Function, optional
from samples import INF, NAN
from several import check_all, one_of

SINGLE, DOUBLE = np.dtype("float32"), np.dtype("float64")


def binned(function: Function) -> Function:
    """The range, if there is one, reaches as far from 0 in every direction."""

    def counting(points: Array, weights: Any, density: bool, reach: Any, *bins: Any) -> Any:
        ndim = 2 if function is np.histogram2d else points.shape[1]
        options = {
            "bins": bins if len(bins) > 1 else bins * ndim,
            "range": None if optional(reach) is None else [(-reach, reach)] * ndim,
            "density": density,
            "weights": optional(weights),
        }
        if function is np.histogram2d:
            return function(*points, **options)
        counts, edges = function(points, **options)
        return counts, *edges

    return counting


functions.define(
    {
        "lexsort": lambda axis, *keys: np.lexsort(keys, axis),
        "unique.along": one_of(
            lambda a, axis: np.unique(a, True, True, True, axis, equal_nan=False)
        ),
        "histogramdd": one_of(binned(np.histogramdd)),
        "histogram2d": one_of(binned(np.histogram2d)),
    }
)


def keys_and_edges() -> Group:
    group = Group("lexsort_and_digitize", also="unfused")
    a = group.array("a", samples.scattered((2, 6), np.dtype("bool")))
    b = group.array("b", samples.scattered((2, 6), np.dtype("int8"), seed=1) % 3)
    c = group.array("c", np.array([[1, NAN, 0, -0.0, NAN, 1], [INF, 1, 1, 0, 1, 0]], SINGLE))
    for axis, *keys in ((-1, a), (-1, a, b), (1, b, a, c), (0, c, b)):
        group.check("lexsort", axis, *keys)
    empty = group.array("empty", np.zeros(0))
    group.check("lexsort", 0, empty, empty)
    group.check("lexsort", 0, a, empty)
    x = group.array("x", np.array([-INF, -1, 0, 0.5, 1, 2, 3, NAN], SINGLE))
    for values in ([0, 1, 1, 2], [2, 1, 1, 0], [1, 1], [1], []):
        edges = group.array("edges", np.array(values, np.int8))
        for right in (False, True):
            group.check("digitize", x, edges, right)
    return group


def sets() -> Group:
    group = Group("set_algebra")
    a = group.array("a", np.array([[5, 1, 3], [1, -7, 5]], np.int8))
    b = group.array("b", np.array([200, 3, 3, 5], np.uint8))
    gaps = group.array("gaps", np.array([NAN, 3, INF, NAN, 0.5], SINGLE))
    empty = group.array("empty", np.zeros(0, np.int8))
    for op in ("union1d", "intersect1d", "setdiff1d", "setxor1d"):
        for left, right in ((a, b), (gaps, a), (gaps, gaps), (a, empty), (empty, b)):
            group.check(op, left, right)
    return group


def distinct_entries() -> Group:
    group = Group("unique_along")
    cube = group.array("cube", samples.scattered((6, 2, 1), np.dtype("bool")))
    gaps = np.array([[1, NAN], [NAN, 2], [1, 0], [1, NAN], [NAN, 1], [1, 0], [-INF, 7]], SINGLE)
    waves = np.array([[1j, 2, 1j, 1j], [0, 1, -1j, 0]], np.complex64)
    # These take more than one round of ranking.
    long = np.repeat(samples.scattered((1, 35), np.dtype("int8")) % 2, 5, 0)
    long[1, -1], long[2, 33], long[4, 0] = -1, 3, -5
    for axis in (0, 1, -1):
        check_all(group, "unique.along", cube, axis)
    for values, axis in (
        (gaps, 0),
        (gaps[:, 1], 0),
        (waves, 1),
        (long, 0),
        (np.zeros((0, 2)), 0),
        (np.zeros((3, 0)), 0),
    ):
        check_all(group, "unique.along", group.array("a", values), axis)
    check_all(group, "unique.along", cube, 3)
    return group


def histograms() -> Group:
    group = Group("histogramdd")

    def check(op: str, *arguments: Argument) -> None:
        for which in range(functions.apply(op, ["count", *unnamed(arguments)])):
            values = functions.apply(op, [which, *unnamed(arguments)])
            allowed = "8ulp" if which == 0 and arguments[2] else "equal"
            group.expect(op, which, *arguments, gives=values, tolerance=allowed)

    points = group.array("points", samples.scattered((12, 3), SINGLE))
    weights = group.array("weights", samples.counted((12,)))
    edges = group.array("edges", np.array([-1.5, 0, 0.25, 1]))
    check("histogramdd", points, "none", False, "none", 2)
    check("histogramdd", points, weights, True, "none", 2, edges, 1)
    check("histogramdd", points, weights, False, 1.3, 3, 1, 2)
    check("histogramdd", group.array("nothing", np.zeros((0, 2))), "none", False, "none", 2)
    pairs = group.array("pairs", samples.scattered((2, 12), np.dtype("int8")) // 40)
    check("histogram2d", pairs, "none", False, "none", 3, 2)
    check("histogram2d", pairs, weights, True, "none", edges)
    special = group.array("special", np.array([[0, NAN, 1, 1, -1], [INF, 0, 1, 0, -1]]))
    check("histogram2d", special, "none", False, 1.0, 2)
    group.check("histogram_bin_edges", points, 3)
    group.check("histogram_bin_edges", pairs, 3)
    return group


def groups() -> Iterator[Group]:
    yield from (keys_and_edges(), sets(), distinct_entries(), histograms())
