"""pylock.toml (PEP 751), of which the default groups count.

`packaging.pylock` is not used: it refuses a whole lock for a missing hash, which decides no version.
"""
# ruff: noqa: RUF012 (pydantic copies a default for each instance)

from typing import Any

from bisect_perf.environments.lockfiles.files import Entry, LockFile, Table
from bisect_perf.environments.lockfiles.pins import Pins, python_specifier


class _Package(Entry):
    index: str | None = None
    directory: dict[str, Any] | None = None
    vcs: dict[str, Any] = {}
    archive: dict[str, Any] = {}


class _Lock(Table):
    requires_python: str | None = None
    default_groups: list[str] = []
    packages: list[_Package]


def recognizes(file: LockFile) -> bool:
    return "lock-version" in file.toml


def read(file: LockFile, pins: Pins) -> str | None:
    lock = file.parse(_Lock)
    for index, package in enumerate(lock.packages):
        where = file.where(index)
        if not pins.applies(package.marker, where, lock.default_groups):
            continue
        if package.directory is not None:
            pins.skip_local(package.name, where)
        elif package.vcs:
            pins.add_url(package.name, f"@{package.vcs.get('requested-revision')}", where, package.version)
        elif package.version:
            pins.add(package.name, package.version, where, file.index(package.index))
        else:
            pins.add_url(package.name, str(package.archive.get("url") or package.archive.get("path")), where)
    return python_specifier(lock.requires_python)
