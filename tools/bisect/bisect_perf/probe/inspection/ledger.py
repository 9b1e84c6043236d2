"""The account of one process: which phase it is in, and what each window has cost."""

from __future__ import annotations

import collections
import contextlib
import threading
from time import perf_counter
from typing import Any, Iterator


class Window:
    def __init__(self) -> None:
        self.turns: list[dict[str, float]] = []
        self.seconds: dict[str, float] = collections.defaultdict(float)
        """By phase, in the current turn."""
        self.counts: collections.Counter[str] = collections.Counter()
        self.samples: list[tuple[str, tuple[int, ...], float]] = []
        self.peaks: dict[tuple[int, ...], float] = collections.defaultdict(float)
        """By how many bytes the process's peak rose at each stack."""
        self.lowered: list[int] = []
        self.executions: dict[int, list[float]] = collections.defaultdict(list)
        """The seconds of each call, by program."""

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


class Ledger:
    """Each moment of the main thread belongs to one phase: the innermost."""

    def __init__(self) -> None:
        self.windows: dict[str, Window] = collections.defaultdict(Window)
        self.window = self._outside = Window()
        self.phase = "python"
        self._since, self._thread = perf_counter(), threading.get_ident()

    def settle(self) -> None:
        now = perf_counter()
        self.window.seconds[self.phase] += now - self._since
        self._since = now

    @property
    def is_open(self) -> bool:
        return self.window is not self._outside

    @contextlib.contextmanager
    def turn(self, name: str) -> Iterator[None]:
        self.settle()
        self.window = self.windows[name]
        self.window.seconds = collections.defaultdict(float)
        self.window.turns.append(self.window.seconds)
        try:
            yield
        finally:
            self.settle()
            self.window = self._outside

    @contextlib.contextmanager
    def during(self, phase: str) -> Iterator[None]:
        if threading.get_ident() != self._thread:
            yield
            return
        self.settle()
        outer, self.phase = self.phase, phase
        try:
            yield
        finally:
            self.settle()
            self.phase = outer
