"""A package's releases, as the index lists them."""

import difflib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import UTC
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from pypi_simple import UnparsableFilenameError, parse_filename

from bisect_perf.errors import InputError, UnreachableError
from bisect_perf.history.settings import IndexSettings
from bisect_perf.history.transport import Transport, local_path
from bisect_perf.model import digest
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import redact

_FRESH_SECONDS = 600  # Commands in a row share one listing. Asking for a version that it lacks refreshes it.


@dataclass(frozen=True)
class File:
    name: str
    version: str
    url: str
    sha256: str | None = None
    requires_python: str | None = None
    day: str | None = None
    """When it was uploaded, as YYYY-MM-DD. Some indexes do not say."""
    yanked: bool = False

    @property
    def is_wheel(self) -> bool:
        return self.name.endswith(".whl")


@dataclass(frozen=True)
class Release:
    version: Version
    files: tuple[File, ...]

    @property
    def day(self) -> str | None:
        return min((file.day for file in self.files if file.day), default=None)

    @property
    def yanked(self) -> bool:
        return all(file.yanked for file in self.files)

    @property
    def ordinary(self) -> bool:
        """Whether a search takes this release without being asked for it by name."""
        return not self.yanked and not self.version.is_prerelease

    @property
    def compiled(self) -> bool:
        wheels = [file.name for file in self.files if file.is_wheel]
        return bool(wheels) and not any(name.endswith("-none-any.whl") for name in wheels)


class Index:
    def __init__(self, settings: IndexSettings, cache: Cache) -> None:
        self.settings, self._cache = settings, cache
        self.identity = digest([redact(url) for url in (*settings.urls, *settings.find_links)])
        self._transport = Transport(settings.urls, settings.certificate)
        self._releases: dict[str, list[Release]] = {}
        self._down: UnreachableError | None = None  # After one failure, no other listing waits for the index.

    def _listed(self, name: str) -> Iterator[File]:
        for index in self.settings.urls:
            listed = self._transport.files(index, name)
            for file in listed:
                if file.version and file.package_type in ("wheel", "sdist"):
                    day = file.upload_time.astimezone(UTC).date().isoformat() if file.upload_time else None
                    url, sha256 = redact(file.url), file.digests.get("sha256")
                    yield File(file.filename, file.version, url, sha256, file.requires_python, day, file.is_yanked)
            if listed and self.settings.first_index:
                break
        for folder in filter(None, map(local_path, self.settings.find_links)):
            for path in sorted(folder.glob("*")):
                with suppress(UnparsableFilenameError):
                    project, version, _ = parse_filename(path.name, name)
                    if canonicalize_name(project) == name:
                        yield File(path.name, version, path.resolve().as_uri())

    def _files(self, name: str, max_age: float) -> list[File]:
        key = digest(self.identity, name)
        rows = self._cache.recall("pages", key, max_age)
        if not rows and not self._down:
            try:
                rows = [astuple(file) for file in self._listed(name)]
                self._cache.remember("pages", key, rows)
            except UnreachableError as error:
                self._down = error
        if not rows and self._down and not (rows := self._cache.recall("pages", key)):
            raise self._down
        return [File(*row) for row in rows]

    def releases(self, name: str, refresh: bool = False) -> list[Release]:
        """Oldest version first; empty for an unknown package. Offline, the last listing serves."""
        if refresh or name not in self._releases:
            by_version: dict[Version, dict[str, File]] = defaultdict(dict)
            for file in self._files(name, 0 if refresh else _FRESH_SECONDS):
                with suppress(InvalidVersion):
                    by_version[Version(file.version)].setdefault(file.name, file)
            self._releases[name] = [Release(v, tuple(by_version[v].values())) for v in sorted(by_version)]
        return self._releases[name]

    def find(self, name: str, version: str) -> Release | None:
        with suppress(InvalidVersion):
            wanted = Version(version)
            for refresh in (False, True):
                if found := [release for release in self.releases(name, refresh) if release.version == wanted]:
                    return found[0]
        return None

    def release(self, name: str, version: str) -> Release:
        if found := self.find(name, version):
            return found
        known = [release.version for release in self.releases(name) if release.ordinary]
        try:
            place = sum(other < Version(version) for other in known)
            nearest = [str(other) for other in known[max(0, place - 2) : place + 2]]
        except InvalidVersion:
            names = [str(other) for other in known]
            nearest = difflib.get_close_matches(version, names) or names[-3:]
        hint = f"The nearest are {', '.join(nearest)}." if nearest else "Check the name and the index."
        raise InputError(f"{name} has no release {version}.", hint)

    def between(self, name: str, low: str, high: str) -> list[Release]:
        """The releases strictly between two versions."""
        return [release for release in self.releases(name) if Version(low) < release.version < Version(high)]

    def download(self, file: File, folder: Path) -> Path:
        target = folder / Path(file.name).name
        self._transport.download(file.url, file.sha256, target)
        return target
