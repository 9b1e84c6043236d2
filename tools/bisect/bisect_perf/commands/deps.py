"""Which dependency, between two locks or two dates, changed the cost?"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from bisect_perf.commands.command import command_line
from bisect_perf.commands.setup import Session, check, open_session
from bisect_perf.environments import pythons
from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.environments.lockfiles import read_lock
from bisect_perf.environments.resolver import Resolver, exact_version
from bisect_perf.errors import BuildError, InputError
from bisect_perf.history.index import Release
from bisect_perf.history.package import Package, declared_name
from bisect_perf.history.repository import Repository
from bisect_perf.model import Line, Point, pinned
from bisect_perf.options import Options
from bisect_perf.pipeline.conclusion import conclude
from bisect_perf.pipeline.refinement import Lines
from bisect_perf.pipeline.smoke_runs import SmokeRuns
from bisect_perf.report.model import Report
from bisect_perf.report.progress import Progress
from bisect_perf.search.requests import OutOfTime
from bisect_perf.search.steps import Answer, find_steps
from bisect_perf.system.cache import Cache


def _as_day(text: str) -> str | None:
    if Path(text).exists():
        return None
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return date.fromisoformat(text).isoformat()
    raise InputError(f"{text} is neither a file nor a date.", "Give a lock file, or a date like 2024-08-01.")


def _releases(session: Session, file: str, pins: dict[str, str]) -> Iterator[tuple[str, Release]]:
    for name, version in pins.items():
        if (release := session.workshop.index.find(name, version)) is None:
            hint = f"Remove it from the file, or override it: --with {name}==VERSION."
            raise InputError(f"{file} pins {name}=={version}, which the index does not have.", hint)
        yield name, release


def _held(session: Session, file: str, python: str | None) -> dict[str, str]:
    """A file's pins, with those given by `--with` in their place."""
    lock = read_lock(Path(file), pythons.markers(python) if python else None)
    if python and not pythons.allows(lock.requires_python, python):
        raise BuildError(f"{file} needs Python {lock.requires_python}.")
    session.warnings += lock.notes
    return {
        **lock.pins,
        **{r.name: version for r in session.wishes.requirements if (version := exact_version(r))},
    }


def _last_day(session: Session, end: str) -> str | None:
    days = (release.day or "" for _, release in _releases(session, end, _held(session, end, None)))
    return _as_day(end) or max(days, default="") or None


def _point(session: Session, end: str, day: str | None, python: str) -> Point:
    wishes = session.wishes
    pins = {} if _as_day(end) else _held(session, end, python)
    for name, release in _releases(session, end, pins):
        if not pythons.installable(release, python):
            raise BuildError(f"{name} {release.version} has no wheel for Python {python}.")
    if missing := [requirement for requirement in wishes.requirements if requirement.name not in pins]:
        held = [Requirement(f"{name}=={version}") for name, version in pins.items()]
        pins = Resolver(session.workshop, python, day, None).resolve([*missing, *held]).pins
    if not pins:
        raise InputError("Nothing says which packages to resolve for a date.", "Name them with --with.")
    return Point(python, pinned({name: str(Version(v)) for name, v in pins.items()}), variables=wishes.variables)


def _ends(session: Session, ends: Sequence[str]) -> list[Point]:
    """Both ends on one Python."""
    days = [_as_day(end) or _last_day(session, end) for end in ends]
    if all(map(_as_day, ends)) and str(days[0]) > str(days[1]):
        raise InputError(f"GOOD ({ends[0]}) comes after BAD ({ends[1]}).", "Give the earlier date first.")
    wishes, problems = session.wishes, []
    for python in [wishes.python] if wishes.python else session.workshop.pythons.ranked(days[0]):
        try:
            if pythons.allows(wishes.requires_python, python):
                session.workshop.pythons.executable(python)
                return [_point(session, end, day, python) for end, day in zip(ends, days, strict=True)]
        except BuildError as error:
            problems.append(str(error))
    raise BuildError("No Python suits both ends.\n" + "\n".join(problems[:3]), "Override a pin with --with.")


def _register(workshop: EnvironmentBuilder, repo: str) -> None:
    """`--repo` is the history of whichever package it declares."""
    repository = Repository(repo, workshop.cache)
    name = declared_name(lambda file: repository.read("HEAD", repository.subfolder + file))
    if name is None:
        raise InputError(f"Cannot tell which package {repository.location} holds.", "Give the package's own folder.")
    workshop.wheels.packages[name] = Package(name, workshop.cache, workshop.index, repo)


def deps(good: str, bad: str, options: Options, progress: Progress | None = None) -> Report:
    """Search between two lock files, or two dates."""
    progress = progress or Progress()
    check(options)
    workshop = EnvironmentBuilder(Cache(options.cache_dir))
    if options.repo:
        _register(workshop, options.repo)
    with open_session(options, workshop, None, progress) as session:
        progress.stage("reading the two ends")
        points = _ends(session, [good, bad])
        if points[0] == points[1]:
            raise InputError(f"{good} and {bad} give the same versions.", "Give two ends that differ.")
        trials, lines = SmokeRuns(session), Lines(session)
        try:
            for point in points:
                trials.forgive(point)
            benchmarks = trials.benchmarks(points)
            answer = session.ask(find_steps(Line(tuple(points)), benchmarks, trials.settings(benchmarks)), lines.zoom)
        except OutOfTime:
            answer = Answer(out_of_time=True)
        question = Report(
            verdict="inconclusive" if trials.given_up else "no-change",
            package=None,
            good=good,
            bad=bad,
            fixes=options.fixes,
            min_change=options.min_change,
            command=command_line([good, bad], options, "deps"),
        )
        return conclude(session, lines, answer, points, question)
