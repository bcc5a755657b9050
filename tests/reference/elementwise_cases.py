"""Every operator and elementwise function, on every dtype."""

from collections.abc import Iterator

import numpy as np

import dtypes
import oracle
import samples
from case_file import Argument, Group, Named, unnamed
from dtypes import COMPLEXES, FLOATS, DType, is_half, limits
from functions import ARITHMETIC, COMPARISONS

# fmt: off
EXACT_UNARY = [
    "positive", "negative", "~", "!", "abs", "sign", "square", "reciprocal", "sqrt", "floor",
    "ceil", "trunc", "round", "isnan", "isinf", "isfinite", "signbit", "logical_not", "real",
    "imag", "conj",
]
MATH_UNARY = [
    "rsqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan",
    "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc",
]
EXACT_BINARY = [
    *ARITHMETIC, *COMPARISONS, "&&", "||", "logical_xor", "floor_divide", "fmod", "maximum",
    "minimum", "copysign",
]
# fmt: on
MATH_BINARY = ["pow", "atan2", "hypot"]
INEXACT_ON_COMPLEX = ["abs", "sign", "square", "reciprocal", "sqrt", "*", "/"]


def check(group: Group, op: str, *arguments: Argument) -> None:
    """Checks an op to the error bound that it has."""
    on_complex = any(np.iscomplexobj(x) for x in unnamed(arguments))

    def tolerance(dtype: DType) -> str:
        if op in ("maximum", "minimum", "clip"):
            return "equal"  # NumPy's choice between 0 and -0 depends on the processor.
        if op not in MATH_UNARY + MATH_BINARY + (INEXACT_ON_COMPLEX if on_complex else []):
            return "exact"
        if on_complex:
            return "32ulp@0" if op == "pow" else "16ulp@0"
        return "1ulp" if is_half(dtype) else "5ulp" if op == "erfc" else "4ulp"

    group.check(op, *arguments, tolerance=tolerance)


def unary(dtype: DType) -> Group:
    group = Group(f"unary_{dtype}")
    x = group.array("x", samples.many(dtype))
    for op in EXACT_UNARY + MATH_UNARY:
        if op == "reciprocal" and not dtypes.is_inexact(dtype):
            # NumPy's 1 / 0 is whatever the processor makes of infinity.
            values = np.where(x.values == 0, 0, np.reciprocal(x.values))
            group.expect(op, x, gives=values)
        else:
            check(group, op, x)
    return group


def truncated_power(base: int, exponent: int, bits: int) -> int:
    if exponent < 0 and abs(base) != 1:
        return 0
    return pow(base, abs(exponent), 1 << bits)


def binary(dtype: DType) -> Group:
    group = Group(f"binary_{dtype}")
    a = group.array("a", samples.few(dtype)[:, None])
    b = group.array("b", samples.few(dtype))
    for op in EXACT_BINARY + MATH_BINARY:
        if op == "pow" and dtype.kind == "i":
            bits, values = limits(dtype).bits, b.values.tolist()
            powers = [[truncated_power(x, y, bits) for y in values] for x in values]
            group.expect(op, a, b, gives=np.array(powers, np.uint64).astype(dtype))
        else:
            check(group, op, a, b)
    return group


def with_scalars(dtype: DType) -> Group:
    group = Group(f"scalars_{dtype}")
    x = group.array("x", samples.few(dtype))
    # 0 and 1 tempt a simplifier into rewrites that are wrong for NaN, infinity or -0.
    for op, number in (("+", 0), ("-", 0), ("*", 0), ("*", 1), ("/", 3), ("+", 0.1), ("+", 2j)):
        check(group, op, x, number)
    for op, number in (("-", 0), ("/", 1), ("remainder", 7), ("pow", 2), ("logical_and", 0.5)):
        if op != "pow" or dtype.kind != "i":
            check(group, op, number, x)
    for op in ("-", "/", "=="):
        check(group, op, x, x)
    for op, number in (("<", 300), (">=", -1), ("!=", 2**63), ("logical_or", False)):
        if dtype.kind != "b" or number != 2**63:
            check(group, op, x, number)
    for number in (0, 1, 2, 3, -1):
        check(group, "pow", x, number)
    check(group, "where", x, x, 5)
    check(group, "where", x, 1.5, 2)
    check(group, "clip", x, 1, 5)
    check(group, "clip", x, 5, 1)
    check(group, "clip", x, -1000, 1000)
    return group


def small_powers(dtype: DType) -> Group:
    group = Group(f"small_powers_{dtype}")
    x = group.array("x", samples.many(dtype))
    group.expect("pow", x, 0.5, gives=oracle.exact("sqrt", [x.values]))
    for exponent in (-2, -0.5, 1.5, 2.5, 3, 4):
        check(group, "pow", x, exponent)
    # The cube of rsqrt has three times its error.
    group.check("pow", x, -1.5, tolerance=lambda _: "1ulp" if is_half(dtype) else "8ulp")
    return group


def non_finite(dtype: DType) -> Group:
    group = Group(f"non_finite_{dtype}")
    z = group.array("z", samples.non_finite_complex(dtype))
    column = group.array("column", z.values[:, None])
    for op in EXACT_UNARY + MATH_UNARY:
        if op == "expm1":  # NumPy's gives a NaN imaginary part where its own exp gives zero.
            group.expect(op, z, gives=np.exp(z.values) - 1, tolerance="16ulp@0")
        else:
            check(group, op, z)
    for op in (*COMPARISONS, "+", "*", "/", "maximum", "minimum"):
        check(group, op, column, z)
    return group


def mixed_dtypes() -> Group:
    group = Group("mixed_dtypes")

    def pair(left: str, right: str) -> tuple[Named, Named]:
        return (
            group.array("a", samples.few(np.dtype(left))[-5:, None]),
            group.array("b", samples.few(np.dtype(right))[-5:]),
        )

    for left, right in (("int64", "uint64"), ("uint64", "int8"), ("int8", "uint8")):
        a, b = pair(left, right)
        for op in (*COMPARISONS, "+", "floor_divide"):
            check(group, op, a, b)
    for left, right in (("int32", "float16"), ("bfloat16", "float16"), ("bool", "float32")):
        a, b = pair(left, right)
        for op in ("*", "<", "maximum"):
            check(group, op, a, b)
        check(group, "where", b, a, b)
        check(group, "clip", a, b, 2)
    return group


def compound_assignment() -> Group:
    group = Group("compound_assignment")
    for left, right in (("int8", "int32"), ("float32", "float64")):
        a = group.array("a", samples.scattered((2, 3), np.dtype(left)))
        b = group.array("b", np.array([3, 1000, -7], right))
        for symbol in ARITHMETIC:
            group.check(f"{symbol}=", a, b)
        group.check("+=", b, a)
    return group


def groups() -> Iterator[Group]:
    for dtype in dtypes.ALL:
        yield from (unary(dtype), binary(dtype), with_scalars(dtype))
    yield from map(small_powers, FLOATS)
    yield from map(non_finite, COMPLEXES)
    yield from (mixed_dtypes(), compound_assignment())
