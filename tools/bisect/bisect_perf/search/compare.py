"""Comparing two points: with a verdict (`compare`), or only to steer by (`screen`)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bisect_perf.model import Change, Role, Sample
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import Pair, Search
from bisect_perf.stats.e_values import EValues
from bisect_perf.stats.noise import step_odds
from bisect_perf.stats.thresholds import ALSO_SLOWER, DIFFERENT, RULED_OUT

Verdict = Literal["slower", "faster", "same", "unclear"]

MOST_PROCESSES = 240  # Ends a test that noise keeps undecided. It is about ten times what unchanged ends take.
_FEWEST_A_SIDE = 3  # The fewest values whose median withstands one stray.
_NEARLY = 0.8  # A step's interval must reach this share of `min_change`. Ruling out one that close takes too long.
_SCREEN_ODDS = (math.log(1 / 60), math.log(20))  # A wrong no loses a step, while a wrong yes only costs time.
_MOST_SCREENING = 60  # A screen proves nothing, so it gets a quarter of a test's processes.


@dataclass(frozen=True)
class Comparison:
    """`faster` and `same` both mean that a slowdown of the smallest size of interest is ruled out."""

    benchmark: str
    verdict: Verdict
    change: Change | None

    def inverted(self) -> "Comparison":
        opposite: dict[Verdict, Verdict] = {"slower": "faster", "faster": "slower"}
        change = self.change and self.change.inverted()
        return Comparison(self.benchmark, opposite.get(self.verdict, self.verdict), change)


class _Test:
    """One benchmark's sequential test. An e-value that has once reached its threshold counts from then on."""

    def __init__(self, evidence: Evidence, pair: Pair, benchmark: str, proof: float) -> None:
        self._evidence, self._pair, self._benchmark, self._proof = evidence, pair, benchmark, proof
        self.e_values = EValues(evidence.settings.smallest, evidence.hints(pair, benchmark))
        self.verdict: Verdict = "unclear"
        self._sides: tuple[list[Sample], list[Sample]] = ([], [])
        self._best = {"slower": 1.0, "faster": 1.0, "no_step": 1.0}

    def add(self, sample: Sample) -> None:
        side = self._pair.index(sample.point)
        self._sides[side].append(sample)
        self.e_values.settle(side, self._evidence.log(sample))
        for name, wealth in self._best.items():
            self._best[name] = max(wealth, getattr(self.e_values, name))
        if min(map(len, self._sides)) >= _FEWEST_A_SIDE:
            self.verdict = self._judge()

    def _judge(self) -> Verdict:
        # With enough samples any difference is significant, so it must be large enough too.
        min_change = self._evidence.settings.min_change
        noticeable = 1 + min_change / 2
        if self._best["slower"] >= self._proof:
            change = self._evidence.change(*self._sides)
            if change.ratio >= noticeable and (change.interval[1] or math.inf) >= 1 + _NEARLY * min_change:
                return "slower"
        if self._best["no_step"] < RULED_OUT:
            return "unclear"
        if self._best["faster"] >= DIFFERENT and self._evidence.change(*self._sides).ratio <= 1 / noticeable:
            return "faster"
        return "same"

    @property
    def needs_samples(self) -> bool:
        if not all(self._evidence.usable(point, self._benchmark) for point in self._pair):
            return False
        # "same" may come before the proof of "faster", so go on while that is within reach.
        nearly_faster = self.verdict == "same" and ALSO_SLOWER <= self.e_values.faster < DIFFERENT
        return self.verdict == "unclear" or nearly_faster

    def result(self) -> Comparison:
        change = self._evidence.change(*self._sides) if all(self._sides) else None
        return Comparison(self._benchmark, self.verdict, change)


def compare(
    evidence: Evidence,
    pair: Pair,
    benchmarks: Sequence[str],
    purpose: str,
    *,
    proof: float = DIFFERENT,
    lead: str | None = None,
    most: int = MOST_PROCESSES,
) -> Search[dict[str, Comparison]]:
    """Is the second point slower? Only samples taken here count, and each benchmark stops once decided.

    With a `lead` this is a confirmation: the lead alone needs the e-value `proof`, and once it is decided
    the others go on only while they look slower too.
    """
    role: Role = "confirm" if lead else "search"
    tests = {name: _Test(evidence, pair, name, proof if lead in (None, name) else ALSO_SLOWER) for name in benchmarks}
    batch = evidence.settings.batch
    for _ in range(math.ceil(most / batch)):
        names = [name for name, test in tests.items() if test.needs_samples]
        if lead and lead not in names:
            changes = [tests[name].result().change for name in names if tests[lead].verdict == "slower"]
            names = [c.benchmark for c in changes if c and c.ratio >= 1 + evidence.settings.min_change]
        if not names:
            break
        flips = [evidence.coin.choice(pair) for _ in range(batch)]
        for sample in (yield from evidence.measure(flips, names, purpose, role)):
            tests[sample.benchmark].add(sample)
    return {name: test.result() for name, test in tests.items()}


def screen(
    evidence: Evidence,
    pair: Pair,
    benchmark: str,
    purpose: str,
    smallest: float | None = None,
    until: int | None = None,
) -> Search[bool]:
    """Does the second point look a step slower? It uses old samples too, so it proves nothing.

    If it is undecided when the search has used `until` processes, the answer is no.
    """
    batch = evidence.settings.batch
    odds = -math.inf
    for _ in range(math.ceil(_MOST_SCREENING / batch) + 1):
        if not all(evidence.usable(point, benchmark) for point in pair):
            return False
        fast, slow = evidence.hints(pair, benchmark)
        if fast and slow:
            odds = step_odds(fast, slow, smallest or evidence.settings.smallest)
            if not _SCREEN_ODDS[0] < odds < _SCREEN_ODDS[1]:
                break
        if until is not None and evidence.processes >= until:
            return False
        scarcer = int(len(slow) < len(fast))
        points = [pair[(scarcer + i) % 2] for i in range(batch)]
        yield from evidence.measure(points, evidence.with_co_measured(benchmark), purpose)
    return odds > 0
