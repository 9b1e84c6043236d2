"""Turning `Options` into the parts that measure, and into the few values that each of them needs."""

import functools
import hashlib
import importlib.util
import math
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, fields

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from bisect_perf.environments.commit_locks import on_own_locks
from bisect_perf.environments.locks import Constraints, LockProposer
from bisect_perf.environments.pythons import OLDEST
from bisect_perf.environments.resolver import exact_version
from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.errors import InputError
from bisect_perf.lines.crossing import Crossing
from bisect_perf.lines.refinement import CommitLines, Depth, Refiner, UpgradeLines
from bisect_perf.measure.executor import Executor, LocalExecutor, default_memory
from bisect_perf.measure.locks import LockValidator, Recorded
from bisect_perf.measure.probing import Limits
from bisect_perf.measure.runner import Runner
from bisect_perf.measure.sampler import Sampler
from bisect_perf.measure.store import Store
from bisect_perf.measure.trial_runs import TrialRuns
from bisect_perf.model import DEVICE, Pair, digest
from bisect_perf.options import Options
from bisect_perf.report.progress import Progress
from bisect_perf.search.requests import Settings
from bisect_perf.system import interrupts, limits, locks
from bisect_perf.system.budget import Budget
from bisect_perf.system.cache import Cache
from bisect_perf.workloads import open_workload
from bisect_perf.workloads.protocol import Workload, WorkloadSpec

# These variables change what is measured, so they are part of a point.
_TUNING = re.compile(r"(XLA|JAX|OMP|MKL|OPENBLAS|MALLOC)_(?!.*(DIR|PATH|KEY|TOKEN|SECRET|PASS))|CUDA_VISIBLE_DEVICES$")
# These differ between terminals, jobs or commands. They say where the command was typed, and not what it measures.
_INCIDENTAL = re.compile(
    r"(_|SHLVL|(OLD)?PWD|COLUMNS|LINES|STY|WINDOW(ID)?|GPG_TTY|PYTEST_CURRENT_TEST)$"
    r"|(BISECT_PERF|SSH|TMUX|SLURM|GITHUB|RUNNER|VSCODE|DBUS)|.*SESSION"
)


def _spec(options: Options, package: str | None) -> WorkloadSpec:
    shared = {field.name: getattr(options, field.name) for field in fields(WorkloadSpec) if field.name != "package"}
    return WorkloadSpec(package=package, **shared)


def budget_of(options: Options, progress: Progress) -> Budget:
    return Budget(math.inf if options.budget is None else progress.started + options.budget)


def waiting_in_time(options: Options, progress: Progress) -> AbstractContextManager[None]:
    """While another search has the machine, say so, and give up at the budget's end."""

    def tell(text: str) -> None:
        progress.stage(text)
        budget_of(options, progress).check()

    return locks.while_waiting(tell)


def open_toolchain(options: Options) -> Toolchain:
    """Every command starts here, so options that contradict each other are rejected before any work is done."""
    _spec(options, None)
    if options.python and not (
        (minor := re.fullmatch(r"3\.(\d+)(\.\d+)?", options.python)) and int(minor[1]) >= OLDEST
    ):
        hint = f"Write it like 3.11 or 3.11.7, from 3.{OLDEST} on."
        raise InputError(f"--python {options.python} is not a supported version.", hint)
    if options.cluster is not None and not importlib.util.find_spec("distributed"):
        raise InputError("--cluster needs Dask.", "Install the extra: pip install '.[dask]' in bisect-perf's clone.")
    return Toolchain(Cache(options.cache_dir))


def _requirement(text: str, subject: str | None) -> Requirement:
    """Of a requirement on the package under search only the extras count, since the search chooses its versions."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise InputError(f"{text!r} is not a requirement.", "Write it as pip does: numpy, 'numpy<2'.") from None
    requirement.name = canonicalize_name(requirement.name)
    if requirement.name == subject:
        requirement.url, requirement.specifier = None, SpecifierSet()
    if requirement.url:
        raise InputError(f"{requirement.name} is given by a URL, and a lock holds only versions.", "Give a version.")
    return requirement


def constraints_of(
    options: Options, subject: str | None, needs: Sequence[str], requires_python: str | None = None
) -> Constraints:
    """What the user asks of every environment, and what a workload `needs`. The user's exact versions win."""
    variables = {name: value for name, value in os.environ.items() if _TUNING.match(name)}
    if options.device != "cpu":
        variables[DEVICE] = options.device
    given, needed = ([_requirement(text, subject) for text in each] for each in (options.requirements, needs))
    exact = {requirement.name for requirement in given if exact_version(requirement)}
    for requirement in (each for each in needed if each.name in exact):
        requirement.specifier = SpecifierSet()
    requirements = (*given, *needed)
    return Constraints(requirements, options.python, requires_python, tuple(sorted(variables.items())))


def refiner_of(
    options: Options,
    tools: Toolchain,
    trial_runs: TrialRuns,
    progress: Progress,
    suspicion: Callable[[Pair], Mapping[str, float]],
) -> Refiner:
    depth: Depth = "releases" if options.releases_only else "all commits" if options.build_compiled else "pure commits"
    commits = CommitLines(
        tools.index, tools.packages, tools.wheels, tools.companions, depth, progress.stage, options.pre
    )
    is_local = options.cluster is None and options.device == "cpu"
    parts = (tools.index, tools.packages, tools.wheels, tools.companions, tools.builder.dependencies)
    upgrades = UpgradeLines(*parts, options.pre, is_local, suspicion)
    return Refiner(commits, upgrades, tools.pythons, Crossing(trial_runs.works, upgrades.chain))


@dataclass(frozen=True)
class Measuring:
    """One workload, ready to be measured."""

    workload: Workload
    constraints: Constraints
    runner: Runner
    sampler: Sampler
    settings: Settings
    trial_runs: TrialRuns

    def validator(
        self,
        tools: Toolchain,
        package: str,
        progress: Progress,
        recorded: Callable[[LockProposer], Recorded] | None = None,
    ) -> LockValidator:
        """The `recorded` locks of a sweep are tried first, and otherwise those that the commits hold."""
        proposer = tools.proposer(tools.packages.get(package), self.constraints)
        if recorded is None:
            own_locks = functools.partial(on_own_locks, proposer, tools.index, tools.pythons)
            return LockValidator(proposer, self.trial_runs, progress.stage, own_locks=own_locks)
        return LockValidator(proposer, self.trial_runs, progress.stage, recorded(proposer))


def _question(operands: Sequence[str], options: Options, runner: Runner) -> str:
    """What must be the same for a search to be resumed: the command, the working folder and the environment."""
    variables = {name: value for name, value in os.environ.items() if not _INCIDENTAL.match(name)}
    given = [*options.arguments, hashlib.sha256(options.stdin or b"").hexdigest()]
    return digest(operands, runner.workload.identity, given, runner.isolation.survey.state(options.outputs), variables)


@contextmanager
def open_measuring(
    options: Options, tools: Toolchain, package: str | None, progress: Progress, operands: Sequence[str] = ()
) -> Iterator[Measuring]:
    workload = open_workload(_spec(options, package), tools.cache)
    constraints = constraints_of(options, package, workload.requirements, workload.requires_python)
    memory = int(options.max_memory * 2**30) if options.max_memory else None
    with ExitStack() as stack:
        stack.enter_context(waiting_in_time(options, progress))
        lasting = stack.enter_context(tools.cache.scratch())
        runner = Runner(workload, tools.builder.environment, tools.cache, lasting, progress.stage)
        stack.callback(runner.close)
        executor: Executor
        if options.cluster is None:
            executor, memory = LocalExecutor(runner, options.device), memory or default_memory()
        else:
            from bisect_perf.measure.cluster.client import Cargo, connect

            cargo = Cargo(workload, tools.wheels, tools.add_device_pins)
            executor = stack.enter_context(connect(options.cluster, cargo, options.device, progress.stage))
        sampler = Sampler(
            executor,
            Store(tools.cache),
            _question(operands, options, runner),
            Limits(options.timeout, memory),
            budget_of(options, progress),
            fresh=options.fresh,
            least_factor=2 * (1 + options.min_change / 100),
            starting=progress.measuring,
            listener=progress.measured,
        )
        # Whether pairing holds on a GPU has not been measured, and each process there reserves most of its memory.
        may_pair = options.device == "cpu" and options.cluster is None
        together = 2 if may_pair and not workload.is_users and limits.cores() > 1 else 1
        settings = Settings(
            options.min_change / 100,
            options.fixes,
            executor.width,
            together,
            may_pair=may_pair,
            seed=options.seed,
            inspects=workload.is_users,
            chosen=options.metric != "auto" or options.bench is not None or any(r.ignore for r in options.benchmarks),
            thresholds=tuple((r.pattern, r.min_change / 100) for r in options.benchmarks if r.min_change),
        )
        ignored = [rule.pattern for rule in options.benchmarks if rule.ignore]
        yield Measuring(workload, constraints, runner, sampler, settings, TrialRuns(sampler, workload, ignored=ignored))
        if not interrupts.asked():
            sampler.finish()
