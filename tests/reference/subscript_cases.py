"""Random reads and writes. A line makes an array, and then takes steps that are parted by `|`:

    DTYPE SHAPE SOURCE [unfused]     the array: a ramp, pending or evaluated, or a view of one
    get SUBSCRIPT... -> RESULT       a read, which is evaluated together with the array
    late SUBSCRIPT... -> RESULT      a read, which is evaluated after it
    copy -> RESULT                   a copy, which is evaluated after it
    OP SUBSCRIPT... <- VALUES        a write; with `-> ERROR` if it throws
    eval                             evaluates the array alone
    end -> RESULT                    the array at last

A ramp counts from 1 to 101 and starts again, times 1+2j if it is complex. A result is an error, or
a shape and the FNV-1a hash of the bytes. Values are a number, a list, `ramp(2,3)` in the array's
dtype, or `self` and subscripts. subscripts.py spells lists and subscripts.
"""

import math
from collections.abc import Iterator

import numpy as np

import random_subscripts
from dice import Dice
from dtypes import Array, DType, is_half, is_inexact
from subscripts import Listed, Shape, Subscripts, spell_shape

CASE_COUNT = 3000
# Each dtype costs a GPU kernels of its own.
DTYPES = ["int32"] * 16 + ["float32"] * 3 + ["int8", "float16", "complex128"]
SOURCES = ["pending", "dense", "dense", "dense", "transposed", "reversed", "offset", "broadcast"]
UFUNCS: dict[str, np.ufunc] = {
    "+=": np.add,
    "-=": np.subtract,
    "*=": np.multiply,
    "/=": np.divide,
    "min": np.minimum,
    "max": np.maximum,
}


class UnfitCase(Exception):
    """The case as drawn has no one right answer, or misses its purpose."""


def ramp(shape: Shape, dtype: DType) -> Array:
    counted = np.arange(math.prod(shape)) % 101 + 1
    return (counted * (1 + 2j) if dtype.kind == "c" else counted).astype(dtype).reshape(shape)


def source(kind: str, shape: Shape, dtype: DType) -> Array:
    match kind:
        case "transposed":
            return ramp(shape[::-1], dtype).T
        case "reversed":
            return np.flip(ramp(shape, dtype))
        case "offset":
            return ramp(tuple(n + 2 for n in shape), dtype)[(slice(1, -1),) * len(shape)]
        case "broadcast":
            return np.broadcast_to(ramp(shape[1:], dtype), shape)
    return ramp(shape, dtype)


def result(values: Array) -> str:
    digest = 0x811C9DC5
    for byte in values.tobytes():
        digest = (digest ^ byte) * 0x01000193 % 2**32
    return f"{spell_shape(values.shape)}{digest:x}"


def error_name(error: Exception) -> str:
    if isinstance(error, IndexError):
        return "IndexError"
    return "ValueError" if "step cannot be zero" in str(error) else "ShapeError"


def require_exact(a: Array) -> None:
    """Repeated indices combine in any order, so nothing may come near to being rounded."""
    if not is_inexact(a.dtype):
        return
    parts = np.array([a.real, a.imag], np.float64)
    bound = 2**8 if is_half(a.dtype) else 2**20
    if not (abs(parts) < bound).all() or (parts * 8 % 1).any():
        raise UnfitCase
    if np.signbit(parts[parts == 0]).any():
        raise UnfitCase


def random_shape(dice: Dice) -> Shape:
    ndim = dice.pick([0] + [1] * 4 + [2] * 8 + [3] * 7 + [4] * 4)
    shape = [0 if dice.chance(0.015) else dice.between(1, 8 - ndim) for _ in range(ndim)]
    if ndim and dice.chance(0.12):  # Long enough for vector loads and for several blocks.
        shape[dice.pick([0, -1])] = dice.pick([16, 33, 64, 300])
    return tuple(shape)


class Case:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        dtype, shape, kind = np.dtype(dice.pick(DTYPES)), random_shape(dice), dice.pick(SOURCES)
        self.a = np.array(source(kind, shape, dtype), order="C")
        unfused = " unfused" if dice.chance(0.1) else ""
        self.steps = [f"{dtype} {spell_shape(shape)} {kind}{unfused}"]

    def read(self, verb: str) -> None:
        subscripts = random_subscripts.valid(self.dice, self.a.shape)
        self.steps.append(f"{verb} {subscripts} -> {result(subscripts.read(self.a))}")

    def note(self, verb: str) -> None:
        self.steps.append(f"{verb} -> {result(self.a)}")

    def write(self) -> None:
        subscripts = random_subscripts.valid(self.dice, self.a.shape)
        op = self._op()
        spelling, values = self._values(subscripts, op)
        self._apply(op, subscripts, values)
        require_exact(self.a)
        self.steps.append(f"{op} {subscripts} <- {spelling}")

    def fail(self) -> None:
        dice, op = self.dice, self._op()
        if dice.chance(0.75):
            subscripts, shape = random_subscripts.suspect(dice, self.a.shape), list[int]()
        else:
            subscripts = random_subscripts.valid(dice, self.a.shape)
            shape = list(subscripts.read(self.a).shape) or [1]
            shape[dice.between(0, len(shape) - 1)] += 2
        try:
            if not shape and dice.chance(0.5):
                step = f"get {subscripts}"
                subscripts.read(self.a)
            else:
                step = f"{op} {subscripts} <- ramp{spell_shape(tuple(shape))}"
                self._apply(op, subscripts, ramp(tuple(shape), self.a.dtype))
        except (IndexError, ValueError, TypeError) as error:
            self.steps.append(f"{step} -> {error_name(error)}")
        else:
            raise UnfitCase

    def _op(self) -> str:
        divisions = ["/="] * 3 if is_inexact(self.a.dtype) else []
        return self.dice.pick(["="] * 6 + ["+=", "+=", "-=", "*=", "min", "max", *divisions])

    def _values(self, subscripts: Subscripts, op: str) -> tuple[str, Array]:
        dice, dtype = self.dice, self.a.dtype
        region = subscripts.read(self.a).shape
        numbers = [2, 4, -2] if op in ("*=", "/=") else range(-9, 60)
        kind = dice.pick(["number", "number", "list", "ramp", "ramp", "self", "self", "self"])
        if kind == "self":
            other = random_subscripts.alike(dice, subscripts, self.a.shape)
            return f"self {other}", other.read(self.a)
        if kind == "list" and region and 0 < region[-1] <= 6:
            listed = Listed("list", np.array([dice.pick(numbers) for _ in range(region[-1])]))
            return str(listed), listed.values.astype(dtype)
        if kind == "number":
            number = dice.pick(numbers)
            return str(number), np.array(number, dtype)
        shape = random_subscripts.broadcastable(dice, region)
        if op == "=" and len(region) > 1 and dice.chance(0.1):
            shape = (1, *shape)
        return f"ramp{spell_shape(shape)}", ramp(shape, dtype)

    def _apply(self, op: str, subscripts: Subscripts, values: Array) -> None:
        if op == "=":
            subscripts.subject(self.a)[subscripts.key()] = values
            return
        positions = subscripts.read(np.arange(self.a.size).reshape(self.a.shape))
        stretched = np.broadcast_to(values, positions.shape)
        UFUNCS[op].at(self.a.reshape(-1), positions.ravel(), stretched.ravel())


def sequence(case: Case) -> None:
    for _ in range(case.dice.between(2, 4)):
        match case.dice.pick(["write"] * 6 + ["get", "get", "late", "copy", "eval"]):
            case "write":
                case.write()
            case "copy":
                case.note("copy")
            case "eval":
                case.steps.append("eval")
            case verb:
                case.read(verb)
    case.write()


def draw(dice: Dice, purpose: str) -> str:
    case = Case(dice)
    match purpose:
        case "read":
            case.read("get")
        case "write":
            if dice.chance(0.3):
                case.note("copy")
            case.write()
        case "sequence":
            sequence(case)
        case "error":
            case.fail()
    if purpose != "read":
        case.note("end")
    return " ".join(" | ".join(case.steps).split())


def lines() -> Iterator[str]:
    dice = Dice(seed=1)
    for _ in range(CASE_COUNT):
        purpose = dice.pick(["read"] * 6 + ["write"] * 9 + ["sequence"] * 3 + ["error"] * 2)
        while True:
            try:
                yield draw(dice, purpose)
                break
            except UnfitCase:
                continue
