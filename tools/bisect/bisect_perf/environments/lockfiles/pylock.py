"""pylock.toml (PEP 751), of which the default groups count.

`packaging.pylock` is not used: it refuses a whole lock for a missing hash, which decides no version.
"""
# ruff: noqa: RUF012 (pydantic copies a default for each instance)

from typing import Any

from bisect_perf.environments.lockfiles.files import Entry, LockFile, Table
from bisect_perf.environments.lockfiles.pins import Pins, python_specifier


class _File(Table):
    url: str | None = None
    path: str | None = None


class _Package(Entry):
    index: str | None = None
    directory: dict[str, Any] | None = None
    vcs: dict[str, Any] = {}
    archive: _File = _File()
    wheels: list[_File] = []


class _Lock(Table):
    requires_python: str | None = None
    default_groups: list[str] = []
    packages: list[_Package]


INSTALLER = "pip install"


def recognizes(file: LockFile) -> bool:
    return "lock-version" in file.toml


def read(file: LockFile, pins: Pins) -> str | None:
    lock = file.parse(_Lock)
    for index, package in enumerate(lock.packages):
        where = file.where(index)
        if not pins.applies(package.marker, where, lock.default_groups):
            continue
        if package.directory is not None:
            pins.add_folder(package.name, where, file.path.parent / str(package.directory.get("path")))
        elif package.vcs:
            pins.add_url(package.name, f"@{package.vcs.get('requested-revision')}", where, package.version)
            pins.add_git(package.name, package.vcs.get("url"), package.vcs.get("commit-id"))
        elif package.version:
            path = next((each.path for each in (package.archive, *package.wheels) if each.path), None)
            pins.add(package.name, package.version, where, file.index(package.index) or file.folder(path))
            if package.archive.url and not path:
                pins.note_url(package.name, where)
        else:
            pins.add_url(package.name, str(package.archive.url or package.archive.path), where)
    return python_specifier(lock.requires_python)
