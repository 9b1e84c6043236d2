"""Reading PACKAGE, GOOD and BAD."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from packaging.utils import canonicalize_name
from packaging.version import Version

from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.environments.wheels import Wheels
from bisect_perf.errors import BuildError, InputError, UnreachableError
from bisect_perf.history.git import DEEPEN
from bisect_perf.history.package import Package, declared_name, is_location
from bisect_perf.history.worktree import WORKTREE, worktree_revision
from bisect_perf.model import LATEST, PYTHON, Revision
from bisect_perf.report import notes
from bisect_perf.report.notes import Note

_UNNAMED = "unnamed"


def open_package(tools: Toolchain, text: str, repo: str | None, ref: str) -> Package:
    """A package on the index or in a repository. `ref` is a revision at which to read a repository's name."""
    if text.lower() == PYTHON:
        raise InputError(
            "Only a search takes `python` for a package.", "Run `bisect-perf python GOOD BAD`, or give --python."
        )
    if is_location(text):
        if repo:
            raise InputError("PACKAGE is a repository already.", "Leave out --repo.")
        tools.packages.add(package := Package(_UNNAMED, tools.cache, None, text))
        repository = package.history()
        commit = repository.resolve(ref) or str(package.revision("HEAD").commit)
        folder = package.project_folder(commit)
        name = declared_name(lambda file: repository.read(commit, str(folder / file)))
        python = f"3.{sys.version_info.minor}"
        package.name = name or canonicalize_name(
            tools.wheels.of(Revision(_UNNAMED, commit=commit), python).metadata["name"]
        )
    else:
        package = Package.named(text, tools.cache, tools.index, repo)
        if repo and package.repository is None:
            raise UnreachableError(package.no_history, "Check --repo, or leave it out to search the releases alone.")
    tools.packages.add(package)
    return package


def read_revision(wheels: Wheels, package: Package, text: str) -> Revision:
    text = package.spelt_out(text)
    if package.index and package.location is None and not package.index.find(package.name, text):
        # It may be a git ref, and only a release's metadata knows the repository.
        newest = package.index.releases(package.name)[-1]
        with suppress(BuildError):
            wheels.of(Revision(package.name, str(newest.version)), f"3.{sys.version_info.minor}")
    return package.revision(text)


@contextmanager
def revisions_of(tools: Toolchain, package: Package, texts: Sequence[str]) -> Iterator[list[Revision]]:
    """Versions, git refs or `WORKTREE`, as revisions that can be built while this lasts."""
    known = {text: read_revision(tools.wheels, package, text) for text in texts if text != WORKTREE}
    if WORKTREE in texts:
        with worktree_revision(package, tools.cache) as uncommitted:
            yield [known.get(text, uncommitted) for text in texts]
    else:
        yield [known[text] for text in texts]


def outdated(package: Package, texts: Sequence[str], revisions: Sequence[Revision]) -> tuple[Note, ...]:
    """A note for each branch that was read from an old copy of the repository, since its remote did not answer."""
    repository = package.repository if any(revision.commit for revision in revisions) else None
    return tuple(
        notes.StaleBranch(repository.location, repository.stale, text)
        for text in texts
        if repository and repository.may_have_moved(text)
    )


def revisions_between(wheels: Wheels, package: Package, good: str, bad: str) -> list[Revision]:
    """GOOD, BAD and what lies between: releases if both are releases, and otherwise commits."""
    old, new = (read_revision(wheels, package, text) for text in (good, bad))
    backwards = InputError(
        f"GOOD ({good}) comes after BAD ({bad}).",
        "Give the older one first; with --fixes, a speed-up is sought.",
    )
    same = InputError(f"{good} and {bad} are the same revision.", "Give two different ones.")
    if bad == LATEST:
        same = InputError(f"{good} is the newest release of {package.name} already.", "There is nothing to upgrade to.")
    if old == new:
        raise same
    if old.version and new.version and package.index:
        if Version(old.version) > Version(new.version):
            raise backwards
        between = package.index.between(package.name, old.version, new.version)
        return [old, *(Revision(package.name, version=str(r.version)) for r in between if r.ordinary), new]
    repository = package.history()
    first, last = (revision.commit or package.tagged(str(revision.version)) for revision in (old, new))
    if first is None or last is None:
        hint = DEEPEN if repository.boundary else "Give its commit instead."
        raise InputError(f"{repository.location} has no tag for {bad if first else good}.", hint)
    path = repository.path(first, last)
    if len(path) < 2:
        unrelated = InputError(f"{good} and {bad} have no history in common.", "Give two revisions of one project.")
        raise same if first == last else backwards if path else unrelated
    # GOOD may lie on a branch of its own, and then comes before the fork.
    return [Revision(package.name, commit=commit) for commit in dict.fromkeys([first, *path])]
