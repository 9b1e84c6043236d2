"""Making sure that what was meant for a GPU ran on one."""

import re
import subprocess
from contextlib import suppress
from typing import Any

from bisect_perf.errors import UnreachableError
from bisect_perf.model import Point
from bisect_perf.system.text import last_line, printable, tail

_QUERY = ("nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader")
_COMPLAINT = re.compile(r"cuda|gpu|nvidia|falling back", re.IGNORECASE)


def driver() -> str:
    """The version of this machine's GPU driver."""
    said = "nvidia-smi cannot be run"
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(_QUERY, capture_output=True, text=True, errors="replace", timeout=30)
        if not done.returncode and done.stdout.strip():
            return last_line(done.stdout)
        said = last_line(done.stdout + done.stderr) or "nvidia-smi lists none"
    raise UnreachableError(f"No GPU answers ({said}).", "Install NVIDIA's driver, or leave out --device gpu.")


def with_device(point: Point, events: list[dict[str, Any]], output: str) -> list[dict[str, Any]]:
    """Add the GPU and its driver to a process's events. A process that was cut short, or never used JAX, names none."""
    report = next((event for event in events if event["event"] == "device"), None)
    if report is None or point.device == "cpu":
        return events
    if report["platform"] != "gpu":
        what = f"fell back to the {report['platform'].upper()}" if report["platform"] else "found no device"
        why = tail(report["problem"] or "\n".join(filter(_COMPLAINT.search, output.splitlines())), 6)
        raise UnreachableError(
            f"JAX {what} at {point}, so nothing more is measured.\n{why}".strip(),
            "Check that the driver is new enough, and that JAX_PLATFORMS, CUDA_VISIBLE_DEVICES and the reproducer "
            "leave the GPU visible. `bisect-perf env --device gpu` gives an environment to try it in.",
        )
    device = printable(f"{report['kind']}, driver {driver()}")
    return [{**event, "device": device} for event in events]
