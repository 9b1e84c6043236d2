"""The main job: which releases, commits or dependencies between two revisions changed the cost?"""

import functools
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from bisect_perf.commands.nearest_ends import offering_nearest, yanked_notes
from bisect_perf.commands.operands import open_package, outdated, revisions_between
from bisect_perf.commands.python import find_python
from bisect_perf.measure.locks import Locks, LockValidator
from bisect_perf.model import PYTHON
from bisect_perf.options import Options
from bisect_perf.pipeline.passes import answer
from bisect_perf.pipeline.question import Question
from bisect_perf.pipeline.setup import Measuring, open_measuring, open_toolchain
from bisect_perf.report.model import Report
from bisect_perf.report.progress import Progress
from bisect_perf.tracking.placement import recorded_locks


def _question(operands: Sequence[str], options: Options, progress: Progress, root: Path, stack: ExitStack) -> Question:
    package, good, bad = operands
    tools = open_toolchain(options)
    subject = open_package(tools, package, options.repo, bad)

    @functools.cache
    def opened() -> tuple[Measuring, LockValidator]:
        measuring = stack.enter_context(open_measuring(options, tools, subject.name, progress, operands))
        recorded = partial(recorded_locks, root) if options.locked else None
        return measuring, measuring.validator(tools, subject.name, progress, recorded)

    offering = partial(offering_nearest, subject, operands, options, lambda: opened()[1])
    with offering():
        revisions = revisions_between(tools.wheels, subject, good, bad)
    measuring, validator = opened()

    def line() -> Locks:
        """The package's own history, with dependencies on which both ends run held still."""
        with offering():
            held = validator.held(revisions)
        held = held.noting(*yanked_notes(subject, [revisions[0], revisions[-1]], package, options))
        held = held.noting(*validator.proposer.overruled(held.ends, tools.builder.dependencies))
        held = held.noting(*outdated(subject, [good, bad], revisions))
        # A sweep saw its step between the ends' own locks, so to find all of it, the pins must move too.
        return validator.with_own_days(held) if options.locked else held

    def wider_line(held: Locks) -> Locks:
        """Each end on the dependencies of its own day."""
        return held if held.own_locks else validator.with_own_days(replace(held, points=held.ends))

    newest = subject.spelt_out(bad)
    return Question(
        tools=tools,
        measuring=measuring,
        line=line,
        package=subject.name,
        revisions=revisions,
        wider_line=wider_line,
        repeatable=[package, good, newest],
        bad=newest,
    )


def find(
    package: str,
    good: str,
    bad: str,
    options: Options | None = None,
    progress: Progress | None = None,
    *,
    root: Path = Path(),
) -> Report:
    """Search from GOOD to BAD. `package` is a name on the index, or a git repository's path or URL, or `python`.

    `root` is the folder whose lock tables `options.locked` refers to.
    """
    options, progress = options or Options(), progress or Progress()
    if package.lower() == PYTHON:
        return find_python(good, bad, options, progress)
    operands = [package, good, bad]
    return answer("find", operands, options, progress, partial(_question, operands, options, progress, root))
