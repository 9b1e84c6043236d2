"""Running the probe in one process, and reading what it reports."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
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


def probe(
    environment: Environment,
    cache: Cache,
    request: Mapping[str, Any],
    *,
    cwd: Path,
    timeout: float,
    timed: bool = True,
    memory_cap: int | None = None,
    stop_when: Callable[[str], bool] | None = None,
) -> Probed:
    """`request["action"]` names the probe's module. A timed process has the host to itself."""
    with cache.scratch() as scratch:
        events_file = scratch / "events"
        events_file.touch()
        context = {
            "events": str(events_file),
            "modules": environment.modules,
            "revision": str(environment.revision),
            "device": environment.point.device,
        }
        (scratch / "request").write_text(json.dumps({**request, **context}))
        with host(alone=timed):
            finished = process.run(
                [environment.python, "-m", PROBE, scratch / "request"],
                cwd=cwd,
                env=environment.variables(),
                timeout=timeout,
                memory_cap=memory_cap,
                stop_when=stop_when,
            )
            ended = time.time()
        events = []
        for line in events_file.read_bytes().splitlines():
            with suppress(ValueError):  # A killed process may leave half a line.
                events.append(json.loads(line))
    return Probed(finished, witnessed(environment.point, events, finished.output), ended)
