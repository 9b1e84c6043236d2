"""Resolving requirements as of a date, and relaxing the date where the index leaves no choice."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.environments.companions import CompanionResolver
from bisect_perf.environments.pythons import installable
from bisect_perf.errors import BuildError
from bisect_perf.model import Revision, digest
from bisect_perf.profiles import companions

_FILTERED = re.compile(r"`([\w.-]+)` was filtered by `exclude-newer")
_MOST_RELAXATIONS = 40


@dataclass(frozen=True)
class Resolution:
    pins: dict[str, str]
    later: tuple[str, ...]
    """The packages that are newer than the date."""


def exact_version(requirement: Requirement) -> str | None:
    return next((s.version for s in requirement.specifier if s.operator == "==" and "*" not in s.version), None)


class Resolver:
    """`subject` is the package under test, which no lock holds."""

    def __init__(self, workshop: EnvironmentBuilder, python: str, day: str | None, subject: str | None) -> None:
        self._workshop, self._python, self._day, self._subject = workshop, python, day, subject

    def _compile(
        self, lines: Sequence[str], excluded: Sequence[str], cutoffs: Mapping[str, str | None]
    ) -> dict[str, str]:
        workshop = self._workshop
        dates = [f"--exclude-newer={self._day}T23:59:59Z"] if self._day else []
        dates += [f"--exclude-newer-package={n}={f'{day}T23:59:59Z' if day else 'false'}" for n, day in cutoffs.items()]
        with workshop.cache.scratch() as folder:
            (folder / "wanted.txt").write_text("\n".join(lines))
            (folder / "excluded.txt").write_text("\n".join(excluded))
            options = (
                "--python",
                str(workshop.pythons.executable(self._python)),
                "--excludes",
                "excluded.txt",
                *dates,
            )
            workshop.uv("pip", "compile", "-q", "--directory", folder, "wanted.txt", "-o", "pylock.toml", *options)
            packages = tomllib.loads((folder / "pylock.toml").read_text("utf-8")).get("packages", [])
        for package in packages:
            if not package.get("wheels"):
                release = workshop.index.find(package["name"], package.get("version", ""))
                if not release or not installable(release, self._python):
                    raise BuildError(
                        f"{package['name']} {package.get('version')} has no wheel for Python {self._python}."
                    )
        return {package["name"]: package["version"] for package in packages}

    def _dated(self, wanted: Sequence[Requirement], excluded: Sequence[str]) -> Resolution:
        """Each package that the date rules out moves to its nearest later release."""
        cutoffs: dict[str, str | None] = {r.name: None for r in wanted if self._day and exact_version(r)}
        for _ in range(_MOST_RELAXATIONS):
            try:
                pins = self._compile(sorted({str(r) for r in wanted}), excluded, cutoffs)
                return Resolution(pins, tuple(name for name in cutoffs if self._is_later(name, pins.get(name))))
            except BuildError as error:
                named = {str(canonicalize_name(name)) for name in _FILTERED.findall(str(error))}
                relaxed = {name: self._next_day(name, cutoffs.get(name, self._day), wanted) for name in named}
                if cutoffs == {**cutoffs, **relaxed}:
                    raise
                cutoffs |= relaxed
        raise BuildError(f"The requirements cannot be resolved near {self._day}.")

    def _is_later(self, name: str, version: str | None) -> bool:
        release = self._workshop.index.find(name, version) if version else None
        return bool(release and release.day and self._day and release.day > self._day)

    def _next_day(self, name: str, cutoff: str | None, wanted: Sequence[Requirement]) -> str | None:
        """The day by which the package's next usable release was complete. None lifts the cut-off."""
        for release in self._workshop.index.releases(name) if cutoff else ():
            allowed = all(r.specifier.contains(release.version) for r in wanted if r.name == name)
            day = max(file.day or "" for file in release.files)
            if cutoff and day > cutoff and allowed and release.ordinary and installable(release, self._python):
                return day
        return None

    def _with_companion(self, leader: str, version: str, wanted: Sequence[Requirement]) -> list[Requirement]:
        """Pins for a leader, at this version or the nearest later one that has a companion, and for that."""
        companion = companions()[leader]
        matchmaker = CompanionResolver(self._workshop, companion, self._python)
        asked = [r for r in wanted if r.name in (leader, companion.name)]

        def allowed(name: str, version: Version) -> bool:
            return all(r.specifier.contains(version) for r in asked if r.name == name)

        offered = [
            r.version for r in self._workshop.index.releases(companion.name) if allowed(companion.name, r.version)
        ]
        later = [r for r in self._workshop.index.releases(leader) if r.version > Version(version) and r.ordinary]
        choices = [Version(version), *(r.version for r in later if installable(r, self._python))]
        # A leader accepts no companion newer than itself, which spares fetching the ones that are too old.
        for choice in (c for c in choices if offered and c >= offered[0] and allowed(leader, c)):
            for release in matchmaker.accepted(Revision(leader, version=str(choice))):
                if release.version in offered:
                    return [
                        Requirement(f"{leader}=={choice}"),
                        Requirement(f"{companion.name}=={release.version}"),
                    ]
        raise BuildError(
            f"{leader} {version} accepts no {companion.name} that the index has for Python {self._python}."
        )

    def _resolve(self, wanted: Sequence[Requirement]) -> Resolution:
        subject = [self._subject] if self._subject else []
        followers = {leader: c.name for leader, c in companions().items() if leader != self._subject}
        first = self._dated([r for r in wanted if r.name not in followers.values()], [*subject, *followers.values()])
        pairs = [
            pin
            for leader in followers.keys() & first.pins
            for pin in self._with_companion(leader, first.pins[leader], wanted)
        ]
        if not pairs and not any(r.name in followers.values() for r in wanted):
            return first
        return self._dated([*wanted, *pairs], subject)

    def resolve(self, wanted: Sequence[Requirement]) -> Resolution:
        wanted = [requirement for requirement in wanted if requirement.name != self._subject]
        if not wanted:
            return Resolution({}, ())
        cache, day = self._workshop.cache, self._day or date.today().isoformat()
        key = digest(sorted(map(str, wanted)), self._python, day, self._subject, self._workshop.index.identity)
        if known := cache.recall("resolutions", key):
            return Resolution(known["pins"], tuple(known["later"]))
        resolution = self._resolve(wanted)
        cache.remember("resolutions", key, {"pins": resolution.pins, "later": resolution.later})
        return resolution
