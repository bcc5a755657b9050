"""Times gradients and training steps on a GPU, in Sinter, PyTorch and JAX.

Each line has the time of a step, the most memory in use during one, and a checksum: the loss of the
third step, or the sum of a gradient's magnitudes.
"""

import argparse
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from contest import resnet_weights
from contest.contestant import PROGRAMS, Contestant, NoAnswerError

GRADIENTS = [
    f"{name}{suffix}"
    for name in ("layer_norm", "cross_entropy", "cross_entropy_wide")
    for suffix in ("", "_bf16")
]
CASES = ["mlp_step", "mlp_step_by_hand", *GRADIENTS, "resnet18"]
MODES = {
    "sinter": ["plain", "compile", "decomposed"],
    "torch": ["eager", "compile", "graph"],
    "jax": ["jit"],
}


def parse_arguments() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=PROGRAMS / "sinter_training_steps")
    parser.add_argument("--cases", choices=CASES, nargs="+", default=CASES)
    parser.add_argument("--libraries", choices=MODES, nargs="+", default=[*MODES])
    return parser.parse_args()


def applies(case: str, library: str, mode: str) -> bool:
    """Whether the library runs the case in that way."""
    if case.endswith("by_hand"):
        return mode == "plain"
    if library == "jax":
        return case in GRADIENTS
    return mode != "decomposed" or case == "resnet18"


def report(contestant: Contestant, case: str, mode: str) -> bool:
    """Prints a line, and returns whether the case ran."""
    try:
        seconds, peak, checksum = map(float, contestant.answer(case, mode).split())
    except NoAnswerError as error:
        print(f"{case:26}{mode:12}{error}", flush=True)
        return False
    print(
        f"{case:26}{mode:12}{1e6 * seconds:9.1f} us{peak / 2**20:7.0f} MiB{checksum:14.6g}",
        flush=True,
    )
    return True


def run(options: argparse.Namespace, weights: Path) -> bool:
    """Returns whether every case ran."""
    resnet_weights.save(weights, resnet_weights.random_weights())
    ran = []
    for library in options.libraries:
        contestant = (
            Contestant([options.program.resolve(), weights], "cuda")
            if library == "sinter"
            else Contestant.from_module(f"{library}_training", "cuda", weights)
        )
        with closing(contestant):
            print(contestant.introduction(), flush=True)
            ran += [
                report(contestant, case, mode)
                for case in options.cases
                for mode in MODES[library]
                if applies(case, library, mode)
            ]
    return all(ran)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if run(parse_arguments(), Path(scratch) / "weights.safetensors") else 1)
