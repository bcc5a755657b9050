"""Statistics, and the reductions and scans that pass over NaN."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import dtypes
import functions
import oracle
import samples
from case_file import Argument, Group, Named, unnamed
from dtypes import COMPLEXES, FLOATS, Array, DType, is_half, is_inexact, limits, round_to
from functions import Function, optional
from samples import INF, NAN


def keeping(function: Function) -> Function:
    """A reduction that has `dtype` in NumPy."""
    return lambda a, axes, keepdims=False, dtype=None: function(a, axes, dtype, keepdims=keepdims)


def converting(function: Function) -> Function:
    """A reduction that lacks it."""

    def converted(a: Array, axes: Any, keepdims: bool = False, dtype: Any = None) -> Any:
        return function(a if dtype is None else a.astype(dtype), axes, keepdims=keepdims)

    return converted


def rms(mean: Function) -> Function:
    def function(a: Array, axes: Any, keepdims: bool) -> Any:
        # The magnitude of a complex infinity would hide a NaN in its other part.
        squares = np.where(np.isnan(a), NAN, abs(a * 1.0) ** 2)
        return np.sqrt(mean(squares, axes, keepdims=keepdims))

    return function


def nanptp(a: Array, axes: Any, keepdims: bool) -> Any:
    return np.nanmax(a, axes, keepdims=keepdims) - np.nanmin(a, axes, keepdims=keepdims)


def nan_position(extreme: Function) -> Function:
    """The first match of the extreme. NumPy's own can point at a NaN among infinities."""

    def function(a: Array, axes: Any, keepdims: bool) -> Any:
        matches = a == extreme(a, axes, keepdims=True)
        assert matches.any(axes).all(), "a line of nothing but NaN has no answer to record"
        return functions.position(np.argmax)(matches, axes, keepdims)

    return function


def cumulative(function: Function) -> Function:
    return lambda a, axis, initial=False, dtype=None: function(
        a, axis=axis, include_initial=initial, dtype=dtype
    )


def cov(a: Array, b: Any, rowvar: bool, ddof: int, *rest: Any) -> Any:
    fweights, aweights, dtype = (*map(optional, rest), None, None, None)[:3]
    return np.cov(a, optional(b), rowvar, False, ddof, fweights, aweights, dtype=dtype)


functions.define(
    {
        **{f"{name}.as": keeping(getattr(np, name)) for name in ("sum", "prod", "mean")},
        **{f"{name}.as": converting(getattr(np, name)) for name in ("min", "max", "any", "all")},
        **{name: keeping(getattr(np, name)) for name in ("nansum", "nanprod", "nanmean")},
        **{
            name: converting(getattr(np, name))
            for name in ("ptp", "count_nonzero", "nanmin", "nanmax")
        },
        "argmin.as": converting(np.argmin),
        "argmax.as": converting(np.argmax),
        "minmax.min": converting(np.min),
        "minmax.max": converting(np.max),
        "nanminmax.min": converting(np.nanmin),
        "nanminmax.max": converting(np.nanmax),
        "nanptp": converting(nanptp),
        "rms": converting(rms(np.mean)),
        "nanrms": converting(rms(np.nanmean)),
        "nanargmin": converting(nan_position(np.nanmin)),
        "nanargmax": converting(nan_position(np.nanmax)),
        "nanvar": functions.spread(np.nanvar),
        "nanstddev": functions.spread(np.nanstd),
        "nancummin": functions.accumulation(np.fmin),
        "nancummax": functions.accumulation(np.fmax),
        "cumulative_sum": cumulative(np.cumulative_sum),
        "cumulative_prod": cumulative(np.cumulative_prod),
        "average": lambda a, axes, weights="none", keepdims=False: np.average(
            a, axes, optional(weights), keepdims=keepdims
        ),
        "cov": cov,
        "corrcoef": lambda a, b, rowvar, dtype=None: np.corrcoef(
            a, optional(b), rowvar, dtype=dtype
        ),
    }
)

# fmt: off
PLAIN = ["rms", "ptp", "count_nonzero", "minmax.min", "minmax.max"]
SKIPPING = [
    "nansum", "nanprod", "nanmin", "nanmax", "nanminmax.min", "nanminmax.max", "nanptp",
    "nanargmin", "nanargmax", "nanmean", "nanvar", "nanstddev", "nanrms",
]
# fmt: on
SCANS = ["nancumsum", "nancumprod", "nancummin", "nancummax"]
CUMULATIVE = ["cumulative_sum", "cumulative_prod"]
ROUNDED = ["rms", "average", "nanprod", "nanmean", "nanvar", "nanstddev", "nanrms"]
SINGLE, DOUBLE = np.dtype("float32"), np.dtype("float64")


def check(group: Group, op: str, *arguments: Argument) -> None:
    """The samples add without rounding, in any order."""

    def tolerance(dtype: DType) -> str:
        if op not in ROUNDED:
            return "equal"
        return (
            "1ulp@0" if is_half(dtype) else "16ulp@0" if op in ("nanvar", "nanprod") else "8ulp@0"
        )

    group.check(op, *arguments, tolerance=tolerance)


def with_gaps(shape: tuple[int, ...], dtype: DType) -> Array:
    values = samples.scattered(shape, dtype)
    if is_inexact(dtype):
        values.flat[::3] = NAN
    if dtype in COMPLEXES:
        values.flat[3] = complex(1, NAN)
    return values


def on_dtype(dtype: DType) -> Group:
    group = Group(f"statistics_{dtype}")
    x = group.array("x", samples.scattered((3, 5), dtype))
    for op in PLAIN:
        check(group, op, x, 1)
    weights = group.array("weights", round_to([1, 0, 3, 2, 1], dtype))
    check(group, "average", x, 1, weights)
    gaps = group.array("gaps", with_gaps((3, 5), dtype))
    for op in SKIPPING:
        check(group, op, gaps, 1)
    small = group.array("small", with_gaps((2, 4), dtype))
    for op in SCANS + CUMULATIVE:
        # Scans are slow to compile, and on integers these are the plain ones.
        if is_inexact(dtype) or dtype == np.int8:
            check(group, op, small, 1)
        else:
            group.check_dtype(op, small, 1)
    group.check_dtype("cov", x, "none", True, 1)
    group.check_dtype("corrcoef", x, "none", True)
    return group


def special_values(dtype: DType) -> Group:
    group = Group(f"statistics_special_{dtype}")
    rows: list[list[float]] = [
        [NAN, NAN, NAN, NAN],
        [NAN, INF, NAN, INF],
        [NAN, NAN, -INF, -INF],
        [NAN, INF, -INF, 1],
        [NAN, NAN, 2, NAN],
        [5, NAN, 5, 2],
        [-0.0, 0, NAN, 0],
        [1, 2, INF, 0],
    ]
    x = group.array("x", round_to(rows, dtype))
    with_numbers = group.array("with_numbers", round_to(rows[1:], dtype))
    for op in PLAIN + SKIPPING + SCANS if dtype in FLOATS else SKIPPING[2:9] + SCANS[2:]:
        check(group, op, with_numbers if op.startswith("nanarg") else x, 1)
    bounds = limits(dtype)
    sizes = [bounds.max, bounds.max**0.5, 1, bounds.smallest_normal**0.5, bounds.smallest_normal]
    scaled = np.outer(
        [*map(float, sizes), float(bounds.smallest_subnormal) * 8], [1, -0.75, 0, 0.3]
    )
    extreme = group.array("extreme", round_to(scaled, dtype))
    for op in ("rms", "nanrms"):
        check(group, op, extreme, 1)
    return group


def over_axes() -> Group:
    group = Group("statistics_axes")
    x = group.array("x", with_gaps((2, 5, 2), SINGLE))
    for axes, keepdims in ((None, False), (1, True), ((2, 0), False), ((), False), (3, False)):
        for op in PLAIN + SKIPPING:
            if axes != () or "arg" not in op:
                check(group, op, x, axes, keepdims)
    for ddof in (1, 3):
        check(group, "nanvar", x, 1, False, ddof)
        check(group, "nanstddev", x, 1, False, ddof)
    view = group.let("view", "flip", group.let("turned", "transpose", x, None), 1)
    for op in SKIPPING + SCANS:
        check(group, op, view, 1)
    for op in SCANS:
        check(group, op, x, None)
    return group


def without_elements_or_axes() -> Group:
    group = Group("statistics_empty_and_0d")
    empty = group.array("empty", np.zeros((0, 3), SINGLE))
    point = group.array("point", np.array(-3, SINGLE))
    for op in PLAIN + SKIPPING + SCANS + CUMULATIVE:
        for axis in (0, 1):
            check(group, op, empty, axis)
        check(group, op, point, None)
    for op in CUMULATIVE:
        for x, axis in ((empty, 0), (empty, 1), (point, 0)):
            check(group, op, x, axis, True)
    return group


def large_offset() -> Group:
    group = Group("statistics_large_offset")
    position = group.let("position", "arange", 3 * 20_001)
    mixed = group.let("mixed", "%", group.let("squares", "square", position), 11)
    rows = group.let("rows", "astype", group.let("whole", "reshape", mixed, (3, -1)), SINGLE)
    x = group.let("x", "where", rows, group.let("offset", "+", rows, 1e7), NAN)
    group.check("nanvar", x, 1, tolerance=lambda _: "256ulp")
    for op in ("nanargmin", "nanargmax"):
        check(group, op, x, 1)
    return group


def chosen_dtypes() -> Group:
    group = Group("statistics_dtype_option")
    x = group.array("x", np.array([[100.5, 27.75, 2], [0.25, -0.5, 0.75]], SINGLE))
    for name in ("int8", "float64", "bool"):
        for op in ("sum", "prod", "min", "max", "argmin", "argmax", "any", "all"):
            check(group, f"{op}.as", x, 1, False, np.dtype(name))
        for op in CUMULATIVE:
            check(group, op, x, 1, True, np.dtype(name))
    for name in ("int32", "float16", "float64", "complex64"):
        group.check("mean.as", x, 0, True, np.dtype(name), tolerance=lambda _: "equal")
    gaps = group.array("gaps", np.array([[2.5, NAN, 3.5], [NAN, 0.5, -2]], SINGLE))
    for op in ("nansum", "nanprod"):
        check(group, op, gaps, 1, False, np.dtype("int16"))
    for op in ("nanmean", "nanmin", "nanargmax", "nanrms"):
        group.expect(op, gaps, 1, False, np.dtype("int16"), gives="DTypeError")
    for op in (*PLAIN, *SKIPPING):
        if op not in ("nanvar", "nanstddev"):
            group.check(op, gaps, 1, False, DOUBLE, tolerance=lambda _: "equal")
    check(group, "count_nonzero", x, 1, False, np.dtype("int8"))
    return group


def initial_totals() -> Group:
    group = Group("cumulative_initial", also="unfused")
    x = group.array("x", samples.scattered((2, 3), np.dtype("int8")))
    line = group.array("line", np.array([-0.0, 2.5, INF, NAN]))
    for op in CUMULATIVE:
        for array, axis in ((x, 0), (x, -1), (x, None), (x, 2), (line, None)):
            group.check(op, array, axis, True)
    return group


def averages() -> Group:
    group = Group("average")
    x = group.array("x", samples.scattered((2, 3, 4), SINGLE))

    def weights(*shape: int) -> Named:
        return group.array("weights", samples.counted(shape).astype(SINGLE))

    check(group, "average", x, 1)
    check(group, "average", x, None, weights(2, 3, 4))
    check(group, "average", x, (0, 2), weights(2, 3, 4), True)
    check(group, "average", x, -2, weights(3), True)
    check(group, "average", x, (2, 0), weights(4, 2))
    check(group, "average", x, (-1, 0, 1), weights(4, 2, 3))
    check(group, "average", x, 0, group.array("counts", np.array([1, 3])))
    for axes, shape in ((None, (4,)), (1, (4,)), ((2, 0), (2, 4)), (3, (4,))):
        group.expect("average", x, axes, weights(*shape), gives="ShapeError")
    return group


def check_matrix(group: Group, op: str, *arguments: Argument) -> None:
    """Covariances cancel, so errors are measured against a magnitude of 1."""
    values = oracle.exact(op, unnamed(arguments))
    group.expect(op, *arguments, gives=values, tolerance="16ulp@1")


def covariances(dtype: DType) -> Group:
    group = Group(f"cov_{dtype}")
    a = group.array("a", samples.scattered((3, 5), dtype))
    b = group.array("b", samples.scattered((5,), SINGLE, seed=1))
    counts = group.array("counts", np.array([1, 3, 0, 2, 1]))
    shares = group.array("shares", np.array([0.5, 1, 2, 0.25, 1.5], SINGLE))
    for second, rowvar in (("none", True), ("none", False), (b, True)):
        check_matrix(group, "cov", a, second, rowvar, 1)
        check_matrix(group, "corrcoef", a, second, rowvar)
    for weights in ((counts, "none"), ("none", shares), (counts, shares)):
        for ddof in (0, 2):
            check_matrix(group, "cov", a, "none", True, ddof, *weights)
    return group


def covariance_corners() -> Group:
    group = Group("cov_corners")
    a = group.array("a", samples.scattered((4, 2), np.dtype("int8")) // 20)
    line = group.array("line", np.array([1e9, 1e9 + 1, 1e9 + 2, 1e9 + 5]))
    row = group.array("row", np.array([[2.0, 2.0, 2.0, 2.0]]))
    for x, y, rowvar in (
        (line, "none", False),
        (a, line, False),
        (a, row, False),
        (line, row, True),
    ):
        check_matrix(group, "cov", x, y, rowvar, 1)
        check_matrix(group, "corrcoef", x, y, rowvar)
    check_matrix(group, "cov", line, "none", True, 5)
    for shape in ((0, 3), (2, 0), ()):
        check_matrix(group, "cov", group.array("few", np.ones(shape)), "none", True, 1)
    check_matrix(group, "cov", a, "none", False, 1, "none", "none", SINGLE)
    check_matrix(group, "corrcoef", a, "none", False, SINGLE)
    halves = round_to(np.cov(a.values, rowvar=False), dtypes.BFLOAT16)
    group.expect(
        "cov", a, "none", False, 1, "none", "none", halves.dtype, gives=halves, tolerance="1ulp"
    )

    cube = group.array("cube", np.ones((2, 2, 2)))
    waves = group.array("waves", np.ones(4, np.complex64))
    group.expect("cov", cube, "none", True, 1, gives="ShapeError")
    group.expect("corrcoef", a, line, True, gives="ShapeError")
    group.expect("cov", a, "none", True, 1, line, gives="ShapeError")
    group.expect("cov", line, "none", True, 1, "none", waves, gives="DTypeError")
    group.expect("corrcoef", waves, "none", True, DOUBLE, gives="DTypeError")
    group.expect("corrcoef", a, "none", True, np.dtype("int64"), gives="DTypeError")
    return group


def groups() -> Iterator[Group]:
    yield from map(on_dtype, dtypes.ALL)
    yield from map(special_values, [*FLOATS, *COMPLEXES])
    yield from (over_axes(), without_elements_or_axes(), large_offset(), chosen_dtypes())
    yield from (initial_totals(), averages(), covariance_corners())
    yield from map(covariances, (SINGLE, np.dtype("complex64")))
