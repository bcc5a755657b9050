"""Times each workload's first GPU call: in Sinter with a cold and a warm disk cache, and in JAX.

The process has started, and has made the workload's inputs, before a call is timed.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from peers.catalogue import PEERS
from peers.gpu_lock import GpuLock
from peers.workloads import scoreboard

BUILD = Path(__file__).resolve().parent.parent / "build"


def time_sinter(program: Path, cache: Path) -> dict[str, float]:
    """The seconds by workload, from one run of the program."""
    env = {**os.environ, "SINTER_DEVICE": "cuda", "SINTER_CACHE_DIR": str(cache)}
    output = subprocess.check_output([program, *scoreboard("cuda")], env=env, text=True)
    return {name: float(seconds) for name, seconds in map(str.split, output.splitlines())}


def main() -> None:
    """Prints the times in milliseconds."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=BUILD / "release/bench/sinter_first_call")
    program = parser.parse_args().program.resolve()
    os.environ["CUDA_CACHE_DISABLE"] = "1"  # The driver keeps what is compiled too.
    with tempfile.TemporaryDirectory() as folder:
        columns = {name: time_sinter(program, Path(folder)) for name in ("cold", "warm")}
        if PEERS["jax"].is_installed():
            jax = PEERS["jax"].open("cuda", GpuLock(Path(folder) / "gpu.lock"))
            columns["JAX"] = {name: jax.first_call(w) for name, w in scoreboard("cuda").items()}

    print(f"{'':16}" + "".join(f"{heading:>10}" for heading in columns))
    for times in columns.values():
        times["median"] = statistics.median(times.values())
    for row in columns["cold"]:
        print(f"{row:16}" + "".join(f"{1e3 * times[row]:10.1f}" for times in columns.values()))


if __name__ == "__main__":
    main()
