"""Finding interpreters, and ranking them for a date.

A Python is named like 3.11, which is the first interpreter of that series to be found, or like 3.11.7.
"""

import os
import re
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from itertools import product
from pathlib import Path

from packaging import tags
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from bisect_perf.environments.uv import Uv
from bisect_perf.errors import BisectPerfError, BuildError, WrongPythonError
from bisect_perf.history.index import File, Release

OLDEST = 8
"""The oldest minor version of Python 3 that the probe runs on."""
_WHEELS_FOLLOW = timedelta(days=100)  # About how long after a new Python the main packages have wheels for it.
_IDENTIFY = "import sys; print(sys.implementation.name, '%d.%d.%d' % sys.version_info[:3], sys.executable)"


def series(python: str) -> str:
    """3.11, of 3.11 or 3.11.7."""
    return ".".join(python.split(".")[:2])


def _full_version(python: str) -> str:
    """That of the interpreter that will run. uv fetches the latest of a series that is not installed."""
    return python if python != series(python) else next(_interpreters(python), (f"{python}.99",))[0]


def markers(python: str) -> dict[str, str]:
    full = _full_version(python)
    return {"python_version": series(python), "python_full_version": full, "implementation_version": full}


def allows(requires_python: str | None, python: str) -> bool:
    try:
        return not requires_python or SpecifierSet(requires_python).contains(_full_version(python))
    except InvalidSpecifier:
        return True


@cache
def _tag_ranks(python: str) -> dict[tags.Tag, int]:
    version = (3, int(python.split(".")[1]))
    abi = f"cp3{version[1]}"
    supported = [*tags.cpython_tags(version, [abi]), *tags.compatible_tags(version, abi)]
    return {tag: rank for rank, tag in enumerate(supported)}


def best_wheel(release: Release, python: str) -> File | None:
    ranks = _tag_ranks(python)
    usable = {}
    for file in release.files:
        with suppress(InvalidWheelFilename):
            if offered := [ranks[tag] for tag in parse_wheel_filename(file.name)[3] if tag in ranks]:
                usable[min(offered)] = file
    return usable[min(usable)] if usable else None


def installable(release: Release, python: str) -> bool:
    """Can this Python have the release without compiling it?"""
    if not any(allows(file.requires_python, python) for file in release.files):
        return False
    return not release.compiled or best_wheel(release, python) is not None


def lacks_platform(release: Release) -> bool:
    """Whether it is compiled, and has no wheel for this kind of machine under any Python."""
    here = {*tags.platform_tags(), "any"}
    offered = (file.name.removesuffix(".whl").rpartition("-")[2].split(".") for file in release.files)
    return release.compiled and all(here.isdisjoint(platforms) for platforms in offered)


def _candidates() -> Iterator[Path]:
    """Unlike `uv python list`, this finds the versions of pyenv and conda that are not active, and runs none."""
    home, setting = Path.home(), os.environ.get
    managers = [Path(setting("PYENV_ROOT") or home / ".pyenv") / "versions", home / ".conda" / "envs"]
    managers.append(Path(setting("UV_PYTHON_INSTALL_DIR") or home / ".local/share/uv/python"))
    bases = [home / name for name in ("miniconda3", "miniforge3", "anaconda3", "mambaforge", "micromamba")]
    bases += [Path(exe).parent.parent for exe in [setting("CONDA_EXE")] if exe]
    bases += [Path(root) for root in [setting("MAMBA_ROOT_PREFIX")] if root]
    # pyenv's shims run only its active versions, so its folders are searched instead.
    folders = [
        Path(sys.base_prefix) / "bin",
        *(Path(f) for f in os.get_exec_path() if not f.endswith("shims")),
    ]
    folders += [base / "bin" for base in bases]
    for manager in (*managers, *(base / "envs" for base in bases)):
        folders += sorted(manager.glob("*/bin"), reverse=True)
    for folder in folders:
        yield from (path for path in folder.glob("python3.*") if re.fullmatch(r"python3\.\d+", path.name))


@cache
def _installed() -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in _candidates():
        found.setdefault(path.name.removeprefix("python"), []).append(path)
    return found


@cache
def _identify(path: Path) -> tuple[str, Path] | None:
    """The version of the interpreter behind a path and where it lies, if it runs and is CPython."""
    with suppress(OSError, subprocess.SubprocessError):
        shown = subprocess.run([path, "-I", "-S", "-c", _IDENTIFY], capture_output=True, text=True, timeout=30).stdout
        if shown.startswith("cpython "):
            _, version, executable = shown.strip().split(" ", 2)
            return version, Path(executable).resolve()
    return None


def _interpreters(python: str) -> Iterator[tuple[str, Path]]:
    """The installed ones that go by this name, with their full versions."""
    working = filter(None, map(_identify, _installed().get(series(python), [])))
    return (found for found in working if python in (found[0], series(found[0])))


def _source(executable: Path) -> Path:
    """The folder that holds the interpreters of one source, such as pyenv, which builds them all in one way."""
    return executable.parent.parent.parent


class Pythons:
    def __init__(self, uv: Uv) -> None:
        self._uv = uv
        self._executables: dict[str, Path | None] = {}

    @property
    def _found(self) -> dict[str, list[Path]]:
        return _installed()

    def choices(self, day: str | None, chosen: str | None, *requires: str | None) -> Iterator[str]:
        """The Pythons to try that meet every requirement: the user's choice, or else all in their ranks.

        Where a series' usual interpreter does not, another installed one stands in. Last come the versions that
        the requirements name, which uv must fetch.
        """

        def suits(python: str) -> bool:
            return all(allows(each, python) for each in requires)

        named = re.findall(r"\b3\.\d+\.\d+", " ".join(filter(None, requires)))
        to_fetch = {series(python): python for python in named if suits(python) and chosen in (None, series(python))}
        offered = False
        for python in [chosen] if chosen else self.ranked(day):
            if found := python if suits(python) else next((v for v, _ in _interpreters(python) if suits(v)), None):
                to_fetch.pop(python, None)
                offered = True
                yield found
        yield from to_fetch.values()
        if not offered and not to_fetch:
            wanted = " and ".join(dict.fromkeys(filter(None, requires)))
            problem = (
                f"Python {_full_version(chosen).removesuffix('.99')} does not meet" if chosen else "No Python meets"
            )
            raise BuildError(
                f"{problem} the requirement {wanted}.", "Install one that does, and name it with --python."
            )

    def ranked(self, day: str | None) -> list[str]:
        """The installed ones, from the newest with wheels on that day back, then that one to fetch, and newer ones."""
        moment = (date.fromisoformat(day) if day else date.today()) - _WHEELS_FOLLOW
        # Since 3.8, a minor version has come out each October.
        current = max(OLDEST, moment.year - 2011 - (moment.month < 10))
        newest = max(current + 2, sys.version_info.minor)
        of_the_day, newer = range(current, OLDEST - 1, -1), range(current + 1, newest + 1)
        older, later = ([f"3.{minor}" for minor in each if f"3.{minor}" in self._found] for each in (of_the_day, newer))
        to_fetch = [f"3.{minor}" for minor in of_the_day[:2] if f"3.{minor}" not in older]
        # Old code often resolves on a newer Python, and only then fails.
        return [*older, *later, *to_fetch] if older else [*to_fetch[:1], *later, *to_fetch[1:]]

    def executable(self, python: str) -> Path:
        """An installed interpreter, or else one that uv fetches. A fetch is slow to fail, so it is tried once."""
        if python not in self._executables:
            found = next(_interpreters(python), None)
            self._executables[python] = found[1] if found else self._fetch(python)
        if path := self._executables[python]:
            return path
        hint = f"Install Python {python}, or choose another with --python."
        raise WrongPythonError(f"Python {python} is not installed, and uv cannot fetch it.", hint)

    def full_version(self, python: str) -> str:
        self.executable(python)
        return _full_version(python)

    def alike(self, one: str, other: str) -> tuple[str, str]:
        """The full versions of two interpreters, from one source if possible, since builds differ by 20% or more."""
        usual = self.full_version(one), self.full_version(other)
        pairs = product(_interpreters(one), _interpreters(other))
        return next(((old[0], new[0]) for old, new in pairs if _source(old[1]) == _source(new[1])), usual)

    def are_alike(self, one: str, other: str) -> bool:
        return _source(self.executable(one)) == _source(self.executable(other))

    def between(self, one: str, other: str) -> list[str]:
        """From one Python to another: a version of each series between them, or else the patch releases at hand."""
        low, high = sorted(Version(self.full_version(python)) for python in (one, other))
        sources = {_source(self.executable(python)) for python in (one, other)}

        def at_hand(minor: int) -> set[Version]:
            return {Version(version) for version, path in _interpreters(f"3.{minor}") if _source(path) in sources}

        found = [str(max(at_hand(minor), default=f"3.{minor}")) for minor in range(low.minor + 1, high.minor)]
        if not found:
            patches = at_hand(low.minor) | at_hand(high.minor) | self._fetchable(sources)
            found = [str(version) for version in sorted(patches) if low < version < high]
        return found if Version(self.full_version(one)) == low else found[::-1]

    def _fetchable(self, sources: Collection[Path]) -> set[Version]:
        """The versions that uv can fetch, if its builds are what is being compared."""
        if Path(self._uv("python", "dir").splitlines()[-1]).resolve() not in sources:
            return set()
        listed = self._uv("python", "list", "--all-versions", "--only-downloads")
        return {*map(Version, re.findall(r"^cpython-(3\.\d+\.\d+)-", listed, re.MULTILINE))}

    def _fetch(self, python: str) -> Path | None:
        with suppress(BisectPerfError):
            self._uv("python", "install", "--no-bin", python)
            path = Path(self._uv("python", "find", "--managed-python", python).splitlines()[-1])
            _installed().setdefault(series(python), []).append(path)
            return path
        return None
