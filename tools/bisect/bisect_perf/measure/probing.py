"""Running the probe, and reading what it reports."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bisect_perf.environments.builder import PROBE, Environment
from bisect_perf.measure.devices import witnessed
from bisect_perf.system import processes
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import host

Event = dict[str, Any]


@dataclass(frozen=True)
class Probed:
    finished: processes.Finished
    events: list[Event]
    ended: float

    def of(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["event"] == kind]


@dataclass(frozen=True)
class ProbeRequest:
    """`request["action"]` names the probe's module."""

    environment: Environment
    request: Mapping[str, Any]
    cwd: Path


@contextmanager
def _started(errand: ProbeRequest, cache: Cache, pauses: bool) -> Iterator[tuple[processes.Running, Path]]:
    """The process, and the file of its events."""
    environment = errand.environment
    with cache.scratch() as scratch:
        (scratch / "events").touch()
        context = {
            "events": str(scratch / "events"),
            "modules": environment.modules,
            "revision": str(environment.revision),
            "device": environment.point.device,
            "pause": pauses,
        }
        (scratch / "request").write_text(json.dumps({**errand.request, **context}))
        command: list[str | Path] = [environment.python, "-m", PROBE, scratch / "request"]
        with processes.start(command, cwd=errand.cwd, env=environment.variables(), pauses=pauses) as running:
            yield running, scratch / "events"


def _read(errand: ProbeRequest, running: processes.Running, events_file: Path) -> Probed:
    finished, events = running.finish(), []
    for line in events_file.read_bytes().splitlines():
        with suppress(ValueError):  # A killed process may leave half a line.
            events.append(json.loads(line))
    return Probed(finished, witnessed(errand.environment.point, events, finished.output), running.halted)


def probe_together(
    errands: Sequence[ProbeRequest],
    cache: Cache,
    *,
    timeout: float,
    timed: bool = True,
    memory_cap: int | None = None,
    stop_when: Callable[[str], bool] | None = None,
) -> list[Probed]:
    """Start several processes at once. Timed ones prepare side by side, pause, and then have the host in turn.

    The turns follow the order given, and never the order of readiness, which would tell the points apart.
    """
    pauses, share = timed and len(errands) > 1, memory_cap and memory_cap // len(errands)
    with host(alone=timed), ExitStack() as stack:
        started = [stack.enter_context(_started(errand, cache, pauses)) for errand in errands]
        processes.watch([running for running, _ in started], timeout, share, stop_when)
        results = []
        for errand, (running, events_file) in zip(errands, started, strict=True):
            running.resume()
            processes.watch([running], timeout, share, stop_when)
            results.append(_read(errand, running, events_file))
        return results


def probe(environment: Environment, cache: Cache, request: Mapping[str, Any], *, cwd: Path, **limits: Any) -> Probed:
    """One process. `limits` are those of `probe_together`."""
    return probe_together([ProbeRequest(environment, request, cwd)], cache, **limits)[0]
