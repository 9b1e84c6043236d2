"""What runs in a cluster's worker process. It uses that machine's own cache, index settings and Pythons."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.metadata import version

from distributed import get_worker

from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.errors import InputError
from bisect_perf.measure.cluster.payloads import WheelPayload, WorkloadPayload
from bisect_perf.measure.executor import default_memory, run_block, this_machine
from bisect_perf.measure.runner import Limits, Runner
from bisect_perf.model import Block, Point, Sample
from bisect_perf.system.cache import Cache
from bisect_perf.workloads.catalogue import suites_digest


def edition() -> str:
    """Two installations that agree in this measure the same thing."""
    return f"{version('bisect-perf')} with suites {suites_digest()[:8]}"


def introduce(expected: str, device: str) -> str:
    """The machine's name, if this worker can serve."""
    if edition() != expected:
        raise InputError(
            f"A worker has bisect-perf {edition()}, and this is {expected}.",
            "Install the same version everywhere, and restart the workers.",
        )
    return this_machine(device)


@dataclass(frozen=True)
class Task:
    visit: str
    """Names the command that the task belongs to."""
    edition: str
    block: Block
    limits: Limits
    outfits: Mapping[Point, Point]
    """Each point with its device's pins, which the client resolves so that all workers agree."""


class _Bench:
    """What a worker keeps between the tasks of one command."""

    def __init__(self, workload: WorkloadPayload) -> None:
        self.stack, self.turn, self.workshop = ExitStack(), threading.Lock(), EnvironmentBuilder(Cache())
        files, home = (self.stack.enter_context(self.workshop.cache.scratch()) for _ in range(2))
        self.runner = Runner(self.workshop, workload.open(files), home)


_benches: dict[str, _Bench] = {}
_arriving = threading.Lock()


def deliver(parcel: object) -> object:
    return parcel


def work(task: Task, workload: WorkloadPayload, wheels: list[WheelPayload | None]) -> list[Sample]:
    """`wheels` holds, for each of the block's points, its revision if the index cannot supply it."""
    if not task.block.points:
        return []
    with _arriving:
        if task.visit not in _benches:
            introduce(task.edition, "cpu")
            _benches[task.visit] = _Bench(workload)
        bench = _benches[task.visit]
    with bench.turn:
        workshop = bench.workshop
        workshop.outfit = task.outfits.__getitem__
        for point, wheel in zip(task.block.points, wheels, strict=True):
            if point.revision and wheel:
                workshop.wheels.adopt(point.revision, point.python, wheel.open(workshop.cache))
        limits = replace(task.limits, memory=task.limits.memory or default_memory())
        return run_block(bench.runner, task.block, limits, get_worker().address)


def leave(visit: str) -> None:
    if bench := _benches.pop(visit, None):
        bench.stack.close()
