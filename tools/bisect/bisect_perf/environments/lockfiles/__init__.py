"""Read the exact versions in a user's lock: requirements or `pip freeze`, uv.lock, poetry.lock, pylock.toml.

The content decides the format, since the two locks of a comparison are seldom both under their usual name.
Files are UTF-8, or UTF-16 with a byte-order mark, as PowerShell writes them. More than MAX_LOCK_BYTES, with
included files, is refused. No message or note repeats a URL, which may hold credentials.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bisect_perf.environments.lockfiles.pins import MAX_LOCK_BYTES, Pins, without_urls
from bisect_perf.environments.lockfiles.requirements import read_requirements
from bisect_perf.environments.lockfiles.toml import read_toml
from bisect_perf.errors import InputError

__all__ = ["MAX_LOCK_BYTES", "UserLock", "read_lock"]

_TOML = re.compile(r"""^[ \t]*+(?:\[|["']?(?:lock-version|packages?)["']? *+=(?!=))""", re.MULTILINE)
_DEEP_KEY = re.compile(r"(?<![\w-])(?:[\w-]++\.){32}")  # tomllib's work grows with the square of its depth.


@dataclass(frozen=True)
class UserLock:
    """Versions by canonical name, and notes on whatever was left out or inferred."""

    pins: dict[str, str]
    requires_python: str | None
    notes: tuple[str, ...]


def read_lock(path: Path, markers: Mapping[str, str] | None = None) -> UserLock:
    """The pins that apply here, or where the PEP 508 variables in `markers` hold."""
    pins = Pins(markers or {})
    text = pins.read(path)
    requires_python = None
    if _TOML.search(text):
        requires_python = read_toml(_parse_toml(text, path), text, path, pins)
    else:
        read_requirements(text, path, pins)
    if not pins.versions:
        raise InputError(
            " ".join([f"{path} pins no package for this Python and platform.", *pins.notes[:3]]),
            hint="Give the output of `pip list --format=freeze`, or a uv.lock, poetry.lock or pylock.toml.",
        )
    return UserLock(dict(sorted(pins.versions.items())), requires_python, tuple(pins.notes))


def _parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        if _DEEP_KEY.search(text):
            raise ValueError("a key is nested too deeply")
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {without_urls(str(error), width=200)}.",
            hint="Restore the file, or write it again with the tool that made it.",
        ) from None
