"""Watching a workload: its phases, samples of its stack, and what it times itself."""

from __future__ import annotations

import importlib._bootstrap
import sys
import threading
import time
from time import perf_counter
from types import FrameType
from typing import Any, Callable, ContextManager

from ..gauges import peak_memory
from .frames import Frames, places
from .hooks import JaxHooks
from .ledger import Ledger
from .windows import Recorder

_CLOCKS = ("time", "perf_counter", "monotonic", "time_ns", "perf_counter_ns", "monotonic_ns")
_MOST_READINGS = 2000


def _busy(frame: FrameType | None) -> FrameType | None:
    """While the main thread waits for others, the frame of one that works."""
    if frame and frame.f_code.co_filename == threading.__file__:
        others = (other for thread, other in sys._current_frames().items() if thread != threading.get_ident())
        return next((other for other in others if other.f_code.co_filename != threading.__file__), frame)
    return frame


class _Clock:
    """Not a function, which a class that holds it would bind."""

    def __init__(self, read: Callable[[], float], note: Callable[[FrameType], None]) -> None:
        self._read, self._note = read, note

    def __call__(self) -> float:
        self._note(sys._getframe(1))
        return self._read()


class Watcher(Recorder):
    interval = 0.002

    def __init__(self, request: dict[str, Any]) -> None:
        super().__init__(request)
        self.frames, self._ledger = Frames(), Ledger()
        self.jax = JaxHooks(self._ledger, self.frames)
        self._sampled = perf_counter()
        self._peak = peak_memory() if request["memory"] else None
        self._readings: list[tuple[tuple[int, ...], float, float]] = []
        self._timers = (request["entry"], "<timeit-src>")
        self._watch_imports()
        for name in _CLOCKS if request["clocks"] else ():
            setattr(time, name, _Clock(getattr(time, name), self._note_reading))

    def _watch_imports(self) -> None:
        machinery: Any = importlib._bootstrap
        original = machinery._find_and_load

        def find_and_load(name: str, *arguments: Any) -> Any:
            if name in sys.modules:
                return original(name, *arguments)
            with self._ledger.during("import"):
                module = original(name, *arguments)
            self.jax.imported(name, module)
            return module

        machinery._find_and_load = find_and_load

    def _note_reading(self, frame: FrameType) -> None:
        """Note how much of the time so far went into making programs, when the script reads a clock."""
        if frame.f_code.co_filename.endswith(self._timers) and len(self._readings) < _MOST_READINGS:
            self._ledger.settle()
            seconds = self._ledger.window.seconds
            making = sum(seconds[phase] for phase in ("tracing", "lowering", "compiling"))
            self._readings.append((self.frames.stack(places(frame)), making, sum(seconds.values())))

    def window(self, name: str) -> ContextManager[None]:
        return self._ledger.turn(name)

    def tick(self, frame: FrameType | None) -> None:
        # A signal waits for native code to return, so a sample stands for all the time since the last.
        ledger, seconds = self._ledger, perf_counter() - self._sampled
        stack = self.frames.stack(places(_busy(frame)))
        if ledger.is_open:
            ledger.window.samples.append((ledger.phase, stack, seconds))
        if self._peak is not None and (peak := peak_memory()) > self._peak:
            # What the setup allocates is part of the peak too.
            ledger.windows["first"].peaks[stack] += peak - self._peak
            self._peak = peak
        self._sampled = perf_counter()

    def summary(self) -> dict[str, Any]:
        windows = {name: window.summary() for name, window in self._ledger.windows.items() if window.turns}
        return {"windows": windows, "readings": self._readings, "unhooked": self.jax.missing}
