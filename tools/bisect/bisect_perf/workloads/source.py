"""Reading a script's text, the requirements in its PEP 723 block, and signs that it times the wrong thing."""

import io
import re
import tokenize
import tomllib
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from bisect_perf.errors import InputError
from bisect_perf.report import notes
from bisect_perf.report.notes import Note

_COMMENT = re.compile(r"(?:^|\s)#.*")
_IMPORTS_JAX = re.compile(
    r"^[ \t]*(?:from|import)[ \t]+(?:[\w. ]++, *)*"
    r"(?:jax|flax|haiku|equinox|diffrax|e3nn_jax|optax|lineax|optimistix|numpyro|blackjax|jraph|jaxopt)\b",
    re.MULTILINE,
)
_READS_CLOCK = re.compile(
    r"\b(?:time|perf_counter|monotonic|process_time|default_timer|timer|datetime\.now|timeit|timeit\.repeat"
    r"|Timer|__bisect_perf_time__)(?:_ns)?\("
)
_WAITS = re.compile(
    r"block_until_ready|device_get|effects_barrier|\.(?:item|tolist)\(|\b(?:float|(?:o?np|numpy)\.(?:as)?array)\("
)


@dataclass(frozen=True)
class Source:
    text: str
    requirements: tuple[str, ...]
    requires_python: str | None
    notes: tuple[Note, ...]


def read_text(path: Path) -> str:
    """Decode a file as Python itself would."""
    try:
        data = path.read_bytes()
        return data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", hint="Check the path.") from error
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise InputError(f"Python cannot decode {path}: {error}.", hint="Save it as UTF-8.") from error


def describe_source(text: str, path: Path) -> Source:
    return Source(text, *_inline_metadata(text, path), timing_notes(text, path))


def _inline_metadata(source: str, path: Path) -> tuple[tuple[str, ...], str | None]:
    lines = [line.rstrip() for line in source.splitlines()]
    starts = [number for number, line in enumerate(lines, 1) if line == "# /// script"]
    if not starts:
        return (), None

    def malformed(why: str) -> InputError:
        return InputError(
            f"{path}, line {starts[-1]}: the `# /// script` block {why}.",
            hint="Correct it as PEP 723 describes, or remove it and use --with.",
        )

    block = list(takewhile(lambda line: line == "#" or line.startswith("# "), lines[starts[-1] :]))
    if len(starts) > 1:
        raise malformed("is not the only one")
    if "# ///" not in block:
        raise malformed("has no closing `# ///`")
    try:
        metadata = tomllib.loads("\n".join(line[2:] for line in block[: block.index("# ///")]))
    except tomllib.TOMLDecodeError as error:
        raise malformed(f"is not valid TOML: {error}") from error

    requirements, python = metadata.get("dependencies", []), metadata.get("requires-python", "")
    if not isinstance(requirements, list) or not all(isinstance(s, str) for s in [*requirements, python]):
        raise malformed("needs a list of strings for `dependencies` and a string for `requires-python`")
    try:
        SpecifierSet(python)
        for requirement in requirements:
            Requirement(requirement)
    except (InvalidRequirement, InvalidSpecifier) as error:
        raise malformed(f"holds an invalid requirement: {str(error).splitlines()[0]}") from error
    return tuple(requirements), python or None


def reads_clock(source: str) -> bool:
    return bool(_READS_CLOCK.search(_COMMENT.sub("", source)))


def timing_notes(source: str, path: Path) -> tuple[Note, ...]:
    code = _COMMENT.sub("", source)
    if not _IMPORTS_JAX.search(code) or not _READS_CLOCK.search(code) or _WAITS.search(code):
        return ()
    return (notes.DoesNotWaitForJax(path.name),)
