"""The gate: is HEAD slower than BASE? Nothing between them is searched."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from bisect_perf.commands.acceptance import reason_to_accept
from bisect_perf.commands.operands import open_package, outdated, revisions_of
from bisect_perf.errors import InputError
from bisect_perf.history.git import DEEPEN
from bisect_perf.history.package import Package
from bisect_perf.history.worktree import WORKTREE
from bisect_perf.measure.locks import Locks
from bisect_perf.model import Change, Point, Revision, moved_pins
from bisect_perf.options import Options
from bisect_perf.pipeline.passes import answer
from bisect_perf.pipeline.question import Question
from bisect_perf.pipeline.setup import open_measuring, open_toolchain
from bisect_perf.report import notes
from bisect_perf.report.model import Culprit, Facts, Report
from bisect_perf.report.notes import Note
from bisect_perf.report.phrases import times
from bisect_perf.report.progress import Progress
from bisect_perf.search.findings import Step
from bisect_perf.system.text import some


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


def _other_causes(
    package: Package, base: str, head: str, revisions: Sequence[Revision], locks: Locks
) -> Iterator[Note]:
    """Whatever differs between the two sides besides HEAD's own changes."""
    old, new = (revision.commit for revision in revisions)
    if base != WORKTREE and old and new and (lag := len(package.history().since(new, old))):
        yield notes.BehindBase(head, base, lag)
    if old and new and package.history().is_cut_off(old, new):
        yield notes.CommitsMissing(base, head, DEEPEN)
    if moved := moved_pins(*locks.ends):
        yield notes.PinsMovedToo(moved)


def _question(operands: Sequence[str], options: Options, progress: Progress, stack: ExitStack) -> Question:
    package, base, head = operands
    for pattern in options.accept:
        try:
            re.compile(pattern)
        except re.error as error:
            raise InputError(f"--accept {pattern} is not a regular expression: {error}.", r"Write ( as \(.") from None
    tools = open_toolchain(options)
    subject = open_package(tools, package, options.repo, head)
    revisions = stack.enter_context(revisions_of(tools, subject, [base, head]))
    if revisions[0] == revisions[1]:
        hint = f"Give two different ones; {WORKTREE} stands for uncommitted changes."
        raise InputError(f"{base} and {head} are the same revision.", hint)
    measuring = stack.enter_context(open_measuring(options, tools, subject.name, progress, ["compare", *operands]))

    def line() -> Locks:
        validator = measuring.validator(tools, subject.name, progress)
        locks = validator.as_installed(validator.held(revisions))
        ends = tuple(map(validator.proposer.with_own_siblings, locks.ends))
        locks = replace(locks, points=ends).noting(*outdated(subject, [base, head], revisions))
        locks = locks.noting(*validator.proposer.overruled(locks.ends, tools.builder.dependencies))
        return locks.noting(*_other_causes(subject, base, head, revisions, locks))

    def blame_all(step: Step) -> Culprit:
        name = head if head in (WORKTREE, str(revisions[1])) else f"{head} ({revisions[1]})"
        sizes = some([f"{times(change.ratio)} in {change.benchmark}" for change in step.changes], 3)
        progress.event("confirmed", f"{subject.name} {name} is {measuring.settings.sought}, {sizes}")
        return _culprit(subject, step.pair, step.changes, WORKTREE not in (base, head) and not options.releases_only)

    return Question(
        tools=tools,
        measuring=measuring,
        line=line,
        package=subject.name,
        revisions=revisions,
        blame_all=blame_all,
        accepts=partial(reason_to_accept, package=subject, revisions=revisions, options=options),
    )


def compare(
    package: str, base: str, head: str, options: Options | None = None, progress: Progress | None = None
) -> Report:
    """Compare two revisions. Either may be `WORKTREE`: the checkout as it is, with its uncommitted changes."""
    operands, options, progress = [package, base, head], options or Options(), progress or Progress()
    return answer("compare", operands, options, progress, partial(_question, operands, options, progress))
