"""A git repository, read and never changed."""

import errno
import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from bisect_perf.errors import BuildError, InputError, UnreachableError
from bisect_perf.history.transport import local_path
from bisect_perf.model import digest
from bisect_perf.system import processes
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import host, locked
from bisect_perf.system.text import last_line, printable, redact, tail

_ANSWER_SECONDS = 20
_CLONE_SECONDS = 1800
_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
# Set inside git's hooks, where they would turn our commands on the user's own repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


def git_environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    return {**inherited, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_LFS_SKIP_SMUDGE": "1"}


def _query(folder: Path, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[bytes]:
    if not shutil.which("git"):
        raise UnreachableError("git is not installed.", "Install git, or pass --releases-only.")
    command = ["git", "-C", str(folder), "-c", "core.quotePath=false", *arguments]
    return subprocess.run(command, input=stdin.encode(), capture_output=True, env=git_environment(), check=False)


def _work(*arguments: str | Path, timeout: float = _CLONE_SECONDS) -> processes.Finished:
    with host(alone=False):
        command = ["git", "-c", f"core.hooksPath={os.devnull}", *arguments]
        return processes.run(command, timeout=timeout, env=git_environment())


def _mirror(url: str, cache: Cache) -> Path:
    """A bare copy of a remote repository, up to date if it answers. Its URL is not stored in it."""
    key = digest(redact(url))
    folder = cache.folder("repositories") / key
    with locked(cache.folder("locks") / f"repositories-{key}"):
        done = _work("ls-remote", "--symref", "--", url, "HEAD", timeout=_ANSWER_SECONDS)
        if done.ok:
            head = [line.split()[1] for line in done.output.splitlines() if line.startswith("ref: ")]
            for stale in folder.rglob("*.lock"):  # We hold the folder, so a killed git left these.
                stale.unlink()
            _work("init", "--quiet", "--bare", folder)
            _work("-C", folder, "symbolic-ref", "HEAD", *head)
            done = _work("-C", folder, "fetch", "--quiet", "--prune", "--no-write-fetch-head", "--", url, *_REFS)
        if done.ok:
            (folder / "fetched").touch()
        elif not (folder / "fetched").exists():
            reason = last_line(done.output) if done.ending == "exited" else "no answer"
            raise UnreachableError(f"Cannot reach {redact(url)} ({reason}).", "Pass a clone's path instead.")
        os.utime(folder)
    return folder


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    day: str
    subject: str


class Repository:
    def __init__(self, location: str, cache: Cache) -> None:
        self.location = redact(location)
        # git's `insteadOf` settings may lead from a URL to a folder, which then needs no copy.
        url = _query(Path.cwd(), "ls-remote", "--get-url", "--", location).stdout.decode().strip() or location
        folder = local_path(url) if os.path.exists(url) or ":" not in url or url.startswith("file:") else None
        folder = folder.expanduser() if folder else _mirror(location, cache)
        found = _query(folder, "rev-parse", "--absolute-git-dir", "--show-prefix")
        if found.returncode:
            reason = last_line(found.stderr.decode(errors="replace"))
            raise InputError(f"{self.location} is not a git repository ({reason}).", "Give a clone's path or URL.")
        git_dir, self.subfolder, *_ = os.fsdecode(found.stdout).split("\n")
        self.folder, self._git_dir = folder.resolve(), Path(git_dir)

    def git(self, *arguments: str, stdin: str = "") -> str:
        """A query's output, or nothing if it fails."""
        done = _query(self._git_dir, *arguments, stdin=stdin)
        return "" if done.returncode else done.stdout.decode(errors="replace")

    def resolve(self, ref: str) -> str | None:
        return self.git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").strip() or None

    def commit(self, sha: str) -> Commit:
        shown = self.git("log", "-1", "--no-show-signature", "--format=%P%n%ct%n%s", sha, "--")
        parents, moment, subject = shown.split("\n", 2)
        day = datetime.fromtimestamp(int(moment), UTC).date().isoformat()
        return Commit(sha, tuple(parents.split()), day, printable(subject.strip()))

    @cached_property
    def tags(self) -> list[str]:
        return self.git("tag", "--list").splitlines()

    @cached_property
    def origin(self) -> str:
        return redact(self.git("config", "remote.origin.url").strip())

    def merge_base(self, one: str, other: str) -> str | None:
        return self.git("merge-base", one, other).strip() or None

    def since(self, old: str, new: str) -> list[str]:
        """Every commit that `new` has and `old` lacks, oldest first."""
        return self.git("rev-list", "--reverse", "--topo-order", new, f"^{old}", "--").split()

    def path(self, old: str, new: str) -> list[str]:
        """Commits from the two's common ancestor to `new`, each a parent of the next: the first, if possible."""
        base = self.merge_base(old, new)
        if base is None:
            return []
        rows = self.git("rev-list", "--ancestry-path", "--parents", new, f"^{base}", "--").splitlines()
        parents = {commit: others for commit, *others in map(str.split, rows)}
        path = [new]
        while path[-1] != base:
            path.append(next(parent for parent in parents[path[-1]] if parent == base or parent in parents))
        return path[::-1]

    def changed_files(self, path: Sequence[str]) -> list[list[str]]:
        """The files that differ between each commit of a path and the next."""
        pairs = "".join(f"{new} {old}\n" for old, new in pairwise(path))
        changed: dict[str, list[str]] = {commit: [] for commit in path[1:]}
        files: list[str] = []
        for line in self.git("diff-tree", "--stdin", "-r", "--name-only", "--no-renames", stdin=pairs).splitlines():
            if line in changed:
                files = changed[line]
            else:
                files.append(line)
        return list(changed.values())

    def blobs(self, commit: str) -> dict[str, str]:
        """The object name of each file."""
        rows = (row.partition("\t") for row in self.git("ls-tree", "-r", "-z", commit).split("\0") if row)
        return {name: details.split()[2] for details, _, name in rows}

    def read(self, commit: str, file: str) -> str:
        return self.git("cat-file", "blob", f"{commit}:{file}")

    def lend(self, folder: Path) -> None:
        """Make a clone with no files, which reads our objects in place."""
        done = _work("clone", "--quiet", "--shared", "--no-checkout", "--", self._git_dir, folder)
        if not done.ok:
            raise UnreachableError(f"Cannot copy {self.location}:\n{tail(done.output)}", "Check the disk's space.")
        # git copies a shallow repository, and then only as far as its branches reach.
        common = Path(self.git("rev-parse", "--path-format=absolute", "--git-common-dir").removesuffix("\n"))
        if (common / "shallow").is_file():
            (folder / ".git/objects/info/alternates").write_bytes(bytes(common / "objects") + b"\n")
            shutil.copy(common / "shallow", folder / ".git")

    def check_out(self, commit: str, folder: Path) -> None:
        """Make a real checkout, with tags, since versions often come from git. Missing files are left out."""
        self.lend(folder)
        _work("-C", folder, "update-ref", "--no-deref", "HEAD", commit)
        _work("-C", folder, "read-tree", "HEAD")
        done = _work("-C", folder, "checkout-index", "--all", "--force", "--index")
        if "No space left" in done.output:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))
        if len(os.listdir(folder)) < 2:
            raise BuildError(f"{commit[:9]} cannot be checked out:\n{tail(done.output)}")
        if (folder / ".gitmodules").exists():
            _work("-C", folder, "submodule", "update", "--init", "--recursive", "--depth=1", timeout=300)
