"""Making other people's text safe to show. Whatever is printed, stored or published passes `redact`."""

import re
from collections.abc import Sequence
from typing import Any

from bisect_perf.errors import BisectPerfError
from bisect_perf.system.credentials import MASK, is_secret, masked

_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
# Control characters, the marks that reverse the direction of text, and surrogates, which cannot be encoded.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def redact(text: str) -> str:
    """The text without credentials."""
    return masked(text)


def redact_words(words: Sequence[str]) -> list[str]:
    """A command without credentials, in which one word may say what the next one is, as `--api-key` does."""
    redacted = []
    for before, word in zip(["", *words], words, strict=False):
        name, _, value = word.partition("=")
        is_value = before.startswith("-") and not before.startswith("--no-") and not word.startswith("-")
        if is_value and is_secret(before, word, in_shell=True):
            redacted.append(MASK)
        elif " " not in name and is_secret(name.rpartition(".")[2], value, in_shell=True):
            redacted.append(f"{name}={MASK}")
        else:
            redacted.append(
                redact(f"{before} {word}").partition(" ")[2] if before in ("-u", "--user") else redact(word)
            )
    return redacted


def redact_json(data: Any) -> Any:
    """JSON data without credentials in any string or key."""
    if isinstance(data, dict):
        return {
            redact_json(key): MASK if isinstance(value, str) and is_secret(str(key), value) else redact_json(value)
            for key, value in data.items()
        }
    if isinstance(data, list | tuple):
        return [*map(redact_json, data)]
    return redact(data) if isinstance(data, str) else data


def without_colours(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)


def printable(text: str) -> str:
    """The text without credentials, or characters that would drive a terminal."""
    return _CONTROL.sub("\ufffd", redact(without_colours(text)))


def tail(text: str, lines: int = 12) -> str:
    """Long lines are cut after they are redacted, since half a credential would not be recognised."""
    kept = [line[:3000] for line in text.splitlines() if line.strip()][-lines:]
    return "\n".join(line[:300] for line in printable("\n".join(kept)).split("\n"))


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
