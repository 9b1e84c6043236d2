"""Which dependency, between two locks or two dates, changed the cost?"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from packaging.version import Version

from bisect_perf.commands.conclusion import Searched, conclude
from bisect_perf.commands.setup import open_measuring, open_toolchain, refiner_of
from bisect_perf.environments import pythons
from bisect_perf.environments.lockfiles import UserLock, read_lock
from bisect_perf.environments.locks import Constraints
from bisect_perf.environments.resolver import Resolver, Target, as_requirements, exact_version
from bisect_perf.errors import BuildError, InputError
from bisect_perf.history.git import Repository
from bisect_perf.history.index import Index, Release
from bisect_perf.history.package import Package, declared_name
from bisect_perf.model import Line, Point, pinned
from bisect_perf.options import Options
from bisect_perf.pipeline.smoke_runs import SmokeRuns
from bisect_perf.pipeline.validation import Cover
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


def _releases(index: Index, file: str, pins: Mapping[str, str]) -> Iterator[tuple[str, Release]]:
    for name, version in pins.items():
        if (release := index.find(name, version)) is None:
            hint = f"Remove it from the file, or override it: --with {name}==VERSION."
            raise InputError(f"{file} pins {name}=={version}, which the index does not have.", hint)
        yield name, release


def _read(end: str, constraints: Constraints, python: str | None) -> UserLock:
    """A file's pins, with those given by `--with` in their place. A date has none."""
    if _as_day(end):
        return UserLock({}, None, ())
    lock = read_lock(Path(end), pythons.markers(python) if python else None)
    if python and not pythons.allows(lock.requires_python, python):
        raise BuildError(f"{end} needs Python {lock.requires_python}.")
    return replace(lock, pins=lock.pins | {r.name: v for r in constraints.requirements if (v := exact_version(r))})


def _day(index: Index, constraints: Constraints, end: str) -> str | None:
    """The date itself, or the day of a file's newest pin."""
    releases = _releases(index, end, _read(end, constraints, None).pins)
    return _as_day(end) or max((release.day or "" for _, release in releases), default="") or None


def _point(resolver: Resolver, constraints: Constraints, end: str, target: Target) -> Cover:
    lock, python = _read(end, constraints, target.python), target.python
    pins = lock.pins
    for name, release in _releases(resolver.index, end, pins):
        if not pythons.installable(release, python):
            raise BuildError(f"{name} {release.version} has no wheel for Python {python}.")
    if missing := [requirement for requirement in constraints.requirements if requirement.name not in pins]:
        pins = resolver.resolve(target, [*missing, *as_requirements(pins.items())]).pins
    if not pins:
        raise InputError("Nothing says which packages to resolve for a date.", "Name them with --with.")
    versions = pinned({name: str(Version(version)) for name, version in pins.items()})
    return Cover((Point(python, versions, variables=constraints.variables),), notes=lock.notes)


def _cover(resolver: Resolver, interpreters: pythons.Pythons, constraints: Constraints, ends: Sequence[str]) -> Cover:
    """The points of both ends, on the first Python that suits both."""
    days = [_day(resolver.index, constraints, end) for end in ends]
    if all(map(_as_day, ends)) and str(days[0]) > str(days[1]):
        raise InputError(f"GOOD ({ends[0]}) comes after BAD ({ends[1]}).", "Give the earlier date first.")
    problems = []
    for python in [constraints.python] if constraints.python else interpreters.ranked(days[0]):
        try:
            if pythons.allows(constraints.requires_python, python):
                interpreters.executable(python)
                good, bad = (_point(resolver, constraints, ends[i], Target(python, days[i])) for i in (0, 1))
                return good + bad
        except BuildError as error:
            problems.append(str(error))
    raise BuildError("No Python suits both ends.\n" + "\n".join(problems[:3]), "Override a pin with --with.")


def _package_in(repo: str, cache: Cache, index: Index) -> Package:
    """`--repo` is the history of whichever package it declares."""
    repository = Repository(repo, cache)
    head = repository.resolve("HEAD")
    name = head and declared_name(lambda file: repository.read(head, repository.subfolder + file))
    if not name:
        raise InputError(f"Cannot tell which package {repository.location} holds.", "Give the package's own folder.")
    return Package(name, cache, index, repo)


def deps(good: str, bad: str, options: Options, progress: Progress | None = None) -> Report:
    """Search between two lock files, or two dates."""
    progress, tools = progress or Progress(), open_toolchain(options)
    if options.repo:
        tools.packages.add(_package_in(options.repo, tools.cache, tools.index))
    refiner = refiner_of(options, tools, progress)

    with open_measuring(options, tools, None, progress) as measuring:
        progress.stage("reading the two ends")
        cover = _cover(tools.resolver, tools.pythons, measuring.constraints, [good, bad])
        if len(cover.points) == 1:
            raise InputError(f"{good} and {bad} give the same versions.", "Give two ends that differ.")
        smoke_runs, searched = SmokeRuns(measuring.sampler, measuring.workload), Searched(None, [good, bad], cover)
        try:
            for point in cover.points:
                smoke_runs.give_up_failures(point)
            selection = smoke_runs.select(cover.points)
            settings = smoke_runs.with_hints(measuring.settings, selection.benchmarks)
            answer = measuring.sampler.serve(
                find_steps(Line(cover.points), selection.benchmarks, settings), refiner.refine, refiner.commits.undoing
            )
            searched = replace(searched, selection=selection, answer=answer)
        except OutOfTime:
            searched = replace(searched, answer=Answer(out_of_time=True))
        return conclude(searched, smoke_runs.given_up, options, tools, measuring, refiner, progress)
