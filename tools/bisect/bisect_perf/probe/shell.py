"""What `get_ipython()` gives a notebook: the magics that bear on what it computes, as IPython's manual has them.

Modules that only some magic needs are imported there, lest they be loaded before a notebook that times its imports.
"""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import re
import runpy
import sys
from collections import defaultdict
from types import SimpleNamespace
from typing import Any, Iterator

from .gauges import Repeat, Statement, batches, steady_time, stopwatch

LINE_MAGICS = {"autoreload", "cd", "env", "load_ext", "pwd", "run", "set_env", "time", "timeit"}
CELL_MAGICS = {"file", "time", "timeit", "writefile"}
_WITHOUT_EFFECT = {"config", "conda", "load_ext", "matplotlib", "pip", "precision", "reload_ext"}
_LABEL_WIDTH = 60
_TIMEIT_OPTION = r"-(?:[tcqo]*(?:(?P<count>[nrp]) *(?P<value>\d+)|v +(?P<variable>\w+))|[tcqo]+|-)(?: +|$)"
_DOLLAR = r"\$(\$?[\w.]+)(?=(?:[^']*'[^']*')*[^']*$)"
"""`$name` or `$$name`, outside single quotes."""


def label_of(code: str) -> str:
    """The name of the benchmark that times this code."""
    lines = (line.strip() for line in code.splitlines())
    first = next((line for line in lines if line and not line.startswith("#")), "pass")
    return first if len(first) <= _LABEL_WIDTH else first[: _LABEL_WIDTH - 3] + "..."


def read_timeit(line: str) -> tuple[str, dict[str, int], str]:
    """The variable that `-v` names, the counts that `-n` and `-r` give, and the code after the options."""
    variable, counts = "", {}
    while option := re.match(_TIMEIT_OPTION, line):
        variable, line = option["variable"] or variable, line[option.end() :]
        if option["count"] in ("n", "r"):
            counts["number" if option["count"] == "n" else "repeat"] = int(option["value"])
    return variable, counts, line


def _expanded(line: str, names: dict[str, Any]) -> str:
    """Fill in `$name` and `{expression}`. If one cannot be evaluated, the whole line is left to the shell."""
    import string

    def dollar(match: re.Match[str]) -> str:
        return match[1] if match[1].startswith("$") else str(eval(match[1], names))

    formatter, pieces = string.Formatter(), []
    try:
        for text, expression, spec, conversion in formatter.parse(line):
            pieces.append(re.sub(_DOLLAR, dollar, text))
            if expression is not None:
                value = eval(f"{expression}:{spec}" if spec else expression, names)
                pieces.append(str(formatter.convert_field(value, conversion)))
    except Exception:
        return line
    return "".join(pieces)


def _words(line: str) -> list[str]:
    import shlex

    return [os.path.expanduser(word) for word in shlex.split(line)]


class TimeitResult:
    def __init__(self, loops: int, all_runs: list[float]) -> None:
        self.loops, self.repeat, self.all_runs, self.compile_time = loops, len(all_runs), all_runs, 0.0
        self.timings = [seconds / loops for seconds in all_runs]
        self.best, self.worst, self.average = min(self.timings), max(self.timings), sum(self.timings) / self.repeat
        self.stdev = (sum((each - self.average) ** 2 for each in self.timings) / self.repeat) ** 0.5

    def __repr__(self) -> str:
        runs = f"{self.repeat} runs, {self.loops} loops each"
        return f"{self.average:.3g} s ± {self.stdev:.3g} s per loop (mean ± std. dev. of {runs})"


class _Captured:
    def __init__(self) -> None:
        self.streams = io.StringIO(), io.StringIO()
        self.outputs: list[Any] = []

    stdout = property(lambda self: self.streams[0].getvalue())
    stderr = property(lambda self: self.streams[1].getvalue())

    def show(self) -> None:
        sys.stdout.write(self.stdout)
        sys.stderr.write(self.stderr)

    __call__ = show


class _Lines(list):  # type: ignore[type-arg]
    s = property(" ".join)
    n = property("\n".join)


class Shell:
    def __init__(self, namespace: dict[str, Any], watched: dict[str, Repeat]) -> None:
        """In an inspection, the `%timeit` of a label that is `watched` is handed over, and the notebook ends there."""
        self.user_ns, self._watched = namespace, watched
        self.config: dict[str, Any] = defaultdict(SimpleNamespace)
        self.timings: dict[str, float] = {}
        self._reloads, self._previous_folder = False, os.getcwd()

    def _record(self, label: str, seconds: float) -> None:
        repeats = sum(name == label or name.startswith(label + " #") for name in self.timings)
        self.timings[f"{label} #{repeats + 1}" if repeats else label] = seconds

    def echo(self, label: str, value: Any) -> None:
        """Take for a time what a session showed as the result of `timeit`, or of subtracting two clocks' readings."""
        value = min(value) if isinstance(value, list) else value
        self._record(label, value.total_seconds() if hasattr(value, "total_seconds") else float(value))

    def timeit(
        self, label: str, stmt: str, setup: str, outer: Any, inner: Any, number: int = 0, repeat: int = 0
    ) -> TimeitResult:
        statement = Statement(stmt, names := {**outer, **inner})
        if label in self._watched:
            statement.set_up(setup)
            code = compile(stmt, "<stmt>", "exec")
            self._watched[label](lambda: exec(code, names))
            raise SystemExit

        def batch(turns: int) -> float:
            statement.set_up(setup)
            return statement.time(turns)

        if not number:  # Whoever gives the number of calls may mean the first, or a statement that uses its input up.
            batch(1)
        turns, seconds = batches(batch if number or repeat else statement.time, number, repeat)
        self._record(label, steady_time(turns, seconds))
        return TimeitResult(turns, seconds)

    @contextlib.contextmanager
    def time(self, label: str) -> Iterator[None]:
        with stopwatch() as seconds:
            yield
        self._record(label, seconds[0])

    @contextlib.contextmanager
    def capture(self, line: str) -> Iterator[None]:
        captured, words = _Captured(), line.split()
        with contextlib.ExitStack() as stack:
            if "--no-stdout" not in words:
                stack.enter_context(contextlib.redirect_stdout(captured.streams[0]))
            if "--no-stderr" not in words:
                stack.enter_context(contextlib.redirect_stderr(captured.streams[1]))
            yield
        self.user_ns.update({word: captured for word in words if not word.startswith("-")})

    def _callers_names(self) -> dict[str, Any]:
        return {**self.user_ns, **sys._getframe(2).f_locals}

    def run_line_magic(self, magic_name: str, line: str = "") -> Any:
        return self._magic(magic_name, line, None, self._callers_names())

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        return self._magic(magic_name, line, cell, self._callers_names())

    def magic(self, command: str) -> Any:
        name, _, line = command.lstrip("%").partition(" ")
        return self._magic(name, line, None, self._callers_names())

    def system(self, cmd: str) -> None:
        """Unlike Jupyter, stop if Python fails, for a program that fails early would pass for a fast one."""
        import subprocess

        command = _expanded(cmd, self._callers_names())
        done = subprocess.run(command, shell=True, capture_output=True, text=True, errors="replace")
        if done.returncode and command.startswith("python"):
            raise RuntimeError(f"`!python` exited with status {done.returncode}:\n{done.stderr}")
        sys.stdout.write(done.stdout + done.stderr)
        importlib.invalidate_caches()

    def getoutput(self, cmd: str) -> _Lines:
        import subprocess

        return _Lines(subprocess.getoutput(_expanded(cmd, self._callers_names())).splitlines())

    def _magic(self, name: str, line: str, cell: str | None, names: dict[str, Any]) -> Any:
        if name == "timeit":
            variable, counts, rest = read_timeit(line.strip())
            stmt, setup = (rest, "") if cell is None else (cell, rest)
            result = self.timeit(label_of(stmt), stmt, setup, names, {}, **counts)
            self.user_ns.update({variable: result} if variable else {})
            return result
        if name == "time":
            return self._time_code(line.strip() if cell is None else cell, names)
        line = _expanded(line, names).strip()
        if name in CELL_MAGICS and cell is not None:
            return self._writefile(line, cell)
        if name in _WITHOUT_EFFECT:
            return None
        if name not in LINE_MAGICS:
            raise NotImplementedError(f"bisect-perf cannot run %{name}. Write it in plain Python.")
        return getattr(self, "_" + name)(line)

    def _time_code(self, source: str, names: dict[str, Any]) -> Any:
        try:
            code = compile(source, "<timed>", "eval", dont_inherit=True)
        except SyntaxError:
            code, names = compile(source, "<timed>", "exec", dont_inherit=True), self.user_ns
        with self.time(label_of(source)):
            return eval(code, names)

    def _autoreload(self, line: str) -> None:
        self._reloads = line not in ("0", "off")

    def _pwd(self, line: str) -> str:
        return os.getcwd()

    def _cd(self, line: str) -> None:
        folder, here = re.sub(r"^-q\b", "", line).strip(" '\"") or "~", os.getcwd()
        try:
            os.chdir(self._previous_folder if folder == "-" else os.path.expanduser(folder))
            self._previous_folder = here
        except OSError as error:
            print(error)  # IPython goes on too, and a notebook from Colab relies on that.

    def _env(self, line: str) -> Any:
        if "=" in line or " " in line:
            return self._set_env(line)
        return os.environ[line] if line else dict(os.environ)

    def _set_env(self, line: str) -> None:
        name, _, value = line.partition("=" if "=" in line else " ")
        os.environ[name.strip()] = value.strip()

    def _writefile(self, line: str, cell: str) -> None:
        *options, path = _words(line)
        with open(path, "a" if {"-a", "--append"} & {*options} else "w", encoding="utf-8") as file:
            file.write(cell)
        importlib.invalidate_caches()
        for module in list(sys.modules.values()) if self._reloads else ():
            if getattr(module, "__dict__", {}).get("__file__") == os.path.abspath(path):
                self._reload(module)

    def _reload(self, module: Any) -> None:
        """The functions and classes that the notebook has imported from the module follow it."""
        old = {id(value): (name, value) for name, value in vars(module).items() if callable(value)}
        importlib.reload(module)
        self.user_ns.update({n: getattr(module, old[id(v)][0]) for n, v in self.user_ns.items() if id(v) in old})

    def _run(self, line: str) -> None:
        words, options = _words(line), set()
        while words and words[0].startswith("-") and "-m" not in options:
            options.add(words.pop(0))
        if not words or words[0].endswith((".ipy", ".ipynb")):
            raise FileNotFoundError("%run takes a Python file, or the name of another notebook beside this one.")
        if "-m" not in options and not os.path.isfile(words[0]):
            words[0] += "" if words[0].endswith(".py") else ".py"
        run_name = os.path.basename(words[0])[:-3] if "-n" in options else "__main__"
        arguments, sys.argv = sys.argv, words
        sys.path.append(os.path.dirname(os.path.abspath(words[0])))
        defined = self.user_ns if "-i" in options else {"__name__": run_name, "__file__": words[0]}
        try:
            if "-m" in options:
                defined = runpy.run_module(words[0], run_name="__main__", alter_sys=True)
            else:  # runpy would lose the names of a script that ends with `sys.exit(0)`.
                with open(words[0], "rb") as file:
                    exec(compile(file.read(), os.path.abspath(words[0]), "exec", dont_inherit=True), defined)
        except SystemExit as stop:
            if stop.code:
                raise
        finally:
            sys.argv = arguments
        self.user_ns.update({name: value for name, value in defined.items() if not name.startswith("__")})
