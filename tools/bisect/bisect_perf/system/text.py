"""Making other people's text safe to show."""

import re
from collections.abc import Sequence

from bisect_perf.errors import BisectPerfError

_USER_INFO = re.compile(r"(?<=://)[^/\s]+@")
_SECRET_QUERY = re.compile(r"([?&][\w-]*(?:token|key|secret|password|signature|sig)=)[^&\s'\"`]+", re.IGNORECASE)
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
# Control characters, the marks that reverse the direction of text, and surrogates, which cannot be encoded.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def redact(text: str) -> str:
    """The text without the credentials in its URLs."""
    return _SECRET_QUERY.sub(r"\1***", _USER_INFO.sub("", text))


def without_colours(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)


def printable(text: str) -> str:
    """The text without credentials, or characters that would drive a terminal."""
    return _CONTROL.sub("\ufffd", without_colours(redact(text)))


def tail(text: str, lines: int = 12) -> str:
    kept = [line[:300] for line in text.splitlines() if line.strip()][-lines:]
    return printable("\n".join(kept))


def last_line(text: str) -> str:
    return tail(text, 1).strip()


def cause_of(error: Exception) -> str:
    """An error as the end of a sentence. One that was not foreseen is named by its type."""
    return last_line(str(error) if isinstance(error, BisectPerfError) else f"{type(error).__name__}: {error}").rstrip(
        "."
    )


def some(items: Sequence[str], most: int = 12) -> str:
    """The first items with commas between them, and how many more there are."""
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")
