"""A program that says what it is, and then answers each line of its input with a line of its own.

It stays alive between cases, since starting a GPU library takes longer than timing it. It may die
of any case, and is started again for the next, so a fault on the GPU spoils only one figure.
"""

import math
import os
import select
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

BENCH = Path(__file__).resolve().parent.parent
PROGRAMS = BENCH.parent / "build/release/bench"


class NoAnswerError(Exception):
    """The program did not start, died, or ran out of time."""


class Contestant:
    """Starts at once, so that several can load side by side. Deadlines are monotonic times."""

    def __init__(self, command: Sequence[str | Path], device: str) -> None:
        self._command = command
        self._env = {**os.environ, "SINTER_DEVICE": device}
        self._introduction: str | None  # None until it is read, and empty if there was none.
        self._start()

    @classmethod
    def from_module(cls, module: str, device: str, *arguments: str | Path) -> Self:
        """One of this package's modules, whose first argument is the device."""
        return cls([sys.executable, "-m", f"{__package__}.{module}", device, *arguments], device)

    def introduction(self, deadline: float = math.inf) -> str:
        """Waits until it is ready, and returns what it says that it is."""
        if self._introduction is None:
            try:
                self._introduction = self._read_line(deadline)
            except NoAnswerError:
                self._introduction = ""
        return self._introduction or f"cannot start {' '.join(map(str, self._command))}"

    def get_ready(self, deadline: float = math.inf) -> None:
        """Starts it again if it has ended, unless it never started. Raises `NoAnswerError`."""
        if self._introduction and self._process.returncode is not None:
            self._start()
        self.introduction(deadline)
        if not self._introduction:
            raise NoAnswerError("it did not start")

    def answer(self, *case: object, deadline: float = math.inf) -> str:
        """The line that it answers with. Raises `NoAnswerError`, at the latest at the deadline."""
        self.get_ready(deadline)
        with suppress(BrokenPipeError):  # Reading finds that it has died.
            print(*case, file=self._process.stdin, flush=True)
        return self._read_line(deadline)

    def seconds(self, *case: object) -> float:
        """Its answer, or NaN if it fails, in which case it has said why on standard error."""
        try:
            return float(self.answer(*case))
        except (NoAnswerError, ValueError):
            self.close()
            return math.nan

    def kill(self) -> None:
        """Ends it without waiting for its work."""
        self._process.kill()
        self.close()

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

    def _read_line(self, deadline: float) -> str:
        output = self._process.stdout
        assert output
        wait = None if math.isinf(deadline) else max(deadline - time.monotonic(), 0)
        # Each line is read before the next is asked for, so none can be hidden in the buffer.
        if not select.select([output], [], [], wait)[0]:
            self.kill()
            raise NoAnswerError("it ran out of time")
        if line := output.readline().strip():
            return line
        self.close()
        raise NoAnswerError(f"it ended with status {self._process.returncode}")


def best(times: Sequence[float]) -> float:
    """The least of the times that are not failures."""
    return min((seconds for seconds in times if not math.isnan(seconds)), default=math.nan)


def print_cell(seconds: float) -> None:
    """Prints microseconds at once, on the current line."""
    text = "failed" if math.isnan(seconds) else f"{1e6 * seconds:.0f}"
    print(f"{text:>12}", end="", flush=True)
