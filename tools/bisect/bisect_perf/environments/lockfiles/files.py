"""A lock file's text, and for the TOML formats its tables, with errors that name the line."""

import codecs
import os
import re
import tomllib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bisect_perf.environments.lockfiles.pins import without_urls
from bisect_perf.errors import InputError

MAX_LOCK_BYTES = 2**24  # Real locks reach a few MiB, so a larger file was given by mistake.
_TOML = re.compile(r"""^[ \t]*+(?:\[|["']?(?:lock-version|packages?)["']? *+=(?!=))""", re.MULTILINE)
_DEEP_KEY = re.compile(r"(?<![\w-])(?:[\w-]++\.){32}")  # tomllib's work grows with the square of a key's depth.
_HEADER = re.compile(r"[ \t]*+\[\[ *packages? *\]\]")
_REGENERATE = "Give a uv.lock, poetry.lock or pylock.toml as its tool wrote it, or the output of `pip freeze`."


class Table(BaseModel):
    """The base of each format's schema, which lists only the keys that decide what is installed."""

    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"))


class Entry(Table):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")
    version: str | None = None
    marker: str | None = None


T = TypeVar("T", bound=Table)


def _from_disk(path: Path, most: int) -> bytes:
    with path.open("rb") as file:
        return file.read(most)


class Origin(NamedTuple):
    """Where a lock and the files that it includes lie."""

    read: Callable[[Path, int], bytes]
    """Gives a file's first so many bytes."""
    prefix: str = ""
    """What stands before a path in a message."""
    top: Path = Path()
    """The folder on disk that paths start from."""


ON_DISK = Origin(_from_disk)


class LockFile:
    """A file that another includes is `named_at` a line of that one, and gets the `room` that the others left."""

    def __init__(self, path: Path, named_at: str = "", room: int = MAX_LOCK_BYTES, origin: Origin = ON_DISK) -> None:
        self.origin, self.name = origin, f"{origin.prefix}{path}"
        try:
            data = origin.read(path, room + 1)
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            prefix = f"{named_at}: cannot" if named_at else "Cannot"
            raise InputError(f"{prefix} read {self.name}: {reason}.", hint="Check the path.") from None
        if len(data) > room:
            problem = f"{self.name} takes the lock past the limit of {MAX_LOCK_BYTES // 2**20} MiB."
            raise InputError(problem, hint="Give the output of `pip freeze` instead.")
        # PowerShell writes UTF-16. A stray byte is harmless in a comment, and elsewhere is reported with its line.
        encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        self.path, self.room = path, room - len(data)
        self.text = re.sub(r"\r\n?", "\n", data.decode(encoding, errors="replace"))

    @cached_property
    def toml(self) -> dict[str, Any]:
        """Empty if the text does not look like TOML."""
        if not _TOML.search(self.text):
            return {}
        try:
            if _DEEP_KEY.search(self.text):
                raise ValueError("a key is nested too deeply")
            return tomllib.loads(self.text)
        except (ValueError, RecursionError) as error:
            problem = f"{self.name} is not valid TOML: {without_urls(str(error), width=200)}."
            raise InputError(problem, hint="Restore the file, or write it again with the tool that made it.") from None

    @cached_property
    def _headers(self) -> list[int]:
        return [number for number, line in enumerate(self.text.split("\n"), 1) if _HEADER.match(line)]

    def where(self, index: int) -> str:
        """Where a package's table starts. tomllib keeps no positions, so the tables' headers are counted."""
        place = f"line {self._headers[index]}" if index < len(self._headers) else f"package {index + 1}"
        return f"{self.name}, {place}"

    def index(self, location: str | None) -> str | None:
        """The URL of an index that the lock names. A path starts from the lock's folder."""
        if not location or "://" in location:
            return location
        return Path(os.path.abspath(self.origin.top / self.path.parent / location)).as_uri()

    def folder(self, path: str | None) -> str | None:
        """The URL of the folder of a wheel or an sdist that the lock names by its path. It serves as an index."""
        return self.index(os.path.dirname(path) or ".") if path else None

    def parse(self, schema: type[T]) -> T:
        try:
            return schema.model_validate(self.toml)
        except ValidationError as error:
            match error.errors()[0]["loc"]:
                case (_, int(index), key, *_):
                    problem = f"{self.where(index)}: the package's `{key}` is missing or invalid."
                case location:
                    problem = f"{self.name} is not a lock: `{location[0]}` is missing or invalid."
            raise InputError(problem, hint=_REGENERATE) from None
