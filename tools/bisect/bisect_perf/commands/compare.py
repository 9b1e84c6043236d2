"""The gate: is HEAD slower than BASE? Nothing between them is searched."""

import time
from dataclasses import replace

from bisect_perf.commands.command import command_line
from bisect_perf.commands.setup import Session, check, open_session
from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.errors import InputError
from bisect_perf.history.package import Package
from bisect_perf.history.worktree import WORKTREE, revisions_of
from bisect_perf.model import Change, Point, Revision, moved_pins
from bisect_perf.options import Options
from bisect_perf.pipeline.conclusion import OUT_OF_TIME, environments
from bisect_perf.pipeline.operands import open_package
from bisect_perf.pipeline.validation import LockValidator
from bisect_perf.report.model import Culprit, End, Report, Verdict
from bisect_perf.report.phrases import count, some
from bisect_perf.report.progress import Progress
from bisect_perf.search.gate import GateResult, gate
from bisect_perf.search.requests import OutOfTime
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import printable


def _culprit(package: Package, points: list[Point], changes: tuple[Change, ...], name_commits: bool) -> Culprit:
    """One commit is to blame only if it is all that differs."""
    base, head = (point.revision for point in points)
    assert base and head
    culprit = Culprit(
        kind="range",
        package=package.name,
        last_good_release=base.version,
        first_bad_release=head.version,
        pins=moved_pins(*points),
        changes=changes,
    )
    if not (name_commits and base.commit and head.commit):
        return culprit
    commit = package.history().commit(head.commit)
    if commit.parents == (base.commit,) and not culprit.pins:
        return replace(culprit, kind="commit", commit=commit.sha, subject=commit.subject)
    return replace(culprit, candidates=tuple(package.history().since(base.commit, head.commit)))


def _lag(package: Package, base: Revision, head: Revision) -> int:
    """How many commits BASE has that HEAD lacks."""
    return len(package.history().since(head.commit, base.commit)) if base.commit and head.commit else 0


def _rule(session: Session, prover: LockValidator, ends: list[Revision]) -> tuple[list[Point], GateResult]:
    try:
        covered = prover.cover(ends)
        points = [covered[0], covered[-1]]
        benchmarks = prover.trials.benchmarks(points)
    except OutOfTime:
        return [], GateResult(out_of_time=True)
    if moved := moved_pins(*points):
        session.warnings.append(f"These moved too, and may be the cause of a change: {some([*map(str, moved)])}.")
    return points, session.ask(gate(points[0], points[1], benchmarks, prover.trials.settings(benchmarks)))


def compare(
    package: str, base: str, head: str, options: Options | None = None, progress: Progress | None = None
) -> Report:
    """Compare two revisions. Either may be `WORKTREE`: the checkout as it is, with its uncommitted changes."""
    options, progress = options or Options(), progress or Progress()
    check(options)
    workshop = EnvironmentBuilder(Cache(options.cache_dir))
    subject = open_package(workshop, package, options.repo, head)
    with revisions_of(workshop, subject, [base, head]) as ends:
        if ends[0] == ends[1]:
            hint = f"Give two different ones; {WORKTREE} stands for uncommitted changes."
            raise InputError(f"{base} and {head} are the same revision.", hint)
        with open_session(options, workshop, subject.name, progress) as session:
            if base != WORKTREE and (lag := _lag(subject, *ends)):
                session.warnings.append(f"{head} lacks {count(lag, 'commit')} of {base}, whose effects count too.")
            prover = LockValidator(session, subject)
            points, ruling = _rule(session, prover, ends)

        sought = "faster" if options.fixes else "slower"
        changes = tuple(end.change for end in ruling.ends if end.verdict == sought and end.change)
        name_commits = WORKTREE not in (base, head) and not options.releases_only
        unclear = [end.benchmark for end in ruling.ends if end.verdict == "unclear"]
        if ruling.out_of_time:
            session.warnings.append(OUT_OF_TIME)
        elif unclear:
            hint = "Try a quieter machine or a larger --min-change."
            session.warnings.append(f"Too noisy or flaky to decide: {some(unclear, 5)}. {hint}")
        settled = ruling.ends and not unclear and not prover.trials.given_up
        verdict: Verdict = "found" if changes else "no-change" if settled else "inconclusive"
        return Report(
            verdict=verdict,
            package=subject.name,
            good=base,
            bad=head,
            fixes=options.fixes,
            min_change=options.min_change,
            culprits=(_culprit(subject, points, changes, name_commits),) if changes else (),
            ends=tuple(End(end.benchmark, end.verdict, end.change) for end in ruling.ends),
            warnings=tuple(dict.fromkeys(map(printable, session.warnings))),
            environments=environments([*map(workshop.outfit, points)]),
            devices=session.devices,
            command=command_line([package, base, head], options, "compare"),
            runs=session.lab.runs,
            seconds=time.monotonic() - session.started,
            samples=tuple(session.lab.samples),
        )
