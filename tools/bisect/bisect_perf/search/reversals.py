"""Looking for the change that took a step back, among those that edited its lines.

That only steers. The reversal that it points to is located and confirmed like any step, and `Findings.cancelled` does
the rest. A speed-up is held against the steps whose lines it edits, or else against all before it that were not shown
to be guilty. It cancels them all if it is as large as they are together, and otherwise the only one of its own size.
Where that leaves a choice, all stay culprits.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from bisect_perf.model import Line, Pair, stretch
from bisect_perf.search.compare import compare, screen, second_look
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Findings, Span, Step, fast_first
from bisect_perf.search.requests import Refine, Search, Undoing
from bisect_perf.stats.noise import BEYOND_A_BURST, PLAIN_TO_SEE

_A_REVERT = 0.5  # A change that undoes this share of the edits is tried even if a later one has put them back.
_DEPTH = 0.6  # Of a step, in logs, a reversal must take back this share. A revert takes all, and noise seldom half.
_MOST_WEIGHING = 24  # The probes that may go to learning how much of a rise a reversal leaves.


def _are_commits(pair: Pair) -> bool:
    return all(point.revision and point.revision.commit for point in pair)


@dataclass(frozen=True)
class Reversal:
    """`span` seems to hold a reversal. Together with `rest`, it makes up `within`."""

    within: Span
    span: Span
    rest: Sequence[Span]
    benchmark: str


class Reversals:
    def __init__(self, evidence: Evidence, findings: Findings) -> None:
        self._evidence, self._findings = evidence, findings
        self._checked: set[tuple[Pair, str]] = set()
        self._tried: set[Pair] = set()

    def find(self, spans: Sequence[Span]) -> Search[Reversal | None]:
        """The next sign, among the spans that are left, that a rise which still stands was taken back."""
        findings = self._findings
        for step in findings.in_order():
            # The cheapest of its benchmarks will do, since a revert takes the step back in all of them.
            benchmark = next(name for name in findings.changed if name in step.benchmarks)
            if (step.pair, benchmark) in self._checked or not findings.is_rise(step, benchmark):
                continue
            if step.pair not in findings.cancelled(benchmark):
                later = [span for span in spans if span.place > findings.places[step.pair] and not span.unless]
                later = [span for span in later if span.pair not in findings.steps]
                if reversal := (yield from self._by_edits(step, benchmark, later)):
                    return reversal
                self._checked.add((step.pair, benchmark))
        return None

    def _by_edits(self, step: Step, benchmark: str, spans: Sequence[Span]) -> Search[Reversal | None]:
        evidence, edits = self._evidence, []
        is_guilty = any((step.pair, name) in self._findings.guilty for name in step.benchmarks)
        for within in spans:
            # Where the undo gave time back, or the program stays, only a revert that was itself reverted is to fear.
            # A range accuses no one change, and has so many lines that most later commits edit a few.
            is_settled = is_guilty or len(step.points) > 2 or evidence.programs.same(*within.pair, benchmark)
            least = _A_REVERT if is_settled else 0.0
            edits += [(within, *edit) for edit in (yield from self._edits(step, within, least))]
        edits.sort(key=lambda edit: -edit[1])  # A revert undoes more of the step than any other change does.
        for within, share, position, span, rest in edits:
            if evidence.programs.of(within.points[0], benchmark):  # A trace costs less than a timing.
                yield from evidence.trace(span.pair, benchmark, f"comparing the JAX programs of {stretch(*span.pair)}")
                if evidence.programs.same(*span.pair, benchmark):
                    continue
            # If the change itself cannot be measured, the nearest points around it that can must do.
            for attempt, beside in ((span, rest), self._widened(within, position, benchmark)):
                if (yield from self._shows_reversal(step, benchmark, attempt, expected=share >= _A_REVERT)):
                    return Reversal(within, attempt, beside, benchmark)
                if all(evidence.usable(point, benchmark) for point in span.pair):
                    break
        return None

    def _edits(self, step: Step, span: Span, least: float) -> Search[list[tuple[float, int, Span, list[Span]]]]:
        """The very commits that edit the step's lines, since a release or merge may slow down again.

        Each comes with the share that it undoes, its position in `span`, and all that lies around it. Git does not know
        the lines of a step between releases, so for that a release, or a stretch of commits, is taken whole.
        """
        by_git = _are_commits(step.pair)
        is_whole = _are_commits(span.pair) and not by_git
        shares: Mapping[int, float] = yield Undoing(step.pair, span.pair if is_whole else span.points)
        if is_whole:
            return [(share, 0, span, []) for share in shares.values() if share >= least]
        found = []
        for position in (position for position, share in shares.items() if share >= least):
            change, rest = span.part(position, position + 1), span.outside(position, position + 1)
            line: Line | None = (yield Refine(*change.pair)) if by_git else None
            branches, finer = change.branches(line) if line else [], []
            for branch in (branch for branch in branches if branch.last):
                beside = change.beside(branch, branches) if line and line.merged else []
                for share, _, inner, around in (yield from self._edits(step, branch, least)):
                    finer.append((share, position, inner, [*around, *rest, *beside]))
            found += finer or [(shares[position], position, change, rest)]
        return found

    def _widened(self, span: Span, position: int, benchmark: str) -> tuple[Span, list[Span]]:
        measured = [0, *(i for i in range(1, span.last) if self._evidence.logs(span.points[i], benchmark)), span.last]
        low, high = max(i for i in measured if i <= position), min(i for i in measured if i > position)
        return span.part(low, high), span.outside(low, high)

    def _shows_reversal(self, step: Step, benchmark: str, span: Span, expected: bool) -> Search[bool]:
        """Each span is offered once, so that a reversal which cannot be confirmed does not hold the search up.

        Where git makes a reversal `expected`, or noise could hide it, two slow processes are too few to dismiss it.
        """
        if span.pair in self._tried:
            return False
        evidence, sign, purpose = self._evidence, self._findings.sign, f"checking {stretch(*span.pair)}"
        rise, pair = sign * (evidence.rise(*step.pair, benchmark) or 0.0), fast_first(span.pair, -sign)
        depth = min(max(_DEPTH * rise, evidence.settings.smallest), PLAIN_TO_SEE)
        shown = yield from screen(evidence, pair, benchmark, purpose, depth)
        if not shown and (expected or rise < BEYOND_A_BURST):
            shown = yield from second_look(evidence, pair, benchmark, purpose)
        # A screen misses a small reversal too often to blame anyone by.
        if not shown and expected and rise < PLAIN_TO_SEE:
            found = yield from compare(evidence, pair, [benchmark], purpose, main=benchmark)
            shown = found[benchmark].verdict == "slower"
        if shown:
            self._tried.add(span.pair)
        return shown


def weigh_reversals(evidence: Evidence, findings: Findings) -> Search[None]:
    """For each rise and each reversal after it, learn whether it undoes the rise's edits, and how much it leaves."""
    smallest = evidence.settings.smallest
    for rise, reversal in combinations(findings.in_order(), 2):
        pairs = (rise.pair, reversal.pair)
        names = [name for name in findings.changed if name in rise.benchmarks & reversal.benchmarks]
        names = [name for name in names if findings.is_rise(rise, name) and not findings.is_rise(reversal, name)]
        if not names or pairs in findings.undoes:
            continue
        findings.undoes[pairs] = bool((yield Undoing(rise.pair, reversal.pair)))
        for name in names:
            for _ in range(_MOST_WEIGHING):
                left = findings.total(pairs, name)
                if not left or not left.quantile(0.001) < smallest < left.quantile(0.999):
                    break
                point = findings.terms(pairs, name)[left.least_certain]
                yield from evidence.probe([point], name, f"weighing {stretch(*reversal.pair)}")
