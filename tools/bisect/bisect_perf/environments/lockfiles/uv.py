"""uv.lock, of which every extra and group of the project counts."""
# ruff: noqa: RUF012 (pydantic copies a default for each instance)

from collections import defaultdict, deque
from collections.abc import Iterator

from bisect_perf.environments.lockfiles.files import Entry, LockFile, Table
from bisect_perf.environments.lockfiles.pins import Pins, python_specifier


class _Dependency(Entry):
    extra: list[str] = []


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


class _Lock(Table):
    requires_python: str | None = None
    manifest: _Manifest = _Manifest()
    package: list[_Package]


def recognizes(file: LockFile) -> bool:
    """No key is unique to uv.lock, so it takes any TOML that is left, and its schema says what that lacks."""
    return bool(file.toml)


def read(file: LockFile, pins: Pins) -> str | None:
    lock = file.parse(_Lock)
    for index in _needed(lock, file, pins):
        package, where = lock.package[index], file.where(index)
        if package.is_project or "directory" in package.source:
            pins.skip_local(package.name, where)
        elif "git" in package.source or not package.version:
            pins.add_url(package.name, package.source.get("git", ""), where, package.version)
        else:
            pins.add_fork(package.name, package.version, where)
    return python_specifier(lock.requires_python)


def _needed(lock: _Lock, file: LockFile, pins: Pins) -> Iterator[int]:
    """The positions of the packages that the project needs on the target, its direct dependencies first."""
    # A package that is locked at several versions has one table, a fork, for each.
    forks: dict[str, list[int]] = defaultdict(list)
    for index, package in enumerate(lock.package):
        if any(pins.applies(marker, file.where(index)) for marker in package.resolution_markers or [""]):
            forks[package.name].append(index)

    # A script's lock has no project. Its roots are in the manifest, or else are what no package depends on.
    needed = {edge.name for package in lock.package for edge in package.dependencies}
    roots = (
        [_Dependency(name=package.name) for package in lock.package if package.is_project]
        or lock.manifest.requirements
        or [_Dependency(name=package.name) for package in lock.package if package.name not in needed]
    )
    queue = deque((edge, str(file.path)) for edge in roots)
    seen: set[tuple[int, str]] = set()
    while queue:
        edge, where = queue.popleft()
        for index in forks[edge.name] if pins.applies(edge.marker, where) else []:
            package = lock.package[index]
            if edge.version not in (None, package.version):
                continue
            parts = {"": package.dependencies, **package.optional_dependencies}
            parts |= {f"group {name}": edges for name, edges in package.dev_dependencies.items()}
            for part in parts if package.is_project else ["", *edge.extra]:
                if (index, part) not in seen:
                    seen.add((index, part))
                    queue.extend((onward, file.where(index)) for onward in parts.get(part, []))
                    if not part:
                        yield index
