"""Neural-network layers. Their terms cancel, so errors are measured against a magnitude of 1."""

from collections.abc import Iterator

import numpy as np

import oracle
import samples
from case_file import Argument, Group, unnamed
from dtypes import FLOATS, DType, is_half, round_to
from samples import INF, NAN


def check(group: Group, dtype: DType, op: str, *arguments: Argument) -> None:
    values = oracle.precise(op, unnamed(arguments), dtype)
    group.expect(op, *arguments, gives=values, tolerance="1ulp@1" if is_half(dtype) else "16ulp@1")


def layers(dtype: DType) -> Group:
    group = Group(f"nn_{dtype}")
    line = group.array("line", round_to([-30, -3, -0.5, 0, 0.1, 1, 2.5, 30, INF, NAN], dtype))
    group.check("relu", line)
    check(group, dtype, "gelu", line)
    check(group, dtype, "gelu_tanh", line)
    x = group.array("x", samples.scattered((2, 3, 5), dtype))
    for axis in (-1, 1):
        check(group, dtype, "softmax", x, axis)
        check(group, dtype, "logsumexp", x, axis)
    rows = np.array([[1000, 1000, 996], [-INF, 0, 1], [-INF, -INF, -INF], [INF, 0, 1], [0, NAN, 1]])
    extreme = group.array("extreme", round_to(rows, dtype))
    check(group, dtype, "softmax", extreme, 1)
    check(group, dtype, "logsumexp", extreme, 1)
    gamma = group.array("gamma", samples.scattered((5,), dtype, seed=1))
    beta = group.array("beta", samples.scattered((5,), dtype, seed=2))
    for eps in (1e-5, 0.5):
        check(group, dtype, "layer_norm", x, gamma, beta, eps)
    return group


def batch_norm(dtype: DType) -> Group:
    group = Group(f"batch_norm_{dtype}", also="decompose_batch_norm")
    layouts = [((6, 3), 1, 1e-5), ((2, 3, 2, 2), 1, 1e-5), ((2, 2, 2, 4), -1, 0.1)]
    if dtype == np.float32:
        layouts += [((3, 5), 0, 1e-5), ((2, 3, 4), 1, 0.0), ((2, 2, 3, 1, 2), 2, 1e-5)]
        layouts += [((2, 3, 2, 1, 2), 1, 1e-5), ((1, 3), 1, 1e-5)]
    statistic = np.dtype("float32") if is_half(dtype) else dtype
    for shape, axis, eps in layouts:
        x = group.array("x", samples.scattered(shape, dtype))
        gamma = group.array("gamma", samples.scattered((shape[axis],), dtype, seed=1))
        beta = group.array("beta", samples.scattered((shape[axis],), dtype, seed=2))
        for field, result in (("y", dtype), ("mean", statistic), ("inv_std", statistic)):
            check(group, result, f"batch_norm.{field}", x, gamma, beta, eps, axis)
    return group


def groups() -> Iterator[Group]:
    yield from map(layers, FLOATS)
    yield from map(batch_norm, FLOATS)
