"""Writes tests/bench/checksums.txt: what the NumPy twins of programs/ give at the small size."""

from pathlib import Path

from programs.rows import ROWS, checksum

FILE = Path(__file__).resolve().parent.parent / "tests/bench/checksums.txt"


def main() -> None:
    """Writes a line for each row, with a checksum for each result."""
    lines = ["# Written by bench/record_checksums.py."]
    for name, row in ROWS.items():
        results = row.run(row.small, *row.inputs(row.small.n))
        lines.append(" ".join([name, *(f"{checksum(result):.13g}" for result in results)]))
    FILE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
