"""`--suite`: a folder of asv benchmarks. Those that our harness makes can share work, and the others cannot."""

import importlib.util
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bisect_perf.errors import InputError
from bisect_perf.model import digest
from bisect_perf.model.environment import Environment
from bisect_perf.model.samples import Failed, Listed, Measured, Sample, Skipped
from bisect_perf.probe.suite import as_listed
from bisect_perf.report import notes
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import last_line
from bisect_perf.workloads.catalogue import Details, full_names, title, uses_harness
from bisect_perf.workloads.files import (
    RECORDED,
    Files,
    beside,
    code_of,
    imported_among,
    known_requirements,
    walk,
)
from bisect_perf.workloads.outcome import LISTING, Outcome
from bisect_perf.workloads.protocol import (
    Benchmark,
    Selection,
    Staged,
    Workload,
    WorkloadSpec,
    matching,
    without_sizes,
    without_skipped,
)
from bisect_perf.workloads.standalone import Standalone
from bisect_perf.workloads.standalone_suite import of_benchmark

_OWN_FOLDER = ".bisect-perf-process"
_EARLIER_STAGES = {"_compile(": ["_lower("], "_run(": ["_lower(", "_compile("]}
_TIMED_PHASES = {"lower": ("tracing", "lowering", "python"), "compile": ("compiling",)}
_WRITTEN_BY_ASV = ("env", "html", *RECORDED)
"""These lie beside a suite and can be huge, while their names are common words in it."""


def method_of(benchmark: str) -> str:
    """`track_x` for `module.Class.track_x(2)`."""
    return benchmark.partition("(")[0].rpartition(".")[2].lower()


def _ceiling(versions: object) -> str:
    """A matrix names the versions that its suite works with. Older ones stay allowed, for the sake of old revisions."""
    listed = [*map(str, versions if isinstance(versions, list) else [versions])]
    if not listed or not all(re.fullmatch(r"\d+(\.\d+)*", version) for version in listed):
        return ""
    *first, last = max([*map(int, version.split("."))] for version in listed)
    return "<" + ".".join(map(str, [*first, last + 1]))


def _configured(folder: Path) -> tuple[Path, dict[str, str], dict[str, str]]:
    """The benchmarks' folder, and the `matrix` of an asv config in it or beside it.

    That gives a specifier for each package, and the first value of each variable.
    """
    from asv import util  # It is slow to import, and the built-in suites never need it.

    for path in filter(Path.is_file, (folder / "asv.conf.json", folder.parent / "asv.conf.json")):
        with suppress(util.UserError, ValueError, AttributeError, TypeError):  # The suite can run without it.
            config = util.load_json(str(path), js_comments=True)
            matrix = config.get("matrix", {})
            own = folder / config.get("benchmark_dir", "benchmarks") if path.parent == folder else folder
            packages, given = matrix.get("req", matrix), matrix.get("env", {}) | matrix.get("env_nobuild", {})
            first = {name: next(iter(each), None) if isinstance(each, list) else each for name, each in given.items()}
            variables = {name: str(value) for name, value in first.items() if value is not None}
            return own.resolve(), {name.removeprefix("pip+"): _ceiling(packages[name]) for name in packages}, variables
    return folder, {}, {}


def _defined(folder: Path, sources: Sequence[Path]) -> dict[str, list[str]]:
    """By module, the names that its benchmarks can have, as far as its text shows."""
    found = {}
    for path in sources:
        module = ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")
        text = path.read_text("utf-8", errors="replace")
        classes, functions = (re.findall(rf"^\s*{word} (\w+)", text, re.MULTILINE) for word in ("class", "def"))
        found[module] = [f"{module}.{owner}{name}" for owner in ("", *(f"{c}." for c in classes)) for name in functions]
    return found


def _may_hold(names: Sequence[str], pattern: str | None) -> bool:
    """The names have no parameters, so only what the pattern says before a parenthesis counts."""
    with suppress(re.error):
        return not pattern or any(re.search(re.sub(r"\\\([^|]*", "", pattern), name) for name in names)
    return True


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


def _pympler() -> Path:
    """asv_runner needs it for `mem_`. Others must not find it, since it imports NumPy, which a measure might count."""
    found = importlib.util.find_spec("pympler")
    assert found and found.origin
    return Path(found.origin).parent


def _with_deadline(outcome: Outcome) -> Outcome:
    """A process that ended at its benchmark's own `timeout` has timed out."""
    if not outcome.of("done") and any(outcome.ended >= event["moment"] for event in outcome.of("deadline")):
        return replace(outcome, finished=replace(outcome.finished, ending="timed out"))
    return outcome


def _comparable(sample: Measured) -> Sample:
    """Only positive values have a ratio. Zero is a skip, so that a count which is always zero fails no gate."""
    why = f"its value is {sample.value:g}, and only positive values have a ratio; add a constant to it"
    return (
        sample if sample.value > 0 else (Skipped if sample.value == 0 else Failed)(sample.point, sample.benchmark, why)
    )


class AsvSuite(Workload):
    _unlisted: Mapping[str, str] = {}
    """The modules that cannot be imported and that --bench does not ask for, each with its error."""

    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None:
        assert spec.suite
        folder, matrix, self._variables = _configured(spec.suite.resolve())
        sources = [path for path in walk(folder) if path.suffix == ".py"]
        if not sources:
            raise InputError(f"{folder} is not a folder of Python files.", "--suite takes an asv `benchmark_dir`.")
        text = "\n".join(path.read_text("utf-8", errors="replace") for path in sources)
        self._name, self._pattern = folder.name if folder.name.isidentifier() else "benchmarks", spec.bench
        paths = beside(folder.parent)
        paths.pop(folder.name, None)
        named = (name for name in sorted(paths) if re.search(rf"""['"/]{re.escape(name)}['"/]""", text))
        used = [name for name in named if name not in (self._name, spec.package, *_WRITTEN_BY_ASV)]
        self.identity = digest(code_of([folder]))
        self.files = Files({**paths, self._name: folder}, (self._name, *used), folder.parent)
        self.requirements = (*known_requirements(text), *(name + matrix[name] for name in imported_among(matrix, text)))
        self._defined = _defined(folder, sources)
        self._listed: dict[str, list[str]] = {}
        """Each benchmark's names at the first point that listed it."""
        self._details: dict[str, Details] = {}

    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool:
        return spec.suite is not None

    def stage(self, environment: Environment, names: Sequence[str], scratch: Path, lasting: Path) -> Staged:
        """The suite lies among the files beside it, less the checkout's own package. The working folder is empty."""
        work, tools, build_cache = (scratch / _OWN_FOLDER / name for name in ("work", "tools", "build"))
        changes: dict[str, Path | None] = {**self.files.without({*environment.provided} - {self._name})}
        changes |= {f"{_OWN_FOLDER}/{name}/": None for name in ("work", "tools", "build")}
        if any(name == LISTING or method_of(name).startswith("mem") for name in names):
            changes[f"{_OWN_FOLDER}/tools/pympler"] = _pympler()
        harnessed = self._is_harnessed(names[0])
        request = {
            "action": "discover" if LISTING in names else "builtin" if harnessed else "suite",
            "entry": str(scratch / self._name),
            "names": names,
            "listed": [] if harnessed else self._listed.get(names[0].partition("(")[0], []),
            "lasting": str(lasting),
            "variables": self._variables | _variables(environment, scratch, build_cache),
            "path": [str(tools)],
        }
        return Staged(request, work, scratch, changes)

    def _is_harnessed(self, name: str) -> bool:
        details = self._details.get(name.partition("(")[0], {})
        return uses_harness(details) and not details.get("setup_cache_key")

    def benchmark(self, name: str) -> Benchmark:
        if not self._is_harnessed(name):
            return Benchmark(name, without_sizes(name), bool(re.match("time(?!raw)", method_of(name))))
        method, _, size = without_sizes(name).partition("(")  # All of a class's measures come from one function.
        stage = method_of(name).rpartition("_")[2]
        return Benchmark(name, f"{method.rpartition('.')[0]}({size}", stage == "run", _TIMED_PHASES.get(stage, ()))

    def standalone(self, benchmark: str) -> Standalone:
        method, folder = benchmark.partition("(")[0], self._folder()
        place = self._listed.get(method) or full_names(self._details[method])
        return of_benchmark(folder, benchmark, place.index(benchmark))

    def _folder(self) -> Path:
        return self.files.paths[self._name]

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

    def title(self, sample: Sample) -> str:
        details = self._details.get(sample.benchmark.partition("(")[0])
        return title(details, sample.benchmark) if details else sample.benchmark

    def described(self, samples: Sequence[Sample]) -> list[Details]:
        return list(self._details.values())

    def read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        if LISTING in names:
            failed = [event["name"] for event in outcome.of("failure")]
            if not outcome.finished.ok or None in failed or (failed and not outcome.of("benchmark")):
                return [replace(outcome.missing(failed[-1] or LISTING if failed else LISTING), benchmark=LISTING)]
            listed = [Listed(outcome.point, module, error=outcome.missing(module).reason) for module in failed]
            for event in outcome.of("benchmark"):
                details = [event["details"], *[""] * len(event["names"])]  # They are the same for all its sizes.
                listed += [Listed(outcome.point, *each) for each in zip(event["names"], details, strict=False)]
            return [*listed]
        outcome = _with_deadline(outcome)
        values = {event["name"]: event for event in outcome.of("value")}
        reported = {event["name"] for event in (*outcome.of("failure"), *outcome.of("skip"))}
        # If the process died, only the benchmark that it was running has failed. The rest were never reached.
        lost = [name for name in names if name not in values and name not in reported]
        fatal = next((e["name"] for e in outcome.of("start")[-1:] if e["name"] in lost), lost and lost[0])
        reached = (name for name in names if name not in lost or name == fatal)
        by_position = {event["name"] for event in outcome.of("found by position")}
        return [
            _comparable(replace(outcome.sample(name, values[name]), by_position=name in by_position))
            if name in values
            else outcome.missing(name)
            for name in reached
        ]

    def only_listed(self, samples: Sequence[Sample]) -> list[str]:
        listed = [sample for sample in samples if isinstance(sample, Listed)]
        if self.benchmarks or len(listed) < len(samples):
            return []
        broken = {sample.benchmark: sample.error for sample in listed if sample.error}
        listed = [sample for sample in listed if not sample.error]
        # A module that may hold what was asked for is run under its own name, so that its failure forbids `no-change`.
        wanted = [module for module in broken if _may_hold(self._defined.get(module, [module]), self._pattern)]
        self._unlisted = {**self._unlisted, **{module: why for module, why in broken.items() if module not in wanted}}
        for details in (json.loads(sample.details) for sample in listed if sample.details):
            self._details.setdefault(details["name"], details)
        own: dict[str, list[str]] = {}
        for name in dict.fromkeys(sample.benchmark for sample in listed):
            own.setdefault(name.partition("(")[0], []).append(name)
        names = (as_listed(each, self._listed.setdefault(benchmark, each)) for benchmark, each in own.items())
        every = [name for each in names for name in each]
        if wanted:
            return [*(name for name in every if re.search(self._pattern or "", name)), *wanted]
        return list(matching(every, self._pattern))

    def select(self, samples: Sequence[Sample]) -> Selection:
        selection = without_skipped(samples)
        unlisted = (notes.Unimportable(module, last_line(why)) for module, why in self._unlisted.items())
        return selection._replace(notes=(*selection.notes, *unlisted))
