"""The packages that a lock takes from git or from a folder. Each is pinned to its commit, and built from that."""

import os
from collections.abc import Collection
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from bisect_perf.environments.lock_ends import LockEnd
from bisect_perf.environments.lockfiles import UserLock
from bisect_perf.errors import BisectPerfError
from bisect_perf.history.git import Repository
from bisect_perf.history.index import Index
from bisect_perf.history.package import Package, Packages, declared_name
from bisect_perf.history.worktree import worktree_revision
from bisect_perf.model import Revision, as_pin
from bisect_perf.system.cache import Cache


class FromGit:
    """A folder's uncommitted changes can be built until `stack` is closed."""

    def __init__(self, packages: Packages, index: Index, cache: Cache, stack: ExitStack) -> None:
        self._packages, self._index, self._cache, self._stack = packages, index, cache, stack
        self._opened: dict[str, Package] = {}
        self._uncommitted: dict[str, Revision] = {}

    def _package(self, name: str, location: str) -> Package:
        """A package has one history, so the first location that a lock gives for it serves both locks."""
        if name not in self._opened:
            package = Package(name, self._cache, self._index, location)
            package.history()
            self._packages.add(package)
            self._opened[name] = package
        return self._opened[name]

    def _of_url(self, name: str, url: str, ref: str) -> Revision | None:
        repository = self._package(name, url).history()
        if repository.may_have_moved(ref) or not repository.fetch_commit(ref):
            return None
        return Revision(name, commit=repository.resolve(ref))

    def _of_folder(self, folder: Path, end: LockEnd, own: Collection[str | None]) -> Revision | None:
        """It is at the lock's commit if it lies in the lock's repository, and otherwise as it is on disk."""
        repository = Repository(str(folder), self._cache)
        commit = end.commit if repository.top == end.origin.top else None
        head = commit or repository.resolve("HEAD")
        name = head and declared_name(lambda file: repository.read(head, repository.subfolder + file))
        if not name or name in own:
            return None
        package = self._package(name, str(folder))
        if commit:
            return Revision(name, commit=commit)
        if name not in self._uncommitted:
            self._uncommitted[name] = self._stack.enter_context(worktree_revision(package, self._cache))
        return self._uncommitted[name]

    def pinned(self, lock: UserLock, end: LockEnd, own: Collection[str | None]) -> UserLock:
        """The lock with these packages among its pins, except those named `own`. What cannot be had stays as it is."""
        found: dict[str, Revision | None] = {}
        for name, (url, ref) in lock.git.items():
            with suppress(BisectPerfError):
                found[name] = None if name in own else self._of_url(name, url, ref)
        for name, path in lock.folders.items():
            folder = Path(os.path.abspath(end.origin.top / path))
            with suppress(BisectPerfError):
                is_the_project = not canonicalize_name(name.partition("[")[0].strip("./"))
                found[name] = None if is_the_project or not folder.is_dir() else self._of_folder(folder, end, own)
        revisions = {name: revision for name, revision in found.items() if revision}
        return replace(
            lock,
            pins=lock.pins | {revision.package: as_pin(revision) for revision in revisions.values()},
            inexact={name: note for name, note in lock.inexact.items() if name not in revisions},
            local={name: where for name, where in lock.local.items() if name not in revisions},
        )
