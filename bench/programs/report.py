"""Lays the lines of a race out as a Markdown table for each group."""

import math
import statistics
from collections.abc import Iterable

from scoring.table import markdown

from .libraries import LIBRARIES
from .rows import GROUPS
from .runner import SINTER, Line

TOLERANCE = 1e-4

TITLES = {SINTER: "Sinter", **{name: kind.title for name, kind in LIBRARIES.items()}}
# Each group's heading, and how many of its units make a millisecond.
HEADINGS = {
    "whole": ("Whole programs, in ms", 1),
    "iterated": ("The same steps inside iterate, in ms", 1),
    "one-liners": ("One-liners, in us", 1000),
    "untuned": ("Programs that the compiler was not tuned on, in ms", 1),
    "solvers": ("Transforms and factorisations, in ms", 1),
    "flows": ("A pseudo-spectral flow, in ms", 1),
    "sparse": ("Sparse products, in us", 1000),
}


def _agree(a: list[float | None], b: list[float | None]) -> bool:
    return len(a) == len(b) and all(
        x is not None and y is not None and math.isclose(x, y, rel_tol=TOLERANCE)
        for x, y in zip(a, b, strict=True)
    )


class Report:
    """Of two lines for the same row and library, the later counts."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = {(line["row"], line["library"]): line for line in lines}
        present = {library for _, library in self._lines}
        self._libraries = [library for library in TITLES if library in present]

    def faults(self) -> list[str]:
        """What failed, and whose checksums differ."""
        faults = []
        for (row, library), line in self._lines.items():
            if "error" in line:
                faults.append(f"{row}, {library}: {line['error']}")
            elif library in self._dissenters(row):
                first, reference = next(iter(self._timed(row).items()))
                sums = f"{line['checksums']}, but {first} has {reference['checksums']}"
                faults.append(f"{row}, {library}: checksums {sums}")
        return faults

    def render(self) -> str:
        """The tables, what ran, and what went wrong."""
        text = [line for group in GROUPS for line in self._table(group)]
        text.append(
            "The ratio is the best peer's time over Sinter's. Launches and plans are a warm run's."
        )
        text += sorted({f"{line['version']}, {line['size']} size" for line in self._lines.values()})
        return "\n".join([*text, *self.faults()])

    def _timed(self, row: str) -> dict[str, Line]:
        lines = {library: self._lines.get((row, library), {}) for library in self._libraries}
        return {library: line for library, line in lines.items() if "ms" in line}

    def _dissenters(self, row: str) -> list[str]:
        """Those that differ from the first library that ran, which is Sinter if it did."""
        sums = {library: line["checksums"] for library, line in self._timed(row).items()}
        return [name for name in sums if not _agree(sums[name], next(iter(sums.values())))]

    def _ratio(self, row: str) -> float | None:
        times: dict[str, float] = {name: line["ms"] for name, line in self._timed(row).items()}
        ours = times.pop(SINTER, None)
        return min(times.values()) / ours if ours and times else None

    def _cells(self, row: str, units: int) -> list[str]:
        def time(line: Line | None) -> str:
            return "-" if not line else f"{units * line['ms']:.2f}" if "ms" in line else "failed"

        timed, ratio = self._timed(row), self._ratio(row)
        return [
            row,
            *(time(self._lines.get((row, library))) for library in self._libraries),
            f"{ratio:.2f}" if ratio else "-",
            *(str(timed.get(SINTER, {}).get(count, "-")) for count in ("launches", "plans")),
            "DIFFER" if self._dissenters(row) else "agree" if len(timed) > 1 else "-",
        ]

    def _table(self, group: str) -> list[str]:
        present = {row for row, _ in self._lines}
        rows = [row.name for row in GROUPS[group] if row.name in present]
        if not rows:
            return []
        heading, units = HEADINGS[group]
        titles = [TITLES[library] for library in self._libraries]
        columns = ["row", *titles, "ratio", "launches", "plans", "checksums"]
        text = [heading, "", *markdown([columns, *(self._cells(row, units) for row in rows)]), ""]
        if ratios := [ratio for row in rows if (ratio := self._ratio(row))]:
            mean = statistics.geometric_mean(ratios)
            text += [f"Geometric mean of the {len(ratios)} ratios: {mean:.3f}", ""]
        return text
