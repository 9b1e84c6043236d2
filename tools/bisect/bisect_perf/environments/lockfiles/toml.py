"""Read uv.lock, poetry.lock and pylock.toml, each of which locks for many Pythons and platforms at once.

For uv and Poetry every extra and group of the project counts; for pylock.toml, its default groups.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from pydantic import ValidationError

from bisect_perf.environments.lockfiles.pins import Pins
from bisect_perf.environments.lockfiles.schemas import Named, PoetryLock, Pylock, UvEdge, UvLock
from bisect_perf.errors import InputError

_HEADER = re.compile(r"[ \t]*+\[\[ *packages? *\]\]")
_REGENERATE = "Give a uv.lock, poetry.lock or pylock.toml as its tool wrote it, or the output of `pip freeze`."


@dataclass(frozen=True)
class _Places:
    """Where each package stands in the file, since tomllib keeps no positions."""

    path: Path
    lines: list[int]

    def __getitem__(self, index: int) -> str:
        return f"{self.path}, " + (f"line {self.lines[index]}" if index < len(self.lines) else f"package {index + 1}")


def read_toml(document: dict[str, Any], text: str, path: Path, pins: Pins) -> str | None:
    """Add the lock's packages to `pins`, and return the Pythons that it is for."""
    places = _Places(path, [n for n, line in enumerate(text.split("\n"), 1) if _HEADER.match(line)])
    try:
        if "lock-version" in document:
            python = _read_pylock(Pylock.model_validate(document), places, pins)
        elif "metadata" in document:
            python = _read_poetry(PoetryLock.model_validate(document), places, pins)
        else:
            python = _read_uv(UvLock.model_validate(document), places, pins)
    except ValidationError as error:
        match error.errors()[0]["loc"]:
            case (_, int(index), key, *_):
                problem = f"{places[index]}: the package's `{key}` is missing or invalid."
            case location:
                problem = f"{path} is not a lock: `{location[0]}` is missing or invalid."
        raise InputError(problem, hint=_REGENERATE) from None
    if python and not _accepts(python, pins.python):
        pins.notes.append(f"{path} is for Python {python}, but was read for {pins.python}.")
    return python


def _read_pylock(lock: Pylock, places: _Places, pins: Pins) -> str | None:
    for index, package in enumerate(lock.packages):
        where = places[index]
        if not pins.applies(package.marker, where, lock.default_groups):
            continue
        if package.directory is not None:
            pins.skip_local(package.name, where)
        elif package.vcs:
            pins.add_url(package.name, f"@{package.vcs.get('requested-revision')}", where, package.version)
        elif package.version:
            pins.add(package.name, package.version, where)
        else:
            pins.add_url(package.name, str(package.archive.get("url") or package.archive.get("path")), where)
    return _specifier(lock.requires_python)


def _read_uv(lock: UvLock, places: _Places, pins: Pins) -> str | None:
    for index in _uv_needed(lock, places, pins):
        package, where = lock.package[index], places[index]
        if package.is_project or "directory" in package.source:
            pins.skip_local(package.name, where)
        elif "git" in package.source or not package.version:
            pins.add_url(package.name, package.source.get("git", ""), where, package.version)
        else:
            _add_first(package, where, pins)
    return _specifier(lock.requires_python)


def _uv_needed(lock: UvLock, places: _Places, pins: Pins) -> Iterator[int]:
    """The packages that the target reaches from the project, the nearest first."""
    forks: dict[str, list[int]] = defaultdict(list)
    for index, package in enumerate(lock.package):
        if any(pins.applies(marker, places[index]) for marker in package.resolution_markers or [""]):
            forks[package.name].append(index)

    needed = {edge.name for package in lock.package for edge in package.dependencies}
    roots = (
        [UvEdge(name=package.name) for package in lock.package if package.is_project]
        or lock.manifest.requirements
        or [UvEdge(name=package.name) for package in lock.package if package.name not in needed]
    )
    queue = deque((edge, str(places.path)) for edge in roots)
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
                    queue.extend((onward, places[index]) for onward in parts.get(part, []))
                    if not part:
                        yield index


def _read_poetry(lock: PoetryLock, places: _Places, pins: Pins) -> str | None:
    # Before Poetry 2, a package has no markers: they are only on the needs that lead to it.
    needs: dict[str, list[str]] = defaultdict(list)
    for package in lock.package:
        for name, need in package.dependencies.items():
            for option in need if isinstance(need, list) else [need]:
                marker = "" if isinstance(option, str) else option.markers or ""
                needs[canonicalize_name(name)].append("" if "extra" in marker else marker)

    # Forks are listed oldest first, and Poetry installs the newest that fits.
    for index, package in reversed(list(enumerate(lock.package))):
        where, markers = places[index], package.markers
        if isinstance(markers, dict):
            conditions = [markers.get(group, "") for group in package.groups or markers]
        elif markers or package.groups:
            conditions = [markers or ""]
        else:
            conditions = needs[canonicalize_name(package.name)]
        if not any(pins.applies(marker, where, lock.extras) for marker in conditions or [""]):
            continue
        if package.source.type == "directory":
            pins.skip_local(package.name, where)
        elif package.source.type == "git" or not package.version:
            pins.add_url(package.name, f"@{package.source.reference}", where, package.version)
        elif _accepts(package.python_versions, pins.python):
            _add_first(package, where, pins)
    return _specifier(lock.metadata.python_versions)


def _add_first(package: Named, where: str, pins: Pins) -> None:
    """Pin `package`, unless the markers left a choice (conflicting extras do) and another fork came first."""
    first = pins.versions.get(canonicalize_name(package.name))
    if first is None:
        pins.add(package.name, package.version or "", where)
    elif first != package.version:
        pins.notes.append(f"{where}: {package.name} is also locked at {package.version}; {first} is used.")


def _specifier(constraint: str | None) -> str | None:
    """`constraint` in PEP 440's syntax, which lacks Poetry's `^3.9` and `~3.9`; None if it has no equal."""
    text = (constraint or "").strip()
    if short := re.fullmatch(r"([\^~]) ?((\d{1,3})\.(\d{1,3})(?:\.\d+)?)", text):
        major, minor = int(short[3]), int(short[4])
        text = f">={short[2]},<{major + 1}" if short[1] == "^" else f">={short[2]},<{major}.{minor + 1}"
    elif text[:1].isdecimal():
        text = f"=={text}"
    try:
        return text if SpecifierSet(text) else None
    except ValueError:
        return None


def _accepts(constraint: str, python: str) -> bool:
    return SpecifierSet(_specifier(constraint) or "").contains(python, prereleases=True)
