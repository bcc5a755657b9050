"""Checks and times the workloads in one library."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .formulas import Array, Formulas, Results
from .gpu_lock import GpuLock
from .timing import median_seconds
from .workloads import Input, Workload

Samples: TypeAlias = list[NDArray[np.float64]]

BATCH_SECONDS = 0.02
SAMPLE_SIZE = 1024


def relative_error(actual: Samples, expected: Samples) -> float:
    """The norm of the error over the norm of the reference, for the worst result."""
    if [a.shape for a in actual] != [e.shape for e in expected]:
        return math.inf
    pairs = zip(actual, expected, strict=True)
    return float(np.max([np.linalg.norm(a - e) / np.linalg.norm(e) for a, e in pairs]))


class Peer(ABC):
    """A library on one device."""

    def __init__(self, formulas: Formulas, version: str, lock: GpuLock) -> None:
        self._formulas = formulas
        self._version = version
        self._lock = lock
        self._functions: dict[str, Callable[..., Results]] = {}

    def version(self) -> str:
        """The library's name and version."""
        return self._version

    def reference(self, workload: Workload) -> Samples:
        """Samples of the results when the workload is computed in float64."""
        with self._lock.shared():
            inputs = self._inputs(workload.checked_inputs or workload.inputs, in_float64=True)
            samples = self._samples(self._function(workload)(*inputs))
        del inputs
        self._free_memory()
        return samples

    def check(self, workload: Workload) -> Samples:
        """Samples of the results. The first call compiles the workload."""
        with self._lock.shared():
            inputs = self._inputs(workload.checked_inputs or workload.inputs)
        with self._compiling():
            results = self._function(workload)(*inputs)
            self._wait(results)
        with self._lock.shared():
            samples = self._samples(results)
        del inputs, results
        self._free_memory()
        return samples

    def measure(self, workload: Workload) -> float:
        """The seconds that a call takes. Nothing else may be using the machine."""
        seconds = self._median_seconds(self._function(workload), self._inputs(workload.inputs))
        self._free_memory()
        return seconds

    def first_call(self, workload: Workload) -> float:
        """The seconds for one call of a workload that has not run before."""
        inputs = self._inputs(workload.inputs)
        start = time.perf_counter()
        self._wait(self._function(workload)(*inputs))
        return time.perf_counter() - start

    def _median_seconds(self, function: Callable[..., Results], inputs: list[Array]) -> float:
        # Two calls fill the allocator's cache, and record any CUDA graph.
        return median_seconds(
            partial(function, *inputs), self._wait, BATCH_SECONDS, warming_calls=2
        )

    def _function(self, workload: Workload) -> Callable[..., Results]:
        if workload.name not in self._functions:
            formula = getattr(self._formulas, workload.name)
            self._functions[workload.name] = self._compiled(
                partial(formula, *workload.sizes) if workload.sizes else formula
            )
        return self._functions[workload.name]

    def _inputs(self, specs: list[Input], in_float64: bool = False) -> list[Array]:
        arrays = []
        for seed, spec in enumerate(specs):
            dtype = "float64" if in_float64 and "float" in spec.dtype else spec.dtype
            period = self._upload(spec.period(seed), dtype)
            repeated = self._formulas.xp.tile(period, (math.ceil(spec.size / len(period)),))
            arrays.append(self._as_input(repeated[: spec.size].reshape(spec.shape)))
        self._wait(arrays)
        return arrays

    def _samples(self, results: Results) -> Samples:
        samples = []
        for result in results:
            flat = result.reshape(-1)
            positions = np.linspace(0, len(flat) - 1, min(len(flat), SAMPLE_SIZE))
            samples.append(self._download(flat[self._upload(positions.astype("int32"), "int32")]))
        return samples

    def _compiled(self, formula: Callable[..., Results]) -> Callable[..., Results]:
        return formula

    def _compiling(self) -> AbstractContextManager[None]:
        return self._lock.shared()

    def _as_input(self, array: Array) -> Array:
        return array

    def _free_memory(self) -> None:
        return

    @abstractmethod
    def _upload(self, values: NDArray[Any], dtype: str) -> Array: ...

    @abstractmethod
    def _download(self, array: Array) -> NDArray[np.float64]: ...

    @abstractmethod
    def _wait(self, results: Results) -> None: ...
