"""Running tests under pytest, and timing each one's call, or else the function that it hands to `benchmark`."""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import os
import re
import sys
import time
from types import SimpleNamespace
from typing import Any, Callable

from .events import Events
from .gauges import Repeat, batches, clocked, steady_time
from .running_call import UNTIMED
from .turns import REPEATED, Repeated, Turns, calls_in_a_slice

_FIXTURES = ("benchmark", "codspeed_benchmark")
_UNWANTED = re.compile(r"--(benchmark-|codspeed|cov|no-cov|numprocesses|dist|maxfail|exitfirst|randomly|pdb)|-n|-x$")
"""A project's `addopts` may hold these, which would distort the times, stop the run, or spread it over processes."""


def _looped(call: Callable[[], Any], calls: int) -> tuple[Any, float]:
    """The last result of some calls, and the seconds of all."""

    def loop() -> Any:
        result = None
        for _ in range(calls):
            result = call()
        return result

    return clocked(loop, time.perf_counter)


class _Timer:
    """Takes the measures of a process. Where a test hands over a function, only that counts."""

    def __init__(self, events: Events, turns: Turns) -> None:
        self._events, self._turns = events, turns
        self.values: dict[str, tuple[float, dict[str, Any]]] = {}
        self.last = 0.0
        """The seconds of one call of the function that was handed over last."""

    def once(self, name: str, call: Callable[[], Any]) -> Any:
        gc.collect()  # Otherwise a collection that earlier code made due would fall on whichever test came next.
        clock = self._turns.clock(name)
        with self._turns.turn(name, can_share=True) as facts:
            self._events.start(name, calls=1)
            result, seconds = clocked(call, clock)
        self._events.start(name, UNTIMED)
        self.values[name] = seconds, facts
        return result

    def repeatedly(self, name: str, call: Callable[[], Any]) -> Any:
        def timed(calls: int) -> float:
            seconds = _looped(call, calls)[1]
            self.last = seconds / calls
            return seconds

        self._events.start(name, calls=1)
        result = call()
        self._events.start(name)
        if name in self._turns.sliced:
            calls = calls_in_a_slice(timed)
            self._turns.serve({name: Repeated(lambda: timed(calls) / calls, calls)})
        else:
            with self._turns.turn(name):
                self.values[name] = steady_time(*batches(timed)), {"work": REPEATED}
        self._events.start(name, UNTIMED)
        return result

    def in_rounds(self, name: str, calls: list[Callable[[], Callable[[], Any]]], iterations: int) -> Any:
        """Each of `calls` prepares a round, and gives the function to time in it."""
        taken, result = [], None
        with self._turns.turn(name):
            for prepare in calls:
                call = prepare()
                self._events.start(name, calls=iterations)
                result, seconds = _looped(call, iterations)
                taken.append(seconds)
                self._events.start(name, UNTIMED)
        self.last = steady_time(iterations, taken)
        self.values[name] = self.last, {}
        return result


class _Inspector:
    """It stands in for `_Timer`, and has the last test observed."""

    def __init__(self, name: str, repeat: Repeat) -> None:
        self._name, self._repeat = name, repeat
        self.result: Any = None
        self.last = 1e-9

    def once(self, name: str, call: Callable[[], Any]) -> Any:
        self.result = self._repeat(call) if name == self._name else call()
        return self.result

    repeatedly = once

    def in_rounds(self, name: str, calls: list[Callable[[], Callable[[], Any]]], iterations: int) -> Any:
        prepared = [calls[0]()]
        self.result = self._repeat(lambda: prepared[-1](), lambda: prepared.append(calls[0]()))
        return self.result


class _Benchmark:
    """It is mixed into the fixture of pytest-benchmark or pytest-codspeed, and takes over only the timing."""

    _taker: _Timer | _Inspector
    _test: str

    def _timed(self, result: Any) -> Any:
        if hasattr(self, "_make_stats"):  # A test may read pytest-benchmark's statistics.
            self._mode = "benchmark(...)"
            self._make_stats(1).update(self._taker.last or 1e-9)
        return result

    def __call__(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return self._timed(self._taker.repeatedly(self._test, functools.partial(function, *args, **kwargs)))

    def pedantic(
        self,
        target: Callable[..., Any],
        args: Any = (),
        kwargs: Any = None,
        setup: Any = None,
        teardown: Any = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        """The function may be unable to run more often than the test says."""
        with contextlib.ExitStack() as last_round:

            def prepare() -> Callable[[], Any]:
                last_round.close()
                given, named = (setup and setup()) or (args, kwargs or {})
                if teardown:
                    last_round.callback(teardown, *given, **named)
                return functools.partial(target, *given, **named)

            for _ in range(warmup_rounds):
                prepare()()
            return self._timed(self._taker.in_rounds(self._test, [prepare] * rounds, iterations))


class _Plugin:
    """It runs the tests in `names`, in that order. With None it only lists them."""

    def __init__(self, names: list[str] | None, taker: _Timer | _Inspector, events: Any) -> None:
        self._names, self._taker, self._events = names, taker, events
        self.unseen, self.reported = set(names or ()), {""}
        self.finished: Callable[[str], None] = lambda nodeid: None

    def pytest_load_initial_conftests(self, args: list[str]) -> None:
        """Our own arguments come last and begin with an option, so a word after an unwanted option is its value."""
        unwanted = [bool(_UNWANTED.match(word)) for word in args]
        args[:] = (
            word
            for place, word in enumerate(args)
            if not unwanted[place] and not (place and unwanted[place - 1] and not word.startswith("-"))
        )

    def pytest_configure(self, config: Any) -> None:
        config.addinivalue_line("markers", "benchmark: it is timed by bisect-perf")

    def _take_over(self, fixture: Any, test: str) -> Any:
        if callable(fixture) and hasattr(fixture, "extra_info"):  # A project may have its own fixture of that name.
            if not isinstance(fixture, _Benchmark):
                fixture.__class__ = type(type(fixture).__name__, (_Benchmark, type(fixture)), {})
            vars(fixture).update(_taker=self._taker, _test=test)
        return fixture

    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Any:
        outcome = yield
        if fixturedef.argname in _FIXTURES and not outcome.excinfo:
            self._take_over(outcome.get_result(), request.node.nodeid)

    def pytest_collection_finish(self, session: Any) -> None:
        items = {item.nodeid: item for item in session.items}
        for name, item in items.items():
            repeated = any(fixture in getattr(item, "fixturenames", ()) for fixture in _FIXTURES)
            if self._names is None:
                marks = {mark.name for mark in item.iter_markers()}
                self._events.send(event="test", name=name, repeated=repeated, marked="benchmark" in marks)
            elif not repeated:
                item.runtest = functools.partial(self._taker.once, name, item.runtest)
        session.items[:] = [items[name] for name in self._names or () if name in items]
        gc.freeze()  # Collecting before each test then costs next to nothing.

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.unseen.discard(nodeid)
        self._events.start(nodeid, UNTIMED)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.finished(nodeid)

    def _concerned(self, nodeid: str) -> list[str]:
        """What befalls a file or a class befalls the tests in it."""
        inside = [name for name in self.unseen if name == nodeid or name.startswith((f"{nodeid}::", f"{nodeid}/"))]
        self.unseen.difference_update(inside)
        self.reported.add(nodeid)
        return inside or [nodeid]

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        error = call.excinfo.value
        for name in self._concerned(node.nodeid):
            self._events.failure(name, (call.when == "collect" and error.__cause__) or error)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.skipped:
            reason = report.longrepr[-1] if isinstance(report.longrepr, tuple) else "it is expected to fail"
            for name in self._concerned(report.nodeid):
                self._events.send(event="skip", name=name, text=reason)

    pytest_collectreport = pytest_runtest_logreport


def _graft(packages: dict[str, str]) -> None:
    """Let the revision's packages find our copy of the tests inside them, in place of their own."""
    for name in packages:
        with contextlib.suppress(Exception):  # The tests that need it will fail, and say why.
            importlib.import_module(name)
    for name in packages.keys() & sys.modules.keys():
        sys.modules[name].__path__ = [packages[name], *sys.modules[name].__path__]
        # A package may have imported its own tests already.
        for module in [
            each for each in sys.modules if re.match(rf"{re.escape(name)}\.(conftest|tests?\b|test_)", each)
        ]:
            del sys.modules[module]


def _run_pytest(request: dict[str, Any], plugin: _Plugin) -> None:
    import pytest

    pytest.hookimpl(hookwrapper=True)(_Plugin.pytest_fixture_setup)
    sys.path.append(os.getcwd())
    _graft(request["packages"])
    options = ["--tb=no", "-q", f"--rootdir={os.getcwd()}", f"--confcutdir={os.getcwd()}"]
    options += ["--continue-on-collection-errors", "-pno:randomly", "--override-ini=required_plugins="]
    status = pytest.main([*options, *request["targets"]], plugins=[plugin])
    if status in (3, 4):  # pytest could not start, and has said why.
        sys.exit(int(status))


def run(request: dict[str, Any], events: Events) -> None:
    turns = Turns(request, events)
    timer = _Timer(events, turns)
    plugin = _Plugin(request["names"], timer, events)

    def report(nodeid: str) -> None:
        """A value is sent only now, since a test's failure must come with it."""
        if nodeid in timer.values:
            value, facts = timer.values[nodeid]
            events.value(nodeid, value, "seconds", turns.seconds(), **facts)
        elif nodeid not in turns.sliced and nodeid not in plugin.reported:
            events.send(event="skip", name=nodeid, text="it hands no function to its fixture")
        turns.restart()

    plugin.finished = report
    _run_pytest(request, plugin)
    for name in plugin.unseen:
        events.send(event="skip", name=name, text="pytest does not find it here")


def inspect(request: dict[str, Any], repeat: Repeat) -> Any:
    name, errors = request["names"][-1], []

    def failure(failed: str, error: BaseException) -> None:
        errors.extend([error] if failed == name else [])

    silent = SimpleNamespace(send=lambda **event: None, start=lambda *event: None, failure=failure)
    inspector = _Inspector(name, repeat)
    _run_pytest(request, _Plugin(request["names"], inspector, silent))
    if errors:  # pytest catches whatever a test raises, and so also the signal that the time is up.
        raise errors[0]
    return inspector.result
