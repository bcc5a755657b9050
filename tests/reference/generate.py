"""Rewrites the files in cases/ from NumPy 2 and ml_dtypes."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import cast_cases
import elementwise_cases
import indexing_cases
import joining_cases
import matmul_cases
import nn_cases
import promotion_cases
import reduction_cases
import scan_cases
import shape_cases
import subscript_cases

SUBJECTS = {
    "cast": cast_cases.groups,
    "elementwise": elementwise_cases.groups,
    "indexing": indexing_cases.groups,
    "joining": joining_cases.groups,
    "matmul": matmul_cases.groups,
    "nn": nn_cases.groups,
    "promotion": promotion_cases.groups,
    "reduction": reduction_cases.groups,
    "scan": scan_cases.groups,
    "shape": shape_cases.groups,
}


def write(subject: str, parts: Iterable[str], separator: str) -> None:
    path = Path(__file__).parent / "cases" / f"{subject}.txt"
    path.write_text(separator.join(["# Written by generate.py.", *parts]) + "\n")


def main() -> None:
    warnings.simplefilter("ignore", RuntimeWarning)  # The cases overflow on purpose.
    for subject, groups in SUBJECTS.items():
        write(subject, ("\n".join(group.lines) for group in groups()), separator="\n\n")
    write("subscripts", subscript_cases.lines(), separator="\n")


if __name__ == "__main__":
    main()
