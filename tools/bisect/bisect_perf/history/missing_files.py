"""Whether a build can do without what its checkout lacks.

Real histories lose large documents and data for good, so a missing file is tolerated, but only if all of these hold:

1. It is no source or build file, and no build file names it.
2. If it is a submodule, whose files are unknown, it lies among documents, examples or tests.
3. The build succeeds with a stand-in in its place, and the stand-in does not reach the wheel.
4. It is in no folder that the wheel installs.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePath, PurePosixPath

from bisect_perf.errors import BisectPerfError, BuildError
from bisect_perf.history.git import MissingFile
from bisect_perf.history.wheel import Wheel
from bisect_perf.system.text import printable

_BUILD_FILE = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|\w*build\.(py|rs)|CMakeLists\.txt|.*\.cmake|meson\.build|Makefile|Cargo\.toml"
)
_SOURCE = re.compile(
    r".*\.(py|pyx|pxd|pxi|c|cc|cpp|cxx|h|hh|hpp|cu|cuh|f|f90|rs|go|s|i|proto|in|tp|toml|cfg)"
    r"|\.git(attributes|modules)|requirements.*\.txt",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"(docs?|documentation|website|examples?|notebooks?|tutorials?|benchmarks?|tests?|testing)([-_].*)?|\..+"
)
_MARK = b"# bisect-perf stands this in for "


def _is_aside(path: PurePath) -> bool:
    return any(map(_ASIDE.fullmatch, path.parts))


def _marker(absent: MissingFile) -> bytes:
    return _MARK + f"{absent.path!a}\n".encode()


class MissingFiles:
    """What `checkout` lacks, whose package has its build files in the folder `project`."""

    def __init__(self, missing: Sequence[MissingFile], checkout: Path, project: Path) -> None:
        self._missing, self._checkout, self._project = missing, checkout, project

    @cached_property
    def _files(self) -> list[Path]:
        """The files that are there before the build adds copies of its own."""
        return [
            path
            for path in self._checkout.rglob("*")
            if ".git" not in path.relative_to(self._checkout).parts and path.is_file()
        ]

    @staticmethod
    def _error(absent: MissingFile, why: str) -> BisectPerfError:
        return absent.error(printable(f"The checkout lacks {absent.path}, because {absent.reason}. {why}"), absent.hint)

    def _stand_in(self, absent: MissingFile) -> Path:
        path = self._checkout / absent.path
        return path / "stand_in.py" if path.is_dir() else path

    @contextmanager
    def building(self) -> Iterator[None]:
        """Refuse the missing files that surely matter, and give the others stand-ins while the build runs."""
        scripts = (
            [file.read_text(errors="replace") for file in self._files if _BUILD_FILE.fullmatch(file.name)]
            if self._missing
            else []
        )
        for absent in self._missing:
            path, is_submodule = PurePosixPath(absent.path), (self._checkout / absent.path).is_dir()
            if _SOURCE.fullmatch(path.name) or _BUILD_FILE.fullmatch(path.name):
                raise self._error(absent, "It is a source or build file.")
            if is_submodule and not _is_aside(path):
                raise self._error(absent, "The build may need it.")
            # A submodule's last name alone, such as `data`, is too common a word to tell.
            if any((absent.path if is_submodule else path.name) in script for script in scripts):
                raise self._error(absent, "A build file names it.")
            self._stand_in(absent).parent.mkdir(parents=True, exist_ok=True)
            self._stand_in(absent).write_bytes(_marker(absent))
        try:
            yield
        except BuildError as error:
            if not self._missing:
                raise
            note = printable(f"The checkout lacks {self._missing[0].path}, because {self._missing[0].reason}.")
            raise BuildError(f"{error}\n{note}", self._missing[0].hint) from None

    def check(self, wheel: Wheel) -> None:
        """Refuse the missing files that this wheel shows to matter."""
        if not self._missing:
            return
        contents = [content for content in map(wheel.read, wheel.files) if _MARK in content]
        names = {name.partition("/")[0] for name in wheel.files if "/" in name}
        # A build may install a folder under another name, which its files give away.
        copied = {(PurePosixPath(name).name, checksum) for name, checksum in wheel.files.items() if "/" in name}
        wanted = {name for name, _ in copied}
        candidates = ((file, file.read_bytes()) for file in self._files if file.name in wanted and file.is_file())
        folders = {file.parent for file, data in candidates if data and (file.name, zlib.crc32(data)) in copied}
        folders -= {self._project, *self._project.parents}
        # Documents and tests may hold copies of installed files, such as a logo.
        folders = {each for each in folders if not _is_aside(each.relative_to(self._checkout))}
        for absent in self._missing:
            path = self._checkout / absent.path
            inside = path.relative_to(self._project if path.is_relative_to(self._project) else self._checkout)
            if any(_marker(absent) in content for content in contents):
                raise self._error(absent, "It would be in the wheel.")
            if names.intersection(inside.parts) or folders.intersection(path.parents):
                raise self._error(absent, "It is in a folder that the wheel installs.")
