"""Times some of the benchmark's workloads in NumPy, at the sizes that Sinter uses on the CPU."""

import os
from pathlib import Path

from peers.gpu_lock import GpuLock
from peers.numpy_peer import NumpyPeer
from peers.workloads import workloads

if __name__ == "__main__":
    numpy = NumpyPeer(GpuLock(Path(os.devnull)))
    print(numpy.version())
    for name in ["chain", "adam", "jacobi", "softmax", "stats"]:
        print(f"{name:8} {numpy.measure(workloads('cpu')[name]) * 1e6:9.0f} us", flush=True)
