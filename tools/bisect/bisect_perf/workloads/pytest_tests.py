"""`--pytest`: each test is a benchmark, named by its node id.

A plain test's cost depends on what ran before it, since the first to need something pays for setting it up. So a
file's plain tests share a process, in which the earlier ones always run, even when only a later one is wanted.
"""

import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from bisect_perf.errors import InputError
from bisect_perf.model import Point, digest
from bisect_perf.model.environment import Environment
from bisect_perf.model.samples import Failed, Listed, Sample
from bisect_perf.report import notes
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import tail
from bisect_perf.workloads import catalogue
from bisect_perf.workloads.files import (
    RECORDED,
    Files,
    beside,
    fingerprints,
    imported_among,
    known_requirements,
    used_by,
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
from bisect_perf.workloads.standalone import Standalone, with_files

_CONFIGS = ("pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_PLUGINS = {
    "pytest-benchmark": r"[(,]\s*benchmark\s*[,:)]|pytest[-_]benchmark|--benchmark-",
    "pytest-codspeed": r"codspeed",
    "pytest-xdist": r"xdist|\bworker_id\b|--(numprocesses|maxprocesses|dist)\b",
}
"""The plugins that tests often use without declaring them, each with what shows that they do."""
_UNUSED = ("pytest-cov", "pytest-randomly")
_IS_TEST = re.compile(r"(^|/)(tests?/|(test_[^/]*|[^/]*_test|conftest)\.py$)")
_PLAIN, _REPEATED, _BROKEN = "plain", "repeated", "broken"
_MARKED = "marked"
"""It is timed as a plain test is, but has the mark `benchmark`."""


def _root(paths: Sequence[Path]) -> Path:
    """The project's folder, which is pytest's `rootdir`."""
    common = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    for folder in (common, *common.parents):
        if any((folder / name).exists() for name in (*_CONFIGS, "setup.py", ".git")) or folder == Path.cwd():
            return folder
    return common


def _declared(root: Path) -> Iterator[Requirement]:
    """What the project's extras and groups of dependencies name."""
    with suppress(OSError, ValueError, AttributeError):
        data = tomllib.loads((root / "pyproject.toml").read_text("utf-8-sig"))
        lists = [*data.get("dependency-groups", {}).values()]
        lists += data.get("project", {}).get("optional-dependencies", {}).values()
        lists += (
            group.get("dependencies", ()) for group in data.get("tool", {}).get("poetry", {}).get("group", {}).values()
        )
        for line in (line for each in lists for line in each if isinstance(line, str)):
            with suppress(InvalidRequirement):
                yield Requirement(line)


def _requirements(root: Path, text: str) -> tuple[str, ...]:
    """pytest, the project's plugins, and whatever of its optional dependencies the tests import."""
    declared = {each.name.lower(): str(each) for each in _declared(root) if not each.url}
    plugins = [name for name in declared if name.startswith("pytest") and name not in _UNUSED]
    settings = "\n".join(path.read_text("utf-8", "replace") for name in _CONFIGS if (path := root / name).is_file())
    said = text + "".join(re.findall(r"(?m)^(?:addopts|required_plugins)\b.*(?:\n[ \t].*)*", settings))
    plugins += [name for name, sign in _PLUGINS.items() if re.search(sign, said)]
    if "pytest-codspeed" in plugins and "pytest-benchmark" not in declared and "pytest_benchmark" not in said:
        plugins = [name for name in plugins if name != "pytest-benchmark"]  # Either has the fixture.
    needed = (declared.get(name, name) for name in (*plugins, *imported_among(declared, text)))
    return tuple(dict.fromkeys(["pytest", *needed, *known_requirements(text)]))


def _file_of(test: str) -> str:
    return test.partition("::")[0]


class PytestTests(Workload):
    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None:
        paths = [Path(os.path.abspath(_file_of(target))) for target in spec.pytest]
        for path, target in zip(paths, spec.pytest, strict=True):
            if not path.exists():
                raise InputError(f"There is no {_file_of(target)}.", "--pytest takes a file, a folder or FILE::TEST.")
        root, self._pattern = _root(paths), spec.bench
        self._targets = [
            str(path.relative_to(root)) + target.removeprefix(_file_of(target))
            for path, target in zip(paths, spec.pytest, strict=True)
        ]
        above = (folder / "conftest.py" for path in paths for folder in path.parents if folder.is_relative_to(root))
        conftests = sorted(set(filter(Path.is_file, above)))
        below = (file for path in paths for file in walk(path) if path.is_file() or _IS_TEST.search(str(file)))
        sources = [*dict.fromkeys([*conftests, *(file for file in below if file.suffix == ".py")])]
        self._versions = {str(each.relative_to(root)): digest(fingerprints([each, *conftests])) for each in sources}
        files = beside(root)
        used, text = used_by("\n".join(path.read_text("utf-8", errors="replace") for path in sources), files)
        tops = (Path(name).parts[0] for name in self._versions)
        used = [name for name in dict.fromkeys([*tops, *_CONFIGS, *used]) if name in files and name not in RECORDED]
        self.identity = digest(self._targets, self._pattern, self._versions)
        self.files, self.requirements = Files(files, tuple(used), root), _requirements(root, text)
        self._package, self._untimed = spec.package, 0
        self._kinds: dict[str, str] = {}
        """The tests that were asked for, in pytest's order."""
        self._fatal: dict[Point, set[str]] = defaultdict(set)
        """The tests that end their process at a point, so that the later ones have to run without them."""

    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool:
        return bool(spec.pytest)

    def _graft(self, hidden: Collection[str], modules: Collection[str]) -> tuple[dict[str, bytes], dict[str, Path]]:
        """The tests that lie inside the package, without its code, and the folders of the packages around them."""
        files, packages = {}, {}
        for top in (name for name in self.files.used if name in hidden):
            root = self.files.paths[top].parent
            for file in (str(path.relative_to(root)) for path in walk(self.files.paths[top])):
                if _IS_TEST.search(file) or file in self._versions:
                    files[file] = (root / file).read_bytes()
        for test in map(Path, self._versions):
            for folder in reversed(test.parents[:-1]):
                parts = folder.parts[folder.parts[0] == "src" :]
                if parts and parts[0] in modules and not _IS_TEST.search(f"{folder}/"):
                    files.setdefault(str(folder / "__init__.py"), b"")
                    packages[".".join(parts)] = folder
        return files, packages

    def standalone(self, benchmark: str) -> Standalone:
        """pytest-benchmark's table or pytest's own durations show the cost."""
        file = _file_of(benchmark)
        conftests = [str(folder / "conftest.py") for folder in Path(file).parents]
        others = (name for name in self.files.used if name not in (Path(file).parts[0], *_CONFIGS, self._package))
        command = ["python", "-m", "pytest", "-q", "--durations=0", "--durations-min=0", benchmark]
        return with_files(self.files, [file, *conftests, *others], {}, command)

    def _with_earlier(self, names: Sequence[str]) -> list[str]:
        if self._kinds.get(names[0]) != _PLAIN:
            return list(names)
        own = [name for name, kind in self._kinds.items() if kind == _PLAIN and _file_of(name) == _file_of(names[0])]
        return own[: 1 + max(map(own.index, names))]

    def stage(self, environment: Environment, names: Sequence[str], scratch: Path, lasting: Path) -> Staged:
        # A wheel may install the project's `tests` too, but every revision must run the same ones.
        modules = {name for name in environment.provided if not _IS_TEST.search(f"{name}/")}
        hidden = self.files.without(modules)
        tests, packages = self._graft(hidden, modules)
        if self.files.paths.keys().isdisjoint(_CONFIGS):
            tests["pytest.ini"] = b""  # Otherwise pytest would look for one in the folders above.
        fatal = self._fatal[environment.point].difference(names)
        request = {
            "action": "pytest_tests",
            "entry": "",
            "targets": self._targets if LISTING in names else [_file_of(names[0])],
            "names": None if LISTING in names else [name for name in self._with_earlier(names) if name not in fatal],
            "packages": {name: str(scratch / folder) for name, folder in packages.items()},
        }
        return Staged(request, scratch, scratch, {**hidden, **tests})

    def _listed(self, outcome: Outcome) -> list[Sample]:
        """A file that cannot be collected stands for its tests, and fails again when it is run."""
        kinds = {
            event["name"]: _REPEATED if event["repeated"] else _MARKED if event["marked"] else _PLAIN
            for event in outcome.of("test")
        }
        broken = [event["name"] for event in outcome.of("failure")]
        if not outcome.of("done") or (broken and not kinds):
            return [replace(outcome.missing(broken[0] if broken else LISTING), benchmark=LISTING)]
        kinds |= dict.fromkeys([*broken, *(event["name"] for event in outcome.of("skip"))], _BROKEN)
        if not kinds:
            return [Failed(outcome.point, LISTING, f"pytest finds no test.\n{tail(outcome.finished.output, 4)}")]
        return [Listed(outcome.point, name, kinds[name]) for name in kinds]

    def read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        if LISTING in names:
            return self._listed(outcome)
        values = {event["name"]: event for event in outcome.of("value")}
        objected = {event["name"] for event in (*outcome.of("failure"), *outcome.of("skip"))}
        running = next((event["name"] for event in outcome.of("start")[-1:]), None)
        if running and not outcome.of("done") and running not in {*values, *objected}:
            self._fatal[outcome.point].add(running)
            names = [name for name in names if name in {running, *values, *objected}]
        return [
            outcome.sample(name, values[name]) if name in values and name not in objected else outcome.missing(name)
            for name in names
        ]

    def only_listed(self, samples: Sequence[Sample]) -> list[str]:
        if not (kinds := {sample.benchmark: sample.details for sample in samples if isinstance(sample, Listed)}):
            return []
        broken, tests = ([name for name in kinds if (kinds[name] == _BROKEN) == each] for each in (True, False))
        if not self._pattern and (real := [name for name in tests if kinds[name] != _PLAIN]):
            # Beside real benchmarks, a plain test is timed only if it or its file, which has none, was named.
            named = tuple(each for each in self._targets if "::" in each or each not in map(_file_of, real))
            asked = [n for n in tests if n in real or any(n.startswith(each) and ".py" in each for each in named)]
            self._untimed, tests = len(tests) - len(asked), asked
        chosen = (
            [name for name in tests if re.search(self._pattern or "", name)]
            if broken
            else matching(tests, self._pattern)
        )
        self._kinds |= {name: _PLAIN if kinds[name] == _MARKED else kinds[name] for name in (*chosen, *broken)}
        return [*chosen, *broken]

    def select(self, samples: Sequence[Sample]) -> Selection:
        chosen = without_skipped(samples)
        return chosen._replace(notes=(*chosen.notes, *[notes.PlainTestsNotTimed(self._untimed)] * bool(self._untimed)))

    def processes(self, names: Sequence[str]) -> list[list[str]]:
        """A test that hands over a function has a process of its own, in which that can be timed in slices."""
        groups, order = defaultdict(list), {name: place for place, name in enumerate(self._kinds)}
        for name in sorted(names, key=lambda name: order.get(name, 0)):
            groups[(_file_of(name), _PLAIN) if self._kinds.get(name) == _PLAIN else (name, "")].append(name)
        return list(groups.values())

    def co_measured(self, names: Sequence[str]) -> Mapping[str, Sequence[str]]:
        return {name: group[:place] for group in self.processes(names) for place, name in enumerate(group)}

    def described(self, samples: Sequence[Sample]) -> list[catalogue.Details]:
        found = []
        for sample in samples:
            file, _, test = sample.benchmark.partition("::")
            version = self._versions.get(file, self.identity)
            found.append(catalogue.of_reproducer(sample, file.removesuffix(".py"), file, test or "collection", version))
        return found

    def benchmark(self, name: str) -> Benchmark:
        return Benchmark(name, without_sizes(name), is_steady=self._kinds.get(name) == _REPEATED)
