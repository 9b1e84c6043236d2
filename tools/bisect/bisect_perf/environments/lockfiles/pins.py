"""What the readers of users' locks share: the pins so far, the target's markers, and the size limit."""

import codecs
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from packaging.markers import Marker, default_environment
from packaging.utils import canonicalize_name
from packaging.version import Version

from bisect_perf.errors import InputError

MAX_LOCK_BYTES = 2**24

# Besides its own ValueErrors, packaging lets these through for odd quoting, comparisons and nesting.
PARSE_ERRORS = (ValueError, KeyError, SyntaxError, TypeError, AssertionError, RecursionError)

_VERSION = r"\d{1,9}(?:\.\d{1,9}){1,5}(?:\.?(?:a|b|rc|post|dev)\d{1,9}){0,3}"
_VERSION_IN_URL = re.compile(
    rf"(?:[-/]v?({_VERSION})(?:[-+][^/]{{0,200}}\.whl|\.tar\.gz|\.tar\.bz2|\.zip)"
    rf"|(?:@|[?&](?:tag|rev)=)(?:[A-Za-z][\w-]{{0,50}}-)?v?({_VERSION}))$"
)


class Pins:
    """Collects a lock's pins. Each `where` is a file and a line, for messages."""

    def __init__(self, markers: Mapping[str, str]) -> None:
        self.versions: dict[str, str] = {}
        self.notes: list[str] = []
        self._origins: dict[str, str] = {}
        self._bytes_left = MAX_LOCK_BYTES
        self._environment: dict[str, Any] = {**default_environment(), **_both_pythons(markers)}

    @property
    def python(self) -> str:
        return str(self._environment["python_full_version"]).rstrip("+")

    def read(self, path: Path, named_at: str = "") -> str:
        """The text of a lock, or of a file that it includes."""
        try:
            with path.open("rb") as file:
                data = file.read(self._bytes_left + 1)
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            prefix = f"{named_at}: cannot" if named_at else "Cannot"
            raise InputError(f"{prefix} read {path}: {reason}.", hint="Check the path.") from None
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            raise InputError(
                f"{path} takes the lock past the limit of {MAX_LOCK_BYTES // 2**20} MiB.",
                hint="Give the output of `pip freeze` instead.",
            )
        is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        # Pins are ASCII: a stray byte is harmless in a comment, and elsewhere is reported with its line.
        return re.sub(r"\r\n?", "\n", data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace"))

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

    def add(self, name: str, version: str, where: str) -> None:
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

    def add_url(self, name: str, url: str, where: str, calls_itself: str | None = None) -> None:
        """Pin the release that a file name or a tag in `url` names, or say that there is none."""
        if found := _VERSION_IN_URL.search(unquote(url.partition("#")[0]).partition("&subdirectory")[0]):
            version = found[1] or found[2]
            self.add(name, version, where)
            self.notes.append(f"{where}: {name} comes from a URL, and is taken to be release {version}.")
        else:
            self.notes.append(
                f"{where}: {name} is left out, because its source names no release. "
                f"If it is needed, add --with {name}=={calls_itself or 'VERSION'}."
            )

    def skip_local(self, name: str, where: str) -> None:
        self.notes.append(f"{where}: {name} is left out, because it is the project itself or a local folder.")


def without_urls(text: str, width: int = 80) -> str:
    """`text`, short enough to quote, and cut off at the first word that could be a URL."""
    url = re.search(r"(?<!\S)(?=\S*?(?::/|\S@))", text)
    kept = text[: url.start()] + "<URL>" if url else text
    return kept if len(kept) <= width else kept[:width] + "..."


def _both_pythons(markers: Mapping[str, str]) -> dict[str, str]:
    """Locks use either spelling of Python's version, so overriding one overrides both."""
    if full := markers.get("python_full_version"):
        return {"python_version": ".".join(full.split(".")[:2]), **markers}
    if short := markers.get("python_version"):
        return {"python_full_version": f"{short}.0", **markers}
    return dict(markers)
