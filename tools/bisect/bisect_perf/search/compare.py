"""Comparing two points: with a verdict (`compare`), or only to steer by (`screen`)."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from bisect_perf.model import Change, Outlook, Pair
from bisect_perf.model.samples import Role, Valued, measured, over_limit
from bisect_perf.search.evidence import RUNS_IN_A_MEAN, Evidence, rounding
from bisect_perf.search.requests import Search
from bisect_perf.stats.e_values import EValues
from bisect_perf.stats.intermittent import (
    FEWEST_AGAINST_A_TAIL,
    against_a_tail,
    odds_of_means,
    standing_out,
    within_noise,
)
from bisect_perf.stats.noise import step_odds
from bisect_perf.stats.thresholds import ALSO_SLOWER, DIFFERENT, NOT_INTERMITTENT, RULED_OUT, SAME_PROGRAM

Verdict = Literal["slower", "faster", "same", "unclear"]
Cause = Literal["", "noise", "timeouts", "failures", "unproven", "digits", "whole run", "only printed"]

MOST_PROCESSES = 240  # Ends a test that noise keeps undecided. It is about ten times what unchanged ends take.
_LONGER_IF_INTERMITTENT = 2  # Only its slow processes tell the sides apart, so such a test may go on for longer.
_FEWEST_A_SIDE = 3  # The fewest values whose median withstands one stray.
_ENOUGH_TO_SEE_DIGITS = 8  # With this many values a side, more would not make up for digits that are lacking.
_CHEAP_SECONDS = 30.0  # Until the suspected side has run for this long, its tail is held to the stricter proof.
_NEARLY = 0.8  # A step's interval must reach this share of `min_change`. Ruling out one that close takes too long.
_SCREEN_ODDS = (math.log(1 / 60), math.log(20))  # A wrong no loses a step, while a wrong yes only costs time.
_MOST_SCREENING = 60  # A screen proves nothing, so it gets a quarter of a test's processes.
_MOST_SCREENING_MEANS = 10  # Where a probe is the mean of many processes, this is a quarter of the longer test.
_SECOND_LOOK = 5  # With a quarter of the processes slow, all of these are in one case of a thousand.
_SECOND_LOOK_MEANS = 2  # Each of these probes is many processes already.


@dataclass(frozen=True)
class Comparison:
    """`faster` and `same` both mean that a slowdown of the smallest size of interest is ruled out."""

    benchmark: str
    verdict: Verdict
    change: Change | None
    doubt: Cause = ""
    """Why the verdict is `unclear`."""
    error: str = ""
    """If that is for processes that gave nothing, where one of them ran and what it said."""
    intermittent: bool = False
    """Only some processes are slower, so `change` is a ratio of means."""
    whole: tuple[float, float] | None = None
    """The seconds of a whole process on each side, where those contradict `change`."""

    def inverted(self) -> "Comparison":
        opposite: dict[Verdict, Verdict] = {"slower": "faster", "faster": "slower"}
        change = self.change and self.change.inverted()
        whole = self.whole and (self.whole[1], self.whole[0])
        return replace(self, verdict=opposite.get(self.verdict, self.verdict), change=change, whole=whole)


def _by_process(evidence: Evidence, pair: Pair, benchmark: str) -> tuple[list[float], list[float]]:
    """The values at hand of two points, one for each process, even where the search steers by means."""
    if benchmark in evidence.intermittent:
        return evidence.singles(pair[0], benchmark), evidence.singles(pair[1], benchmark)
    return evidence.hints(pair, benchmark)


class _Test:
    """One benchmark's sequential test. An e-value that has once reached its threshold counts from then on.

    `leaning` is what the bets say, with each timeout taken at its bound. `result` decides if that may stand.
    """

    def __init__(self, evidence: Evidence, pair: Pair, benchmark: str, proof: float, min_change: float) -> None:
        self._evidence, self._pair, self._benchmark, self._proof = evidence, pair, benchmark, proof
        self._min_change, self._smallest = min_change, math.log1p(min_change)
        self._e_values = EValues(self._smallest, _by_process(evidence, pair, benchmark))
        self.leaning: Verdict = "unclear"
        self._sides: tuple[list[Valued], list[Valued]] = ([], [])
        self._best = {"slower": 1.0, "faster": 1.0, "no_step": 1.0}

    def add(self, sample: Valued, by_coin: bool) -> None:
        """Only a sample whose side a coin chose can be bet on."""
        side = self._pair.index(sample.point)
        self._sides[side].append(sample)
        if by_coin:
            self._e_values.settle(side, self._evidence.log(sample))
            for name, wealth in self._best.items():
                self._best[name] = max(wealth, getattr(self._e_values, name))
        if min(map(len, self._sides)) >= _FEWEST_A_SIDE:
            self.leaning = self._judge()

    def demand(self, proof: float) -> None:
        """Raise the e-value that "slower" needs. The bets so far still count."""
        self._proof = proof
        if self.leaning == "slower":
            self.leaning = self._judge()

    def _judge(self) -> Verdict:
        # With enough samples any difference is significant, so it must be large enough too.
        noticeable = 1 + self._min_change / 2
        if self._best["slower"] >= self._proof:
            change = self._evidence.change(*self._sides)
            if change.ratio >= noticeable and (change.interval[1] or math.inf) >= 1 + _NEARLY * self._min_change:
                return "slower"
        if self._best["no_step"] < (SAME_PROGRAM if self._runs_one_program else RULED_OUT):
            return "unclear"
        if self._best["faster"] >= DIFFERENT and self._evidence.change(*self._sides).ratio <= 1 / noticeable:
            return "faster"
        return "same"

    @property
    def _runs_one_program(self) -> bool:
        """Is it the run time of one lowered program, with the same jaxlib and flags? Then only dispatch can differ."""
        is_run_time = all(sample.work == "repeated calls" for sample in measured(self._sides[1]))
        return is_run_time and self._evidence.programs.same(*self._pair, self._benchmark)

    def _over_limit(self, side: int) -> bool:
        return any(map(over_limit, self._sides[side]))

    @property
    def _hopeless(self) -> bool:
        usable = all(self._evidence.usable(point, self._benchmark) for point in self._pair)
        if not usable or (self._over_limit(0) and self._over_limit(1)):
            return True
        seen = min(map(len, self._sides)) >= _ENOUGH_TO_SEE_DIGITS
        return seen and self._lacks_digits("slower") and self._lacks_digits("same")

    def _lacks_digits(self, verdict: Verdict) -> bool:
        """A verdict must hold for every ratio that the printed digits allow."""
        if not all(self._sides):
            return False
        (old_below, old_above), (new_below, new_above) = map(rounding, self._sides)
        if not (old_above or new_above):
            return False
        rise = math.log(self._evidence.change(*self._sides).ratio)
        if verdict == "slower":
            return rise - new_below - old_above < math.log1p(self._min_change / 2)
        return rise + new_above + old_below >= self._smallest

    @property
    def by_means(self) -> bool:
        return all(self._sides) and self._evidence.by_means(*self._sides)

    @property
    def needs_bets(self) -> bool:
        if self._hopeless:
            return False
        if self.leaning == "slower":  # A ratio of means needs more samples than the proof may have taken.
            return min(map(len, self._sides)) < RUNS_IN_A_MEAN and self.by_means
        # "same" may come before the proof of "faster", so go on while that is within reach.
        nearly_faster = self.leaning == "same" and ALSO_SLOWER <= self._e_values.faster < DIFFERENT
        return self.leaning == "unclear" or nearly_faster

    def _logs(self) -> tuple[list[float], list[float]]:
        return [*map(self._evidence.log, self._sides[0])], [*map(self._evidence.log, self._sides[1])]

    def tail_in_doubt(self, proof: float = NOT_INTERMITTENT) -> bool:
        """The typical process is no slower, but some may be."""
        if self.leaning not in ("same", "faster") or self._runs_one_program:
            return False
        return against_a_tail(*self._logs(), self._smallest) < proof

    @property
    def _is_wide(self) -> bool:
        """Slow processes can hide among values that lie far apart anyway, so those get twice as many, of both sides."""
        return not all(map(within_noise, self._logs()))

    @property
    def needs_samples(self) -> bool:
        cheap = sum(sample.seconds for sample in self._sides[1]) < _CHEAP_SECONDS
        if self.needs_bets or self._hopeless:
            return self.needs_bets
        return self.tail_in_doubt((RULED_OUT if cheap else NOT_INTERMITTENT) ** (2 if self._is_wide else 1))

    @property
    def fewest_more(self) -> int:
        """The processes that it needs at the very least, since each at most doubles an e-value."""
        if self.leaning == "unclear":
            short = min(self._proof / self._e_values.slower, RULED_OUT / self._e_values.no_step)
            return max(1, math.ceil(math.log2(short)))
        return 1 if self.needs_bets else max(1, FEWEST_AGAINST_A_TAIL - len(self._sides[1]))

    @property
    def needs_only_the_second(self) -> bool:
        """All that is lacking is to have seen more of the suspected side."""
        first, second = self._logs()
        if self.needs_bets or self._is_wide:
            return False
        return len(second) < len(first) or not (standing_out(first, second, self._smallest) or self.tail_in_doubt(1.0))

    @property
    def looks_slower(self) -> bool:
        return all(self._sides) and self._evidence.change(*self._sides).ratio >= 1 + self._min_change

    def result(self, tail_matters: bool = True) -> Comparison:
        """A process that timed out or failed may have been the slowest of all, so its side cannot be called fast."""
        change = self._evidence.change(*self._sides) if all(self._sides) else None
        unclear = Comparison(self._benchmark, "unclear", change, "noise")
        called_fast = {"slower": [0], "faster": [1]}.get(self.leaning, [1, 0])
        if any(map(self._over_limit, called_fast)):
            return replace(unclear, doubt="timeouts")
        # A proof of "slower" holds among the processes that ran. It is the all-clear that needs every one.
        for point in (self._pair[side] for side in called_fast if self.leaning != "slower"):
            for failure in self._evidence.failures(point, self._benchmark)[-1:]:
                doubt: Cause = "timeouts" if over_limit(failure) else "failures"
                return replace(unclear, doubt=doubt, error=f"{point}: {failure.reason}")
        verdicts: list[Verdict] = ["slower", "same"] if self.leaning == "unclear" else [self.leaning]
        if all(map(self._lacks_digits, verdicts)):
            return replace(unclear, doubt="digits")
        if self.leaning == "unclear" or (tail_matters and self.tail_in_doubt()):
            return unclear
        intermittent = self.leaning == "slower" and self.by_means
        return Comparison(self._benchmark, self.leaning, change, intermittent=intermittent)


class Comparing:
    """Is the second point slower? Only samples taken here count, and each benchmark stops once decided.

    With a `main` benchmark this is a confirmation: that one alone needs the e-value `proof`, and once it is decided
    the others go on only while they look slower too. Without one, the whole run's times are in the results too, if
    they look slower while no benchmark does.
    """

    def __init__(
        self,
        evidence: Evidence,
        pair: Pair,
        benchmarks: Sequence[str],
        purpose: str,
        *,
        proof: float = DIFFERENT,
        main: str | None = None,
        most: int = MOST_PROCESSES,
        min_change: float | None = None,
        role: Role = "search",
    ) -> None:
        self._role: Role = "confirm" if main else role
        self._evidence, self._pair, self._purpose, self._main, self._most = evidence, pair, purpose, main, most

        def test(name: str, proof: float) -> _Test:
            return _Test(evidence, pair, name, proof, min_change or evidence.settings.min_change_of(name))

        self._tests = {name: test(name, proof if main in (None, name) else ALSO_SLOWER) for name in benchmarks}
        self._whole_run = {} if main else {name: test(name, proof) for name in evidence.whole_run}
        self._assumed: Collection[str] = ()
        self._taken, self._put_aside = 0, False

    def assume_slower(self, benchmarks: Collection[str]) -> None:
        """Take these, and only these, as slower without a proof."""
        self._assumed = benchmarks

    def demand(self, benchmark: str, proof: float) -> None:
        self._tests[benchmark].demand(proof)

    def _any_slower(self) -> bool:
        proven = (test.leaning == "slower" and test.result().verdict == "slower" for test in self._tests.values())
        return bool(self._assumed) or any(proven)

    def proven(self) -> dict[str, Comparison]:
        """The results that are slower, and need no more samples."""
        tests = self._tests | self._objecting()
        done = {n: test.result() for n, test in tests.items() if test.leaning == "slower" and not test.needs_samples}
        return {name: result for name, result in done.items() if result.verdict == "slower"}

    def _objecting(self) -> dict[str, _Test]:
        """The whole run's times that look slower while no benchmark is: those proven so, or else the unclear."""
        looking = {} if self._any_slower() else {n: test for n, test in self._whole_run.items() if test.looks_slower}
        proven = {name: test for name, test in looking.items() if test.result().verdict == "slower"}
        return proven or {n: test for n, test in looking.items() if test.leaning == "unclear" or test.tail_in_doubt()}

    @property
    def undecided(self) -> Mapping[str, _Test]:
        """The tests that the next processes are for."""
        waiting = {name: test for name, test in self._tests.items() if name not in self._assumed and test.needs_samples}
        if self._main and self._main not in waiting:
            confirmed = self._tests[self._main].result().verdict == "slower"
            return {name: test for name, test in waiting.items() if confirmed and test.needs_bets and test.looks_slower}
        # The tail of a faster benchmark matters only for an all-clear, so it waits until one is in sight.
        urgent = {name: test for name, test in waiting.items() if test.needs_bets or test.leaning != "faster"}
        objecting = {name: test for name, test in self._objecting().items() if test.needs_samples}
        return (urgent if urgent or self._any_slower() else waiting) | objecting

    def run(self, until: Callable[[], bool] | None = None) -> Search[None]:
        """Take samples until all is decided, or `until` says so. It may be called again."""
        evidence, settings, pair = self._evidence, self._evidence.settings, self._pair
        while (waiting := self.undecided) and self._taken < _LONGER_IF_INTERMITTENT * self._most:
            self._put_aside = bool(until and until())
            if self._put_aside or (self._taken >= self._most and not any(test.by_means for test in waiting.values())):
                break
            # The test that is nearest to its end sets the size of a block, since slow measures may drop out then.
            needed = [test.fewest_more for test in waiting.values()]
            size = max(settings.together, min(*needed, settings.most_together))
            by_coin = not all(test.needs_only_the_second for test in waiting.values())
            points = [evidence.coin.choice(pair) if by_coin else pair[1] for _ in range(size * settings.width)]
            self._taken += len(points)
            # No all-clear rests on forks. And a parent has one set of pins, so forks would give the coins away.
            may_fork = bool(self._main) and pair[0].at(None) == pair[1].at(None)
            outlook = Outlook(
                ratio=evidence.ratio(pair, self._main or next(iter(waiting))), processes_to_go=max(needed)
            )
            taking = evidence.measure(points, [*waiting], self._purpose, self._role, may_fork=may_fork, outlook=outlook)
            for sample in (yield from taking):
                if test := self._tests.get(sample.benchmark) or self._whole_run.get(sample.benchmark):
                    test.add(sample, by_coin)
        evidence.intermittent.update(name for name, result in self.results().items() if result.intermittent)

    def _at_hand(self, benchmark: str) -> Change | None:
        """The change by all the samples of the two points, whatever they were taken for. Trial runs bound nothing."""
        evidence = self._evidence
        if all(sides := [evidence.without_trials(point, benchmark) for point in self._pair]):
            return evidence.change(*sides)
        sides = [[*evidence.samples(point, benchmark)] for point in self._pair]
        return replace(evidence.change(*sides), interval=(0.0, None)) if all(sides) else None

    def results(self) -> dict[str, Comparison]:
        all_clear, undecided, results = not self._any_slower(), self.undecided, {}
        for name, test in (self._tests | self._objecting()).items():
            result = test.result(tail_matters=all_clear or test.leaning != "faster")
            if name in self._assumed:
                result = Comparison(name, "slower", self._at_hand(name))
            elif name in undecided and result.doubt == "noise" and not self._main:
                doubt: Cause = "unproven" if self._put_aside else "noise"
                result = Comparison(name, "unclear", self._at_hand(name), doubt)
            results[name] = result
        return results


def compare(
    evidence: Evidence, pair: Pair, benchmarks: Sequence[str], purpose: str, **options: Any
) -> Search[dict[str, Comparison]]:
    """A `Comparing`, from its start to its results."""
    comparing = Comparing(evidence, pair, benchmarks, purpose, **options)
    yield from comparing.run()
    return comparing.results()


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
    batch, by_means = evidence.settings.batch, benchmark in evidence.intermittent
    odds, most = -math.inf, _MOST_SCREENING_MEANS if by_means else _MOST_SCREENING
    for _ in range(math.ceil(most / batch) + 1):
        if evidence.same_code(*pair) or not all(evidence.usable(point, benchmark) for point in pair):
            return False
        fast, slow = _by_process(evidence, pair, benchmark)
        if fast and slow:
            odds = (odds_of_means if by_means else step_odds)(fast, slow, smallest or evidence.settings.smallest)
            if not _SCREEN_ODDS[0] < odds < _SCREEN_ODDS[1]:
                break
        if until is not None and evidence.processes >= until:
            return False
        scarcer = int(len(slow) < len(fast))
        points = [pair[(scarcer + i) % 2] for i in range(batch)]
        yield from evidence.probe(points, benchmark, purpose, Outlook(ratio=evidence.ratio(pair, benchmark)))
    return odds > 0


def second_look(evidence: Evidence, pair: Pair, benchmark: str, purpose: str) -> Search[bool]:
    """`screen` after more samples of both points. A screen often ends on two or three, which may all have been slow."""
    for _ in range(_SECOND_LOOK_MEANS if benchmark in evidence.intermittent else _SECOND_LOOK):
        yield from evidence.probe(pair, benchmark, purpose)
    return (yield from screen(evidence, pair, benchmark, purpose))
