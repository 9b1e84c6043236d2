"""What a container or a batch job may use of this machine, by its cgroups."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil


def _settings(controller: str, name: str, root: Path) -> Iterator[list[str]]:
    """The words of a setting in our own cgroup, and in each above it. Version 2 has no names for its controllers."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                for group in (Path(path), *Path(path).parents):
                    with suppress(OSError):
                        yield (root / "sys/fs/cgroup" / controller / group.relative_to("/") / name).read_text().split()


def memory(root: Path = Path("/")) -> int:
    limits = (*_settings("", "memory.max", root), *_settings("memory", "memory.limit_in_bytes", root))
    return min([psutil.virtual_memory().total, *(int(words[0]) for words in limits if words[0].isdigit())])


def cores(root: Path = Path("/")) -> int:
    """How many can be busy at once without being throttled."""
    halves = (_settings("cpu", f"cpu.cfs_{name}_us", root) for name in ("quota", "period"))
    quotas = [*_settings("", "cpu.max", root), *(quota + period for quota, period in zip(*halves, strict=False))]
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    shares = (math.floor(int(quota) / int(period)) for quota, period in quotas if quota.isdigit())
    return max(1, min([allowed, *shares]))
