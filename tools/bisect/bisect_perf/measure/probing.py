"""One process of the probe: starting it, waking it with orders, and collecting what it reports."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from bisect_perf.environments.builder import PROBE, Environment
from bisect_perf.measure.devices import with_device
from bisect_perf.measure.scratch import Scratch
from bisect_perf.probe import guard
from bisect_perf.system import processes
from bisect_perf.workloads.outcome import Event, Outcome
from bisect_perf.workloads.protocol import Staged

CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
"""The cores that we may use, where the system lets a process be placed on one."""


@dataclass(frozen=True)
class Limits:
    """What one process may use. `memory` is in bytes, and processes that live at one time share it."""

    seconds: float
    memory: int | None = None


@dataclass(frozen=True)
class ProbeRequest:
    environment: Environment
    scratch: Scratch
    staged: Staged
    more: Mapping[str, Any]
    """What the probe is told beside the workload's own request."""
    pauses: bool = False


Launcher = Callable[[ProbeRequest], AbstractContextManager[processes.Running]]


def spawn(request: ProbeRequest, outlived: bool = False) -> AbstractContextManager[processes.Running]:
    """Start a new interpreter."""
    environment, scratch = request.environment, request.scratch
    return processes.start(
        [environment.python, "-m", PROBE, scratch.folder / "request"],
        cwd=request.staged.cwd,
        env=scratch.variables(environment),
        pauses=request.pauses,
        outlived=outlived,
    )


class Probe:
    def __init__(self, request: ProbeRequest, running: processes.Running) -> None:
        self.request, self.running = request, running
        self._events: list[Event] = []
        self._read = 0

    def _heard(self) -> list[Event]:
        with (self.request.scratch.folder / "events").open("rb") as file:
            file.seek(self._read)
            for line in file:
                self._read += len(line)
                with suppress(ValueError):  # A killed process may leave half a line.
                    self._events.append(json.loads(line))
        return self._events

    @property
    def rest(self) -> Event:
        """What the process said when it began its present rest. It is empty if the process is not resting."""
        events = reversed(self._heard()) if self.running.paused else ()
        return next((event for event in events if event["event"] == "resting"), {})

    def move_to(self, core: int) -> None:
        with suppress(OSError):  # It may have ended.
            os.sched_setaffinity(self.running.pid, {core})

    def wake(self, orders: Mapping[str, Any] | None = None) -> None:
        if self.running.paused:
            (self.request.scratch.folder / "orders").write_text(json.dumps(orders or {}), "utf-8")
            self.running.resume()

    def forget(self) -> None:
        """Give a resting process a new clock and an empty record, for its next block."""
        self._events, self.running.seconds = self._heard()[-1:], 0.0

    def outcome(self, stays: bool = False) -> Outcome:
        """What the process has done. It is ended first, unless it `stays`."""
        finished = self.running.so_far() if stays else self.running.finish()
        environment, scratch = self.request.environment, self.request.scratch
        events = with_device(environment.point, [*self._heard()], finished.output)
        written, created = (tuple(sorted(scratch.journal(kind))) for kind in (guard.PASSED, guard.CREATED))
        return Outcome(environment, finished, events, self.running.halted, scratch.inputs(), written, created)


@contextmanager
def start_probe(request: ProbeRequest, launch: Launcher = spawn) -> Iterator[Probe]:
    environment, folder = request.environment, request.scratch.folder
    (folder / "events").touch()
    context = {
        "events": str(folder / "events"),
        "orders": str(folder / "orders"),
        "root": str(request.scratch.work),
        "modules": environment.modules,
        "revision": str(environment.revision),
        "device": environment.point.device,
        "cores": CORES,
    }
    (folder / "request").write_text(json.dumps({**request.staged.request, **request.more, **context}), "utf-8")
    with launch(request) as running:
        yield Probe(request, running)
