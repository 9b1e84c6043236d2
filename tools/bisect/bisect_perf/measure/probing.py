"""Running the probe, and collecting what it reports."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bisect_perf.environments.builder import PROBE, Environment
from bisect_perf.measure.devices import with_device
from bisect_perf.system import processes
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import host
from bisect_perf.workloads.outcome import Outcome


@dataclass(frozen=True)
class Limits:
    """What one process may use. `memory` is in bytes."""

    seconds: float
    memory: int | None = None


@dataclass(frozen=True)
class ProbeRequest:
    environment: Environment
    content: Mapping[str, Any]
    cwd: Path


@contextmanager
def _started(request: ProbeRequest, cache: Cache, pauses: bool) -> Iterator[tuple[processes.Running, Path]]:
    """Start the probe, and give its process and the file of its events."""
    environment = request.environment
    with cache.scratch() as scratch:
        (scratch / "events").touch()
        context = {
            "events": str(scratch / "events"),
            "modules": environment.modules,
            "revision": str(environment.revision),
            "device": environment.point.device,
            "pause": pauses,
        }
        (scratch / "request").write_text(json.dumps({**request.content, **context}))
        command: list[str | Path] = [environment.python, "-m", PROBE, scratch / "request"]
        with processes.start(command, cwd=request.cwd, env=environment.variables(), pauses=pauses) as running:
            yield running, scratch / "events"


def _outcome(environment: Environment, running: processes.Running, events_file: Path) -> Outcome:
    finished, events = running.finish(), []
    for line in events_file.read_bytes().splitlines():
        with suppress(ValueError):  # A killed process may leave half a line.
            events.append(json.loads(line))
    return Outcome(environment, finished, with_device(environment.point, events, finished.output), running.halted)


def probe(
    requests: Sequence[ProbeRequest],
    cache: Cache,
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
        started = [stack.enter_context(_started(request, cache, pauses)) for request in requests]
        processes.watch([running for running, _ in started], limits.seconds, memory, stop_when)
        outcomes = []
        for request, (running, events_file) in zip(requests, started, strict=True):
            running.resume()
            processes.watch([running], limits.seconds, memory, stop_when)
            outcomes.append(_outcome(request.environment, running, events_file))
        return outcomes
