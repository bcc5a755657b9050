"""Lays the board out as a Markdown table with notes."""

import statistics

from .board import Board
from .sinter_columns import COLUMNS, workload_of
from .standings import HOST_ROWS, Standing, counted_ratios, standings


def markdown(rows: list[list[str]]) -> list[str]:
    """The lines of a table whose first row is its headings."""
    widths = [max(len(text) for text in column) for column in zip(*rows, strict=True)]

    def line(row: list[str]) -> str:
        numbers = (text.rjust(width) for text, width in zip(row[1:], widths[1:], strict=True))
        return f"| {' | '.join([row[0].ljust(widths[0]), *numbers])} |"

    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return [line(row) for row in [rows[0], rule, *rows[1:]]]


def _machine(board: Board) -> list[str]:
    facts = board.machine
    lines = [f"Device: {facts.get('device_name', 'unknown')}"]
    lines.append(f"Versions: {', '.join(sorted(board.versions))}")
    if "copy_gb_per_s" in facts:
        lines.append(f"Copy rate: {float(facts['copy_gb_per_s']):.0f} GB/s, read plus written")
    if "bare_launch_us" in facts:
        lines.append(f"Bare launch: {float(facts['bare_launch_us']):.2f} us")
    phases = ", ".join(f"{name} {seconds:.0f} s" for name, seconds in board.phases.items())
    return [*lines, f"Elapsed: {phases}"]


def _faults(board: Board) -> list[str]:
    return [
        f"{row}, {column}: {cell.status}: {cell.detail}"
        + (f" (took {cell.microseconds:.0f} us)" if cell.microseconds else "")
        for row, cells in board.cells.items()
        for column, cell in cells.items()
        if cell.status != "ok" and cell.detail
    ]


def _means(results: list[Standing]) -> list[str]:
    on_device = [result for result in results if result.row not in HOST_ROWS]
    groups = {
        "ratios without brackets": counted_ratios(results),
        "of those that do not measure the host": counted_ratios(on_device),
        "pipelines": [result.ratio for result in results if result.ratio and result.is_pipeline],
    }
    return [
        f"Geometric mean of the {len(ratios)} {name}: {statistics.geometric_mean(ratios):.3f}"
        for name, ratios in groups.items()
        if ratios
    ]


def render(board: Board, peers: list[str]) -> str:
    """What went wrong, the table, its geometric mean, and the machine."""
    rows = [["workload", *COLUMNS, *peers, "best peer", "ratio"]]
    results = standings(board, peers)
    for result in results:
        theirs = board.cells[workload_of(result.row)]
        cells = [result.fused, result.unfused, *(theirs[peer] for peer in peers)]
        best = f"{result.best_peer} {result.best}" if result.best_peer else "-"
        ratio = "-"
        if result.ratio:
            ratio = f"{result.ratio:.2f}" if result.is_counted else f"({result.ratio:.2f})"
        rows.append([result.row, *map(str, cells), best, ratio])
    notes = ["Times are in microseconds. The ratio is the best peer's over Sinter's fused time."]
    notes += _means(results)
    return "\n".join([*_faults(board), "", *markdown(rows), "", *notes, *_machine(board)])
