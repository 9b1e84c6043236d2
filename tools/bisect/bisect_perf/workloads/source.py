"""Read a reproducer (`.py`, `.ipy` or `.ipynb`) as a script that plain Python can run.

A file without IPython syntax comes back unchanged, even if this Python cannot parse it: the measured one may.
Anything else is rewritten as `notebook_magics` describes, and is then meant to be saved as UTF-8.
Requirements come from a PEP 723 block, in a notebook from one in any code cell.
"""

import ast
import io
import json
import re
import tokenize
import tomllib
import warnings
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from bisect_perf.errors import InputError
from bisect_perf.workloads.magics import convert, has_magics

_CODING = re.compile(r"^[ \t]*#.*coding[:=].*")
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
class Script:
    source: str
    converted: bool
    requirements: tuple[str, ...]
    requires_python: str | None
    warnings: tuple[str, ...]


def to_script(path: Path) -> Script:
    """The reproducer at `path` as plain Python, with what it needs and what its user should know."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", hint="Check the path.") from error

    is_notebook = path.suffix.lower() == ".ipynb"
    cells = _code_cells(data, path) if is_notebook else [_decode(data, path)]
    source = "\n\n".join(cells)
    requirements, requires_python = _inline_metadata(source, path)
    converted = is_notebook or (not _parses(source) and has_magics(source))
    notes: list[str] = []
    if converted:
        source, notes = convert(cells)
        source = _without_coding(source)
    if _times_jax_without_waiting(source):
        notes.append(
            f"{path.name} times JAX without waiting for the result, so it may measure only the dispatch. "
            "Call jax.block_until_ready(result) before the clock is read."
        )
    return Script(source, converted, requirements, requires_python, tuple(notes))


def _decode(data: bytes, path: Path) -> str:
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return data.decode(encoding)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise InputError(f"Python cannot decode {path}: {error}.", hint="Save it as UTF-8.") from error


def _without_coding(source: str) -> str:
    lines = source.split("\n", 2)
    return "\n".join([*(_CODING.sub("", line) for line in lines[:2]), *lines[2:]])


def _code_cells(data: bytes, path: Path) -> list[str]:
    try:
        notebook = json.loads(data)
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python").lower()
        cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{path} is not a notebook in format 4 ({type(error).__name__}: {error}).",
            hint="Open it in Jupyter and save it again. If you downloaded it, take the raw file.",
        ) from error
    if not language.startswith("python"):
        raise InputError(f"{path} is a notebook for {language}.", hint="Give a reproducer in Python.")
    if not any(cell.strip() for cell in cells):
        raise InputError(f"{path} holds no code.", hint="Put the reproducer in a code cell.")
    return cells


def _parses(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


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


def _times_jax_without_waiting(source: str) -> bool:
    code = _COMMENT.sub("", source)
    return bool(_IMPORTS_JAX.search(code) and _READS_CLOCK.search(code) and not _WAITS.search(code))
