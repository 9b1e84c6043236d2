"""What one command works with, set up from its options."""

import importlib.util
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from bisect_perf import workloads
from bisect_perf.environments import device_pins
from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.environments.locks import Constraints
from bisect_perf.environments.pythons import OLDEST
from bisect_perf.errors import InputError
from bisect_perf.measure.executor import Executor, LocalExecutor, default_memory
from bisect_perf.measure.runner import Limits, Runner
from bisect_perf.measure.sampler import Sampler
from bisect_perf.measure.store import Store
from bisect_perf.model import DEVICE, Line, Point
from bisect_perf.options import Options
from bisect_perf.report.progress import Progress
from bisect_perf.search.requests import Search, Settings, drive
from bisect_perf.system.cache import Cache
from bisect_perf.workloads import Workload, catalogue

T = TypeVar("T")
# These change what is measured, so they are part of a point.
_TUNING = re.compile(r"(XLA|JAX|OMP|MKL|OPENBLAS)_(?!.*(DIR|PATH|KEY|TOKEN|SECRET|PASS))|CUDA_VISIBLE_DEVICES$")


def check(options: Options) -> None:
    """Reject options that contradict each other, before any work is done."""
    given = [f"--{name}" for name in ("suite", "script", "stmt") if getattr(options, name) is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} each say what to measure.", "Give one of them.")
    if options.arguments and not options.script:
        raise InputError(f"Unexpected argument {options.arguments[0]}.", "Only --script takes arguments, after `--`.")
    if options.setup and options.stmt is None:
        raise InputError("--setup has nothing to set up.", "Add --stmt.")
    if options.metric != "auto" and not options.script and (options.stmt is None or options.metric == "printed"):
        raise InputError(f"--metric {options.metric} is the cost of a script.", "Add --script, or select with --bench.")
    if options.python and not (re.fullmatch(r"3\.\d+", options.python) and int(options.python[2:]) >= OLDEST):
        raise InputError(
            f"--python {options.python} is not a supported version.",
            f"Write it like 3.11, from 3.{OLDEST} on.",
        )
    if options.cluster is not None and not importlib.util.find_spec("distributed"):
        raise InputError("--cluster needs Dask.", "Install the extra: pip install '.[dask]' in bisect-perf's clone.")
    try:
        re.compile(options.bench or "")
    except re.error as error:
        raise InputError(f"--bench {options.bench} is not a regular expression: {error}.", r"Write ( as \(.") from None


def _requirement(text: str) -> Requirement:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise InputError(f"{text!r} is not a requirement.", "Write it as pip does: numpy, 'numpy<2'.") from None
    if requirement.url:
        raise InputError(f"{requirement.name} is given by a URL, and a lock holds only versions.", "Give a version.")
    requirement.name = canonicalize_name(requirement.name)
    return requirement


def wishes(options: Options, workload: Workload) -> Constraints:
    variables = {name: value for name, value in os.environ.items() if _TUNING.match(name)}
    if options.device != "cpu":
        variables[DEVICE] = options.device
    requirements = tuple(map(_requirement, (*options.requirements, *workload.requirements)))
    return Constraints(requirements, options.python, workload.requires_python, tuple(sorted(variables.items())))


def workload_of(options: Options, package: str | None, cache: Cache) -> tuple[Workload, list[str] | None]:
    """The workload, and its benchmarks if they are known without running it."""
    if options.script:
        return workloads.script(options.script, options.arguments), None
    if options.stmt is not None:
        return workloads.statement(options.stmt, options.setup), None
    if options.suite:
        return workloads.suite(options.suite), None
    tier = options.tier or ("quick" if options.bench else "core")
    names = catalogue.in_tier(catalogue.describe(cache), package, tier) if package else []
    if not package or not names:
        subject = f"{package} has no built-in benchmarks" if package else "Nothing says what to measure"
        raise InputError(f"{subject}.", "Give a reproducer with --script, --stmt or --suite.")
    return workloads.builtin(package), catalogue.matching(names, options.bench)


@dataclass
class Session:
    options: Options
    workshop: EnvironmentBuilder
    workload: Workload
    runner: Runner
    lab: Sampler
    progress: Progress
    started: float
    benchmarks: list[str] | None
    """None until a run has shown what a reproducer yields."""
    warnings: list[str] = field(default_factory=list)

    @property
    def wishes(self) -> Constraints:
        return wishes(self.options, self.workload)

    @property
    def settings(self) -> Settings:
        options, width = self.options, self.lab.executor.width
        # Only the built-in suites can do their untimed work first, and that needs a second core.
        pairs = self.workload.kind == "builtin" and options.device == "cpu" and width == 1 and (os.cpu_count() or 1) > 1
        return Settings(options.min_change / 100, options.fixes, width, together=2 if pairs else 1)

    @property
    def devices(self) -> tuple[str, ...]:
        """The GPUs and drivers that the samples were taken on."""
        return tuple(sorted({sample.device for sample in self.lab.samples if sample.device}))

    def ask(self, search: Search[T], zoom: Callable[[Point, Point], Line | None] = lambda before, after: None) -> T:
        return drive(search, self.lab.measure, zoom)


@contextmanager
def open_session(
    options: Options, workshop: EnvironmentBuilder, package: str | None, progress: Progress
) -> Iterator[Session]:
    cache, started = workshop.cache, progress.started
    workload, benchmarks = workload_of(options, package, cache)
    memory = int(options.max_memory * 2**30) if options.max_memory else None
    device_pins.supply(workshop)
    with ExitStack() as stack:
        runner = Runner(workshop, workload, stack.enter_context(cache.scratch()))
        executor: Executor
        if options.cluster is None:
            executor, memory = LocalExecutor(runner, options.device), memory or default_memory()
        else:
            from bisect_perf.measure.cluster.client import connect

            executor = stack.enter_context(connect(options.cluster, workshop, workload, options.device, progress.stage))
        lab = Sampler(
            executor,
            Store(cache),
            workload.identity,
            Limits(options.timeout, memory),
            deadline=None if options.budget is None else started + options.budget,
            fresh=options.fresh,
            listener=progress.measured,
        )
        yield Session(options, workshop, workload, runner, lab, progress, started, benchmarks, list(workload.warnings))
