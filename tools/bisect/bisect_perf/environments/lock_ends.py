"""What an end of `deps` stands for: a file, a pipe, a virtual environment, a lock in git, or a date."""

import json
import os
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import distributions
from pathlib import Path, PurePosixPath

from bisect_perf.environments.lockfiles import MAX_LOCK_BYTES, ON_DISK, Origin, UserLock, read_lock
from bisect_perf.errors import InputError
from bisect_perf.history.git import DEEPEN, Repository
from bisect_perf.history.worktree import WORKTREE
from bisect_perf.model import LATEST

LOCK_NAMES = ("uv.lock", "poetry.lock", "pylock.toml", "requirements.lock", "requirements.txt")
"""The first that a project's folder has is its lock."""
_KINDS = "Give a lock file, a git ref, REF:PATH, a virtual environment, or a date like 2024-08-01."


@dataclass(frozen=True)
class LockEnd:
    """`text` is what the user wrote. A date has a `day`, and everything else a `path` in its `origin`."""

    text: str
    day: str | None = None
    path: Path | None = None
    origin: Origin = ON_DISK
    commit: str | None = None
    python: str | None = None
    """The Python that it was used with, where that is on record."""
    is_pipe: bool = False
    is_latest: bool = False
    """It has GOOD's lock and commit, and stands for those packages as they resolve today."""

    def read(self, markers: Mapping[str, str] | None = None) -> UserLock:
        return read_lock(self.path, markers, self.origin) if self.path else UserLock({}, None, ())


def in_commit(repository: Repository, commit: str, label: str) -> Origin:
    """The files of a commit, by their paths from the repository's top."""

    def read(path: Path, most: int) -> bytes:
        if (name := os.path.normpath(path)) not in repository.blobs(commit, name):
            raise FileNotFoundError(2, "that commit has no such file")
        return repository.read_bytes(commit, name)[:most]

    return Origin(read, f"{label}:", repository.top)


def lock_in(repository: Repository, commit: str, folder: PurePosixPath) -> Path | None:
    """The lock that a commit holds in a project's folder, or above it, as a workspace does."""
    paths = [str(each / name) for each in (folder, *folder.parents) for name in LOCK_NAMES]
    held = repository.blobs(commit, *paths)
    return next((Path(path) for path in paths if path in held), None)


def _version(text: str) -> str | None:
    return found[0] if (found := re.search(r"\b3\.\d+(\.\d+)?", text)) else None


def _holding(data: bytes) -> Origin:
    return Origin(lambda path, most: data[:most])


def _installed(text: str, folder: Path, packages: Path) -> LockEnd:
    """The environment is only read, since its interpreter may be gone."""
    lines = []
    for each in sorted(distributions(path=[str(packages)]), key=lambda each: str(each.metadata["Name"])):
        source = json.loads(each.read_text("direct_url.json") or "{}")
        if each.metadata["Name"] in (None, "pip"):
            continue
        if "dir_info" in source:
            lines.append(f"-e ./{each.name}")
        elif vcs := source.get("vcs_info"):
            lines += [f"{each.name}=={each.version}", f"{each.name} @ git+{source['url']}@{vcs.get('commit_id')}"]
        elif source:  # As `pip freeze` would say, but with the version in place of an address that may be secret.
            lines.append(f"{each.name} @ https://installed/{each.name}-{each.version}.zip")
        else:
            lines.append(f"{each.name}=={each.version}")
    settings = path.read_text("utf-8", "replace") if (path := folder / "pyvenv.cfg").exists() else ""
    stated = re.search(r"^version(?:_info)? *=(.*)", settings, re.MULTILINE)
    python = _version(stated[1] if stated else packages.parent.name.removeprefix("python"))
    return LockEnd(text, path=Path(text), origin=_holding("\n".join(lines).encode()), python=python)


def _on_disk(text: str, path: Path) -> LockEnd | None:
    if path.is_file():
        is_python = path.parent.name == "bin" and path.name.startswith("python")
        return _on_disk(text, path.parent.parent) if is_python else LockEnd(text, path=path)
    if not path.is_dir():
        with path.open("rb") as pipe:
            return LockEnd(text, path=path, origin=_holding(pipe.read(MAX_LOCK_BYTES + 1)), is_pipe=True)
    if packages := next(path.glob("lib/python3*/site-packages"), None):
        return _installed(text, path, packages)
    return next((LockEnd(text, path=path / name) for name in LOCK_NAMES if (path / name).is_file()), None)


def _in_git(text: str, repository: Repository) -> LockEnd:
    ref, _, name = (text, "", "") if repository.resolve(text) else text.partition(":")
    if not (commit := repository.resolve(ref or "HEAD")):
        hint = f"{DEEPEN} {_KINDS}" if repository.boundary else _KINDS
        raise InputError(f"{text} is neither a file nor a date, and this repository has no such ref.", hint)
    folder = PurePosixPath(repository.subfolder)
    # As in git, a path starts from the top unless it begins with a dot. A file that is only here is meant too.
    is_relative = name.startswith(("./", "../")) or (name and not repository.blobs(commit, name))
    path = (
        Path(os.path.normpath(folder / name if is_relative else name)) if name else lock_in(repository, commit, folder)
    )
    if not path:
        raise InputError(f"{ref} holds none of {', '.join(LOCK_NAMES)}.", f"Name its lock, as in {ref}:locks/prod.txt.")
    python = _version(repository.read(commit, str(path.parent / ".python-version")))
    return LockEnd(text, path=path, origin=in_commit(repository, commit, ref), commit=commit, python=python)


def read_ends(good: str, bad: str, repository: Callable[[], Repository]) -> list[LockEnd]:
    """`repository` opens the one around the current folder. A file or a ref that is called `latest` is meant."""
    first = _read_end(good, repository)
    try:
        return [first, _read_end(bad, repository)]
    except InputError:
        if bad != LATEST:
            raise
    if first.day:
        return [first, LockEnd(bad, day=date.today().isoformat())]
    return [first, replace(first, text=bad, is_pipe=False, is_latest=True)]


def _read_end(text: str, repository: Callable[[], Repository]) -> LockEnd:
    if text == "-":
        data = sys.stdin.buffer.read(MAX_LOCK_BYTES + 1)
        return LockEnd(text, path=Path("standard input"), origin=_holding(data), is_pipe=True)
    path = Path() if text == WORKTREE else Path(text)
    if os.path.exists(path) and (end := _on_disk(text, path)):
        return end
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return LockEnd(text, day=date.fromisoformat(text).isoformat())
    try:
        opened = repository()
    except InputError:
        what = "a folder with no lock and no environment" if os.path.isdir(path) else "neither a file nor a date"
        raise InputError(f"{text} is {what}.", _KINDS) from None
    return _in_git(text, opened)
