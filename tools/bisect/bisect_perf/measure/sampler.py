"""Answering a search's requests for samples: from the store, if it resumes a search that was cut short."""

import copy
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from bisect_perf.errors import OutOfTime, UnreachableError
from bisect_perf.measure.executor import Executor
from bisect_perf.measure.probing import Limits
from bisect_perf.measure.store import FORMAT, Store
from bisect_perf.model import Outlook, Point, digest
from bisect_perf.model.samples import (
    Block,
    Failed,
    Inspected,
    Measured,
    OverLimit,
    Sample,
    has_value,
    measured,
    timed_out,
)
from bisect_perf.search.requests import Measure, Search, drive
from bisect_perf.system import interrupts
from bisect_perf.system.budget import Budget

T = TypeVar("T")
_HANG_FACTOR = 20
"""A process that takes this many times longer than any before it is taken to hang."""
_SHORTEST_LIMIT_SECONDS = 30.0
"""A busy machine can stall a quick process for seconds, so the limit never falls below this by itself."""
_TRIES_TO_AGREE = 3  # Noise may put one fresh run outside all the stored ones, and seldom puts three.


def _agrees(fresh: Sample, stored: Sequence[Sample], margin: float) -> bool:
    if not isinstance(fresh, Measured):
        return any(type(sample) is type(fresh) for sample in stored)
    values = [sample.value for sample in measured(stored)]
    return bool(values) and min(values) / margin <= fresh.value <= max(values) * margin


def _failed(samples: Sequence[Sample]) -> set[tuple[int, str, bool]]:
    """The run and benchmark of each sample that failed, passed a limit or swallowed an error."""
    return {
        (s.run, s.benchmark, has_value(s))
        for s in samples
        if isinstance(s, Failed | OverLimit) or (isinstance(s, Measured) and s.swallowed)
    }


class Sampler:
    """Each command is an attempt at a `question`, and goes on with the last attempt only if that was cut short.

    A block's key covers the attempt and every block and sample before it, so samples that were taken for other
    requests never meet in one verdict. A stored failure is believed only after this command has seen its point fail
    again, since its cause may have been mended meanwhile.
    """

    def __init__(
        self,
        executor: Executor,
        store: Store,
        question: str,
        limits: Limits,
        budget: Budget,
        *,
        fresh: bool = False,
        least_factor: float = 2.4,
        starting: Callable[[str, Outlook], None] = lambda purpose, outlook: None,
        listener: Callable[[str, Sequence[Sample]], None] = lambda purpose, samples: None,
    ) -> None:
        self.executor, self._store, self.limits = executor, store, limits
        self.budget, self._starting, self._listener = budget, starting, listener
        self._question = digest(FORMAT, executor.machine, question, limits)
        self._least_factor, self._slowest, self._slowest_trial_run = least_factor, 0.0, 0.0
        self._retried: set[Point] = set()
        self._begin(None if fresh else store.unfinished(self._question))
        self._patience: float | None = None

    def _begin(self, resumed: str | None) -> None:
        self._is_resumed = resumed is not None
        self._chain = self._attempt = resumed or uuid.uuid4().hex
        self._trials: Counter[Block] = Counter()
        self.samples: list[Sample] = []
        self.runs = 0
        self._store.begin(self._question, self._attempt)

    def finish(self) -> None:
        """The question has its answer, unless the budget ran out. Asked again, it will be measured anew."""
        if not self.budget.ran_out:
            self._store.finish(self._question)

    def starts_anew(self, ends: Sequence[Point], benchmarks: Sequence[str], margin: float) -> bool:
        """Give up the stored samples, unless a fresh run of each end lies within a factor of `margin` of them.

        Nothing tracks what a process reads, so this is what shows that an input elsewhere has changed.
        """
        for end in ends if self._is_resumed else ():
            stored, doubted = self._store.samples_at(self._attempt, end), list(benchmarks)
            for _ in range(_TRIES_TO_AGREE):
                request = Measure((Block((end,), tuple(doubted)),), f"checking the stored samples of {end}")
                for fresh in (sample for _, samples in self._take(request, True) for sample in samples):
                    if _agrees(fresh, [s for s in stored if s.benchmark == fresh.benchmark], margin):
                        doubted.remove(fresh.benchmark)
                if not doubted:
                    break
            else:
                self._begin(None)
                return True
        return False

    @property
    def devices(self) -> tuple[str, ...]:
        """The GPUs and drivers that the samples were taken on."""
        return tuple(sorted({sample.device for sample in measured(self.samples) if sample.device}))

    def within(self, budget: Budget, patience: float | None = None) -> "Sampler":
        """One that goes on from here with a budget of its own, and whose further samples are no part of this one's.

        `patience` is the limit for a process, where all that matters is whether it is quicker than that.
        """
        branch = copy.copy(self)
        branch.budget, branch._patience, branch.samples = budget, patience, [*self.samples]
        return branch

    def serve(self, search: Search[T]) -> T:
        """Answer a search's requests until it ends. An interrupt reaches it only in place of a slow reply."""
        with interrupts.held():
            return drive(search, self.measure)

    def _limit(self, full_timeout: bool) -> float:
        """Once the usual length of a process is known, a hang need not cost the whole timeout.

        A limit that is barely above that length could not tell a hang from noise, so it is raised to `least_factor`
        times the length, even beyond --timeout.
        """
        if self._patience:
            return min(self._patience, self.limits.seconds)
        if full_timeout or not self._slowest:
            return self.limits.seconds
        limit = min(self.limits.seconds, max(_SHORTEST_LIMIT_SECONDS, _HANG_FACTOR * self._slowest))
        return max(limit, self._least_factor * self._slowest_trial_run)

    def _take(self, request: Measure, full_timeout: bool) -> Iterator[tuple[int, list[Sample]]]:
        self.budget.check()
        limit, left = self._limit(full_timeout), self.budget.left
        self._starting(request.purpose, request.outlook)
        for position, samples in self.executor.run(request.blocks, replace(self.limits, seconds=min(limit, left))):
            if left < limit and any(map(timed_out, samples)):
                self.budget.stop()  # The budget cut it short, which says nothing about the point.
            self._retried.update(sample.point for sample in samples if _failed([sample]))
            self._listener(request.purpose, samples)
            yield position, samples

    def _stored(self, key: str, block: Block, purpose: str, full_timeout: bool) -> list[Sample] | None:
        stored = self._store.get(key, block)
        failed = _failed(stored or ())
        if {block.points[run] for run, _, _ in failed} - self._retried:
            with suppress(OutOfTime, UnreachableError):  # With no time or network, the stored ones must do.
                for _, samples in self._take(Measure((block,), f"{purpose}, which failed before"), full_timeout):
                    if _failed(samples) != failed:
                        stored = self._keep(key, block, samples)
            self._retried.update(block.points)
        return stored

    def _keep(self, key: str, block: Block, samples: Sequence[Sample]) -> list[Sample]:
        self._store.put(self._attempt, key, block, kept := [replace(sample, block=key) for sample in samples])
        return kept

    @interrupts.allowed()
    def measure(self, request: Measure) -> list[Sample]:
        if all(block.role == "inspect" for block in request.blocks):  # These take no samples, so none are stored.
            return [sample for _, samples in sorted(self._take(request, True)) for sample in samples]
        keys = [digest(self._chain, position, block) for position, block in enumerate(request.blocks)]
        samples = self._measure(request, keys, full_timeout=False)
        self._chain = digest(keys, [sample.value if has_value(sample) else sample.reason for sample in samples])
        return samples

    def _measure(self, request: Measure, keys: Sequence[str], full_timeout: bool) -> list[Sample]:
        blocks = request.blocks
        results = [self._stored(*each, request.purpose, full_timeout) for each in zip(keys, blocks, strict=True)]
        if wanted := [position for position, result in enumerate(results) if result is None]:
            lacking = replace(request, blocks=tuple(blocks[position] for position in wanted))
            for index, samples in self._take(lacking, full_timeout):
                position = wanted[index]
                results[position] = self._keep(keys[position], blocks[position], samples)
        samples = [sample for result in results for sample in result or ()]
        self._slowest = max([self._slowest, *(sample.seconds for sample in measured(samples))])
        self._slowest_trial_run = self._slowest if full_timeout else self._slowest_trial_run
        self.samples += samples
        self.runs += len({(sample.block, sample.run) for sample in samples})
        return samples

    @interrupts.allowed()
    def once(self, points: Sequence[Point], benchmarks: Sequence[str], purpose: str, size: int = 2) -> list[Sample]:
        """Run each point once, in blocks of up to `size`."""
        groups = (tuple(points[start : start + size]) for start in range(0, len(points), size))
        blocks = tuple(Block(group, tuple(benchmarks)) for group in groups)
        self._trials.update(blocks)  # They decide nothing, so their keys need not depend on what came before.
        keys = [digest(self._attempt, self._trials[block], block) for block in blocks]
        return self._measure(Measure(blocks, purpose), keys, full_timeout=True)

    def inspect(self, point: Point, benchmarks: Sequence[str], purpose: str) -> list[Inspected]:
        seen = self.measure(Measure((Block((point,), tuple(benchmarks), "inspect"),), purpose))
        return [sample for sample in seen if isinstance(sample, Inspected)]
