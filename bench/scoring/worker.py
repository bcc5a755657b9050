"""A peer in a process of its own, so that its crash or hang costs one row."""

import multiprocessing
import os
import sys
import time
import traceback
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from peers.catalogue import PeerKind
from peers.gpu_lock import GpuLock


class PeerError(Exception):
    """The peer raised an exception or died."""


class PeerTimeoutError(PeerError):
    """The peer did not answer in time."""


def _serve(kind: PeerKind, device: str, lock: GpuLock, log: Path, pipe: Connection) -> None:
    with log.open("a") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    peer = None
    while True:
        method, arguments = pipe.recv()
        try:
            peer = peer or kind.open(device, lock)
            pipe.send((getattr(peer, method)(*arguments), None))
        except Exception as error:
            traceback.print_exc()
            pipe.send((None, " ".join(f"{type(error).__name__}: {error}".split())[:300]))


class Worker:
    """Calls the methods of a `Peer`. The process starts on first use, and again if it has died."""

    def __init__(self, kind: PeerKind, device: str, lock: GpuLock, log: Path) -> None:
        self._arguments = (kind, device, lock, log)
        self._running: tuple[BaseProcess, Connection] | None = None
        self._stopped = False

    def call(self, deadline: float, method: str, *arguments: Any) -> Any:
        """What the method returns. Raises `PeerError`, at the latest at the monotonic deadline."""
        if self._stopped or time.monotonic() >= deadline:
            raise PeerTimeoutError("no time was left")
        _, pipe = self._running = self._running or self._start()
        try:
            pipe.send((method, arguments))
            if not pipe.poll(max(deadline - time.monotonic(), 0)):
                self._kill()
                raise PeerTimeoutError(f"{method} ran out of time")
            result, failure = pipe.recv()
        except (EOFError, OSError) as error:
            self._kill()
            raise PeerError("the process died") from error
        if failure:
            raise PeerError(failure)
        return result

    def stop(self) -> None:
        """Ends the process for good, which frees all that it holds on the GPU."""
        self._stopped = True
        self._kill()

    def _kill(self) -> None:
        running, self._running = self._running, None
        if running:
            running[0].kill()
            running[0].join()

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(*self._arguments, theirs))
        process.start()
        theirs.close()
        return process, ours
