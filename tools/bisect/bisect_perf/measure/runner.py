"""Running a workload at the points of a block, on this machine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from bisect_perf.environments.builder import Environment
from bisect_perf.errors import BuildError
from bisect_perf.measure.probing import Limits, ProbeRequest, probe
from bisect_perf.measure.scratch import open_scratch
from bisect_perf.model import Block, Point, Sample
from bisect_perf.system.cache import Cache
from bisect_perf.system.parallel import map_in_threads
from bisect_perf.workloads.outcome import LISTING, Outcome
from bisect_perf.workloads.protocol import Workload


class Runner:
    """`lasting` is a folder of its own, in which a suite's `setup_cache` lasts from one process to the next."""

    def __init__(self, workload: Workload, build: Callable[[Point], Environment], cache: Cache, lasting: Path) -> None:
        self.workload, self.build, self._cache, self._lasting = workload, build, cache, lasting
        self._commands: set[str] = set()

    def run(self, block: Block, limits: Limits) -> list[list[Sample]]:
        """For each point, a sample of each benchmark, which holds an error where it has no value."""
        built = map_in_threads(self._built, block.points)
        environments = [each for each in built if isinstance(each, Environment)]
        self._commands.update(command for environment in environments for command in environment.commands)
        take = self._trace if block.role == "trace" else self._time
        measured = iter(take(environments, block.benchmarks, limits) if environments else ())
        return [
            [Sample(point, name, error=each) for name in block.benchmarks] if isinstance(each, str) else next(measured)
            for point, each in zip(block.points, built, strict=True)
        ]

    def inspect(self, point: Point, benchmark: str, limits: Limits, what: Mapping[str, Any]) -> tuple[Outcome, Path]:
        """Run one untimed process for an explanation. The path is the folder that held the workload's own files."""
        with self._request(self.build(point), [benchmark], {**what, "inspection": True}) as request:
            return probe([request], limits, timed=False)[0], request.staged.root

    def _built(self, point: Point) -> Environment | str:
        """The point's environment, or the reason why there is none."""
        try:
            return self.build(point)
        except BuildError as error:
            return str(error)

    @contextmanager
    def _request(
        self, environment: Environment, names: Sequence[str], more: Mapping[str, Any]
    ) -> Iterator[ProbeRequest]:
        (lasting := self._lasting / environment.folder.name).mkdir(exist_ok=True)
        with open_scratch(self._cache, environment, self.workload.files, self._commands) as scratch:
            yield ProbeRequest(
                environment, scratch, self.workload.stage(environment, names, scratch.work, lasting), more
            )

    def _probe(
        self, environments: Sequence[Environment], names: Sequence[str], limits: Limits, trace: bool = False
    ) -> list[Outcome]:
        with ExitStack() as stack:
            requests = [stack.enter_context(self._request(each, names, {"trace": trace})) for each in environments]
            return probe(requests, limits, timed=not trace, stop_when=self.workload.has_said_enough)

    def _trace(self, environments: Sequence[Environment], names: Sequence[str], limits: Limits) -> list[list[Sample]]:
        return [
            [Sample(outcome.point, names[-1], error="only traced", skipped=True, program=outcome.program(names[-1]))]
            for outcome in self._probe(environments, names, limits, trace=True)
        ]

    def _time(self, environments: Sequence[Environment], names: Sequence[str], limits: Limits) -> list[list[Sample]]:
        # Two processes cannot share a GPU, since each reserves most of its memory.
        together = self.workload.prepares_first and len(environments) > 1 and environments[0].point.device == "cpu"
        samples: list[list[Sample]] = [[] for _ in environments]
        for group in self.workload.processes(names):
            outcomes = self._probe(environments, group, limits) if together else []
            for position, environment in enumerate(environments):
                # A process that outgrew its share of the memory runs again alone, with all of it.
                fitted = outcomes and outcomes[position].finished.ending != "out of memory"
                taken = self._read(outcomes[position], group) if fitted else []
                samples[position] += self._completed(environment, group, taken, limits)
        return samples

    def _read(self, outcome: Outcome, names: Sequence[str]) -> list[Sample]:
        survived = outcome.survived()
        return [replace(s, survived=survived, inputs=outcome.inputs) for s in self.workload.read(outcome, names)]

    def _completed(
        self, environment: Environment, names: list[str], taken: list[Sample], limits: Limits
    ) -> list[Sample]:
        """Add the samples that `taken` lacks, with another process whenever one dies."""
        while lacking := [name for name in names if name not in {sample.benchmark for sample in taken}]:
            taken = taken + self._read(self._probe([environment], lacking, limits)[0], lacking)
            if LISTING in lacking:
                break
        return taken
