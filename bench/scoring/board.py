"""The results so far, which are saved and announced as they arrive."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from .progress import Progress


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
        self.progress = Progress()
        self._path = path
        self._saving = threading.Lock()

    @staticmethod
    def load(path: Path) -> "Board":
        """The board that a run saved. One that was cut short lacks some cells."""
        contents = json.loads(path.read_text(encoding="utf-8"))
        board = Board([], path)
        board.machine = contents["machine"]
        board.versions = set(contents["versions"])
        board.phases = contents["phase_seconds"]
        for row, cells in contents["workloads"].items():
            board.cells[row] = {column: Cell(**cell) for column, cell in cells.items()}
        return board

    def say(self, message: str) -> None:
        """Prints a line of progress."""
        self.progress.say(message)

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
        try:
            yield
        finally:
            self.progress.clear()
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
