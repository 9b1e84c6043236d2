"""Where blocks run: the protocol, and this machine. `cluster.client` has the other implementation."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import psutil

from bisect_perf.measure.devices import driver
from bisect_perf.measure.probing import Limits
from bisect_perf.measure.runner import Runner
from bisect_perf.model import digest
from bisect_perf.model.samples import Block, Sample
from bisect_perf.system import limits as allowed


class Executor(Protocol):
    machine: str
    """Samples are reused only on the machine that took them."""
    width: int
    """How many blocks it runs at once."""

    def run(self, blocks: Sequence[Block], limits: Limits) -> Iterator[tuple[int, list[Sample]]]:
        """Each block's position and samples, as soon as it is complete."""
        ...


def this_machine(device: str = "cpu") -> str:
    """A name for this machine. It is an error if the device is absent, before any of its packages is downloaded."""
    gpu = [] if device == "cpu" else [driver()]
    return digest(list(platform.uname()[:5]), psutil.cpu_count(), psutil.virtual_memory().total // 2**30, *gpu)


def describe_machine() -> str:
    from asv.util import get_cpu_info

    cores, memory = allowed.cores(), allowed.memory() / 2**30
    processor = get_cpu_info() or "an unknown processor"
    return f"{processor}, {cores} cores, {memory:.0f} GiB, {platform.system()} {platform.machine()}"


def default_memory() -> int:
    return allowed.memory() * 3 // 4


def run_block(runner: Runner, block: Block, limits: Limits, worker: str) -> list[Sample]:
    return [
        replace(sample, run=position, worker=worker, role=block.role)
        for position, samples in enumerate(runner.run(block, limits))
        for sample in samples
    ]


class LocalExecutor:
    width = 1

    def __init__(self, runner: Runner, device: str = "cpu") -> None:
        self._runner, self.machine = runner, this_machine(device)

    def run(self, blocks: Sequence[Block], limits: Limits) -> Iterator[tuple[int, list[Sample]]]:
        for position, block in enumerate(blocks):
            yield position, run_block(self._runner, block, limits, "local")
