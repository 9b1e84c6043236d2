"""A package's releases as asv's repository: `"repo": "pypi:NAME"`."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from asv.repo import NoSuchNameError, Repo
from asv.util import UserError
from packaging.utils import canonicalize_name

from bisect_perf.errors import InputError, UnreachableError
from bisect_perf.history.index import Index
from bisect_perf.history.settings import read_settings
from bisect_perf.system.cache import Cache
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.results import asv_date

PREFIX = "pypi:"


class Releases(Repo):  # type: ignore[misc]
    """One branch, whose commits are the releases. Until it is pulled it knows only those in the lock table.

    `pypi:NAME@BRANCH` stands for the recorded commits of a branch, so that a site needs no repository.
    """

    dvcs = "index"
    _default_branch = "releases"

    def __init__(self, url: str, mirror_path: str) -> None:
        package, at, branch = url.removeprefix(PREFIX).partition("@")
        self.package = canonicalize_name(package)
        try:
            self.table = table = LockTable(Path.cwd(), self.package + at + branch)
        except InputError as error:
            raise UserError(f"{error} {error.hint}") from None
        self._days = {key: table.entry(key).day for key in table.versions}
        self._tagged = set(self._days)

    @classmethod
    def url_match(cls, url: str) -> bool:
        return url.startswith(PREFIX)

    def pull(self) -> None:
        if self.table.branch:
            return
        with suppress(UnreachableError):
            releases = Index(read_settings(), Cache()).releases(self.package)
            self._days = {str(r.version): r.day for r in releases if r.ordinary} | self._days

    def _hashes(self) -> dict[str, str]:
        """Maps each release's hash to its version, oldest first."""
        return {self.table.hash(key): key for key in sorted(self._days, key=self.table.rank)}

    def get_hash_from_name(self, name: str | None) -> str:
        if name and name.endswith("^"):
            return self.get_hash_from_parent(name[:-1])
        for _ in range(2):  # A name that is not known is looked for again after a pull.
            hashes = self._hashes()
            if hashes and name in (None, "HEAD", self._default_branch):
                return list(hashes)[-1]
            for hash, version in hashes.items():
                if name and (name == version or (len(name) >= 7 and hash.startswith(name))):
                    return hash
            self.pull()
        raise NoSuchNameError(name)

    def get_hash_from_parent(self, name: str) -> str:
        hash = self.get_hash_from_name(name)
        if position := list(self._hashes()).index(hash):
            return list(self._hashes())[position - 1]
        raise NoSuchNameError(f"{name}^")

    def version(self, name: str) -> str:
        hash = self.get_hash_from_name(name)
        return self._hashes()[hash]

    def get_name_from_hash(self, commit: str) -> str | None:
        with suppress(NoSuchNameError):
            return self.version(commit)
        return None

    def get_date(self, hash: str) -> int:
        version = self.version(hash)  # This may pull, which replaces `_days`.
        return asv_date(self._days[version])

    get_date_from_name = get_date

    def get_range_spec(self, commit_a: str, commit_b: str) -> str:
        return f"{commit_a}..{commit_b}"

    def get_new_range_spec(self, latest_result: str, branch: str | None = None) -> str:
        return f"{latest_result}.."

    def get_hashes_from_range(self, range: str) -> list[str]:
        """Ranges read as in git, newest first: `A..B` leaves A out, and `A^!` is A. A bare version is one release."""
        old, dots, new = range.removesuffix("^!").rpartition("..")
        try:
            last, first = self.get_hash_from_name(new or None), self.get_hash_from_name(old) if old else None
        except NoSuchNameError as error:
            raise UserError(f"{self.package} has no release {error}") from None
        if not dots and new != self._default_branch:
            return [last]
        hashes = list(self._hashes())
        if first is None:  # Releases before the lock table's first are too old for the suites.
            first = next((hash for hash in hashes if self._hashes()[hash] in self._tagged), hashes[0])
            return hashes[hashes.index(first) : hashes.index(last) + 1][::-1]
        return hashes[hashes.index(first) + 1 : hashes.index(last) + 1][::-1]

    def get_branch_commits(self, branch: str | None) -> list[str]:
        return self.get_hashes_from_range(self._default_branch)

    def get_tags(self) -> dict[str, str]:
        return {self.table.label(key): hash for hash, key in self._hashes().items() if key in self._tagged}

    def get_revisions(self, commits: Iterable[str]) -> dict[str, int]:
        wanted = set(commits)
        if not wanted <= self._hashes().keys():
            self.pull()
        return {hash: position for position, hash in enumerate(self._hashes()) if hash in wanted}
