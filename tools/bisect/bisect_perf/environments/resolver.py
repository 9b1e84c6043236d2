"""Resolving requirements as of a date, and relaxing the date where the index leaves no choice."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from bisect_perf.environments.companions import CompanionResolver
from bisect_perf.environments.pythons import Pythons, installable
from bisect_perf.environments.uv import Uv
from bisect_perf.errors import BuildError
from bisect_perf.history.index import Index
from bisect_perf.model import Revision, digest
from bisect_perf.profiles import companions
from bisect_perf.system.cache import Cache

_FILTERED = re.compile(r"`([\w.-]+)` was filtered by `exclude-newer")
_MOST_RELAXATIONS = 40
"""Each relaxation runs uv again, so this bounds the wait for requirements that no nearby date can meet."""


@dataclass(frozen=True)
class Target:
    """What a resolution is for. `subject` is the package under test, which no lock holds."""

    python: str
    day: str | None
    subject: str | None = None


@dataclass(frozen=True)
class Resolution:
    pins: dict[str, str]
    later: tuple[str, ...]
    """The packages that are newer than the date."""


def exact_version(requirement: Requirement) -> str | None:
    return next((s.version for s in requirement.specifier if s.operator == "==" and "*" not in s.version), None)


def as_requirements(pins: Iterable[tuple[str, str]]) -> list[Requirement]:
    return [Requirement(f"{name}=={version}") for name, version in pins]


class Resolver:
    def __init__(self, cache: Cache, index: Index, uv: Uv, pythons: Pythons, companions: CompanionResolver) -> None:
        self._cache, self.index, self._uv, self._pythons, self._companions = cache, index, uv, pythons, companions

    def _compile(
        self, target: Target, lines: Sequence[str], excluded: Sequence[str], cutoffs: Mapping[str, str | None]
    ) -> dict[str, str]:
        """Run uv once. `cutoffs` gives some packages a last day of their own, or with None no last day."""
        dates = [f"--exclude-newer={target.day}T23:59:59Z"] if target.day else []
        dates += [f"--exclude-newer-package={n}={f'{day}T23:59:59Z' if day else 'false'}" for n, day in cutoffs.items()]
        with self._cache.scratch() as folder:
            (folder / "wanted.txt").write_text("\n".join(lines))
            (folder / "excluded.txt").write_text("\n".join(excluded))
            options = ("--python", str(self._pythons.executable(target.python)), "--excludes", "excluded.txt", *dates)
            self._uv("pip", "compile", "-q", "--directory", folder, "wanted.txt", "-o", "pylock.toml", *options)
            packages = tomllib.loads((folder / "pylock.toml").read_text("utf-8")).get("packages", [])
        for package in packages:
            if not package.get("wheels"):
                release = self.index.find(package["name"], package.get("version", ""))
                if not release or not installable(release, target.python):
                    raise BuildError(
                        f"{package['name']} {package.get('version')} has no wheel for Python {target.python}."
                    )
        return {package["name"]: package["version"] for package in packages}

    def _dated(self, target: Target, wanted: Sequence[Requirement], excluded: Sequence[str]) -> Resolution:
        """Each package that the date rules out moves to its nearest later release."""
        cutoffs: dict[str, str | None] = {r.name: None for r in wanted if target.day and exact_version(r)}
        for _ in range(_MOST_RELAXATIONS):
            try:
                pins = self._compile(target, sorted({str(r) for r in wanted}), excluded, cutoffs)
                return Resolution(
                    pins, tuple(name for name in cutoffs if self._is_later(name, pins.get(name), target.day))
                )
            except BuildError as error:
                named = {str(canonicalize_name(name)) for name in _FILTERED.findall(str(error))}
                relaxed = {name: self._next_day(target, name, cutoffs.get(name, target.day), wanted) for name in named}
                if cutoffs == {**cutoffs, **relaxed}:
                    raise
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

        offered = [r.version for r in self.index.releases(companion.name) if allowed(companion.name, r.version)]
        later = [r for r in self.index.releases(leader) if r.version > Version(version) and r.ordinary]
        choices = [Version(version), *(r.version for r in later if installable(r, target.python))]
        # A leader accepts no companion newer than itself, which spares fetching the ones that are too old.
        for choice in (c for c in choices if offered and c >= offered[0] and allowed(leader, c)):
            for release in self._companions.accepted(Revision(leader, version=str(choice)), target.python):
                if release.version in offered:
                    return as_requirements([(leader, str(choice)), (companion.name, str(release.version))])
        raise BuildError(
            f"{leader} {version} accepts no {companion.name} that the index has for Python {target.python}."
        )

    def _resolve(self, target: Target, wanted: Sequence[Requirement]) -> Resolution:
        """Companions are chosen by their leaders and not by date, so a first pass finds the leaders without them."""
        subject = [target.subject] if target.subject else []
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
        key = digest(sorted(map(str, wanted)), target.python, day, target.subject, self.index.identity)
        if known := cache.recall("resolutions", key):
            return Resolution(known["pins"], tuple(known["later"]))
        resolution = self._resolve(target, wanted)
        cache.remember("resolutions", key, {"pins": resolution.pins, "later": resolution.later})
        return resolution
