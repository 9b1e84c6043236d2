"""`--stmt` and `--setup`: a statement's first execution, its steady state, or the process's memory."""

import re
from collections.abc import Sequence
from pathlib import Path

from bisect_perf.errors import InputError
from bisect_perf.model import digest
from bisect_perf.model.environment import Environment
from bisect_perf.model.samples import Sample
from bisect_perf.system.cache import Cache
from bisect_perf.workloads import catalogue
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
from bisect_perf.workloads.outcome import LISTING, Outcome
from bisect_perf.workloads.protocol import (
    Benchmark,
    Selection,
    Staged,
    Workload,
    WorkloadSpec,
    matching,
    memory_if_exhausted,
)
from bisect_perf.workloads.standalone import Standalone, timing, with_files

_PREFIX = "stmt: "
_FIRST, _STEADY, _MEMORY = (_PREFIX + measure for measure in ("first", "steady", "memory"))


class Statement(Workload):
    entry = "<stmt>"

    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None:
        self._stmt, self._setup, self._metric, self._pattern = spec.stmt or "", spec.setup, spec.metric, spec.bench
        for option, code in (("--stmt", self._stmt), ("--setup", self._setup)):
            try:
                compile(code, option, "exec")
            except SyntaxError as error:
                raise InputError(f"{option} is not valid Python: {error}", "Check the shell's quoting.") from None
        self._wants_steady = spec.metric != "memory" and bool(re.search(spec.bench or "", _STEADY))
        paths = beside(Path.cwd())
        used, text = used_by(f"{self._setup}\n{self._stmt}", paths)
        self.unsaved_sources = {"<stmt>": self._stmt, "<setup>": self._setup}
        self._collects = spec.metric == "memory"  # With the collector off, garbage would count toward the peak.
        self._named = (text, [paths[name] for name in used if name not in RECORDED])
        self.identity = digest(self._stmt, self._setup, code_of(self._named[1]), self._collects)
        self.files, self.requirements = Files(paths, tuple(used), Path.cwd()), known_requirements(text)

    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool:
        return spec.stmt is not None

    def former_identity(self) -> str:
        text, inputs = self._named
        return digest(self._stmt, self._setup, fingerprints(inputs), variables_named(text), self._collects)

    def stage(self, environment: Environment, names: Sequence[str], scratch: Path, lasting: Path) -> Staged:
        steady = _STEADY in names or (LISTING in names and self._wants_steady)
        request = {"action": "stmt", "entry": self._stmt, "setup": self._setup, "steady": steady}
        hidden = self.files.without(environment.provided)
        return Staged({**request, "collects": self._collects}, scratch, scratch, hidden)

    def read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        found: list[Sample] = [outcome.sample(_PREFIX + event["name"], event) for event in outcome.of("value")]
        if found and LISTING in names and self._wants_steady and _STEADY not in {sample.benchmark for sample in found}:
            found.append(outcome.missing(_STEADY, "steady"))  # The statement ran once, and then failed or hung.
        if LISTING in names and not found and outcome.memory_bound and self._metric in ("auto", "memory"):
            found.append(outcome.missing(_MEMORY, "memory"))
        return outcome.of_reproducer(found, names, lambda name: self.benchmark(name).measure)

    def benchmark(self, name: str) -> Benchmark:
        return Benchmark(name.removeprefix(_PREFIX), name, is_steady=name == _STEADY)

    def title(self, sample: Sample) -> str:
        titles = {_FIRST: "first run", _STEADY: "later runs", _MEMORY: "peak memory"}
        return f"the statement: {titles.get(sample.benchmark, sample.benchmark)}"

    def select(self, samples: Sequence[Sample]) -> Selection:
        if self._metric == "auto" and (exhausted := memory_if_exhausted(samples)):
            return exhausted
        chosen = [_MEMORY] if self._metric == "memory" else [_FIRST, _STEADY]
        return Selection(matching(chosen, self._pattern))

    def described(self, samples: Sequence[Sample]) -> list[catalogue.Details]:
        stem = f"stmt_{digest(self._stmt, self._setup)[:6]}"
        return [
            catalogue.of_reproducer(sample, stem, self._stmt, sample.benchmark.removeprefix(_PREFIX), self.identity)
            for sample in samples
        ]

    def standalone(self, benchmark: str) -> Standalone:
        script = timing(self._setup, self._stmt)
        return with_files(self.files, self.files.used, {"timed.py": script}, ["python", "timed.py"])
