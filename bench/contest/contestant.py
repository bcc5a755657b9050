"""A program that says what it is, and then answers each line of its input with a time in seconds.

It stays alive between cases, since starting a GPU library takes longer than timing it. It may die
of any case, and is started again for the next, so a fault on the GPU spoils only one figure.
"""

import math
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

BENCH = Path(__file__).resolve().parent.parent
PROGRAMS = BENCH.parent / "build/release/bench"


class Contestant:
    """Starts at once, so that several can load side by side."""

    def __init__(self, command: Sequence[str | Path], device: str) -> None:
        self._command = command
        self._env = {**os.environ, "SINTER_DEVICE": device}
        self._introduction: str | None  # None until it is read, and empty if there was none.
        self._start()

    @classmethod
    def from_module(cls, module: str, device: str, *arguments: str | Path) -> Self:
        """One of this package's modules, whose first argument is the device."""
        return cls([sys.executable, "-m", f"{__package__}.{module}", device, *arguments], device)

    def introduction(self) -> str:
        """Waits until it is ready, and returns what it says that it is."""
        if self._introduction is None:
            self._introduction = self._read_line()
        return self._introduction or f"cannot start {' '.join(map(str, self._command))}"

    def seconds(self, *case: object) -> float:
        """Its answer, or NaN if it fails, in which case it has said why on standard error."""
        if self._process.stdin and self._process.stdin.closed:
            self._start()
        self.introduction()
        if not self._introduction:
            return math.nan
        try:
            print(*case, file=self._process.stdin, flush=True)
            return float(self._read_line())
        except (BrokenPipeError, ValueError):
            self.close()
            return math.nan

    def close(self) -> None:
        """Ends its input, and waits for it to exit."""
        with suppress(BrokenPipeError):
            if self._process.stdin:
                self._process.stdin.close()
        self._process.wait()

    def _start(self) -> None:
        pipe = subprocess.PIPE
        self._introduction = None
        self._process = subprocess.Popen(
            self._command, stdin=pipe, stdout=pipe, cwd=BENCH, env=self._env, text=True
        )

    def _read_line(self) -> str:
        return self._process.stdout.readline().strip() if self._process.stdout else ""


def best(times: Sequence[float]) -> float:
    """The least of the times that are not failures."""
    return min((seconds for seconds in times if not math.isnan(seconds)), default=math.nan)


def print_cell(seconds: float) -> None:
    """Prints microseconds at once, on the current line."""
    text = "failed" if math.isnan(seconds) else f"{1e6 * seconds:.0f}"
    print(f"{text:>12}", end="", flush=True)
