"""Watching a workload: its phases, samples of its stack, and what it times itself."""

from __future__ import annotations

import contextlib
import importlib._bootstrap
import resource
import sys
import threading
import time
import traceback
from time import perf_counter
from types import FrameType
from typing import Any, Callable, ContextManager

from ..events import peak_memory
from .frames import Frames, code_lines
from .hooks import JaxHooks
from .phases import PhaseTimer
from .recorder import Recorder

_CLOCKS = ("time", "perf_counter", "monotonic", "time_ns", "perf_counter_ns", "monotonic_ns")
_SHARE_OF_THE_LIMIT = 0.9  # The rest of the memory is for summing up what was seen.
_MOST_READINGS = 2000  # A script may read its clock in a tight loop, and each reading keeps a stack.


def _busy(frame: FrameType | None) -> FrameType | None:
    """The frame to sample: the main thread's or, while that waits for other threads, that of one which works."""
    if frame and frame.f_code.co_filename == threading.__file__:
        others = (other for thread, other in sys._current_frames().items() if thread != threading.get_ident())
        working = (other for other in others if other.f_code.co_filename not in (threading.__file__, __file__))
        return next(working, frame)
    return frame


def _refuse_memory_beyond(limit: int) -> None:
    """Have an allocation fail that would pass the limit. A process that was killed there could tell nothing."""
    with contextlib.suppress(OSError, ValueError), open("/proc/self/statm") as sizes:
        _, resident, _, _, _, data, _ = (int(pages) * resource.getpagesize() for pages in sizes.read().split())
        most = data + max(0, int(_SHARE_OF_THE_LIMIT * limit) - resident)
        resource.setrlimit(resource.RLIMIT_DATA, (most, resource.getrlimit(resource.RLIMIT_DATA)[1]))


class _WatchedClock:
    """A clock that notes who reads it. As a function, it would become a method of any class that stored it."""

    def __init__(self, read: Callable[[], float], note: Callable[[FrameType], None]) -> None:
        self._read, self._note = read, note

    def __call__(self) -> float:
        self._note(sys._getframe(1))
        return self._read()


class Watcher(Recorder):
    interval = 0.002  # This samples a short call several times, and still leaves most of the time to the workload.

    def __init__(self, request: dict[str, Any]) -> None:
        super().__init__(request)
        self.frames, self._timer = Frames(), PhaseTimer()
        self.jax = JaxHooks(self._timer, self.frames, request["execution"] and not request["memory"])
        self._sampled = perf_counter()
        self._peak = peak_memory() if request["memory"] else None
        self._memory_limit = request["memory"] and request.get("memory_limit")
        self._helper: threading.Thread | None = None
        self._readings: list[tuple[tuple[int, ...], float, float]] = []
        self._timers = (request["entry"], "<timeit-src>")
        if self._memory_limit:  # A short script may allocate before the first tick.
            _refuse_memory_beyond(self._memory_limit)
        self._watch_imports()
        for name in _CLOCKS if request["clocks"] else ():
            setattr(time, name, _WatchedClock(getattr(time, name), self._note_reading))

    def _watch_imports(self) -> None:
        machinery: Any = importlib._bootstrap
        original = machinery._find_and_load

        def find_and_load(name: str, *arguments: Any) -> Any:
            if name in sys.modules:
                return original(name, *arguments)
            with self._timer.during("import"):
                module = original(name, *arguments)
            self.jax.imported(name, module)
            return module

        machinery._find_and_load = find_and_load

    def _note_reading(self, frame: FrameType) -> None:
        """Note how much of the time so far went into preparing programs, when the script reads a clock."""
        if frame.f_code.co_filename.endswith(self._timers) and len(self._readings) < _MOST_READINGS:
            self._timer.charge_elapsed()
            seconds = self._timer.window.seconds
            preparation = sum(seconds[phase] for phase in ("tracing", "lowering", "compiling"))
            self._readings.append((self.frames.stack(code_lines(frame)), preparation, sum(seconds.values())))

    def window(self, name: str) -> ContextManager[None]:
        return self._timer.turn(name)

    def _tick_for_main_thread(self) -> None:
        """No signal is handled while the main thread waits for another, which is when that one works."""
        while True:
            time.sleep(self.interval)
            frame = sys._current_frames().get(threading.main_thread().ident or 0)
            if frame and frame.f_code.co_filename == threading.__file__:
                self.tick(frame)

    def tick(self, frame: FrameType | None) -> None:
        if not self._helper and threading.active_count() > 1:
            self._helper = threading.Thread(target=self._tick_for_main_thread, daemon=True)
            self._helper.start()
        # A signal waits for native code to return, so a sample stands for all the time since the last.
        timer, seconds = self._timer, perf_counter() - self._sampled
        stack = self.frames.stack(code_lines(_busy(frame)))
        if timer.is_open:
            timer.window.samples.append((timer.phase, stack, seconds))
        if self._peak is not None and (peak := peak_memory()) > self._peak:
            # What the setup allocates is part of the peak too.
            timer.windows["first"].peaks[stack] += peak - self._peak
            self._peak = peak
        if self._memory_limit:
            _refuse_memory_beyond(self._memory_limit)
        self._sampled = perf_counter()

    def charge_refusal(self, error: BaseException, wanted: float) -> None:
        """The allocation that failed would have made the peak."""
        resource.setrlimit(resource.RLIMIT_DATA, (resource.getrlimit(resource.RLIMIT_DATA)[1],) * 2)
        lines = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        self._timer.windows["first"].peaks[self.frames.stack(reversed(lines))] += max(0.0, wanted - peak_memory())

    def summary(self) -> dict[str, Any]:
        windows = {name: window.summary() for name, window in self._timer.windows.items() if window.turns}
        return {"windows": windows, "readings": self._readings, "missing_hooks": self.jax.missing}
