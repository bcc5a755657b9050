"""Draws a group as a chart: Sinter against the best peer, and fused against unfused."""

import io
import math
import statistics
from collections import Counter

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .catalogue import CONTESTANTS
from .results import Results
from .standings import Cell, Standing

CARD, STRIPE, INK, QUIET = "#fefefe", "#f6f8fa", "#1f2328", "#59636e"
FASTER, SLOWER, FUSION = "#0969da", "#cf4a00", "#1b7c83"
IN_THE_DARK = {
    CARD: "#0d1117",
    STRIPE: "#151b23",
    INK: "#f0f6fc",
    QUIET: "#9198a1",
    FASTER: "#4493f8",
    SLOWER: "#f0883e",
    FUSION: "#39b5bd",
}

LEVEL_WITHIN = 0.02

# In inches.
WIDTH, MARGIN, ROWS_TOP, ROW_HEIGHT, NOTE_HEIGHT = 9.4, 0.2, 1.4, 0.23, 0.19
PANEL_WIDTHS = (4.4, 2.7, 1.9)
ROOM_FOR_LABEL = 0.55


def _title(peer: str) -> str:
    return CONTESTANTS[peer].title.replace("`", "")


def _verdict(ratio: float) -> str:
    if abs(math.log(ratio)) <= math.log1p(LEVEL_WITHIN):
        return "level"
    return "faster" if ratio > 1 else "slower"


def _heading(results: Results, rows: list[Standing]) -> tuple[str, str]:
    device = results.machine.get("machine", "an unknown device").split(" (")[0]
    ratios = [ratio for row in rows if (ratio := row.ratio(row.ours)) and row.is_counted]
    if not ratios:
        return f"Sinter on {device}", "No workload has a time from both Sinter and a peer."
    verdicts = Counter(map(_verdict, ratios))
    return (
        f"Sinter on {device}: {statistics.geometric_mean(ratios):.2f}× the best peer's speed",
        f"Geometric mean of {len(ratios)} workload{'s' * (len(ratios) > 1)}. "
        f"Faster on {verdicts['faster']}, within {LEVEL_WITHIN:.0%} on {verdicts['level']}, "
        f"slower on {verdicts['slower']}.",
    )


def _notes(results: Results, rows: list[Standing]) -> list[str]:
    timed = [name for name in CONTESTANTS if any(row.peer_seconds().get(name) for row in rows)]
    notes = ["Bars are on logarithmic scales."]
    if timed:
        titles = ", ".join(_title(peer) for peer in timed)
        notes[0] += f" The peers: {titles}."
    if not all(row.is_counted for row in rows):
        notes.append("* Another way to run a workload above, left out of the mean and the counts.")
    return [*notes, ", ".join(results.versions())]


def _draw_figures(axes: Axes, rows: list[Standing]) -> None:
    def draw_time(x: float, y: int, cell: Cell) -> None:
        if not cell.seconds and not cell.fault:
            axes.text(x, y, "–", ha="right", va="center", color=QUIET)
        else:
            axes.text(
                x, y, cell.text(1e6), ha="right", va="center", color=INK if cell.seconds else SLOWER
            )

    name_x, sinter_x, peer_x = 0.02, 0.59, 0.73
    axes.set(xlim=(0, 1), xticks=[])
    axes.text(name_x, -1.1, "Workload", va="center", weight="bold")
    axes.text(sinter_x, -1.1, "Sinter, µs", ha="right", va="center", weight="bold")
    axes.text(peer_x - 0.08, -1.1, "Best peer, µs", va="center", weight="bold")
    for y, row in enumerate(rows):
        axes.text(name_x, y, row.name if row.is_counted else f"{row.name} *", va="center")
        draw_time(sinter_x, y, row.cell(row.ours))
        draw_time(peer_x, y, row.cell(row.best_peer or ""))
        if row.best_peer:
            axes.text(peer_x + 0.03, y, _title(row.best_peer), va="center", color=QUIET)


def _draw_bars(axes: Axes, title: str, ratios: list[float | None], gain_colour: str) -> None:
    """A bar from 1 for each ratio. Gains have the panel's colour, and losses the same in all."""
    ends: list[float] = []
    for y, ratio in enumerate(ratios):
        if not ratio:
            continue
        ends.append(round(ratio, 2) or ratio)  # So that every "1.00×" is on the same side.
        colour = {"faster": gain_colour, "level": QUIET, "slower": SLOWER}[_verdict(ratio)]
        bar = axes.barh(y, ends[-1] - 1, left=1, height=0.55, color=colour)
        label = f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.1f}×"
        axes.bar_label(bar, [label], padding=4, color=colour, size=9, weight="bold")

    lowest, highest = min([1, *ends]), max([2, *ends])
    inches_for_bars = axes.get_position().width * WIDTH - ROOM_FOR_LABEL * (1 + (lowest < 1))
    room = (highest / lowest) ** (ROOM_FOR_LABEL / inches_for_bars)
    axes.set_xscale("log")
    axes.set_xlim(lowest / room if lowest < 1 else 0.95, highest * room)
    stride = math.ceil(0.35 * math.log2(highest / lowest) / inches_for_bars)
    powers = range(math.ceil(math.log2(lowest)), math.floor(math.log2(highest)) + 1)
    axes.set_xticks([2.0**power for power in powers if power % stride == 0])
    axes.xaxis.set_major_formatter("{x:.3g}×")
    axes.minorticks_off()
    axes.xaxis.tick_top()
    axes.tick_params(colors=QUIET, labelsize=9, pad=1)
    axes.axvline(1, color=QUIET, linewidth=0.8)
    axes.set_title(title, size=10, weight="bold")


def _figure(title: str, subtitle: str, rows: list[Standing], notes: list[str]) -> Figure:
    below = NOTE_HEIGHT * len(notes) + MARGIN
    height = ROWS_TOP + ROW_HEIGHT * max(len(rows), 1) + below
    figure = Figure((WIDTH, height), facecolor=CARD)
    left, inches = MARGIN + 0.07, figure.dpi_scale_trans
    figure.text(left, height - 0.45, title, size=14, weight="bold", transform=inches)
    figure.text(left, height - 0.7, subtitle, color=QUIET, transform=inches)
    for number, note in enumerate(notes, 1):
        y = below - 0.06 - number * NOTE_HEIGHT
        figure.text(left, y, note, size=9, color=QUIET, transform=inches)

    figure.subplots_adjust(
        MARGIN / WIDTH, below / height, 1 - MARGIN / WIDTH, 1 - ROWS_TOP / height, wspace=0
    )
    panels = figure.subplots(1, 3, width_ratios=PANEL_WIDTHS)
    for axes in panels:
        axes.set(frame_on=False, yticks=[], ylim=(max(len(rows), 1) - 0.5, -0.5))
        for y in range(0, len(rows), 2):
            axes.axhspan(y - 0.5, y + 0.5, color=STRIPE, linewidth=0, zorder=0)
    _draw_figures(panels[0], rows)
    _draw_bars(
        panels[1], "Speed against the best peer", [row.ratio(row.ours) for row in rows], FASTER
    )
    _draw_bars(panels[2], "Fused against unfused", [row.gain_from_fusion() for row in rows], FUSION)
    return figure


def _with_dark_scheme(svg: str) -> str:
    """matplotlib writes each colour inline, so the rules find the elements by their colours."""
    rules = "\n".join(
        f'[style*="{paint}: {light}"] {{ {paint}: {dark} !important }}'
        for light, dark in IN_THE_DARK.items()
        for paint in ("fill", "stroke")
    )
    return svg.replace("</style>", f"\n@media (prefers-color-scheme: dark) {{\n{rules}\n}}</style>")


def draw(results: Results, standings: list[Standing]) -> str:
    """The rows as SVG, with the largest lead at the top."""
    rows = sorted(standings, key=lambda row: (not row.is_counted, -(row.ratio(row.ours) or 0)))
    title, subtitle = _heading(results, rows)
    svg = io.StringIO()
    # Text stays text, and the same results give the same file.
    with matplotlib.rc_context(
        {
            "font.sans-serif": ["Segoe UI", "Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
            "svg.fonttype": "none",
            "svg.hashsalt": "sinter",
            "text.color": INK,
        }
    ):
        figure = _figure(title, subtitle, rows, _notes(results, rows))
        metadata = {"Title": f"{title}. {subtitle}", "Date": None, "Creator": None}
        figure.savefig(svg, format="svg", metadata=metadata)
    return _with_dark_scheme(svg.getvalue())
