"""Resolving requirements as of a date, and relaxing the date where the index leaves no choice."""

import platform
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version
from pypi_simple import UnparsableFilenameError, parse_filename

from bisect_perf.environments.companions import CompanionResolver
from bisect_perf.environments.pythons import Pythons, installable, lacks_platform
from bisect_perf.environments.uv import UNDATED, Uv
from bisect_perf.environments.uv import exact_version as exact_version
from bisect_perf.errors import BuildError, UnreachableError, WrongPythonError
from bisect_perf.history.index import Index
from bisect_perf.history.settings import local_path
from bisect_perf.model import Pins, Revision, digest, pin_lines
from bisect_perf.profiles import companions
from bisect_perf.report import notes
from bisect_perf.report.notes import Note
from bisect_perf.system.cache import Cache

_FILTERED = re.compile(r"`([\w.-]+)` was filtered by `exclude-newer")
_MOST_RELAXATIONS = 40
"""Each relaxation runs uv again, so this bounds the wait for requirements that no nearby date can meet."""


class _NoWheelHere(WrongPythonError):
    """No Python would help, but a later release may have a wheel."""

    def __init__(self, name: str, version: str) -> None:
        super().__init__(f"{name} {version} has no wheel for {platform.system()} on {platform.machine()}.")
        self.name, self.version = name, Version(version)


def _exact(lines: Iterable[str]) -> set[str]:
    return {requirement.name for requirement in map(Requirement, lines) if exact_version(requirement)}


@dataclass(frozen=True)
class Target:
    """What a resolution is for. `subject` is the package under test, which no lock holds."""

    python: str
    day: str | None
    subject: str | None = None
    held: Pins = ()
    """The versions that these packages must have, if they are needed at all."""
    preferred: Pins = ()
    """The versions that these packages keep, unless something needs another."""
    local: tuple[str, ...] = ()
    """The further packages that do not come from the index."""


@dataclass(frozen=True)
class Resolution:
    pins: dict[str, str]
    later: tuple[str, ...]
    """The packages that are newer than the date."""
    undated: tuple[str, ...] = ()
    """The packages that no date could be applied to, for want of an upload time of theirs or of the subject."""


def undated_note(undated: Sequence[str], chosen: Collection[str]) -> tuple[Note, ...]:
    """The note for a lock in which the date could not be applied to some of the `chosen` packages."""
    names = tuple(name for name in undated if name in chosen)
    return (notes.Undated(names, are_all=len(names) == len(chosen)),) if names else ()


def as_requirements(pins: Iterable[tuple[str, str]]) -> list[Requirement]:
    return [Requirement(f"{name}=={version}") for name, version in pins]


class Resolver:
    def __init__(self, cache: Cache, index: Index, uv: Uv, pythons: Pythons, companions: CompanionResolver) -> None:
        self._cache, self.index, self._uv, self._pythons, self._companions = cache, index, uv, pythons, companions

    def _compile(
        self, target: Target, lines: Sequence[str], excluded: Sequence[str], cutoffs: Mapping[str, str | None]
    ) -> tuple[Resolution, set[str]]:
        """The result, and the packages with files that were passed over for want of an upload time.

        `cutoffs` gives some packages a last day of their own, or with None no last day.
        """
        dates = [f"--exclude-newer={target.day}T23:59:59Z"] if target.day else []
        dates += [f"--exclude-newer-package={n}={f'{day}T23:59:59Z' if day else 'false'}" for n, day in cutoffs.items()]
        # uv keeps a package to its own index only if it is asked for by name.
        unnamed = self.index.settings.homes.keys() - {Requirement(line).name for line in lines} - set(excluded)
        try:
            with self._cache.scratch() as folder, self._uv.requiring(lines) as wanted:
                (folder / "excluded.txt").write_text("\n".join(excluded))
                (folder / "held.txt").write_text("\n".join(pin_lines(target.held)))
                if target.preferred:  # uv keeps the versions that it finds in the file that it is to write.
                    kept = (f'[[packages]]\nname = "{name}"\nversion = "{v}"\n' for name, v in target.preferred)
                    (folder / "pylock.toml").write_text('lock-version = "1.0"\ncreated-by = "uv"\n' + "".join(kept))
                options = (
                    *(("--constraints", "held.txt") if target.held else ()),
                    "--python",
                    str(self._pythons.executable(target.python)),
                    "--excludes",
                    "excluded.txt",
                    *dates,
                )
                said = self._uv("pip", "compile", "--directory", folder, wanted, "-o", "pylock.toml", *options)
                packages = tomllib.loads((folder / "pylock.toml").read_text("utf-8")).get("packages", [])
            strays = unnamed & {package["name"] for package in packages}
        except BuildError as error:
            if not (strays := unnamed & set(re.findall(r"[a-z0-9][a-z0-9-]*", str(error)))):
                raise
        if strays:
            return self._compile(target, [*lines, *sorted(strays)], excluded, cutoffs)
        for package in packages:
            if not package.get("wheels"):
                release = self.index.find(package["name"], package.get("version", ""))
                if release and lacks_platform(release) and package["name"] not in _exact(lines):
                    raise _NoWheelHere(package["name"], str(release.version))
                if not release or not installable(release, target.python):
                    raise WrongPythonError(
                        f"{package['name']} {package.get('version')} has no wheel for Python {target.python}."
                    )
        undated = [
            package["name"]
            for package in packages
            if not any("upload-time" in file for file in (*package.get("wheels", ()), package.get("sdist", {})))
        ]
        passed_over = set()
        for file in UNDATED.findall(said):
            with suppress(UnparsableFilenameError):
                passed_over.add(str(canonicalize_name(parse_filename(file)[0])))
        pins = {package["name"]: package["version"] for package in packages}
        return Resolution(pins, (), tuple(undated)), passed_over

    def _has_no_dates(self, name: str) -> bool:
        return not any(release.day for release in self.index.releases(name))

    def _dated(self, target: Target, wanted: Sequence[Requirement], excluded: Sequence[str]) -> Resolution:
        """Each package that the date rules out moves to its nearest later release.

        Those that the index does not date are all found at once, by resolving with no date, and get no cut-off.
        """
        lines = sorted({str(r) for r in wanted})
        cutoffs: dict[str, str | None] = {r.name: None for r in wanted if target.day and exact_version(r)}
        cutoffs |= {name: None for name, _ in target.held if target.day}
        for _attempt in range(_MOST_RELAXATIONS):
            try:
                found, named = self._compile(target, lines, excluded, cutoffs)
                # uv may have got round an undated package, by an old release of what needs it.
                relaxed: dict[str, str | None] = dict.fromkeys(filter(self._has_no_dates, named - cutoffs.keys()))
                if not relaxed:
                    later = (name for name in cutoffs if self._is_later(name, found.pins.get(name), target.day))
                    return replace(found, later=tuple(later))
            except _NoWheelHere as error:
                after = (each for each in self.index.releases(error.name) if each.version > error.version)
                if not (usable := next((r for r in after if r.ordinary and installable(r, target.python)), None)):
                    raise
                lines.append(f"{error.name}>={usable.version}")
                relaxed = {error.name: max(file.day or "" for file in usable.files) or None} if target.day else {}
            except BuildError as error:
                named = {str(canonicalize_name(name)) for name in _FILTERED.findall(str(error))}
                relaxed = {name: self._next_day(target, name, cutoffs.get(name, target.day), wanted) for name in named}
                if cutoffs == {**cutoffs, **relaxed}:
                    raise
            if any(map(self._has_no_dates, relaxed)):
                with suppress(BuildError):
                    today, _ = self._compile(replace(target, day=None), lines, excluded, {})
                    relaxed |= dict.fromkeys(filter(self._has_no_dates, today.undated))
            cutoffs |= relaxed
        raise BuildError(f"The requirements cannot be resolved near {target.day}.")

    def _is_later(self, name: str, version: str | None, day: str | None) -> bool:
        release = self.index.find(name, version) if version else None
        return bool(release and release.day and day and release.day > day)

    def _next_day(self, target: Target, name: str, cutoff: str | None, wanted: Sequence[Requirement]) -> str | None:
        """The day by which the package's next usable release was complete. None lifts the cut-off."""
        for release in self.index.releases(name) if cutoff else ():
            allowed = all(r.specifier.contains(release.version) for r in wanted if r.name == name)
            day = max(file.day or "" for file in release.files)
            if cutoff and day > cutoff and allowed and release.ordinary and installable(release, target.python):
                return day
        return None

    def _with_companion(
        self, target: Target, leader: str, version: str, wanted: Sequence[Requirement]
    ) -> list[Requirement]:
        """Pin a leader and its companion. The leader moves on from `version` until the index has a companion for it."""
        companion = companions()[leader]
        asked = [r for r in wanted if r.name in (leader, companion.name)]

        def allowed(name: str, version: Version) -> bool:
            return all(r.specifier.contains(version) for r in asked if r.name == name)

        here = (release for release in self.index.releases(companion.name) if not lacks_platform(release))
        offered = [release.version for release in here if allowed(companion.name, release.version)]
        later = [r for r in self.index.releases(leader) if r.version > Version(version) and r.ordinary]
        choices = [Version(version), *(r.version for r in later if installable(r, target.python))]
        # A leader accepts no companion newer than itself, which spares fetching the ones that are too old.
        for choice in (c for c in choices if offered and c >= offered[0] and allowed(leader, c)):
            accepted = self._companions.accepted(Revision(leader, version=str(choice)), target.python)
            for release in sorted(accepted, key=lambda r: (companion.name, str(r.version)) not in target.preferred):
                if release.version in offered:
                    return as_requirements([(leader, str(choice)), (companion.name, str(release.version))])
        raise WrongPythonError(
            f"{leader} {version} accepts no {companion.name} that the index has for Python {target.python}."
        )

    def _resolve(self, target: Target, wanted: Sequence[Requirement]) -> Resolution:
        """Companions are chosen by their leaders and not by date, so a first pass finds the leaders without them."""
        subject = [*filter(None, [target.subject]), *target.local]
        followers = {leader: c.name for leader, c in companions().items() if leader != target.subject}
        first = self._dated(
            target, [r for r in wanted if r.name not in followers.values()], [*subject, *followers.values()]
        )
        pairs = [
            pin
            for leader in followers.keys() & first.pins
            for pin in self._with_companion(target, leader, first.pins[leader], wanted)
        ]
        if not pairs and not any(r.name in followers.values() for r in wanted):
            return first
        return self._dated(target, [*wanted, *pairs], subject)

    def resolve(self, target: Target, wanted: Sequence[Requirement]) -> Resolution:
        wanted = [requirement for requirement in wanted if requirement.name != target.subject]
        if not wanted:
            return Resolution({}, ())
        cache, day = self._cache, target.day or date.today().isoformat()
        scope = self.index.scope(self.index.settings.homes)
        key = digest(sorted(map(str, wanted)), target.python, day, target.subject, scope, *target.held)
        key = digest(key, target.preferred, *target.local) if target.preferred or target.local else key
        if not (known := cache.recall("resolutions", key)):
            known = asdict(self._resolve(target, wanted))
            cache.remember("resolutions", key, known)
        # An earlier release did not store which packages are undated.
        pins = known["pins"]
        undated = pins if not target.day else known["undated"] if "undated" in known else self._undated(pins)
        return Resolution(pins, tuple(known["later"]), tuple(name for name in undated if not self._is_supplied(name)))

    def _is_supplied(self, name: str) -> bool:
        """Whether the package's only release lies in a folder of the user's, so that there was nothing to choose."""
        folders = tuple(link.url for link in self.index.settings.find_links if local_path(link.url))
        with suppress(UnreachableError):
            releases = self.index.releases(name) if folders else []
            return len(releases) == 1 and releases[0].files[0].url.startswith(folders)
        return False

    def _undated(self, names: Iterable[str]) -> list[str]:
        with suppress(UnreachableError):
            return list(filter(self._has_no_dates, names))
        return []
