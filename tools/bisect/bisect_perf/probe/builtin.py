"""Running benchmarks that are made by our harness, which lets the untimed work be done first."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import itertools
import re
import sys
import time
from typing import Any, Callable

from . import suite
from .events import Events
from .gauges import Repeat
from .turns import REPEATED, Repeated, Turns

_STAGE = re.compile(r"\.track_(\w+)_(lower|compile|run)\(")


def _workload_of(name: str) -> tuple[str, str]:
    method, _, parameters = name.partition("(")
    return method.rpartition(".")[0], parameters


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


def _prepare(request: dict[str, Any], name: str, stage: str) -> None:
    """Build a benchmark's workload, and take its program through the stages before its own."""
    harness, size = _harness(request, name)
    if hasattr(harness, "built"):
        harness.built(size)
    if stage in ("compile", "run") and (stages := _stages(request, name)):
        stages.lowered  # noqa: B018
        if stage == "run":
            stages.compiled  # noqa: B018


def _repeated(request: dict[str, Any], name: str) -> Repeated:
    """The call that the harness would repeat for a run time, after one that fills the caches."""
    (harness, size), match = _harness(request, name), _STAGE.search(name)
    assert match
    stages, wait = _stages(request, name), sys.modules[harness.built.__module__].wait
    function, args = (stages.compiled[0], stages.args) if stages else harness.call(match[1], size)

    def batch() -> float:
        started = time.perf_counter()
        wait(function(*args))
        return time.perf_counter() - started

    batch()
    return Repeated(batch)


def _set_clock(request: dict[str, Any], name: str, clock: Callable[[], float]) -> None:
    """The harness has no setting for its clock, and editing it would retire every recorded result."""
    module: Any = sys.modules[_harness(request, name)[0].built.__module__]
    module.once = functools.partial(module.once, clock=clock)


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
    suite.enter(request)
    names = request["names"]
    fingerprints = _Fingerprints(request, events)
    if request.get("watch") == "program":
        return fingerprints.send(names[-1])
    turns, sliced = Turns(request, events), {}
    for _, group in itertools.groupby(names, _workload_of):
        turns.restart()  # Measures of one workload build on each other, so each is charged for those before it.
        for name in group:
            stage = match[2] if (match := _STAGE.search(name)) else ""
            with suite.reporting(name, events):
                _prepare(request, name, stage)
                if stage == "run" and name in turns.sliced:
                    events.start(name)
                    sliced[name] = _repeated(request, name)
                elif stage == "run":
                    suite.take(request, name, events, turns, work=REPEATED)
                elif stage:
                    _set_clock(request, name, turns.clock(name))
                    suite.take(request, name, events, turns, can_share=True)
                    _set_clock(request, name, time.perf_counter)
                else:
                    suite.take(request, name, events, turns)
                fingerprints.send(name)
    if sliced:
        try:
            turns.serve(sliced)
        except BaseException as error:
            events.failure(None, error)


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
    suite.enter(request)
    (name,) = request["names"]
    harness, size = _harness(request, name)
    call = _bare_call(harness, name.partition("(")[0].rpartition(".")[2], size)
    return repeat(call) if call else suite.inspect(request, repeat)
