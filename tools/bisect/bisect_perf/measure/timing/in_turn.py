"""One process at a time. It suits any benchmark, but each process meets the machine in another state."""

from collections.abc import Sequence

from bisect_perf.measure.probing import Probe
from bisect_perf.measure.timing.strategy import Strategy, Wake, due


class InTurn(Strategy):
    name = "in turn"

    def time(self, probes: Sequence[Probe], measure: str, wake: Wake) -> None:
        for probe in due(probes, measure):
            wake([probe], {})
