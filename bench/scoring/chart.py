"""Draws the board as a chart: Sinter against the best peer, and fused against unfused."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass

from .board import Board, Cell
from .standings import PEER_TITLES, Standing, counted_ratios, standings
from .svg import Drawing

# The chart has a background of its own, so it is legible even on a page of the other scheme.
STYLE_SHEET = """
text { font: 13px -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
.title { font-size: 19px } .small { font-size: 12px } .bold { font-weight: 600 }
.middle { text-anchor: middle } .end { text-anchor: end }
.card { fill: #ffffff; stroke: #d1d9e0 } .stripe { fill: #f6f8fa }
.axis { stroke: #59636e } .quiet, .level { fill: #59636e }
.faster { fill: #0969da } .slower { fill: #cf4a00 } .fusion { fill: #1b7c83 }
@media (prefers-color-scheme: dark) {
text { fill: #f0f6fc }
.card { fill: #0d1117; stroke: #3d444d } .stripe { fill: #151b23 }
.axis { stroke: #9198a1 } .quiet, .level { fill: #9198a1 }
.faster { fill: #4493f8 } .slower { fill: #f0883e } .fusion { fill: #39b5bd }
}
"""

LEVEL_WITHIN = 0.02

WIDTH, MARGIN = 900, 24
ROWS_TOP, ROW_HEIGHT, BAR_HEIGHT, BASELINE = 136, 22, 12, 15.5
NOTE_HEIGHT = 18
# Where each column of text is anchored, and what each panel of bars spans.
SINTER_TIME_X, PEER_TIME_X, PEER_NAME_X = 214, 278, 288
PEER_PANEL, FUSION_PANEL = (388, 660), (680, WIDTH - MARGIN)
ROOM_FOR_LABEL = 44


@dataclass(frozen=True)
class Scale:
    """A logarithmic axis, on which half the speed is as far from 1 as twice the speed."""

    left: float
    right: float
    lowest: float
    highest: float

    @staticmethod
    def holding(ratios: list[float], left: float, right: float) -> "Scale":
        """The scale that fits bars for the ratios, and their labels, between left and right."""
        lowest, highest = min([1, *ratios]), max([2, *ratios])
        left += ROOM_FOR_LABEL if round(lowest, 2) < 1 else 0
        return Scale(left, right - ROOM_FOR_LABEL, lowest, highest)

    def x(self, ratio: float) -> float:
        """Where a ratio lies."""
        share = math.log(ratio / self.lowest) / math.log(self.highest / self.lowest)
        return self.left + share * (self.right - self.left)

    def ticks(self) -> list[float]:
        """Powers of two, far enough apart for their labels."""
        stride = math.ceil(28 / (self.x(2) - self.x(1)))
        powers = range(math.ceil(math.log2(self.lowest)), math.floor(math.log2(self.highest)) + 1)
        return [2.0**power for power in powers if power % stride == 0]


def _verdict(ratio: float) -> str:
    if abs(math.log(ratio)) <= math.log1p(LEVEL_WITHIN):
        return "level"
    return "faster" if ratio > 1 else "slower"


def _heading(board: Board, rows: list[Standing]) -> tuple[str, str]:
    device = board.machine.get("device_name", "an unknown device").split(" (")[0]
    ratios = counted_ratios(rows)
    if not ratios:
        return f"Sinter on {device}", "No workload has a time from both Sinter and a peer."
    verdicts = Counter(map(_verdict, ratios))
    return (
        f"Sinter on {device}: {statistics.geometric_mean(ratios):.2f}× the best peer's speed",
        f"Geometric mean of {len(ratios)} workload{'s' * (len(ratios) > 1)}. "
        f"Faster on {verdicts['faster']}, within {LEVEL_WITHIN:.0%} on {verdicts['level']}, "
        f"slower on {verdicts['slower']}.",
    )


def _notes(board: Board, rows: list[Standing], peers: list[str]) -> list[str]:
    counted = [board.cells[row.row] for row in rows if row.is_counted]
    timed = [peer for peer in peers if any(cells[peer].time for cells in counted)]
    notes = ["Bars are on logarithmic scales."]
    if timed:
        titles = ", ".join(PEER_TITLES[peer] for peer in timed)
        notes[0] += f" The peers: {titles}."
    if not all(row.is_counted for row in rows):
        notes.append("* Another way to run a workload above, left out of the mean and the counts.")
    return [*notes, ", ".join(sorted(board.versions))]


def _draw_headers(drawing: Drawing) -> None:
    y = ROWS_TOP - 28
    drawing.text(MARGIN, y, "Workload", "bold")
    drawing.text(SINTER_TIME_X, y, "Sinter", "bold end")
    drawing.text(PEER_NAME_X - 32, y, "Best peer", "bold")
    drawing.text(sum(PEER_PANEL) / 2, y, "Speed against the best peer", "bold middle")
    drawing.text(sum(FUSION_PANEL) / 2, y, "Fused against unfused", "bold middle")
    for x in (SINTER_TIME_X, PEER_TIME_X):
        drawing.text(x, ROWS_TOP - 8, "µs", "small quiet end")


def _draw_time(drawing: Drawing, x: float, y: float, cell: Cell) -> None:
    if cell.status == "missing":
        drawing.text(x, y, "–", "end quiet")
    else:
        drawing.text(x, y, str(cell), "end" if cell.time else "end bold slower")


def _draw_figures(drawing: Drawing, index: int, row: Standing) -> None:
    top = ROWS_TOP + index * ROW_HEIGHT
    if index % 2 == 0:
        drawing.box(MARGIN / 2, top, WIDTH - MARGIN, ROW_HEIGHT, "stripe", radius=4)
    drawing.text(MARGIN, top + BASELINE, row.row if row.is_counted else f"{row.row} *")
    _draw_time(drawing, SINTER_TIME_X, top + BASELINE, row.fused)
    _draw_time(drawing, PEER_TIME_X, top + BASELINE, row.best)
    if row.best_peer:
        drawing.text(PEER_NAME_X, top + BASELINE, PEER_TITLES[row.best_peer], "quiet")


def _draw_panel(
    drawing: Drawing, span: tuple[int, int], ratios: list[float | None], gain_style: str
) -> None:
    """A bar from 1 for each ratio. Gains have the panel's colour, and losses the same in all."""
    scale = Scale.holding([ratio for ratio in ratios if ratio], *span)
    bottom = ROWS_TOP + len(ratios) * ROW_HEIGHT
    for tick in scale.ticks():
        x = scale.x(tick)
        drawing.line(x, ROWS_TOP - 4, x, bottom if tick == 1 else ROWS_TOP, "axis")
        drawing.text(x, ROWS_TOP - 8, f"{tick:.3g}×", "small quiet middle")
    for index, ratio in enumerate(ratios):
        if not ratio:
            continue
        top = ROWS_TOP + index * ROW_HEIGHT
        style = gain_style if _verdict(ratio) == "faster" else _verdict(ratio)
        left, right = sorted((scale.x(1), scale.x(ratio)))
        drawing.box(left, top + (ROW_HEIGHT - BAR_HEIGHT) / 2, right - left, BAR_HEIGHT, style, 2)
        x, anchor = (left - 5, "end") if round(ratio, 2) < 1 else (right + 5, "")
        label = f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.1f}×"
        drawing.text(x, top + BASELINE, label, f"small bold {style} {anchor}")


def draw(board: Board, peers: list[str]) -> str:
    """The scoreboard's rows as SVG, with the largest lead at the top."""
    rows = [row for row in standings(board, peers) if not row.is_pipeline]
    rows.sort(key=lambda row: (not row.is_counted, -(row.ratio or 0)))
    title, subtitle = _heading(board, rows)
    notes = _notes(board, rows, peers)
    notes_top = ROWS_TOP + len(rows) * ROW_HEIGHT + 8
    height = notes_top + len(notes) * NOTE_HEIGHT + MARGIN - 4

    drawing = Drawing(WIDTH, height, f"{title}. {subtitle}", STYLE_SHEET)
    drawing.box(0.5, 0.5, WIDTH - 1, height - 1, "card", radius=10)
    drawing.text(MARGIN, 42, title, "title bold")
    drawing.text(MARGIN, 66, subtitle, "quiet")
    _draw_headers(drawing)
    for index, row in enumerate(rows):
        _draw_figures(drawing, index, row)
    _draw_panel(drawing, PEER_PANEL, [row.ratio for row in rows], "faster")
    _draw_panel(drawing, FUSION_PANEL, [row.gain_from_fusion for row in rows], "fusion")
    for number, note in enumerate(notes, 1):
        drawing.text(MARGIN, notes_top + number * NOTE_HEIGHT, note, "small quiet")
    return str(drawing)
