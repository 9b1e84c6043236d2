"""The time that is left. Whatever takes long is given a `Budget`, and reads no clock of its own."""

import math
import time
from collections.abc import Callable
from typing import NoReturn

from bisect_perf.errors import OutOfTime


class Budget:
    def __init__(self, deadline: float = math.inf, clock: Callable[[], float] = time.monotonic) -> None:
        self._deadline, self.clock = deadline, clock
        self.ran_out = False
        """Whether it has cut any work short."""

    @property
    def left(self) -> float:
        return self._deadline - self.clock()

    def within(self, seconds: float) -> "Budget":
        """A part of this budget, or all of it if no more than that is left."""
        return Budget(self.clock() + seconds, self.clock) if seconds < self.left else self

    def stop(self) -> NoReturn:
        self.ran_out = True
        raise OutOfTime

    def check(self) -> None:
        if self.left <= 0:
            self.stop()
