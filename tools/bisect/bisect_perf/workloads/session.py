"""`--script` with what people paste: a session with its prompts and output, or Markdown with fenced code."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from bisect_perf.errors import InputError
from bisect_perf.probe.shell import label_of
from bisect_perf.report import notes
from bisect_perf.report.notes import Note
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import without_colours
from bisect_perf.workloads.magics import has_magics, parses, split_cells
from bisect_perf.workloads.notebook import Notebook
from bisect_perf.workloads.protocol import WorkloadSpec, listed
from bisect_perf.workloads.source import Source, read_text, reads_clock

_PROMPT = re.compile(r"^[ \t]*(?:>>>|In ?\[[\d ]*\]:)(?: |$)", re.MULTILINE)
_CONTINUATION = re.compile(r"[ \t]*\.\.\.\.*:?(?: |$)")
_FAILURE = re.compile(r"Traceback \(most recent call last\)|^\s*SyntaxError|^UsageError", re.MULTILINE)
_FENCE = re.compile(r"^([ \t>]*)(`{3,}|~{3,})[ \t{]*([\w-]*)[^\n`]*\n(.*?)(?:^\1\2|\Z)", re.MULTILINE | re.DOTALL)
_PYTHON = re.compile(r"(i?python|py|pycon|pyrepl|jupyter|code-cell)\d?(-\w+)?", re.IGNORECASE)
_LIKE_CODE = re.compile(r"^\s*(import |from \S+ import |[\w., ]+ = |[\w.]+\(.*\)\s*$|%%?time)", re.MULTILINE)
_FOR_PEOPLE = re.compile(r"(exit|quit)(\(\))?|help\(.*\)")
_SHOWS_TIME = re.compile(r"(.*\.)?(timeit|repeat)\(.*\)|.*\(\) *- *\w+|(t|end|stop|toc)\w* *- *(t|start|begin|tic)\w*")


def _text(path: Path) -> str:
    """A browser gives no-break spaces for the spaces in a page, and a terminal's log keeps its colours."""
    return re.sub(r"\r\n?", "\n", without_colours(read_text(path))).replace("\xa0", " ")


def _inputs(session: str) -> Iterator[tuple[str, str, bool]]:
    """What was typed at each prompt, the output that it got, and whether the prompt is IPython's."""
    for prompt, piece in zip(_PROMPT.findall(session), _PROMPT.split(session)[1:], strict=True):
        typed, *lines = piece.split("\n")
        while lines and (continued := _CONTINUATION.match(lines[0])):
            typed += "\n" + lines.pop(0)[continued.end() :]
        # A cell that was copied from Jupyter has no prompt on its later lines, which stand under its first.
        margin, is_cell = " " * len(prompt), "In" in prompt
        under = list(takewhile(re.compile(rf"{margin}|\s*$").match, lines))
        cell = "\n".join([typed, *(line.removeprefix(margin) for line in under)])
        if is_cell and under and (parses(cell) or has_magics(cell)):
            typed, lines = cell, lines[len(under) :]
        yield typed.rstrip(), "\n".join(lines), is_cell


def _blocks(markdown: str) -> Iterator[tuple[str, str]]:
    """Each fenced block's language and text, without the indent or the quotation marks that its fence has."""
    for margin, _, language, body in _FENCE.findall(markdown):
        quoted = re.sub(rf"^{re.escape(margin.rstrip())} ?", "", body, flags=re.MULTILINE) if ">" in margin else body
        yield language, textwrap.dedent(quoted)


def _with_echo(typed: str) -> str:
    """A prompt shows an expression's value, and where that is a time, it is what the session measures."""
    if _SHOWS_TIME.fullmatch(typed) and parses(typed) and isinstance(ast.parse(typed).body[-1], ast.Expr):
        return typed if typed.startswith("print(") else f"get_ipython().echo({label_of(typed)!r}, {typed})"
    return typed


class Session(Notebook):
    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None:
        self._left_out: list[Note] = []
        self._is_told = spec.metric != "auto"
        super().__init__(spec, cache)

    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool:
        """A script may hold prompts and fences too, in its docstrings."""
        if not spec.script or not spec.script.is_file() or spec.script.suffix.lower() == ".ipynb":
            return False
        text = _text(spec.script)
        return spec.script.suffix.lower() == ".md" or (
            bool(_PROMPT.search(text) or _FENCE.search(text)) and not parses(text)
        )

    def _typed_in(self, session: str) -> Iterator[str]:
        for typed, output, is_cell in _inputs(session):
            printed = re.split(r"(?m)^\s*Out ?\[", output)[0] if is_cell and not _FAILURE.search(output) else ""
            if code := _LIKE_CODE.search(printed):
                self._left_out.append(notes.TakenForOutput(label_of(printed[code.start() :])))
            if _FAILURE.search(output):
                self._left_out.append(notes.FailedInSession(label_of(typed)))
            elif typed and not _FOR_PEOPLE.fullmatch(typed):
                yield _with_echo(typed)

    def _fenced_in(self, markdown: str) -> Iterator[str]:
        for language, text in _blocks(markdown):
            is_python = _PYTHON.fullmatch(language) or (not language and _LIKE_CODE.search(text))
            if _PROMPT.search(text):
                yield from self._typed_in(text)
            elif is_python and (parses(text) or has_magics(text)):
                yield from filter(str.strip, split_cells(text))
            elif is_python:
                self._left_out.append(notes.NotPython(label_of(text)))

    def cells(self, path: Path) -> list[str]:
        text = _text(path)
        if not (cells := list(self._fenced_in(text) if _FENCE.search(text) else self._typed_in(text))):
            found = sorted({language or "plain" for language, _ in _blocks(text)})
            blocks = f", only {' and '.join(found)} blocks" if found else ""
            raise InputError(f"{path} holds no Python{blocks}.", "Give a command after `--`, in place of --script.")
        times = any(
            reads_clock(cell) or re.search(r"^\s*(\w+ *= *)?%{0,2}time(it)?\s", cell + "\n", re.MULTILINE)
            for cell in cells
        )
        if len(cells) > 1 and not times and not self._is_told:
            labels = listed([*map(label_of, cells)])
            problem = f"{path} times nothing, so it is unclear which part is slow. It holds:\n{labels}"
            raise InputError(problem, "Add --metric wall to time it all. To time one line, put %timeit before it.")
        return cells

    def load(self, path: Path) -> Source:
        source = super().load(path)
        return replace(source, notes=(*self._left_out, *source.notes))
