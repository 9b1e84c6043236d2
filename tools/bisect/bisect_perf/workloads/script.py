"""`--script`: a Python file that runs unchanged. Its cost is a time that it prints, its wall time or its memory."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from bisect_perf.environments.builder import Environment
from bisect_perf.errors import InputError
from bisect_perf.model import Sample, digest
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import printable, some
from bisect_perf.workloads.files import Files, beside, fingerprints, known_requirements, used_by, variables_named
from bisect_perf.workloads.outcome import Outcome
from bisect_perf.workloads.printed import MAX_OUTPUT, read_times, runs_forever
from bisect_perf.workloads.protocol import Selection, Staged, Workload, WorkloadSpec, matching
from bisect_perf.workloads.source import Source, describe_source, read_text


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
                files[top] = Path(top).resolve()
            named.append(Path(value))
        passed.append(option + equals + value)
    return passed, named, files


class Script(Workload):
    runs_whole = True

    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None:
        if not spec.script or not spec.script.is_file():
            raise InputError(f"There is no file {spec.script}.", "--script takes a .py, .ipy or .ipynb file.")
        self.source, path = self.load(spec.script), spec.script.resolve()
        self.entry, self._metric, self._pattern = path.name, spec.metric, spec.bench
        self._arguments, named, brought = _relocated(spec.arguments)
        paths = beside(path.parent) | brought
        mentions = "".join(f"\n'{value}'" for value in named if not value.is_absolute())
        used, text = used_by(self.source.text + mentions, paths)
        contents = fingerprints([*(paths[name] for name in used), *filter(os.path.isfile, named)])
        self.identity = digest(path.name, self.source.text, self._arguments, contents, variables_named(text))
        self.files = Files(paths, tuple({path.name, *used}))
        self.requirements = (*self.source.requirements, *known_requirements(text))
        self.requires_python, self.notes = self.source.requires_python, self.source.notes

    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool:
        return spec.script is not None

    def load(self, path: Path) -> Source:
        return describe_source(read_text(path), path)

    def _name(self, measure: str) -> str:
        return f"{self.entry}: {measure}"

    def stage(self, environment: Environment, names: Sequence[str], scratch: Path, lasting: Path) -> Staged:
        self.files.link_into(scratch, but=(self.entry, *environment.modules))
        rewritten = self.unsaved_sources().get(self.entry)
        (scratch / self.entry).write_bytes(
            rewritten.encode() if rewritten else self.files.paths[self.entry].read_bytes()
        )
        return Staged({"action": "script", "entry": self.entry, "arguments": self._arguments}, scratch, scratch)

    def has_said_enough(self, output: str) -> bool:
        return runs_forever(output[-MAX_OUTPUT:])

    def read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        found = [outcome.sample(self._name(event["name"]), event) for event in outcome.of("value")]
        finished = outcome.finished
        if found or finished.ending == "stopped":
            for label, read in read_times(finished.output[-MAX_OUTPUT:]).items():
                name = self._name(printable(f"printed {label}"))
                found.append(
                    Sample(outcome.point, name, read.value, read.unit, read.higher_is_better, False, finished.seconds)
                )
        # Every time that a script yields lies within its wall time, so a timeout bounds them all.
        return outcome.of_reproducer(found, names, lambda name: "memory" if name == self._name("memory") else "wall")

    def select(self, names: Sequence[str], samples: Sequence[Sample]) -> Selection:
        wall, memory = self._name("wall"), self._name("memory")
        timed = [name for name in names if name not in (wall, memory)]
        chosen = {"wall": [wall], "memory": [memory], "printed": timed, "auto": timed or [wall]}[self._metric]
        if not chosen or not set(chosen) <= set(names):
            why = "prints no time that can be read" if self._metric == "printed" or wall in names else "does not finish"
            hint = "Print a line like `took 0.43 s`, or choose another --metric."
            raise InputError(f"{self.entry} {why} at both ends.", hint)
        cost = f"the times that it reports ({some(list(self.explainable(timed)), 5)})"
        cost = cost if timed else "its wall time, since it prints no time that can be read at both ends"
        notes = (f"The cost of {self.entry} is {cost}.",) if self._metric == "auto" else ()
        return Selection(matching(chosen, self._pattern), notes)

    def co_measured(self, names: Sequence[str]) -> Mapping[str, Sequence[str]]:
        return {name: [other for other in names if other != name] for name in names}

    def is_steady(self, benchmark: str) -> bool:
        return False

    def explainable(self, names: Sequence[str]) -> dict[str, str]:
        """All that a script yields comes from one run, so any of its benchmarks serves."""
        return {name.removeprefix(self._name("")): name for name in names}
