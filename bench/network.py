"""Times a forward pass of ResNet-18 in Sinter and in PyTorch, and compares their logits.

Float32 has its channels first, and no TF32. Float16 has them last in Sinter, and wherever is faster
in PyTorch.
"""

import argparse
import math
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from contest import resnet_weights
from contest.contestant import PROGRAMS, Contestant, best, print_cell

MEMORY_FORMATS = {
    "float32": ["contiguous_format"],
    "float16": ["contiguous_format", "channels_last"],
}


def parse_arguments() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=PROGRAMS / "sinter_network")
    parser.add_argument("--weights", type=Path, help="a safetensors file; by default, random ones")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--compile", action="store_true", help="also time torch.compile")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 64])
    parser.add_argument("--dtypes", choices=MEMORY_FORMATS, nargs="+", default=[*MEMORY_FORMATS])
    parser.add_argument("--side", type=int, default=224, help="of the images, in pixels")
    return parser.parse_args()


def write_inputs(options: argparse.Namespace, folder: Path) -> tuple[Path, Path]:
    """The files of the weights and of the images."""
    weights, images = options.weights or folder / "weights.safetensors", folder / "images.npy"
    if not options.weights:
        resnet_weights.save(weights, resnet_weights.random_weights())
    shape = (max(options.batches), 3, options.side, options.side)
    np.save(images, np.random.default_rng(2).standard_normal(shape, np.float32))
    return weights.resolve(), images


def compare_logits(ours: Path, theirs: Path) -> str:
    """The largest difference, beside the largest logit."""
    actual, expected = (np.load(path).astype(np.float64) for path in (ours, theirs))
    return f"{np.abs(actual - expected).max():.1e} in {np.abs(expected).max():.1f}"


def run(options: argparse.Namespace, folder: Path) -> bool:
    """Prints the table, and returns whether every case ran."""
    inputs = write_inputs(options, folder)
    ours, theirs = folder / "sinter.npy", folder / "torch.npy"
    modes = ["eager", "compile"] if options.compile else ["eager"]
    all_ran = True
    with (
        closing(Contestant([options.program.resolve(), *inputs, ours], options.device)) as sinter,
        closing(Contestant.from_module("torch_resnet", options.device, *inputs, theirs)) as torch,
    ):
        print(sinter.introduction(), torch.introduction(), sep="\n")
        headings = "".join(f"{heading:>12}" for heading in ["Sinter", *modes])
        print(f"{'(us)':8}{'batch':>6}{headings}   logits differ by", flush=True)
        for dtype in options.dtypes:
            for batch in options.batches:
                print(f"{dtype:8}{batch:6}", end="", flush=True)
                times = [sinter.seconds(dtype, batch)]
                print_cell(times[-1])
                for mode in modes:
                    formats = MEMORY_FORMATS[dtype]
                    times.append(best([torch.seconds(dtype, batch, f, mode) for f in formats]))
                    print_cell(times[-1])
                both_ran = not math.isnan(times[0] + times[1])
                print(f"   {compare_logits(ours, theirs)}" if both_ran else "", flush=True)
                all_ran &= not math.isnan(sum(times))
    return all_ran


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if run(parse_arguments(), Path(scratch)) else 1)
