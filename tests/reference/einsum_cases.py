"""Einstein's notation. The samples multiply and add in float32 without rounding, in any order."""

from collections.abc import Iterator

import numpy as np

import dtypes
import samples
from case_file import Group, Named
from dtypes import Array, DType
from samples import INF

Shape = tuple[int, ...]
FLOAT32 = np.dtype("float32")
EXTENTS = {"b": 2, "h": 2, "i": 2, "j": 3, "k": 4, "l": 2, "I": 3}


def check(group: Group, subscripts: str, *operands: Named) -> None:
    group.check("einsum", subscripts, *operands, tolerance=lambda _: "0ulp@0")


def check_values(group: Group, subscripts: str, *values: Array) -> None:
    check(group, subscripts, *(group.array(f"x{i}", x) for i, x in enumerate(values)))


def check_shapes(group: Group, subscripts: str, *shapes: Shape, dtype: DType = FLOAT32) -> None:
    values = (samples.scattered(shape, dtype, seed) for seed, shape in enumerate(shapes))
    check_values(group, subscripts, *values)


def check_letters(group: Group, subscripts: str, dtype: DType = FLOAT32) -> None:
    inputs = subscripts.partition("->")[0].split(",")
    shapes = (tuple(EXTENTS[letter] for letter in letters) for letters in inputs)
    check_shapes(group, subscripts, *shapes, dtype=dtype)


def of_letters(name: str, forms: str) -> Group:
    group = Group(f"einsum_{name}", also="unfused")
    for subscripts in forms.split():
        check_letters(group, subscripts)
    return group


def every_dtype() -> Group:
    group = Group("einsum_dtypes")
    for dtype in dtypes.ALL:
        a = group.array("a", samples.scattered((2, 3), dtype, seed=1))
        b = group.array("b", samples.scattered((2, 3), dtype, seed=2))
        check(group, "ij,kj", a, b)
        check(group, "ij,ij->i", a, b)
        group.check_dtype("einsum", "ij->", a)
    return group


def broadcasting() -> Group:
    group = Group("einsum_broadcasting")
    check_shapes(group, "...ij,...jk", (2, 1, 2, 3), (2, 3, 2))
    check_shapes(group, "i...,i...->...", (3, 2), (3, 2, 1))
    check_shapes(group, "i...i", (2, 3, 2))
    check_shapes(group, "j...,j->j...", (3,), (3,))
    check_shapes(group, "ij->...ji", (2, 3))
    check_shapes(group, "...,...", (), (2,))
    check_shapes(group, "ij,jk", (2, 1), (3, 2))
    check_shapes(group, "bij,bjk->bik", (1, 2, 3), (2, 3, 2))
    check_shapes(group, "ii,i->i", (1, 1), (3,))
    check_shapes(group, "ij,jk", (1, 3), (3, 1))
    check_shapes(group, ",", (), ())
    check_shapes(group, "ij,jk", (2, 0), (0, 3))
    check_shapes(group, "ij,jk", (0, 2), (2, 3))
    check_shapes(group, "ij,j", (2, 1), (0,))
    check_shapes(group, "ij,jk", (2, 3), (2, 3))
    check_shapes(group, "...,...", (2,), (3,))
    check_shapes(group, "ii", (1, 3))
    check_shapes(group, "i", (2, 3))
    return group


def special_values() -> Group:
    group = Group("einsum_special_values")
    check_values(group, "i,j->i", np.array([INF, 1]), np.zeros(0))
    check_values(group, "ij,j", np.array([[INF, 1], [1, INF]]), np.array([0.0, 2]))
    check_values(group, "i->", np.array([127, 127, 3], np.int8))
    check_values(group, "ii", np.eye(2, dtype=bool))
    check_values(group, "i,i,i", *(np.array([200, 100], t) for t in ("uint8", "int16", "float32")))
    large, small = np.full((2, 2), 512, np.float16), np.full((2, 2), 2**-12, np.float16)
    check_values(group, "ij,jk,kl", large, large, small)
    check_values(group, "ij,k->k", large * 64, small[0])
    return group


def groups() -> Iterator[Group]:
    yield of_letters("one_operand", "ij ji jI ijk->kij ijk->j ij-> jj jj->j jij->ij jjj->j ijij->i")
    yield of_letters("fusible", "j,j i,j ,ij ij,ij->ji ij,j j,ij->ji bj,bj->b ij,jk->i iij,jkk->i")
    yield of_letters("matrices", "ij,jk ij,kj->ik ji,jk ij,jk->ki ij,jI ijk,kjl bij,jk->bik")
    yield of_letters("batches", "bij,bjk->bik bhij,bhlj->bhil ij,bjk->bik ibj,jlb->lbi")
    yield of_letters("chains", "ij,jk,kl i,ij,j ij,jk,ki j,j,j->j bi,ijk,bk->bj ij,jk,kl,lI,I")
    yield from (every_dtype(), broadcasting(), special_values())
