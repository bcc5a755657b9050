"""Rewrites the files in cases/ from NumPy 2 and ml_dtypes: all, or the subjects that are named."""

import importlib
import sys
import warnings
from pathlib import Path

FOLDER = Path(__file__).parent


def write(subject: str, parts: list[str], separator: str) -> None:
    path = FOLDER / "cases" / f"{subject}.txt"
    path.write_text(separator.join(["# Written by generate.py.", *parts]) + "\n")


def main() -> None:
    warnings.simplefilter("ignore", RuntimeWarning)  # The cases overflow on purpose.
    for path in sorted(FOLDER.glob("*_cases.py")):
        module = importlib.import_module(path.stem)
        subject = path.stem.removesuffix("_cases")
        if sys.argv[1:] and subject not in sys.argv[1:]:
            continue
        if subject == "subscript":
            write("subscripts", list(module.lines()), separator="\n")
        else:
            write(subject, ["\n".join(group.lines) for group in module.groups()], separator="\n\n")


if __name__ == "__main__":
    main()
