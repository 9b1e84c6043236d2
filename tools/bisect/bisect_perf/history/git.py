"""The one module that runs git. The user's repository is only read: whatever is written goes to our cache.

An empty answer always means "no", such as an unknown ref or an absent file. A git that fails raises `GitError`.
"""

import copy
import errno
import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Container, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

from bisect_perf.errors import BisectPerfError, BuildError, InputError, UnreachableError
from bisect_perf.history.transport import local_path
from bisect_perf.model import digest
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import host, locked
from bisect_perf.system.processes import process_group
from bisect_perf.system.text import last_line, printable, redact, tail

_ANSWER_SECONDS = 20  # A remote that takes longer to name its HEAD is taken to be down.
CLONE_SECONDS = 1800  # Enough for the first fetch of a large project on a slow line.
_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
# These are set inside git's hooks, where they would turn our commands on the user's own repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
# Git asks for no password, refreshes no index of the user's, and downloads no large files.
_VARIABLES = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
# Git runs none of the user's hooks or monitors, tidies no repository up, and prints file names as they are.
_SETTINGS = (
    *(f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "core.quotePath=false"),
    *("gc.auto=0", "maintenance.auto=false", "fetch.writeCommitGraph=false"),
)
# A partial clone would fetch whatever a question finds missing. Git before 2.45 may know only the second variable.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
# Pointers to large files are checked out as they are, whether or not git-lfs is installed.
_NO_LFS = (("filter.lfs.process", ""), ("filter.lfs.smudge", ""), ("filter.lfs.required", "false"))
# Either setting names the remote from which a partial clone gets what it lacks.
_PROMISOR = re.compile(r"remote\.(.+)\.promisor true|extensions\.partialclone (.+)")
_SUBMODULE_MODE = "160000"  # What a tree holds in place of a file's permissions.
_REACH = "Make its remote reachable, or give a full clone."
DEEPEN = (
    "The clone is shallow: run `git fetch --unshallow --tags` in it, "
    "or in GitHub Actions give actions/checkout `fetch-depth: 0`."
)


class CutOffError(InputError):
    """A shallow clone lacks commits that the answer depends on."""


class IncompleteError(BuildError):
    """A commit's checkout lacks something that its build may need."""


@dataclass(frozen=True)
class MissingFile:
    """A file or submodule that a checkout lacks. Its `error` is raised unless the build can do without it."""

    path: str
    reason: str
    hint: str
    error: type[BisectPerfError] = IncompleteError


class GitError(UnreachableError):
    def __init__(self, command: str, folder: Path, stderr: str) -> None:
        self.reason, self.stderr = last_line(stderr), redact(stderr)
        hint = "Check the repository with `git fsck`. If it is a partial clone, give a full one."
        super().__init__(f"git {command} failed in {folder} ({self.reason}).", hint)


def git_environment() -> dict[str, str]:
    """The variables for a program that may run git itself, as uv and build backends do."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATING} | _VARIABLES


def configured(settings: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Git's settings as variables, since they may hold credentials and anyone can read a command line."""
    variables: dict[str, str] = {}
    for number, (key, value) in enumerate(settings, int(os.environ.get("GIT_CONFIG_COUNT") or 0)):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        variables["GIT_CONFIG_COUNT"] = str(number + 1)
    return variables


def _named(git_dir: Path) -> dict[str, str]:
    """The variables that name a repository, which `safe.bareRepository=explicit` forbids git to find by itself."""
    # A submodule's repository names a working tree that may be gone, and git then refuses to start.
    return {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(git_dir)}


def run_git(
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
    options = [word for setting in _SETTINGS for word in ("-c", setting)]
    command = ["/usr/bin/env", *unset, "git", "-C", str(folder), *options, *map(str, arguments)]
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


def read_config(folder: Path, *source: str, variables: dict[str, str] | None = None) -> list[tuple[str, str]]:
    rows = os.fsdecode(run_git(folder, "config", *source, "--list", "-z", variables=variables)).split("\0")
    return [(key, value if given else "true") for key, given, value in (row.partition("\n") for row in rows if row)]


def _mirror(url: str, cache: Cache) -> tuple[Path, str | None]:
    """A bare copy of a remote repository, and git's reason if it could not be updated. The URL is not stored in it."""
    key, here, reason = digest(redact(url)), Path.cwd(), None
    folder = cache.folder("repositories") / key
    inside = partial(run_git, folder, variables=_named(folder))
    with locked(cache.folder("locks") / f"repositories-{key}"):
        try:
            listed = run_git(here, "ls-remote", "--symref", "--", url, "HEAD", "refs/heads/*", timeout=_ANSWER_SECONDS)
            rows = [line.split() for line in os.fsdecode(listed).splitlines()]
            head = [row[1] for row in rows if row[0] == "ref:" and row[-1] == "HEAD"]
            # A copy must name its objects by the same hash as the remote, whatever this git's default is.
            algorithm = "sha256" if any(len(row[0]) == 64 for row in rows) else "sha1"
            present = (folder / "fetched").exists() and inside("rev-parse", "--show-object-format").decode().strip()
            if present != algorithm:
                shutil.rmtree(folder, ignore_errors=True)
                run_git(here, "init", "--quiet", "--bare", f"--object-format={algorithm}", folder)
            for stale in folder.rglob("*.lock"):  # Nobody else is using the folder, so a killed git left these.
                stale.unlink()
            inside("symbolic-ref", "HEAD", *head)
            options = ("--quiet", "--prune", "--update-shallow", "--no-write-fetch-head")
            inside("fetch", *options, "--", url, *_REFS, timeout=CLONE_SECONDS)
            (folder / "fetched").touch()
        except GitError as error:
            if not (folder / "fetched").exists():
                problem = f"Cannot reach {redact(url)} ({error.reason})."
                raise UnreachableError(problem, "Pass a clone's path instead.") from None
            # Git's last line is general advice, and the cause comes first.
            reason = last_line(error.stderr.strip().partition("\n")[0]) or error.reason
        os.utime(folder)
    return folder, reason


@dataclass(frozen=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    day: str
    subject: str


@dataclass(frozen=True)
class Uncommitted:
    """Where the commit of a working tree lies: its scratch clone, and the repository of each submodule by path."""

    git_dir: Path
    submodules: dict[str, "Repository"]


class Repository:
    """`location` is a URL, or the path of a clone or of a folder in one, which is then the `subfolder`."""

    def __init__(self, location: str, cache: Cache) -> None:
        self.location = redact(location)
        url = location
        # Git's `insteadOf` settings may lead from a URL to a folder, which then needs no copy.
        with suppress(GitError):  # The current folder may be a broken repository that has nothing to do with us.
            url = os.fsdecode(run_git(Path.cwd(), "ls-remote", "--get-url", "--", location)).strip()
        folder = local_path(url) if os.path.exists(url) or ":" not in url or url.startswith("file:") else None
        found_at, stale = (folder.expanduser(), None) if folder else _mirror(location, cache)
        self.folder = found_at.resolve()
        self.stale: str | None = stale
        """Why the remote could not be fetched, if an earlier copy of it serves instead."""
        self._mirrored = None if folder else location
        self.is_bare = (self.folder / "HEAD").is_file() and (self.folder / "objects").is_dir()
        try:
            facts = ("--absolute-git-dir", "--git-common-dir", "--show-object-format", "--show-prefix")
            found = run_git(self.folder, "rev-parse", *facts, variables=_named(self.folder) if self.is_bare else None)
        except GitError as error:
            problem = f"{self.location} is not a git repository ({error.reason})."
            raise InputError(problem, "Give a clone's path or URL.") from None
        git_dir, common, self.algorithm, self.subfolder, *_ = os.fsdecode(found).split("\n")
        self.git_dir, self.common_dir = Path(git_dir), (self.folder / common).resolve()
        self.top = self.folder.joinpath(*(".." for _ in Path(self.subfolder).parts)).resolve()
        own = partial(read_config, self.git_dir, "--local", "--includes", variables=_named(self.git_dir))
        self.config = own() if (self.common_dir / "config").exists() else []
        self.uncommitted: Uncommitted | None = None
        self._commits: dict[str, Commit] = {}
        self._refused: dict[str, str] = {}
        """The reason for each object that a partial clone's remote did not give."""

        # A partial clone keeps what it fetches for us in a store of ours.
        promises = (_PROMISOR.fullmatch(" ".join(setting)) for setting in self.config)
        self._promisors = list(dict.fromkeys(match[1] or match[2] for match in promises if match))
        self._stores = [self.common_dir / "objects"]
        if self._promisors:
            store = cache.folder("repositories") / f"objects-{digest(str(self.common_dir), self.algorithm)}"
            self._stores.insert(0, store)
            (store / "pack").mkdir(parents=True, exist_ok=True)
            os.utime(store)

    @property
    def _places(self) -> dict[str, str]:
        """The variables by which git uses this repository's refs and settings, and writes to the first store."""
        others = ":".join(json.dumps(str(store), ensure_ascii=False) for store in self._stores[1:])
        stores = {"GIT_OBJECT_DIRECTORY": str(self._stores[0]), "GIT_ALTERNATE_OBJECT_DIRECTORIES": others}
        return _named(self.git_dir) | stores

    def _ask_bytes(self, *arguments: str, stdin: str = "", no: Container[int] = ()) -> bytes:
        return run_git(self.git_dir, *arguments, stdin=stdin.encode(), no=no, variables=self._places | _OFFLINE)

    def _ask(self, *arguments: str, stdin: str = "", no: Container[int] = ()) -> str:
        return self._ask_bytes(*arguments, stdin=stdin, no=no).decode(errors="replace")

    def _fetch(self, objects: list[str], remote: str) -> None:
        """Ask a partial clone's remote for objects, the way git itself does."""
        # Git writes the filter to the user's settings unless it finds one there.
        settings = [("fetch.negotiationAlgorithm", "noop"), (f"remote.{remote}.partialCloneFilter", "blob:none")]
        run = partial(run_git, self.top, variables=self._places | configured(settings))
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none")
        run("ls-remote", "--", remote, "HEAD", timeout=_ANSWER_SECONDS)
        try:
            run("fetch", *options, "--stdin", "--", remote, stdin="\n".join(objects).encode(), timeout=CLONE_SECONDS)
        except GitError as error:
            # One object that the remote lacks fails the whole request, so the others are asked for without it.
            named = [name for name in objects if name in error.stderr]
            self._refused |= dict.fromkeys(named or objects, error.reason)
            if rest := [name for name in objects if name not in self._refused]:
                self._fetch(rest, remote)

    def _obtain(self, objects: Sequence[str]) -> str | None:
        """Fetch objects from a partial clone's remotes. If one stays missing, say why."""
        wanted = [name for name in objects if name not in self._refused]
        for remote in self._promisors:
            if not wanted:
                break
            for name in wanted:
                self._refused.pop(name, None)
            try:
                self._fetch(wanted, remote)
            except GitError as error:
                self._refused |= dict.fromkeys(wanted, error.reason)
            wanted = [name for name in wanted if name in self._refused]
        return next((self._refused[name] for name in objects if name in self._refused), None)

    def _missing(self, commits: Sequence[str], *options: str) -> list[str]:
        """The objects of these commits that a partial clone has yet to fetch."""
        if not self._promisors:
            return []
        names = "".join(f"{commit}\n" for commit in commits)
        listed = self._ask("rev-list", "--objects", "--no-walk", "--missing=print", *options, "--stdin", stdin=names)
        return [line[1:] for line in listed.splitlines() if line.startswith("?")]

    def _require(self, objects: Sequence[str]) -> None:
        if reason := self._obtain(objects):
            raise UnreachableError(f"{self.location} is a partial clone, and cannot fetch ({reason}).", _REACH)

    def fetch_trees(self, commits: Sequence[str]) -> None:
        """Make sure that the files of these commits can be listed, with one request to a treeless clone's remote."""
        self._require(self._missing(commits, "--filter=blob:none"))

    def fetch_commit(self, commit: str) -> bool:
        """Whether a commit is at hand. A copy of a URL asks for it by name, since it may be on no branch."""
        if self._mirrored and not self.resolve(commit):
            fetch = ("fetch", "--quiet", "--no-write-fetch-head", "--", self._mirrored, commit)
            run_git(self.git_dir, *fetch, variables=self._places, timeout=CLONE_SECONDS)
        return self.resolve(commit) is not None

    @property
    def remotes(self) -> list[str]:
        """Where it came from, with any credentials: `origin` first, and last this repository itself."""
        urls = [(key != "remote.origin.url", url) for key, url in self.config if re.fullmatch(r"remote\..+\.url", key)]
        own = self._mirrored or str(self.top)
        return [*(url if ":" in url else str((self.top / url).resolve()) for _, url in sorted(urls)), own]

    @cached_property
    def boundary(self) -> set[str]:
        """The commits whose parents a shallow clone leaves out."""
        listed = self.common_dir / "shallow"
        return set(listed.read_text().split()) if listed.is_file() else set()

    def is_cut_off(self, old: str, new: str) -> bool:
        """Whether a shallow clone may lack commits that only one of the two has."""
        ends = self.boundary and self.boundary.intersection(self._ask("rev-list", f"{old}...{new}", "--").split())
        # Git lists a first commit as a boundary too, if the depth happens to end there.
        return any("\nparent " in self._ask("cat-file", "commit", end).partition("\n\n")[0] for end in ends)

    def resolve(self, ref: str) -> str | None:
        # For a branch with no upstream or too short a reflog, as in `main@{u}`, git says no by dying.
        no = (1, 128) if "@{" in ref else (1,)
        return self._ask("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}", no=no).strip() or None

    def may_have_moved(self, ref: str) -> bool:
        """Whether the remote may mean another commit by `ref` than a stale copy does. Tags and hashes stay put."""
        if not self.stale:
            return False
        name = re.split(r"[~^]", ref)[0]
        full = self._ask("rev-parse", "-q", "--verify", "--symbolic-full-name", "--end-of-options", name, no=(1, 128))
        if full.strip():
            return not full.strip().splitlines()[-1].startswith("refs/tags/")
        # This is a hash, or what `git describe` makes of one, unless it is ambiguous or a search as in `:/text`.
        spelled = re.fullmatch(r"(?:.+-g)?([0-9a-f]{4,})", name, re.IGNORECASE)
        return not (spelled and (self.resolve(name) or "").startswith(spelled[1].lower()))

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

    def branch(self, ref: str) -> str | None:
        """The name of the branch that a ref stands for, without its remote's."""
        full = self._ask("rev-parse", "-q", "--verify", "--symbolic-full-name", "--end-of-options", ref, no=(1, 128))
        match = re.fullmatch(r"refs/(?:heads|remotes/[^/]+)/(.+)", full.strip())
        return match and match[1]

    def first_parents(self, commit: str) -> list[str]:
        """The commits that a branch itself has pointed at on its way to this one, oldest first."""
        return self._ask("rev-list", "--first-parent", "--reverse", commit, "--").split()

    def tags(self, *, containing: str | None = None, merged_into: str | None = None) -> list[str]:
        filters = {"--contains": containing, "--merged": merged_into}
        return self._ask("tag", "--list", *(f"{option}={ref}" for option, ref in filters.items() if ref)).splitlines()

    def has_copy(self, ref: str, commit: str) -> bool:
        """Does the history of `ref` hold the commit's patch as another commit, as after a cherry-pick?"""
        return self._ask("cherry", ref, commit, f"{commit}^").startswith("-")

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

    def last_change(self, commit: str, folder: str) -> str:
        """The latest commit up to one that changes a folder."""
        return self._ask("rev-list", "-1", commit, "--", f":(top,literal){folder}").strip() or commit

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
        # Where neither is the other's ancestor, the true fork may lie in what a shallow clone leaves out.
        if base not in (old, new) and self.is_cut_off(old, new):
            raise CutOffError(f"{self.location} lacks commits between {old[:9]} and {new[:9]}.", DEEPEN)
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
        self.fetch_trees(path)
        pairs = "".join(f"{new} {old}\n" for old, new in pairwise(path))
        changed: dict[str, list[str]] = {commit: [] for commit in path[1:]}
        files: list[str] = []
        for line in self._ask("diff-tree", "--stdin", "-r", "--name-only", "--no-renames", stdin=pairs).splitlines():
            if line in changed:
                files = changed[line]
            else:
                files.append(line)
        return list(changed.values())

    def _listing(self, commit: str, *only: str) -> list[tuple[str, str, str]]:
        """The path, the mode and the object name of each file and submodule."""
        self.fetch_trees([commit])
        rows = (row.partition("\t") for row in self._ask("ls-tree", "-r", "-z", commit, "--", *only).split("\0") if row)
        return [(name, details.split()[0], details.split()[2]) for details, _, name in rows]

    def _diffs(self, changes: str, files: Sequence[str]) -> dict[str, str]:
        """For each line of `changes`, which is a commit and perhaps another in place of its parent, its patch."""
        command, paths = ("diff-tree", "--stdin", "-r", "--no-renames"), [f":(literal){file}" for file in files]
        if self._promisors:
            rows = self._ask(*command, "--raw", "--", *paths, stdin=changes).splitlines()
            self._obtain([*{name for row in rows if row[0] == ":" for name in row.split()[2:4] if name.strip("0")}])
        shown = "\n" + self._ask(*command, "-p", "-U0", "--format=%x00%H", "--", *paths, stdin=changes)
        return {commit: patch for commit, _, patch in (part.partition("\n") for part in shown.split("\n\0")[1:])}

    def patch(self, old: str, new: str, files: Sequence[str]) -> str:
        """What differs in some files between two commits, with no lines of context."""
        return self._diffs(f"{new} {old}\n", files).get(new, "")

    def patches(self, old: str, new: str, files: Sequence[str]) -> dict[str, str]:
        """The `patch` of each commit that `new` has and `old` lacks, if it touches the files and is no merge."""
        self.fetch_trees([old, *self.since(old, new)])
        paths = [f":(literal){file}" for file in files]
        return self._diffs(self._ask("rev-list", "--full-history", "--no-merges", new, f"^{old}", "--", *paths), files)

    def blobs(self, commit: str, *only: str) -> dict[str, str]:
        """The object name of each file, or of those under the paths in `only`."""
        return {name: blob for name, _, blob in self._listing(commit, *only)}

    def submodules(self, commit: str) -> dict[str, str]:
        """The commit of each submodule, by its path."""
        return {name: pinned for name, mode, pinned in self._listing(commit) if mode == _SUBMODULE_MODE}

    def read(self, commit: str, file: str) -> str:
        return self.read_bytes(commit, file).decode(errors="replace")

    def read_bytes(self, commit: str, file: str) -> bytes:
        """A file's content, which is empty if the commit has no such file."""
        blob = self.blobs(commit, file).get(file)
        self._require([name for name in self._missing([commit]) if name == blob])
        return self._ask_bytes("cat-file", "blob", blob) if blob else b""

    def _clone(self, folder: Path) -> None:
        """Make a clone with no files, which reads this repository's objects in place."""
        options = ["--quiet", "--shared", "--no-checkout", "--template="]
        if not self.is_bare:
            # Git accepted the owner when it found this repository. The user's `safe.directory` names the working
            # tree, while a clone looks for an entry that names the `.git` in it.
            trusting = ["git", "-c", f"safe.directory={self.git_dir}", "upload-pack"]
            options.append(f"--upload-pack={shlex.join(trusting)}")
        try:
            run_git(folder.parent, "clone", *options, "--", self.git_dir, folder, timeout=CLONE_SECONDS)
        except GitError as error:
            problem = f"Cannot copy {self.location}:\n{tail(error.stderr)}"
            raise UnreachableError(problem, "Check the disk's space, and that `git clone` can read it.") from None
        # Git knows nothing of our stores, and of a shallow repository it copies only what a branch reaches.
        (folder / ".git/objects/info/alternates").write_bytes(b"".join(bytes(store) + b"\n" for store in self._stores))
        if self.boundary:
            shutil.copy(self.common_dir / "shallow", folder / ".git")

    def check_out(self, commit: str, folder: Path) -> list[MissingFile]:
        """Make a real checkout, with tags, since builds often take their version from git, and list what it lacks.

        Submodules stay empty and large files stay pointers: `checkout.py` fills those in.
        """
        self.fetch_trees([commit])
        refusal = self._obtain(self._missing([commit]))
        self._clone(folder)
        inside = partial(run_git, folder, variables=configured(_NO_LFS))
        try:
            inside("update-ref", "--no-deref", "HEAD", commit)
            inside("read-tree", "HEAD")
            inside("checkout-index", "--all", "--force", "--index", timeout=CLONE_SECONDS)
        except GitError as error:
            if "No space left" in error.stderr:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder)) from None
            absent = list(filter(None, os.fsdecode(inside("ls-files", "-z", "--deleted")).split("\0")))
            hint = f"Give a full clone in place of {self.location}, or check it with `git fsck`."
            if not absent:
                raise IncompleteError(f"{commit[:9]} cannot be checked out:\n{tail(error.stderr)}", hint) from None
            if refusal:
                reason = f"the partial clone cannot fetch it ({refusal})"
                return [MissingFile(path, reason, _REACH, UnreachableError) for path in absent]
            return [MissingFile(path, "git cannot read it", hint) for path in absent]
        return []

    def working_tree(self, clone: Path, leave_out: Path, cache: Cache) -> tuple["Repository", str]:
        """Commit what `git add --all` would, here and in each submodule, except for the files under `leave_out`.

        The objects go to a new clone, so this gives a view of the repository that reads them too, and the commit.
        That is a child of HEAD with HEAD's date, so the same files give the same commit and the same wheel.
        """
        self.fetch_trees(["HEAD"])
        self._clone(clone)
        reading = self._places | _OFFLINE | {"GIT_WORK_TREE": str(self.top)}
        listed = partial(run_git, self.top, "ls-files", "-z", variables=reading)
        rows = (row.partition("\t") for row in os.fsdecode(listed("--stage", "-t")).split("\0") if row)
        tracked = {name: details.split() for details, _, name in rows}
        untracked = (name.rstrip("/") for name in os.fsdecode(listed("--others", "--exclude-standard")).split("\0"))
        files, entries, submodules = [], [], {}
        for number, name in enumerate(filter(None, [*tracked, *untracked])):
            path, (tag, mode, staged, _) = self.top / name, tracked.get(name, [""] * 4)
            if path.is_relative_to(leave_out):
                continue
            if path.is_symlink() or path.is_file():
                files.append(name)
            elif (path / ".git").exists() and (inner := Repository(str(path), cache)).resolve("HEAD"):
                submodules[name], pinned = inner.working_tree(clone / f"submodule-{number}", leave_out, cache)
                entries.append(f"{_SUBMODULE_MODE} {pinned}\t{name}")
            # What a sparse checkout skips, and a submodule that is not initialised, have not been deleted.
            elif tag == "S" or (mode == _SUBMODULE_MODE and path.is_dir()):
                entries.append(f"{mode} {staged}\t{name}")

        # Git updates the time of an object that it is asked to write again. So that the user's stay untouched,
        # it writes to an empty store, and reads no other.
        (store := clone / ".git" / "fresh").mkdir()
        places = {"GIT_DIR": str(clone / ".git"), "GIT_WORK_TREE": str(self.top), "GIT_OBJECT_DIRECTORY": str(store)}
        for option, lines in (("--stdin", files), ("--index-info", entries)):
            given = os.fsencode("".join(f"{line}\0" for line in lines))
            run_git(
                self.top, "update-index", "--add", "-z", option, stdin=given, variables=places, timeout=CLONE_SECONDS
            )
        tree = run_git(self.top, "write-tree", "--missing-ok", variables=places).decode().strip()
        head, moment = self._ask("log", "-1", "--no-show-signature", "--format=%H %ct").split()
        details = {"NAME": "bisect-perf", "EMAIL": "", "DATE": f"@{moment} +0000"}
        identity = {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in details.items()}
        with (clone / ".git/objects/info/alternates").open("a") as alternates:
            alternates.write("../fresh\n")
        arguments = ("commit-tree", "--no-gpg-sign", "-p", head, "-m", "Uncommitted changes", tree)
        commit = run_git(clone, *arguments, variables=identity).decode().strip()

        view = copy.copy(self)
        view._stores = [*self._stores, store, clone / ".git/objects"]
        view.uncommitted = Uncommitted(clone / ".git", submodules)
        return view, commit
