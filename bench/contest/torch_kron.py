"""Kronecker products in PyTorch, as a contestant.

Its argument is the device, and a case is "FORMULA FACTORS SIDE BATCH".
"""

import sys

import torch

from peers.timing import median_seconds

from .kron_formulas import FORMULAS


def seconds_for_case(case: str, device: str) -> float:
    """The time of one call."""
    formula, *sizes = case.split()
    count, side, batch = map(int, sizes)
    x = torch.rand(batch, side**count, dtype=torch.float64, device=device)
    factors = [x.new_empty(batch, side, side).uniform_() for _ in range(count)]

    def wait(result: torch.Tensor) -> None:
        if result.is_cuda:
            torch.cuda.synchronize()

    with torch.inference_mode():
        return median_seconds(lambda: FORMULAS[formula](torch, x, factors), wait, 0.005)


def main() -> None:
    """Answers cases until its input ends."""
    device = sys.argv[1]
    torch.zeros(1, device=device)  # Starts the device while nothing is being timed.
    print(f"PyTorch {torch.__version__}", flush=True)
    for case in sys.stdin:
        print(seconds_for_case(case, device), flush=True)


if __name__ == "__main__":
    main()
