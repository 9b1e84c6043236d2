"""Taking turns with the other processes of a block. `measure/timing/` is the tool's half.

A process that lives beside others rests by stopping itself, so that none of its threads can disturb a timing. It first
sends a `resting` event that says what it waits for, and on waking it reads the tool's orders from a file.
"""

from __future__ import annotations

import contextlib
import faulthandler
import json
import math
import os
import resource
import signal
import time
from typing import Any, Callable, Iterator, Mapping, NamedTuple

from .events import Events
from .gauges import median

REPEATED, ONE_THREAD = "repeated calls", "one busy thread"
"""What a benchmark does, as its `value` event tells the tool."""
SLICE_SECONDS = 0.01
"""The machine's speed changes little within a few slices of this length, while waking takes a small part of one."""
_QUEUE = "/proc/thread-self/schedstat"
_HAS_QUEUE = os.path.exists(_QUEUE)
_SHORTEST_SHARED = 0.005
"""A shorter measure ends before the kernel gives the core to another process, so sharing would gain nothing."""


def _queued() -> float:
    """The seconds that this thread has spent waiting for a core. Only Linux tells."""
    if not _HAS_QUEUE:
        return 0.0
    with open(_QUEUE, "rb", buffering=0) as file:
        return int(file.read().split()[1]) / 1e9


def own_clock() -> float:
    """A clock that stands still while this thread waits for a core. For one busy thread, it reads as if alone."""
    while True:
        queued, now = _queued(), time.perf_counter()
        if _queued() == queued:
            return now - queued


class Usage(NamedTuple):
    """Seconds, since some start."""

    wall: float
    queued: float
    busy: float
    """The CPU time of this thread."""
    others: float
    """The CPU time of the other threads, and of the children that have ended."""

    @classmethod
    def now(cls) -> Usage:
        children, busy = resource.getrusage(resource.RUSAGE_CHILDREN), time.thread_time()
        others = time.process_time() - busy + children.ru_utime + children.ru_stime
        return cls(time.perf_counter(), _queued(), busy, others)

    def since(self) -> Usage:
        return Usage(*(now - then for now, then in zip(Usage.now(), self)))


class Repeated(NamedTuple):
    """A benchmark that can be timed again and again."""

    batch: Callable[[], float]
    """Times some calls, and returns the seconds of one."""
    calls: int = 1
    by_wall_clock: bool = True


def _slice(repeated: Repeated) -> float:
    started, taken = Usage.now(), [repeated.batch()]
    while time.perf_counter() < started.wall + SLICE_SECONDS:
        taken.append(repeated.batch())
    used = started.since()
    # The median of many batches leaves out those in which another program had the core. Of a few, take that time off.
    if len(taken) < 3 and repeated.by_wall_clock and used.others < 0.05 * used.busy:
        return median(taken) * max(used.wall - used.queued, used.busy) / used.wall
    return median(taken)


def calls_in_a_slice(timed: Callable[[int], float]) -> int:
    """How many calls fill a slice. `timed` makes that many, and returns their seconds."""
    calls = 1
    while (seconds := timed(calls)) < SLICE_SECONDS / 2:
        calls *= 4
    return math.ceil(1.1 * calls * SLICE_SECONDS / seconds)


class Turns:
    """The request's `timing` names the benchmarks that wait for others. A process that runs alone has none."""

    def __init__(self, request: dict[str, Any], events: Events) -> None:
        self._timing: dict[str, dict[str, bool]] = request.get("timing", {})
        self.sliced = {name for name, how in self._timing.items() if how["is_sliced"]}
        self._orders, self._events = request["orders"], events
        self._cores = request.get("cores")
        self._started, self._rested, self._limit = own_clock(), 0.0, 0.0

    def seconds(self) -> float:
        """How long the process has worked since `restart`, without its rests and its waits for a core."""
        return own_clock() - self._started - self._rested

    def restart(self) -> None:
        self._started, self._rested = own_clock(), 0.0

    def clock(self, name: str) -> Callable[[], float]:
        """The clock for a benchmark that happens once."""
        return own_clock if name in self._timing and self._timing[name]["own_clock"] else time.perf_counter

    def is_one_thread(self, name: str, used: Usage) -> bool:
        """The margins allow for the idle threads that a BLAS starts, and for the host taking the core away.

        A trial run must show one busy thread. Beside others, `own_clock` is right for a thread that sleeps too. Its
        sample must then stand, since a slowdown of only some processes might be just that.
        """
        own = used.wall - used.queued
        is_busy = own >= _SHORTEST_SHARED and used.busy >= 0.75 * own
        return _HAS_QUEUE and used.others <= 0.1 * own + 0.02 and (is_busy or self.clock(name) is own_clock)

    def limit(self, seconds: float) -> None:
        """End the process if it works for this long without a rest. A thread does it, which needs no Python lock."""
        self._limit = seconds
        if seconds:
            self._events.send(event="deadline", moment=time.time() + seconds)
            faulthandler.dump_traceback_later(seconds, exit=True, file=2)

    def _rest(self, **state: Any) -> dict[str, Any]:
        if self._limit:
            faulthandler.cancel_dump_traceback_later()
        self._events.send(event="resting", **state)
        started = own_clock()
        signal.raise_signal(signal.SIGSTOP)
        self._rested += own_clock() - started
        with open(self._orders, encoding="utf-8") as file:
            orders: dict[str, Any] = json.load(file)
        # The tool chooses the core on which we wake. Threads that start later must not inherit that.
        if self._cores and not orders.get("stay"):
            os.sched_setaffinity(0, self._cores)
        self.limit(self._limit)
        return orders

    def wait_for_turn(self, name: str) -> bool:
        """Returns whether there was any other process to wait for."""
        if waits := name in self._timing and name not in self.sliced:
            self._rest(turn=name)
        return waits

    @contextlib.contextmanager
    def turn(self, name: str, can_share: bool = False) -> Iterator[dict[str, Any]]:
        """Hold a measure that is taken once. What this gives is filled in at the end, for the measure's `value` event.

        It `can_share` a core if it reads `clock`.
        """
        facts: dict[str, Any] = {}
        waited, started = self.wait_for_turn(name), Usage.now()
        try:
            yield facts
            if can_share and self.is_one_thread(name, started.since()):
                facts["work"] = ONE_THREAD
        finally:
            if not can_share:  # Such a measure repeats its calls for a set time, which says nothing of the whole run.
                self._events.send(event="repeated", seconds=started.since().wall)
            if waited:
                self._rest()

    def serve(self, benchmarks: Mapping[str, Repeated]) -> dict[str, float]:
        """Time a slice whenever the tool asks, until it is done with us. Returns each benchmark's latest value."""
        values: dict[str, float] = {}
        slices: dict[str, list[float]] = {name: [] for name in benchmarks}
        orders = self._rest(serving=list(benchmarks))
        while orders:
            if name := orders.get("slice"):
                self._events.start(name, calls=benchmarks[name].calls)
                slices[name].append(_slice(benchmarks[name]))
                orders = self._rest(serving=list(benchmarks), slice=slices[name][-1])
            else:
                for name in (name for name, taken in slices.items() if taken):
                    values[name], slices[name] = median(slices[name]), []
                    self._events.value(name, values[name], "seconds", self.seconds(), work=REPEATED)
                orders = self._rest(serving=list(benchmarks))
        return values
