"""Activations, norms and losses, against their textbook formulas in long double."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import functions
import oracle
import samples
from case_file import Argument, Group, unnamed
from dtypes import FLOATS, Array, DType, is_half, limits, round_to
from samples import INF, NAN


def sigmoid(x: Array) -> Any:
    return 1 / (1 + np.exp(-x))


def softplus(x: Array) -> Any:
    return np.logaddexp(0, x)


def elu(x: Array, alpha: float = 1) -> Any:
    return np.where(x > 0, x, alpha * np.expm1(x))


def hard_sigmoid(x: Array) -> Any:
    return np.clip(x + 3, 0, 6) / 6


def times(x: Array, factor: Any) -> Any:
    """A factor of zero wins over an infinity, as it does in the limit."""
    return np.where(factor == 0, 0, x * factor)


def glu(x: Array, axis: int) -> Any:
    values, gates = np.split(x, 2, axis)
    return values * sigmoid(gates)


def log_softmax(x: Array, axis: int) -> Any:
    shifted = x - x.max(axis, keepdims=True, initial=-INF)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def cross_entropy(
    logits: Array, labels: Array, axis: int, reduction: str, smoothing: float, ignored: Any = None
) -> Any:
    surprise = -np.moveaxis(log_softmax(logits, axis), axis, -1)
    classes = surprise.shape[-1]
    if labels.shape == logits.shape:
        targets, counted = np.moveaxis(labels, axis, -1), np.ones(surprise.shape[:-1], bool)
    else:
        targets, counted = labels[..., None] == np.arange(classes), labels != ignored
    shares = (1 - np.longdouble(smoothing)) * targets + np.longdouble(smoothing) / classes
    losses = np.where(counted, times(surprise, shares).sum(-1), 0)
    return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / counted.sum()}[reduction]


functions.define(
    {
        "sigmoid": sigmoid,
        "log_sigmoid": lambda x: -softplus(-x),
        "silu": lambda x: times(x, sigmoid(x)),
        "softplus": softplus,
        "leaky_relu": lambda x, slope=0.01: np.where(x < 0, times(x, slope), x),
        "elu": elu,
        "selu": lambda x: 1.0507009873554805 * elu(x, 1.6732632423543772),
        "relu6": lambda x: np.clip(x, 0, 6),
        "hard_sigmoid": hard_sigmoid,
        "hard_swish": lambda x: times(x, hard_sigmoid(x)),
        "mish": lambda x: times(x, np.tanh(softplus(x))),
        "softsign": lambda x: np.where(np.isinf(x), np.sign(x), x / (1 + abs(x))),
        "glu": glu,
        "log_softmax": log_softmax,
        "logsumexp.axes": functions.reduction(np.logaddexp.reduce),
        "rms_norm": lambda x, gamma, eps: (
            x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * gamma
        ),
        "cross_entropy": cross_entropy,
    }
)

# In ULP of the result, however small it is.
ACTIVATIONS = {
    "relu6": 0,
    "leaky_relu": 2,
    "softsign": 2,
    "hard_sigmoid": 2,
    "hard_swish": 3,
    "elu": 6,
    "selu": 8,
    "sigmoid": 8,
    "softplus": 8,
    "log_sigmoid": 8,
    "silu": 16,
    "mish": 16,
}
BOUNDS = {**ACTIVATIONS, "glu": 10, "rms_norm": 12}


def check(group: Group, op: str, *arguments: Argument) -> None:
    """The other ops' terms cancel, so their errors are measured against a magnitude of 1."""
    values = unnamed(arguments)
    dtype = values[0].dtype
    ulps, floor = (BOUNDS[op], 0) if op in BOUNDS else (16, 1)
    tolerance = f"{min(ulps, 1) if is_half(dtype) else ulps}ulp@{floor}"
    group.expect(op, *arguments, gives=oracle.precise(op, values, dtype), tolerance=tolerance)


def activations(dtype: DType) -> Group:
    group = Group(f"activations_{dtype}")
    sizes = [0, 1e-6, 0.1, 1, 2.99, 3.5, 7, 17, 21, 79, 81, 90, 100, 712, 740, INF]
    sizes += [float(limits(dtype).smallest_subnormal), float(limits(dtype).max)]
    x = group.array("x", round_to([*sizes, *(-size for size in sizes), NAN], dtype))
    for op in ACTIVATIONS:
        check(group, op, x)
    for op, number in (("leaky_relu", 0.2), ("leaky_relu", 0.0), ("elu", 0.3)):
        check(group, op, x, number)
    block = group.array("block", samples.scattered((4, 3, 2), dtype))
    for axis in (-1, 0):
        check(group, "glu", block, axis)
    return group


def rows(dtype: DType) -> Group:
    group = Group(f"row_layers_{dtype}")
    x = group.array("x", samples.scattered((2, 3, 5), dtype))
    for axis in (-1, 1):
        check(group, "log_softmax", x, axis)
    check(group, "logsumexp.axes", x, (0, 2), True)
    check(group, "logsumexp.axes", x, None, False)
    gamma = group.array("gamma", samples.scattered((5,), dtype, seed=1))
    for eps in (1e-5, 0.5):
        check(group, "rms_norm", x, gamma, eps)

    bounds = limits(dtype)
    scales = [float(bounds.max), float(bounds.smallest_normal), 0, NAN, INF]
    sized = group.array("sized", round_to(np.outer(scales, [1, -0.75, 0.5, 0.25, 1]), dtype))
    check(group, "rms_norm", sized, gamma, 0.0)
    lines: list[list[float]] = [
        [1e4, 1e4, 9984],
        [-INF, 0, 1],
        [0, -500, 500],
        [-INF] * 3,
        [INF, 0, 1],
        [0, NAN, 1],
    ]
    extreme = group.array("extreme", round_to(lines, dtype))
    check(group, "log_softmax", extreme, 1)
    labels = group.array("labels", np.array([0, 2, 1, 0, 1, 2]))
    check(group, "cross_entropy", extreme, labels, -1, "none", 0.0)
    one_hot = group.array("one_hot", round_to(np.eye(3)[labels.values], dtype))
    check(group, "cross_entropy", extreme, one_hot, -1, "none", 0.0)
    labels = group.array("labels", np.array([[4, 0, 1], [2, 2, 3]], np.int32))
    check(group, "cross_entropy", x, labels, -1, "mean", 0.1)
    return group


def losses() -> Group:
    group = Group("cross_entropy", also="unfused")
    single = np.dtype("float32")
    x = group.array("x", samples.scattered((2, 4, 3), single))
    labels = group.array("labels", np.array([[3, 0, 1], [2, 2, 0]], np.uint8))
    padded = group.array("padded", np.array([[3, -100, 1], [-100, 2, 0]], np.int16))
    shares = group.array("shares", abs(samples.scattered((2, 4, 3), np.dtype("float64"))) / 4)
    for reduction, smoothing in (("mean", 0.0), ("sum", 0.25), ("none", 1.0)):
        check(group, "cross_entropy", x, labels, 1, reduction, smoothing)
        check(group, "cross_entropy", x, padded, 1, reduction, smoothing, -100)
        check(group, "cross_entropy", x, shares, 1, reduction, smoothing)
    for ignored in (2, -100):
        check(group, "cross_entropy", x, labels, -2, "mean", 0.0, ignored)
    return group


def corners() -> Group:
    group = Group("layer_corners")
    single = np.dtype("float32")
    x = group.array("x", samples.scattered((3, 2), single))
    turned = group.let("turned", "transpose", x, None)
    empty = group.array("empty", np.zeros((0, 2), single))
    point = group.array("point", np.array(-1.5, single))
    whole = group.array("whole", np.array([-1, 1, 9], np.int8))
    for op in ACTIVATIONS:
        for array in (turned, empty, point):
            check(group, op, array)
        if op != "relu6":
            group.expect(op, whole, gives="DTypeError")
    group.check("relu6", whole)
    gamma = group.array("gamma", np.array([2, -1], single))
    for axis in (0, 1):
        check(group, "glu", empty, axis)
        check(group, "log_softmax", empty, axis)
    check(group, "logsumexp.axes", empty, (0, 1), True)
    check(group, "rms_norm", empty, gamma, 1e-5)
    check(group, "rms_norm", turned, whole, 1e-5)
    label = group.array("label", np.array(1))
    check(group, "cross_entropy", gamma, label, 0, "mean", 0.0)
    check(group, "cross_entropy", gamma, label, 0, "mean", 0.0, 1)
    check(group, "cross_entropy", turned, group.array("two", np.array([2, 0])), 1, "sum", 0.0)
    for reduction in ("mean", "sum", "none"):
        check(group, "cross_entropy", empty, group.array("no", np.zeros(0, int)), 1, reduction, 0.0)

    flags = group.array("flags", np.ones(3, bool))
    errors: list[tuple[str, tuple[Argument, ...], str]] = [
        ("glu", (x, 0), "ShapeError"),
        ("glu", (x, 2), "ShapeError"),
        ("log_softmax", (whole, 0), "DTypeError"),
        ("logsumexp.axes", (x, (0, 0), False), "ShapeError"),
        ("rms_norm", (turned, gamma, 1e-5), "ShapeError"),
        ("rms_norm", (x, gamma, -1.0), "ValueError"),
        ("cross_entropy", (x, whole, 0, "mean", 0.0), "ShapeError"),
        ("cross_entropy", (x, gamma, 0, "mean", 0.0), "ShapeError"),
        ("cross_entropy", (x, whole, 2, "mean", 0.0), "ShapeError"),
        ("cross_entropy", (empty, empty, 0, "mean", 0.0), "ShapeError"),
        ("cross_entropy", (x, flags, 1, "mean", 0.0), "DTypeError"),
        ("cross_entropy", (x, whole, 1, "mean", 1.5), "ValueError"),
        ("cross_entropy", (x, x, 1, "mean", 0.0, 1), "ValueError"),
    ]
    for op, arguments, error in errors:
        group.expect(op, *arguments, gives=error)
    return group


def groups() -> Iterator[Group]:
    yield from map(activations, FLOATS)
    yield from map(rows, FLOATS)
    yield from (losses(), corners())
