"""The workloads in CuPy, with `cupy.fuse` on each elementwise stretch."""

from typing import Any

import cupy
import numpy as np
from cupyx.scipy.special import erf
from numpy.typing import NDArray

from .formulas import Array, Formulas, Results
from .gpu_lock import GpuLock
from .numpy_peer import converted
from .peer import Peer


class CupyPeer(Peer):
    """CuPy, on the GPU."""

    def __init__(self, lock: GpuLock) -> None:
        formulas = Formulas(cupy, erf)
        for name in Formulas.ELEMENTWISE:
            setattr(formulas, name, cupy.fuse(kernel_name=f"fused_{name}")(getattr(formulas, name)))
        super().__init__(formulas, f"CuPy {cupy.__version__}", lock)

    def _free_memory(self) -> None:
        cupy.get_default_memory_pool().free_all_blocks()

    def _upload(self, values: NDArray[Any], dtype: str) -> Array:
        return cupy.asarray(converted(values, dtype))

    def _download(self, array: Array) -> NDArray[np.float64]:
        return np.asarray(array.get()).astype(np.float64)

    def _wait(self, results: Results) -> None:
        cupy.cuda.get_current_stream().synchronize()
