"""Timing the phases of one process, such as importing, tracing and execution, in each of its windows."""

from __future__ import annotations

import collections
import contextlib
import threading
from time import perf_counter
from typing import Any, Iterator


class WindowLog:
    def __init__(self) -> None:
        self.turns: list[dict[str, float]] = []
        self.seconds: dict[str, float] = collections.defaultdict(float)
        """The time that each phase has taken in the current turn."""
        self.counts: collections.Counter[str] = collections.Counter()
        self.samples: list[tuple[str, tuple[int, ...], float]] = []
        self.peaks: dict[tuple[int, ...], float] = collections.defaultdict(float)
        """Maps a stack to the bytes by which the process's peak memory rose while it ran."""
        self.lowered: list[int] = []
        self.executions: dict[int, list[float]] = collections.defaultdict(list)
        """Maps a program's number to the seconds that each of its calls took."""

    def summary(self) -> dict[str, Any]:
        samples: dict[tuple[str, tuple[int, ...]], float] = collections.defaultdict(float)
        for phase, stack, seconds in self.samples:
            samples[phase, stack] += seconds
        # A quick turn stands for them all, since other work on the machine only ever adds time.
        usual = sorted(self.turns, key=lambda seconds: sum(seconds.values()))[len(self.turns) // 4]
        return {
            "turns": len(self.turns),
            "seconds": usual,
            "counts": self.counts,
            "samples": [(*key, seconds) for key, seconds in samples.items()],
            "peaks": list(self.peaks.items()),
            "lowered": self.lowered,
            "executions": [(number, len(each), sum(each), min(each)) for number, each in self.executions.items()],
        }


class PhaseTimer:
    """Charges each moment of the main thread to one phase. Where phases nest, that is the innermost."""

    def __init__(self) -> None:
        self.windows: dict[str, WindowLog] = collections.defaultdict(WindowLog)
        self.window = self._outside = WindowLog()
        self.phase = "python"
        self._since, self._thread = perf_counter(), threading.get_ident()

    def charge_elapsed(self) -> None:
        now = perf_counter()
        self.window.seconds[self.phase] += now - self._since
        self._since = now

    @property
    def is_open(self) -> bool:
        return self.window is not self._outside

    @contextlib.contextmanager
    def turn(self, name: str) -> Iterator[None]:
        self.charge_elapsed()
        self.window = self.windows[name]
        self.window.seconds = collections.defaultdict(float)
        self.window.turns.append(self.window.seconds)
        try:
            yield
        finally:
            self.charge_elapsed()
            self.window = self._outside

    @contextlib.contextmanager
    def during(self, phase: str) -> Iterator[None]:
        if threading.get_ident() != self._thread:
            yield
            return
        self.charge_elapsed()
        outer, self.phase = self.phase, phase
        try:
            yield
        finally:
            self.charge_elapsed()
            self.phase = outer
