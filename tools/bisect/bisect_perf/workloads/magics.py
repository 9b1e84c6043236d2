"""Rewrite a notebook's cells as one script in plain Python 3.8, which `probe.notebook` runs.

IPython reads its own syntax, here in the tool's process, and gives a call of `get_ipython()` for each magic. So the
measured environment needs no IPython. Those calls then become:

    %timeit, %%timeit            __bisect_perf_timeit__(label, stmt, setup, globals(), locals())
    %time, %%time, %%capture     a `with` block around their code
    %run of another notebook     that notebook's cells
    what the probe's shell does  the call as it is
    anything else                pass, with a note
"""

import ast
import re
import shlex
import textwrap
import warnings
from collections.abc import Callable, Collection, Iterator

from packaging.utils import canonicalize_name

from bisect_perf.probe.shell import CELL_MAGICS, LINE_MAGICS, label_of, read_timeit
from bisect_perf.report import notes
from bisect_perf.report.notes import Note

_PROFILERS = {"prun", "memit", "snakeviz"}
"""As cell magics, these hold code that the later cells need."""
_ONLY_SHOWS = re.compile(
    r"%(matplotlib|config|precision|whos?|ls|cat|load_ext|reload_ext|autoreload)$|%%(markdown|html|latex|svg)$"
    r"|%%(prun|memit|snakeviz)$|.*\?$|!(ls|cat|head|pwd|which|nvidia-smi|nvcc|lscpu|free|uname|df|pip3?)$"
)
"""Leaving these out changes nothing that the notebook computes."""
_AUTOMAGICS = {
    *LINE_MAGICS,
    *("cat", "cp", "ls", "mkdir", "mv", "rm", "rmdir"),
    *("conda", "mamba", "pip", "uv"),
    *("config", "matplotlib", "precision", "prun", "reload_ext", "who", "whos"),
}
"""The magics that people write without `%`."""
_LOCAL_COMMAND = re.compile(
    r"(?!.*(?:[;&|`]|\$\(|\b(?:install|develop)\b))(?:python3?|mkdir|cp|touch|echo|printf|tar|unzip|gunzip)\s"
)
"""The shell lines that are run: they prepare files or run Python. Others tend to download, or to change the machine."""

_STRING_OR_COMMENT = r"""
      \#[^\n]*+
    | \"\"\"(?:[^"\\]|\\[\s\S]|"(?!""))*+(?:\"\"\")? | '''(?:[^'\\]|\\[\s\S]|'(?!''))*+(?:''')?
    | "(?:[^"\\\n]|\\[\s\S])*+"? | '(?:[^'\\\n]|\\[\s\S])*+'?
"""
_CALL = r"""
    ^(?P<indent>[ \t]*+)(?P<target>[^\n\#]*?=[ \t]*+)?
    get_ipython\(\)\.(?P<method>run_line_magic|run_cell_magic|system|getoutput)(?P<arguments>\(.*\))$
"""
_COMPOUND = re.compile(r"(?:async|for|while|if|with|try|def|class)\b")
_INSTALL = re.compile(r"\b(?:(?:pip3?|conda|mamba)(?: +-\S+)* +install|uv add)\b([^#;&|\n]*)")
_TAKES_VALUE = re.compile(r"-[rcefint]|--(?:[\w-]*url|find-links|requirement|channel|name|target|editable)")
_REQUIREMENT = re.compile(r"([A-Za-z][\w.-]*)(?:\[[\w,-]*\])?(?:[<>=!~][\w.*+<>=!~,]*)?")


def _in_code(pattern: str, replace: Callable[[re.Match[str]], str], source: str) -> str:
    """Like `re.sub` with a verbose pattern, but strings and comments stay as they are."""
    either = re.compile(f"(?P<found>{pattern}) | {_STRING_OR_COMMENT}", re.VERBOSE | re.MULTILINE)
    return either.sub(lambda match: match[0] if match["found"] is None else replace(match), source)


def _indented(source: str, indent: str) -> str:
    return indent + _in_code(r"\n", lambda _: "\n" + indent, source)


def _transformed(cell: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager  # It is slow to import, and only notebooks need it.

    # Jupyter takes `pip install` without `%` only as a cell of its own, but people paste it anywhere.
    cell = _in_code(r"^[ \t]*(?=(?:pip|conda)[ ]install\b)", lambda match: match[0] + "%", cell)
    try:
        with warnings.catch_warnings(action="ignore"):
            return str(TransformerManager().transform_cell(cell)).removesuffix("\n")  # type: ignore[no-untyped-call]
    except (SyntaxError, RuntimeError):
        return cell  # The measured Python will say what is wrong with it.


def parses(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def split_cells(text: str) -> list[str]:
    """In a file, a cell reaches to the next cell magic, to a `# %%` marker, or to the end."""
    return _in_code(r"^(?:%%|\#[ ]?%%|\#[ ]In\[).*", lambda match: "\0" + match[0], text).split("\0")


def has_magics(text: str) -> bool:
    return any(_transformed(cell).count("get_ipython()") > cell.count("get_ipython()") for cell in split_cells(text))


class Converter:
    """`searched` are the packages whose versions the search chooses. `cells_of` reads a notebook that `%run` names."""

    def __init__(self, searched: Collection[str], cells_of: Callable[[str], list[str] | None]) -> None:
        self.notes: list[Note] = []
        """One for each line that is not run."""
        self._searched, self._cells_of = searched, cells_of
        self._labels: set[str] = set()
        self._words: set[str] = set()
        self._running: list[str] = []

    def script(self, cells: list[str]) -> str:
        futures: list[str] = []

        def hoist(statement: re.Match[str]) -> str:
            futures.append(statement[0])
            return ""

        # Each cell may begin with such an import, but a script has only one beginning.
        body = _in_code(r"^from[ ]__future__[ ].*\n", hoist, self._cells(cells) + "\n")
        return "".join(futures) + body

    def _cells(self, cells: list[str]) -> str:
        return "\n".join(self._cell(cell) for cell in cells if cell.strip())

    def _cell(self, cell: str) -> str:
        """In a cell of one line a magic needs no `%`, unless its name is a variable's."""
        line = cell.strip()
        name, _, rest = line.partition(" ")
        could_be_magic = name in _AUTOMAGICS and "\n" not in line and not rest.lstrip().startswith(("=", ","))
        code = self._code("%" + line if could_be_magic and not (name in self._words and parses(line)) else cell)
        self._words.update(re.findall(r"\w+", re.sub(_STRING_OR_COMMENT, "", code, flags=re.VERBOSE)))
        return code

    def _code(self, source: str) -> str:
        return _in_code(_CALL, self._call, _transformed(source))

    def _call(self, call: re.Match[str]) -> str:
        try:
            first, *rest = map(str.strip, arguments := ast.literal_eval(call["arguments"][:-1] + ",)"))
        except (SyntaxError, ValueError, TypeError):
            return call[0]  # The notebook makes this call itself, with arguments that it computes.
        target = call["target"] or ""
        if call["method"] == "run_cell_magic" and len(rest) == 2:
            code = self._cell_magic(first, rest[0], arguments[2], target)
        elif call["method"] == "run_line_magic" and len(rest) == 1:
            code = self._line_magic(first, rest[0], target)
        else:
            code = self._shell_line(first, target)
        if code is not None:
            return _indented(code, call["indent"])
        return call[0] + _files_named(rest[0] if first in ("run", "cd") else "" if rest else first)

    # The next three give the code that replaces a call, or None if the probe's shell carries it out.

    def _cell_magic(self, name: str, line: str, body: str, target: str) -> str | None:
        if name == "timeit":
            return self._timeit(line, textwrap.dedent(body), target)
        if name == "time":
            return self._time(body, "", inline=False)
        if name == "capture":
            return f"with get_ipython().capture({line!r}):\n" + _indented(self._code(body) + "\npass", "    ")
        if name in _PROFILERS:
            return self._leave_out(f"%%{name}", "") + "\n" + self._code(body)
        return None if name in CELL_MAGICS else self._leave_out(f"%%{name}", f"{line}\n{body}")

    def _line_magic(self, name: str, line: str, target: str) -> str | None:
        if name == "timeit" and line:
            return self._timeit(line, None, target)
        if name == "time" and line:
            return self._time(line, target, inline=not _COMPOUND.match(line))
        if name == "run" and line not in self._running and (cells := self._cells_of(line)):
            self._running.append(line)
            code = self._cells(cells)
            self._running.pop()
            return code
        if _LOCAL_COMMAND.match(command := f"{name} {line}"):
            return f"get_ipython().system({command!r}){_files_named(line)}"
        if name in LINE_MAGICS - {"time", "timeit"} and (name != "load_ext" or line == "autoreload"):
            return None
        return self._leave_out(f"{line}?" if name.startswith("pinfo") else f"%{name}", command)

    def _shell_line(self, command: str, target: str) -> str | None:
        """The notebook cannot go on without an output that it assigns, so such a line is run too."""
        if _LOCAL_COMMAND.match(command) or (target and not _INSTALL.search(command)):
            return None
        shown = "!" + re.split(r"[\s=]", command)[0]  # Arguments and variables may hold credentials.
        nothing = self._leave_out(shown, command)
        return target + "[]" if target else nothing

    def _timeit(self, line: str, body: str | None, target: str) -> str:
        variable, counts, rest = read_timeit(line)
        stmt, setup = (rest, "") if body is None else (body, rest)
        if (code := self._timed_code(stmt)) is None:
            return "pass"
        arguments = [*map(repr, (self._label(stmt), code or "pass", self._code(setup))), "globals()", "locals()"]
        arguments += [f"{name}={count}" for name, count in counts.items()]
        return f"{target}{variable and variable + ' = '}__bisect_perf_timeit__({', '.join(arguments)})"

    def _time(self, source: str, target: str, *, inline: bool) -> str:
        if (code := self._timed_code(source)) is None:
            return "pass"
        header = f"with __bisect_perf_time__({self._label(source)!r}):"
        if inline and "\n" not in code and not _COMPOUND.match(code):
            return f"{header} {target}{code}"
        return f"{header}\n" + _indented(code + "\npass", "    ")

    def _timed_code(self, source: str) -> str | None:
        """None if all of it is left out, for a time of nothing would pass for a benchmark that never slows."""
        notes, code = len(self.notes), self._code(source).strip()
        return None if len(self.notes) > notes and set(code.split()) == {"pass"} else code

    def _label(self, code: str) -> str:
        label = short = label_of(code)
        copies = 1
        while label in self._labels:
            copies += 1
            label = f"{short} #{copies}"
        self._labels.add(label)
        return label

    def _leave_out(self, shown: str, command: str) -> str:
        installs = _INSTALL.findall(command)
        named = [each for line in installs for each in _requirements(line)]
        searched = sorted({name for name, _ in named if name in self._searched})
        options = " ".join(f"--with {shlex.quote(text)}" for name, text in named if name not in searched)
        options = options or ("--with for each package that it installs" if installs and not named else "")
        is_harmless = installs or _ONLY_SHOWS.match(shown)
        self.notes.append(
            notes.HarmlessLineNotRun(shown, options, searched) if is_harmless else notes.LineNotRun(shown)
        )
        return "pass"


def _files_named(arguments: str) -> str:
    """A comment that quotes the words that may be files, which is how `files.used_by` knows them."""
    words = [word for word in re.findall(r"[\w./-]+", arguments) if not word.startswith("-")]
    return "  # " + " ".join(map(repr, words)) if words else ""


def _requirements(arguments: str) -> Iterator[tuple[str, str]]:
    """The name and the text of each requirement of an install. URLs, which may hold credentials, are left out."""
    previous = ""
    for word in arguments.split():
        text = re.sub(r"(?<=\w)=(?=\d)", "==", word.strip("'\""))  # conda's numpy=1.26
        if (requirement := _REQUIREMENT.fullmatch(text)) and not _TAKES_VALUE.fullmatch(previous):
            yield canonicalize_name(requirement[1]), text
        previous = word
