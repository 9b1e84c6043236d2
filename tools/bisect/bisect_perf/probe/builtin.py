"""Running the built-in suites, whose harness lets the untimed work be done first."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import re
import signal
import sys
import time
from typing import Any, Callable

from . import suite
from .events import Events
from .gauges import Repeat
from .running_call import UNTIMED

_STAGE = re.compile(r"\.track_(\w+)_(lower|compile|run)\(")


def _harness(request: dict[str, Any], name: str) -> tuple[Any, Any]:
    """The object whose method a benchmark is, and the size that it is called with."""
    benchmark = suite.load(request, name)
    if benchmark.do_setup():
        raise suite.Skipped
    return benchmark.func.__self__, benchmark._current_params[0]


def _stages(request: dict[str, Any], name: str) -> Any:
    """The harness's lowered and compiled forms of a measure's program, or None if the measure is not jitted."""
    (harness, size), match = _harness(request, name), _STAGE.search(name)
    return harness.stages(match[1], size) if match and hasattr(harness, "stages") else None


def _prepare(request: dict[str, Any], names: list[str], events: Events) -> None:
    """Build the first workload, and take its programs through the stages that nobody has asked to time."""
    for name in (name for name in names if suite.workload_of(name) == suite.workload_of(names[0])):
        events.start(name, UNTIMED)
        harness, size = _harness(request, name)
        if hasattr(harness, "built"):
            harness.built(size)
        stages, match = _stages(request, name), _STAGE.search(name)
        if stages and match and name.replace(f"_{match[2]}(", "_lower(") not in names:
            stages.lowered  # noqa: B018
            if match[2] == "run" and name.replace("_run(", "_compile(") not in names:
                stages.compiled  # noqa: B018


class _Fingerprints:
    def __init__(self, request: dict[str, Any], events: Events) -> None:
        self._request, self._events = request, events
        self._known: dict[Any, str] = {}

    def send(self, name: str) -> None:
        with contextlib.suppress(Exception):  # A fingerprint only steers, so doing without one costs only time.
            if stages := _stages(self._request, name):
                if stages not in self._known:
                    self._known = {stages: hashlib.sha256(stages.lowered[0].as_text().encode()).hexdigest()[:16]}
                self._events.send(event="program", name=name, program=self._known[stages])


def run(request: dict[str, Any], events: Events) -> None:
    names = request["names"]
    fingerprints = _Fingerprints(request, events)
    if request.get("trace"):
        return fingerprints.send(names[-1])
    started = time.perf_counter()
    with contextlib.suppress(Exception):  # The measure itself will meet the same error, and report it.
        _prepare(request, names, events)
    prepared = time.perf_counter() - started
    if request["pause"]:
        os.kill(os.getpid(), signal.SIGSTOP)
    for name in suite.measured(request, events, prepared):
        fingerprints.send(name)


def _bare_call(harness: Any, measure: str, size: Any) -> Callable[[], Any] | None:
    """The call that a built-in benchmark is about, without its harness."""
    if measure == "track_import":
        return functools.partial(__import__, size)
    if not hasattr(harness, "built"):
        return None
    if measure == "track_init":
        call: Callable[[], Any] = harness.built(size).init
    else:
        named = (phase for phase in harness.phases if measure.startswith(f"track_{phase}_"))
        function, args = harness.call(next(named, harness.main_phase), size)
        call = functools.partial(function, *args)
    if jax := sys.modules.get("jax"):
        jax.clear_caches()
    return call


def inspect(request: dict[str, Any], repeat: Repeat) -> Any:
    (name,) = request["names"]
    harness, size = _harness(request, name)
    call = _bare_call(harness, name.partition("(")[0].rpartition(".")[2], size)
    return repeat(call) if call else suite.inspect(request, repeat)
