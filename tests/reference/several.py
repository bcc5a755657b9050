"""Functions with several results. A case's first argument picks one, or is `count`."""

from typing import Any

from case_file import Argument, Group, unnamed
from functions import Function, apply


def one_of(function: Function) -> Function:
    def picking(which: int | str, *arguments: Any) -> Any:
        results = function(*arguments)
        return len(results) if which == "count" else results[which]

    return picking


def check_all(group: Group, op: str, *arguments: Argument) -> None:
    """Cases for the number of results and for each of them, or for the error."""
    group.check(op, "count", *arguments)
    if not group.lines[-1].endswith("Error"):
        for which in range(apply(op, ["count", *unnamed(arguments)])):
            group.check(op, which, *arguments)
