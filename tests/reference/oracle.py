"""What NumPy says a call gives. bfloat16 promotes like float16 and is computed in float32."""

from typing import Any

import numpy as np

import functions
from dtypes import BFLOAT16, Array, DType, extend, is_half, is_inexact, round_to


def _has(arguments: list[Any], dtype: DType) -> bool:
    return any(isinstance(x, np.ndarray) and x.dtype == dtype for x in arguments)


def _replace_bfloat16(arguments: list[Any], dtype: DType) -> list[Any]:
    return [round_to(x, dtype) if _has([x], BFLOAT16) else x for x in arguments]


def result_dtype(op: str, arguments: list[Any]) -> DType:
    half, single = np.dtype("float16"), np.dtype("float32")
    if _has(arguments, half) or not _has(arguments, BFLOAT16):
        dtype = functions.apply(op, _replace_bfloat16(arguments, single)).dtype
        return BFLOAT16 if op in functions.ASSIGNMENTS and _has(arguments[:1], BFLOAT16) else dtype
    dtype = functions.apply(op, _replace_bfloat16(arguments, half)).dtype
    return BFLOAT16 if dtype == half else dtype


def _takes_number_as_float32(op: str, arguments: list[Any]) -> bool:
    """Whether a number meets a half type without being rounded to it, as it would be in NumPy."""
    kinds = (int,) if op in functions.COMPARISONS else (int, float)
    computes = op in functions.ARITHMETIC | functions.ASSIGNMENTS | functions.COMPARISONS
    return (computes or op == "make_complex") and any(isinstance(x, kinds) for x in arguments)


def exact(op: str, arguments: list[Any]) -> Array:
    """NumPy's own result."""
    halves = [isinstance(x, np.ndarray) and is_half(x.dtype) for x in arguments]
    if any(halves) and _takes_number_as_float32(op, arguments):
        wide = [x.astype("f4") if half else x for x, half in zip(arguments, halves, strict=True)]
        return round_to(functions.apply(op, wide), result_dtype(op, arguments))
    if not _has(arguments, BFLOAT16):
        return functions.apply(op, arguments)
    weakened = [round_to(x, BFLOAT16) if isinstance(x, float) else x for x in arguments]
    values = functions.apply(op, _replace_bfloat16(weakened, np.dtype("float32")))
    return round_to(values, result_dtype(op, arguments))


def precise(op: str, arguments: list[Any], dtype: DType) -> Array:
    """The result computed in long double and rounded once."""

    def extended(x: Array) -> Array:
        return extend(x if is_inexact(x.dtype) else round_to(x, dtype))

    wide = [extended(x) if isinstance(x, np.ndarray) else x for x in arguments]
    return round_to(functions.apply(op, wide), dtype)


def error_name(error: Exception) -> str:
    """Sinter's error for one of NumPy's."""
    if isinstance(error, TypeError):
        return "DTypeError"
    if type(error) is IndexError:  # Not its subclass for a bad axis.
        return "IndexError"
    about_values = ("negative integer powers", "at least one array", "can't extend empty axis")
    if isinstance(error, OverflowError) or any(words in str(error) for words in about_values):
        return "ValueError"
    return "ShapeError"
