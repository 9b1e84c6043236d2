"""uv.lock, of which every extra and group of the project counts. Where two conflict, the first one's versions do.

`uv export` cannot stand in. Without the project's files it is experimental, and it refuses conflicting extras. Its
requirements do not say which index a package came from, and its pylock.toml needs every wheel that has no hash.
"""
# ruff: noqa: RUF012 (pydantic copies a default for each instance)

import re
from collections import defaultdict, deque
from collections.abc import Iterator

from bisect_perf.environments.lockfiles.files import Entry, LockFile, Table
from bisect_perf.environments.lockfiles.pins import Pins, python_specifier

# In a marker, uv tests for a conflicting extra or group by a name that it makes up for it.
_CONFLICT_TEST = re.compile(r"""extra (==|!=) ['"]((?:extra|group|project)-\d+-[\w.-]+)['"]""")


class _Dependency(Entry):
    extra: list[str] = []
    source: dict[str, str] = {}


class _Package(Entry):
    source: dict[str, str] = {}
    resolution_markers: list[str] = []
    dependencies: list[_Dependency] = []
    optional_dependencies: dict[str, list[_Dependency]] = {}
    dev_dependencies: dict[str, list[_Dependency]] = {}

    @property
    def is_project(self) -> bool:
        return "editable" in self.source or "virtual" in self.source


class _Manifest(Table):
    requirements: list[_Dependency] = []


class _Rival(Table):
    """An extra, a group or a whole project that cannot be installed together with some others."""

    package: str = ""
    extra: str | None = None
    group: str | None = None

    @property
    def label(self) -> str:
        kind = "extra" if self.extra else "group" if self.group else "project"
        return "-".join(filter(None, [kind, str(len(self.package)), self.package, self.extra or self.group]))


class _Lock(Table):
    conflicts: list[list[_Rival]] = []
    requires_python: str | None = None
    manifest: _Manifest = _Manifest()
    package: list[_Package]


INSTALLER = "uv add"


def recognizes(file: LockFile) -> bool:
    """No key is unique to uv.lock, so it takes any TOML that is left, and its schema says what that lacks."""
    return bool(file.toml)


def read(file: LockFile, pins: Pins) -> str | None:
    lock = file.parse(_Lock)
    taken: dict[str, int] = {}
    for index in dict.fromkeys(i for off in _choices(lock) for i in _needed(lock, file, pins, off, taken)):
        package, where = lock.package[index], file.where(index)
        if package.is_project or "directory" in package.source:
            path = package.source.get("editable") or package.source.get("directory")
            name = "." if "." in package.source.values() else package.name
            pins.add_folder(name, where, file.path.parent / path if path else None)
        elif "git" in package.source or not package.version:
            pins.add_url(package.name, url := package.source.get("git", ""), where, package.version)
            pins.add_git(package.name, re.split("[?#]", url)[0], url.partition("#")[2])
        else:
            origin = file.index(package.source.get("registry")) or file.folder(package.source.get("path"))
            pins.add_fork(package.name, package.version, where, origin)
            if "url" in package.source:
                pins.note_url(package.name, where)
    return python_specifier(lock.requires_python)


def _choices(lock: _Lock) -> Iterator[set[str]]:
    """Ways to settle the conflicts, each as the rivals that it leaves out. Every rival gets its turn."""
    conflicts = [[rival.label for rival in rivals] for rivals in lock.conflicts]
    labels = list(dict.fromkeys(label for rivals in conflicts for label in rivals))
    for favourite in labels or [""]:
        off: set[str] = set()
        for label in (favourite, *labels):
            if label not in off:
                off |= {rival for rivals in conflicts if label in rivals for rival in rivals} - {label}
        yield off


def _needed(lock: _Lock, file: LockFile, pins: Pins, off: set[str], taken: dict[str, int]) -> Iterator[int]:
    """The positions of the packages that the project needs on the target, its direct dependencies first.

    `taken` holds the first fork that was reached of each package. What only another fork needs is left out.
    """

    def settled(test: re.Match[str]) -> str:
        return "os_name != ''" if (test[2] not in off) == (test[1] == "==") else "os_name == ''"

    def applies(marker: str | None, where: str) -> bool:
        return pins.applies(_CONFLICT_TEST.sub(settled, marker or ""), where)

    # A package that is locked at several versions has one table, a fork, for each.
    forks: dict[str, list[int]] = defaultdict(list)
    for index, package in enumerate(lock.package):
        if any(applies(marker, file.where(index)) for marker in package.resolution_markers or [""]):
            forks[package.name].append(index)

    # A script's lock has no project. Its roots are in the manifest, or else are what no package depends on.
    needed = {edge.name for package in lock.package for edge in package.dependencies}
    roots = (
        [_Dependency(name=package.name) for package in lock.package if package.is_project]
        or lock.manifest.requirements
        or [_Dependency(name=package.name) for package in lock.package if package.name not in needed]
    )
    queue = deque((edge, file.name) for edge in roots)
    seen: set[tuple[int, str]] = set()
    while queue:
        edge, where = queue.popleft()
        for index in forks[edge.name] if applies(edge.marker, where) else []:
            package = lock.package[index]
            if edge.version not in (None, package.version) or edge.source not in ({}, package.source):
                continue
            if taken.setdefault(package.name, index) != index:
                yield index
                continue
            parts = {"": package.dependencies, **package.optional_dependencies}
            parts |= {f"group {name}": edges for name, edges in package.dev_dependencies.items()}
            for part in parts if package.is_project else ["", *edge.extra]:
                kind, _, name = part.rpartition(" ")
                rival = _Rival(package=package.name, **{kind or "extra": name})
                if (index, part) not in seen and rival.label not in off:
                    seen.add((index, part))
                    queue.extend((onward, file.where(index)) for onward in parts.get(part, []))
                    if not part:
                        yield index
