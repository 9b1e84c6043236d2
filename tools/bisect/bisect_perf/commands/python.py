"""`bisect-perf python GOOD BAD`: the interpreter's versions are the history."""

import re
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from packaging.version import Version

from bisect_perf.environments.locks import Constraints
from bisect_perf.environments.pythons import OLDEST, Pythons
from bisect_perf.environments.resolver import Resolver, Target
from bisect_perf.errors import BuildError, InputError
from bisect_perf.measure.locks import Locks
from bisect_perf.measure.trial_runs import TrialRuns
from bisect_perf.model import PYTHON, Point, pinned
from bisect_perf.options import Options
from bisect_perf.pipeline.passes import answer
from bisect_perf.pipeline.question import Question
from bisect_perf.pipeline.setup import open_measuring, open_toolchain
from bisect_perf.report.model import Report
from bisect_perf.report.progress import Progress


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


def _points(resolver: Resolver, constraints: Constraints, ends: tuple[str, str], trial_runs: TrialRuns) -> Locks:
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
            if all(map(trial_runs.works, points)):
                return Locks(points)
    return Locks(tuple(map(on, ends)))


def find_python(good: str, bad: str, options: Options, progress: Progress) -> Report:
    operands = [PYTHON, good, bad]

    def question(stack: ExitStack) -> Question:
        tools = open_toolchain(options)
        ends = _ends(tools.pythons, good, bad, options)
        measuring = stack.enter_context(open_measuring(options, tools, PYTHON, progress, operands))
        line = partial(_points, tools.resolver, measuring.constraints, ends, measuring.trial_runs)
        return Question(tools=tools, measuring=measuring, line=line, package=PYTHON)

    return answer("find", operands, options, progress, question)
