"""The dtypes of results."""

from collections.abc import Iterator

import numpy as np

import dtypes
from case_file import Group, Named


def one_of_each(group: Group) -> list[Named]:
    return [group.array(str(dtype), np.ones(1, dtype)) for dtype in dtypes.ALL]


def groups() -> Iterator[Group]:
    group = Group("promotion_of_arrays")
    arrays = one_of_each(group)
    for op in ("+", "/", "pow", "atan2", "<<", "+="):
        for a in arrays:
            for b in arrays:
                group.check_dtype(op, a, b)
    yield group

    group = Group("promotion_of_scalars")
    for a in one_of_each(group):
        for number in (True, 3, 2.5, 1 + 2j):
            for op in ("+", "/", "pow", "atan2", "&", "*="):
                group.check_dtype(op, a, number)
            group.check_dtype("-", number, a)
            group.check_dtype("where", True, number, a)
        for number in (-1, 128, 256, -(2**31) - 1, 2**32, 2**63):
            group.check_dtype("+", a, number)
    yield group
