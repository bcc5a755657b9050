"""The kinds and limits of dtypes, and how they convert and promote."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

import dtypes
import functions
from case_file import Argument, Group
from dtypes import BFLOAT16, DType

KINDS = ["bool", "signed_integer", "unsigned_integer", "integral"]
KINDS += ["real_floating", "complex_floating", "numeric"]


def known(dtype: DType) -> DType:
    return np.dtype("float16") if dtype == BFLOAT16 else dtype


def can_cast(source: DType, casting: Any) -> Any:
    """bfloat16 converts like float16, and neither holds the other."""

    def allowed(target: DType) -> bool:
        if source != target and known(source) == known(target):
            return casting in ("same_kind", "unsafe")
        return np.can_cast(known(source), known(target), casting)

    return [allowed(target) for target in dtypes.ALL]


def finfo(dtype: DType) -> Any:
    info = dtypes.limits(dtype)
    fields = ("bits", "eps", "min", "max", "smallest_normal", "smallest_subnormal")
    return np.array([getattr(info, field) for field in fields], info.dtype)


functions.define(
    {
        "can_cast": can_cast,
        "isdtype": lambda kind: [np.isdtype(known(x), kind.replace("_", " ")) for x in dtypes.ALL],
        "finfo": finfo,
        "iinfo": lambda x: np.array([np.iinfo(x).bits, np.iinfo(x).min, np.iinfo(x).max], x),
        "result_type": lambda *operands: np.zeros(0, np.result_type(*operands)),
    }
)


def questions() -> Group:
    group = Group("dtype_info")
    for kind in KINDS:
        group.check("isdtype", kind)
    for dtype in dtypes.ALL:
        for casting in ("no", "safe", "same_kind", "unsafe"):
            group.check("can_cast", dtype, casting)
        for op, applies in ("finfo", dtypes.is_inexact(dtype)), ("iinfo", dtype in dtypes.INTEGERS):
            if applies:
                group.check(op, dtype)
            else:
                group.expect(op, dtype, gives="DTypeError")
    return group


def promotions() -> Group:
    group = Group("result_type")
    names = ("bool", "int8", "uint8", "uint16", "uint64", "float32", "complex64")
    operands: list[Argument] = [*map(np.dtype, names), True, 300, 0.5, 1j]
    operands += [group.array("half", np.zeros(0, np.float16))]
    operands += [group.array("brain", np.zeros((), BFLOAT16))]
    for index, (a, b, c) in enumerate(itertools.combinations_with_replacement(operands, 3)):
        group.check_dtype("result_type", *[(a, b, c), (c, b, a), (b, c, a)][index % 3])
    return group


def groups() -> Iterator[Group]:
    yield from (questions(), promotions())
