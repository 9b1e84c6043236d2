"""The one module that runs git. The user's repository is only read: whatever writes does so in a clone of ours.

An empty answer always means "no", such as an unknown ref or an absent file. A git that fails raises `GitError`.
"""

import errno
import os
import shutil
import subprocess
from collections.abc import Container, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from bisect_perf.errors import BuildError, InputError, UnreachableError
from bisect_perf.history.transport import local_path
from bisect_perf.model import digest
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import host, locked
from bisect_perf.system.processes import process_group
from bisect_perf.system.text import last_line, printable, redact, tail

_ANSWER_SECONDS = 20  # A remote that takes longer to name its HEAD is taken to be down.
_SUBMODULE_SECONDS = 300  # Submodules are fetched without their history, for every commit that is built.
_CLONE_SECONDS = 1800  # Enough for the first fetch of a large project on a slow line.
_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
# These are set inside git's hooks, where they would turn our commands on the user's own repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
# Git asks for no password, refreshes no index of the user's, and downloads no large files.
_VARIABLES = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
# Git runs none of the user's hooks or monitors, and prints file names as they are.
_OPTIONS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")


class GitError(UnreachableError):
    def __init__(self, command: str, folder: Path, stderr: str) -> None:
        self.reason, self.stderr = last_line(stderr), redact(stderr)
        hint = "Check the repository with `git fsck`. If it is a partial clone, give a full one."
        super().__init__(f"git {command} failed in {folder} ({self.reason}).", hint)


def git_environment() -> dict[str, str]:
    """The variables for a program that may run git itself, as uv and build backends do."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATING} | _VARIABLES


def _git(
    folder: Path,
    *arguments: str | Path,
    stdin: bytes = b"",
    no: Container[int] = (),
    timeout: float | None = None,
    variables: dict[str, str] | None = None,
) -> bytes:
    """Git's output, which is empty if the exit status is one of those by which this command says `no`.

    A command that copies or fetches is given a `timeout`. It then waits for any timing on the host to end, and
    runs in a process group that cannot outlive us.
    """
    if not shutil.which("git"):
        raise UnreachableError("git is not installed.", "Install git, or pass --releases-only.")
    from git import Git  # Importing GitPython fails where there is no git, as on a cluster's workers.

    # GitPython can add variables to ours and cannot remove any, so `env` does that.
    variables = _VARIABLES | (variables or {})
    unset = [f"-u{name}" for name in _LOCATING if name not in variables]
    command = ["/usr/bin/env", *unset, "git", "-C", str(folder), *_OPTIONS, *map(str, arguments)]
    with ExitStack() as stack:
        group_id = None
        if timeout:
            stack.enter_context(host(alone=False))
            group = stack.enter_context(process_group())
            group_id, variables = group.id, variables | group.mark
        process = Git().execute(
            command, as_process=True, istream=subprocess.PIPE, env=variables, process_group=group_id
        )
        try:
            stdout, stderr = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise GitError(str(arguments[0]), folder, "no answer") from None
    if process.returncode and process.returncode not in no:
        raise GitError(str(arguments[0]), folder, stderr.decode(errors="replace") or f"status {process.returncode}")
    return b"" if process.returncode else bytes(stdout)


def _mirror(url: str, cache: Cache) -> Path:
    """A bare copy of a remote repository, up to date if the remote answers. The URL is not stored in it."""
    key, here = digest(redact(url)), Path.cwd()
    folder = cache.folder("repositories") / key
    with locked(cache.folder("locks") / f"repositories-{key}"):
        try:
            listed = os.fsdecode(_git(here, "ls-remote", "--symref", "--", url, "HEAD", timeout=_ANSWER_SECONDS))
            head = [line.split()[1] for line in listed.splitlines() if line.startswith("ref: ")]
            for stale in folder.rglob("*.lock"):  # Nobody else is using the folder, so a killed git left these.
                stale.unlink()
            _git(here, "init", "--quiet", "--bare", folder)
            _git(folder, "symbolic-ref", "HEAD", *head)
            _git(folder, "fetch", "-q", "--prune", "--no-write-fetch-head", "--", url, *_REFS, timeout=_CLONE_SECONDS)
            (folder / "fetched").touch()
        except GitError as error:
            if not (folder / "fetched").exists():
                problem = f"Cannot reach {redact(url)} ({error.reason})."
                raise UnreachableError(problem, "Pass a clone's path instead.") from None
        os.utime(folder)
    return folder


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    day: str
    subject: str


class Repository:
    """`location` is a URL, or the path of a clone or of a folder in one, which is then the `subfolder`."""

    def __init__(self, location: str, cache: Cache) -> None:
        self.location = redact(location)
        url = location
        # Git's `insteadOf` settings may lead from a URL to a folder, which then needs no copy.
        with suppress(GitError):  # The current folder may be a broken repository that has nothing to do with us.
            url = os.fsdecode(_git(Path.cwd(), "ls-remote", "--get-url", "--", location)).strip()
        folder = local_path(url) if os.path.exists(url) or ":" not in url or url.startswith("file:") else None
        self.folder = (folder.expanduser() if folder else _mirror(location, cache)).resolve()
        try:
            facts = ("--absolute-git-dir", "--git-common-dir", "--is-bare-repository", "--show-prefix")
            git_dir, common, bare, self.subfolder, *_ = os.fsdecode(_git(self.folder, "rev-parse", *facts)).split("\n")
        except GitError as error:
            problem = f"{self.location} is not a git repository ({error.reason})."
            raise InputError(problem, "Give a clone's path or URL.") from None
        self._git_dir, self._common_dir, self.is_bare = Path(git_dir), self.folder / common, bare == "true"
        self._commits: dict[str, Commit] = {}

    def _ask(self, *arguments: str, stdin: str = "", no: Container[int] = ()) -> str:
        return _git(self._git_dir, *arguments, stdin=stdin.encode(), no=no).decode(errors="replace")

    def resolve(self, ref: str) -> str | None:
        # For a branch with no upstream or too short a reflog, as in `main@{u}`, git says no by dying.
        no = (1, 128) if "@{" in ref else (1,)
        return self._ask("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}", no=no).strip() or None

    def commit(self, sha: str) -> Commit:
        if sha not in self._commits:
            shown = self._ask("log", "-1", "--no-show-signature", "--format=%P%n%ct%n%s", sha, "--")
            parents, moment, subject = shown.split("\n", 2)
            day = datetime.fromtimestamp(int(moment), UTC).date().isoformat()
            self._commits[sha] = Commit(sha, tuple(parents.split()), day, printable(subject.strip()))
        return self._commits[sha]

    @cached_property
    def origin(self) -> str:
        return redact(self._ask("config", "remote.origin.url", no=[1]).strip())

    def refs(self) -> list[str]:
        return self._ask("for-each-ref", "--format=%(refname:short)").splitlines()

    def tags(self, *, containing: str | None = None, merged_into: str | None = None) -> list[str]:
        filters = {"--contains": containing, "--merged": merged_into}
        return self._ask("tag", "--list", *(f"{option}={ref}" for option, ref in filters.items() if ref)).splitlines()

    def tags_by_commit(self) -> dict[str, str]:
        """Of several tags on one commit, the last by name."""
        # The second field is the commit that an annotated tag points to, and is empty for a plain tag.
        rows = self._ask("for-each-ref", "refs/tags", "--format=%(objectname) %(*objectname) %(refname:short)")
        return {commit: tag for *_, commit, tag in map(str.split, rows.splitlines())}

    def merge_base(self, *commits: str) -> str | None:
        return self._ask("merge-base", *(["--octopus"] if len(commits) != 2 else []), *commits, no=[1]).strip() or None

    def since(self, old: str | None, *new: str) -> list[str]:
        """Every commit that one of `new` has and `old` lacks, oldest first."""
        return self._ask("rev-list", "--reverse", "--topo-order", *new, *([f"^{old}"] if old else []), "--").split()

    def oldest_first(self, commits: Sequence[str]) -> list[str]:
        """The commits, in an order in which each comes after its ancestors."""
        if len(commits) < 2:
            return list(commits)
        base = self.merge_base(*commits)
        order = {commit: position for position, commit in enumerate([base, *self.since(base, *commits)])}
        return sorted(commits, key=lambda commit: order.get(commit, len(order)))

    def latest(self, count: int, day: str | None) -> list[str]:
        """The last commits on any branch up to the end of a day, newest first."""
        until = [f"--until={day}T23:59:59Z"] if day else []
        return self._ask("rev-list", "--all", f"--max-count={count}", *until).split()

    def path(self, old: str, new: str) -> list[str]:
        """Commits from the common ancestor to `new`, each a parent of the next. First parents are preferred."""
        base = self.merge_base(old, new)
        if base is None:
            return []
        rows = self._ask("rev-list", "--ancestry-path", "--parents", new, f"^{base}", "--").splitlines()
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
        for line in self._ask("diff-tree", "--stdin", "-r", "--name-only", "--no-renames", stdin=pairs).splitlines():
            if line in changed:
                files = changed[line]
            else:
                files.append(line)
        return list(changed.values())

    def patch(self, old: str, new: str, files: Sequence[str]) -> str:
        """What differs in some files between two commits, with no lines of context."""
        paths = (f":(literal){file}" for file in files)
        return self._ask("diff-tree", "-r", "-p", "-U0", "--no-renames", old, new, "--", *paths)

    def patches(self, old: str, new: str, files: Sequence[str]) -> dict[str, str]:
        """The `patch` of each commit that `new` has and `old` lacks, if it touches the files and is no merge."""
        paths = [f":(literal){file}" for file in files]
        commits = self._ask("rev-list", "--full-history", "--no-merges", new, f"^{old}", "--", *paths)
        options = ("--stdin", "-r", "-p", "-U0", "--no-renames", "--format=%x00%H")
        shown = "\n" + self._ask("diff-tree", *options, "--", *paths, stdin=commits)
        return {commit: patch for commit, _, patch in (part.partition("\n") for part in shown.split("\n\0")[1:])}

    def blobs(self, commit: str, *only: str) -> dict[str, str]:
        """The object name of each file, or of those under the paths in `only`."""
        rows = (row.partition("\t") for row in self._ask("ls-tree", "-r", "-z", commit, "--", *only).split("\0") if row)
        return {name: details.split()[2] for details, _, name in rows}

    def read(self, commit: str, file: str) -> str:
        """A file's text, which is empty if the commit has no such file."""
        blob = self.blobs(commit, file).get(file)
        return self._ask("cat-file", "blob", blob) if blob else ""

    def _clone(self, folder: Path) -> None:
        """Make a clone with no files, which reads this repository's objects in place."""
        options = ("--quiet", "--shared", "--no-checkout", "--template=")
        try:
            _git(folder.parent, "clone", *options, "--", self._git_dir, folder, timeout=_CLONE_SECONDS)
        except GitError as error:
            problem = f"Cannot copy {self.location}:\n{tail(error.stderr)}"
            raise UnreachableError(problem, "Check the disk's space.") from None
        # Git does not share a shallow repository's objects. It copies them, and only those that a branch reaches.
        if (self._common_dir / "shallow").is_file():
            (folder / ".git/objects/info/alternates").write_bytes(bytes(self._common_dir / "objects") + b"\n")
            shutil.copy(self._common_dir / "shallow", folder / ".git")

    def check_out(self, commit: str, folder: Path) -> None:
        """Make a real checkout, with tags, since builds often take their version from git.

        Files that the repository lacks and submodules that cannot be fetched are left out: few builds need them.
        """
        self._clone(folder)
        try:
            _git(folder, "update-ref", "--no-deref", "HEAD", commit)
            _git(folder, "read-tree", "HEAD")
            _git(folder, "checkout-index", "--all", "--force", "--index", timeout=_CLONE_SECONDS)
        except GitError as error:
            if "No space left" in error.stderr:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder)) from None
            if os.listdir(folder) == [".git"]:
                raise BuildError(f"{commit[:9]} cannot be checked out:\n{tail(error.stderr)}") from None
        if (folder / ".gitmodules").exists():
            with suppress(GitError):
                _git(folder, "submodule", "update", "--init", "--recursive", "--depth=1", timeout=_SUBMODULE_SECONDS)

    def commit_working_tree(self, clone: Path, leave_out: Path) -> str:
        """Commit what `git add --all` would, in a new clone, except for the files under `leave_out`.

        The commit is a child of HEAD with HEAD's date, so the same files give the same commit and the same wheel.
        """
        self._clone(clone)
        top = Path(os.fsdecode(_git(self.folder, "rev-parse", "--show-toplevel")).removesuffix("\n"))
        listed = _git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split(b"\0")
        paths = {name: top / os.fsdecode(name) for name in listed if name and not name.endswith(b"/")}
        names = b"\0".join(
            name
            for name, path in paths.items()
            if (path.is_symlink() or path.is_file() or (path / ".git").exists()) and not path.is_relative_to(leave_out)
        )
        # Git updates the time of an object that it is asked to write again. So that the user's stay untouched,
        # it writes to an empty store, which the clone reads afterwards.
        (store := clone / ".git" / "fresh").mkdir()
        places = {"GIT_DIR": str(clone / ".git"), "GIT_WORK_TREE": str(top), "GIT_OBJECT_DIRECTORY": str(store)}
        _git(top, "update-index", "--add", "-z", "--stdin", stdin=names, variables=places, timeout=_CLONE_SECONDS)
        tree = _git(top, "write-tree", variables=places).decode().strip()
        with (clone / ".git/objects/info/alternates").open("a") as alternates:
            alternates.write("../fresh\n")
        head, moment = self._ask("log", "-1", "--no-show-signature", "--format=%H %ct").split()
        details = {"NAME": "bisect-perf", "EMAIL": "", "DATE": f"@{moment} +0000"}
        identity = {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in details.items()}
        arguments = ("commit-tree", "--no-gpg-sign", "-p", head, "-m", "Uncommitted changes", tree)
        return _git(clone, *arguments, variables=identity).decode().strip()
