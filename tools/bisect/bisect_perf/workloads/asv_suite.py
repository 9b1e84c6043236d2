"""`--suite`: a folder of asv benchmarks. Those that our harness makes can share work, and the others cannot."""

import importlib.util
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bisect_perf.environments.builder import Environment
from bisect_perf.errors import InputError, MeasureError
from bisect_perf.model import Sample, digest
from bisect_perf.probe.suite import as_listed
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import some
from bisect_perf.workloads.catalogue import Details, uses_harness
from bisect_perf.workloads.files import RECORDED, Files, beside, fingerprints, known_requirements, variables_named, walk
from bisect_perf.workloads.outcome import LISTING, Outcome
from bisect_perf.workloads.protocol import Selection, Staged, Workload, WorkloadSpec, listed, matching

_OWN_FOLDER = ".bisect-perf-process"
_EARLIER_STAGES = {"_compile(": ["_lower("], "_run(": ["_lower(", "_compile("]}
_WRITTEN_BY_ASV = ("env", "html", *RECORDED)
"""These lie beside a suite and can be huge, while their names are common words in it."""


def method_of(benchmark: str) -> str:
    """`track_x` for `module.Class.track_x(2)`."""
    return benchmark.partition("(")[0].rpartition(".")[2].lower()


def _variables(environment: Environment, project: Path, build_cache: Path) -> dict[str, str]:
    """Those that asv sets. The revision has no checkout here, so the copy of the suite's surroundings stands in."""
    point, revision = environment.point, environment.point.revision
    return {
        "ASV": "true",
        "ASV_PROJECT": revision.package if revision else "",
        "ASV_COMMIT": (revision and (revision.commit or revision.version)) or "",
        "ASV_ENV_NAME": f"bisect-perf-py{point.python}",
        "ASV_ENV_TYPE": "bisect-perf",
        "ASV_ENV_DIR": str(environment.folder),
        "ASV_CONF_DIR": str(project),
        "ASV_BUILD_DIR": str(project),
        "ASV_BUILD_CACHE_DIR": str(build_cache),
    }


def _offer_pympler(folder: Path) -> None:
    """asv_runner needs it for `mem_`. Others must not find it, since it imports NumPy, which a measure might count."""
    found = importlib.util.find_spec("pympler")
    assert found and found.origin
    (folder / "pympler").symlink_to(Path(found.origin).parent)


def _with_deadline(outcome: Outcome) -> Outcome:
    """A process that ended at its benchmark's own `timeout` has timed out."""
    if not outcome.of("done") and any(outcome.ended >= event["moment"] for event in outcome.of("deadline")):
        return replace(outcome, finished=replace(outcome.finished, ending="timed out"))
    return outcome


def _noted(sample: Sample, outcome: Outcome) -> Sample:
    if sample.benchmark not in {event["name"] for event in outcome.of("found by position")}:
        return sample
    note = f"The parameters of {sample.benchmark} read otherwise at {sample.point}, and are matched by position."
    return replace(sample, note=note)


def _comparable(sample: Sample) -> Sample:
    """Only positive values have a ratio. Zero is a skip, so that a count which is always zero fails no gate."""
    if sample.value > 0:
        return sample
    error = f"its value is {sample.value:g}, and only positive values have a ratio; add a constant to it"
    return Sample(sample.point, sample.benchmark, error=error, skipped=sample.value == 0)


class AsvSuite(Workload):
    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None:
        assert spec.suite
        folder = spec.suite.resolve()
        sources = [path for path in walk(folder) if path.suffix == ".py"]
        if not sources:
            raise InputError(f"{folder} is not a folder of Python files.", "--suite takes an asv `benchmark_dir`.")
        text = "\n".join(path.read_text("utf-8", errors="replace") for path in sources)
        self._name, self._pattern = folder.name if folder.name.isidentifier() else "benchmarks", spec.bench
        paths = beside(folder.parent)
        paths.pop(folder.name, None)
        named = (name for name in sorted(paths) if re.search(rf"""['"/]{re.escape(name)}['"/]""", text))
        used = [name for name in named if name not in (self._name, spec.package, *_WRITTEN_BY_ASV)]
        self.identity = digest(fingerprints([folder, *(paths[name] for name in used)]), variables_named(text))
        self.files = Files({**paths, self._name: folder}, (self._name, *used), folder.parent)
        self.requirements = known_requirements(text)
        self._listed: dict[str, list[str]] = {}
        """Each benchmark's names at the first point that listed it."""
        self._details: dict[str, Details] = {}

    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool:
        return spec.suite is not None

    def stage(self, environment: Environment, names: Sequence[str], scratch: Path, lasting: Path) -> Staged:
        """The suite lies among the files beside it, less the checkout's own package. The working folder is empty."""
        work, tools, build_cache = folders = [scratch / _OWN_FOLDER / name for name in ("work", "tools", "build")]
        for folder in folders:
            folder.mkdir(parents=True)
        shadows = {*environment.modules} - {self._name}
        if (source := self.files.paths.get("src")) and any(path.stem in shadows for path in source.glob("*")):
            shadows.add("src")
        self.files.link_into(scratch, but={*shadows, _OWN_FOLDER})
        if any(name == LISTING or method_of(name).startswith("mem") for name in names):
            _offer_pympler(tools)
        harnessed = self._is_harnessed(names[0])
        request = {
            "action": "discover" if LISTING in names else "builtin" if harnessed else "suite",
            "entry": str(scratch / self._name),
            "names": names,
            "listed": [] if harnessed else self._listed.get(names[0].partition("(")[0], []),
            "lasting": str(lasting),
            "variables": _variables(environment, scratch, build_cache),
            "path": [str(tools)],
        }
        return Staged(request, work, scratch)

    def _is_harnessed(self, name: str) -> bool:
        details = self._details.get(name.partition("(")[0], {})
        return uses_harness(details) and not details.get("setup_cache_key")

    def processes(self, names: Sequence[str]) -> list[list[str]]:
        """The harness's measures in one module share a process, in its order, unless they need one of their own."""
        groups: dict[str, list[tuple[str, str, int, str]]] = {}
        for name in names:
            method, _, size = name.partition("(")
            shares = self._is_harnessed(name) and not self._details[method]["isolated"]
            group, order = (method.rsplit(".", 2)[0], self._details[method]["order"]) if shares else (name, 0)
            groups.setdefault(group, []).append((method.rpartition(".")[0], size, order, name))
        return [[entry[-1] for entry in sorted(group)] for group in groups.values()]

    def co_measured(self, names: Sequence[str]) -> Mapping[str, Sequence[str]]:
        """A program must be compiled before it runs, and lowered before that, so those times come free."""
        return {
            name: [other for other in (name.replace(stage, each) for each in earlier) if other in names]
            for name in filter(self._is_harnessed, names)
            for stage, earlier in _EARLIER_STAGES.items()
            if stage in name
        }

    def described(self, samples: Sequence[Sample]) -> list[Details]:
        return list(self._details.values())

    def read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        if LISTING in names:
            if outcome.of("failure") or not outcome.finished.ok:
                return [outcome.missing(LISTING)]
            return [
                Sample(
                    outcome.point, name, error="only listed", skipped=True, listing="" if later else event["details"]
                )
                for event in outcome.of("benchmark")
                for later, name in enumerate(event["names"])
            ]
        outcome = _with_deadline(outcome)
        values = {event["name"]: event for event in outcome.of("value")}
        reported = {event["name"] for event in (*outcome.of("failure"), *outcome.of("skip"))}
        # If the process died, only the benchmark that it was running has failed. The rest were never reached.
        lost = [name for name in names if name not in values and name not in reported]
        fatal = next((e["name"] for e in outcome.of("start")[-1:] if e["name"] in lost), lost and lost[0])
        reached = (name for name in names if name not in lost or name == fatal)
        return [
            _comparable(_noted(outcome.sample(name, values[name]), outcome))
            if name in values
            else outcome.missing(name)
            for name in reached
        ]

    def only_listed(self, samples: Sequence[Sample]) -> list[str]:
        if self.benchmarks or not all(sample.skipped for sample in samples):
            return []
        for details in (json.loads(sample.listing) for sample in samples if sample.listing):
            self._details.setdefault(details["name"], details)
        own: dict[str, list[str]] = {}
        for name in dict.fromkeys(sample.benchmark for sample in samples):
            own.setdefault(name.partition("(")[0], []).append(name)
        names = (as_listed(each, self._listed.setdefault(benchmark, each)) for benchmark, each in own.items())
        return list(matching((name for each in names for name in each), self._pattern))

    def select(self, samples: Sequence[Sample]) -> Selection:
        """A benchmark that skips itself at both ends does not apply, so it was never really asked for."""
        names = tuple(dict.fromkeys(sample.benchmark for sample in samples if not sample.skipped))
        if not names:
            reason = next((f" ({sample.error})" for sample in samples), "")
            raise MeasureError(f"No benchmark runs at both ends{reason}.", "Choose other ends or other benchmarks.")
        skipped = list(dict.fromkeys(sample.benchmark for sample in samples if sample.benchmark not in names))
        return Selection(names, (f"Left out, since both ends skip them: {some(skipped, 5)}.",) if skipped else ())

    def is_steady(self, benchmark: str) -> bool:
        return bool(re.match(".*_run$" if self._is_harnessed(benchmark) else "time(?!raw)", method_of(benchmark)))

    def explainable(self, names: Sequence[str]) -> dict[str, str]:
        if len(names) > 1:
            hint = f"Give --script, --stmt, or a --bench that matches one of:\n{listed(names)}"
            raise InputError(f"explain takes one benchmark at a time, and {len(names)} are selected.", hint)
        return {names[0]: names[0]}

    def choosing(self, benchmark: str) -> dict[str, Any]:
        return {"bench": f"^{re.escape(benchmark)}$"}
