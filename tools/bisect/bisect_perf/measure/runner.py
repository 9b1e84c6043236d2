"""Running a workload at the points of a block, on this machine."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from bisect_perf.environments.builder import Environment
from bisect_perf.errors import BuildError
from bisect_perf.measure.anchors import Anchors
from bisect_perf.measure.company import Company, crowding
from bisect_perf.measure.inspection import Inspection, gaps, inspect
from bisect_perf.measure.isolation.sandbox import Isolation
from bisect_perf.measure.parents import Parents
from bisect_perf.measure.probing import CORES, Launcher, Limits, Probe, ProbeRequest, spawn, start_probe
from bisect_perf.model import PAIRED, Block, Method, Point, Sample
from bisect_perf.system import processes
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import host
from bisect_perf.system.parallel import map_in_threads
from bisect_perf.workloads.outcome import LISTING, OUT_OF_MEMORY, Outcome
from bisect_perf.workloads.protocol import Staged, Workload


def _as_timed(sample: Sample, method: Method, ratio: float | None, crowd: int) -> Sample:
    """Record how a sample was timed in company. `ratio` is its cost over the anchor's, if it was paired."""
    if sample.lower_bound:
        return replace(sample, value=sample.value / crowd, seconds=sample.seconds / crowd)
    if sample.error or (method in PAIRED and not ratio):
        return sample
    return replace(sample, method=method, beside=sample.value / ratio if ratio else 0.0)


def _is_sound(sample: Sample, method: Method) -> bool:
    """Does a sample from company mean what it would alone? A timeout does, and another try must not hide it."""
    if sample.lower_bound or sample.skipped or sample.error.startswith("timed out"):
        return True
    if method == "in turn":
        return sample.error != OUT_OF_MEMORY
    return not sample.error and sample.allows == ("one core" if method == "side by side" else method)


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
        self._inspections: dict[tuple[str, ...], Inspection] = {}  # By an environment's code and some benchmarks.
        self._commands: set[str] = set()
        self._programs: dict[tuple[str, str], str] = {}  # The fingerprints, by an environment's code and a benchmark.
        self._anchors, self._parents = Anchors(), Parents(self._parent_request)

    def _end_resting(self) -> None:
        self._anchors.close()
        self._parents.close()

    def close(self) -> None:
        self._end_resting()
        self.isolation.close()

    @cached_property
    def _stdin(self) -> Path:
        (path := self._lasting / "standard input").write_bytes(self.workload.stdin)
        return path if self.workload.stdin else Path(os.devnull)

    def run(self, block: Block, limits: Limits) -> list[list[Sample]]:
        """For each point, a sample of each benchmark, which holds an error where it has no value."""
        built = map_in_threads(self._built, block.points)
        environments = [each for each in built if isinstance(each, Environment)]
        self._commands.update(command for environment in environments for command in environment.commands)
        if block.anchored and isinstance(built[0], str):
            block = replace(block, methods=())
        if block.role in ("alone", "inspect"):  # A process at rest still holds its ports and locks.
            self._anchors.close()
        take = {"trace": self._trace, "inspect": self._inspect}.get(block.role, self._time)
        measured = iter(take(environments, block, limits) if environments else ())
        return [
            [Sample(point, name, error=each) for name in block.benchmarks] if isinstance(each, str) else next(measured)
            for point, each in zip(block.points, built, strict=True)
        ]

    def inspect(
        self, points: Sequence[Point], benchmark: str, limits: Limits, what: Mapping[str, Any], *, alone: bool
    ) -> list[tuple[Outcome, Path]]:
        """Run untimed processes for an explanation. Several go side by side up to the steady state, and then in turn.

        The path is the folder that held the workload's own files. `alone` keeps other searches waiting, for a
        process whose failure would be held against the code, although a port or a file may only have been taken.
        """
        environments = [self.build(point) for point in points]
        methods: dict[str, Method] = {"steady": "in turn"}
        more = {**what, "inspection": True, **({"methods": methods} if len(points) > 1 else {})}
        with host(alone=alone), ExitStack() as stack:
            probes = [stack.enter_context(self._probe(each, [benchmark], more)) for each in environments]
            Company(probes, methods, limits).take_turns()
            return [(probe.outcome(), probe.request.staged.root) for probe in probes]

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
            request = ProbeRequest(environment, sandbox, staged, more, "methods" in more, self._stdin)
            with start_probe(request, launch) as probe:
                yield probe

    @contextmanager
    def _parent_request(self, point: Point) -> Iterator[ProbeRequest]:
        environment = self.build(point)
        with self.isolation.sandbox(point) as sandbox:
            staged = Staged({"preload": self.workload.preload}, sandbox.work, sandbox.work)
            yield ProbeRequest(environment, sandbox, staged, {}, pauses=True)

    def _parent_for(self, environments: Sequence[Environment], names: Sequence[str], block: Block) -> Point | None:
        """The point of the parent that these processes can be forked from, if there is one."""
        points = [environment.point for environment in environments]
        bases = {point.at(None) for point in points}
        if not (block.shortcuts and CORES and len(bases) == 1 and self.workload.can_fork(points, names)):
            return None
        self.build(base := bases.pop())  # A build takes the host's lock, so it comes before a timing does.
        return base

    def _launcher(self, parent: Point | None, block: Block, limits: Limits) -> Launcher:
        if parent is None:
            return spawn
        self._parents.prepare(parent, block.role == "confirm")
        return self._parents.launcher(block.role == "confirm", limits)

    def _trace(self, environments: Sequence[Environment], block: Block, limits: Limits) -> list[list[Sample]]:
        """Code that has been traced or timed already is not traced again."""
        name = block.benchmarks[-1]
        if new := {each.code: each for each in environments if (each.code, name) not in self._programs}:
            parent = self._parent_for([*new.values()], block.benchmarks, block)
            with host(alone=False), ExitStack() as stack:
                launch, more = self._launcher(parent, block, limits), {"trace": True}
                probes = [stack.enter_context(self._probe(each, [name], more, launch)) for each in new.values()]
                Company(probes, {}, limits).take_turns()
                self._programs |= {(c, name): p.outcome().program(name) for c, p in zip(new, probes, strict=True)}
        return [
            [Sample(each.point, name, error="only traced", skipped=True, program=self._programs[each.code, name])]
            for each in environments
        ]

    def _watched(self, environment: Environment, names: list[str], limits: Limits, left: Sequence[str]) -> Outcome:
        with host(alone=True), self._probe(environment, names, {"left_earlier": left}) as probe:
            processes.watch([probe.running], limits.seconds, limits.memory)
            outcome = probe.outcome()
            probe.request.sandbox.started_programs = bool(outcome.of("started"))
            return outcome

    def _inspect(self, environments: Sequence[Environment], block: Block, limits: Limits) -> list[list[Sample]]:
        """Code that has been inspected already is not inspected again."""
        samples = []
        for environment in environments:
            seen: dict[str, Inspection] = {}
            for names in self.workload.processes(block.benchmarks):
                key = (environment.code, *(() if self.workload.runs_whole else names))
                if key not in self._inspections:
                    run = partial(self._watched, environment, names, limits)
                    self._inspections[key] = inspect(run, environment, self.isolation, self._cache.root)
                seen |= dict.fromkeys(names, self._inspections[key])
            found = tuple(gaps(list(seen.values()), environment))
            samples.append([replace(each.sample(environment.point, name), gaps=found) for name, each in seen.items()])
        return samples

    def _time(self, environments: Sequence[Environment], block: Block, limits: Limits) -> list[list[Sample]]:
        samples: list[list[Sample]] = [[] for _ in environments]
        for group in self.workload.processes(block.benchmarks):
            methods: dict[str, Method] = {name: dict(block.methods).get(name, "in turn") for name in group}
            if self.workload.runs_whole and "in turn" in methods.values():
                methods = dict.fromkeys(group, "in turn")
            paired = any(method in PAIRED for method in methods.values())
            first = int(block.anchored and not paired)  # Where nothing is paired, the anchor has nothing to do.
            taking_part = environments[first:]
            # Two processes cannot share a GPU, since each reserves most of its memory.
            overlap = self.workload.prepares_first and environments[0].point.device == "cpu"
            overlap = overlap and block.role != "alone" and (len(taking_part) > 1 or block.shortcuts)
            if {*methods.values()} != {"in turn"} or overlap:
                taken = self._in_company(taking_part, methods, block, limits)
            else:
                taken = [[] for _ in taking_part]
            for position, (environment, each) in enumerate(zip(taking_part, taken, strict=True), first):
                is_anchor = block.anchored and paired and position == 0
                samples[position] += each if is_anchor else self._completed(environment, group, each, limits)
        return samples

    def _in_company(
        self, environments: Sequence[Environment], methods: Mapping[str, Method], block: Block, limits: Limits
    ) -> list[list[Sample]]:
        """The sound samples of processes that live at one time. An anchor that was there already gives none."""
        names, own = list(methods), {self.workload.measure_of(name): method for name, method in methods.items()}
        sliced = [name for name, method in own.items() if method == "slices"]
        # A measure that happens once needs an anchor that has yet to take it.
        keeps_anchor = block.anchored and bool(sliced) and "one core" not in own.values()
        anchor = self._anchors.find(environments[0].point, sliced) if keeps_anchor else None
        new, parent = environments[bool(anchor) :], self._parent_for(environments, names, block)
        more = {"methods": own, "executables": str(self._lasting / "executables") if block.shortcuts else None}
        with host(alone=True), ExitStack() as others, ExitStack() as first:
            launch = self._launcher(parent, block, limits)
            stacks = [others if anchor or position else first for position in range(len(new))]
            probes = [s.enter_context(self._probe(e, names, more, launch)) for s, e in zip(stacks, new, strict=True)]
            if parent:
                self._parents.prepare(parent, block.role == "confirm")
                self._parents.settle(limits)
            if anchor:
                anchor.forget()
                probes.insert(0, anchor)
            elsewhere = self._anchors.resident_bytes(but=anchor) + self._parents.resident_bytes()
            left = replace(limits, memory=limits.memory and max(limits.memory - elsewhere, 1))
            company = Company(probes, own, left)
            company.take_turns()
            ratios = {name: company.slice(name) for name in sliced}
            company.finish(staying=probes[0] if keeps_anchor else None)
            outcomes = [probe.outcome(stays=probe.running.paused) for probe in probes]
            if keeps_anchor and not anchor:
                self._anchors.keep(probes[0], first, limits)

        read = [[s for s in self._read(outcome, names) if _is_sound(s, methods[s.benchmark])] for outcome in outcomes]
        # A process that has failed a paired measure may have failed the others for the same reason: its company.
        read = [each if len(each) == len(names) else [s for s in each if not s.error or s.skipped] for each in read]
        at_anchor = {sample.benchmark: sample.value for sample in read[0] if not sample.lower_bound}

        def ratio(position: int, sample: Sample) -> float | None:
            if methods[sample.benchmark] == "slices":
                return ratios[self.workload.measure_of(sample.benchmark)][position]
            beside = at_anchor.get(sample.benchmark) if methods[sample.benchmark] == "one core" else None
            return sample.value / beside if beside else None

        crowd = crowding(len(probes), own)
        return [
            [_as_timed(s, methods[s.benchmark], ratio(position, s), crowd) for s in each if position or not anchor]
            for position, each in enumerate(read)
        ]

    def _read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        survived = outcome.survived()
        self._programs |= {(outcome.environment.code, e["name"]): e["program"] for e in outcome.of("program")}
        samples = [replace(sample, survived=survived) for sample in self.workload.read(outcome, names)]
        # Processes that fail in part could get in each other's way.
        return [replace(sample, allows="in turn") if survived else sample for sample in samples]

    def _completed(
        self, environment: Environment, names: list[str], taken: list[Sample], limits: Limits
    ) -> list[Sample]:
        """Add the samples that `taken` lacks, from a process that runs alone, and from another whenever one dies."""
        while lacking := [name for name in names if name not in {sample.benchmark for sample in taken}]:
            if limits.memory and self._anchors.resident_bytes() + self._parents.resident_bytes() > limits.memory // 4:
                self._end_resting()
            with host(alone=True), self._probe(environment, lacking, {}) as probe:
                processes.watch([probe.running], limits.seconds, limits.memory)
                read = self._read(outcome := probe.outcome(), lacking)
            if self.workload.is_users and not self.workload.runs_whole and outcome.of("done"):
                read = [replace(sample, whole=outcome.unrepeated_seconds) for sample in read]
            # An anchor at rest still holds its ports and locks, so a failure counts only when there is none.
            if self._anchors.resident_bytes() and any(sample.error and not sample.skipped for sample in read):
                self._anchors.close()
                continue
            taken = taken + read
            if LISTING in lacking:
                break
        return taken
