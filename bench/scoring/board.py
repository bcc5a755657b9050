"""The results so far, which are saved and announced as they arrive."""

import json
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cell:
    """One workload in one library. Its time counts only if the status is "ok"."""

    status: str  # Or "missing", "failed", "timeout", "wrong" or "unchecked".
    microseconds: float | None = None
    detail: str = ""

    @property
    def time(self) -> float | None:
        """The microseconds, if the result was right."""
        return self.microseconds if self.status == "ok" else None

    def __str__(self) -> str:
        if self.time is None:
            return self.status
        return f"{self.time:.1f}" if self.time < 100 else f"{self.time:.0f}"


class Board:
    """Cells by row and column, facts about the machine, and the seconds that each phase took."""

    def __init__(self, rows: list[str], path: Path) -> None:
        self.cells: dict[str, dict[str, Cell]] = {row: {} for row in rows}
        self.machine: dict[str, str] = {}
        self.versions: set[str] = set()
        self.phases: dict[str, float] = {}
        self._path = path
        self._start = time.monotonic()
        self._saving = threading.Lock()

    def say(self, message: str) -> None:
        """Prints a line of progress."""
        sys.stderr.write(f"[{time.monotonic() - self._start:5.1f} s] {message}\n")

    def record(self, row: str, column: str, cell: Cell) -> None:
        """Keeps a result, and saves the board."""
        with self._saving:
            self.cells[row][column] = cell
        self._save()

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Times a phase of the run."""
        start = time.monotonic()
        self.say(name)
        yield
        self.phases[name] = time.monotonic() - start
        self.say(f"{name} took {self.phases[name]:.1f} s")
        self._save()

    def _save(self) -> None:
        with self._saving:
            contents = {
                "machine": self.machine,
                "versions": sorted(self.versions),
                "phase_seconds": self.phases,
                "workloads": self.cells,
            }
            # By renaming, so that a run that is killed leaves a whole file.
            partial = self._path.with_name(self._path.name + ".partial")
            partial.write_text(json.dumps(contents, indent=1, default=asdict) + "\n")
            partial.replace(self._path)
