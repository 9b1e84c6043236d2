"""A commit's checkout with its submodules and its large (LFS) files, from wherever they can be had."""

import os
import re
import shutil
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bisect_perf.errors import BisectPerfError
from bisect_perf.history.git import CLONE_SECONDS, GitError, MissingFile, Repository, configured, read_config, run_git
from bisect_perf.history.transport import local_path
from bisect_perf.system.cache import Cache

_POINTER = re.compile(rb"version https://git-lfs\S+\r?\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\r?\nsize (\d+)")
_POINTER_BYTES = 1024  # LFS's specification keeps a pointer below this size.
# These settings of a clone say how to reach its server.
_ACCESS = re.compile(r"(lfs|http|credential|url)\.|core\.sshcommand")


def submodule_url(url: str, remote: str) -> str:
    """As git reads it: a URL that starts with a dot is relative to the remote of the repository that names it."""
    if not url.startswith(("./", "../")):
        return url
    remote = remote.rstrip("/").removesuffix("/.git") + "/"
    while url.startswith(("./", "../")):
        step, _, url = url.partition("/")
        if step == "..":
            remote = re.sub(r"[^/:]+/$", "", remote)  # A colon ends the host in `git@host:project`.
    return remote + url


class Checkouts:
    """It remembers what could not be had, so that a dead server is not waited for at every commit."""

    def __init__(self, cache: Cache) -> None:
        self._cache, self._opening = cache, threading.Lock()
        self._opened: dict[str, Repository | str] = {}
        self._refused: dict[str, str] = {}

    def make(self, repository: Repository, commit: str, folder: Path) -> list[MissingFile]:
        """Check a commit out as fully as can be done, and list what it lacks."""
        missing = [*repository.check_out(commit, folder), *self._fill_large_files(repository, commit, folder)]
        for path, pinned in repository.submodules(commit).items():
            reasons = []
            for source in self._sources(repository, folder, path):
                try:
                    if isinstance(source, Repository) and source.fetch_commit(pinned):
                        inner = self.make(source, pinned, folder / path)
                        missing += [replace(absent, path=f"{path}/{absent.path}") for absent in inner]
                        break
                    reasons.append(source if isinstance(source, str) else f"{source.location} lacks {pinned[:9]}.")
                except BisectPerfError as error:
                    shutil.rmtree(folder / path, ignore_errors=True)
                    (folder / path).mkdir()
                    reasons.append(str(error))
            else:
                hint = "In a clone, run `git submodule update --init --recursive`, and give that clone's path."
                reason = " ".join(reasons).rstrip(".") or "no URL is known for it"
                missing.append(MissingFile(path, f"this submodule cannot be had: {reason}", hint))
        return missing

    def _open(self, location: str) -> Repository | str:
        """A repository, or the reason why it cannot be opened."""
        with self._opening:
            if location not in self._opened:
                try:
                    self._opened[location] = Repository(location, self._cache)
                except BisectPerfError as error:
                    self._opened[location] = str(error)
            return self._opened[location]

    def _sources(self, repository: Repository, checkout: Path, path: str) -> Iterator[Repository | str]:
        """The repositories that may hold a submodule: the user's own, which need no network, and then its URLs."""
        if repository.uncommitted and path in repository.uncommitted.submodules:
            yield repository.uncommitted.submodules[path]
        try:
            declared = dict(read_config(checkout, "--file=.gitmodules"))
        except GitError:  # A nested repository can be committed with no such file.
            declared = {}
        keys = [key.removesuffix(".path") for key, value in declared.items() if key.endswith(".path") and value == path]
        homes = (repository.git_dir, repository.common_dir)
        kept = [home / "modules" / key.removeprefix("submodule.") for key in keys for home in homes]
        own = [repository.top / path] if (repository.top / path / ".git").exists() else []
        urls = [known.get(f"{key}.url") for key in keys for known in (dict(repository.config), declared)]
        resolved = [submodule_url(url, remote) for url in urls if url for remote in repository.remotes]
        yield from map(self._open, dict.fromkeys([*map(str, own + list(filter(Path.is_dir, kept))), *resolved]))

    def _fill_large_files(self, repository: Repository, commit: str, checkout: Path) -> list[MissingFile]:
        """Replace each pointer with its file, from the user's LFS store or from ours, which the remote fills."""
        pointers = {}
        for name in os.fsdecode(run_git(checkout, "ls-files", "-z", "--", ":(attr:filter=lfs)")).split("\0"):
            file = checkout / name
            small = file.is_file() and not file.is_symlink() and file.stat().st_size < _POINTER_BYTES
            if small and (match := _POINTER.match(file.read_bytes())):
                pointers[name] = (match[1].decode(), int(match[2]))
        if not pointers:
            return []
        (ours := self._cache.folder("repositories") / "lfs").mkdir(exist_ok=True)
        os.utime(ours)
        storage = dict(read_config(checkout) + repository.config).get("lfs.storage", "lfs")
        stores = [repository.common_dir / storage, ours]
        stores += [repository.uncommitted.git_dir / "lfs"] if repository.uncommitted else []
        # A remote that is a folder is read directly, because git-lfs would write there.
        servers = []
        for remote in repository.remotes:
            if remote.startswith(("/", "file:")) and (folder := local_path(remote)):
                stores += [folder / ".git/lfs", folder / "lfs"]
            else:
                servers.append(remote)
        if "lfs.url" in dict(repository.config) or (checkout / ".lfsconfig").is_file():
            servers = servers or repository.remotes[:1]  # These settings name a server, whatever the remote is.

        def stored(oid: str, size: int) -> Path | None:
            files = (store / "objects" / oid[:2] / oid[2:4] / oid for store in stores)
            return next((file for file in files if file.is_file() and file.stat().st_size == size), None)

        def wanted() -> list[str]:
            return [oid for oid, size in pointers.values() if oid not in self._refused and not stored(oid, size)]

        reasons = []
        for remote in servers:
            if wanted():
                access = [setting for setting in repository.config if _ACCESS.match(setting[0])]
                settings = configured([*access, ("remote.source.url", remote), ("lfs.storage", str(ours))])
                try:
                    fetch = ("lfs", "fetch", "--include=", "--exclude=", "source", commit)
                    run_git(checkout, *fetch, variables=settings, timeout=CLONE_SECONDS)
                except GitError as error:
                    reasons.append(error.reason if shutil.which("git-lfs") else "git-lfs is not installed")
        self._refused |= dict.fromkeys(wanted(), reasons[0] if reasons else "no remote has it")

        missing = []
        for name, (oid, size) in pointers.items():
            if content := stored(oid, size):
                shutil.copyfile(content, checkout / name)
            else:
                hint = "Install git-lfs, run `git lfs fetch --all` in a clone, and give that clone's path."
                missing.append(
                    MissingFile(name, f"it is only a pointer to a file in Git LFS ({self._refused[oid]})", hint)
                )
        return missing
