"""Narrowing a span that shows a step down to a suspect, through ever finer lines: releases, commits, a merged branch.

Within a line, `by_posterior_median` finds one step, and `by_steepest_stretch` the largest in a creep over many changes.
Both return the positions of two points, which are neighbours unless those between them cannot be measured. Where five
in a row fail with one type of error, those between are taken to fail too, and the search halves its way to the edges.

A step is followed into whichever merged branch shows it, from that branch's fork on. The merge itself is blamed if each
branch is proven to lack the step, and it looks slower than each parent. If a branch's commits explain only a part, the
merge is blamed for the rest, provided that its other parents show no step since the fork.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

import numpy as np

from bisect_perf.model import Change, Line, Outlook, Pair, Point, stretch
from bisect_perf.search.compare import compare, screen, second_look
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Span, Suspect, fast_first
from bisect_perf.search.requests import Refine, Search
from bisect_perf.stats.intermittent import has_two_modes
from bisect_perf.stats.noise import PLAIN_TO_SEE, Array, split_support, step_odds

_ATTEMPTS = 3  # Each failed suspect raises the proof that the next needs, so a span soon comes back as a range.
_ENDS_TRIED = 4  # The strides inward double, so this passes up to 7 broken points at each end of a line.
_SURE = 0.99  # A wrong suspect costs a whole confirmation, so a few more probes are cheaper.
_SAME_PROGRAM = 1e-4  # What is left to changes that keep the program. It is not zero, so that timings can overrule.
_MOST_FAILURES = 24  # Each may be a failed build, so after this many the range is given as it is.
_A_BROKEN_STRETCH = 5  # Where this many points in a row fail alike, those between them are taken to fail too.
_ENOUGH_SAMPLES = 3  # The ends of a steep stretch need this many, or one stray value could make it the steepest.
_MOST_HALVINGS = 60  # A guard against noise that keeps moving the steepest stretch.
_PROBES_FOR_A_HALVING, _PROCESSES_TO_CONFIRM = 2, 12  # Both are typical, and only tell a person how long to wait.
_MOST_FOR_A_CREEP = 60  # It only earns a range a note, so each half gets a quarter of a test's processes.


@dataclass
class _Frame:
    """The search within one line. `found` holds the positions of `suspect` in `span`."""

    span: Span
    prior: Array
    attempts: int = _ATTEMPTS
    found: tuple[int, int] = (0, 0)
    suspect: Suspect | None = None
    whole: Suspect | None = None
    """All of `span`, if that was confirmed before the search within it."""
    is_refined: bool = False
    """Whether the finer line inside `suspect` has been asked for."""
    in_doubt: bool = False
    """A suspect in it has failed, and only a quick look ever showed that it holds a step."""
    beside: list[Span] = field(default_factory=list)
    """If `span` is a merged branch, the rest of its merge: other branches, and the combination."""


def is_small(evidence: Evidence, pair: Pair, benchmark: str, sign: int) -> bool:
    """Is it less than two of the smallest steps of interest? Then it takes many processes to tell from none."""
    return sign * (evidence.rise(*pair, benchmark) or 0.0) < 2 * evidence.settings.smallest


class Narrowing:
    """Offers suspects for one step, finest first. Each must be accepted or rejected before the next is asked for.

    It keeps a stack of frames, each of which searches the finer line inside the suspect of the one below. When a frame
    has nothing left to offer, that coarser suspect is offered itself. A large step between two releases is offered
    before its commits too, since those may be slow to build or broken. So is a small step over many releases, which
    takes long to locate and may be spread over several. If either is confirmed, `hold` goes on into it.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._likely_range: Span | None = None  # Where the step is thought to be, in case time runs out.
        self._evidence = evidence
        self._benchmark, self._sign = "", 1
        self._stack: list[_Frame] = []
        self._creeping: set[str] = set()  # The benchmarks whose cost was seen to rise over many changes.

    def enter(self, span: Span, benchmark: str, sign: int, beside: Sequence[Span] = ()) -> Search[None]:
        self._benchmark, self._sign = benchmark, sign
        self._likely_range = span
        prior = yield from trace_prior(self._evidence, span.points[::sign], span.weights[::sign], benchmark)
        self._stack.append(frame := _Frame(span, prior, beside=list(beside)))
        is_whole_range = span.last > 1 and span.pair == self._evidence.ends and self._is_between_releases(span)
        if is_whole_range and is_small(self._evidence, span.pair, benchmark, sign):
            frame.found, frame.suspect = (0, span.last), Suspect(span, benchmark, sign)

    def favoured_range(self, sign: int) -> Span | None:
        """The narrowest range so far whose ends' samples show the step, for a search that is stopped."""
        if not self._likely_range or sign != self._sign:
            return None
        for span in (self._likely_range, *(frame.span for frame in reversed(self._stack))):
            fast, slow = self._evidence.hints(fast_first(span.pair, sign), self._benchmark)
            if fast and slow and step_odds(fast, slow, self._evidence.settings.smallest) > 0:
                return span
        return None

    def abandon(self) -> None:
        self._stack, self._likely_range = [], None

    @property
    def is_under_way(self) -> bool:
        return bool(self._stack)

    @property
    def may_go_deeper(self) -> bool:
        """Whether the latest suspect was offered before the finer line inside it."""
        return not self._stack[-1].is_refined

    @property
    def confirmed(self) -> Suspect | None:
        """The narrowest suspect that is being held."""
        suspects = (suspect for frame in reversed(self._stack) for suspect in (frame.suspect, frame.whole))
        return next((suspect for suspect in suspects if suspect and suspect.changes), None)

    def hold(self, changes: Sequence[Change]) -> None:
        frame = self._stack[-1]
        assert frame.suspect
        frame.suspect = replace(frame.suspect, changes=tuple(changes))
        if frame.suspect.span is frame.span:
            frame.whole, frame.suspect = frame.suspect, None

    def _is_between_releases(self, span: Span) -> bool:
        versions = {point.revision and point.revision.version for point in span.pair}
        return None not in versions and len(versions) == 2 and (self._sign < 0) == self._evidence.settings.fixes

    def _comes_first(self, suspect: Suspect) -> bool:
        """Where the two sides' programs differ, traces find the commit sooner than a confirmation would end."""
        evidence, pair = self._evidence, suspect.span.pair
        if suspect.changes or not self._is_between_releases(suspect.span):
            return False
        if suspect.span is self._stack[-1].span:  # `enter` found it small.
            return True
        is_large = self._sign * (evidence.rise(*pair, self._benchmark) or 0.0) >= PLAIN_TO_SEE
        return is_large and not evidence.programs.differ(*pair, self._benchmark)

    def next_suspect(self) -> Search[Suspect | None]:
        benchmark, sign = self._benchmark, self._sign
        while self._stack:
            frame = self._stack[-1]
            if frame.suspect and (frame.is_refined or self._comes_first(frame.suspect)):
                return frame.suspect
            if frame.suspect:
                finer, beside, doubted = yield from self._refine(frame.suspect.span)
                frame.suspect, frame.is_refined = replace(frame.suspect, doubted_merge=doubted), True
                if finer:
                    yield from self.enter(finer, benchmark, sign, beside)
                continue
            # A few more samples of a span's ends cost far less than seeking a step that is not there.
            in_doubt, frame.in_doubt = frame.in_doubt, False
            if in_doubt and not (yield from self._still_shows_step(frame.span.pair)):
                self._stack.pop()
            elif frame.attempts and (found := (yield from self._locate(frame))):
                frame.found, frame.is_refined = found, False
                frame.suspect = Suspect(frame.span.part(*found), benchmark, sign)
            else:
                frame.found, frame.is_refined = (0, frame.span.last), True
                frame.suspect = frame.whole or Suspect(frame.span.part(*frame.found), benchmark, sign)
        self._likely_range = None
        return None

    def accept(self) -> list[Span]:
        """End the narrowing, and return the spans on either side of the suspect in each line."""
        frames = self._stack
        self.abandon()
        return [span for frame in reversed(frames) for span in (*frame.span.outside(*frame.found), *frame.beside)]

    def reject(self) -> None:
        """Prepare another attempt, after a failed confirmation."""
        frame, benchmark = self._stack[-1], self._benchmark
        if frame.found == (0, frame.span.last):
            self._stack.pop()
            return
        frame.suspect, frame.prior = None, np.array(frame.span.weights[:: self._sign])
        frame.attempts -= 1
        frame.in_doubt = len(self._stack) == 1 and frame.span.pair != self._evidence.ends
        if benchmark in self._creeping:
            return
        if self._turns_out_intermittent(frame):
            self._evidence.intermittent.add(benchmark)
            frame.attempts = _ATTEMPTS
        elif self._rises_on_both_sides(frame):
            self._creeping.add(benchmark)
            frame.attempts = _ATTEMPTS

    def start_over(self, keep: Collection[Point]) -> None:
        """A side of the suspect did other work. So may any point that was probed, so their samples are dropped."""
        evidence, benchmark = self._evidence, self._benchmark
        while self._stack and not all(evidence.usable(point, benchmark) for point in self._stack[-1].span.pair):
            self._stack.pop()
        if self._stack:
            frame = self._stack[-1]
            frame.suspect = None
            evidence.forget((point for point in frame.span.points[1:-1] if point not in keep), benchmark)

    def _turns_out_intermittent(self, frame: _Frame) -> bool:
        """The ends' few samples may have hidden a second mode, or both may have it. A confirmation has taken more."""
        evidence, benchmark = self._evidence, self._benchmark
        points = (*frame.span.pair, *frame.span.part(*frame.found).pair)
        two_modes = any(has_two_modes(evidence.singles(point, benchmark)) for point in points)
        return two_modes and benchmark not in evidence.intermittent

    def _rises_on_both_sides(self, frame: _Frame) -> bool:
        sides = [fast_first(side.pair, self._sign) for side in frame.span.outside(*frame.found)]
        rises = [self._evidence.rise(*side, self._benchmark, own_first=True) or 0.0 for side in sides]
        return len(rises) == 2 and min(rises) > self._evidence.settings.smallest

    def _locate(self, frame: _Frame) -> Search[tuple[int, int] | None]:
        """Both strategies seek a rise, so to find a reversal they are given the points backwards."""
        span, points = frame.span, frame.span.points[:: self._sign]

        def in_history_order(low: int, high: int) -> tuple[int, int]:
            return (low, high) if self._sign > 0 else (span.last - high, span.last - low)

        def narrowed(low: int, high: int) -> Outlook:
            self._likely_range = left = span.part(*in_history_order(low, high))
            rise = self._evidence.rise(*left.pair, self._benchmark)
            to_go = round(_PROBES_FOR_A_HALVING * math.log2(left.last or 1)) + _PROCESSES_TO_CONFIRM
            return Outlook(left.pair, left.last, None if rise is None else math.exp(rise), to_go)

        if self._benchmark in self._creeping:
            self._likely_range = span
            found = yield from by_steepest_stretch(self._evidence, points, self._benchmark)
        else:
            found = yield from by_posterior_median(self._evidence, points, frame.prior, self._benchmark, narrowed)
        return found and in_history_order(*found)

    def _refine(self, span: Span) -> Search[tuple[Span | None, list[Span], bool]]:
        """A finer span inside that shows the step too, those beside it, and whether `span` is a merge in doubt."""
        line: Line | None = yield Refine(*span.pair)
        if line is None:
            return None, [], False
        branches, cleared = span.branches(line), list[tuple[Span, Span]]()
        for finer in branches:
            for known, other in zip(span.pair, finer.pair, strict=True):
                self._evidence.share(known, other)
            if self._evidence.programs.differ(*span.pair, self._benchmark):
                yield from self._evidence.trace(
                    finer.pair, self._benchmark, "comparing the JAX programs of {} and {}".format(*finer.pair)
                )
            inner = yield from self._without_broken_ends(finer)
            if inner and (yield from self._shows_step(inner.pair)):
                return inner, span.beside(finer, branches) if line.merged else [], line.merged is not None
            cleared += [(finer, inner)] if inner and line.merged else []
        # A screen has cleared these branches, but blaming the merge in their place takes proof.
        for finer, inner in cleared:
            pair, name = fast_first(inner.pair, self._sign), self._benchmark
            found = yield from compare(self._evidence, pair, [name], f"checking {stretch(*inner.pair)}", main=name)
            verdict = found[name].verdict
            if verdict in ("slower", "unclear"):
                return (inner, span.beside(finer, branches), True) if verdict == "slower" else (None, [], True)
        searched = {finer.pair for finer, inner in cleared if inner.pair == finer.pair}
        for branch in branches if line.merged else ():
            # A merge is itself to blame only if it is also slower than each of its other parents.
            tip = branch.points[-1]
            if not (yield from self._shows_step((tip, span.points[-1]))):
                return None, [], True
            # The main line's own steps would make it so too, so a branch that does not all build must end up fast.
            if branch.pair not in searched and (yield from self._shows_step((self._evidence.ends[0], tip))):
                return None, [], True
        return None, [], False

    def _shows_step(self, pair: Pair) -> Search[bool]:
        return screen(self._evidence, fast_first(pair, self._sign), self._benchmark, f"checking {stretch(*pair)}")

    def _still_shows_step(self, pair: Pair) -> Search[bool]:
        return second_look(self._evidence, fast_first(pair, self._sign), self._benchmark, f"checking {stretch(*pair)}")

    def _without_broken_ends(self, span: Span) -> Search[Span | None]:
        evidence, benchmark, ends = self._evidence, self._benchmark, [0, span.last]
        for side, inward in ((0, 1), (1, -1)):
            for attempt in range(_ENDS_TRIED + 1):
                if ends[0] >= ends[1] or attempt == _ENDS_TRIED:
                    return None
                point = span.points[ends[side]]
                if not evidence.pooled_logs(point, benchmark) and evidence.usable(point, benchmark):
                    yield from evidence.probe([point], benchmark, f"checking {point}")
                if evidence.usable(point, benchmark):
                    break
                ends[side] += inward * 2**attempt
        return span.part(*ends)


def rises_twice(evidence: Evidence, suspect: Suspect) -> Search[bool]:
    """Is a point inside a range proven to lie between its ends? One step cannot do that, however noisy it is."""
    (fast, slow), benchmark = fast_first(suspect.span.pair, suspect.sign), suspect.benchmark

    def lesser_rise(point: Point) -> float:
        return min(evidence.rise(*half, benchmark, own_first=True) or 0.0 for half in ((fast, point), (point, slow)))

    inner = [point for point in suspect.span.points[1:-1] if evidence.usable(point, benchmark)]
    if inner and not any(evidence.logs(point, benchmark) for point in inner):
        yield from evidence.probe([inner[len(inner) // 2]], benchmark, f"looking inside {stretch(*suspect.span.pair)}")
    middle = max(inner, key=lesser_rise, default=None)
    if middle is None or (size := lesser_rise(middle)) < evidence.settings.smallest / 4:
        return False
    purpose, min_change = f"looking inside {stretch(*suspect.span.pair)}", math.expm1(size / 2)
    for half in ((fast, middle), (middle, slow)):
        found = yield from compare(
            evidence, half, [benchmark], purpose, main=benchmark, most=_MOST_FOR_A_CREEP, min_change=min_change
        )
        if found[benchmark].verdict != "slower":
            return False
    return True


def _posterior(evidence: Evidence, points: Sequence[Point], logs: dict[int, list[float]], weights: Array) -> Array:
    """The probability that the step is each change of the line, given the values at some positions."""
    measured = sorted(logs)
    support = split_support([logs[index] for index in measured], evidence.settings.smallest)
    support += [math.log(_SAME_PROGRAM) * evidence.same_code(points[a], points[b]) for a, b in pairwise(measured)]
    posterior: Array = weights * np.repeat(np.exp(support - support.max()), np.diff(measured))
    return posterior / float(posterior.sum())


def trace_prior(evidence: Evidence, points: Sequence[Point], weights: Sequence[float], benchmark: str) -> Search[Array]:
    """The weights, with less on each stretch from an end that keeps that end's program.

    A trace costs no compile and has no noise. Tracing stops at a third program, which must be timed.
    """
    programs, count, prior = evidence.programs, evidence.settings.batch, np.array(weights)
    low, high, below = 0, len(points) - 1, np.concatenate([[0.0], np.cumsum(weights)])
    tracing = programs.differ(points[low], points[high], benchmark)
    while tracing and high - low > 1:
        targets = np.linspace(below[low], below[high], count + 2)[1:-1]
        probes = sorted({low + 1 + int(np.abs(below[low + 1 : high] - target).argmin()) for target in targets})
        if len(probes) < count and high - low > 2:  # One change holds most of the weight, so enclose it.
            heaviest = low + int(prior[low:high].argmax())
            probes = sorted({*probes, heaviest, heaviest + 1} - {low, high})
        yield from evidence.trace(
            (points[i] for i in probes), benchmark, f"comparing the JAX programs of {high - low} candidates"
        )
        low = max([low, *(i for i in probes if programs.same(points[i], points[low], benchmark))])
        high = min([high, *(i for i in probes if i > low and programs.same(points[i], points[high], benchmark))])
        tracing = not any(low < i < high for i in probes)
    prior[:low] *= _SAME_PROGRAM
    prior[high:] *= _SAME_PROGRAM
    return prior


def _broken_stretches(errors: Mapping[int, str], measured: Collection[int]) -> list[slice]:
    """The positions from the first to the last of many points in a row that failed alike."""
    rows = ((error, [*row]) for error, row in groupby(sorted({*errors, *measured}), errors.get))
    return [slice(row[0], row[-1]) for error, row in rows if error and len(row) >= _A_BROKEN_STRETCH]


def _probe_for(
    target: float, below: Array, measured: Collection[int], failed: Collection[int], stops: list[int]
) -> int:
    """The point nearest to a quantile of the posterior, of the `stops` that may run.

    Beside a point that failed others tend to fail. So there the likeliest gap is halved, which finds the edges.
    """
    place = int(np.searchsorted(below, target))
    low, high = max(i for i in measured if i < place), min(i for i in measured if i >= place)
    walls = [low, *sorted(i for i in failed if low < i < high), high]
    gaps = [(a, b) for a, b in pairwise(walls) if any(a < i < b for i in stops)]
    if len(walls) > 2 and gaps:
        low, high = max(gaps, key=lambda gap: below[gap[1]] - below[gap[0]])
        stops, target = [i for i in stops if low < i < high], (below[low] + below[high]) / 2
    return stops[np.abs(below[stops] - target).argmin()]


def by_posterior_median(
    evidence: Evidence, points: Sequence[Point], prior: Array, benchmark: str, narrowed: Callable[[int, int], Outlook]
) -> Search[tuple[int, int]]:
    """Assume one step, and probe the median of the posterior over its position (Horstein, 1963), or its quantiles.

    `narrowed` hears of the smallest range with measured ends that holds the step with a chance of 99%, and says
    how that looks to a person who is waiting.
    """
    last, batch = len(points) - 1, evidence.settings.batch
    ends = points[0], points[-1]
    if lacking := [end for end, values in zip(ends, evidence.hints(ends, benchmark), strict=True) if not values]:
        yield from evidence.probe(lacking, benchmark, f"bisecting {last} candidates")
    logs = {index: values for index, point in enumerate(points) if (values := evidence.logs(point, benchmark))}
    # A guard against noise that never lets the posterior settle. Without noise, a halving takes a probe or two.
    rounds = math.ceil((60 + 12 * math.ceil(math.log2(len(points)))) / batch) + 8
    if benchmark in evidence.intermittent:  # Each probe is then many processes.
        rounds //= 3
    errors = {i: error for i in range(1, last) if (error := evidence.error(points[i], benchmark))}
    failed_before = len(errors)
    while True:
        logs[0], logs[last] = evidence.hints(ends, benchmark)
        usable = np.array([i not in errors for i in range(last + 1)])
        for broken in _broken_stretches(errors, logs):
            usable[broken] = False
        # below[i] is the probability that the step comes before point i.
        below = np.concatenate([[0.0], np.cumsum(_posterior(evidence, points, logs, prior))])
        seen = np.array(sorted(logs))
        outlook = narrowed(int(seen[below[seen] <= 0.005].max()), int(seen[below[seen] >= 0.995].min()))

        rounds -= 1
        giving_up = rounds < 0 or len(errors) - failed_before >= _MOST_FAILURES
        stops = seen if giving_up else np.flatnonzero(usable)
        best = int(np.diff(below[stops]).argmax())
        low, high = int(stops[best]), int(stops[best + 1])
        if giving_up or below[high] - below[low] >= _SURE:
            probes = [index for index in (low, high) if index not in logs]
            # Points with different programs need no run of their own, if others with those programs were timed.
            pair = points[low], points[high]
            if not probes or (evidence.programs.differ(*pair, benchmark) and all(evidence.hints(pair, benchmark))):
                return low, high
        else:
            inner = stops[1:-1].tolist()
            probes = [_probe_for((n + 1) / (batch + 1), below, logs, errors, inner) for n in range(batch)]
            # A point is judged against the ends, so more values of it are of little use while an end has fewer.
            scarcer = min((0, last), key=lambda end: len(logs[end]))
            if len(logs.get(probes[-1], ())) >= max(2, len(logs[scarcer])) and evidence.usable(
                points[scarcer], benchmark
            ):
                probes[-1] = scarcer

        trying = tuple(points[index] for index in probes)
        yield from evidence.probe(trying, benchmark, f"bisecting {last} candidates", replace(outlook, trying=trying))
        # What is learnt of several workers' speeds changes the older values too.
        for index in {*probes, *(logs if evidence.settings.width > 1 else ())}:
            if values := evidence.logs(points[index], benchmark):
                logs[index] = values
            if 0 < index < last and (error := evidence.error(points[index], benchmark)):
                errors[index] = error


def by_steepest_stretch(evidence: Evidence, points: Sequence[Point], benchmark: str) -> Search[tuple[int, int] | None]:
    """Halve the stretch that rises most, until it is one change. None once no stretch rises enough to hold a step."""
    last = len(points) - 1
    for _ in range(_MOST_HALVINGS):
        seen = [i for i, point in enumerate(points) if i in (0, last) or evidence.logs(point, benchmark)]
        rise, low, high = max(
            (evidence.rise(points[a], points[b], benchmark, own_first=True) or 0.0, a, b) for a, b in pairwise(seen)
        )
        if rise < evidence.settings.smallest:
            break
        usable = [i for i in range(low, high + 1) if evidence.usable(points[i], benchmark)]
        vague = [i for i in usable if i in (low, high) and len(evidence.logs(points[i], benchmark)) < _ENOUGH_SAMPLES]
        inner = [i for i in usable if low < i < high]
        if not vague and not inner:
            return low, high
        probes = [points[vague[0] if vague else inner[len(inner) // 2]]] * evidence.settings.batch
        yield from evidence.probe(probes, benchmark, f"bisecting {last} candidates")
    return None
