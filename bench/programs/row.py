"""A twin with its sizes and inputs, as in rows.hpp."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from .dialect import Array, Results


class Scale(NamedTuple):
    """How much work a row does at one size."""

    n: int  # From which the inputs are made.
    steps: int = 1  # For a one-liner, the evaluations that are timed together.
    inner: int = 0  # A second count, for the programs that take one.


@dataclass(frozen=True)
class Row:
    """The program takes its steps, any second count, and then its inputs."""

    program: Callable[..., Results]
    full: Scale
    medium: Scale
    small: Scale
    inputs: Callable[[int], Results]
    # The libraries that cannot run it. Torch needs a step of fixed shapes to compile.
    not_in: tuple[str, ...] = ()
    is_compiled: bool = True  # False if it passes through the host.

    @property
    def name(self) -> str:
        return self.program.__name__

    def scale(self, size: str) -> Scale:
        return {"full": self.full, "medium": self.medium, "small": self.small}[size]

    def calls(self, scale: Scale) -> int:
        """How many runs are timed together."""
        return 1

    def run(self, scale: Scale, *inputs: Array) -> Results:
        counts = (scale.steps, scale.inner) if scale.inner else (scale.steps,)
        return self.program(*counts, *inputs)


class Iterated(Row):
    """Sinter runs it inside `iterate`. The twin is that of the plain form."""

    @property
    def name(self) -> str:
        return f"{self.program.__name__}_iterate"


class OneLiner(Row):
    """The program takes only its inputs, and gives one array."""

    def calls(self, scale: Scale) -> int:
        return scale.steps

    def run(self, scale: Scale, *inputs: Array) -> Results:
        return (self.program(*inputs),)
