"""Answering a search's requests for samples: from the store if this search has been here before."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from time import monotonic
from typing import TypeVar

from bisect_perf.measure.executor import Executor
from bisect_perf.measure.probing import Limits
from bisect_perf.measure.store import Store
from bisect_perf.model import Block, Line, Point, Sample, digest
from bisect_perf.search.requests import Measure, OutOfTime, Search, Undoing, drive

T = TypeVar("T")
_HANG_FACTOR = 20
"""A process that takes this many times longer than any before it is taken to hang."""
_SHORTEST_LIMIT_SECONDS = 30.0
"""A busy machine can stall a quick process for seconds, so the limit never falls below this by itself."""


class Sampler:
    """A block's key covers every block and sample before it, starting from the machine and the workload.

    So a repeated search finds all its samples and an interrupted one goes on, while samples from different
    searches, taken under different loads, never meet in one verdict.
    """

    def __init__(
        self,
        executor: Executor,
        store: Store,
        identity: str,
        limits: Limits,
        *,
        deadline: float | None = None,
        fresh: bool = False,
        listener: Callable[[str, Sequence[Sample]], None] = lambda purpose, samples: None,
    ) -> None:
        self.executor, self._store, self.limits = executor, store, limits
        self.deadline, self._fresh, self._listener = deadline, fresh, listener
        self._chain = digest(executor.machine, identity, limits)
        self._slowest = 0.0
        self.samples: list[Sample] = []
        self.runs = 0

    @property
    def devices(self) -> tuple[str, ...]:
        """The GPUs and drivers that the samples were taken on."""
        return tuple(sorted({sample.device for sample in self.samples if sample.device}))

    def serve(
        self,
        search: Search[T],
        refine: Callable[[Point, Point], Line | None] = lambda before, after: None,
        undoing: Callable[[Undoing], Mapping[int, float]] = lambda request: {},
    ) -> T:
        """Answer a search's requests until it ends."""
        return drive(search, self.measure, refine, undoing)

    def _limit(self, full_timeout: bool) -> float:
        """Once the usual length of a process is known, a hang need not cost the whole timeout."""
        if full_timeout or not self._slowest:
            return self.limits.seconds
        return min(self.limits.seconds, max(_SHORTEST_LIMIT_SECONDS, _HANG_FACTOR * self._slowest))

    def measure(self, request: Measure, full_timeout: bool = False) -> list[Sample]:
        blocks = request.blocks
        keys = [digest(self._chain, position, block) for position, block in enumerate(blocks)]
        results = [
            None if self._fresh else self._store.get(key, block) for key, block in zip(keys, blocks, strict=True)
        ]
        wanted = [position for position, result in enumerate(results) if result is None]
        if wanted:
            limit = self._limit(full_timeout)
            left = self.deadline - monotonic() if self.deadline else limit
            if left <= 0:
                raise OutOfTime
            self._listener(request.purpose, ())
            limits = replace(self.limits, seconds=min(limit, left))
            for index, samples in self.executor.run([blocks[position] for position in wanted], limits):
                if left < limit and any(s.lower_bound or s.error.startswith("timed out") for s in samples):
                    raise OutOfTime  # The budget cut it short, which says nothing about the point.
                position = wanted[index]
                results[position] = samples = [replace(sample, block=keys[position]) for sample in samples]
                self._store.put(keys[position], blocks[position], samples)
                self._listener(request.purpose, samples)
        samples = [sample for result in results for sample in result or ()]
        self._chain = digest(keys, [(sample.value, sample.error) for sample in samples])
        self._slowest = max([self._slowest, *(sample.seconds for sample in samples if not sample.lower_bound)])
        self.samples += samples
        self.runs += sum(len(block.points) for block in blocks)
        return samples

    def once(self, points: Sequence[Point], benchmarks: Sequence[str], purpose: str) -> list[Sample]:
        return self.measure(Measure((Block(tuple(points), tuple(benchmarks)),), purpose), full_timeout=True)
