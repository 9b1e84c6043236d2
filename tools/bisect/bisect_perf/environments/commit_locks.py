"""The points of a project's commits, each on the versions of the lock file that it holds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from bisect_perf.environments import pythons
from bisect_perf.environments.lock_ends import LOCK_NAMES, in_commit, lock_in
from bisect_perf.environments.lockfiles import UserLock, read_lock
from bisect_perf.environments.locks import LockProposer
from bisect_perf.errors import BuildError, InputError
from bisect_perf.history.index import Index
from bisect_perf.history.package import Package
from bisect_perf.model import Point, Revision
from bisect_perf.report.notes import Note


class LockedLine(NamedTuple):
    points: list[Point]
    notes: tuple[Note, ...]
    """One for each installed package that an end's lock takes from git or a URL."""


def _held(package: Package, revision: Revision, python: str | None = None) -> UserLock | None:
    """A library's `requirements.txt` seldom pins every version, and is then no lock."""
    repository, commit = package.history(), str(revision.commit)
    with suppress(InputError, BuildError):
        if path := lock_in(repository, commit, package.project_folder(commit)):
            return read_lock(
                path, pythons.markers(python) if python else None, in_commit(repository, commit, str(revision))
            )
    return None


def _line(proposer: LockProposer, index: Index, revisions: Sequence[Revision], python: str) -> LockedLine:
    """A lock holds every tool of the project's too, so only the packages that the two ends need are installed."""
    package, ends = proposer.package, (revisions[0], revisions[-1])
    locks = [_held(package, end, python) or UserLock({}, None, ()) for end in ends]
    index.follow([{pin: lock.indexes.get(pin[0]) for pin in lock.pins.items()} for lock in locks])
    old, new = (
        proposer.within(end, proposer.permitted(lock.pins), python).base for end, lock in zip(ends, locks, strict=True)
    )
    # What no lock pins is held still, at the version that BAD gets.
    unlocked = {name: version for name, version in new.pins if name not in locks[0].pins | locks[1].pins}
    points = [new.repinned({**dict(old.pins), **unlocked}).at(revisions[0])]
    changes = package.history().changed_files([str(revision.commit) for revision in revisions])
    for revision, files in zip(revisions[1:], changes, strict=True):
        point = points[-1].at(revision)
        if any(file.endswith(LOCK_NAMES) for file in files) and (lock := _held(package, revision, python)):
            pins = proposer.permitted(lock.pins)
            point = point.repinned({name: pins[name] for name, _ in point.pins if name in pins})
        points.append(point)
    inexact = (lock.inexact[name] for lock in locks for name, _ in points[0].pins if name in lock.inexact)
    return LockedLine([*points[:-1], points[-1].repinned(dict(new.pins))], tuple(inexact))


def on_own_locks(
    proposer: LockProposer, index: Index, interpreters: pythons.Pythons, revisions: Sequence[Revision]
) -> Iterator[LockedLine | BuildError]:
    """For each Python that may suit, the line or why there is none. Nothing, unless both ends hold a lock."""
    package, constraints = proposer.package, proposer.constraints
    if package.index or proposer.companion or not all(revision.commit for revision in revisions):
        return
    if not ((old := _held(package, revisions[0])) and (new := _held(package, revisions[-1]))):
        return
    requires = (constraints.requires_python, old.requires_python, new.requires_python)
    with suppress(BuildError):
        for python in interpreters.choices(package.day(revisions[-1]), constraints.python, *requires):
            try:
                yield _line(proposer, index, revisions, python)
            except BuildError as error:
                yield error
