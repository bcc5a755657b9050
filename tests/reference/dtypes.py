"""Sinter's dtypes as NumPy's, and rounding to them."""

from typing import Any

import ml_dtypes
import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
DType = np.dtype[Any]

BFLOAT16: DType = np.dtype(ml_dtypes.bfloat16)
INTEGERS: list[DType] = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS: list[DType] = [np.dtype("float16"), BFLOAT16, np.dtype("float32"), np.dtype("float64")]
COMPLEXES: list[DType] = [np.dtype("complex64"), np.dtype("complex128")]
ALL: list[DType] = [np.dtype("bool"), *INTEGERS, *FLOATS, *COMPLEXES]


def is_inexact(dtype: DType) -> bool:
    return dtype in FLOATS or dtype in COMPLEXES


def is_half(dtype: DType) -> bool:
    return dtype in FLOATS and dtype.itemsize == 2


def limits(dtype: DType) -> Any:
    describe: Any = ml_dtypes.finfo if is_inexact(dtype) else np.iinfo
    return describe(dtype)


def extend(values: Array) -> Array:
    """The values in long double, which holds every dtype exactly."""
    if values.dtype == BFLOAT16:
        values = values.astype(np.float32)
    return values.astype(np.clongdouble if values.dtype.kind == "c" else np.longdouble)


def round_to(values: npt.ArrayLike, dtype: DType) -> Array:
    """Like `astype`, but rounds only once on the way to a half type."""
    array = np.asarray(values)
    if not is_half(dtype):
        return (array.astype(np.float32) if array.dtype == BFLOAT16 else array).astype(dtype)
    wide = extend(array).real
    exponent = np.maximum(np.frexp(wide)[1] - 1, limits(dtype).minexp) - limits(dtype).nmant
    rounded = np.ldexp(np.rint(np.ldexp(wide, -exponent)), exponent)
    return np.asarray(rounded).astype(np.float32).astype(dtype)
