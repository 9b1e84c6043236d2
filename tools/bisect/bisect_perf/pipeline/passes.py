"""From a question to its report. Each pass does one thing, and queues whatever that makes worth doing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import ParamSpec, TypeVar

from bisect_perf.advice import constraints
from bisect_perf.advice.interactions import with_interacting_upgrades
from bisect_perf.advice.releases import Adviser, Tried, has_step, release_after_bad
from bisect_perf.errors import BuildError, OutOfTime, UnreachableError
from bisect_perf.explain.culprits import StepExplainer
from bisect_perf.lines.attribution import Attributor, with_failures
from bisect_perf.lines.undoing import Undoer
from bisect_perf.measure.locks import Locks
from bisect_perf.model import Change, Line, Pair, Point
from bisect_perf.options import Options
from bisect_perf.pipeline.conclusion import conclude, rough_change, unanswered
from bisect_perf.pipeline.events import ProgressReporter
from bisect_perf.pipeline.question import Known, Question
from bisect_perf.pipeline.queue import WorkQueue
from bisect_perf.pipeline.setup import refiner_of, waiting_in_time
from bisect_perf.pipeline.verdict import ruled_out
from bisect_perf.reduce.reducer import StepReducer
from bisect_perf.report import notes
from bisect_perf.report.model import Culprit, Interrupted, Report
from bisect_perf.report.progress import Progress
from bisect_perf.search.findings import Answer, Step, fast_first
from bisect_perf.search.gate import gate
from bisect_perf.search.requests import Replies, Settings
from bisect_perf.search.steps import find_steps
from bisect_perf.system import interrupts
from bisect_perf.system.budget import Budget
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import while_waiting

P = ParamSpec("P")
T = TypeVar("T")


def answer(
    command: str, operands: Sequence[str], options: Options, progress: Progress, ask: Callable[[ExitStack], Question]
) -> Report:
    """`operands` end with GOOD and BAD. `ask` reads them, and puts whatever it opens on the stack.

    An interrupt gives a report too. A program that calls us must still see it, so the report is in the exception.
    """
    with interrupts.held(), ExitStack() as stack:
        stack.enter_context(Cache(options.cache_dir).in_use())
        stack.enter_context(waiting_in_time(options, progress))
        try:
            with interrupts.allowed():
                question = ask(stack)
        except OutOfTime:
            return replace(
                unanswered(command, operands, options, progress), notes=(notes.BudgetRanOut(options.budget),)
            )
        except KeyboardInterrupt:
            raise Interrupted(unanswered(command, operands, options, progress)) from None
        passes = Passes(question, options, progress)
        passes.run()
        stack.enter_context(while_waiting(progress.stage))  # The report is worth a wait beyond the budget.
        report = conclude(command, operands, options, progress, question, passes.known, passes.name)
        if interrupts.asked():
            raise Interrupted(report)
        return report


class Passes:
    def __init__(self, question: Question, options: Options, progress: Progress) -> None:
        self._question, self._options, self._progress = question, options, progress
        self._tools, self._measuring = tools, measuring = question.tools, question.measuring
        self._sampler, self._queue = measuring.sampler, WorkQueue(measuring.sampler.budget)
        self._refiner = refiner = refiner_of(options, tools, measuring.trial_runs, progress, self._suspicion)
        self._undoer = undoer = Undoer(tools.wheels, tools.packages, refiner.commits)
        reporter = ProgressReporter(tools.packages, refiner.refine, progress.event)
        slow_replies = (self._sampler.measure, self._in_time(reporter.refine), self._in_time(undoer.editing))
        self._replies = Replies(*slow_replies, reporter.hear, undoer.without)
        self._wider_line = question.wider_line
        self._explained: set[tuple[Pair, tuple[Change, ...]]] = set()
        self._later_releases: Tried = {}
        self._held_back: dict[Point, constraints.HeldBack] = {}
        self.known = Known()

    def _in_time(self, reply: Callable[P, T]) -> Callable[P, T]:
        """A reply that may clone or compare much is not begun after the budget's end, and can be interrupted."""

        @interrupts.allowed()
        def checked(*arguments: P.args, **named: P.kwargs) -> T:
            self._sampler.budget.check()
            return reply(*arguments, **named)

        return checked

    def run(self) -> None:
        self._queue.add("prepare", self._prepare)
        self._queue.run()
        known = self.known
        if stop := self._queue.cut_short.get("prepare"):
            interrupted = isinstance(stop, KeyboardInterrupt)
            known.answer = replace(known.answer, out_of_time=not interrupted, interrupted=interrupted)
        elif self._sampler.budget.ran_out:
            known.notes.append(notes.BudgetRanOut(self._options.budget))
        known.samples = tuple(sample for sample in self._sampler.samples if sample.point not in self._undoer.made_up)

    @interrupts.allowed()
    def _prepare(self, budget: Budget) -> None:
        """Find points on which both ends run, and keep the benchmarks that can be compared between them."""
        known, trial_runs = self.known, self._measuring.trial_runs
        known.locks = self._question.line()
        for end in known.locks.ends:
            trial_runs.give_up_failures(end)
        settings = self._measuring.settings
        known.selection, known.settings = trial_runs.prepare(known.locks.ends, settings, self._progress.stage)
        self._progress.titles = trial_runs.titles()
        self._start_search()

    @interrupts.allowed()
    def _widen(self, wider_line: Callable[[Locks], Locks], budget: Budget) -> None:
        """The line that was searched is innocent, so search a wider one, if there is any."""
        ends, self.known.locks = self.known.locks.ends, wider_line(self.known.locks)
        if self.known.locks.ends != ends:
            self._start_search()

    def _start_search(self) -> None:
        known, points = self.known, self.known.locks.points
        has_commits = len(points) > 2 and points[-1].revision and points[-1].revision.commit
        line = self._refiner.commits.weighted(points, points[-1]) if has_commits else Line(points)
        search = (gate if self._question.blame_all else find_steps)(line, known.selection.benchmarks, known.settings)
        self._queue.add_search(search, self._replies, self._learn)

    def _learn(self, answer: Answer, is_last: bool) -> None:
        """Take the search's answer so far. A culprit gets its pin at once, and its why and advice are queued."""
        known, is_complete = self.known, not (answer.out_of_time or answer.interrupted)
        if not is_last and answer.steps == known.answer.steps:
            return
        if is_last and interrupts.asked():
            self._progress.stage("writing the report; Ctrl-C again quits at once")
        known.answer, known.advice, known.held_back = answer, [], None
        known.culprits = {step: self.name(step, fetching=is_last) for step in answer.steps}
        if is_last and is_complete and self._wider_line and ruled_out(answer.ends, self._options.fixes):
            self._queue.add("prepare", partial(self._widen, self._wider_line))
            self._wider_line = None
        elif answer.steps and not self._question.blame_all:
            self._queue_follow_ups(sorted(answer.steps, key=lambda step: -step.largest.factor), is_last)
        elif answer.steps and self._options.explain and is_last:  # The gate says why it fails, and no more.
            self._queue.add("explain", partial(self._explain, answer.steps[0], go_on=False))

    def _queue_follow_ups(self, steps: Sequence[Step], is_last: bool) -> None:
        options, queue = self._options, self._queue
        if options.advice:
            interrupts.insisting(partial(self._recommend, Budget(deadline=0.0)))
            queue.add("advise", interrupts.allowed()(self._recommend))
        if not self._question.package and not options.fixes:
            queue.add("hold back", self._hold_back)
        for step in steps:
            if options.explain and (step.pair, step.changes) not in self._explained:
                self._explained.add((step.pair, step.changes))
                queue.add("explain", partial(self._explain, step))
            if is_last:
                queue.add("attribute", partial(self._attribute, step))
        if is_last and options.reduce is not False and not options.fixes:
            for step in reversed(self.known.answer.steps):  # The latest culprit's patch is the likeliest to fit BAD.
                queue.add("reduce", partial(self._reduce, step), lift_cap=bool(options.reduce))

    @property
    def _later_settings(self) -> Settings:
        """What follows a search is timed as that was, but between other points than those of the trial runs."""
        settings = self.known.settings.retiming(self.known.answer.retimed)
        return replace(settings, hints=(), slow_end=(), whole_run=(), co_measured={})

    def name(self, step: Step, fetching: bool = True) -> Culprit:
        """Say what a step is. No report can do without that, so after an interrupt it only fetches less."""
        question, tools, refiner = self._question, self._tools, self._refiner

        def named() -> Culprit:
            if question.blame_all:
                return question.blame_all(step)
            subject, may_fetch = question.package or question.application, fetching and not interrupts.asked()
            parts = (tools.index, tools.packages, tools.wheels, refiner.commits)
            culprit = Attributor(*parts, subject, may_fetch, tools.pythons, refiner.crossing.tied).attribute(step)
            culprit = with_failures(culprit, step, self.known.answer.skipped)
            if not (tag := release_after_bad(culprit, self.known.locks.points[-1], tools.packages)):
                return culprit
            self.known.unmeasured[step] = (str(culprit.first_bad_release), tag)
            return replace(culprit, first_bad_release=None)

        with while_waiting(self._progress.stage):
            return interrupts.insisting(named)

    def _explainer(self) -> StepExplainer:
        sampler, parts = self._sampler.within(self._sampler.budget), (self._tools.cache, self._options.fresh)
        return StepExplainer(self._measuring.runner, sampler, self._later_settings, *parts, self._progress.stage)

    def _suspicion(self, pair: Pair) -> dict[str, float]:
        """Which packages run in the benchmark that differs most between the ends, and where its time grew."""
        known, ends = self.known, self.known.locks.ends[:: -1 if self._options.fixes else 1]
        trials = [sample for end in ends for sample in self._measuring.trial_runs.at(end)]
        changes = [rough_change(name, ends, trials) for name in known.selection.benchmarks]
        most = max(filter(None, changes), key=lambda change: change.ratio, default=None)
        if not most or most.unit != "seconds" or self._options.cluster is not None:
            return {}
        fast, slow = fast_first(pair, -1 if self._options.fixes else 1)
        return self._explainer().suspicion((fast, slow), most.benchmark, self._sampler.budget)

    @interrupts.allowed()
    def _explain(self, step: Step, budget: Budget, go_on: bool = True) -> None:
        """Look inside both sides of a step. It never changes the verdict."""
        found = self._explainer().explain(step, budget)
        if found["summary"] or step.pair not in self.known.explanations:
            self.known.explanations[step.pair] = found
        if go_on and self.known.explanations[step.pair] is found:
            self._queue.add("try flags", partial(self._try_flags, step))
            self._queue.add("write a reproducer", partial(self._write_reproducer, step))

    @interrupts.allowed()
    def _try_flags(self, step: Step, budget: Budget) -> None:
        """Find an XLA flag that gives the time back, unless a narrower step has taken this one's place."""
        if step in self.known.answer.steps:
            self.known.explanations[step.pair] = self._explainer().with_flags(step, self.known.explanations[step.pair])

    @interrupts.allowed()
    def _write_reproducer(self, step: Step, budget: Budget) -> None:
        """For a step in jaxlib, write a script that shows it without the user's model."""
        if step in self.known.answer.steps:
            found = self.known.explanations[step.pair]
            self.known.explanations[step.pair] = self._explainer().with_reproducer(step, found, budget)

    @interrupts.allowed()
    def _hold_back(self, budget: Budget) -> None:
        """Find the lock that has everything upgraded but the guilty pins, and see that it is fast."""
        known, steps, ends = self.known, self.known.answer.steps, (self.known.locks.ends[0], self.known.locks.ends[-1])
        with self._unless_unreachable(), suppress(BuildError):
            if point := constraints.holding_back(steps, ends, self._refiner.upgrades.upgrade):
                if point not in self._held_back:
                    search = constraints.measure(point, steps, ends, self._later_settings)
                    self._held_back[point] = self._sampler.serve(search)
                known.held_back = self._held_back[point]

    @interrupts.allowed()
    def _attribute(self, step: Step, budget: Budget) -> None:
        """Measure what history cannot tell: if a release after BAD has the step, and if it needs a second upgrade."""
        known, sampler, settings = self.known, self._sampler, self._later_settings
        with self._unless_unreachable():
            if step in known.unmeasured and sampler.serve(has_step(known.unmeasured[step][1], step, settings)):
                known.culprits[step] = replace(known.culprits[step], first_bad_release=known.unmeasured.pop(step)[0])
            upgrades = self._refiner.upgrades
            known.culprits[step] = with_interacting_upgrades(known.culprits[step], step, upgrades, sampler, settings)

    def _recommend(self, budget: Budget) -> None:
        """Say what to pin and, as far as the budget goes, whether a later release is fast again."""
        known, tools, question = self.known, self._tools, self._question
        parts = (self._measuring.constraints, tools.packages, tools.proposer, tools.builder.dependencies)
        adviser = Adviser(self._sampler, self._later_settings, budget, *parts, question.installer, self._later_releases)
        with self._unless_unreachable():
            known.advice = adviser.advise(known.culprits, known.locks.points[-1], question.package)

    @interrupts.allowed()
    def _reduce(self, step: Step, budget: Budget) -> None:
        """Find the few lines of a culprit whose undoing gives the time back."""
        known, tools = self.known, self._tools
        parts = (tools.wheels, tools.packages, tools.cache, known.locks.points[-1], self._options.fresh)
        sampler, settings = self._sampler.within(self._sampler.budget), self._later_settings
        reducer = StepReducer(self._measuring.runner, sampler, settings, *parts, self._progress.stage)
        known.reductions[step] = reducer.reduce(step, budget)

    @contextmanager
    def _unless_unreachable(self) -> Iterator[None]:
        try:
            yield
        except UnreachableError as error:
            self.known.notes.append(notes.LaterReleasesUntried(str(error)))
