"""A package's releases, as the index lists them."""

import difflib
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import UTC
from pathlib import Path
from urllib.parse import urlsplit

from packaging.tags import platform_tags
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from pypi_simple import PYPI_SIMPLE_ENDPOINT, DistributionPackage, UnparsableFilenameError, parse_filename

from bisect_perf.errors import InputError, UnreachableError
from bisect_perf.history.settings import IndexSettings, Source, local_path
from bisect_perf.history.torch_backend import backend_indexes
from bisect_perf.history.transport import RefusedError, Transport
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


def _is_for(file: DistributionPackage, platforms: set[str]) -> bool:
    stem, _, kind = file.filename.rpartition(".")
    return kind != "whl" or not platforms.isdisjoint(stem.rpartition("-")[2].split("."))


class Index:
    def __init__(self, settings: IndexSettings, cache: Cache) -> None:
        self.settings, self._cache = settings, cache
        self._backend_indexes = functools.cache(functools.partial(backend_indexes, cache=cache))
        sources = (*settings.indexes, *settings.find_links, *self._backend("torch"))
        self.identity = digest([redact(source.written) for source in sources])
        self._transport = Transport(settings)
        self._releases: dict[str, list[Release]] = {}
        self._links: dict[str, str] = {}  # A file's link may be signed, and then what is stored of it does not work.
        self._down: UnreachableError | None = None  # After one failure, no other listing waits for the index.

    def _backend(self, name: str) -> tuple[Source, ...]:
        """The indexes that `torch-backend` puts in the place of the usual ones for this package, if any."""
        return self._backend_indexes(self.settings.torch_backend, name) if self.settings.torch_backend else ()

    def identity_for(self, names: Iterable[str]) -> str:
        """A name for where these packages come from. It is `identity` unless one has an index of its own."""
        homes = sorted(
            (name, str(version), home.url if home else "")
            for name in set(names)
            for version, home in self.settings.homes.get(name, {}).items()
        )
        return digest(self.identity, homes) if homes else self.identity

    def scope(self, names: Iterable[str]) -> str:
        """As `identity_for`, and it also tells apart the settings that offer other releases at the same URLs."""
        strategy, identity = self.settings.chosen_strategy, self.identity_for(names)
        return digest(identity, strategy) if strategy else identity

    def follow(self, locks: Sequence[Mapping[tuple[str, str], str | None]]) -> None:
        """Take each release from the index that a lock gives for it, and the releases between from the last lock's.

        The public index stands for the user's usual ones, which may be mirrors of it. It does not stand for those
        of `torch-backend`, which hold other builds.
        """
        settings, homes = self.settings, defaultdict[str, dict[Version | None, Source | None]](dict)
        usual = [Source.at(PYPI_SIMPLE_ENDPOINT)]
        if settings.strategy == "first-index" or len(settings.indexes) == 1:
            usual += settings.indexes[:1]
        for (name, version), url in (item for lock in locks for item in lock.items()):
            is_usual = url is not None and any(source.is_at(url) for source in usual)
            if url is None or (is_usual and not self._backend(name)):
                homes[name].setdefault(Version(version), None)
                continue
            if usual[0].is_at(url) and settings.default:
                url = settings.default.url
            path = local_path(url)
            unknown = Source.at(url, flat=not (path / name).is_dir() if path else url.endswith(".html"))
            home = next((source for source in settings.known if source.is_at(unknown.url)), unknown)
            homes[name] |= {Version(version): home, None: home}
        for name in (name for name in homes if None in homes[name]):
            settings.homes[name] = homes[name]
            self._releases.pop(name, None)

    def beyond_settings(self) -> list[str]:
        """The packages that a lock takes from an index which is none of the usual ones."""
        usual = (None, *self.settings.indexes, *self.settings.find_links)
        homes = self.settings.homes.items()
        return [name for name, each in homes if any(version and each[version] not in usual for version in each)]

    def _offered(self, source: Source, name: str) -> list[DistributionPackage]:
        """uv knows that the host of PyTorch's indexes answers 403 for the packages that it lacks."""
        try:
            return self._transport.files(source, name)
        except RefusedError as refusal:
            if refusal.status == 403 and source.ignored_codes is None:
                pytorch = self._backend_indexes("cpu", "torch")[0]
                if urlsplit(source.url).hostname == urlsplit(pytorch.url).hostname:
                    return []
            raise

    def _usual(self, name: str) -> list[DistributionPackage]:
        """As in uv, a refusal ends the search only where the first index to know a package is the one that counts.

        The next index might otherwise offer a stranger's package under a private name.
        """
        backend = self._backend(name)
        first_only = self.settings.strategy == "first-index" and not backend
        found: list[DistributionPackage] = []
        refusals = []
        for source in backend or self.settings.indexes:
            try:
                found += self._offered(source, name)
            except RefusedError as refusal:
                refusals.append(refusal)
            if first_only and (found or refusals):
                break
        if backend:  # There one release is `2.5.1` on some platforms and `2.5.1+cpu` on others.
            platforms = {"any", *platform_tags()}
            found = [file for file in found if _is_for(file, platforms)]
        found += [file for source in self.settings.find_links for file in self._transport.files(source, name)]
        if refusals and not found:
            raise refusals[0]
        return found

    def _listed(self, name: str) -> Iterator[File]:
        for home in dict.fromkeys([self.settings.home(name), *self.settings.homes.get(name, {}).values()]):
            for file in self._offered(home, name) if home else self._usual(name):
                with suppress(UnparsableFilenameError, InvalidVersion):
                    _, version, kind = parse_filename(file.filename, name)
                    if kind in ("wheel", "sdist") and self.settings.home(name, Version(version)) == home:
                        day = file.upload_time.astimezone(UTC).date().isoformat() if file.upload_time else None
                        url, sha256 = redact(file.url), file.digests.get("sha256")
                        self._links[url] = file.url
                        yield File(file.filename, version, url, sha256, file.requires_python, day, file.is_yanked)

    def _files(self, name: str, max_age: float) -> list[File]:
        # The same relative path is another folder in another project.
        folders = [source.url for source in self.settings.known if not urlsplit(source.written).scheme]
        key = digest(self.scope([name]), name, *folders)
        rows = self._cache.recall("pages", key, max_age)
        if not rows and not self._down:
            try:
                rows = [astuple(file) for file in self._listed(name)]
                self._cache.remember("pages", key, rows)
            except RefusedError:
                if not (rows := self._cache.recall("pages", key)):
                    raise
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
        """Under `torch-backend`, `2.5.1` also finds `2.5.1+cpu`, as it does in uv."""
        with suppress(InvalidVersion):
            wanted = Version(version)
            for refresh in (False, True):
                releases = self.releases(name, refresh)
                if found := [release for release in releases if release.version == wanted]:
                    return found[0]
                builds = [release for release in releases if Version(release.version.public) == wanted]
                if builds and self._backend(name) and not self.settings.home(name, wanted):
                    return builds[-1]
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
        """The releases strictly between two versions.

        `torch-backend` may offer each in several builds. Only the one most like the ends counts, or a search would
        take the step from `+cpu` to `+cu126` for that of a release.
        """
        inside = [release for release in self.releases(name) if Version(low) < release.version < Version(high)]
        if not any(release.version.local for release in inside) or not self._backend(name):
            return inside
        ends = [found.version if (found := self.find(name, end)) else Version(end) for end in (high, low)]
        inside.sort(key=lambda release: [release.version.local == end.local for end in ends])
        likest = {r.version.public: r for r in inside if r.version.public not in (end.public for end in ends)}
        return sorted(likest.values(), key=lambda release: release.version)

    def download(self, file: File, folder: Path) -> Path:
        target = folder / Path(file.name).name
        if "=***" in file.url and file.url not in self._links:
            listed = self._listed(canonicalize_name(parse_filename(file.name)[0]))
            file = next((fresh for fresh in listed if fresh.name == file.name), file)
        self._transport.download(self._links.get(file.url, file.url), file.sha256, target)
        return target
