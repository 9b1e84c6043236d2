"""The working tree as a commit, made in a scratch clone so that nothing of the user's is written to."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.errors import InputError
from bisect_perf.history.package import Package
from bisect_perf.history.repository import Repository, git_environment
from bisect_perf.model import Revision
from bisect_perf.pipeline.operands import read_revision
from bisect_perf.system.locks import host
from bisect_perf.system.text import last_line

WORKTREE = "WORKTREE"


def _git(folder: Path, *arguments: str | Path, stdin: bytes = b"", **variables: str) -> bytes:
    command = ["git", "-C", folder, "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, env={**git_environment(), **variables})
    if done.returncode:
        reason = last_line(done.stderr.decode(errors="replace"))
        raise InputError(f"Cannot read the working tree ({reason}).", f"Commit the changes, in place of {WORKTREE}.")
    return done.stdout.removesuffix(b"\n")


def _files(top: Path, cache: Path) -> list[bytes]:
    """What `git add --all` would commit, less our own cache."""
    names = _git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split(b"\0")
    paths = {name: top / os.fsdecode(name) for name in names if name and not name.endswith(b"/")}
    return [
        name
        for name, path in paths.items()
        if (path.is_symlink() or path.is_file() or (path / ".git").exists()) and not path.is_relative_to(cache)
    ]


def _snapshot(repository: Repository, clone: Path, cache: Path) -> str:
    """A child of HEAD, with HEAD's date: the same files always give the same commit, and so the same wheel."""
    top = Path(os.fsdecode(_git(repository.folder, "rev-parse", "--show-toplevel")))
    head, moment = repository.git("log", "-1", "--no-show-signature", "--format=%H %ct").split()
    # Git touches an object that it is asked to write again, so the user's stay out of sight meanwhile.
    (fresh := clone / ".git" / "fresh").mkdir()
    apart = {"GIT_DIR": str(clone / ".git"), "GIT_WORK_TREE": str(top), "GIT_OBJECT_DIRECTORY": str(fresh)}
    _git(top, "update-index", "--add", "-z", "--stdin", stdin=b"\0".join(_files(top, cache)), **apart)
    tree = _git(top, "write-tree", stdin=b"", **apart).decode()
    with (clone / ".git/objects/info/alternates").open("a") as alternates:
        alternates.write("../fresh\n")
    details = {"NAME": "bisect-perf", "EMAIL": "", "DATE": f"@{moment} +0000"}
    identity = {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in details.items()}
    arguments = ("commit-tree", "--no-gpg-sign", "-p", head, "-m", "Uncommitted changes", tree)
    return _git(clone, *arguments, stdin=b"", **identity).decode()


@contextmanager
def revisions_of(workshop: EnvironmentBuilder, package: Package, texts: Sequence[str]) -> Iterator[list[Revision]]:
    """Versions, git refs or `WORKTREE`, as revisions that can be built while this lasts."""
    known = {text: read_revision(workshop, package, text) for text in texts if text != WORKTREE}
    if WORKTREE not in texts:
        yield [known[text] for text in texts]
        return
    repository = package.history()
    if repository.git("rev-parse", "--is-bare-repository").strip() == "true":
        raise InputError(
            f"{repository.location} has no working tree here.", "Give a checkout's path, as PACKAGE or with --repo."
        )
    if not repository.resolve("HEAD"):
        raise InputError(f"{repository.location} has no commit yet.", "Make a first commit.")
    with workshop.cache.scratch() as clone:
        repository.lend(clone)
        with host(alone=False):
            known[WORKTREE] = Revision(package.name, commit=_snapshot(repository, clone, workshop.cache.root))
        (clone / repository.subfolder).mkdir(parents=True, exist_ok=True)
        package.repository = copy = Repository(str(clone / repository.subfolder), workshop.cache)
        copy.location, copy.origin = repository.location, repository.origin
        yield [known[text] for text in texts]
