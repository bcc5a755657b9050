"""Keeps other processes off the GPU while a compiler times its candidate kernels."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class GpuLock:
    """A lock on a file, which the system releases if its holder dies. It does not nest."""

    path: Path

    def shared(self) -> AbstractContextManager[None]:
        """For work whose speed does not matter."""
        return self._held(fcntl.LOCK_SH)

    def exclusive(self) -> AbstractContextManager[None]:
        """For work that is timed."""
        return self._held(fcntl.LOCK_EX)

    @contextmanager
    def _held(self, mode: int) -> Iterator[None]:
        with self.path.open("a") as file:
            fcntl.flock(file, mode)
            yield
