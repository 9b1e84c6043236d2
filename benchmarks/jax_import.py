"""The cost of importing JAX.

From jax-ml/jax#24967, "Slow import time: can it be reduced?".
"""

from __future__ import annotations

import importlib
import subprocess
import sys

from ._memory import process_peak
from ._suite import Measure, Suite
from ._timing import Reading

# A new interpreter, since the runner has already imported much of the standard library.
_TIMED_IMPORT = """
import sys, time
module, sys.path[:] = sys.argv[1], sys.argv[2:]
start = time.perf_counter()
__import__(module)
print(time.perf_counter() - start)
"""


class Import(Suite):
    """Start-up.

    `import jax`, before any backend starts.
    """

    params = quick = ("jax",)
    param_names = ("module",)

    @classmethod
    def measures(cls) -> list[Measure]:
        return [
            Measure("import", cls._duration, isolated=True),
            Measure("peak_memory", cls._peak_memory, "bytes", isolated=True),
        ]

    def _duration(self, size: str) -> Reading:
        command = [sys.executable, "-c", _TIMED_IMPORT, size, *sys.path]
        child = subprocess.run(command, capture_output=True, text=True)
        if child.returncode:
            raise ImportError(child.stderr)
        return Reading(float(child.stdout.split()[-1]))

    def _peak_memory(self, size: str) -> Reading:
        importlib.import_module(size)
        return Reading(process_peak())
