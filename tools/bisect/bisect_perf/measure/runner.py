"""Running a workload at the points of a block, on this machine."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from bisect_perf.errors import BuildError
from bisect_perf.measure.forks import Parents
from bisect_perf.measure.inspection.checks import check
from bisect_perf.measure.isolation.sandbox import Isolation
from bisect_perf.measure.probing import CORES, Launcher, Limits, Probe, ProbeRequest, spawn, start_probe
from bisect_perf.measure.timing import planned
from bisect_perf.measure.timing.group import Group, Strategies, request_for
from bisect_perf.measure.timing.in_turn import InTurn
from bisect_perf.measure.timing.references import References
from bisect_perf.model import Point
from bisect_perf.model.environment import Environment
from bisect_perf.model.samples import (
    PAIRED,
    Block,
    Failed,
    Inspected,
    Measured,
    Sample,
    Traced,
    has_failed,
    with_swallowed,
)
from bisect_perf.system import processes
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import host
from bisect_perf.system.parallel import map_in_threads
from bisect_perf.workloads.outcome import LISTING, Outcome
from bisect_perf.workloads.protocol import Staged, Workload


class Runner:
    """`lasting` is a folder of its own, in which a suite's `setup_cache` lasts from one process to the next.

    Some processes stay from one block to the next, until `close`.
    """

    def __init__(
        self,
        workload: Workload,
        build: Callable[[Point], Environment],
        cache: Cache,
        lasting: Path,
        tell: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.workload, self.build, self._cache, self._lasting = workload, build, cache, lasting
        self.isolation = Isolation(workload.files, cache, tell)
        self.inspections: dict[tuple[str, ...], Inspected] = {}  # By an environment's code and some benchmarks.
        self._commands: set[str] = set()
        self._preload: Sequence[str] = ()
        self._programs: dict[tuple[str, str], str] = {}  # The fingerprints, by an environment's code and a benchmark.
        self._references, self._parents = References(), Parents(self._parent_request)

    def _end_resting(self) -> None:
        self._references.close()
        self._parents.close()

    def close(self) -> None:
        self._end_resting()
        self.isolation.close()

    @cached_property
    def _stdin(self) -> Path:
        (path := self._lasting / "standard input").write_bytes(self.workload.stdin)
        return path if self.workload.stdin else Path(os.devnull)

    def run(self, block: Block, limits: Limits) -> list[list[Sample]]:
        """For each point, a sample of each benchmark."""
        built = map_in_threads(self._built, block.points)
        environments = [each for each in built if isinstance(each, Environment)]
        self._commands.update(command for environment in environments for command in environment.commands)
        if block.has_reference and isinstance(built[0], str):
            block = replace(block, methods=())
        if block.role == "alone":  # A process at rest still holds its ports and locks.
            self._references.close()
        take = {"trace": self._trace, "inspect": self._check}.get(block.role, self._time)
        taken = iter(take(environments, block, limits) if environments else ())
        return [
            [Failed(point, name, each) for name in block.benchmarks] if isinstance(each, str) else next(taken)
            for point, each in zip(block.points, built, strict=True)
        ]

    def inspect(
        self,
        environments: Sequence[Environment],
        names: Sequence[str],
        limits: Limits,
        what: Mapping[str, Any],
        *,
        alone: bool,
        parent: Point | None = None,
    ) -> list[Outcome]:
        """Run a watched process in each environment. Several go side by side up to the steady state, then in turn.

        `alone` keeps other searches waiting, for a process whose failure would be held against the code, although a
        port or a file may only have been taken.
        """
        if what["watch"] != "program":  # Only the others run the workload, which may want a port or a lock.
            self._references.close()
        strategies = {"steady": InTurn()} if len(environments) > 1 else {}
        with host(alone=alone), ExitStack() as stack:
            more, launch = {**what, **request_for(strategies)}, self._launcher(parent, False, limits)
            probes = [stack.enter_context(self._probe(each, names, more, launch)) for each in environments]
            if strategies:
                Group(probes, strategies, limits).run()
            else:
                processes.watch([probes[0].running], limits.seconds, limits.memory)
            outcomes = [probe.outcome() for probe in probes]
            if what["watch"] == "checks":
                probes[0].request.sandbox.started_programs = bool(outcomes[0].of("started"))
            return outcomes

    def _built(self, point: Point) -> Environment | str:
        """The point's environment, or the reason why there is none."""
        try:
            return self.build(point)
        except BuildError as error:
            return str(error)

    @contextmanager
    def _probe(
        self, environment: Environment, names: Sequence[str], more: Mapping[str, Any], launch: Launcher = spawn
    ) -> Iterator[Probe]:
        (lasting := self._lasting / environment.folder.name).mkdir(exist_ok=True)
        with self.isolation.sandbox((environment.code, *names), self._commands - {*environment.commands}) as sandbox:
            staged = self.workload.stage(environment, names, sandbox.work, lasting)
            sandbox.change({**self.workload.files.at_commit(environment), **staged.changes}, environment)
            request = ProbeRequest(environment, sandbox, staged, more, bool(more.get("timing")), self._stdin)
            with start_probe(request, launch) as probe:
                yield probe

    @contextmanager
    def _parent_request(self, point: Point) -> Iterator[ProbeRequest]:
        environment = self.build(point)
        with self.isolation.sandbox(point) as sandbox:
            staged = Staged({"preload": self._preload}, sandbox.work, sandbox.work)
            yield ProbeRequest(environment, sandbox, staged, {}, pauses=True)

    def _parent_for(self, environments: Sequence[Environment], names: Sequence[str], block: Block) -> Point | None:
        """The point of the parent that these processes can be forked from, if there is one."""
        points = [environment.point for environment in environments]
        bases = {point.at(None) for point in points}
        if not (block.may_fork and CORES and len(bases) == 1 and (modules := self.workload.preload(points, names))):
            return None
        self._preload = modules
        self.build(base := bases.pop())  # A build takes the host's lock, so it comes before a timing does.
        return base

    def _launcher(self, parent: Point | None, confirming: bool, limits: Limits) -> Launcher:
        if parent is None:
            return spawn
        self._parents.prepare(parent, confirming)
        return self._parents.launcher(confirming, limits)

    def _trace(self, environments: Sequence[Environment], block: Block, limits: Limits) -> list[list[Sample]]:
        """Code that has been traced or timed already is not traced again."""
        name = block.benchmarks[-1]
        if new := [*{each.code: each for each in environments if (each.code, name) not in self._programs}.values()]:
            parent = self._parent_for(new, [name], block)
            for outcome in self.inspect(new, [name], limits, {"watch": "program"}, alone=False, parent=parent):
                self._programs[outcome.environment.code, name] = outcome.program(name)
        return [[Traced(each.point, name, self._programs[each.code, name])] for each in environments]

    def _checked(self, environment: Environment, names: Sequence[str], limits: Limits) -> Inspected:
        """Code that has been checked already is not checked again."""

        def run(left_earlier: Sequence[str]) -> Outcome:
            what = {"watch": "checks", "left_earlier": left_earlier}
            return self.inspect([environment], names, limits, what, alone=True)[0]

        key = (environment.code, *(() if self.workload.runs_whole else names))
        if key not in self.inspections:
            self.inspections[key] = check(run, environment, self.isolation, self._cache.root)
        return self.inspections[key]

    def _check(self, environments: Sequence[Environment], block: Block, limits: Limits) -> list[list[Sample]]:
        groups = self.workload.processes(block.benchmarks)
        return [
            [
                replace(self._checked(each, names, limits), point=each.point, benchmark=n)
                for names in groups
                for n in names
            ]
            for each in environments
        ]

    def _time(self, environments: Sequence[Environment], block: Block, limits: Limits) -> list[list[Sample]]:
        samples: list[list[Sample]] = [[] for _ in environments]
        for names in self.workload.processes(block.benchmarks):
            strategies = planned(block, names, self.workload.runs_whole)
            paired = any(each.name in PAIRED for each in strategies.values())
            first = int(block.has_reference and not paired)  # Where nothing is paired, the reference has nothing to do.
            taking_part = environments[first:]
            # Our own suites can do their untimed work side by side, but not on a GPU, most of which each reserves.
            overlap = not self.workload.is_users and environments[0].point.device == "cpu"
            overlap = overlap and block.role != "alone" and (len(taking_part) > 1 or block.may_fork)
            if overlap or any(each.work for each in strategies.values()):
                taken = self._together(taking_part, strategies, block, limits)
            else:
                taken = [[] for _ in taking_part]
            for position, (environment, each) in enumerate(zip(taking_part, taken, strict=True), first):
                is_reference = block.has_reference and paired and position == 0
                samples[position] += each if is_reference else self._completed(environment, names, each, limits)
        return samples

    def _together(
        self, environments: Sequence[Environment], strategies: Strategies, block: Block, limits: Limits
    ) -> list[list[Sample]]:
        """The sound samples of processes that live at one time. A reference that was there already gives none."""
        names, confirming = list(strategies), block.role == "confirm"
        by_measure = {self.workload.benchmark(name).measure: strategy for name, strategy in strategies.items()}
        strategies = {name: by_measure[self.workload.benchmark(name).measure] for name in names}
        paired = {measure: each for measure, each in by_measure.items() if each.name in PAIRED}
        # A measure that happens once needs a reference that has yet to take it.
        stays = block.has_reference and bool(paired) and all(each.is_sliced for each in paired.values())
        kept = self._references.find(environments[0].point, paired) if stays else None
        new, parent = environments[bool(kept) :], self._parent_for(environments, names, block)
        with host(alone=True), ExitStack() as others, ExitStack() as first:
            launch, more = self._launcher(parent, confirming, limits), request_for(by_measure)
            stacks = [others if kept or position else first for position in range(len(new))]
            probes = [s.enter_context(self._probe(e, names, more, launch)) for s, e in zip(stacks, new, strict=True)]
            if parent:
                self._parents.prepare(parent, confirming)
                self._parents.settle(limits)
            if kept:
                kept.forget()
                probes.insert(0, kept)
            elsewhere = self._references.resident_bytes(but=kept) + self._parents.resident_bytes()
            group = Group(
                probes, by_measure, replace(limits, memory=limits.memory and max(limits.memory - elsewhere, 1))
            )
            group.run(staying=probes[0] if stays else None)
            outcomes = [probe.outcome(stays=probe.running.paused) for probe in probes]
            if stays and not kept:
                self._references.keep(probes[0], first, limits)
        samples = group.as_timed([self._read(outcome, names) for outcome in outcomes], strategies)
        return [[], *samples[1:]] if kept else samples

    def _read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        self._programs |= {(outcome.environment.code, e["name"]): e["program"] for e in outcome.of("program")}
        swallowed = outcome.swallowed()
        samples = (with_swallowed(sample, swallowed) for sample in self.workload.read(outcome, names))
        return [replace(s, code=outcome.environment.code) if isinstance(s, Measured) else s for s in samples]

    def _completed(
        self, environment: Environment, names: list[str], taken: list[Sample], limits: Limits
    ) -> list[Sample]:
        """Add the samples that `taken` lacks, from a process that runs alone, and from another whenever one dies."""
        while lacking := [name for name in names if name not in {sample.benchmark for sample in taken}]:
            resting = self._references.resident_bytes() + self._parents.resident_bytes()
            if limits.memory and resting > limits.memory // 4:
                self._end_resting()
            with host(alone=True), self._probe(environment, lacking, {}) as probe:
                processes.watch([probe.running], limits.seconds, limits.memory)
                read = self._read(outcome := probe.outcome(), lacking)
            if self.workload.is_users and not self.workload.runs_whole and outcome.of("done"):
                read = [replace(s, whole=outcome.unrepeated_seconds) if isinstance(s, Measured) else s for s in read]
            # A reference at rest still holds its ports and locks, so a failure counts only when there is none.
            if self._references.resident_bytes() and any(map(has_failed, read)):
                self._references.close()
                continue
            taken = taken + read
            if LISTING in lacking:
                break
        return taken
