"""Rewrites the files in cases/ from NumPy 2 and ml_dtypes."""

import warnings
from pathlib import Path

import cast_cases
import elementwise_cases
import matmul_cases
import nn_cases
import promotion_cases
import reduction_cases
import shape_cases

SUBJECTS = {
    "cast": cast_cases.groups,
    "elementwise": elementwise_cases.groups,
    "matmul": matmul_cases.groups,
    "nn": nn_cases.groups,
    "promotion": promotion_cases.groups,
    "reduction": reduction_cases.groups,
    "shape": shape_cases.groups,
}


def main() -> None:
    warnings.simplefilter("ignore", RuntimeWarning)  # The cases overflow on purpose.
    for subject, groups in SUBJECTS.items():
        paragraphs = ["# Written by generate.py.", *("\n".join(g.lines) for g in groups())]
        path = Path(__file__).parent / "cases" / f"{subject}.txt"
        path.write_text("\n\n".join(paragraphs) + "\n")


if __name__ == "__main__":
    main()
