"""The main job: which releases, commits or dependencies between two revisions changed the cost?"""

from dataclasses import replace

from bisect_perf.commands.command import command_line
from bisect_perf.commands.setup import check, open_session
from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.model import Line, Point
from bisect_perf.options import Options
from bisect_perf.pipeline.conclusion import conclude, ruled_out
from bisect_perf.pipeline.operands import open_package, revisions_between
from bisect_perf.pipeline.refinement import Lines
from bisect_perf.pipeline.validation import LockValidator
from bisect_perf.report.model import Report, Skipped
from bisect_perf.report.progress import Progress
from bisect_perf.search.requests import OutOfTime
from bisect_perf.search.steps import Answer, find_steps
from bisect_perf.system.cache import Cache


def find(package: str, good: str, bad: str, options: Options | None = None, progress: Progress | None = None) -> Report:
    """Search from GOOD to BAD. `package` is a name on the index, or a git repository's path or URL."""
    options, progress = options or Options(), progress or Progress()
    check(options)
    workshop = EnvironmentBuilder(Cache(options.cache_dir))
    subject = open_package(workshop, package, options.repo, bad)
    revisions = revisions_between(workshop, subject, good, bad)

    with open_session(options, workshop, subject.name, progress) as session:
        prover, lines = LockValidator(session, subject), Lines(session)
        points: list[Point] = []
        answer = Answer()
        try:
            # Hold the dependencies still, and search the package's own history.
            points = prover.cover(revisions)
            benchmarks = prover.trials.benchmarks([points[0], points[-1]])
            settings = prover.trials.settings(benchmarks)
            line = lines.weighted(points, points[-1]) if revisions[0].commit else Line(tuple(points))
            answer = session.ask(find_steps(line, benchmarks, settings), lines.zoom)

            # If that is innocent, give each end the dependencies of its own day, and search those.
            if ruled_out(answer, options.fixes):
                held = [points[0], points[-1]]
                dated = list(dict.fromkeys([*reversed(prover.to_own_day(held[0])), *prover.to_own_day(held[1])]))
                if dated != held:
                    points = dated
                    answer = session.ask(find_steps(Line(tuple(dated)), benchmarks, settings), lines.zoom)
        except OutOfTime:
            answer = replace(answer, out_of_time=True)

        question = Report(
            verdict="inconclusive" if prover.trials.given_up else "no-change",
            package=subject.name,
            good=good,
            bad=bad,
            fixes=options.fixes,
            min_change=options.min_change,
            skipped=tuple(Skipped(revision.commit or str(revision), why) for revision, why in prover.skipped.items()),
            command=command_line([package, good, bad], options),
        )
        return conclude(session, lines, answer, points, question)
