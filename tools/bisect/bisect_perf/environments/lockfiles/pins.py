"""The pins that a lock gives for one Python and platform, collected in the same way from every format."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from packaging.markers import Marker, default_environment
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from bisect_perf.errors import InputError
from bisect_perf.report import notes
from bisect_perf.report.notes import Note

# Besides its own ValueErrors, packaging lets these through for odd quoting, comparisons and nesting.
PARSE_ERRORS = (ValueError, KeyError, SyntaxError, TypeError, AssertionError, RecursionError)

# A version in an archive's name or in a git tag. The repeats are bounded so that a long line is refused quickly.
_VERSION = r"\d{1,9}(?:\.\d{1,9}){1,5}(?:\.?(?:a|b|rc|post|dev)\d{1,9}){0,3}"
_VERSION_IN_URL = re.compile(
    rf"(?:[-/]v?({_VERSION})(?:[-+][^/]{{0,200}}\.whl|\.tar\.gz|\.tar\.bz2|\.zip)"
    rf"|(?:@|[?&](?:tag|rev)=)(?:[A-Za-z][\w-]{{0,50}}-)?v?({_VERSION}))$"
)


class Pins:
    """Collects a lock's pins. Each `where` is a file and a line, for messages."""

    def __init__(self, markers: Mapping[str, str]) -> None:
        self.versions: dict[str, str] = {}
        self.notes: list[Note] = []
        self.inexact: dict[str, Note] = {}
        """By package, what the lock has and an environment made from it will not."""
        self.local: dict[str, str] = {}
        """The packages that come from a folder, each with its place in the lock."""
        self.folders: dict[str, Path] = {}
        """Those of them whose path the lock gives."""
        self.git: dict[str, tuple[str, str]] = {}
        """The packages that come from git, each with its URL and its ref."""
        self.indexes: dict[str, str] = {}
        self._origins: dict[str, str] = {}
        self._environment: dict[str, Any] = {**default_environment(), **_both_pythons(markers)}
        self.python = str(self._environment["python_full_version"]).rstrip("+")

    def python_fits(self, specifier: str | None) -> bool:
        return SpecifierSet(specifier or "").contains(self.python, prereleases=True)

    def applies(self, marker: str | None, where: str, chosen: Iterable[str] = ()) -> bool:
        """Whether `marker` holds on the target, with the `chosen` extras and groups."""
        if not marker:
            return True
        names = frozenset(chosen)
        environment = {"extras": names, "dependency_groups": names, **self._environment}
        try:
            parsed = Marker(marker)
            return any(parsed.evaluate({"extra": extra, **environment}) for extra in ("", *names))
        except PARSE_ERRORS:
            raise InputError(
                f"{where}: cannot evaluate the marker `{without_urls(marker)}`.", hint="Correct or remove it."
            ) from None

    def add(self, name: str, version: str, where: str, index: str | None = None) -> None:
        name = canonicalize_name(name)
        try:
            parsed = Version(version)
        except ValueError:
            raise InputError(
                f"{where}: `{without_urls(version)}` is not a version.",
                hint=f"Pin one release, as in {name}==1.2.3, or remove the entry.",
            ) from None
        if Version(self.versions.setdefault(name, str(parsed))) != parsed:
            raise InputError(
                f"{where}: {name} is pinned to {parsed}, but to {self.versions[name]} at {self._origins[name]}.",
                hint="Keep one of the two, or give them markers that exclude each other.",
            )
        self._origins.setdefault(name, where)
        if index:
            self.indexes.setdefault(name, index)

    def add_fork(self, name: str, version: str, where: str, index: str | None = None) -> None:
        """Pin a version unless another came first. Conflicting extras lock several that no marker tells apart."""
        first = self.versions.get(canonicalize_name(name))
        if first is None:
            self.add(name, version, where, index)
        elif first != version:
            self.notes.append(notes.LockedTwice(where, name, version, first))

    def add_url(self, name: str, url: str, where: str, stated_version: str | None = None) -> None:
        """Pin the release that a file name or a tag in `url` names, or say that there is none."""
        if found := _VERSION_IN_URL.search(unquote(url.partition("#")[0]).partition("&subdirectory")[0]):
            version = found[1] or found[2]
            self.add(name, version, where)
        if canonicalize_name(name) in self.versions:
            self.note_url(name, where)
        else:
            self.inexact[canonicalize_name(name)] = notes.SourceUnreachable(where, name, stated_version or "VERSION")

    def note_url(self, name: str, where: str) -> None:
        self.inexact[canonicalize_name(name)] = notes.ReleaseInPlaceOfUrl(where, name)

    def add_git(self, name: str, url: str | None, ref: str | None) -> None:
        if url:
            self.git[canonicalize_name(name)] = (url, ref or "HEAD")

    def add_folder(self, name: str, where: str, path: Path | None) -> None:
        self.local[name] = where
        if path:
            self.folders[name] = path


def without_urls(text: str, width: int = 80) -> str:
    """`text`, short enough to quote, and cut off at the first word that could be a URL."""
    url = re.search(r"(?<!\S)(?=\S*?(?::/|\S@))", text)
    kept = text[: url.start()] + "<URL>" if url else text
    return kept if len(kept) <= width else kept[:width] + "..."


def python_specifier(constraint: str | None) -> str | None:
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


def _both_pythons(markers: Mapping[str, str]) -> dict[str, str]:
    """Locks use either spelling of Python's version, so overriding one overrides both."""
    if full := markers.get("python_full_version"):
        return {"python_version": ".".join(full.split(".")[:2]), **markers}
    if short := markers.get("python_version"):
        return {"python_full_version": f"{short}.0", **markers}
    return dict(markers)
