"""The method of timing.hpp, for the peers."""

import math
import statistics
import time
from collections.abc import Callable
from typing import TypeVar

BATCHES = 7

Result = TypeVar("Result")


def median_seconds(
    call: Callable[[], Result],
    wait: Callable[[Result], object],
    batch_seconds: float,
    warming_calls: int = 1,
) -> float:
    """The median of seven batches, each of back-to-back calls that end in one wait for the last."""

    def seconds_per_call(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls - 1):
            call()
        wait(call())
        return (time.perf_counter() - start) / calls

    seconds_per_call(warming_calls)
    calls = 1
    for _ in range(2):  # The second estimate is nearer, as the wait weighs less in it.
        calls = math.ceil(batch_seconds / seconds_per_call(calls))
    return statistics.median(seconds_per_call(calls) for _ in range(BATCHES))
