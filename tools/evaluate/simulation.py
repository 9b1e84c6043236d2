"""Simulated histories and machines, on which the real search runs."""

import csv
import math
import random
import statistics
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from bisect_perf.model import Line, Point, Revision
from bisect_perf.model.samples import Block, Failed, Measured, OverLimit, Sample
from bisect_perf.pipeline.queue import WorkQueue
from bisect_perf.search.findings import Answer, Step
from bisect_perf.search.requests import Measure, Replies, Settings, Undoing, Without
from bisect_perf.search.steps import find_steps
from bisect_perf.system.budget import Budget

RECORDING = Path(__file__).parents[2] / "tests" / "data" / "same-code.csv"
PAIRED_RECORDING = RECORDING.with_name("same-code-paired.csv")
Noise = Iterator[float]
"""The factor by which each successive process is slowed."""


@cache
def recorded_columns() -> dict[str, list[float]]:
    with RECORDING.open() as file:
        rows = list(csv.DictReader(file))
    columns = {name: [float(row[name]) for row in rows] for name in rows[0] if name != "elapsed"}
    return {name: [value / statistics.median(values) for value in values] for name, values in columns.items()}


def recorded(rng: random.Random, column: str | None = None) -> Noise:
    """Draws from one column of the recording, chosen at random unless named."""
    values = recorded_columns()[column or rng.choice(list(recorded_columns()))]
    while True:
        yield rng.choice(values)


@cache
def paired_columns() -> dict[str, list[float]]:
    with PAIRED_RECORDING.open() as file:
        rows = list(csv.DictReader(file))
    return {name: [float(row[name]) for row in rows] for name in rows[0]}


def paired_luck(rng: random.Random, column: str) -> Noise:
    """The noise that pairing leaves. A recorded ratio holds the luck of two processes, so each gets half of it."""
    while True:
        yield rng.choice(paired_columns()[column]) ** (rng.choice((1, -1)) / math.sqrt(2))


def log_normal(rng: random.Random) -> Noise:
    while True:
        yield rng.lognormvariate(0, 0.1)


def drift(rng: random.Random) -> Noise:
    """Recorded noise on a machine whose speed swings by 15% either way over 200 processes."""
    phase = rng.uniform(0, 2 * math.pi)
    for index, factor in enumerate(recorded(rng)):
        yield factor * 1.15 ** math.sin(phase + 2 * math.pi * index / 200)


def bursts(rng: random.Random) -> Noise:
    """Recorded noise on a machine that, a fifth of the time, runs 1.6 times slower for some 10 processes."""
    busy = rng.random() < 0.2
    for factor in recorded(rng):
        yield factor * (1.6 if busy else 1.0)
        busy ^= rng.random() < (1 / 10 if busy else 1 / 40)


def crowded(rng: random.Random) -> Noise:
    """A virtual core whose twin is busy two thirds of the time, when it runs 1.4 to 2 times slower."""
    penalty, busy = rng.uniform(1.4, 2.0), rng.random() < 2 / 3
    while True:
        share = rng.random() if rng.random() < 0.25 else busy
        yield penalty**share * rng.lognormvariate(0, 0.04)
        busy ^= rng.random() < (1 / 6 if busy else 1 / 3)


NOISES: dict[str, Callable[[random.Random], Noise]] = {
    "recorded": recorded,
    "log-normal": log_normal,
    "drift": drift,
    "bursts": bursts,
    "crowded": crowded,
}


@cache
def point_at(commit: int) -> Point:
    return Point("3", revision=Revision("simulated", commit=str(commit)))


@cache
def line(commits: int) -> Line:
    return Line(tuple(map(point_at, range(commits + 1))))


def position(point: Point) -> int:
    assert point.revision and point.revision.commit
    return int(point.revision.commit)


def without(request: Without) -> Point:
    return replace(request.point, variables=(("undone", " ".join(str(position(point)) for point in request.step)),))


def _undone_at(point: Point) -> tuple[int, int] | None:
    step = dict(point.variables).get("undone", "").split()
    return (int(step[0]), int(step[1])) if step else None


@dataclass
class World:
    """A history whose commit `i` multiplies the cost by `steps[i]`, on a noisy machine. Commits 0 to `commits` are
    the main line, and higher numbers lie on merged branches."""

    commits: int
    steps: Mapping[int, float]
    noise: Noise
    reverts: Mapping[int, int] = field(default_factory=dict)
    """For a commit, the later one that git shows to undo it."""
    mends: Mapping[int, Collection[int]] = field(default_factory=dict)
    """For a commit, the later ones that repair it in other lines. Without it, they change nothing."""
    edits: Mapping[int, Mapping[int, float]] = field(default_factory=dict)
    """For a commit, the later ones that edit some of its lines, with the share that each undoes."""
    branches: Mapping[int, tuple[int, range]] = field(default_factory=dict)
    """For a merge on the main line, the commit at which its branch forks, and the branch's own commits."""
    broken: Collection[int] = ()
    timeout: float = math.inf
    """The cost at which a process is stopped."""
    steps_apply: Callable[[], bool] = lambda: True
    """Draws whether the steps hit a process."""
    seconds: float = 1.0
    """How long the search is told that a process takes, unless there is a timeout: then that is its cost."""
    luck: Noise | None = None
    """The noise of each process in a paired block. `noise` is then that of the whole block."""
    references: dict[Point, float] = field(default_factory=dict)
    """The cost of the reference process, which stays, luck included."""
    processes: int = 0
    rounds: int = 0

    def holds(self, commit: int, other: int) -> bool:
        """Is `other` the commit or one of its ancestors?"""
        for merge, (fork, own) in self.branches.items():
            if commit in own:
                return other <= (commit if other in own else fork)
            if other in own and commit <= self.commits:
                return merge <= commit
        return other <= commit

    def time(self, commit: int, noise: Noise | None = None, undone: Collection[int] = ()) -> float:
        self.processes += 1
        steps = self.steps if self.steps_apply() else {}
        held = (ratio for at, ratio in steps.items() if self.holds(commit, at) and at not in undone)
        return next(noise or self.noise) * math.prod(held)

    def _within(self, before: int, after: int, commits: Iterable[int]) -> list[int]:
        return [commit for commit in commits if self.holds(after, commit) and not self.holds(before, commit)]

    def _editing(self, before: int, after: int) -> dict[int, float]:
        """The later commits that edit the lines of a step, with the share that each undoes."""
        edits = {at: share for c in self._within(before, after, self.edits) for at, share in self.edits[c].items()}
        edits |= {self.reverts[commit]: 1.0 for commit in self._within(before, after, self.reverts)}
        return {at: share for at, share in edits.items() if not self.holds(after, at)}

    def _time_at(self, point: Point, noise: Noise | None = None) -> float:
        undone = self._within(*step, self.steps) if (step := _undone_at(point)) else []
        return self.time(position(point), noise, [*undone, *(at for c in undone for at in self.mends.get(c, ()))])

    def _builds(self, point: Point) -> bool:
        conflicts = self._editing(*step) if (step := _undone_at(point)) else {}
        return position(point) not in self.broken and not any(self.holds(position(point), at) for at in conflicts)

    def _sample(self, point: Point, name: str, run: int, worker: str) -> Sample:
        if not self._builds(point):
            return Failed(point, name, "it does not build", run=run, worker=worker)
        cost = min(self._time_at(point), self.timeout)
        seconds = self.seconds if self.timeout == math.inf else cost
        outcome = OverLimit if cost == self.timeout else Measured
        return outcome(point, name, cost, seconds=seconds, run=run, worker=worker)

    def _paired(self, block: Block) -> list[Sample]:
        first, machine, is_new = block.points[0], next(self.noise), block.points[0] not in self.references
        self.references = {first: self._time_at(first, self.luck)} if is_new else self.references
        costs = [self.references[first], *(self._time_at(point, self.luck) for point in block.points[1:])]
        ((name, method),) = block.methods
        timed = partial(Measured, seconds=self.seconds, method=method, reference=machine * costs[0])
        return [
            timed(point, name, machine * cost, run=run)
            if self._builds(point)
            else Failed(point, name, "it does not build", run=run)
            for run, (point, cost) in enumerate(zip(block.points, costs, strict=True))
        ][not is_new :]

    def measure(self, request: Measure) -> list[Sample]:
        if request.blocks[0].has_reference:
            return [sample for block in request.blocks for sample in self._paired(block)]
        self.rounds += max(len(block.points) for block in request.blocks)
        return [
            self._sample(point, name, run, str(worker))
            for worker, block in enumerate(request.blocks)
            for run, point in enumerate(block.points)
            for name in block.benchmarks
        ]

    def refine(self, before: Point, after: Point) -> Line | None:
        """The history of a merge's other parent, from the fork on."""
        if position(after) not in self.branches:
            return None
        merge, (fork, own) = position(after), self.branches[position(after)]
        commits = {merge - 1: (fork, *own), own[-1]: range(fork, merge)}.get(position(before))
        return Line(tuple(map(point_at, commits)), merged=point_at(commits[-1])) if commits else None

    def undoing(self, request: Undoing) -> dict[int, float]:
        shares = {}
        for at, share in sorted(self._editing(*map(position, request.step)).items(), key=lambda edit: edit[1]):
            held = [self.holds(position(point), at) for point in request.points]
            if held[-1] and not held[0]:
                shares[held.index(True) - 1] = share
        return shares

    def blamed(self, step: Step) -> set[int]:
        """The commits that a report would name for a step."""
        before, after = map(position, step.pair)
        if len(step.points) == 2 and not step.doubted_merge:
            return {after}
        everything = (*range(self.commits + 1), *(commit for _, own in self.branches.values() for commit in own))
        return {commit for commit in everything if self.holds(after, commit) and not self.holds(before, commit)}

    def search(self, settings: Settings, benchmarks: Sequence[str] = ("time",), **replies: Any) -> Answer:
        """The passes get their shares of the time that the processes take. `replies` replace the world's own."""
        own = Replies(self.measure, self.refine, self.undoing, without=without)._replace(**replies)
        queue, answers = WorkQueue(Budget(clock=lambda: self.processes * self.seconds / settings.width)), []
        queue.add_search(find_steps(line(self.commits), benchmarks, settings), own, lambda new, _: answers.append(new))
        queue.run()
        return answers[-1]
