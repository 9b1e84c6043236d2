"""All at once, each on whatever core is free. It is the quickest way to see a large step in work of one thread."""

import math
from collections.abc import Sequence

from bisect_perf.measure.probing import Probe
from bisect_perf.measure.timing.strategy import Strategy, Wake, due
from bisect_perf.model.samples import Measured

SEEN_UNPAIRED = math.log(1.2)  # The smallest step that unpaired samples settle in a reasonable number of processes.
_SHOWN_BY_A_TRIAL = math.log(1.5)  # One run a side seldom differs this much by chance.
_LONG_SECONDS = 1.0  # A large difference may be several small steps, so quicker processes are paired all the same.


def spread(trials: Sequence[Measured]) -> float:
    values = [trial.value for trial in trials if trial.value > 0]
    return math.log(max(values) / min(values)) if values else 0.0


class SideBySide(Strategy):
    name, work, own_clock = "side by side", "one busy thread", True

    @staticmethod
    def suits(trials: Sequence[Measured], smallest: float) -> bool:
        is_large = smallest >= SEEN_UNPAIRED and spread(trials) >= _SHOWN_BY_A_TRIAL
        return is_large and max(trial.seconds for trial in trials) >= _LONG_SECONDS

    def time(self, probes: Sequence[Probe], measure: str, wake: Wake) -> None:
        wake(due(probes, measure), {})
