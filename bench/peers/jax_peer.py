"""The workloads in JAX, each under `jax.jit`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import erf
from numpy.typing import NDArray

from .formulas import EPS, Array, Formulas, Results
from .gpu_lock import GpuLock
from .numpy_peer import converted
from .peer import Peer
from .workloads import Input


class JaxFormulas(Formulas):
    """Uses `jax.nn` where it has the operation."""

    def softmax(self, x: Array) -> Results:
        return (jax.nn.softmax(x, axis=-1),)

    def linear_gelu(self, x: Array, w: Array, b: Array) -> Results:
        return (jax.nn.gelu(x @ w + b, approximate=True),)

    def _uniform_pair(self, count: int, like: Array) -> Results:
        # A key that depends on an input keeps the compiler from drawing ahead of time.
        keys = jax.random.split(jax.random.key(like[0].astype(jnp.int32)))
        return [jax.random.uniform(key, (count,), like.dtype) for key in keys]

    def _with_interior(self, u: Array, interior: Array) -> Array:
        return u.at[(slice(1, -1),) * u.ndim].set(interior)

    def _dense_halves(self, x: Array) -> Array:
        return x.astype(jnp.float16)

    def _logsumexp(self, x: Array) -> Array:
        return jax.nn.logsumexp(x, axis=1)

    def _normalized(self, x: Array, axis: Any, gamma: Array, beta: Array) -> Array:
        return jax.nn.standardize(x, axis, epsilon=EPS) * gamma + beta


class JaxPeer(Peer):
    """JAX, on "cuda" or "cpu"."""

    def __init__(self, device: str, lock: GpuLock) -> None:
        # Named, the platform is an error if it is missing, rather than a quiet move to the CPU.
        jax.config.update("jax_platforms", device)
        jax.devices()
        super().__init__(JaxFormulas(jnp, erf), f"JAX {jax.__version__}", lock)

    def _inputs(self, specs: list[Input], in_float64: bool = False) -> list[Array]:
        # Off where it is not needed, as by default, so that indices stay 32 bits wide.
        jax.config.update("jax_enable_x64", in_float64 or specs[0].dtype == "float64")
        return super()._inputs(specs, in_float64)

    def _compiled(self, formula: Callable[..., Results]) -> Callable[..., Results]:
        return cast(Callable[..., Results], jax.jit(formula))

    def _compiling(self) -> AbstractContextManager[None]:
        return self._lock.exclusive()  # XLA times kernels as it compiles.

    def _upload(self, values: NDArray[Any], dtype: str) -> Array:
        return jax.device_put(converted(values, dtype))

    def _download(self, array: Array) -> NDArray[np.float64]:
        return np.asarray(array).astype(np.float64)

    def _wait(self, results: Results) -> None:
        jax.block_until_ready(results)
