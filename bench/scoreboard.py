"""Times the workloads in Sinter and in its peers on one device, and prints the table.

The peers are PyTorch (eager, compile, and autotune for max-autotune), JAX, and CuPy or, on the CPU,
NumPy, as installed for the Python that runs this.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from peers.catalogue import PEERS
from peers.gpu_lock import GpuLock
from peers.workloads import workloads
from scoring.board import Board, Cell
from scoring.options import default_device, names_among
from scoring.peer_columns import PeerColumns
from scoring.sinter_columns import COLUMNS, CUDNN_ROW, SinterBench, workload_of
from scoring.table import render

BUILD = Path(__file__).resolve().parent.parent / "build"
WARMING_PROCESSES = 4


def parse_options() -> argparse.Namespace:
    """The command line, with every default filled in."""
    names = list(workloads("cpu"))
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workloads", type=names_among(names), default=names, help="with commas between")
    add("--peers", type=names_among(list(PEERS)), help=f"of {','.join(PEERS)}, or none")
    add("--device", choices=["cuda", "cpu"], default=default_device())
    add("--sinter-bench", type=Path, default=BUILD / "release/bench/sinter_bench", metavar="PATH")
    add("--json", type=Path, default=BUILD / "scoreboard.json", help="a log is written beside it")
    add("--timeout", type=float, default=300, help="seconds for all compiling, or for one timing")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the results too, by matplotlib")
    add("--load", type=Path, metavar="FILE.json", help="show an earlier run, and time nothing")
    options = parser.parse_args()
    if not options.workloads:
        parser.error("--workloads names none")
    if options.chart and (options.chart.suffix.lower() != ".svg" or options.chart.is_dir()):
        parser.error(f"--chart needs the name of an .svg file, and not {options.chart}")
    if options.load:
        return options
    if not (options.sinter_bench.is_file() and os.access(options.sinter_bench, os.X_OK)):
        parser.error(f"{options.sinter_bench} is not a program; run ./dev scoreboard to build it")
    if options.peers is None:
        options.peers = [name for name, kind in PEERS.items() if options.device in kind.devices]
    return options


def run_together(jobs: list[Callable[[], None]]) -> None:
    """Runs each job in a thread of its own, and waits for all."""
    # Not in a `with`, which would wait for the jobs even after Ctrl-C.
    threads = ThreadPoolExecutor(len(jobs) or 1)
    for job in [threads.submit(job) for job in jobs]:
        job.result()


def fill(board: Board, options: argparse.Namespace, lock: GpuLock) -> None:
    """Compiles everything at once, then times one thing at a time."""
    log = options.json.with_suffix(".log")
    log.write_text("")
    known = workloads(options.device)
    kinds = [PEERS[name] for name in options.peers]
    sinter = SinterBench(options.sinter_bench.resolve(), options.device, log)
    chosen = [known[name] for name in options.workloads]
    peers = PeerColumns(board, chosen, options.device, lock, log)

    def warm_sinter(rows: list[str]) -> None:
        with lock.shared():
            sinter.warm(rows, options.timeout)
        board.say(f"Sinter compiled {', '.join(rows)}")

    try:
        with board.phase("compiling"):
            jobs = peers.compile_jobs(kinds, time.monotonic() + options.timeout)
            if options.device == "cuda":
                shares = (list(board.cells)[i::WARMING_PROCESSES] for i in range(WARMING_PROCESSES))
                jobs += [partial(warm_sinter, rows) for rows in shares if rows]
            run_together(jobs)
        with board.phase("timing Sinter"):
            sinter.measure(board, known, options.timeout)
        with board.phase("timing the peers"):
            peers.measure(kinds, options.timeout)
    finally:
        peers.stop()


def measure(options: argparse.Namespace) -> tuple[Board, list[str]]:
    """The board of a new run, and its peers."""
    rows = list(options.workloads)
    if workload_of(CUDNN_ROW) in rows:
        rows.insert(rows.index(workload_of(CUDNN_ROW)) + 1, CUDNN_ROW)
    options.json.parent.mkdir(parents=True, exist_ok=True)
    board = Board(rows, options.json)
    with tempfile.TemporaryDirectory() as folder:
        fill(board, options, GpuLock(Path(folder) / "gpu.lock"))
    return board, options.peers


def load(options: argparse.Namespace) -> tuple[Board, list[str]]:
    """The chosen workloads of a saved board, and its peers."""
    try:
        board = Board.load(options.load)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        sys.exit(f"cannot load a scoreboard from {options.load}: {type(error).__name__}: {error}")
    peers = options.peers
    if peers is None:
        peers = [peer for peer in PEERS if any(peer in cells for cells in board.cells.values())]
    blank = dict.fromkeys([*COLUMNS, *peers], Cell("missing"))
    board.cells = {
        row: blank | cells
        for row, cells in board.cells.items()
        if workload_of(row) in options.workloads
    }
    return board, peers


def save_chart(board: Board, peers: list[str], options: argparse.Namespace) -> None:
    """Comes last, so that the results are saved even where matplotlib is missing."""
    try:
        from scoring.chart import draw
    except ImportError as error:
        again = f"--load {options.load or options.json} --chart {options.chart}"
        sys.exit(f"--chart needs matplotlib ({error}). Where it is installed, run with {again}")
    options.chart.parent.mkdir(parents=True, exist_ok=True)
    options.chart.write_text(draw(board, peers), encoding="utf-8")
    print(f"Drawn in {options.chart}")


def main() -> int:
    """Fails only if one of Sinter's own results is wrong or absent, or the chart is not drawn."""
    options = parse_options()
    board, peers = load(options) if options.load else measure(options)
    print(render(board, peers))
    if not options.load:
        print(f"Saved in {options.json}, with messages in {options.json.with_suffix('.log')}")
    if options.chart:
        save_chart(board, peers, options)
    statuses = {cells[column].status for cells in board.cells.values() for column in COLUMNS}
    return 0 if statuses <= {"ok", "missing"} else 1


if __name__ == "__main__":
    sys.exit(main())
