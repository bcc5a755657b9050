"""Everyday expressions."""

from collections.abc import Callable

from .dialect import Array, Results, arange, step, xp, zeros
from .fields import fields
from .row import OneLiner, Row, Scale

MEGA = 2**20

ONE_LINERS: list[Row] = []


def row(
    full: int, medium: int, small: int, inputs: Callable[[int], Results]
) -> Callable[[Callable[..., Array]], None]:
    """Makes a row of the function that it decorates."""
    scales = Scale(full, 50), Scale(medium, 5), Scale(small, 2)
    return lambda expression: ONE_LINERS.append(OneLiner(step(expression), *scales, inputs))


@row(8000, 3000, 50, lambda n: fields((n, n), dtype="float32"))
def periodic_laplacian(u: Array) -> Array:
    return xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1) + xp.roll(u, -1, 1) - 4 * u


@row(6000, 1500, 40, lambda n: fields((n, n), (5, 5), dtype="float32"))
def blur(image: Array, weights: Array) -> Array:
    n = image.shape[0] - 4
    out = zeros((n, n), "float32")
    for i in range(5):
        for j in range(5):
            out += image[i : i + n, j : j + n] * weights[i, j]
    return out


@row(8000, 3000, 70, lambda n: fields((n, n), (n, n), dtype="float32"))
def mixed_layout_sum(a: Array, b: Array) -> Array:
    return (a * b.T).sum(1)


@row(20 * MEGA, 4 * MEGA, 1000, lambda n: fields((n,), (n,), (n,), dtype="float32"))
def stack_last(a: Array, b: Array, c: Array) -> Array:
    return xp.stack([a * 2, b + 1, c], -1)


@row(32 * MEGA, 4 * MEGA, 1000, lambda n: [arange(n) * 7919])
def integer_digits(i: Array) -> Array:
    return i // 1000 % 7 + i % 10
