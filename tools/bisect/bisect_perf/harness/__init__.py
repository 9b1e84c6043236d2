"""Turn one JAX function into asv benchmarks of its forward pass, both backward passes, and their time in `jit`.

This is public API for a benchmark's module. Every environment that bisect-perf builds can import it, from Python 3.8
on, although the rest of the package is not installed there.
"""

from pathlib import Path
from typing import TYPE_CHECKING

__all__ = ["Eager", "Jitted", "Workload", "model", "normal", "stateless"]

if TYPE_CHECKING:
    from benchmarks._harness import Eager, Jitted
    from benchmarks._workload import Workload, model, normal, stateless
else:
    # The code stays with the built-in suites, whose recorded versions are hashes of it. It lies in one of these folders
    # in a wheel or a checkout, and beside this file in a measured environment.
    _PACKAGE = Path(__file__).parents[1]
    __path__ += [str(_PACKAGE / "shipped/benchmarks"), str(_PACKAGE.parents[2] / "benchmarks")]
    from ._harness import Eager, Jitted
    from ._workload import Workload, model, normal, stateless
