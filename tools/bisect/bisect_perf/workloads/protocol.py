"""What the rest of the package may ask of a workload, whatever its kind."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

from bisect_perf.errors import InputError, MeasureError
from bisect_perf.model import Metric, Point, Tier
from bisect_perf.model.environment import Environment
from bisect_perf.model.samples import Sample, Skipped, has_value, ran_out_of_memory
from bisect_perf.report import notes
from bisect_perf.report.notes import Note
from bisect_perf.system.cache import Cache
from bisect_perf.workloads.catalogue import Details
from bisect_perf.workloads.files import Files
from bisect_perf.workloads.outcome import Outcome
from bisect_perf.workloads.standalone import Standalone


@dataclass(frozen=True, kw_only=True)
class WorkloadSpec:
    """What the user asked to measure. Each field but `package` is the option of that name."""

    package: str | None = None
    suite: Path | None = None
    script: Path | None = None
    arguments: tuple[str, ...] = ()
    """The script's arguments or, with no script, a command."""
    pytest: tuple[str, ...] = ()
    stmt: str | None = None
    setup: str = ""
    metric: Metric = "auto"
    bench: str | None = None
    tier: Tier | None = None
    share: tuple[Path, ...] = ()
    stdin: bytes | None = None

    def __post_init__(self) -> None:
        given = [f"--{name}" for name in ("suite", "script", "stmt") if getattr(self, name) is not None]
        given += ["--pytest"] if self.pytest else []
        given += [f"the command `{self.arguments[0]}`"] if self.arguments and not self.script else []
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each say what to measure.", "Give one of them.")
        if self.setup and self.stmt is None:
            raise InputError("--setup has nothing to set up.", "Add --stmt.")
        if (
            self.metric != "auto"
            and not (self.script or self.arguments)
            and (self.stmt is None or self.metric == "printed")
        ):
            raise InputError(
                f"--metric {self.metric} is the cost of a script or a command.", "Give one, or select with --bench."
            )
        for path in (path for path in self.share if not path.exists()):
            raise InputError(f"There is no {path} to share.", "--share takes a file or a folder that exists.")
        try:
            re.compile(self.bench or "")
        except re.error as error:
            raise InputError(f"--bench {self.bench} is not a regular expression: {error}.", r"Write ( as \(.") from None


Changes = Mapping[str, bytes | Path | None]
"""How a process's working folder differs from the user's: by name, a file's content, a link's target, or None for
what is left out. A name that ends in a slash is an empty folder."""


class Staged(NamedTuple):
    """A workload that is ready for one process."""

    request: dict[str, Any]
    """What the probe is told. `action` names the probe's module that carries it out."""
    cwd: Path
    root: Path
    """The folder under which the process finds the workload's own source files."""
    changes: Changes = MappingProxyType({})


class Selection(NamedTuple):
    """The benchmarks to search with, and what the user should know about the choice."""

    benchmarks: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    whole_run: tuple[str, ...] = ()
    """The whole run's times. Nobody asked for them, but they would show a slowdown which the benchmarks miss."""


class Benchmark(NamedTuple):
    measure: str
    """The probe's name for it."""
    code: str
    """A name that benchmarks share if they run the same code, so that one explanation serves them all."""
    is_steady: bool = False
    """Whether it times repeated calls, as opposed to something that happens once."""
    phases: tuple[str, ...] = ()
    """The only phases that it times, if they are known. Its setup may go through others."""


class Workload(Protocol):
    """A kind subclasses this, and so inherits the defaults. An instance must survive pickling, to reach a cluster."""

    identity: str
    """A digest of its code and its arguments. A recorded history is known by it."""
    is_users: bool = True
    """Whether it is the user's own code, which may do anything, and is therefore inspected."""
    stdin: bytes = b""
    files: Files = Files()
    requirements: tuple[str, ...] = ()
    requires_python: str | None = None
    notes: tuple[Note, ...] = ()
    benchmarks: tuple[str, ...] | None = None
    """None if only a run can show which benchmarks there are."""
    runs_whole: bool = False
    """Whether one run holds everything, from the imports to the steady state, as a script's does."""
    entry: str = ""
    """The name that the workload's own code has in a stack, if it is one piece."""

    unsaved_sources: Mapping[str, str] = MappingProxyType({})
    """The code that runs from no file of the user's, by the name that a stack shows."""

    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None: ...

    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool: ...

    def stage(self, environment: Environment, names: Sequence[str], scratch: Path, lasting: Path) -> Staged:
        """Prepare a process for these benchmarks. It will see its working folder at `scratch`, which is not written
        to here. `lasting` is shared by a point's processes.
        """
        ...

    def read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        """The samples of one process. A benchmark that gets none is tried again in a new process."""
        ...

    def select(self, samples: Sequence[Sample]) -> Selection:
        """Of all that the ends' trial runs yielded, choose what the user asked for, even if one end lacks it."""
        ...

    def benchmark(self, name: str) -> Benchmark: ...

    def described(self, samples: Sequence[Sample]) -> list[Details]:
        """Its benchmarks, for a sweep to record. `samples` hold a value of each, unless it knows them without."""
        ...

    def standalone(self, benchmark: str) -> Standalone:
        """What shows a benchmark's cost without this tool."""
        ...

    def title(self, sample: Sample) -> str:
        """What a person would call the benchmark that a sample is of."""
        return sample.benchmark

    def processes(self, names: Sequence[str]) -> list[list[str]]:
        """Split benchmarks into the groups that share a process."""
        return [list(names)]

    def preload(self, points: Sequence[Point], names: Sequence[str]) -> Sequence[str]:
        """The modules that a process may have imported already, with no effect on what these benchmarks cost."""
        return ()

    def co_measured(self, names: Sequence[str]) -> Mapping[str, Sequence[str]]:
        """For each benchmark, the others among `names` that its process yields at no extra cost."""
        return {}

    def only_listed(self, samples: Sequence[Sample]) -> list[str]:
        """If a first process did no more than list the benchmarks, the ones that are to be run next."""
        return []

    def former_identity(self) -> str:
        """The `identity` under which e091961 recorded it, which also covered the data and variables that it names."""
        return self.identity


def without_sizes(name: str) -> str:
    return re.sub(r"(?<!\w)\d+", "", name)


def listed(names: Sequence[str]) -> str:
    """The first few names, one a line, for a hint."""
    return "\n".join(f"  {name}" for name in names[:8]) + ("\n  …" if len(names) > 8 else "")


def matching(names: Iterable[str], pattern: str | None) -> tuple[str, ...]:
    """The names that `--bench` selects, of which there must be some."""
    names = list(names)
    if found := tuple(name for name in names if not pattern or re.search(pattern, name)):
        return found
    hint = f"It is a regular expression, so write a parenthesis as \\(. The names are:\n{listed(names)}"
    raise InputError(f"--bench {pattern} matches none of the {len(names)} benchmarks.", hint)


def memory_if_exhausted(samples: Sequence[Sample]) -> Selection | None:
    """Where an end ran out of memory it has no time to compare, so the memory is searched."""
    for sample in (each for each in samples if ran_out_of_memory(each) and has_value(each)):
        return Selection((sample.benchmark,), (notes.CostIsMemory(sample.point),))
    return None


def without_skipped(samples: Sequence[Sample]) -> Selection:
    """A benchmark that skips itself at both ends does not apply, so it was never really asked for."""
    names = tuple(dict.fromkeys(sample.benchmark for sample in samples if not isinstance(sample, Skipped)))
    if not names:
        reason = next((f" ({sample.reason})" for sample in samples), "")
        raise MeasureError(f"No benchmark runs on both versions{reason}.", "Choose other versions or other benchmarks.")
    skipped = list(dict.fromkeys(sample.benchmark for sample in samples if sample.benchmark not in names))
    return Selection(names, (notes.SkippedAtBothEnds(skipped),) if skipped else ())
