"""Times decoding, prefill and attention in Sinter, beside PyTorch's best.

A step is a token in the decode rows, and a call in the rest. Sinter's rows are spelled plainly, and
under compile with nn::attention. PyTorch's have a static cache, and are compiled, with and without
tuning, and replayed as a CUDA graph. Each has a process: they warm up together, and are timed in
turn. The speed is PyTorch's best time over this one. The peak is beyond what was held before the
step. Checksums agree to a few hundredths of the rms in bfloat16, and to about 1e-5 in float32.
"""

import argparse
import math
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from contest.contestant import PROGRAMS, Contestant, NoAnswerError, best

ROWS = ["gpt2_decode", "llama_decode", "gpt2_prefill", "attention", "int8_matvec"]
MODES = {"torch": ["compile", "tuned"], "sinter": ["plain", "compile"]}
HEADING = (
    f"{'':30}{'us':>10}{'speed':>7}{'host us':>10}{'launches':>10}{'plans':>7}"
    f"{'peak bytes':>12}{'checksum':>12}{'rms':>10}"
)


@dataclass
class Entry:
    """A row, as one library spells it in one mode."""

    row: str
    library: str
    mode: str
    contestant: Contestant


def parse_arguments() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"among {', '.join(ROWS)}")
    parser.add_argument("--program", type=Path, default=PROGRAMS / "sinter_models")
    parser.add_argument("--libraries", choices=MODES, nargs="+", default=[*MODES])
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--small", action="store_true", help="narrow models, for checking")
    parser.add_argument("--float32", action="store_true", help="in place of bfloat16")
    parser.add_argument("--patience", type=float, default=300, help="seconds for warming up")
    options = parser.parse_intermixed_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {', '.join(sorted(unknown))}")
    return options


def start(options: argparse.Namespace, row: str, library: str, mode: str) -> Contestant:
    """A process that begins to warm the row up."""
    flags = ["--small"] * options.small + ["--float32"] * options.float32
    if library == "torch":
        return Contestant.from_module("torch_models", options.device, row, mode, *flags)
    flags += ["--compile"] * (mode == "compile")
    return Contestant([options.program.resolve(), row, *flags], options.device)


def report(entry: Entry, peer: float) -> float:
    """Prints a line, and returns the seconds of a step, or NaN if it failed."""
    print(f"{entry.row:14}{entry.library:8}{entry.mode:8}", end="", flush=True)
    try:
        seconds, host, *counts = map(float, entry.contestant.answer("time").split())
    except NoAnswerError as error:
        print(error, flush=True)
        return math.nan
    checksum, rms, peak = map(float, entry.contestant.introduction().split())
    speed = "" if math.isnan(peer) else f"{peer / seconds:.2f}"
    launches, plans = (f"{count:.4g}" for count in counts) if counts else ("", "")
    print(
        f"{1e6 * seconds:10.1f}{speed:>7}{1e6 * host:10.1f}{launches:>10}{plans:>7}"
        f"{peak:12.0f}{checksum:12.6f}{rms:10.6f}",
        flush=True,
    )
    return seconds if math.isfinite(rms) else math.nan


def run(options: argparse.Namespace) -> bool:
    """Returns whether every entry ran."""
    entries = [
        Entry(row, library, mode, start(options, row, library, mode))
        for row in options.rows or ROWS
        for library, modes in MODES.items()
        for mode in modes
        if library in options.libraries
        and (row, library, mode) != ("int8_matvec", "sinter", "compile")
    ]
    deadline = time.monotonic() + options.patience
    for entry in entries:
        entry.contestant.introduction(deadline)
    print(HEADING)
    peers: dict[str, list[float]] = {row: [] for row in ROWS}
    times = []
    for entry in entries:
        is_peer = entry.library == "torch"
        with closing(entry.contestant):
            times.append(report(entry, math.nan if is_peer else best(peers[entry.row])))
        if is_peer:
            peers[entry.row].append(times[-1])
    return not any(map(math.isnan, times))


if __name__ == "__main__":
    sys.exit(0 if run(parse_arguments()) else 1)
