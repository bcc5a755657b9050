"""`astype` between all pairs of dtypes."""

import math
from collections.abc import Iterator

import numpy as np

import dtypes
import samples
from case_file import Group
from dtypes import COMPLEXES, FLOATS, INTEGERS, Array, DType, extend, is_inexact, limits, round_to


def saturated(value: float, dtype: DType) -> int:
    """Sinter's rule where NumPy's result depends on the processor, modulo 2**64."""
    if math.isnan(value):
        return 0
    bits = 31 if dtype.itemsize < 4 or dtype == np.int32 else 63
    highest = 2**64 - 1 if dtype == np.uint64 else 2**bits - 1
    return int(min(max(value, -(2**bits)), highest)) % 2**64


def converted(values: Array, dtype: DType) -> Array:
    if is_inexact(values.dtype) and dtype in INTEGERS:
        whole = [saturated(float(x), dtype) for x in extend(values).real]
        return np.array(whole, np.uint64).astype(dtype)
    return round_to(values, dtype)


def hard_to_convert(dtype: DType) -> Array:
    """Values at the edges of other dtypes, and ones that two roundings would get wrong."""
    if dtype in FLOATS:
        edges = [-0.9, 127.5, 300.7, -129, 65519, 65520, 2**31, 2**63, -3e9, 3e-8]
        return round_to([*edges, 1 + 2**-11, 1 + 2**-11 + 2**-40, 1 + 2**-8 + 2**-40], dtype)
    if dtype in COMPLEXES:
        return np.array([300.7 - 1j, complex(samples.NAN, 0), complex(0, samples.INF)], dtype)
    edges = [257, 2049, 2**24 + 1, 2**30 + 2**22 + 1, 2**60 + 2**52 + 1, 2**60 + 2**36 + 1]
    return np.array([x for x in edges if dtype in INTEGERS and x <= limits(dtype).max], dtype)


def groups() -> Iterator[Group]:
    for source in dtypes.ALL:
        group = Group(f"astype_{source}")
        x = group.array("x", np.concatenate([samples.few(source), hard_to_convert(source)]))
        for target in dtypes.ALL:
            group.expect("astype", x, target, gives=converted(x.values, target))
        yield group
