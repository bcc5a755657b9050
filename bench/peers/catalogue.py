"""The peers that the scoreboard knows, none of which is imported until it is opened."""

import importlib.util
import os
from dataclasses import dataclass

from .gpu_lock import GpuLock
from .peer import Peer


@dataclass(frozen=True)
class PeerKind:
    """A column of the scoreboard."""

    name: str
    package: str
    devices: tuple[str, ...] = ("cuda", "cpu")
    share_of_cores: float = 0  # To compile on. Every peer gets one process at least.

    def is_installed(self) -> bool:
        """Whether its package can be found."""
        return importlib.util.find_spec(self.package) is not None

    def open(self, device: str, lock: GpuLock) -> Peer:
        """Imports the library, which should be the only one in this process."""
        if self.package == "torch":
            # By default each process would start a compiler for every core.
            os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "4")
            from .torch_peer import CompiledTorchPeer, EagerTorchPeer

            if self.name == "eager":
                return EagerTorchPeer(device, lock)
            mode = "max-autotune" if self.name == "autotune" else "default"
            return CompiledTorchPeer(device, lock, mode)
        if self.package == "jax":
            os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
            from .jax_peer import JaxPeer

            return JaxPeer(device, lock)
        if self.package == "cupy":
            from .cupy_peer import CupyPeer

            return CupyPeer(lock)
        from .numpy_peer import NumpyPeer

        return NumpyPeer(lock)


PEERS = {
    kind.name: kind
    for kind in [
        PeerKind("eager", "torch"),
        PeerKind("compile", "torch", share_of_cores=0.25),
        PeerKind("autotune", "torch", share_of_cores=0.5),
        PeerKind("jax", "jax"),
        PeerKind("cupy", "cupy", ("cuda",), share_of_cores=0.2),
        PeerKind("numpy", "numpy", ("cpu",)),
    ]
}

# Those that can give the float64 reference, in order of preference.
REFERENCE_PEERS = ("eager", "cupy", "jax", "numpy")
