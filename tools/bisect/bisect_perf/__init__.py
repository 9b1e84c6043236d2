"""Find the releases, commits and dependencies that made a Python package slower."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bisect_perf.commands.compare import compare
    from bisect_perf.commands.deps import deps
    from bisect_perf.commands.find import find
    from bisect_perf.errors import BisectPerfError
    from bisect_perf.options import Options
    from bisect_perf.report.model import Interrupted, Report
    from bisect_perf.tracking.table import read_history

__all__ = ["BisectPerfError", "Interrupted", "Options", "Report", "compare", "deps", "find", "read_history"]

# Imported on first use, so that the command line starts fast.
_HOMES = {
    "BisectPerfError": "errors",
    "Interrupted": "report.model",
    "Options": "options",
    "Report": "report.model",
    "compare": "commands.compare",
    "deps": "commands.deps",
    "find": "commands.find",
    "read_history": "tracking.table",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
