"""Comparing the ends no further than the answer needs.

A culprit is confirmed on its own samples, so ends that plainly differ need no proof when one follows. They need it for
an all-clear. The comparison is therefore put aside as soon as a benchmark looks slower, and taken up again for whatever
the search leaves open. Its tests may be stopped and resumed at any time, so that costs nothing of their bound.
"""

import math
from collections.abc import Sequence

from bisect_perf.model import Change
from bisect_perf.model.samples import over_limit
from bisect_perf.search.compare import Comparing, Comparison
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Findings, fast_first
from bisect_perf.search.requests import Search
from bisect_perf.stats.intermittent import within_noise
from bisect_perf.stats.noise import BEYOND_A_BURST, PLAIN_TO_SEE, step_odds

_LOOKS_SLOWER = math.log(200)  # A false start costs a search and a confirmation, which is far more than the proof.
_LOOKS_NO_SLOWER = math.log(1 / 60)
_LATER_VALUES = 2  # Of the slow end, taken after those that made it look slower.
_FOR_AN_INTERVAL, _FOR_A_RATIO = 4, 2  # Values of each end. Where processes take long, the interval may stay open.
_LONG_SECONDS = 2.0  # One such process costs more than a false start, so fewer values may begin the search.
_CHEAP_SECONDS = 0.4  # Proving that a benchmark is no slower takes some 25 processes, and so up to here 10 s.


class Ends:
    def __init__(self, evidence: Evidence, findings: Findings, benchmarks: Sequence[str]) -> None:
        self._evidence, self._findings, self._benchmarks = evidence, findings, benchmarks
        self._pair = fast_first(findings.whole.pair, findings.sign)
        self._comparing = Comparing(evidence, self._pair, benchmarks, "comparing GOOD and BAD")
        self._assumed: list[str] = []  # The benchmarks that are searched although they only look slower.
        self._early: dict[str, int] = {}  # How many values of the slow end there were when the search began.

    def _takes_long(self, name: str) -> bool:
        return self._evidence.seconds_per_sample(name) >= _LONG_SECONDS

    def _rise(self, name: str) -> float:
        return self._evidence.rise(*self._pair, name) or 0.0

    def _odds(self, name: str) -> float:
        """The log odds of a step, or 0 while the values are few, or may be those of an unreliable benchmark."""
        evidence = self._evidence
        fast, slow = (evidence.singles(point, name) for point in self._pair)
        fewest = 1 if self._rise(name) >= BEYOND_A_BURST else 2
        if min(len(fast), len(slow)) < (fewest if self._takes_long(name) else 3):
            return 0.0
        has_passed_limit = any(map(over_limit, evidence.samples(self._pair[0], name)))
        if has_passed_limit or any(evidence.failures(point, name) for point in self._pair):
            return 0.0
        return step_odds(fast, slow, evidence.settings.smallest) if within_noise(fast) and within_noise(slow) else 0.0

    def _looking_slower(self) -> list[str]:
        return [name for name in self._benchmarks if self._odds(name) >= _LOOKS_SLOWER]

    def open(self) -> Search[None]:
        """Compare them until some benchmark looks slower, or else to the end."""
        evidence, names = self._evidence, self._benchmarks
        if max(map(self._rise, names), default=0.0) >= PLAIN_TO_SEE and not self._looking_slower():
            # The trial runs have shown it already. Coins would only be slower to give each end a second value.
            has_reference = bool(evidence.pairing.paired(names))
            yield from evidence.measure(self._pair[has_reference:], names, "comparing GOOD and BAD", may_fork=False)
        yield from self._comparing.run(until=lambda: bool(self._looking_slower()))
        self._assumed = [name for name in self._looking_slower() if name in self._comparing.undecided]
        self._findings.set_ends(self.results())
        self._early = {name: len(evidence.singles(self._pair[1], name)) for name in names}
        rises = {name: self._rise(name) for name in self._comparing.undecided if name in names}
        self._findings.maybe_changed = [name for name, rise in rises.items() if rise >= evidence.settings.smallest]

    def follow(self, changes: Sequence[Change]) -> None:
        """A benchmark that a culprit slows, and that may differ between the ends, is searched like the others."""
        if new := [change.benchmark for change in changes if change.benchmark not in self._findings.changed]:
            self._assumed += new
            self._findings.set_ends(self.results())

    def confirm(self, name: str, proof: float) -> Search[dict[str, Comparison]]:
        """Go on until a benchmark has a culprit's proof, or is ruled out. It returns those that are proven slower.

        No sample chose the ends, so all their bets count, except that any of the benchmarks might have been chosen.
        """
        self._comparing.assume_slower([])
        self._comparing.demand(name, proof * len(self._benchmarks))
        yield from self._comparing.run(until=lambda: name not in self._comparing.undecided)
        self._assumed = [each for each in self._assumed if each != name and each in self._comparing.undecided]
        self._findings.set_ends(self.results())
        return self._comparing.proven()

    def prove(self) -> Search[None]:
        """Settle whether the benchmarks that only look slower are so, unless a culprit shows it."""
        self._assumed = [name for name in self._assumed if self._is_implied(name)]
        yield from self._measure_ratios()
        if self._assumed and not (yield from self._still_look_slower()):
            self._assumed = []
        self._findings.maybe_changed = []
        explained = [name for name in self._findings.changed if self._findings.has_culprit(name)]

        def the_rest_can_wait() -> bool:
            rest = self._comparing.undecided
            is_cheap = any(self._evidence.seconds_per_sample(name) < _CHEAP_SECONDS for name in rest)
            return bool(explained) and not is_cheap and all(self._odds(name) <= _LOOKS_NO_SLOWER for name in rest)

        self._comparing.assume_slower(self._assumed)
        yield from self._comparing.run(until=the_rest_can_wait)
        self._findings.set_ends(self.results())

    def _measure_ratios(self) -> Search[None]:
        """A report gives the ends' ratio for the benchmarks that need no proof too, and trial runs do not count."""
        evidence = self._evidence
        for name in self._assumed:
            wanted = _FOR_A_RATIO if self._takes_long(name) else _FOR_AN_INTERVAL
            for turn in range(wanted):
                short = [end for end in self._pair if len(evidence.without_trials(end, name)) <= turn]
                yield from evidence.probe(short, name, "comparing GOOD and BAD")

    def _still_look_slower(self) -> Search[bool]:
        """A busy moment may have slowed BAD's first runs. A slowdown that was repaired would then seem to last."""
        evidence, (fast, slow) = self._evidence, self._pair
        if max(map(self._rise, self._assumed)) >= BEYOND_A_BURST:
            return True
        name = next(name for name in self._findings.changed if name in self._assumed)
        lacking = self._early[name] + _LATER_VALUES - len(evidence.singles(slow, name))
        yield from evidence.probe([slow] * lacking, name, "comparing GOOD and BAD")
        later = evidence.singles(slow, name)[self._early[name] :]
        return bool(later) and step_odds(evidence.singles(fast, name), later, evidence.settings.smallest) > 0

    def _is_implied(self, name: str) -> bool:
        return self._findings.has_culprit(name) and self._rise(name) >= self._evidence.settings.smallest / 2

    def results(self, searching: bool = True) -> dict[str, Comparison]:
        """Once the search has stopped, a benchmark that only looks slower is called so only if it has a culprit."""
        self._comparing.assume_slower([name for name in self._assumed if searching or self._is_implied(name)])
        return self._comparing.results()
