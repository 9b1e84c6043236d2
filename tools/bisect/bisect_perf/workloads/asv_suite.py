"""`--suite`: a folder of asv benchmarks."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bisect_perf.environments.builder import Environment
from bisect_perf.errors import InputError, MeasureError
from bisect_perf.model import Sample, digest
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import some
from bisect_perf.workloads.files import Files, fingerprints, known_requirements, variables_named, walk
from bisect_perf.workloads.outcome import LISTING, Outcome
from bisect_perf.workloads.protocol import Selection, Staged, Workload, WorkloadSpec, listed, matching


def method_of(benchmark: str) -> str:
    """`track_x` for `module.Class.track_x(2)`."""
    return benchmark.partition("(")[0].rpartition(".")[2].lower()


class AsvSuite(Workload):
    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None:
        assert spec.suite
        folder = spec.suite.resolve()
        sources = [path for path in walk(folder) if path.suffix == ".py"]
        if not sources:
            raise InputError(f"{folder} is not a folder of Python files.", "--suite takes an asv `benchmark_dir`.")
        text = "\n".join(path.read_text(errors="replace") for path in sources)
        self._name, self._pattern = folder.name if folder.name.isidentifier() else "benchmarks", spec.bench
        self.identity = digest(fingerprints([folder]), variables_named(text))
        self.files, self.requirements = Files({self._name: folder}, (self._name,)), known_requirements(text)

    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool:
        return spec.suite is not None

    def stage(self, environment: Environment, names: Sequence[str], scratch: Path, lasting: Path) -> Staged:
        copy = scratch / self._name
        shutil.copytree(self.files.paths[self._name], copy, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        action = "discover" if LISTING in names else "suite"
        return Staged({"action": action, "entry": str(copy), "names": names}, lasting, scratch)

    def processes(self, names: Sequence[str]) -> list[list[str]]:
        return [[name] for name in names]

    def read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        if LISTING in names:
            if outcome.of("failure") or not outcome.finished.ok:
                return [outcome.missing(LISTING)]
            found = (name for event in outcome.of("benchmark") for name in event["names"])
            return [Sample(outcome.point, name, error="only listed", skipped=True) for name in found]
        values = {event["name"]: event for event in outcome.of("value")}
        reported = {event["name"] for event in (*outcome.of("failure"), *outcome.of("skip"))}
        # If the process died, only the benchmark that it was running has failed. The rest were never reached.
        lost = [name for name in names if name not in values and name not in reported]
        fatal = next((e["name"] for e in outcome.of("start")[-1:] if e["name"] in lost), lost and lost[0])
        reached = (name for name in names if name not in lost or name == fatal)
        return [outcome.sample(name, values[name]) if name in values else outcome.missing(name) for name in reached]

    def only_listed(self, samples: Sequence[Sample]) -> list[str]:
        if self.benchmarks or not all(sample.skipped for sample in samples):
            return []
        return list(matching((sample.benchmark for sample in samples), self._pattern))

    def select(self, samples: Sequence[Sample]) -> Selection:
        """A benchmark that skips itself at both ends does not apply, so it was never really asked for."""
        names = tuple(dict.fromkeys(sample.benchmark for sample in samples if not sample.skipped))
        if not names:
            reason = next((f" ({sample.error})" for sample in samples), "")
            raise MeasureError(f"No benchmark runs at both ends{reason}.", "Choose other ends or other benchmarks.")
        skipped = list(dict.fromkeys(sample.benchmark for sample in samples if sample.benchmark not in names))
        return Selection(names, (f"Left out, since both ends skip them: {some(skipped, 5)}.",) if skipped else ())

    def is_steady(self, benchmark: str) -> bool:
        return bool(re.match("time(?!raw)", method_of(benchmark)))

    def explainable(self, names: Sequence[str]) -> dict[str, str]:
        if len(names) > 1:
            hint = f"Give --script, --stmt, or a --bench that matches one of:\n{listed(names)}"
            raise InputError(f"explain takes one benchmark at a time, and {len(names)} are selected.", hint)
        return {names[0]: names[0]}

    def choosing(self, benchmark: str) -> dict[str, Any]:
        return {"bench": f"^{re.escape(benchmark)}$"}
