"""poetry.lock, of which every extra and group of the project counts."""
# ruff: noqa: RUF012 (pydantic copies a default for each instance)

from collections import defaultdict
from typing import Literal

from packaging.utils import canonicalize_name
from pydantic import Field
from pypi_simple import PYPI_SIMPLE_ENDPOINT

from bisect_perf.environments.lockfiles.files import Entry, LockFile, Table
from bisect_perf.environments.lockfiles.pins import Pins, python_specifier


class _Dependency(Table):
    markers: str | None = None


class _Source(Table):
    type: Literal["legacy", "url", "file", "git", "directory"] = "legacy"
    reference: str = ""
    resolved_reference: str = Field(default="", alias="resolved_reference")
    url: str | None = None


class _Package(Entry):
    python_versions: str = "*"
    markers: str | dict[str, str] | None = None
    groups: list[str] = []
    source: _Source = _Source()
    dependencies: dict[str, str | _Dependency | list[_Dependency]] = {}


class _Metadata(Table):
    python_versions: str = "*"


class _Lock(Table):
    metadata: _Metadata
    extras: dict[str, list[str]] = {}
    package: list[_Package]


INSTALLER = "poetry add"


def recognizes(file: LockFile) -> bool:
    return "metadata" in file.toml


def read(file: LockFile, pins: Pins) -> str | None:
    lock = file.parse(_Lock)
    # Before Poetry 2, a package has no markers: they are only on the dependencies that lead to it.
    needs: dict[str, list[str]] = defaultdict(list)
    for package in lock.package:
        for name, need in package.dependencies.items():
            for option in need if isinstance(need, list) else [need]:
                marker = "" if isinstance(option, str) else option.markers or ""
                needs[canonicalize_name(name)].append("" if "extra" in marker else marker)

    # A package's versions are listed oldest first, and Poetry installs the newest that fits.
    for index, package in reversed(list(enumerate(lock.package))):
        where, markers = file.where(index), package.markers
        if isinstance(markers, dict):
            conditions = [markers.get(group, "") for group in package.groups or markers]
        elif markers or package.groups:
            conditions = [markers or ""]
        else:
            conditions = needs[canonicalize_name(package.name)]
        if not any(pins.applies(marker, where, lock.extras) for marker in conditions or [""]):
            continue
        if package.source.type == "directory":
            pins.add_folder(package.name, where, file.path.parent / (package.source.url or ""))
        elif package.source.type == "git" or not package.version:
            pins.add_url(package.name, f"@{package.source.reference}", where, package.version)
            pins.add_git(package.name, package.source.url, package.source.resolved_reference)
        elif pins.python_fits(python_specifier(package.python_versions)):
            kind, url = package.source.type, package.source.url or PYPI_SIMPLE_ENDPOINT
            origin = file.index(url) if kind == "legacy" else file.folder(url) if kind == "file" else None
            pins.add_fork(package.name, package.version, where, origin)
            if kind == "url":
                pins.note_url(package.name, where)
    return python_specifier(lock.metadata.python_versions)
