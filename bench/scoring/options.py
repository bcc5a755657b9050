"""What the command lines of scoreboard.py and race.py share."""

import argparse
import os
import shutil
from collections.abc import Callable


def names_among(choices: list[str]) -> Callable[[str], list[str]]:
    """A parser of some of the choices, with commas between."""

    def parse(text: str) -> list[str]:
        names = set(text.split(",")) - {"none"}
        if unknown := names - set(choices):
            raise argparse.ArgumentTypeError(f"{min(unknown)!r} is not among {','.join(choices)}")
        return [choice for choice in choices if choice in names]

    return parse


def default_device() -> str:
    """The GPU if there is one, unless SINTER_DEVICE asks for the CPU."""
    has_gpu = shutil.which("nvidia-smi") and os.environ.get("SINTER_DEVICE") != "cpu"
    return "cuda" if has_gpu else "cpu"
