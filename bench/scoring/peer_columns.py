"""Fills the peers' columns: many processes compile at once, then one at a time is timed."""

import contextlib
import itertools
import os
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from peers.catalogue import PEERS, REFERENCE_PEERS, PeerKind
from peers.gpu_lock import GpuLock
from peers.peer import Samples, relative_error
from peers.workloads import Workload

from .board import Board, Cell
from .standings import PEER_TITLES
from .worker import PeerError, PeerTimeoutError, Worker

# Started first, so that the processes finish together.
SLOW_TO_COMPILE = ("adam_many", "linear_gelu", "nbody", "bn_add_relu", "stats", "standardize")


class PeerColumns:
    """The processes of the chosen peers. `stop` must be called in the end."""

    def __init__(
        self, board: Board, workloads: list[Workload], device: str, lock: GpuLock, log: Path
    ) -> None:
        self._board = board
        self._workloads = workloads
        self._device = device
        self._lock = lock
        self._log = log
        self._workers: list[Worker] = []
        self._references: dict[str, Samples] = {}
        self._compiles_begun = itertools.count(1)
        self._compiles_in_all = 0
        # By workload and peer:
        self._owners: dict[tuple[str, str], Worker] = {}
        self._samples: dict[tuple[str, str], Samples] = {}

    def compile_jobs(self, kinds: list[PeerKind], deadline: float) -> list[Callable[[], None]]:
        """Jobs to run side by side, each of which drives one process."""
        jobs: list[Callable[[], None]] = []
        for kind in kinds:
            if not self._is_usable(kind):
                for workload in self._workloads:
                    self._board.record(workload.name, kind.name, Cell("missing"))
                continue
            queue = deque(sorted(self._workloads, key=lambda w: w.name not in SLOW_TO_COMPILE))
            self._compiles_in_all += len(queue)
            processes = round(kind.share_of_cores * len(os.sched_getaffinity(0)))
            for _ in range(max(1, min(processes, len(queue)))):
                jobs.append(partial(self._compile, kind, self._new_worker(kind), queue, deadline))
        return [*jobs, partial(self._compute_references, deadline)] if jobs else []

    def measure(self, kinds: list[PeerKind], seconds_per_cell: float) -> None:
        """Checks and times what has been compiled."""
        for number, workload in enumerate(self._workloads, 1):
            row = self._board.cells[workload.name]
            for kind in kinds:
                if kind.name not in row:
                    detail = f"{workload.name}, {PEER_TITLES[kind.name]}"
                    self._board.progress.step("workload", number, len(self._workloads), detail)
                    cell = self._measure(workload, kind, time.monotonic() + seconds_per_cell)
                    self._board.record(workload.name, kind.name, cell)
            times = ", ".join(f"{column} {cell}" for column, cell in row.items())
            self._board.say(f"{workload.name}: {times}")

    def stop(self) -> None:
        """Ends the processes."""
        for worker in self._workers:
            worker.stop()

    def _is_usable(self, kind: PeerKind) -> bool:
        return self._device in kind.devices and kind.is_installed()

    def _new_worker(self, kind: PeerKind) -> Worker:
        worker = Worker(kind, self._device, self._lock, self._log)
        self._workers.append(worker)
        return worker

    def _compile(
        self, kind: PeerKind, worker: Worker, queue: deque[Workload], deadline: float
    ) -> None:
        # Before taking a workload, so that the first go to whichever process is ready first.
        with contextlib.suppress(PeerError):
            self._board.versions.add(worker.call(deadline, "version"))
        done = []
        while workload := _take(queue):
            number = next(self._compiles_begun)
            detail = f"{workload.name}, {PEER_TITLES[kind.name]}"
            self._board.progress.step("compilation", number, self._compiles_in_all, detail)
            start = time.monotonic()
            self._owners[workload.name, kind.name] = worker
            try:
                self._samples[workload.name, kind.name] = worker.call(deadline, "check", workload)
                done.append(f"{workload.name} {time.monotonic() - start:.0f} s")
            except PeerTimeoutError as error:
                self._board.record(workload.name, kind.name, Cell("timeout", detail=str(error)))
            except PeerError as error:
                # It is tried again alone, as the others may have taken the memory that it needed.
                self._board.say(f"{kind.name} failed on {workload.name} for now: {error}")
        self._board.say(f"{kind.name} compiled {', '.join(done) or 'nothing'}")

    def _compute_references(self, deadline: float) -> None:
        for kind in filter(self._is_usable, (PEERS[name] for name in REFERENCE_PEERS)):
            worker = self._new_worker(kind)
            for workload in self._workloads:
                if workload.name in self._references:
                    continue
                try:
                    self._references[workload.name] = worker.call(deadline, "reference", workload)
                except PeerError as error:
                    self._board.say(f"{kind.name} gave no reference for {workload.name}: {error}")
            worker.stop()
        self._board.say(f"computed {len(self._references)} references in float64")

    def _measure(self, workload: Workload, kind: PeerKind, deadline: float) -> Cell:
        worker = self._owners[workload.name, kind.name]
        try:
            samples = self._samples.get((workload.name, kind.name))
            samples = samples or worker.call(deadline, "check", workload)
            microseconds = 1e6 * worker.call(deadline, "measure", workload)
        except PeerError as failure:
            status = "timeout" if isinstance(failure, PeerTimeoutError) else "failed"
            return Cell(status, detail=str(failure))
        if workload.name not in self._references:
            return Cell("unchecked", microseconds, "there is no reference")
        error = relative_error(samples, self._references[workload.name])
        status = "ok" if error <= workload.tolerance else "wrong"
        return Cell(status, microseconds, f"relative error {error:.1e}")


def _take(queue: deque[Workload]) -> Workload | None:
    try:
        return queue.popleft()
    except IndexError:
        return None
