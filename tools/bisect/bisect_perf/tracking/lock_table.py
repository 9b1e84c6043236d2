"""The lock table, `envs/<package>/locks.json`: a package's releases in spans that one lock serves.

asv asks for one revision at a time, so there the lock must depend on the revision alone.
"""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from packaging.version import Version
from pydantic import AfterValidator, StringConstraints, TypeAdapter, ValidationError

from bisect_perf.errors import InputError
from bisect_perf.model import PinChange, Point, Revision, moved_pins, pinned
from bisect_perf.profiles import SHIPPED
from bisect_perf.system.cache import write_atomically

_Pin = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*==[\w.!+]+$")]
_Version = Annotated[str, AfterValidator(lambda text: str(Version(text)))]
_Day = Annotated[str, AfterValidator(lambda text: date.fromisoformat(text).isoformat())]


@dataclass
class LockedRelease:
    day: _Day | None
    built_from: str
    added: list[_Pin] = field(default_factory=list)
    """The pins that it adds to the span's: its companion, and requirements that the span's first release lacks."""


@dataclass
class LockSpan:
    python: str
    pins: list[_Pin]
    releases: dict[_Version, LockedRelease]


@dataclass
class _File:
    format: Literal[1]
    spans: list[LockSpan]


def release_hash(package: str, version: str) -> str:
    """The stand-in for a commit hash that asv files a release's results under, so it must never change."""
    return hashlib.sha1(f"{package}=={version}".encode(), usedforsecurity=False).hexdigest()


def lock_moves(before: Point, after: Point) -> list[PinChange]:
    """The versions that differ. A package that only one side has is no move, since the other cannot be using it."""
    python = [PinChange("python", before.python, after.python)] if before.python != after.python else []
    return python + [move for move in moved_pins(before, after) if move.before and move.after]


class LockTable:
    """Reads the table under `root`, or else the shipped one, and writes under `root`."""

    def __init__(self, root: Path, package: str) -> None:
        self.package, self._path = package, root / "envs" / package / "locks.json"
        self.spans: list[LockSpan] = []
        for path in filter(Path.exists, (self._path, SHIPPED / "envs" / package / "locks.json")):
            try:
                self.spans = TypeAdapter(_File).validate_json(path.read_bytes()).spans
            except ValidationError as error:
                problem = error.errors()[0]
                where = ".".join(map(str, problem["loc"]))
                raise InputError(
                    f"{path} is not a lock table ({where}: {problem['msg']}).", "Restore it from git."
                ) from None
            break

    @property
    def versions(self) -> list[str]:
        return sorted((version for span in self.spans for version in span.releases), key=Version)

    def span(self, version: str) -> LockSpan:
        return next(span for span in self.spans if version in span.releases)

    def entry(self, version: str) -> LockedRelease:
        return self.span(version).releases[version]

    def point(self, version: str) -> Point:
        span = self.span(version)
        pins = dict(line.split("==") for line in (*span.pins, *span.releases[version].added))
        return Point(span.python, pinned(pins), Revision(self.package, version))

    def neighbours(self, version: str) -> list[str]:
        """The nearest release in the table that is not newer, then the nearest newer one."""
        earlier = [known for known in self.versions if Version(known) <= Version(version)]
        return earlier[-1:] + self.versions[len(earlier) :][:1]

    def save(self) -> None:
        for span in self.spans:
            span.releases = dict(sorted(span.releases.items(), key=lambda item: Version(item[0])))
        self.spans.sort(key=lambda span: min(map(Version, span.releases)))
        data = TypeAdapter(_File).dump_python(_File(1, self.spans))
        write_atomically(self._path, json.dumps(data, indent=1) + "\n")
