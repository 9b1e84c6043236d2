"""The gate: is HEAD slower than BASE? Nothing between them is searched."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bisect_perf.commands.conclusion import as_warnings, installed, late_input
from bisect_perf.commands.interruption import delivered, interruptible
from bisect_perf.commands.operands import open_package, outdated, revisions_of
from bisect_perf.commands.setup import holding_cache, open_measuring, open_toolchain
from bisect_perf.errors import InputError
from bisect_perf.history.git import DEEPEN
from bisect_perf.history.package import Package
from bisect_perf.history.worktree import WORKTREE
from bisect_perf.model import Change, Point, Revision, moved_pins
from bisect_perf.options import Options, command_line
from bisect_perf.pipeline.ends import compared, timing, tried_at, with_trial_runs
from bisect_perf.pipeline.validation import Cover
from bisect_perf.pipeline.verdict import decide, lone_run_notes, smaller_notes, timed_anew, witness_notes
from bisect_perf.report.model import Culprit, Facts, Report
from bisect_perf.report.phrases import count, times
from bisect_perf.report.progress import Progress
from bisect_perf.search.gate import GateResult, gate
from bisect_perf.search.requests import OutOfTime
from bisect_perf.system import interrupts
from bisect_perf.system.text import some
from bisect_perf.workloads.protocol import Selection


def _culprit(package: Package, points: Sequence[Point], changes: tuple[Change, ...], name_commits: bool) -> Culprit:
    """One commit is to blame only if it is all that differs."""
    base, head = (point.revision for point in points)
    assert base and head
    pins = moved_pins(*points)
    culprit = Culprit(
        kind="range",
        package=package.name,
        last_good_release=base.version,
        first_bad_release=head.version,
        pins=pins,
        changes=changes,
        facts=Facts(moved_with=tuple(pin.package for pin in pins)),
    )
    if not (name_commits and base.commit and head.commit):
        return culprit
    commit = package.history().commit(head.commit)
    if commit.parents == (base.commit,) and not culprit.pins:
        return replace(culprit, kind="commit", commit=commit.sha, subject=commit.subject)
    return replace(culprit, candidates=tuple(package.history().since(base.commit, head.commit)))


def _other_causes(package: Package, base: str, head: str, revisions: Sequence[Revision], cover: Cover) -> Iterator[str]:
    """A note for whatever differs between the two sides besides HEAD's own changes."""
    old, new = (revision.commit for revision in revisions)
    if base != WORKTREE and old and new and (lag := len(package.history().since(new, old))):
        yield f"{head} lacks {count(lag, 'commit')} of {base}, whose effects count too."
    if old and new and package.history().is_cut_off(old, new):
        yield f"Commits between {base} and {head} are missing from this report, though their effects count. {DEEPEN}"
    if cover.points and (moved := moved_pins(*cover.ends)):
        yield f"These moved too, and may be the cause of a change: {some([*map(str, moved)])}."


@holding_cache
def compare(
    package: str, base: str, head: str, options: Options | None = None, progress: Progress | None = None
) -> Report:
    """Compare two revisions. Either may be `WORKTREE`: the checkout as it is, with its uncommitted changes."""
    options, progress = options or Options(), progress or Progress()
    with interruptible("compare", [package, base, head], options, progress) as stack:
        with interrupts.allowed():
            tools = open_toolchain(options)
            subject = open_package(tools, package, options.repo, head)
            revisions = stack.enter_context(revisions_of(tools, subject, [base, head]))
            if revisions[0] == revisions[1]:
                hint = f"Give two different ones; {WORKTREE} stands for uncommitted changes."
                raise InputError(f"{base} and {head} are the same revision.", hint)
            measuring = stack.enter_context(
                open_measuring(options, tools, subject.name, progress, ["compare", package, base, head])
            )
            validator, sampler = measuring.validator(tools, subject.name, progress), measuring.sampler
        cover, selection = Cover(), Selection()
        try:
            with interrupts.allowed():
                cover = validator.as_installed(validator.cover(revisions))
                cover += Cover(gaps=outdated(subject, [base, head], revisions))
                selection, settings = validator.smoke_runs.prepare(cover.ends, measuring.settings, progress.stage)
            result = sampler.serve(gate(cover.points[0], cover.points[-1], selection.benchmarks, settings))
        except OutOfTime:
            result = GateResult(out_of_time=True)
        except KeyboardInterrupt:
            result = GateResult(interrupted=True)

        sought, samples = "faster" if options.fixes else "slower", tuple(sampler.samples)
        changes = tuple(end.change for end in result.ends if end.verdict == sought and end.change)
        culprits: tuple[Culprit, ...] = ()
        if changes:
            name = head if head in (WORKTREE, str(revisions[1])) else f"{head} ({revisions[1]})"
            sizes = some([f"{times(change.ratio)} in {change.benchmark}" for change in changes], 3)
            progress.news("confirmed", f"{subject.name} {name} is {sought}, {sizes}")
            name_commits = WORKTREE not in (base, head) and not options.releases_only
            culprits = (interrupts.insisting(lambda: _culprit(subject, cover.ends, changes, name_commits)),)
        gaps = (*cover.gaps, *selection.gaps, *late_input(options))
        verdict, doubts = decide(
            bool(changes), result.ends, options.fixes, gaps, result.out_of_time, result.interrupted
        )
        ends = compared(result.ends)
        if result.out_of_time or result.interrupted:
            ends = with_trial_runs(ends, selection.benchmarks, cover.ends or tried_at(revisions, samples), samples)
        asides = [
            *interrupts.insisting(lambda: list(_other_causes(subject, base, head, revisions, cover))),
            *lone_run_notes(result.ends),
            *witness_notes(result.ends, selection.witnesses, options.fixes),
            *smaller_notes(result.ends, options.fixes, options.min_change),
        ]
        report = Report(
            verdict=verdict,
            package=subject.name,
            good=base,
            bad=head,
            fixes=options.fixes,
            min_change=options.min_change,
            seed=options.seed,
            culprits=culprits,
            ends=ends,
            timing=timing([end.benchmark for end in ends], samples, timed_anew(result.ends)),
            warnings=as_warnings(measuring.workload.notes, cover.notes, selection.notes, asides, doubts),
            environments=installed(tools, cover.ends),
            devices=sampler.devices,
            command=command_line([package, base, head], options, "compare"),
            runs=sampler.runs,
            seconds=time.monotonic() - progress.started,
            samples=samples,
        )
        return delivered(report)
