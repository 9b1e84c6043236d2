"""Running the probe, and collecting what it reports."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bisect_perf.environments.builder import PROBE, Environment
from bisect_perf.measure.devices import with_device
from bisect_perf.measure.scratch import Scratch
from bisect_perf.probe import guard
from bisect_perf.system import processes
from bisect_perf.system.locks import host
from bisect_perf.workloads.outcome import Outcome
from bisect_perf.workloads.protocol import Staged


@dataclass(frozen=True)
class Limits:
    """What one process may use. `memory` is in bytes."""

    seconds: float
    memory: int | None = None


@dataclass(frozen=True)
class ProbeRequest:
    environment: Environment
    scratch: Scratch
    staged: Staged
    more: Mapping[str, Any]
    """What the probe is told beside the workload's own request."""


def _start(request: ProbeRequest, pauses: bool) -> AbstractContextManager[processes.Running]:
    environment, folder = request.environment, request.scratch.folder
    (folder / "events").touch()
    context = {
        "events": str(folder / "events"),
        "root": str(request.scratch.work),
        "modules": environment.modules,
        "revision": str(environment.revision),
        "device": environment.point.device,
        "pause": pauses,
    }
    (folder / "request").write_text(json.dumps({**request.staged.request, **request.more, **context}), "utf-8")
    command: list[str | Path] = [environment.python, "-m", PROBE, folder / "request"]
    return processes.start(command, cwd=request.staged.cwd, env=request.scratch.variables(environment), pauses=pauses)


def _outcome(request: ProbeRequest, running: processes.Running) -> Outcome:
    finished, events, scratch = running.finish(), [], request.scratch
    for line in (scratch.folder / "events").read_bytes().splitlines():
        with suppress(ValueError):  # A killed process may leave half a line.
            events.append(json.loads(line))
    events = with_device(request.environment.point, events, finished.output)
    written = tuple(sorted(scratch.journal(guard.PASSED)))
    return Outcome(request.environment, finished, events, running.halted, scratch.inputs(), written)


def probe(
    requests: Sequence[ProbeRequest],
    limits: Limits,
    *,
    timed: bool = True,
    stop_when: Callable[[str], bool] | None = None,
) -> list[Outcome]:
    """Start a process for each request. Timed ones prepare side by side, pause, and then have the host in turn.

    The turns follow the order given, and never the order of readiness, which would tell the points apart.
    """
    pauses, memory = timed and len(requests) > 1, limits.memory and limits.memory // len(requests)
    with host(alone=timed), ExitStack() as stack:
        started = [stack.enter_context(_start(request, pauses)) for request in requests]
        processes.watch(started, limits.seconds, memory, stop_when)
        outcomes = []
        for request, running in zip(requests, started, strict=True):
            running.resume()
            processes.watch([running], limits.seconds, memory, stop_when)
            outcomes.append(_outcome(request, running))
        return outcomes
