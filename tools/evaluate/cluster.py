"""How does the time to an answer fall with more workers? Runs the search on seeded simulated clusters.

python tools/evaluate/cluster.py [--histories 200] [--workers 1 4 16 64] [--ratio 1.5 3] [--commits 100]

Time is counted in processes: a round lasts as long as its slowest worker's block, and a process on a worker of
ordinary speed lasts 1. Builds and the network cost nothing here.
"""

import argparse
import random
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import cycle, product

from simulation import World, position, recorded, recorded_columns

from bisect_perf.model.samples import Measured, Sample
from bisect_perf.search.requests import Measure, Settings


class Cluster(World):
    """Worker `i` is `slowness[i]` times slower than an ordinary one."""

    def __init__(self, commits: int, steps: Mapping[int, float], rng: random.Random, slowness: Sequence[float]) -> None:
        super().__init__(commits, steps, recorded(rng, rng.choice(list(recorded_columns()))))
        self.slowness, self.elapsed = slowness, 0.0

    def measure(self, request: Measure) -> list[Sample]:
        placed = list(zip(cycle(range(len(self.slowness))), request.blocks))
        turns = Counter(worker for worker, block in placed for _ in block.points)
        self.elapsed += max(self.slowness[worker] * count for worker, count in turns.items())
        return [
            Measured(
                point,
                name,
                self.slowness[worker] * self._time_at(point),
                seconds=1.0,
                run=run,
                worker=str(worker),
            )
            for worker, block in placed
            for run, point in enumerate(block.points)
            for name in block.benchmarks
        ]


@dataclass(frozen=True)
class Run:
    exact: bool
    wrong: bool
    elapsed: float
    processes: int


def simulate(workers: int, mixed: bool, ratio: float, commits: int, seed: int) -> Run:
    """If `mixed`, every second worker is twice as slow."""
    rng = random.Random(f"{ratio} {commits} {seed}")
    culprit = rng.randint(1, commits)
    cluster = Cluster(commits, {culprit: ratio}, rng, [1 + mixed * (worker % 2) for worker in range(workers)])
    steps = cluster.search(Settings(width=workers, seed=seed)).steps
    blame = [range(position(step.points[0]) + 1, position(step.points[-1]) + 1) for step in steps]
    wrong = any(culprit not in suspects for suspects in blame)
    return Run(blame == [range(culprit, culprit + 1)], wrong, cluster.elapsed, cluster.processes)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--histories", type=int, default=200, help="for each row")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 4, 16, 64])
    parser.add_argument("--ratio", type=float, nargs="+", default=[1.5, 3.0])
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--mixed", action="store_true", help="every second worker is twice as slow")
    options = parser.parse_args(arguments)
    print("| step | workers | median time | median processes | exact | wrong blame |")
    print("|--:|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor() as pool:
        for ratio, workers in product(options.ratio, options.workers):
            one = partial(simulate, workers, options.mixed, ratio, options.commits)
            runs = list(pool.map(one, range(options.histories), chunksize=5))
            cells = (
                f"{statistics.median(run.elapsed for run in runs):.0f}",
                f"{statistics.median(run.processes for run in runs):.0f}",
                f"{sum(run.exact for run in runs)}/{len(runs)}",
                str(sum(run.wrong for run in runs)),
            )
            print(f"| {ratio:g}× | {workers} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
