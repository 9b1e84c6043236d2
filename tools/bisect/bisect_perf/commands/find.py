"""The main job: which releases, commits or dependencies between two revisions changed the cost?"""

from dataclasses import replace

from bisect_perf.commands.conclusion import Searched, conclude
from bisect_perf.commands.operands import open_package, revisions_between
from bisect_perf.commands.setup import holding_cache, open_measuring, open_toolchain, refiner_of
from bisect_perf.model import Line
from bisect_perf.options import Options
from bisect_perf.pipeline.verdict import ruled_out
from bisect_perf.report.model import Report
from bisect_perf.report.progress import Progress
from bisect_perf.search.requests import OutOfTime
from bisect_perf.search.steps import find_steps


@holding_cache
def find(package: str, good: str, bad: str, options: Options | None = None, progress: Progress | None = None) -> Report:
    """Search from GOOD to BAD. `package` is a name on the index, or a git repository's path or URL."""
    options, progress = options or Options(), progress or Progress()
    tools = open_toolchain(options)
    subject = open_package(tools, package, options.repo, bad)
    revisions = revisions_between(tools.wheels, subject, good, bad)
    refiner = refiner_of(options, tools, progress)

    with open_measuring(options, tools, subject.name, progress) as measuring:
        validator = measuring.validator(tools, subject.name, progress)
        searched = Searched(subject.name, [package, good, bad])
        try:
            # 1. Find dependencies on which both ends run, and hold them still.
            held = validator.cover(revisions)
            searched = replace(searched, cover=held)

            # 2. Keep the benchmarks that can be compared between the ends.
            selection, settings = validator.smoke_runs.prepare(held.ends, measuring.settings, progress.stage)
            searched = replace(searched, selection=selection)

            # 3. Search the package's own history.
            line = refiner.commits.weighted(held.points, held.points[-1]) if revisions[0].commit else Line(held.points)
            search = find_steps(line, selection.benchmarks, settings)
            answer = measuring.sampler.serve(search, refiner.refine, refiner.commits.undoing)
            searched = replace(searched, answer=answer)

            # 4. If that is innocent, give each end the dependencies of its own day, and search those.
            if ruled_out(answer.ends, options.fixes):
                dated = validator.with_own_days(held)
                searched = replace(searched, cover=dated)
                if dated.points != held.ends:
                    search = find_steps(Line(dated.points), selection.benchmarks, settings)
                    answer = measuring.sampler.serve(search, refiner.refine, refiner.commits.undoing)
                    searched = replace(searched, answer=answer)
        except OutOfTime:
            searched = replace(searched, answer=replace(searched.answer, out_of_time=True))

        # 5. Name each step, and follow it up with advice and an explanation.
        return conclude(searched, options, tools, measuring, refiner, progress)
