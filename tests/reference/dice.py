"""Random choices that are the same in every version of Python, as only `random()` promises."""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice:
    def __init__(self, seed: int) -> None:
        self._generator = random.Random(seed)

    def chance(self, probability: float) -> bool:
        return self._generator.random() < probability

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + int(self._generator.random() * (high - low + 1))

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.between(0, len(choices) - 1)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self._generator.random())
