"""Kronecker products in jitted JAX, as a contestant.

A case is "FORMULA FACTORS SIDE BATCH". Its arguments are the device and every case to come, which
it compiles side by side before it says that it is ready.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from peers.timing import median_seconds

from .kron_formulas import FORMULAS


def shapes(case: str) -> tuple[tuple[int, ...], list[tuple[int, ...]]]:
    """Those of the vectors and of the factors."""
    count, side, batch = map(int, case.split()[1:])
    return (batch, side**count), [(batch, side, side)] * count


def compiled(case: str) -> Any:
    """A function of the vectors and the factors."""
    x, factors = shapes(case)
    stand_in = partial(jax.ShapeDtypeStruct, dtype=np.float64)
    formula = jax.jit(partial(FORMULAS[case.split()[0]], jnp))
    return formula.lower(stand_in(x), [stand_in(factor) for factor in factors]).compile()


def seconds_for_case(case: str, formula: Any) -> float:
    """The inputs come from NumPy, since drawing them here would mean compiling more."""
    x_shape, factor_shapes = shapes(case)
    random = np.random.default_rng(1)
    x, factor = jax.device_put(random.random(x_shape)), random.random(factor_shapes[0])
    factors = [jax.device_put(factor) for _ in factor_shapes]
    return median_seconds(lambda: formula(x, factors), jax.block_until_ready, 0.005)


def main() -> None:
    """Answers cases until its input ends."""
    device, *cases = sys.argv[1:]
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # The GPU is shared.
    jax.config.update("jax_platforms", device)
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")
    jax.devices()
    with ThreadPoolExecutor() as pool:
        formulas = {case: pool.submit(compiled, case) for case in cases}
    print(f"JAX {jax.__version__}", flush=True)
    for case in map(str.strip, sys.stdin):
        print(seconds_for_case(case, formulas[case].result()), flush=True)


if __name__ == "__main__":
    main()
