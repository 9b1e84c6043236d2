"""Simulated histories and machines, on which the real search runs."""

import csv
import math
import random
import statistics
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path

from bisect_perf.model import Line, Point, Revision, Sample
from bisect_perf.search.requests import Measure, Settings, drive
from bisect_perf.search.steps import Answer, find_steps

RECORDING = Path(__file__).parents[2] / "tests" / "data" / "same-code.csv"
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
def line(commits: int) -> Line:
    return Line(tuple(Point("3", revision=Revision("simulated", commit=str(i))) for i in range(commits + 1)))


def position(point: Point) -> int:
    assert point.revision and point.revision.commit
    return int(point.revision.commit)


class World:
    """A history whose commit `i` multiplies the cost by `steps[i]`, on a noisy machine."""

    def __init__(self, commits: int, steps: Mapping[int, float], noise: Noise) -> None:
        self.commits, self.steps, self.noise = commits, steps, noise
        self.processes = self.rounds = 0

    def time(self, commit: int) -> float:
        self.processes += 1
        return next(self.noise) * math.prod(ratio for at, ratio in self.steps.items() if at <= commit)

    def measure(self, request: Measure) -> list[Sample]:
        self.rounds += max(len(block.points) for block in request.blocks)
        return [
            Sample(point, name, self.time(position(point)), seconds=1.0, run=run, worker=str(worker))
            for worker, block in enumerate(request.blocks)
            for run, point in enumerate(block.points)
            for name in block.benchmarks
        ]

    def search(self, settings: Settings) -> Answer:
        return drive(find_steps(line(self.commits), ("time",), settings), self.measure)
