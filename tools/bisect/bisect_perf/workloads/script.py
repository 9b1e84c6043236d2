"""`--script`: a Python file that runs unchanged. Its cost is a time that it prints, its wall time or its memory."""

import os
from collections.abc import Sequence
from pathlib import Path

from bisect_perf.errors import InputError
from bisect_perf.model import digest
from bisect_perf.model.environment import Environment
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
from bisect_perf.workloads.protocol import Staged, WorkloadSpec
from bisect_perf.workloads.source import Source, describe_source, read_text, reads_clock
from bisect_perf.workloads.standalone import Standalone, with_files
from bisect_perf.workloads.whole_run import WholeRun


def _relocated(arguments: Sequence[str]) -> tuple[list[str], list[Path], dict[str, Path]]:
    """The arguments as a script in another folder needs them, the paths that they name, and the files to bring."""
    passed, named, files = [], [], {}
    for argument in arguments:
        option, equals, value = argument.partition("=") if argument.startswith("-") else ("", "", argument)
        if value and os.path.exists(value):
            top = Path(value).parts[0] if Path(value).parts else ".."
            if top in ("..", "/"):
                value = os.path.abspath(value)
            else:
                files[top] = Path.cwd() / top
            named.append(Path(value))
        passed.append(option + equals + value)
    return passed, named, files


class Script(WholeRun):
    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None:
        if not spec.script or not spec.script.is_file():
            raise InputError(
                f"There is no file {spec.script}.", "--script takes a script, a notebook or a pasted session."
            )
        self.source, path = self.load(spec.script), spec.script.resolve()
        refuse_if_idle(self.source.text, spec.script)
        self.entry, self._metric, self._pattern = path.name, spec.metric, spec.bench
        self._arguments, named, brought = _relocated(spec.arguments)
        paths = beside(path.parent) | brought
        mentions = "".join(f"\n'{value}'" for value in named if not value.is_absolute())
        used, text = used_by(self.source.text + mentions, paths)
        inputs = [paths[name] for name in used if name not in RECORDED]
        self._typed, self._named = tuple(spec.arguments), (text, [*inputs, *filter(os.path.isfile, named)])
        self.identity = digest(path.name, self.source.text, redact_words(spec.arguments), code_of(inputs))
        self.files = Files(paths, tuple({path.name, *used}), path.parent)
        self.requirements = (*self.source.requirements, *known_requirements(text))
        self._reads_clock = reads_clock(text)
        self.requires_python, self.notes = self.source.requires_python, self.source.notes

    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool:
        return spec.script is not None

    def former_identity(self) -> str:
        text, inputs = self._named
        return digest(self.entry, self.source.text, self._arguments, fingerprints(inputs), variables_named(text))

    def load(self, path: Path) -> Source:
        return describe_source(read_text(path), path)

    def standalone(self, benchmark: str) -> Standalone:
        return with_files(
            self.files, self.files.used, {self.entry: self.source.text}, ["python", self.entry, *self._arguments]
        )

    def stage(self, environment: Environment, names: Sequence[str], scratch: Path, lasting: Path) -> Staged:
        changes: dict[str, bytes | None] = {**self.files.without(environment.provided)}
        if rewritten := self.unsaved_sources.get(self.entry):
            changes[self.entry] = rewritten.encode()
        elif self.entry in changes:  # An application's script is among its modules.
            changes[self.entry] = environment.tracked.get(path := self.files.paths[self.entry]) or path.read_bytes()
        request = {"action": "script", "entry": self.entry, "arguments": self._arguments, "exits_normally": True}
        return Staged(request, scratch, scratch, changes)
