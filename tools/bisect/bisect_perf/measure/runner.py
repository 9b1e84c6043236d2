"""Running a workload at the points of a block."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bisect_perf.environments.builder import Environment, EnvironmentBuilder
from bisect_perf.errors import BuildError
from bisect_perf.measure.probing import ProbeRequest, probe_together
from bisect_perf.model import Block, Point, Sample
from bisect_perf.system.parallel import map_in_threads
from bisect_perf.workloads import Workload, catalogue
from bisect_perf.workloads.outcome import LISTING, Outcome
from bisect_perf.workloads.printed import MAX_OUTPUT, runs_forever


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory: int | None = None


class Runner:
    """`home` is a folder of its own, where a suite's `setup_cache` lasts from one process to the next."""

    def __init__(self, workshop: EnvironmentBuilder, workload: Workload, home: Path) -> None:
        self._workshop, self._workload, self._home = workshop, workload, home

    @contextmanager
    def staged(self, environment: Environment) -> Iterator[tuple[dict[str, Any], Path]]:
        """The workload's part of a request to the probe, and the working folder."""
        workload = self._workload
        with self._workshop.cache.scratch() as folder:
            for name, path in workload.files.items():
                if workload.kind == "script" and name == workload.entry:
                    (folder / name).write_bytes(workload.source.encode() if workload.source else path.read_bytes())
                elif workload.kind == "suite":
                    shutil.copytree(path, folder / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
                elif name.removesuffix(".py") not in environment.modules:
                    (folder / name).symlink_to(path)
            request = {"entry": workload.entry, "setup": workload.setup, "arguments": workload.arguments}
            if workload.kind in ("script", "stmt"):
                yield {**request, "action": workload.kind}, folder
            else:
                root = catalogue.FOLDER if workload.kind == "builtin" else folder / workload.entry
                (lasting := self._home / environment.folder.name).mkdir(exist_ok=True)
                yield {"action": "suite", "entry": str(root)}, lasting

    def run(self, block: Block, limits: Limits) -> list[list[Sample]]:
        """For each point, a sample of each benchmark, which holds an error where it has no value."""
        built = map_in_threads(self._build, block.points)
        environments = [each for each in built if isinstance(each, Environment)]
        if self._workload.kind == "builtin":
            measured = iter(self._builtin(environments, block, limits) if environments else ())
        else:
            measured = (self._brought(environment, block.benchmarks, limits) for environment in environments)
        return [
            [Sample(point, name, error=each) for name in block.benchmarks] if isinstance(each, str) else next(measured)
            for point, each in zip(block.points, built, strict=True)
        ]

    def _build(self, point: Point) -> Environment | str:
        """The point's environment, or why there is none."""
        try:
            return self._workshop.environment(point)
        except BuildError as error:
            return str(error)

    def _probe(
        self, environments: Sequence[Environment], names: Sequence[str], limits: Limits, **more: object
    ) -> list[Outcome]:
        with ExitStack() as stack:
            errands = []
            for environment in environments:
                request, folder = stack.enter_context(self.staged(environment))
                action = "builtin" if self._workload.kind == "builtin" else request["action"]
                errands.append(ProbeRequest(environment, {**request, "action": action, "names": names, **more}, folder))
            results = probe_together(
                errands,
                self._workshop.cache,
                timeout=limits.seconds,
                timed="trace" not in more,
                memory_cap=limits.memory,
                stop_when=(lambda said: runs_forever(said[-MAX_OUTPUT:])) if self._workload.kind == "script" else None,
            )
        return [Outcome(self._workload, *pair) for pair in zip(environments, results, strict=True)]

    def _brought(self, environment: Environment, benchmarks: Sequence[str], limits: Limits) -> list[Sample]:
        """A user's reproducer or suite. Each of a suite's benchmarks gets a process."""
        if self._workload.kind != "suite":
            measures = [name.removeprefix(self._workload.benchmark("")) for name in benchmarks if name != LISTING]
            return self._probe([environment], measures, limits)[0].of_reproducer(benchmarks)
        if LISTING in benchmarks:
            return self._probe([environment], [], limits, action="discover")[0].listed()
        return [sample for name in benchmarks for sample in self._rest(environment, [name], [], limits)]

    def _rest(self, environment: Environment, names: list[str], taken: list[Sample], limits: Limits) -> list[Sample]:
        """Complete the samples `taken`, with another process whenever one dies."""
        while lacking := [name for name in names if name not in {sample.benchmark for sample in taken}]:
            taken = taken + self._probe([environment], lacking, limits)[0].of_suite(lacking)
        return taken

    def _builtin(self, environments: Sequence[Environment], block: Block, limits: Limits) -> list[list[Sample]]:
        if block.role == "trace":
            outcomes = self._probe(environments, block.benchmarks, limits, trace=True)
            return [[outcome.traced(block.benchmarks[-1])] for outcome in outcomes]
        # Two processes cannot share a GPU, since each reserves most of its memory.
        together = len(environments) > 1 and block.points[0].device == "cpu"
        samples: list[list[Sample]] = [[] for _ in environments]
        for names in catalogue.into_processes(block.benchmarks, catalogue.describe(self._workshop.cache)):
            outcomes = self._probe(environments, names, limits) if together else []
            for position, environment in enumerate(environments):
                # One that outgrew its share of the memory gets all of it.
                fitted = outcomes and outcomes[position].probed.finished.ending != "out of memory"
                taken = outcomes[position].of_suite(names) if fitted else []
                samples[position] += self._rest(environment, names, taken, limits)
        return samples
