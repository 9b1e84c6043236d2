"""`bisect-perf python GOOD BAD`: the interpreter's versions are the history."""

import re
from contextlib import suppress
from dataclasses import replace

from packaging.version import Version

from bisect_perf.commands.conclusion import Searched, conclude, searcher
from bisect_perf.commands.interruption import interruptible
from bisect_perf.commands.setup import open_measuring, open_toolchain, refiner_of
from bisect_perf.environments.locks import Constraints
from bisect_perf.environments.pythons import OLDEST, Pythons
from bisect_perf.environments.resolver import Resolver, Target
from bisect_perf.errors import BuildError, InputError
from bisect_perf.model import PYTHON, Line, Point, pinned
from bisect_perf.options import Options
from bisect_perf.pipeline.smoke_runs import SmokeRuns
from bisect_perf.pipeline.validation import Cover
from bisect_perf.report.model import Report
from bisect_perf.report.progress import Progress
from bisect_perf.search.requests import OutOfTime
from bisect_perf.system import interrupts


def _ends(interpreters: Pythons, good: str, bad: str, options: Options) -> tuple[str, str]:
    if options.python:
        raise InputError("--python would hold still what is being searched.", "Leave it out.")
    for text in (good, bad):
        if not (minor := re.fullmatch(r"3\.(\d+)(\.\d+)?", text)) or int(minor[1]) < OLDEST:
            raise InputError(f"{text} is not a supported Python.", f"Write it like 3.11 or 3.11.7, from 3.{OLDEST} on.")
    old, new = interpreters.alike(good, bad)
    if old == new:
        raise InputError(f"{good} and {bad} are the same interpreter, {old}.", "Give two different ones.")
    if Version(old) > Version(new):
        hint = "Give the older one first; with --fixes, a speed-up is sought."
        raise InputError(f"GOOD ({good}) comes after BAD ({bad}).", hint)
    return old, new


def _points(resolver: Resolver, constraints: Constraints, ends: tuple[str, str], smoke_runs: SmokeRuns) -> Cover:
    """Both ends get the same packages if any set of them runs on both."""
    own: dict[str, Point] = {}

    def on(python: str) -> Point:
        if python not in own:
            pins = resolver.resolve(Target(python, None), constraints.requirements).pins
            own[python] = Point(python, pinned(pins), variables=constraints.variables)
        return own[python]

    for python in ends:
        with suppress(BuildError):
            points = tuple(replace(on(python), python=end) for end in ends)
            if all(map(smoke_runs.works, points)):
                return Cover(points)
    return Cover(tuple(map(on, ends)))


def find_interpreter(good: str, bad: str, options: Options, progress: Progress) -> Report:
    operands = [PYTHON, good, bad]
    with interruptible("find", operands, options, progress) as stack:
        with interrupts.allowed():
            tools = open_toolchain(options)
            ends = _ends(tools.pythons, good, bad, options)
            measuring = stack.enter_context(open_measuring(options, tools, PYTHON, progress, operands))
        smoke_runs, searched = SmokeRuns(measuring.sampler, measuring.workload), Searched(PYTHON, operands)
        refiner = refiner_of(options, tools, smoke_runs, progress)
        try:
            with interrupts.allowed():
                searched = replace(searched, cover=_points(tools.resolver, measuring.constraints, ends, smoke_runs))
                for point in (points := searched.cover.points):
                    smoke_runs.give_up_failures(point)
                selection, settings = smoke_runs.prepare(points, measuring.settings, progress.stage)
            answer = searcher(tools, measuring, refiner, progress)(Line(points), selection, settings)
            searched = replace(searched, selection=selection, settings=settings, answer=answer)
        except (OutOfTime, KeyboardInterrupt) as stop:
            searched = searched.stopped(stop)
        return conclude(searched, options, tools, measuring, refiner, progress)
