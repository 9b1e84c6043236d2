"""`--script`: a Python file that runs unchanged. Its cost is a time that it prints, its wall time or its memory."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bisect_perf.environments.builder import Environment
from bisect_perf.errors import InputError
from bisect_perf.model import Point, Sample, digest
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import printable, some
from bisect_perf.workloads import catalogue
from bisect_perf.workloads.files import (
    RECORDED,
    Files,
    beside,
    fingerprints,
    known_requirements,
    used_by,
    variables_named,
)
from bisect_perf.workloads.idle import refuse_if_idle
from bisect_perf.workloads.outcome import LISTING, Outcome
from bisect_perf.workloads.printed import MAX_OUTPUT, read_times, runs_forever
from bisect_perf.workloads.printed.behaviour import doubt_about, is_doubtful
from bisect_perf.workloads.protocol import Selection, Staged, Workload, WorkloadSpec, matching
from bisect_perf.workloads.source import Source, describe_source, read_text, reads_clock

_PROCESS_WALL, _PROCESS_CPU = "process wall", "process cpu"
_HOW_TO_PRINT = "Print a line like `took 0.43 s`, or choose another --metric."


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


def _if_longer(processes: Sequence[Sample]) -> list[str]:
    """A note if the whole process took much longer at the last end. One run a side can show only a gross difference."""
    if not processes or processes[-1].value < 1.5 * processes[0].value + 0.1:
        return []
    ratio = processes[-1].value / processes[0].value
    where = processes[-1].point
    return [f"In one run each, the whole process took {ratio:.1f}× as long at {where}. --metric wall searches that."]


class Script(Workload):
    runs_whole = True

    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None:
        if not spec.script or not spec.script.is_file():
            raise InputError(f"There is no file {spec.script}.", "--script takes a .py, .ipy or .ipynb file.")
        self.source, path = self.load(spec.script), spec.script.resolve()
        refuse_if_idle(self.source.text, spec.script)
        self.entry, self._metric, self._pattern = path.name, spec.metric, spec.bench
        self._arguments, named, brought = _relocated(spec.arguments)
        paths = beside(path.parent) | brought
        mentions = "".join(f"\n'{value}'" for value in named if not value.is_absolute())
        used, text = used_by(self.source.text + mentions, paths)
        # What a process really reads in a recorded folder is still noted with its samples.
        inputs = (paths[name] for name in used if name not in RECORDED)
        contents = fingerprints([*inputs, *filter(os.path.isfile, named)])
        self._typed = tuple(spec.arguments)
        self.identity = digest(path.name, self.source.text, self._arguments, contents, variables_named(text))
        self.files = Files(paths, tuple({path.name, *used}), path.parent)
        self.requirements = (*self.source.requirements, *known_requirements(text))
        self._reads_clock = reads_clock(text)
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
        request = {"action": "script", "entry": self.entry, "arguments": self._arguments, "exits_normally": True}
        return Staged(request, scratch, scratch)

    def measure_of(self, benchmark: str) -> str:
        return "wall"

    def has_said_enough(self, output: str) -> bool:
        return runs_forever(output[-MAX_OUTPUT:])

    def read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        found = [outcome.sample(self._name(event["name"]), event) for event in outcome.of("value")]
        finished = outcome.finished
        # The whole process also holds what a script leaves to its threads and to its exit.
        seconds = finished.seconds - (finished.queued_seconds if outcome.in_company else 0.0)
        whole = Sample(outcome.point, self._name(_PROCESS_WALL), seconds, seconds=seconds)
        if finished.ending == "timed out":
            found = []  # A script that hangs on its way out has not finished, whatever it printed.
        if found:
            found += [whole, replace(whole, benchmark=self._name(_PROCESS_CPU), value=finished.cpu_seconds)]
            # A script's own clocks read wrong while it shares a core, and it may act on what they say.
            allows, peak = "in turn" if self._reads_clock else found[0].allows, found[0].peak
            found = [replace(s, allows=allows if s.unit == "seconds" else "in turn", peak=peak) for s in found]
        if found or finished.ending == "stopped":
            for label, read in read_times(finished.output[-MAX_OUTPUT:]).items():
                name, printed = (
                    printable(f"printed {label}"),
                    read.source and read.source._replace(line=printable(read.line)),
                )
                sample = replace(whole, benchmark=self._name(name), value=read.value, unit=read.unit, printed=printed)
                found.append(replace(sample, higher_is_better=read.higher_is_better))
        # A timeout bounds every time that lies within the wall time. It says nothing of memory or of CPU time.
        unbounded = (self._name("memory"), self._name(_PROCESS_CPU))
        return outcome.of_reproducer(found, names, lambda name: name if name in unbounded else "wall")

    def needs_second_look(self, samples: Sequence[Sample]) -> bool:
        return self._metric in ("auto", "printed") and any(map(is_doubtful, samples))

    def select(self, samples: Sequence[Sample]) -> Selection:
        by_name: dict[str, list[Sample]] = {}
        for sample in (each for each in samples if not each.error and each.benchmark != LISTING):
            by_name.setdefault(sample.benchmark, []).append(sample)
        if self._metric in ("wall", "memory"):
            if (name := self._name(self._metric)) not in by_name:
                raise InputError(f"{self.entry} does not finish at both ends.", _HOW_TO_PRINT)
            return Selection(matching([name], self._pattern))

        ends = list(dict.fromkeys(sample.point for each in by_name.values() for sample in each))
        whole = [self._name(measure) for measure in (_PROCESS_WALL, _PROCESS_CPU, "wall", "memory")]
        objections = {name: self._why_no_time(each, ends[0]) for name, each in by_name.items() if name not in whole}
        timed, notes = [name for name, why in objections.items() if not why], [*filter(None, objections.values())]
        at_both = [name for name in timed if len({sample.point for sample in by_name[name]}) == len(ends)]
        if self._metric == "printed" and not at_both:
            raise InputError(f"{self.entry} prints no time that can be read at both ends.", _HOW_TO_PRINT)
        if self._metric == "auto":
            cost = f"the times that it reports ({some(list(self.explainable(at_both)), 5)})"
            cost = cost if at_both else "its wall time, since it prints no time that can be read at both ends"
            notes.insert(0, f"The cost of {self.entry} is {cost}.")
        chosen = matching(timed if at_both else [*timed, self._name("wall")], self._pattern)
        if self._metric == "printed" or self._pattern:  # The user has said which times matter.
            return Selection(chosen, (*notes, *_if_longer(by_name.get(whole[0], []))))
        # More CPU time in the same wall time is no slowdown, so it witnesses only against a printed time.
        witnesses = [name for name in whole[: 2 if at_both else 1] if name in by_name]
        return Selection(chosen, tuple(notes), witnesses=tuple(witnesses))

    def _why_no_time(self, samples: Sequence[Sample], good: Point) -> str:
        """A note on why the values of one label are no benchmark, or nothing if they are one."""
        if not (printed := samples[0].printed):
            return ""
        if doubt := doubt_about(samples, self._reads_clock):
            return f"`{printed.line}` is not read as a time: {doubt}."
        if printed.foreign and all(sample.point != good for sample in samples):
            return f"`{printed.line}` is passed over, since a package prints it and {good} does not."
        return ""

    def described(self, samples: Sequence[Sample]) -> list[catalogue.Details]:
        stem, title = " ".join([Path(self.entry).stem, *self._typed]), " ".join([self.entry, *self._typed])
        witness = self._name(_PROCESS_WALL)
        return [catalogue.of_reproducer(s, stem, title, self.identity, s.benchmark == witness) for s in samples]

    def co_measured(self, names: Sequence[str]) -> Mapping[str, Sequence[str]]:
        return {name: [other for other in names if other != name] for name in names}

    def is_steady(self, benchmark: str) -> bool:
        return False

    def explainable(self, names: Sequence[str]) -> dict[str, str]:
        """All that a script yields comes from one run, so any of its benchmarks serves."""
        return {name.removeprefix(self._name("")): name for name in names}
