"""The lock table, `envs/<history>/locks.json`: a history's revisions in spans that one lock serves.

A history is a package's releases, and has the package's name, or the commits of a branch, and is named
`package@branch`. A revision's *key* is its version or its commit's hash.

asv asks for one revision at a time, so there the lock must depend on the revision alone.
"""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, cast

from packaging.version import Version
from pydantic import AfterValidator, StringConstraints, TypeAdapter, ValidationError

from bisect_perf.errors import InputError
from bisect_perf.model import PinChange, Point, Revision, moves, pinned
from bisect_perf.profiles import SHIPPED
from bisect_perf.system.cache import write_atomically
from bisect_perf.system.text import redact_json

T = TypeVar("T")
_HASH = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_Pin = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*==[\w.!+]+$")]
_Key = Annotated[str, AfterValidator(lambda text: text if _HASH.fullmatch(text) else str(Version(text)))]
_Day = Annotated[str, AfterValidator(lambda text: date.fromisoformat(text).isoformat())]


@dataclass
class LockedRelease:
    day: _Day | None
    built_from: str
    added: list[_Pin] = field(default_factory=list)
    """The pins that it adds to the span's: its companion, and requirements that the span's first release lacks."""
    position: int | None = None
    """For a commit, how many first parents it has, which orders a branch without its repository."""
    tag: str | None = None


@dataclass
class LockSpan:
    python: str
    pins: list[_Pin]
    releases: dict[_Key, LockedRelease]


@dataclass
class _File:
    format: Literal[1]
    spans: list[LockSpan]


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def parsed(kind: type[T], text: bytes, path: Path, noun: str) -> T:
    """What a stored file holds, or an error that names the file and its first fault."""
    try:
        return cast(T, _adapter(kind).validate_json(text.decode("utf-8-sig", "replace")))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        hint = "If a later bisect-perf wrote it, upgrade. Otherwise restore it from git."
        raise InputError(f"{path} is not {noun} ({where}: {problem['msg']}).", hint) from None


def release_hash(package: str, version: str) -> str:
    """The stand-in for a commit hash that asv files a release's results under, so it must never change."""
    return hashlib.sha1(f"{package}=={version}".encode(), usedforsecurity=False).hexdigest()


def lock_moves(before: Point, after: Point) -> list[PinChange]:
    """The versions that differ. A package that only one side has is no move, since the other cannot be using it."""
    return [move for move in moves(before, after) if move.before and move.after]


def history_name(package: str, branch: str | None) -> str:
    """It names a folder, so a branch's slashes become tildes, which git allows in no name."""
    return f"{package}@{branch.replace('/', '~')}" if branch else package


class LockTable:
    """Reads the table under `root`, or else the shipped one, and writes under `root`."""

    def __init__(self, root: Path, name: str) -> None:
        self.name, self._path = name, root / "envs" / name / "locks.json"
        self.package, _, branch = name.partition("@")
        self.branch = branch.replace("~", "/") or None
        self.spans: list[LockSpan] = []
        self.positions: dict[str, int] = {}
        """On a branch, the position of each commit in the table, and of those that are about to enter it."""
        for path in filter(Path.exists, (self._path, SHIPPED / "envs" / name / "locks.json")):
            self.spans = parsed(_File, path.read_bytes(), path, "a lock table").spans
            entries = {key: entry for span in self.spans for key, entry in span.releases.items()}
            self.positions = {key: entry.position for key, entry in entries.items() if entry.position is not None}
            if self.branch and len(self.positions) < len(entries):
                raise InputError(f"{path} is not a lock table (a commit has no position).", "Restore it from git.")
            break

    def rank(self, key: str) -> Version:
        """A value by which keys sort, oldest first."""
        return Version(str(self.positions[key]) if self.branch else key)

    @property
    def versions(self) -> list[str]:
        """The keys, oldest first."""
        return sorted((key for span in self.spans for key in span.releases), key=self.rank)

    def __contains__(self, key: str) -> bool:
        return any(key in span.releases for span in self.spans)

    def revision(self, key: str) -> Revision:
        return Revision(self.package, commit=key) if self.branch else Revision(self.package, key)

    def hash(self, key: str) -> str:
        """What asv files the revision's results under."""
        return key if self.branch else release_hash(self.package, key)

    def label(self, key: str) -> str:
        """The revision as a person would name it."""
        return (self.branch and key in self and self.entry(key).tag) or str(self.revision(key))

    def span(self, key: str) -> LockSpan:
        return next(span for span in self.spans if key in span.releases)

    def entry(self, key: str) -> LockedRelease:
        return self.span(key).releases[key]

    def point(self, key: str) -> Point:
        span = self.span(key)
        pins = dict(line.split("==") for line in (*span.pins, *span.releases[key].added))
        return Point(span.python, pinned(pins), self.revision(key))

    def neighbours(self, key: str) -> list[str]:
        """The nearest revision in the table that is not newer, then the nearest newer one."""
        earlier = [known for known in self.versions if self.rank(known) <= self.rank(key)]
        return earlier[-1:] + self.versions[len(earlier) :][:1]

    def save(self) -> None:
        for span in self.spans:
            span.releases = dict(sorted(span.releases.items(), key=lambda item: self.rank(item[0])))
        self.spans.sort(key=lambda span: min(map(self.rank, span.releases)))
        data = TypeAdapter(_File).dump_python(_File(1, self.spans))
        for entry in (entry for span in data["spans"] for entry in span["releases"].values()):
            entry["tag"] = redact_json(entry["tag"])
            if not self.branch:
                del entry["position"], entry["tag"]
        write_atomically(self._path, json.dumps(data, indent=1) + "\n")
