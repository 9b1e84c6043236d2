"""What runs in a cluster's worker process. It uses that machine's own cache, index settings and Pythons."""

import os
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.metadata import version

from distributed import get_worker

from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.errors import InputError
from bisect_perf.measure.cluster.payloads import WheelPayload, WorkloadPayload, with_files
from bisect_perf.measure.executor import default_memory, run_block, this_machine
from bisect_perf.measure.probing import Limits
from bisect_perf.measure.runner import Runner
from bisect_perf.model import Point
from bisect_perf.model.environment import Environment
from bisect_perf.model.samples import Block, Sample
from bisect_perf.system.cache import Cache
from bisect_perf.workloads.catalogue import suites_digest
from bisect_perf.workloads.protocol import Workload

_SET_BY_NANNY = {
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MALLOC_TRIM_THRESHOLD_",
    "PYTHONHASHSEED",
}
"""Dask's nanny sets these for its worker. With one thread everywhere, a regression in threading would vanish."""


def installation() -> str:
    """Two installations that agree in this measure the same thing."""
    return f"{version('bisect-perf')} with suites {suites_digest()[:8]}"


def identify(expected: str, device: str) -> str:
    """The machine's name, if this worker can serve."""
    if installation() != expected:
        raise InputError(
            f"A worker has bisect-perf {installation()}, and this is {expected}.",
            "Install the same version everywhere, and restart the workers.",
        )
    return this_machine(device)


@dataclass(frozen=True)
class Task:
    command_id: str
    installation: str
    block: Block
    limits: Limits
    with_device_pins: Mapping[Point, Point]
    """Each point with its device's pins, which the client resolves so that all workers agree."""
    workload: Workload
    """Without its files. It comes with each task, since it learns from samples, as a suite does from its listing."""


class _EnvironmentOnWorker(Environment):
    """The client's tuning variables come with the point. The worker keeps the nanny's for its other tasks."""

    def variables(self, inherited: Mapping[str, str] = os.environ) -> dict[str, str]:
        return super().variables({name: value for name, value in inherited.items() if name not in _SET_BY_NANNY})


class _CommandState:
    """What a worker keeps between the tasks of one command."""

    def __init__(self, workload: WorkloadPayload) -> None:
        self.stack, self.running = ExitStack(), threading.Lock()
        self.with_device_pins: dict[Point, Point] = {}
        self.tools = tools = Toolchain(Cache(), self.with_device_pins.__getitem__)
        self.stack.enter_context(tools.cache.in_use())
        files, lasting = (self.stack.enter_context(tools.cache.scratch()) for _ in range(2))
        self.runner = Runner(workload.open(files), self._build, tools.cache, lasting)
        self.stack.callback(self.runner.close)

    def _build(self, point: Point) -> Environment:
        return _EnvironmentOnWorker(**vars(self.tools.builder.environment(point)))


_states: dict[str, _CommandState] = {}
_setting_up = threading.Lock()


def deliver(payload: object) -> object:
    """As a task, this puts a payload on the cluster."""
    return payload


def work(task: Task, workload: WorkloadPayload, wheels: list[WheelPayload | None]) -> list[Sample]:
    """`wheels` holds, for each of the block's points, its revision if the index cannot supply it."""
    if not task.block.points:
        return []
    with _setting_up:
        if task.command_id not in _states:
            identify(task.installation, "cpu")
            _states[task.command_id] = _CommandState(workload)
        state = _states[task.command_id]
    with state.running:
        state.with_device_pins.update(task.with_device_pins)
        state.runner.workload = with_files(task.workload, state.runner.workload.files)
        for point, wheel in zip(task.block.points, wheels, strict=True):
            if point.revision and wheel:
                state.tools.wheels.adopt(point.revision, point.python, wheel.open(state.tools.cache))
        limits = replace(task.limits, memory=task.limits.memory or default_memory())
        return run_block(state.runner, task.block, limits, get_worker().address)


def clean_up(command_id: str) -> None:
    if state := _states.pop(command_id, None):
        state.stack.close()
