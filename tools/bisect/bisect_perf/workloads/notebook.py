"""`--script` with a Jupyter notebook or a file in IPython's syntax. It runs as the script that `magics` makes of it."""

import ast
import json
import re
import warnings
from dataclasses import replace
from pathlib import Path

from bisect_perf.errors import InputError
from bisect_perf.workloads.magics import convert, has_magics
from bisect_perf.workloads.protocol import WorkloadSpec
from bisect_perf.workloads.script import Script
from bisect_perf.workloads.source import Source, describe_source, read_text, timing_notes

_CODING = re.compile(r"^[ \t]*#.*coding[:=].*")


class Notebook(Script):
    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool:
        """A file without magics is a plain script even if this Python cannot parse it, for the measured one may."""
        if not spec.script or not spec.script.is_file():
            return False
        return _is_json(spec.script) or (not _parses(text := read_text(spec.script)) and has_magics(text))

    def load(self, path: Path) -> Source:
        cells = _code_cells(path) if _is_json(path) else [read_text(path)]
        declared = describe_source("\n\n".join(cells), path)
        text, notes = convert(cells)
        return replace(declared, text=_without_coding(text), notes=(*notes, *timing_notes(text, path)))

    def unsaved_sources(self) -> dict[str, str]:
        return {self.entry: self.source.text}


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def _without_coding(source: str) -> str:
    """The script is saved as UTF-8, so a comment that declares another encoding must go."""
    lines = source.split("\n", 2)
    return "\n".join([*(_CODING.sub("", line) for line in lines[:2]), *lines[2:]])


def _code_cells(path: Path) -> list[str]:
    try:
        notebook = json.loads(path.read_bytes())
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
