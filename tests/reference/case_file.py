"""Writes groups of cases. Each line is one of these, in words parted by spaces:

    group NAME                                 starts a test, whose results share one eval
    also OPTION                                checks it again: unfused or decompose_batch_norm
    array NAME DTYPE SHAPE ELEMENT...          an input
    let NAME OP ARGUMENT...                    a pending input
    OP ARGUMENT... -> DTYPE SHAPE TOLERANCE ELEMENT...
    OP ARGUMENT... -> DTYPE                    checks the dtype alone
    OP ARGUMENT... -> ERROR                    the call throws this class

An argument is an array's name, a dtype, a mode, a list such as (2,3), `all` for all axes, or a C++
number: true, 3, 3.0, or 3.0:4.0 for a complex one. Elements are row-major, in the fewest digits
that round to them. compare.hpp explains the tolerances.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import oracle
from dtypes import Array, DType, is_inexact, round_to


@dataclass(frozen=True)
class Named:
    name: str
    values: Array


Argument = Named | DType | tuple[int, ...] | bool | int | float | complex | str | None


def _spell_float(value: Any) -> str:
    number = float(value)
    candidates = (float(f"{number:.{digits}g}") for digits in range(1, 18))
    shortest = next((x for x in candidates if round_to(x, value.dtype) == value), number)
    return min(repr(shortest).removesuffix(".0"), np.format_float_scientific(shortest), key=len)


def _spell_element(value: Any) -> str:
    if value.dtype.kind == "c":
        return f"{_spell_float(value.real)}:{_spell_float(value.imag)}"
    return _spell_float(value) if is_inexact(value.dtype) else str(int(value))


def _spell(argument: Argument) -> str:
    match argument:
        case Named():
            return argument.name
        case None:
            return "all"
        case bool():
            return str(argument).lower()
        case complex():
            return f"{argument.real}:{argument.imag}"
        case tuple():
            return f"({','.join(map(str, argument))})"
    return str(argument)


def _spell_array(values: Array, *tolerance: str) -> list[str]:
    return [str(values.dtype), _spell(values.shape), *tolerance, *map(_spell_element, values.flat)]


def unnamed(arguments: tuple[Argument, ...]) -> list[Any]:
    return [x.values if isinstance(x, Named) else x for x in arguments]


class Group:
    def __init__(self, name: str, also: str | None = None) -> None:
        self.lines = [f"group {name}", *([f"also {also}"] if also else [])]

    def array(self, name: str, values: Array) -> Named:
        self._write("array", name, *_spell_array(values))
        return Named(name, values)

    def let(self, name: str, op: str, *arguments: Argument) -> Named:
        self._write("let", name, op, *map(_spell, arguments))
        return Named(name, oracle.exact(op, unnamed(arguments)))

    def expect(
        self, op: str, *arguments: Argument, gives: Array | str, tolerance: str = "exact"
    ) -> None:
        """A case with its array, dtype or error given outright."""
        outcome = [gives] if isinstance(gives, str) else _spell_array(gives, tolerance)
        self._write(op, *map(_spell, arguments), "->", *outcome)

    def check_dtype(self, op: str, *arguments: Argument) -> None:
        """A case for NumPy's dtype or error."""
        self.expect(op, *arguments, gives=str(self._dtype_or_error(op, arguments)))

    def check(
        self,
        op: str,
        *arguments: Argument,
        tolerance: Callable[[DType], str] = lambda _: "exact",
    ) -> None:
        """A case for NumPy's array or error. A tolerance in ULPs is from the precise result."""
        dtype = self._dtype_or_error(op, arguments)
        if isinstance(dtype, str):
            self.expect(op, *arguments, gives=dtype)
            return
        allowed = tolerance(dtype) if is_inexact(dtype) else "exact"
        if "ulp" in allowed:
            values = oracle.precise(op, unnamed(arguments), dtype)
        else:
            values = oracle.exact(op, unnamed(arguments))
        self.expect(op, *arguments, gives=values, tolerance=allowed)

    @staticmethod
    def _dtype_or_error(op: str, arguments: tuple[Argument, ...]) -> DType | str:
        try:
            return oracle.result_dtype(op, unnamed(arguments))
        except (TypeError, ValueError, OverflowError, IndexError) as error:
            return oracle.error_name(error)

    def _write(self, *words: str) -> None:
        self.lines.append(" ".join(words))
