"""Which dependency, between two locks or two dates, changed the cost?"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from packaging.version import Version

from bisect_perf.commands.conclusion import Searched, conclude, searcher
from bisect_perf.commands.interruption import interruptible
from bisect_perf.commands.setup import holding_cache, open_measuring, open_toolchain, refiner_of
from bisect_perf.environments import pythons
from bisect_perf.environments.lockfiles import UserLock, read_lock
from bisect_perf.environments.locks import Constraints
from bisect_perf.environments.resolver import Resolver, Target, as_requirements, exact_version, undated_note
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
from bisect_perf.system import interrupts
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import some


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
            where = "the index that it names" if index.settings.home(name, Version(version)) else "the index"
            raise InputError(f"{file} pins {name}=={version}, which {where} does not have.", hint)
        yield name, release


def _read(end: str, constraints: Constraints, python: str | None) -> UserLock:
    """A file's pins, with those given by `--with` in their place. A date has none."""
    if _as_day(end):
        return UserLock({}, None, ())
    lock = read_lock(Path(end), pythons.markers(python) if python else None)
    if python and not pythons.allows(lock.requires_python, python):
        raise BuildError(f"{end} needs Python {lock.requires_python}.")
    return replace(lock, pins=lock.pins | {r.name: v for r in constraints.requirements if (v := exact_version(r))})


def _follow(index: Index, locks: Sequence[UserLock]) -> tuple[str, ...]:
    """Tie each pin to the index that it was locked from, and note the moves that versions cannot express."""
    good, bad = ({pin: lock.indexes.get(pin[0]) for pin in lock.pins.items()} for lock in locks)
    index.follow([good, bad])
    moved = [pin[0] for pin, url in good.items() if url and bad.get(pin) not in (None, url)]
    note = f"Only the index differs between the ends for {some(moved)}. Both ends use the same files of these."
    return (note,) if moved else ()


def _day(index: Index, constraints: Constraints, end: str) -> str | None:
    """The date itself, or the day of a file's newest pin."""
    releases = _releases(index, end, _read(end, constraints, None).pins)
    return _as_day(end) or max((release.day or "" for _, release in releases), default="") or None


def _point(resolver: Resolver, constraints: Constraints, end: str, target: Target) -> Cover:
    lock, python = _read(end, constraints, target.python), target.python
    pins, notes = lock.pins, lock.notes
    for name, release in _releases(resolver.index, end, pins):
        if not pythons.installable(release, python):
            raise BuildError(f"{name} {release.version} has no wheel for Python {python}.")
    if missing := [requirement for requirement in constraints.requirements if requirement.name not in pins]:
        resolution = resolver.resolve(target, [*missing, *as_requirements(pins.items())])
        pins, chosen = resolution.pins, resolution.pins.keys() - pins.keys()
        if _as_day(end) and chosen and chosen <= set(resolution.undated):
            problem = f"Nothing can be resolved as of {end}, because the index gives no upload times."
            raise InputError(problem, "Give two lock files, or use an index that dates its files.")
        notes += undated_note(resolution.undated, chosen)
    if not pins:
        raise InputError("Nothing says which packages to resolve for a date.", "Name them with --with.")
    versions = pinned({name: str(Version(version)) for name, version in pins.items()})
    return Cover((Point(python, versions, variables=constraints.variables),), notes=notes)


def _cover(resolver: Resolver, interpreters: pythons.Pythons, constraints: Constraints, ends: Sequence[str]) -> Cover:
    """The points of both ends, on the first Python that suits both."""
    locks = [_read(end, constraints, None) for end in ends]
    _follow(resolver.index, locks)
    days = [_day(resolver.index, constraints, end) for end in ends]
    if all(map(_as_day, ends)) and str(days[0]) > str(days[1]):
        raise InputError(f"GOOD ({ends[0]}) comes after BAD ({ends[1]}).", "Give the earlier date first.")
    problems = []
    requires = (constraints.requires_python, *(lock.requires_python for lock in locks))
    for python in interpreters.choices(days[0], constraints.python, *requires):
        try:
            interpreters.executable(python)
            notes = _follow(resolver.index, [_read(end, constraints, python) for end in ends])
            good, bad = (_point(resolver, constraints, ends[i], Target(python, days[i])) for i in (0, 1))
            return good + replace(bad, notes=bad.notes + notes)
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


@holding_cache
def deps(good: str, bad: str, options: Options, progress: Progress | None = None) -> Report:
    """Search between two lock files, or two dates."""
    progress = progress or Progress()
    with interruptible("deps", [good, bad], options, progress) as stack:
        with interrupts.allowed():
            tools = open_toolchain(options)
            if options.repo:
                tools.packages.add(_package_in(options.repo, tools.cache, tools.index))
            refiner = refiner_of(options, tools, progress)
            measuring = stack.enter_context(open_measuring(options, tools, None, progress))
            progress.stage("reading the two ends")
            cover = _cover(tools.resolver, tools.pythons, measuring.constraints, [good, bad])
        if options.cluster is not None and (tied := tools.index.beyond_settings()):
            problem = f"A cluster's workers cannot be told which index to take {some(tied)} from."
            raise InputError(
                problem, "Leave out --cluster, or add that index to uv's settings here and on the workers."
            )
        if len(cover.points) == 1:
            raise InputError(f"{good} and {bad} give the same versions.", "Give two ends that differ.")
        smoke_runs, searched = SmokeRuns(measuring.sampler, measuring.workload), Searched(None, [good, bad], cover)
        try:
            with interrupts.allowed():
                for point in cover.points:
                    smoke_runs.give_up_failures(point)
                selection, settings = smoke_runs.prepare(cover.points, measuring.settings, progress.stage)
            answer = searcher(tools, measuring, refiner, progress)(Line(cover.points), selection, settings)
            searched = replace(searched, selection=selection, settings=settings, answer=answer)
        except (OutOfTime, KeyboardInterrupt) as stop:
            searched = searched.stopped(stop)
        return conclude(searched, options, tools, measuring, refiner, progress)
