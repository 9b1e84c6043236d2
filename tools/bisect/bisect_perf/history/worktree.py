"""The working tree as a revision, committed in a scratch clone so that nothing of the user's is written to."""

from collections.abc import Iterator
from contextlib import contextmanager

from bisect_perf.errors import InputError
from bisect_perf.history.git import GitError
from bisect_perf.history.package import Package
from bisect_perf.model import Revision
from bisect_perf.system.cache import Cache

WORKTREE = "WORKTREE"


@contextmanager
def worktree_revision(package: Package, cache: Cache) -> Iterator[Revision]:
    """While this lasts, the package's history holds that commit too."""
    original = package.history()
    if original.is_bare:
        hint = "Give a checkout's path, as PACKAGE or with --repo."
        raise InputError(f"{original.location} has no working tree here.", hint)
    if not original.resolve("HEAD"):
        raise InputError(f"{original.location} has no commit yet.", "Make a first commit.")
    with cache.scratch() as clone:
        try:
            package.repository, commit = original.working_tree(clone, cache.root, cache)
        except GitError as error:
            hint = f"Commit the changes, in place of {WORKTREE}."
            raise InputError(f"Cannot read the working tree ({error.reason}).", hint) from None
        try:
            yield Revision(package.name, commit=commit)
        finally:
            package.repository = original
