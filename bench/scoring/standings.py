"""How Sinter stands against the best peer in each row of a board."""

from dataclasses import dataclass

from peers.workloads import pipelines

from .board import Board, Cell
from .sinter_columns import workload_of

PEER_TITLES = {
    "eager": "PyTorch eager",
    "compile": "torch.compile",
    "autotune": "max-autotune",
    "jax": "JAX",
    "cupy": "CuPy",
    "numpy": "NumPy",
}

# Their times are the host's, and say little of the GPU.
HOST_ROWS = ("adam_many", "tiny")


@dataclass(frozen=True)
class Standing:
    """Sinter's two times for a row, and the fastest peer that was right, if any was."""

    row: str
    fused: Cell
    unfused: Cell
    best_peer: str | None
    best: Cell

    @property
    def is_pipeline(self) -> bool:
        """Whether it is raced beside the scoreboard, and is not part of it."""
        return self.row in pipelines("cpu")

    @property
    def is_counted(self) -> bool:
        """False for a pipeline, and for a second way to run a workload."""
        return self.row == workload_of(self.row) and not self.is_pipeline

    @property
    def ratio(self) -> float | None:
        """The best peer's time over Sinter's fused one."""
        return _speed_up(self.best, self.fused)

    @property
    def gain_from_fusion(self) -> float | None:
        """Sinter's unfused time over its fused one."""
        return _speed_up(self.unfused, self.fused)


def standings(board: Board, peers: list[str]) -> list[Standing]:
    """One for each row, in the board's order."""
    result = []
    for row, own in board.cells.items():
        theirs = board.cells[workload_of(row)]
        times = [(time, peer) for peer in peers if (time := theirs[peer].time)]
        best_peer = min(times)[1] if times else None
        best = theirs[best_peer] if best_peer else Cell("missing")
        result.append(Standing(row, own["fused"], own["unfused"], best_peer, best))
    return result


def counted_ratios(rows: list[Standing]) -> list[float]:
    """The ratios that go into the geometric mean."""
    return [row.ratio for row in rows if row.ratio and row.is_counted]


def _speed_up(before: Cell, after: Cell) -> float | None:
    return before.time / after.time if before.time and after.time else None
