"""Reducing a search's steps to patches. Nothing here may fail the search."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import TypeVar

from pydantic import TypeAdapter

from bisect_perf.environments.wheels import Wheels
from bisect_perf.errors import BuildError, MeasureError, OutOfTime
from bisect_perf.history.diffs.edits import Edit, Files, hunks_between
from bisect_perf.history.diffs.patch import carried, changed_lines, diff, patched, python_files
from bisect_perf.history.diffs.pieces import parse
from bisect_perf.history.package import Packages
from bisect_perf.measure.inspection.observation import Record, WindowCosts
from bisect_perf.measure.inspection.observer import Observer, Side, TooSlow
from bisect_perf.measure.inspection.sources import Suspects
from bisect_perf.measure.probing import Limits
from bisect_perf.measure.runner import Runner
from bisect_perf.measure.sampler import Sampler
from bisect_perf.model import Change, Point, Revision, as_pin, digest, of_pin, stretch
from bisect_perf.model.samples import has_value
from bisect_perf.reduce.layout import Layout, in_sources
from bisect_perf.reduce.names import Names
from bisect_perf.reduce.narrowing import Edits, Narrowing
from bisect_perf.reduce.sameness import Sameness, splits_a_function
from bisect_perf.reduce.weights import has_run, weights
from bisect_perf.report.model import Likeness, Reduction
from bisect_perf.report.phrases import count
from bisect_perf.search.compare import compare, screen
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Step
from bisect_perf.search.requests import Search, Settings
from bisect_perf.stats.thresholds import proof_to_confirm
from bisect_perf.system import interrupts
from bisect_perf.system.budget import Budget
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import cause_of, redact

T = TypeVar("T")
FORMAT = 2  # Format 1 may hold a ratio that was not measured on its patch, so its keys are never asked for.
_LEFT_OF_THE_LOSS, _LEFT_OF_THE_LOG = 0.2, 1 / 3  # A fix leaves no more than either. The second binds above 4×.
_NOISE = math.log(1.08)  # Less than this cannot be told from nothing in a few processes, so a fix may leave it.
_SHOWN_BY_FLOPS = 0.8  # Flops choose the trials if they grew by this share of the step, in logs.
_LEFT_OF_THE_FLOPS = 2 / 3  # In logs. Time follows flops only roughly, so the timing of the last set is the judge.
_MOST_FOR_A_TRIAL = 8  # A set that is still undecided then lies near the line, where either answer will do.
_TO_CONFIRM = 12  # The processes of a plain confirmation.
_FEWEST = 6  # The shortest search for a patch records and profiles both sides, and then tries and records one set.
_MOST_TO_CONFIRM = 80
_ATTEMPTS = 3
_RECORDS = 4  # The untimed processes that check the outputs of a patch, at most.
_SLACK_SECONDS = 2.0  # A busy machine can stall a quick process for this long.
_TRACING_FACTOR = 30  # Recording every call slows a process by less than this.
_NO_TIME = "No patch was found in the time set aside for that. Add --reduce to keep looking for one."
_NO_FIX = "No patch of its Python files gave the time back and still did the same work."
_HOLDS_CREDENTIAL = "The patch is withheld, because its text holds a credential."


@dataclass(frozen=True)
class Reduced:
    """What became of one step."""

    reduction: Reduction | None = None
    obstacle: str | None = None
    """Why there is no reduction, if a reader would expect one."""
    hurried: bool = False


@dataclass(frozen=True)
class _Base:
    """A revision that patches are applied to, with those of its Python files that they may touch."""

    point: Point
    files: Files

    @property
    def revision(self) -> Revision:
        assert self.point.revision
        return self.point.revision


@dataclass(frozen=True)
class StepReducer:
    runner: Runner
    sampler: Sampler
    settings: Settings
    wheels: Wheels
    packages: Packages
    cache: Cache
    bad: Point
    fresh: bool
    announce: Callable[[str], None]

    def reduce(self, step: Step, share: Budget) -> Reduced:
        """Seek a patch within `share`, and confirm the best. A cached result serves, unless it had much less time."""
        fast, slow = step.pair
        if not (slow.revision and fast.revision and fast.at(slow.revision) == slow):
            return Reduced()
        seconds = share.left
        identity = self.sampler.executor.machine, self.runner.workload.identity
        has_history = self.packages.get(slow.revision.package).is_open  # It decides what the patch applies to.
        key, form = digest(FORMAT, identity, step.pair, step.changes, self.bad, has_history), TypeAdapter(Reduced)
        with suppress(OSError, KeyError, TypeError, ValueError):
            known = None if self.fresh else self.cache.recall("reductions", key)
            if known and not (known["result"]["hurried"] and seconds > 2 * known["seconds"]):
                return form.validate_python(known["result"])
        try:
            result = _Reducing(self, step, share).run()
        except Exception as error:
            return Reduced(obstacle=f"It could not be reduced to a patch: {cause_of(error)}.")
        with suppress(OSError):
            self.cache.remember("reductions", key, {"format": FORMAT, "result": asdict(result), "seconds": seconds})
        return result


def _allowed(ratio: float) -> float:
    """The log of the ratio to the fast side that a fix may leave."""
    left = min(math.log1p(_LEFT_OF_THE_LOSS * (ratio - 1)), _LEFT_OF_THE_LOG * math.log(ratio))
    return max(left, min(_NOISE, _LEFT_OF_THE_LOG * math.log(ratio)))


def _flops(window: WindowCosts) -> float:
    """Of each of JAX's programs that ran, as often as it did."""
    return sum(program.costs.get("flops", 0.0) * runs.calls for program, runs in window.runs.items())


class _Reducing:
    """The reduction of one step."""

    def __init__(self, tools: StepReducer, step: Step, share: Budget) -> None:
        self._tools, self._step, self._share = tools, step, share
        # A run time is what people want back, and what flops follow. So it leads, if it has half of the step in logs.
        large = (change for change in step.changes if change.factor**2 >= step.largest.factor)
        self._change = max(large, key=lambda c: (tools.runner.workload.benchmark(c.benchmark).is_steady, c.factor))
        self._fast, slow = step.pair
        self._name = self._change.benchmark
        old, new = (tools.wheels.of(point.revision, point.python) for point in step.pair if point.revision)
        self._wheel, self._earlier = new, python_files(old, differing := old.differences(new))
        self._culprit = _Base(slow, python_files(new, differing))

        own = [s for s in tools.sampler.samples if s.point in step.pair and s.benchmark == self._name and has_value(s)]
        self._process_seconds = statistics.fmean([sample.seconds for sample in own] or [0.0])
        self._longest = [max((s.seconds for s in own if s.point == point), default=0.0) for point in step.pair]
        self._sampler, self._budget, self._patience = tools.sampler, tools.sampler.budget, math.inf
        self._settings = replace(tools.settings, slow_end=[sample for sample in own if sample.point == slow])
        self._evidence = Evidence(self._settings, step.pair)
        # Built-in benchmarks on a CPU hold no port, file or device, so two can be inspected side by side.
        self._at_once = 1 if tools.runner.workload.is_users or slow.device != "cpu" else 2
        self._tried: dict[Edits, bool] = {frozenset(): False}
        self._lines: dict[Edits, int] = {}  # The size of each patch that looks like a fix.
        self._hunks: list[Edit] = []
        self._records: dict[str, Record] = {}
        self._windows: dict[str, WindowCosts] = {}
        self._samenesses: dict[Point, Sameness] = {}
        self._narrowing: Narrowing | None = None
        self._flops: tuple[float, float] | None = None  # Of both sides, if they show the step.
        self._obstacle = ""  # Why a patch that looked like a fix could not be handed over.

    def _point(self, base: _Base, edits: Iterable[Edit]) -> Point | None:
        """The patched revision, or None if the edits leave a file that is not Python."""
        after = patched(base.files, edits)
        if any(lines and not parse(lines) and parse(base.files.get(file, ())) for file, lines in after.items()):
            return None
        revision = Revision(base.revision.package, commit=f"patch {digest(base.revision, after)}")
        contents = {file: None if lines is None else "".join(lines).encode() for file, lines in after.items()}
        wheels, python = self._tools.wheels, base.point.python
        wheels.adopt(revision, python, wheels.of(base.revision, python).edited(contents))
        return base.point.at(revision)

    def _observer(self, point: Point) -> Observer:
        side = Side(str(point), point, self._name, self._tools.runner)
        return Observer(side, Suspects(self._tools.runner.build(point).modules, reproducer=False))

    def _limits(self, seconds: float) -> Limits:
        self._sampler.budget.check()
        return replace(
            self._sampler.limits, seconds=min(seconds, self._sampler.budget.left, self._sampler.limits.seconds)
        )

    @interrupts.allowed()
    def _record(self, points: Sequence[Point]) -> list[Record]:
        usual = max(self._longest[1], min(self._patience, self._sampler.limits.seconds))
        first, *others = map(self._observer, points)
        records = first.record(self._limits(_TRACING_FACTOR * usual), others)
        if any(record.stopped_early for record in records) and self._limits(math.inf).seconds < usual:
            raise OutOfTime
        return records

    @interrupts.allowed()
    def _profile(self, points: Sequence[Point]) -> list[WindowCosts]:
        first, *others = map(self._observer, points)
        limits = self._limits(self._patience + self._longest[1])
        return first.profile(limits, others, memory=self._change.unit == "bytes")

    def _once(self, inspect: Callable[[Sequence[Point]], list[T]], known: dict[str, T], *points: Point) -> list[T]:
        """Inspect what has not been: a build often gives the very files of another."""
        codes = [self._tools.runner.build(point).code for point in points]
        new = [*{code: point for code, point in zip(codes, points, strict=True) if code not in known}.items()]
        for group in (dict(new[start : start + self._at_once]) for start in range(0, len(new), self._at_once)):
            known |= zip(group, inspect([*group.values()]), strict=True)
        return [known[code] for code in codes]

    def _sameness(self, base: Point) -> Sameness:
        if base not in self._samenesses:
            fast, slow = self._once(self._record, self._records, self._fast, base)
            self._samenesses[base] = Sameness(fast, slow, cache(lambda: self._record([base])[0]))
        return self._samenesses[base]

    def _likeness(self, point: Point, base: Point, edits: Edits) -> Likeness | None:
        try:
            (record,) = self._once(self._record, self._records, point)
            return self._sameness(base).of(record, splits_a_function(edits, self._hunks))
        except MeasureError:
            self._sampler.budget.check()  # If it was only cut short by the budget, that says nothing of the patch.
            return None

    def _looks_fast(self, point: Point) -> Search[bool]:
        """By XLA's count of flops where that follows the step, which takes one process. Otherwise by timing."""
        if self._flops:
            fast, slow = self._flops
            self._tools.announce(f"{self._purpose}: counting the flops of try {len(self._tried) - 1}")
            with suppress(MeasureError):
                (window,) = self._once(self._profile, self._windows, point)
                return 0 < _flops(window) <= fast * (slow / fast) ** _LEFT_OF_THE_FLOPS
            self._sampler.budget.check()
            return False
        allowed, evidence, pair = _allowed(self._change.ratio), self._evidence, (self._fast, point)
        until = evidence.processes + _MOST_FOR_A_TRIAL
        yield from evidence.probe([point], self._name, self._purpose)  # Many sets fail or are plainly slow.
        yield from screen(evidence, pair, self._name, self._purpose, 2 * allowed, until)
        rise = evidence.rise(*pair, self._name) if evidence.usable(point, self._name) else None
        return rise is not None and rise <= allowed

    def _fixes_it(self, edits: Edits) -> Search[bool]:
        if edits not in self._tried:
            likeness = None
            may_do = self._sameness(self._culprit.point).can_vouch or not splits_a_function(edits, self._hunks)
            if may_do and (point := self._point(self._culprit, edits)) and (yield from self._looks_fast(point)):
                likeness = self._likeness(point, self._culprit.point, edits)
            self._tried[edits] = likeness is not None
            if likeness:
                self._propose(edits)
        return self._tried[edits]

    def _propose(self, edits: Edits) -> None:
        self._lines[edits] = changed_lines(diff(self._culprit.files, patched(self._culprit.files, edits)))

    @property
    def _purpose(self) -> str:
        best = f", now {count(min(self._lines.values()), 'line')}" if self._lines else ""
        return f"seeking a patch for {stretch(*self._step.pair)}{best}"

    def _at_bad(self, edits: Edits) -> tuple[_Base, dict[Edit, Edit]] | None:
        """The edits carried over to the package as BAD has it, where that is other code and they fit."""
        bad, package = self._tools.bad, self._culprit.revision.package
        if (pin := dict(bad.pins).get(package)) and not (bad.revision and bad.revision.package == package):
            held = {bad.revision.package: as_pin(bad.revision)} if bad.revision else {}
            bad = bad.repinned({package: None, **held}).at(of_pin(package, pin))
        if not bad.revision or bad.revision.package != package or bad == self._culprit.point:
            return None
        wheel, touched = self._tools.wheels.of(bad.revision, bad.python), {edit.file for edit in edits}
        arrivals = python_files(wheel, wheel.files.keys() - self._wheel.files if touched - wheel.files.keys() else ())
        files = python_files(wheel, touched) | arrivals
        moved = carried(edits, self._culprit.files, files, arrivals)
        return (_Base(bad, files), dict(zip(edits, moved, strict=True))) if moved else None

    def _confirmed(self, patch: Point, base: Point, failures: int) -> Search[Change | None]:
        """The patched revision's cost over the revision's own, on samples that had no part in choosing the patch."""
        evidence, purpose = Evidence(self._settings, (patch, base)), f"checking the patch on {base}"
        least = min(self._settings.min_change, (self._change.ratio - 1) / 2)
        options = {"proof": proof_to_confirm(failures), "most": _MOST_TO_CONFIRM, "min_change": least}
        found = yield from compare(evidence, (patch, base), [self._name], purpose, main=self._name, **options)
        change = found[self._name].change
        return change.inverted() if change and found[self._name].verdict == "slower" else None

    def _targets(self, edits: Edits) -> Iterator[tuple[_Base, Mapping[Edit, Edit]]]:
        """Where a patch may be confirmed, with each edit as it is there: at BAD if it helps there, and the culprit."""
        if self._tried.get(edits) and (at_bad := self._at_bad(edits)):
            base, moved = at_bad
            if point := self._point(base, moved.values()):
                pair, purpose = (point, base.point), f"trying the patch on {base.point}"
                if self._sampler.serve(
                    screen(Evidence(self._settings, pair), pair, self._name, purpose, until=_TO_CONFIRM)
                ):
                    yield at_bad
        yield self._culprit, {edit: edit for edit in edits}

    @interrupts.allowed()
    def _built(self, unpatched: Point, text: str, files: Iterable[str]) -> Point | None:
        """The point that a user gets by applying the text and building."""
        assert unpatched.revision
        self._sampler.budget.check()
        wheels, python = self._tools.wheels, unpatched.python
        revision = Revision(unpatched.revision.package, commit=f"patch {digest(unpatched.revision, text)}")
        try:
            self._tools.runner.build(unpatched)
            wheels.adopt(revision, python, wheels.with_patch(unpatched.revision, python, text, [*files]))
            self._tools.runner.build(unpatched.at(revision))
        except BuildError as error:
            self._obstacle = f"A patch was found, and could not be applied and built: {cause_of(error)}."
            return None
        return unpatched.at(revision)

    def _measured(self, base: _Base, edits: Mapping[Edit, Edit], failures: int) -> Reduction | None:
        """Write the patch, and then apply, build, check and time that very text."""
        names = self._tools.wheels.of(base.revision, base.point.python).files
        layout = Layout(self._tools.packages.get(base.revision.package), base.revision, names)
        touched = {edit.file for edit in edits.values()}
        sources = layout.sources({file: base.files[file] for file in touched & base.files.keys()})
        placed = {edit: [*in_sources(there, base.files, sources)] for edit, there in edits.items()}
        after = patched(sources, (edit for group in placed.values() for edit in group))
        text, unpatched = diff(sources, after, layout.path_of), base.point.at(layout.revision)
        if redact(text) != text:
            self._obstacle = _HOLDS_CREDENTIAL
            return None
        kept = frozenset(edit for edit in edits if placed[edit])
        point = self._built(unpatched, text, after) if text else None
        if not point or not (likeness := self._likeness(point, unpatched, frozenset(edits))):
            return None
        change = self._sampler.serve(self._confirmed(point, unpatched, failures))
        # At BAD, later slowdowns may dwarf what the patch gives back.
        if not change or (base is self._culprit and change.ratio > self._change.ratio**-0.5):
            return None
        return Reduction(
            patch=text,
            changes=sum(not kept.isdisjoint([hunk, *hunk.descendants()]) for hunk in self._hunks),
            of=len(self._hunks),
            ratio=change.ratio,
            interval=change.interval,
            applies_to=base.revision.commit or str(base.revision.version),
            lines=changed_lines(text),
            benchmark=self._name,
            outputs=likeness,
        )

    def _confirm_best(self, attempt: int) -> Reduction | None:
        """The smallest set that looked like a fix. If it does not hold up, it counts as none from now on."""
        best = min(self._lines, key=self._lines.__getitem__)
        for number, (base, edits) in enumerate(self._targets(best)):
            if reduction := self._measured(base, edits, 2 * attempt + number):
                return reduction
        self._tried[best] = False
        del self._lines[best]
        return None

    def _survey(self) -> Narrowing:
        slow, memory, started = self._culprit.point, self._change.unit == "bytes", self._budget.clock()
        self._once(self._record, self._records, *self._step.pair[: self._at_once])
        # Deleting a statement often makes a loop endless. A trial that has used half of the loss is no fix anyway.
        quick, loss = max(self._budget.clock() - started, self._longest[0]), max(self._longest[1] - self._longest[0], 0)
        self._patience = 2 * quick + loss / 2 + _SLACK_SECONDS
        sameness = self._sameness(slow)
        ran = {hunk for hunk in self._hunks if has_run(hunk, sameness.slow.functions, sameness.fast.functions)}
        shares: dict[Edit, float] = {}
        if len(ran) > 1 or any(hunk.parts for hunk in ran):
            observer = self._observer(slow)
            with suppress(TooSlow):
                window, *_ = self._once(self._profile, self._windows, *(slow, self._fast)[: self._at_once])
                shares = weights(self._hunks, window, lambda frame: observer.sources.function(frame).name, memory)
                fast = 0.0
                if _flops(window) and not memory:
                    fast = _flops(*self._once(self._profile, self._windows, self._fast))
                if fast and _flops(window) >= fast * self._change.ratio**_SHOWN_BY_FLOPS:
                    self._flops = (fast, _flops(window))
        ran |= {hunk for hunk in self._hunks if any(edit in shares for edit in (hunk, *hunk.descendants()))}
        return Narrowing(self._hunks, ran, shares, Names(self._hunks, self._culprit.files), self._fixes_it)

    def _narrow(self) -> bool:
        """Try sets of edits, the whole culprit first, while time is left to confirm one. Say whether that ended."""
        budget = self._share.within(self._budget.left - (_TO_CONFIRM + _RECORDS) * self._process_seconds)
        self._sampler = self._sampler.within(budget)
        try:
            self._narrowing = self._narrowing or self._survey()
            self._sampler = self._sampler.within(budget, self._patience)
            if self._flops and (whole := frozenset(self._hunks)) not in self._tried:  # Its flops are the fast side's.
                self._tried[whole] = True
                self._propose(whole)
            self._sampler.serve(self._fixes_it(frozenset(self._hunks)))
            self._sampler.serve(self._narrowing.run())
        except (OutOfTime, TooSlow):
            return False
        return True

    def run(self) -> Reduced:
        if (self._earlier or self._culprit.files) and self._share.left < _FEWEST * self._process_seconds:
            return Reduced(None, _NO_TIME, hurried=True)
        self._hunks = hunks_between(self._earlier, self._culprit.files)
        if not self._hunks:
            return Reduced()
        self._tools.announce(self._purpose)
        complete = True
        try:
            for attempt in range(_ATTEMPTS):
                complete = complete and self._narrow()
                if not self._lines:
                    break
                self._sampler = self._sampler.within(self._budget)
                if reduction := self._confirm_best(attempt):
                    return Reduced(replace(reduction, complete=complete), hurried=not complete)
        except OutOfTime:
            complete = False
        return Reduced(None, self._obstacle or (_NO_FIX if complete else _NO_TIME), hurried=not complete)
