"""Times kron_matvec in float64, beside the same contraction in PyTorch and in jitted JAX.

Each vector has factors of its own. A peer's time is the better of a chain of matmuls and an einsum.
"""

import argparse
import math
import sys
from contextlib import closing
from pathlib import Path

from contest.contestant import PROGRAMS, Contestant, best, print_cell
from contest.kron_formulas import FORMULAS

# The number of factors, and the side of each.
PRODUCTS = [(2, 8), (3, 4), (4, 4), (6, 2), (6, 4), (3, 8), (6, 8)]


def parse_arguments() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=PROGRAMS / "sinter_kron")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--elements", type=int, default=2**24, help="in all of the vectors")
    return parser.parse_args()


def run(options: argparse.Namespace) -> bool:
    """Prints the table, and returns whether every case ran."""
    cases = [(count, side, max(1, options.elements // side**count)) for count, side in PRODUCTS]
    to_compile = [" ".join(map(str, (formula, *case))) for case in cases for formula in FORMULAS]
    all_ran = True
    with (
        closing(Contestant([options.program.resolve()], options.device)) as sinter,
        closing(Contestant.from_module("torch_kron", options.device)) as torch,
        closing(Contestant.from_module("jax_kron", options.device, *to_compile)) as jax,
    ):
        for contestant in (sinter, torch, jax):
            print(contestant.introduction(), flush=True)
        print(f"factors  side  vectors{'Sinter':>12}{'PyTorch':>12}{'JAX':>12}   (us)")
        for count, side, batch in cases:
            print(f"{count:7}{side:6}{batch:9}", end="", flush=True)
            times = [sinter.seconds(count, side, batch)]
            print_cell(times[-1])
            for peer in (torch, jax):
                times.append(best([peer.seconds(f, count, side, batch) for f in FORMULAS]))
                print_cell(times[-1])
            print(flush=True)
            all_ran &= not math.isnan(sum(times))
    return all_ran


if __name__ == "__main__":
    sys.exit(0 if run(parse_arguments()) else 1)
