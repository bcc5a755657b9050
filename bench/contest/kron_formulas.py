"""Two ways to multiply each of a batch of vectors by its own Kronecker product.

`xp` is `torch` or `jax.numpy`. Each factor is (batch, side, side), and `x` is (batch, length).
"""

from collections.abc import Sequence
from typing import Any

Array = Any


def chain(xp: Any, x: Array, factors: Sequence[Array]) -> Array:
    """Each product uses up the first axis and appends a new one, so they end in order."""
    batch, side, _ = factors[0].shape
    for factor in factors:
        x = xp.matmul(x.reshape(batch, side, -1).mT, factor.mT)
    return x.reshape(batch, -1)


def einsum(xp: Any, x: Array, factors: Sequence[Array]) -> Array:
    """`x` comes first, so that going from left to right never forms the product."""
    batch, side, _ = factors[0].shape
    rows, columns = "abcdefgh"[: len(factors)], "ijklmnop"[: len(factors)]
    matrices = ",".join(f"z{row}{column}" for row, column in zip(rows, columns, strict=True))
    cube = x.reshape(batch, *[side] * len(factors))
    return xp.einsum(f"z{columns},{matrices}->z{rows}", cube, *factors).reshape(batch, -1)


FORMULAS = {"chain": chain, "einsum": einsum}
