"""One process of the probe: starting it, waking it with orders, and collecting what it reports."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bisect_perf.environments.builder import INSPECTION, PROBE
from bisect_perf.measure.devices import with_device
from bisect_perf.measure.isolation.sandbox import Sandbox
from bisect_perf.model.environment import Environment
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
    sandbox: Sandbox
    staged: Staged
    more: Mapping[str, Any]
    """What the probe is told beside the workload's own request."""
    pauses: bool = False
    stdin: Path = Path(os.devnull)


Launcher = Callable[[ProbeRequest], AbstractContextManager[processes.Running]]


def spawn(request: ProbeRequest, outlived: bool = False) -> AbstractContextManager[processes.Running]:
    """Start a new interpreter."""
    environment, sandbox = request.environment, request.sandbox
    variables, path = sandbox.variables(environment), sandbox.folder / "request"
    variables |= {INSPECTION: str(path)} if request.more.get("watch") == "checks" else {}
    launch = processes.Launch(variables, request.staged.cwd, request.stdin, request.pauses, outlived)
    return sandbox.start([environment.python, "-m", PROBE, path], launch)


class Probe:
    def __init__(self, request: ProbeRequest, running: processes.Running) -> None:
        self.request, self.running = request, running
        self._events: list[Event] = []
        self._read = 0

    def _heard(self) -> list[Event]:
        with (self.request.sandbox.folder / "events").open("rb") as file:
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

    def awaits(self, measure: str) -> bool:
        """Is it resting until that is timed?"""
        return self.rest.get("turn") == measure or measure in self.rest.get("serving", ())

    def move_to(self, core: int) -> None:
        with suppress(OSError):  # It may have ended.
            os.sched_setaffinity(self.running.pid, {core})

    def wake(self, orders: Mapping[str, Any] | None = None) -> None:
        if self.running.paused:
            (self.request.sandbox.folder / "orders").write_text(json.dumps(orders or {}), "utf-8")
            self.running.resume()

    def forget(self) -> None:
        """Give a resting process a new clock and an empty record, for its next block."""
        self._events, self.running.seconds = self._heard()[-1:], 0.0

    def outcome(self, stays: bool = False) -> Outcome:
        """What the process has done. It is ended first, unless it `stays`."""
        finished = self.running.so_far() if stays else self.running.finish()
        self.request.sandbox.ended_by_itself = finished.ending == "exited"
        environment = self.request.environment
        events = with_device(environment.point, [*self._heard()], finished.output)
        return Outcome(environment, finished, events, self.running.halted, self.request.staged.root)


@contextmanager
def start_probe(request: ProbeRequest, launch: Launcher = spawn) -> Iterator[Probe]:
    environment, folder = request.environment, request.sandbox.folder
    (folder / "events").touch()
    context = {
        "events": str(folder / "events"),
        "orders": str(folder / "orders"),
        "root": str(request.sandbox.work),
        "layers": [*map(str, environment.layers)],
        "commands": environment.commands,
        **request.sandbox.places(),
        "modules": environment.modules,
        "revision": str(environment.revision),
        "device": environment.point.device,
        "cores": CORES,
    }
    (folder / "request").write_text(json.dumps({**request.staged.request, **request.more, **context}), "utf-8")
    with launch(request) as running:
        yield Probe(request, running)
