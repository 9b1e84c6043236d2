"""The words after `--`: a command that runs with no shell, in a copy of the current folder."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from bisect_perf.errors import InputError
from bisect_perf.model import digest
from bisect_perf.model.environment import INSTALLERS, Environment
from bisect_perf.model.samples import Sample, measured
from bisect_perf.report import notes
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import redact_words
from bisect_perf.workloads.files import (
    RECORDED,
    Files,
    beside,
    code_of,
    fingerprints,
    known_requirements,
    used_by,
    variables_named,
)
from bisect_perf.workloads.idle import refuse_if_idle
from bisect_perf.workloads.outcome import Outcome
from bisect_perf.workloads.protocol import Staged, WorkloadSpec
from bisect_perf.workloads.source import describe_source, read_text, reads_clock
from bisect_perf.workloads.standalone import Standalone, with_files
from bisect_perf.workloads.whole_run import WholeRun

_PYTHON = re.compile(r"python[\d.]*")
_RUNNERS = ("uv", "poetry", "pdm", "pipenv", "hatch", "pixi")
"""Their `run` enters the user's environment, where no revision of ours would be measured."""
_OWN_ENVIRONMENTS = (*_RUNNERS, *INSTALLERS, "uvx", "pipx", "tox", "nox")
_TIMERS = ("timeit", "pyperf")
"""They repeat their work for a set time, so the length of their process says nothing."""
_TOOLS = ("pytest", "pyperf")
_PYTEST_SUMMARY = re.compile(r"\b(passed|failed|skipped|deselected|errors?|collected|ran)\b.* in [\d.]+ ?s")
"""Its time has too few digits for a ratio, and leaves out pytest's own start."""
_SHELL_SYNTAX = ("|", "||", "&&", ";", ">", ">>", "<", "2>&1")


def _bare(words: Sequence[str]) -> list[str]:
    """The command without what people put before it to time it, or to enter their environment."""
    if len(words) > 1 and words[0] == "time":
        return _bare(words[1:])
    if len(words) > 2 and words[0] in _RUNNERS and words[1] == "run" and not words[2].startswith("-"):
        return _bare(words[2:])
    if (name := Path(words[0]).name) in _OWN_ENVIRONMENTS:
        hint = "Give the command that it would run, and any packages with --with."
        raise InputError(f"{name} manages an environment of its own, so it would not run the revision.", hint)
    if re.match(r"\w+=", words[0]):
        raise InputError(f"{words[0].partition('=')[0]}=… is a shell's syntax.", "Put it before `bisect-perf`.")
    if len(words) == 1 and " " in words[0] and not os.path.exists(words[0]):
        raise InputError("The command is one word with spaces in it.", "Leave out the quotes around it.")
    return list(words)


def _first_line(path: str | None) -> bytes:
    if not path or not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.readline(4096)


def _in_environment(words: list[str]) -> list[str]:
    """A Python, a Python file or a console script that is given by its path must still be the revision's."""
    program, name = words[0], Path(words[0]).name
    if _PYTHON.fullmatch(name):
        return ["python", *words[1:]]
    is_python = name.endswith(".py") or b"python" in _first_line(program)
    if is_python and os.path.isfile(program) and (os.sep in program or name.endswith(".py")):
        is_installed = os.path.exists(Path(program).with_name("python"))
        return [name, *words[1:]] if is_installed else ["python", *words]
    return words


def _relocated(word: str) -> str:
    """The copy of the current folder lies elsewhere, so a path that leads out of it must be absolute."""
    option, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
    return (
        option + equals + os.path.abspath(value) if Path(value).parts[:1] == ("..",) and os.path.exists(value) else word
    )


class Command(WholeRun):
    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None:
        self._words = words = [*map(_relocated, _in_environment(_bare(spec.arguments)))]
        is_python, text = words[0] == "python", ""
        if is_python and len(words) == 1:
            raise InputError("`python` alone runs nothing.", "Give it a file, -m MODULE or -c CODE.")
        start = 2 if is_python and words[1] == "-m" and words[2:] else int(is_python and words[1][:1] != "-")
        self.entry, self._typed = Path(words[start]).name, tuple(words[start + 1 :])
        if start == 1:
            source = describe_source(read_text(path := Path(words[1])), path)
            refuse_if_idle(text := source.text, path)
            self.requirements, self.requires_python, self.notes = (
                source.requirements,
                source.requires_python,
                source.notes,
            )
        elif start == 2:
            text = f"import {words[2]}"
        elif is_python or self.entry in _TIMERS:
            text = "\n".join(words[1:])
        text += "\n" + "\n".join(self._typed) if self.entry in _TIMERS else ""
        if syntax := [word for word in words if word in _SHELL_SYNTAX]:
            self.notes += (notes.NoShell(syntax[0]),)

        named = [value for word in words if os.path.exists(value := word.rpartition("=")[2].partition("::")[0])]
        paths = beside(Path.cwd())
        used, text = used_by(text + "".join(f"\n'{value}'" for value in named if not os.path.isabs(value)), paths)
        inputs = [*(paths[name] for name in used if name not in RECORDED), *map(Path, filter(os.path.isfile, named))]
        self._named = (text, inputs)
        own_program = [Path(words[0])] if os.sep in words[0] and _first_line(words[0]).startswith(b"#!") else []
        code = code_of(paths[name] for name in used if name not in RECORDED)
        self.identity = digest(redact_words(spec.arguments), code, fingerprints(own_program))
        self.files = Files(paths, tuple(used), Path.cwd())
        self.requirements += (*known_requirements(text), *(name for name in _TOOLS if name == self.entry))
        self._metric = "printed" if spec.metric == "auto" and self.entry in _TIMERS else spec.metric
        self._pattern, self._reads_clock = spec.bench, reads_clock(text)
        # One on the user's path that names its own interpreter would run the user's packages.
        self._is_foreign = bool(re.match(rb"#!(?!.*\benv ).*python", _first_line(shutil.which(words[0]))))

    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool:
        return bool(spec.arguments)

    def former_identity(self) -> str:
        text, inputs = self._named
        return digest(self._words, fingerprints(inputs), variables_named(text))

    def standalone(self, benchmark: str) -> Standalone:
        return with_files(self.files, self.files.used, {}, self._words)

    def stage(self, environment: Environment, names: Sequence[str], scratch: Path, lasting: Path) -> Staged:
        request = {
            "action": "command",
            "entry": self.entry,
            "words": self._words,
            "on_path": not self._is_foreign,
            "exits_normally": True,
        }
        return Staged(request, scratch, scratch, self.files.without(environment.provided))

    def read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        samples = super().read(outcome, names)
        summaries = [s for s in measured(samples) if s.printed and _PYTEST_SUMMARY.search(s.printed.line)]
        return [sample for sample in samples if sample not in summaries]
