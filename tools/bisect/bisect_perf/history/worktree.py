"""The working tree as a revision, committed in a scratch clone so that nothing of the user's is written to."""

from collections.abc import Iterator
from contextlib import contextmanager

from bisect_perf.errors import InputError
from bisect_perf.history.git import GitError, Repository
from bisect_perf.history.package import Package
from bisect_perf.model import Revision
from bisect_perf.system.cache import Cache

WORKTREE = "WORKTREE"


@contextmanager
def worktree_revision(package: Package, cache: Cache) -> Iterator[Revision]:
    """While this lasts, the package's history is that clone, which lacks the user's branches: resolve refs first."""
    original = package.history()
    if original.is_bare:
        hint = "Give a checkout's path, as PACKAGE or with --repo."
        raise InputError(f"{original.location} has no working tree here.", hint)
    if not original.resolve("HEAD"):
        raise InputError(f"{original.location} has no commit yet.", "Make a first commit.")
    with cache.scratch() as clone:
        try:
            commit = original.commit_working_tree(clone, leave_out=cache.root)
        except GitError as error:
            hint = f"Commit the changes, in place of {WORKTREE}."
            raise InputError(f"Cannot read the working tree ({error.reason}).", hint) from None
        (clone / original.subfolder).mkdir(parents=True, exist_ok=True)
        package.repository = copy = Repository(str(clone / original.subfolder), cache)
        copy.location, copy.origin = original.location, original.origin
        try:
            yield Revision(package.name, commit=commit)
        finally:
            package.repository = original
