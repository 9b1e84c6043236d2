"""The main job: which releases, commits or dependencies between two revisions changed the cost?"""

import functools
from dataclasses import replace
from pathlib import Path

from bisect_perf.commands.conclusion import Searched, conclude, searcher
from bisect_perf.commands.interpreter import find_interpreter
from bisect_perf.commands.interruption import interruptible
from bisect_perf.commands.nearest_ends import offering_nearest, yanked_notes
from bisect_perf.commands.operands import open_package, outdated, revisions_between
from bisect_perf.commands.setup import Measuring, holding_cache, open_measuring, open_toolchain, refiner_of
from bisect_perf.model import PYTHON, Line
from bisect_perf.options import Options
from bisect_perf.pipeline.validation import Cover, LockValidator
from bisect_perf.pipeline.verdict import ruled_out
from bisect_perf.report.model import Report
from bisect_perf.report.progress import Progress
from bisect_perf.search.requests import OutOfTime
from bisect_perf.system import interrupts


@holding_cache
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
        return find_interpreter(good, bad, options, progress)
    with interruptible("find", operands := [package, good, bad], options, progress) as stack:
        with interrupts.allowed():
            tools = open_toolchain(options)
            subject = open_package(tools, package, options.repo, bad)

            @functools.cache
            def opened() -> tuple[Measuring, LockValidator]:
                measuring = stack.enter_context(open_measuring(options, tools, subject.name, progress, operands))
                return measuring, measuring.validator(tools, subject.name, progress, root if options.locked else None)

            offering = functools.partial(offering_nearest, subject, operands, options, lambda: opened()[1])
            with offering():
                revisions = revisions_between(tools.wheels, subject, good, bad)
            measuring, validator = opened()
            refiner = refiner_of(options, tools, validator.smoke_runs, progress)
            yanked = Cover(notes=yanked_notes(subject, [revisions[0], revisions[-1]], package, options))
            stale = Cover(gaps=outdated(subject, [good, bad], revisions))
        search = searcher(tools, measuring, refiner, progress)
        searched = Searched(subject.name, operands, revisions=revisions)
        try:
            with interrupts.allowed():
                # 1. Find dependencies on which both ends run, and hold them still. A sweep saw its step between the
                #    ends' own locks, so to find all of that step, the moves of the pins are part of the line.
                with offering():
                    held = validator.cover(revisions) + yanked + stale
                held = validator.with_own_days(held) if options.locked else held
                searched = replace(searched, cover=held)

                # 2. Keep the benchmarks that can be compared between the ends.
                selection, settings = validator.smoke_runs.prepare(held.ends, measuring.settings, progress.stage)
                searched = replace(searched, selection=selection, settings=settings)
                points = held.points
                line = refiner.commits.weighted(points, points[-1]) if revisions[0].commit else Line(points)

            # 3. Search the package's own history.
            searched = replace(searched, answer=search(line, selection, settings))

            # 4. If that is innocent, give each end the dependencies of its own day, and search those.
            if ruled_out(searched.answer.ends, options.fixes) and not held.own_locks:
                with interrupts.allowed():
                    dated = validator.with_own_days(replace(held, points=held.ends))
                searched = replace(searched, cover=dated)
                if dated.points != held.ends:
                    searched = replace(searched, answer=search(Line(dated.points), selection, settings))
        except (OutOfTime, KeyboardInterrupt) as stop:
            searched = searched.stopped(stop)

        # 5. Name each step, and follow it up with advice and an explanation.
        return conclude(searched, options, tools, measuring, refiner, progress)
