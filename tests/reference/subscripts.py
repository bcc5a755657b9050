"""Subscripts, as NumPy takes them and as cases/subscripts.txt spells them, a word each:

3  1:-1  ::2  new  ...    an index, slices, newaxis and the ellipsis
int8(2,1)0,-1             an Array of that dtype and shape; pending if it starts with ~
bool(3)1,0,1              a mask in an Array
list(2)0,-1               integers on the host
mask(3)1,0,1              a mask on the host
ix_  flat                 as the first word: ix_ of the others, or the other on the flat array
"""

from dataclasses import dataclass
from types import EllipsisType
from typing import Any

import numpy as np

from dtypes import Array

Shape = tuple[int, ...]


def spell_shape(shape: Shape) -> str:
    return f"({','.join(map(str, shape))})"


@dataclass(frozen=True)
class Listed:
    """Numbers that are written out."""

    holder: str
    values: Array

    def __str__(self) -> str:
        numbers = ",".join(str(int(value)) for value in self.values.flat)
        return f"{self.holder}{spell_shape(self.values.shape)}{numbers}"


Part = int | slice | EllipsisType | Listed | None


def _spell(part: Part) -> str:
    if isinstance(part, slice):
        ends = ("" if end is None else str(end) for end in (part.start, part.stop))
        return ":".join(ends) + ("" if part.step is None else f":{part.step}")
    return "new" if part is None else "..." if part is ... else str(part)


@dataclass(frozen=True)
class Subscripts:
    parts: list[Part]
    form: str = ""  # Or ix_, or flat.

    def __str__(self) -> str:
        return " ".join([self.form, *map(_spell, self.parts)]).strip()

    def subject(self, a: Array) -> Array:
        """The view of `a`, which is contiguous, that the parts apply to."""
        return a.reshape(-1) if self.form == "flat" else a

    def key(self) -> Any:
        parts: list[Any] = [x.values if isinstance(x, Listed) else x for x in self.parts]
        return np.ix_(*parts) if self.form == "ix_" else tuple(parts)

    def read(self, a: Array) -> Array:
        return np.array(self.subject(a)[self.key()], order="C")
