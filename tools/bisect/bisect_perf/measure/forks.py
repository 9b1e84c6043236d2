"""Forking the probe's processes from a parent that has imported the dependencies. `probe/parent.py` is that parent.

Children share their parent's hash seed and the layout of what it imported. So a parent that has served to choose a
suspect never serves to confirm one, and a confirmation goes through several. No all-clear rests on forks. They end
with the first suspect that fails, or where only some processes are slow.
"""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import IO

from bisect_perf.measure.probing import Launcher, Limits, Probe, ProbeRequest, spawn, start_probe
from bisect_perf.model import Point
from bisect_perf.system import processes

_CONFIRMING_CHILDREN = 4  # A confirmation takes at least 11 processes, so no one parent can decide it.


def _next_halt(halts: IO[bytes]) -> processes.Halt:
    """If the minder is gone, the child counts as killed."""
    status, cpu_seconds = halts.readline().split() or (signal.SIGKILL, 0)
    return processes.Halt(int(status), float(cpu_seconds))


class _Parent:
    def __init__(self, request: AbstractContextManager[ProbeRequest], point: Point) -> None:
        self.stack, self.point, self.children = ExitStack(), point, 0
        opened = self.stack.enter_context(request)
        self.probe: Probe = self.stack.enter_context(start_probe(opened, partial(spawn, outlived=True)))

    def wait(self, limits: Limits) -> bool:
        """Whether it is ready to fork."""
        processes.watch([self.probe.running], limits.seconds, limits.memory)
        self.probe.running.seconds = 0.0
        return self.probe.running.paused

    @contextmanager
    def fork(self, request: ProbeRequest, limits: Limits) -> Iterator[processes.Running]:
        environment, folder = request.environment, request.sandbox.folder
        with processes.process_group() as group, ExitStack() as stack:
            pipes = {}
            for name in ("output", "halts"):
                os.mkfifo(folder / name)
                pipes[name] = stack.enter_context(open(os.open(folder / name, os.O_RDONLY | os.O_NONBLOCK), "rb"))
                os.set_blocking(pipes[name].fileno(), True)
            paths = {name: folder / name for name in (*pipes, "request")} | {"cwd": request.staged.cwd}
            paths |= {"python": environment.python, "prefix": environment.folder}
            orders = {
                **{name: str(path) for name, path in paths.items()},
                "dependencies": str(environment.dependencies),
                "revision": str(environment.revision),
                "variables": {**request.sandbox.variables(environment), **group.mark},
                "group": group.id,
            }
            self.probe.wake(orders)
            self.wait(limits)
            self.children += 1
            if not (pid := pipes["halts"].readline()):  # Somebody has killed the parent.
                yield stack.enter_context(spawn(request))
                return
            running = processes.Running(int(pid), pipes["output"], group, partial(_next_halt, pipes["halts"]))
            try:
                yield running
            finally:
                running.finish()


class Parents:
    """One parent for steering and one for confirming. `request` describes the parent of a point with no revision."""

    def __init__(self, request: Callable[[Point], AbstractContextManager[ProbeRequest]]) -> None:
        self._request = request
        self._parents: dict[bool, _Parent] = {}

    def prepare(self, point: Point, confirming: bool) -> None:
        """Start the parent that the next such block needs, if it is not there. Its imports go on beside other work."""
        parent = self._parents.get(confirming)
        if parent and (parent.point != point or (confirming and parent.children >= _CONFIRMING_CHILDREN)):
            self._parents.pop(confirming).stack.close()
        if confirming not in self._parents:
            self._parents[confirming] = _Parent(self._request(point), point)

    def launcher(self, confirming: bool, limits: Limits) -> Launcher:
        """Where the dependencies fail to import alone, or start threads, each process gets a new interpreter."""
        parent = self._parents[confirming]
        return partial(parent.fork, limits=limits) if parent.wait(limits) else spawn

    def settle(self, limits: Limits) -> None:
        """Wait until no parent is importing, as that would disturb a timing."""
        for parent in self._parents.values():
            parent.wait(limits)

    def resident_bytes(self) -> int:
        return sum(processes.resident_bytes(parent.probe.running.pid) for parent in self._parents.values())

    def close(self) -> None:
        while self._parents:
            self._parents.popitem()[1].stack.close()
