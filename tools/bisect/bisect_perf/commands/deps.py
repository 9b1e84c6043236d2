"""Which dependency, between two locks or two dates, changed the cost?"""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import chain

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from bisect_perf.commands.application import Application, application_of
from bisect_perf.environments import pythons
from bisect_perf.environments.from_git import FromGit
from bisect_perf.environments.lock_ends import LockEnd, read_ends
from bisect_perf.environments.lockfiles import UserLock
from bisect_perf.environments.locks import Constraints
from bisect_perf.environments.resolver import Resolver, Target, as_requirements, exact_version, undated_note
from bisect_perf.errors import BuildError, InputError
from bisect_perf.history.git import Repository
from bisect_perf.history.index import Index, Release
from bisect_perf.history.package import Package, declared_name
from bisect_perf.measure.locks import Locks
from bisect_perf.model import LATEST, Point, digest, of_pin, pin_lines, pinned
from bisect_perf.options import Options
from bisect_perf.pipeline.passes import answer
from bisect_perf.pipeline.question import Question
from bisect_perf.pipeline.setup import open_measuring, open_toolchain
from bisect_perf.profiles import companions
from bisect_perf.report import notes
from bisect_perf.report.model import Report
from bisect_perf.report.notes import Note
from bisect_perf.report.progress import Progress
from bisect_perf.system.cache import Cache, write_atomically
from bisect_perf.system.text import some

_Reader = Callable[[LockEnd, str | None], UserLock]


def _released(pins: Mapping[str, str]) -> dict[str, str]:
    return {name: version for name, version in pins.items() if not of_pin(name, version).commit}


def _releases(index: Index, file: str, pins: Mapping[str, str]) -> Iterator[tuple[str, Release]]:
    for name, version in _released(pins).items():
        if (release := index.find(name, version)) is None:
            hint = f"Remove it from the file, or override it: --with {name}==VERSION."
            where = "the index that it names" if index.settings.home(name, Version(version)) else "the index"
            raise InputError(f"{file} pins {name}=={version}, which {where} does not have.", hint)
        yield name, release


def _read(
    constraints: Constraints, own: str | None, from_git: FromGit | None, end: LockEnd, python: str | None
) -> UserLock:
    """An end's pins, with those given by `--with` in their place. A date has none."""
    lock = end.read(pythons.markers(python) if python else None)
    if python and not pythons.allows(lock.requires_python, python):
        raise BuildError(f"{end.text} needs Python {lock.requires_python}.")
    if from_git:
        lock = from_git.pinned(lock, end, {own, *(r.name for r in constraints.requirements if exact_version(r))})
    pins = {name: version for name, version in lock.pins.items() if name != own}
    others = {
        name: notes.FolderLeftOut(where, name)
        for name, where in lock.local.items()
        if canonicalize_name(name.partition("[")[0].strip("./")) not in ("", own)
    }
    lock = replace(lock, pins=pins, inexact={**lock.inexact, **others})
    given = {r.name: v for r in constraints.requirements if (v := exact_version(r))}
    return lock if end.day else replace(lock, pins=lock.pins | given)


def _follow(index: Index, locks: Sequence[UserLock]) -> list[Note]:
    """Tie each pin to the index that it was locked from, and name the moves that versions cannot express."""
    good, bad = ({pin: lock.indexes.get(pin[0]) for pin in _released(lock.pins).items()} for lock in locks)
    index.follow([good, bad])
    moved = [pin[0] for pin, url in good.items() if url and bad.get(pin) not in (None, url)]
    return [notes.OnlyIndexDiffers(moved)] if moved else []


def _day(index: Index, end: LockEnd, lock: UserLock) -> str | None:
    """The date itself, or the day of a lock's newest pin."""
    return (
        end.day or max((release.day or "" for _, release in _releases(index, end.text, lock.pins)), default="") or None
    )


def _point(
    resolver: Resolver,
    constraints: Constraints,
    read: _Reader,
    end: LockEnd,
    target: Target,
    application: Application | None,
) -> Locks:
    lock, python = read(end, target.python), target.python
    pins, noted = _released(lock.pins), lock.notes
    for name, release in _releases(resolver.index, end.text, pins):
        if not pythons.installable(release, python):
            raise BuildError(f"{name} {release.version} has no wheel for Python {python}.")
    wanted = (*constraints.requirements, *(application.requirements(python) if application else ()))
    if missing := [requirement for requirement in wanted if requirement.name not in lock.pins]:
        unpinned = {r.name for r in missing} - {r.name for r in constraints.requirements if exact_version(r)}
        for name in sorted(unpinned & application.not_from_the_index()) if application else ():
            problem = f"{end.text} lacks {name}, which tool.uv.sources does not take from the index."
            raise InputError(problem, f"Give a lock that has it, or add --with {name}==VERSION.")
        resolution = resolver.resolve(target, [*missing, *as_requirements(pins.items())])
        pins, chosen = resolution.pins, resolution.pins.keys() - pins.keys()
        if end.day and chosen and chosen <= set(resolution.undated):
            problem = f"Nothing can be resolved as of {end.day}, because the index gives no upload times."
            raise InputError(problem, "Give two lock files, or use an index that dates its files.")
        noted += undated_note(resolution.undated, chosen)
    elif end.commit and lock.installer == "pip install":
        # A project's own requirements file often pins only what it imports. Pins that disagree are taken as they are.
        with suppress(BuildError):
            pins = resolver.resolve(target, as_requirements(pins.items())).pins | pins
    pins |= lock.pins
    if not pins:
        raise InputError("Nothing says which packages to resolve for a date.", "Name them with --with.")
    versions = pinned({name: str(Version(version)) for name, version in pins.items()})
    return Locks((Point(python, versions, variables=constraints.variables),), notes=(*noted, *lock.inexact.values()))


def _upgraded(
    resolver: Resolver, constraints: Constraints, good: Point, only: Sequence[str], application: Application | None
) -> Point:
    """GOOD's packages as they resolve today. With `only`, the others move just as far as those need."""
    pins, moving = _released(dict(good.pins)), {str(canonicalize_name(name)) for name in only}
    if unknown := sorted(moving - pins.keys()):
        raise InputError(f"GOOD pins no release of {some(unknown)}.", "Give --upgrade-package a name from its lock.")
    for leader, companion in companions().items():
        moving |= {leader, companion.name} if {leader, companion.name} & moving else set()
    subject, own = (application.package.name, application.requirements(good.python)) if application else (None, [])
    wanted = [*map(Requirement, pins), *(r for r in (*constraints.requirements, *own) if r.name in pins)]
    target = Target(good.python, date.today().isoformat(), subject)
    resolved = resolver.resolve(target, wanted).pins
    if only:  # Left to itself, uv may keep another package's version at the price of not upgrading these.
        newest = as_requirements((name, resolved[name]) for name in sorted(moving & resolved.keys()))
        resolved = resolver.resolve(replace(target, preferred=pinned(pins)), [*wanted, *newest]).pins
    from_git = dict(good.pins).keys() - pins.keys()
    return good.repinned({name: str(Version(version)) for name, version in resolved.items() if name not in from_git})


def _own_pythons(ends: Sequence[LockEnd]) -> Iterator[tuple[str, ...]]:
    """The Pythons that the ends were used with, if both say: their series, unless only the patch release differs."""
    if (good := ends[0].python) and (bad := ends[1].python):
        if good != bad and pythons.series(good) == pythons.series(bad):
            yield good, bad
        yield pythons.series(good), pythons.series(bad)


def _locks(
    resolver: Resolver,
    interpreters: pythons.Pythons,
    constraints: Constraints,
    read: _Reader,
    ends: Sequence[LockEnd],
    application: Application | None,
) -> Locks:
    """The points of both ends, on their own Pythons, or else on the first that suits both."""
    locks = [read(end, None) for end in ends]
    _follow(resolver.index, locks)
    days = [_day(resolver.index, end, lock) for end, lock in zip(ends, locks, strict=True)]
    if ends[0].day and ends[1].day and ends[0].day > ends[1].day:
        raise InputError(f"GOOD ({ends[0].day}) comes after BAD ({ends[1].day}).", "Give the earlier date first.")
    problems, subject = [], application.package.name if application else None
    requires = [constraints.requires_python, *(lock.requires_python for lock in locks)]
    requires += application.requires_python() if application else []
    own = [] if constraints.python else list(_own_pythons(ends))
    for pair in chain(own, ((each, each) for each in interpreters.choices(days[0], constraints.python, *requires))):
        try:
            for python in pair:
                interpreters.executable(python)
            noted = _follow(resolver.index, [read(ends[i], pair[i]) for i in (0, 1)])
            if own and own[0][0] != own[0][1] and pair[0] == pair[1]:
                noted.append(notes.OnOnePython(own[0][0], own[0][1], pair[0]))
            good, bad = (
                _point(resolver, constraints, read, ends[i], Target(pair[i], days[i], subject), application)
                for i in (0, 1)
            )
            return (good + bad).noting(*noted)
        except BuildError as error:
            problems.append(str(error))
    raise BuildError(
        "No Python suits both sets of versions.\n" + "\n".join(problems[:3]), "Override a pin with --with."
    )


def _repeatable(end: LockEnd, cache: Cache) -> str:
    """A pipe cannot be read again, so its pins are kept in a file."""
    if not end.is_pipe:
        return end.text
    text = "".join(f"{line}\n" for line in pin_lines(pinned(end.read().pins)))
    write_atomically(path := cache.folder("reports") / f"pins-{digest(text)[:10]}" / "pins.txt", text)
    return str(path)


def _package_in(repo: str, cache: Cache, index: Index) -> Package:
    """`--repo` is the history of whichever package it declares."""
    repository = Repository(repo, cache)
    head = repository.resolve("HEAD")
    name = head and declared_name(lambda file: repository.read(head, repository.subfolder + file))
    if not name:
        raise InputError(f"Cannot tell which package {repository.location} holds.", "Give the package's own folder.")
    return Package(name, cache, index, repo)


def _question(good: str, bad: str, options: Options, progress: Progress, stack: ExitStack) -> Question:
    tools = open_toolchain(options)
    if options.repo:
        tools.packages.add(_package_in(options.repo, tools.cache, tools.index))
    measuring = stack.enter_context(open_measuring(options, tools, None, progress, ["deps", good, bad]))
    progress.stage("reading the two sets of versions")
    here = functools.cache(lambda: Repository(".", tools.cache))
    ends = read_ends(good, bad, here)
    if options.upgrade_package and not ends[1].is_latest:
        hint = f"Give a lock as GOOD, and `{LATEST}` as BAD."
        raise InputError("--upgrade-package says what to move in a lock that is resolved anew.", hint)
    application = stack.enter_context(application_of(tools, ends, options))
    name = application.package.name if application else None
    # A cluster's workers and a GPU's resolver know only releases.
    is_local = options.cluster is None and options.device == "cpu"
    from_git = FromGit(tools.packages, tools.index, tools.cache, stack) if is_local else None
    read = partial(_read, measuring.constraints, name, from_git)
    locks = _locks(tools.resolver, tools.pythons, measuring.constraints, read, ends, application)
    if ends[1].is_latest:
        progress.stage("resolving today's versions")
        newest = _upgraded(tools.resolver, measuring.constraints, locks.points[0], options.upgrade_package, application)
        if newest == locks.points[0]:
            hint = "A requirement of the project's or a --with may hold it back, or the Python may be too old."
            raise InputError(f"{good} has the newest versions that it can have already.", hint)
        locks = replace(locks, points=(locks.points[0], newest))
    if options.cluster is not None and (tied := tools.index.beyond_settings()):
        problem = f"A cluster's workers cannot be told which index to take {some(tied)} from."
        raise InputError(problem, "Leave out --cluster, or add that index to uv's settings here and on the workers.")

    def line() -> Locks:
        found = locks
        if application:
            found = found.noting(
                *application.follow_files(ends, None if options.cluster else measuring.workload.files.folder)
            )
            found = replace(
                found, points=application.line(locks.points[0], locks.points[-1], measuring.trial_runs.works)
            )
        if len(found.points) == 1:
            raise InputError(f"{good} and {bad} give the same versions.", "Give two that differ.")
        return found

    return Question(
        tools=tools,
        measuring=measuring,
        line=line,
        application=name,
        installer=ends[1].read().installer if application else "",
        repeatable=[_repeatable(end, tools.cache) for end in ends],
    )


def deps(good: str, bad: str, options: Options, progress: Progress | None = None) -> Report:
    """Search between two lock files, git refs of the project here, virtual environments or dates."""
    progress = progress or Progress()
    return answer("deps", [good, bad], options, progress, partial(_question, good, bad, options, progress))
