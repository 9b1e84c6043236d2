"""Running the probe, and reading what it reports."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bisect_perf import process
from bisect_perf.cache import Cache
from bisect_perf.environments.workshop import PROBE, Environment
from bisect_perf.hostlock import host
from bisect_perf.measure.devices import witnessed

Event = dict[str, Any]


@dataclass(frozen=True)
class Probed:
    finished: process.Finished
    events: list[Event]
    ended: float

    def of(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["event"] == kind]


@dataclass(frozen=True)
class Errand:
    """`request["action"]` names the probe's module."""

    environment: Environment
    request: Mapping[str, Any]
    cwd: Path


@contextmanager
def _started(errand: Errand, cache: Cache, pauses: bool) -> Iterator[tuple[process.Running, Path]]:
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
        with process.start(command, cwd=errand.cwd, env=environment.variables(), pauses=pauses) as running:
            yield running, scratch / "events"


def _read(errand: Errand, running: process.Running, events_file: Path) -> Probed:
    finished, events = running.finish(), []
    for line in events_file.read_bytes().splitlines():
        with suppress(ValueError):  # A killed process may leave half a line.
            events.append(json.loads(line))
    return Probed(finished, witnessed(errand.environment.point, events, finished.output), running.halted)


def probe_together(
    errands: Sequence[Errand],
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
        process.watch([running for running, _ in started], timeout, share, stop_when)
        results = []
        for errand, (running, events_file) in zip(errands, started, strict=True):
            running.resume()
            process.watch([running], timeout, share, stop_when)
            results.append(_read(errand, running, events_file))
        return results


def probe(environment: Environment, cache: Cache, request: Mapping[str, Any], *, cwd: Path, **limits: Any) -> Probed:
    """One process. `limits` are those of `probe_together`."""
    return probe_together([Errand(environment, request, cwd)], cache, **limits)[0]
