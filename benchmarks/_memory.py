"""High-water marks of memory, in bytes."""

from __future__ import annotations

import resource
import sys
from pathlib import Path


def process_peak(status: Path = Path("/proc/self/status")) -> int:
    """This process's peak resident size.

    Linux carries `ru_maxrss` across exec, so there it may be the parent's; `VmHWM` starts anew.
    """
    if status.exists():
        for line in status.read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def device_peak() -> int:
    """The most that JAX has held on its default device; a skip where the device keeps no count."""
    import jax

    device = jax.local_devices()[0]
    stats = None if device.platform == "cpu" else device.memory_stats()
    if not stats or "peak_bytes_in_use" not in stats:
        raise NotImplementedError("this device does not report its memory")
    return int(stats["peak_bytes_in_use"])
