"""The named operators, and the elementwise functions that are composed from others."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import dtypes
import functions
import oracle
import samples
from case_file import Argument, Group, unnamed
from dtypes import COMPLEXES, FLOATS, Array, DType, is_half, is_inexact, limits, round_to
from samples import INF, NAN

PI = 4 * np.arctan(np.longdouble(1))


def exp10(x: Array) -> Any:
    if x.dtype.kind != "c":
        return np.power(10, x, dtype=np.exp(x).dtype)
    return np.power(x.dtype.type(10), x)


def sinc(x: Array) -> Any:
    """NumPy's π is a double even for long doubles, and it gives no exact zeros."""
    if x.dtype not in (np.longdouble, np.clongdouble):
        return np.sinc(x)
    whole = np.rint(x.real)
    return np.where(x == 0, 1, np.sin(PI * (x - whole)) * (1 - 2 * (whole % 2)) / (PI * x))


def nextafter(a: Any, b: Any) -> Any:
    """From one zero to the other, NumPy's float16 alone stays where it was."""
    stepped = np.nextafter(a, b)
    return np.where(a == b, b, stepped).astype(stepped.dtype)


def make_complex(re: Any, im: Any) -> Any:
    like = np.hypot(re, im)
    z = np.empty(like.shape, np.result_type(like, np.complex64))
    z.real, z.imag = re, im
    return z


def bit_cast(a: Array, dtype: DType) -> Array:
    viewed = a.copy().view(dtype)
    return viewed.view(np.uint8) != 0 if dtype.kind == "b" else viewed


def in_single(function: functions.Function) -> functions.Function:
    """Computes float16 in float32, where NumPy rounds each step."""

    def widened(*arguments: Any) -> Any:
        halves = [isinstance(x, np.ndarray) and x.dtype == np.float16 for x in arguments]
        wide = [x.astype("f4") if half else x for x, half in zip(arguments, halves, strict=True)]
        return np.asarray(function(*wide)).astype(np.asarray(function(*arguments)).dtype)

    return widened


functions.define(
    {
        "negative.named": np.negative,
        "positive.named": np.positive,
        "exp10": exp10,
        "sinc": sinc,
        "nextafter": nextafter,
        "make_complex": make_complex,
        "frexp.mantissa": lambda x: np.frexp(x)[0],
        "frexp.exponent": lambda x: np.frexp(x)[1],
        "modf.fractional": lambda x: np.modf(x)[0],
        "modf.integral": lambda x: np.modf(x)[1],
        "divmod.quotient": lambda a, b: np.divmod(a, b)[0],
        "divmod.remainder": lambda a, b: np.divmod(a, b)[1],
        "round.decimals": in_single(np.round),
        "clip.optional": lambda a, *ends: np.clip(
            a, *(None if isinstance(x, str) else x for x in ends)
        ),
        "polyval": in_single(np.polyval),
        "polyval.numbers": in_single(lambda p2, p1, p0, x: ((0.0 * x + p2) * x + p1) * x + p0),
        "nan_to_num": lambda x, *values: np.nan_to_num(x, True, *values),
        "bit_cast": bit_cast,
        "isclose": in_single(np.isclose),
    }
)

# fmt: off
OPERATORS = [
    "add", "subtract", "multiply", "divide", "equal", "not_equal", "less", "less_equal", "greater",
    "greater_equal", "bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_left_shift",
    "bitwise_right_shift",
]
UNARY = [
    "exp10", "sinc", "rint", "angle", "deg2rad", "rad2deg", "isposinf", "isneginf",
    "frexp.mantissa", "frexp.exponent", "modf.fractional", "modf.integral",
]
# fmt: on
BINARY = ["fmin", "fmax", "logaddexp", "make_complex", "isclose"]
DIVMOD = ["divmod.quotient", "divmod.remainder"]
BOUNDS = {
    "exp10": "4ulp",
    "sinc": "8ulp@0",
    "angle": "4ulp",
    "deg2rad": "2ulp",
    "rad2deg": "2ulp",
    "logaddexp": "4ulp@1",
}


def check(group: Group, op: str, *arguments: Argument) -> None:
    """Checks an op to the error bound that it has."""

    def tolerance(dtype: DType) -> str:
        if op in ("fmin", "fmax", "clip.optional"):
            return "equal"
        if op not in BOUNDS:
            return "exact"
        if dtype in COMPLEXES:
            return "16ulp@0"
        return "1" + BOUNDS[op][1:] if is_half(dtype) else BOUNDS[op]

    group.check(op, *arguments, tolerance=tolerance)


def check_own(group: Group, op: str, *arguments: Argument) -> None:
    """For ops whose answer depends on the format, so that float32 cannot stand in for bfloat16."""
    values = unnamed(arguments)
    if values[0].dtype != dtypes.BFLOAT16:
        group.check(op, *arguments)
    elif op == "nan_to_num":
        largest = float(limits(dtypes.BFLOAT16).max)
        group.expect(op, *arguments, gives=oracle.exact(op, [*values, 0.0, largest, -largest]))
    else:
        group.expect(op, *arguments, gives=functions.apply(op, values))


def named_operators() -> Group:
    group = Group("named_operators")
    for left, right in (("int8", "int8"), ("float32", "int16"), ("int64", "uint64"), ("?", "?")):
        a = group.array("a", samples.few(np.dtype(left))[-4:, None])
        b = group.array("b", samples.few(np.dtype(right))[-4:])
        for op in OPERATORS:
            group.check(op, a, b)
            group.check(op, 2, b)
        for op in ("negative.named", "positive.named", "bitwise_invert"):
            group.check(op, a)
    return group


def on_dtype(dtype: DType) -> Group:
    group = Group(f"math_{dtype}")
    x = group.array("x", samples.many(dtype))
    for op in UNARY:
        check(group, op, x)
    check_own(group, "nan_to_num", x)
    group.check("nan_to_num", x, -1.0, 2.5, -7.0)
    for ends in ((1, "none"), ("none", 2.5)):
        check(group, "clip.optional", x, *ends)
    group.check("ldexp", x, 3)
    a = group.array("a", samples.few(dtype)[:, None])
    b = group.array("b", samples.few(dtype))
    for op in BINARY:
        check(group, op, a, b)
    check_own(group, "nextafter", a, b)
    group.check("isclose", a, b, 0.5, 1.0, True)
    for op in DIVMOD:
        group.check(op, b, 3)
    return group


def ranges(dtype: DType) -> Group:
    """Each function where it overflows, underflows or cancels."""
    group = Group(f"math_ranges_{dtype}")
    bounds = limits(dtype)
    x = group.array("x", samples.few(dtype)[:, None])
    span = int(bounds.maxexp - bounds.minexp + bounds.nmant)
    counts = [0, -1, bounds.maxexp, bounds.minexp - 3, span - 1, 1 - span, 2**63 - 1, -(2**63)]
    group.check("ldexp", x, group.array("counts", np.array(counts, np.int64)))
    decades = [np.log10(float(end)) for end in (bounds.max, bounds.smallest_normal)]
    steps = [end + step for end in decades for step in (-2.3, -0.6, 0.6)]
    check(group, "exp10", group.array("edge", round_to(steps, dtype)))
    by_zeros = [1 + float(bounds.eps), 2 - 8 * float(bounds.eps), -7.03, 100.5, 1e-7, 4001.25]
    check(group, "sinc", group.array("edge", round_to(by_zeros, dtype)))
    logs = group.array("edge", round_to([-1000, -999.5, -0.69, 20, 1000, 60000], dtype))
    check(group, "logaddexp", logs, group.let("flipped", "flip", logs, None))
    check(group, "logaddexp", logs, -1000)
    return group


def complex_corners(dtype: DType) -> Group:
    group = Group(f"math_non_finite_{dtype}")
    z = group.array("z", samples.non_finite_complex(dtype))
    for op in ("rint", "angle", "nan_to_num"):
        check(group, op, z)
    # A complex product with log(10) would turn each infinity into NaN.
    powers = np.exp(make_complex(z.values.real * np.log(10), z.values.imag * np.log(10)))
    group.expect("exp10", z, gives=powers.astype(dtype), tolerance="16ulp@0")
    check(group, "exp10", group.array("turns", np.array([37 + 100.3j, -30.5 - 250.1j], dtype)))
    column = group.array("column", z.values[:, None])
    for op in ("fmin", "fmax", "isclose"):
        check(group, op, column, z)
    group.check("isclose", column, z, 1e-5, 1e-8, True)
    return group


def decimals() -> Group:
    group = Group("round_decimals")
    for dtype in dtypes.ALL:
        if is_inexact(dtype):
            values = np.array([0.125, -0.375, 1.005, -0.001, 15, 25, -1234.567, -0.0, INF, NAN])
            if dtype in COMPLEXES:
                values = make_complex(values, values[::-1])
        else:
            values = np.array([0, 5, 15, 25, 26, 50, 51, 114, -15, -115]).astype(dtype)
            values = values[:8] if dtype.kind == "u" else values
        x = group.array("x", round_to(values, dtype))
        for places in (2, 0, -1, -2):
            group.check("round.decimals", x, places)

    # NumPy takes integers through float64, and lets its factor or the scaled number overflow.
    for name in ("int64", "uint64"):
        numbers = [2**63 - 13, 2**53 + 3, -(2**63) + 3 if name == "int64" else 2**64 - 7]
        x = group.array("x", np.array(numbers, name))
        for places in (-1, -18, -19, -20):
            wrapped = [round(n, places) % 2**64 for n in numbers]
            group.expect("round.decimals", x, places, gives=np.array(wrapped, "u8").astype(name))
    x = group.array("x", np.array([1e308, -1.5, 0, -INF]))
    for places in (2, 400, 2**31 - 1):
        group.expect("round.decimals", x, places, gives=x.values)
    for places in (-400, -(2**31)):
        group.expect("round.decimals", x, places, gives=np.array([0, -0.0, 0, -INF]))
    return group


def polynomials() -> Group:
    group = Group("polyval")
    for dtype in dtypes.ALL:
        p = group.array("p", samples.scattered((3,), dtype, seed=1))
        x = group.array("x", samples.scattered((2, 3), dtype))
        group.check("polyval", p, x, tolerance=lambda _: "equal")
        group.check("polyval.numbers", 0.5, -3.0, 1.0, x, tolerance=lambda _: "equal")
    x = group.array("x", np.array([0.1, -0.0, INF, NAN], np.float32))
    for shape in ((0,), (1,), (4,), (3, 2, 1)):
        group.check("polyval", group.array("p", samples.scattered(shape, x.values.dtype)), x)
    p = group.array("p", np.array([2, 0, -1]))
    group.check("polyval", p, x)
    group.check("polyval", p, 1.5)
    group.expect("polyval", group.array("p", np.array(1.0)), x, gives="ShapeError")
    return group


def bit_casts() -> Group:
    group = Group("bit_cast")
    # No float that is made of these bytes is NaN, whose bits the case files cannot spell.
    raw = np.array([(37 * i + 11) % 120 + 128 * (i % 3 == 0) for i in range(32)], np.uint8)
    raw = raw.reshape(2, 16)
    byte, *wider = map(np.dtype, ("uint8", "float16", "int32", "complex64", "complex128"))
    for source in dtypes.ALL:
        x = group.array("x", raw % 2 == 1 if source.kind == "b" else raw.view(source))
        for target in dtypes.ALL:
            pair = {source, target}
            if source.itemsize == target.itemsize or byte in pair or pair <= set(wider):
                group.expect("bit_cast", x, target, gives=bit_cast(x.values, target))
    return group


def bit_cast_corners() -> Group:
    group = Group("bit_cast_corners", also="unfused")
    byte, word, single = map(np.dtype, ("uint8", "uint16", "float32"))
    bits = group.array("bits", np.array([0x7C01, 0xFF81, 0x0001, 0x7FF0] * 2, word))
    for dtype in (*FLOATS, *COMPLEXES):  # Every bit of a NaN survives, even a signalling one's.
        group.expect(
            "bit_cast", group.let("nans", "bit_cast", bits, dtype), word, gives=bits.values
        )
    x = group.array("x", samples.scattered((2, 4), single))
    turned = group.let("turned", "transpose", group.let("scaled", "*", x, 0.3), None)
    for name in ("uint8", "int32", "complex64"):
        group.check("bit_cast", turned, np.dtype(name))
    flags = group.array("flags", np.array([0, 1, 2, 255], byte))
    group.check("bit_cast", group.let("truths", "bit_cast", flags, np.dtype(bool)), byte)
    for shape in ((), (0, 2), (2, 0), (3,), (1,) * 11 + (2,)):
        x = group.array("x", np.ones(shape, single))
        for name in ("int32", "uint16", "int64"):
            group.check("bit_cast", x, np.dtype(name))
    return group


def whole_arrays() -> Group:
    group = Group("allclose_and_array_equal")
    a = group.array("a", np.array([[1, 1e10, 0], [INF, -INF, 2]]))
    with_nan = group.array("with_nan", np.array([[1, 1e10, 0], [INF, -INF, NAN]]))
    near = group.array("near", a.values * (1 + 9e-6) + 9e-9)
    far = group.array("far", a.values * (1 + 2e-5))
    single = group.array("single", a.values.astype(np.float32))
    ones = group.array("ones", np.ones(3, np.int8))
    square = group.array("square", np.ones((3, 3), np.complex64))
    empty = group.array("empty", np.ones((0, 3)))
    pairs = [(a, a), (a, near), (a, far), (a, single), (a, with_nan), (with_nan, with_nan)]
    for left, right in (*pairs, (ones, ones), (ones, square), (empty, empty), (a, square)):
        group.check("allclose", left, right)
        group.check("allclose", left, right, 1e-4, 0.0, True)
        group.check("array_equal", left, right)
        group.check("array_equal", left, right, True)
    group.check("allclose", ones, 1)
    group.expect("isclose", a, a, -1.0, 0.0, gives="ValueError")
    return group


def mixed_operands() -> Group:
    group = Group("math_mixed_operands")
    mixed = [*BINARY, "nextafter", "ldexp", *DIVMOD]
    arrays = [group.array(str(dtype), np.ones(1, dtype)) for dtype in dtypes.ALL]
    others: list[Argument] = [*arrays[:8:2], *arrays[9::2], 2, 0.5]
    for a in arrays[1::3]:
        for b in others:
            for op in mixed:
                group.check_dtype(op, a, b)
    x = group.array("x", np.array([0, -2.5, 1, NAN], np.float32))
    n = group.array("n", np.array([0, 200, 3, 1], np.uint8))
    for op in mixed:
        check(group, op, x, n)
        check(group, op, x, 1)
    group.expect("ldexp", 1.5, n, gives=np.ldexp(np.float64(1.5), n.values))
    group.check("isclose", 1.00001, n)
    for ends in ((x, "none"), ("none", x), (x, 2), (-1000, "none"), ("none", "none")):
        check(group, "clip.optional", n, *ends)
    return group


def shapes() -> Group:
    group = Group("math_shapes")
    grid = group.array("grid", samples.scattered((3, 4), np.dtype("float32")))
    views = group.let("strided", "slice", group.let("turned", "transpose", grid, None), 0, 3, 0, -2)
    empty = group.array("empty", np.zeros((0, 3), np.float32))
    for x in (views, empty, group.array("point", np.array(-2.75, np.float32))):
        for op in (*UNARY, "nan_to_num"):
            check(group, op, x)
        for op in (*BINARY, *DIVMOD, "nextafter", "ldexp", "round.decimals"):
            check(group, op, x, 1)
    group.expect("sinc", grid, gives=np.sinc(grid.values), tolerance="4ulp@1")
    return group


def groups() -> Iterator[Group]:
    yield named_operators()
    yield from map(on_dtype, dtypes.ALL)
    yield from map(ranges, FLOATS)
    yield from map(complex_corners, COMPLEXES)
    yield from (decimals(), polynomials(), bit_casts(), bit_cast_corners(), whole_arrays())
    yield from (mixed_operands(), shapes())
