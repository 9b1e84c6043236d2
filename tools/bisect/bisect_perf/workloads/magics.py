"""Rewrite IPython's syntax as plain Python 3.8.

    %timeit, %%timeit    __bisect_perf_timeit__(label, stmt, setup, globals(), locals())
    %time, %%time        with __bisect_perf_time__(label): ...
    %env A=b             an assignment to os.environ
    anything else        pass, with a warning

The probe provides the two builtins, and chooses the number of calls itself, so `-n` and `-r` are dropped.
In a file, a cell magic reaches to the next one, to a `# %%` marker, or to the end.
"""

import re
import shlex
import textwrap
from collections.abc import Iterator

_LABEL_WIDTH = 60
_WRAPS_PYTHON = {"capture", "prun", "memit", "snakeviz"}

_PIECE = re.compile(
    r"""
      \#[^\n]*+
    | \"\"\"(?:[^"\\]|\\.|"(?!""))*+(?:\"\"\")? | '''(?:[^'\\]|\\.|'(?!''))*+(?:''')?
    | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'?
    | \\\n | [][(){}\n]
    """,
    re.VERBOSE | re.DOTALL,
)
_MAGIC = re.compile(
    r"""
    (?P<indent>[ \t]*+)
    (?:(?P<target>[\w.,()\[\]'" ]++=)[ \t]*+(?=[%!]))?
    (?:%(?P<cell>%)?(?P<name>[A-Za-z_]\w*+)|[!?]|(?=(?:pip|conda)[ ]install\b)|[\w.]++\?\??$)
    (?P<rest>(?:\\\n|.)*+)
    """,
    re.VERBOSE | re.MULTILINE,
)
_CELL_START = re.compile(r"%%|# ?%%|# In\[")
_TIMEIT_OPTION = re.compile(r"-(?:[tcqo]*(?:[nrp] *\d+|v +(?P<variable>\w+))|[tcqo]+|-)(?: +|$)")
_COMPOUND = re.compile(r"(?:for|while|if|with|try|def|class)\b")
_INSTALL = re.compile(r"\b(?:(?:pip3?|conda|mamba)(?: +-\S+)* +install|uv add)\b([^#;&|\n]*)")
_TAKES_VALUE = re.compile(r"-[rcefint]|--(?:[\w-]*url|find-links|requirement|channel|name|target|editable)")
_REQUIREMENT = re.compile(r"[A-Za-z][\w.-]*(?:\[[\w,-]*\])?(?:[<>=!~][\w.*+<>=!~,]*)?")


def has_magics(source: str) -> bool:
    return any(_MAGIC.match(statement) for statement in _statements(source))


def convert(cells: list[str]) -> tuple[str, list[str]]:
    """One script for all of `cells`, and warnings about what it leaves out."""
    converter = _Converter()
    statements = [line for text in cells for cell in _split_cells(text) for line in converter.cell(cell)]
    # Each cell may begin with such an import, but a script has only one beginning.
    statements.sort(key=lambda statement: not statement.startswith("from __future__ "))
    return "\n".join(statements) + "\n", list(dict.fromkeys(converter.warnings))


def _statements(source: str) -> Iterator[str]:
    """The logical lines of `source`. Only at the start of one can `%` or `!` begin a magic."""
    source = re.sub(r"\r\n?", "\n", source)
    start = 0
    while start < len(source):
        magic = _MAGIC.match(source, start)
        end = magic.end() if magic else _end_of_statement(source, start)
        yield source[start:end]
        start = end + 1


def _end_of_statement(source: str, start: int) -> int:
    depth = 0
    for piece in _PIECE.finditer(source, start):
        depth += (piece[0] in "([{") - (piece[0] in ")]}")
        if piece[0] == "\n" and depth <= 0:
            return piece.start()
    return len(source)


def _split_cells(text: str) -> list[list[str]]:
    cells: list[list[str]] = [[]]
    for statement in _statements(textwrap.dedent(text) if text.startswith(" ") else text):
        if _CELL_START.match(statement):
            cells.append([])
        cells[-1].append(statement)
    return [cell for cell in cells if cell]


class _Converter:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._labels: set[str] = set()

    def cell(self, statements: list[str]) -> list[str]:
        magic = _MAGIC.match(statements[0])
        if not (magic and magic["cell"]):
            return [self._statement(statement) for statement in statements]
        name, rest = magic["name"], magic["rest"].strip()
        if name not in {"time", "timeit", *_WRAPS_PYTHON}:
            return [self._leave_out(f"%%{name}", "\n".join(statements))]
        body = [self._statement(statement) for statement in statements[1:]]
        if name == "timeit":
            variable, setup = _without_options(rest)
            return [variable + self._timeit(textwrap.dedent("\n".join(body)).strip(), setup)]
        if name == "time":
            # Indenting only the start of each statement leaves multi-line strings as they are.
            return [self._time("\n".join(statements[1:])), *(f"    {line}" for line in body), "    pass"]
        return [self._leave_out(f"%%{name}", ""), *body]

    def _statement(self, statement: str) -> str:
        magic = _MAGIC.match(statement)
        if not magic:
            return statement
        indent, name, rest = magic["indent"], magic["name"], magic["rest"].replace("\\\n", " ").strip()
        target = f"{magic['target']} " if magic["target"] else ""
        if name == "timeit" and rest:
            variable, code = _without_options(rest)
            return indent + target + variable + self._timeit(code, "")
        if name == "time" and rest:
            gap = f"\n{indent}    " if _COMPOUND.match(rest) else " "
            return indent + self._time(rest) + gap + target + rest
        if name in ("env", "set_env") and (setting := re.fullmatch(r"(\w+)(?: *= *| +)(.*)", rest)):
            return f"{indent}__import__('os').environ[{setting[1]!r}] = {setting[2]!r}"
        shown = f"%{name}" if name else statement[magic.end("indent") :].removeprefix(target).split()[0]
        return indent + self._leave_out(shown, f"{name or ''} {rest}")

    def _timeit(self, code: str, setup: str) -> str:
        arguments = ", ".join(map(repr, (self._label(code), code or "pass", setup)))
        return f"__bisect_perf_timeit__({arguments}, globals(), locals())"

    def _time(self, code: str) -> str:
        return f"with __bisect_perf_time__({self._label(code)!r}):"

    def _label(self, code: str) -> str:
        lines = (line.strip() for line in code.splitlines())
        first = next((line for line in lines if line and not line.startswith("#")), "pass")
        label = short = first if len(first) <= _LABEL_WIDTH else first[: _LABEL_WIDTH - 3] + "..."
        copies = 1
        while label in self._labels:
            copies += 1
            label = f"{short} #{copies}"
        self._labels.add(label)
        return label

    def _leave_out(self, shown: str, command: str) -> str:
        installs = _INSTALL.findall(command)
        options = " ".join(f"--with {shlex.quote(name)}" for line in installs for name in _requirements(line))
        advice = f" Add {options or '--with for each package that it installs'} instead." if installs else ""
        self.warnings.append(f"`{shown}` is not run.{advice}")
        return "pass"


def _without_options(arguments: str) -> tuple[str, str]:
    """The assignment that `-v NAME` asks for, if any, and the code after `%timeit`'s options."""
    assignment = ""
    while option := _TIMEIT_OPTION.match(arguments):
        if option["variable"]:
            assignment = f"{option['variable']} = "
        arguments = arguments[option.end() :]
    return assignment, arguments


def _requirements(arguments: str) -> Iterator[str]:
    """The packages that an install command names. URLs, which may hold credentials, are left out."""
    previous = ""
    for word in arguments.split():
        requirement = re.sub(r"(?<=\w)=(?=\d)", "==", word.strip("'\""))  # conda's numpy=1.26
        if _REQUIREMENT.fullmatch(requirement) and not _TAKES_VALUE.fullmatch(previous):
            yield requirement
        previous = word
