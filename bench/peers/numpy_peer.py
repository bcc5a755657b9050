"""The workloads in NumPy."""

import importlib
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .formulas import Array, Formulas, Results
from .gpu_lock import GpuLock
from .peer import Peer


def converted(values: NDArray[Any], dtype: str) -> NDArray[Any]:
    """The values in the named dtype. Only bfloat16 needs `ml_dtypes`."""
    if dtype == "bfloat16":
        return values.astype(importlib.import_module("ml_dtypes").bfloat16)
    return values.astype(dtype)


def _erf(x: NDArray[Any]) -> NDArray[Any]:
    """NumPy has none, and SciPy's is used if it is there."""
    try:
        return np.asarray(importlib.import_module("scipy.special").erf(x))
    except ImportError:
        return np.fromiter(map(math.erf, x), x.dtype, len(x))


class NumpyPeer(Peer):
    """NumPy, on the CPU."""

    def __init__(self, lock: GpuLock) -> None:
        super().__init__(Formulas(np, _erf), f"NumPy {np.__version__}", lock)

    def _upload(self, values: NDArray[Any], dtype: str) -> Array:
        return converted(values, dtype)

    def _download(self, array: Array) -> NDArray[np.float64]:
        return np.asarray(array).astype(np.float64)

    def _wait(self, results: Results) -> None:
        return
