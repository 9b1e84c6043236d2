"""Read the exact versions in a user's lock file.

A path and the target's markers enter, and a `UserLock` leaves. No message or note repeats a URL, which may hold
credentials. A new format is a module that follows `LockFormat`, named in `FORMATS`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from bisect_perf.environments.lockfiles import poetry, pylock, requirements, uv
from bisect_perf.environments.lockfiles.files import MAX_LOCK_BYTES, ON_DISK, LockFile, Origin
from bisect_perf.environments.lockfiles.pins import Pins
from bisect_perf.errors import InputError
from bisect_perf.report import notes
from bisect_perf.report.notes import Note

__all__ = ["MAX_LOCK_BYTES", "ON_DISK", "Origin", "UserLock", "read_lock"]


class LockFormat(Protocol):
    INSTALLER: str
    """The command by which the lock's own tool takes a requirement."""

    def recognizes(self, file: LockFile) -> bool:
        """Judge by the content, since the two locks of a comparison are seldom both under their usual name."""

    def read(self, file: LockFile, pins: Pins) -> str | None:
        """Add the packages that apply to `pins`, and return the Pythons that the lock is for, if it says."""


# The first that recognizes a file reads it.
FORMATS: tuple[LockFormat, ...] = (requirements, pylock, poetry, uv)


@dataclass(frozen=True)
class UserLock:
    """Versions by canonical name, and notes on whatever was left out or inferred."""

    pins: dict[str, str]
    requires_python: str | None
    notes: tuple[Note, ...]
    indexes: dict[str, str] = field(default_factory=dict, repr=False)
    """The URL of the index that each package was locked from, where the format says."""
    installer: str = field(default="", compare=False)
    inexact: dict[str, Note] = field(default_factory=dict)
    """A note for each package from git or a URL, which is left out or stood in for."""
    local: dict[str, str] = field(default_factory=dict)
    """The packages that are left out because they come from a folder, each with its place in the lock."""
    folders: dict[str, Path] = field(default_factory=dict)
    git: dict[str, tuple[str, str]] = field(default_factory=dict, repr=False)
    """The URL and the ref of each package from git. `from_git` installs these and `folders` as they are."""


def read_lock(path: Path, markers: Mapping[str, str] | None = None, origin: Origin = ON_DISK) -> UserLock:
    """The pins that apply here, or where the PEP 508 variables in `markers` hold."""
    file, pins = LockFile(path, origin=origin), Pins(markers or {})
    form = next(each for each in FORMATS if each.recognizes(file))
    requires_python = form.read(file, pins)
    if not pins.python_fits(requires_python):
        pins.notes.append(notes.ForOtherPython(file.name, requires_python, pins.python))
    if not (pins.versions or pins.git):
        left_out = [*pins.inexact.values(), *pins.notes]
        raise InputError(
            " ".join([f"{file.name} pins no package for this Python and platform.", *map(str, left_out[:3])]),
            hint="Give the output of `pip list --format=freeze`, or a uv.lock, poetry.lock or pylock.toml.",
        )
    versions = dict(sorted(pins.versions.items()))
    others = (pins.inexact, pins.local, pins.folders, pins.git)
    return UserLock(versions, requires_python, tuple(pins.notes), pins.indexes, form.INSTALLER, *others)
