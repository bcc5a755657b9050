"""Fills Sinter's columns by running sinter_bench."""

import contextlib
import json
import os
import re
import statistics
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from peers.peer import BATCH_SECONDS
from peers.timing import BATCHES
from peers.workloads import Workload

from .board import Board, Cell

COLUMNS = ("fused", "unfused")

# A second way to run a workload in Sinter, shown against the same peers but left out of the mean.
CUDNN_ROW = "bn_add_relu_cudnn"

# What sinter_bench writes on stderr as it begins a row and a column.
ANNOUNCEMENT = re.compile(r"workload \d+ of \d+: (?P<row>\w+), (?P<column>\w+)")


def workload_of(row: str) -> str:
    """The name of the workload that a row shows."""
    return "bn_add_relu" if row == CUDNN_ROW else row


def _records(output: str) -> Iterator[dict[str, Any]]:
    """The context and the runs in Google Benchmark's JSON, even if a crash cut that short."""
    for start in re.finditer(r'\{\s*"(date|name)"', output):
        with contextlib.suppress(json.JSONDecodeError):
            yield json.JSONDecoder().raw_decode(output, start.start())[0]


def _cell(row: str, runs: list[dict[str, Any]], workload: Workload) -> Cell:
    for run in runs:
        if message := run.get("error_message"):
            return Cell("wrong" if message.startswith("wrong") else "failed", detail=message)
    if not runs:
        return Cell("failed", detail="sinter_bench did not report it")
    if runs[0]["elements"] != sum(spec.size for spec in workload.inputs):
        return Cell("failed", detail="its inputs are not the size of the peers'")
    if row == CUDNN_ROW and runs[0].get("label") != "cuDNN":
        return Cell("missing", detail="cuDNN was not used")
    microseconds = statistics.median(run["real_time"] for run in runs)
    return Cell("ok", microseconds, f"{runs[0]['kernels']:.0f} kernels")


@dataclass(frozen=True)
class SinterBench:
    """The program, the device that it is to use, and the file for its messages."""

    program: Path
    device: str
    log: Path

    def warm(self, rows: list[str], seconds: float) -> None:
        """Runs the rows once, which leaves their kernels in Sinter's disk cache."""
        self._run(rows, seconds, ["--benchmark_min_time=1e-9"], {"OMP_NUM_THREADS": "1"})

    def measure(self, board: Board, workloads: dict[str, Workload], seconds: float) -> None:
        """Checks and times every row of the board, and notes what the machine is."""
        flags = [f"--benchmark_min_time={BATCH_SECONDS}", f"--benchmark_repetitions={BATCHES}"]
        names = list(dict.fromkeys(map(workload_of, board.cells)))

        def show(row: str, column: str) -> None:
            number = names.index(workload_of(row)) + 1
            board.progress.step("workload", number, len(names), f"{row}, Sinter {column}")

        records = list(_records(self._run(list(board.cells), seconds, flags, {}, show)))
        for context in (record for record in records if "sinter" in record):
            board.versions.add(f"Sinter {context['sinter']}")
            facts = ("device_name", "copy_gb_per_s", "bare_launch_us")
            board.machine.update({fact: context[fact] for fact in facts if fact in context})
        runs = [record for record in records if record.get("run_type") == "iteration"]
        for row in board.cells:
            for column in COLUMNS:
                own = [run for run in runs if run["name"].startswith(f"{row}/{column}")]
                board.record(row, column, _cell(row, own, workloads[workload_of(row)]))

    def _run(
        self,
        rows: list[str],
        seconds: float,
        flags: list[str],
        env: dict[str, str],
        on_begin: Callable[[str, str], None] = lambda row, column: None,
    ) -> str:
        command = [str(self.program), "--benchmark_format=json", *flags]
        command.append(f"--benchmark_filter=^({'|'.join(rows)})/")
        env = {**os.environ, "SINTER_DEVICE": self.device, **env}
        with (
            self.log.open("a", buffering=1) as log,
            tempfile.TemporaryFile("w+") as output,
            subprocess.Popen(
                command, stdout=output, stderr=subprocess.PIPE, env=env, errors="replace"
            ) as process,
        ):

            def give_up() -> None:
                print("sinter_bench ran out of time", file=log)
                process.kill()

            timer = threading.Timer(seconds, give_up)
            timer.start()
            try:
                for line in process.stderr or ():
                    log.write(line)
                    if begun := ANNOUNCEMENT.match(line):
                        on_begin(begun["row"], begun["column"])
                process.wait()
            finally:
                timer.cancel()
                process.kill()
            output.seek(0)
            return output.read()
