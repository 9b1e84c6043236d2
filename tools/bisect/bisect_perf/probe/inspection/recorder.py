"""What both kinds of recording share: the stretches that they cover, and their limit in time."""

from __future__ import annotations

import contextlib
import faulthandler
import signal
from time import perf_counter
from types import FrameType
from typing import Any, ContextManager, Iterator


class OutOfTime(BaseException):
    """Stops a workload that has used up its time."""


def _give_signals_a_stack() -> None:
    """A signal on the stack that compiled code is running on can corrupt the process, as with jaxlib 0.4.13.

    `faulthandler` leaves a separate stack behind, on which Python's handlers run from 3.10 on.
    """
    if not faulthandler.is_enabled():
        faulthandler.enable(file=2)
        faulthandler.disable()


class Recorder:
    """Records a workload in windows: `first` is the first call or a whole script, and `steady` each later call."""

    interval = 0.1  # These are the seconds between ticks, each of which checks the deadline.

    def __init__(self, request: dict[str, Any]) -> None:
        self._deadline = perf_counter() + request["seconds"]

    def window(self, name: str) -> ContextManager[None]:
        """Record one turn of a window, which is one call of the workload."""
        raise NotImplementedError

    def summary(self) -> dict[str, Any]:
        raise NotImplementedError

    def tick(self, frame: FrameType | None) -> None:
        pass

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        live = True

        def on_alarm(number: int, frame: FrameType | None) -> None:
            if live:
                self.tick(frame)
                # The timer is set anew each time, so that a slow tick is never interrupted by the next.
                signal.setitimer(signal.ITIMER_REAL, self.interval)
                if perf_counter() > self._deadline:
                    self._deadline += 0.1  # The workload gets a moment to unwind before it is stopped again.
                    raise OutOfTime

        _give_signals_a_stack()
        signal.signal(signal.SIGALRM, on_alarm)
        signal.siginterrupt(signal.SIGALRM, False)
        signal.setitimer(signal.ITIMER_REAL, self.interval)
        try:
            yield
        finally:
            live = False
            signal.setitimer(signal.ITIMER_REAL, 0)
