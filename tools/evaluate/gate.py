"""How often is the gate right? Runs it on seeded simulated suites.

python tools/evaluate/gate.py [--runs 2000] [--benchmarks 100] [--noise recorded ...] [--whole]

A benchmark's verdict depends on its own samples and on the size of the suite, and on nothing else. So by default
each run judges one benchmark at the suite's threshold, and a suite's false alarms are bounded by the sum of its
benchmarks'. With --whole each run is a whole suite, which costs that many times more.
"""

import argparse
import random
import statistics
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

from simulation import NOISES, World, line, position

from bisect_perf.model.samples import Measured, Sample
from bisect_perf.search.compare import compare
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.gate import gate
from bisect_perf.search.requests import Measure, Settings, drive
from bisect_perf.stats.thresholds import proof_needed


@dataclass(frozen=True)
class Run:
    verdicts: tuple[str, ...]
    """The first is that of the benchmark that changed, if one did."""
    processes: int
    """The most that any benchmark took."""


def simulate(noise: str, ratio: float, benchmarks: int, whole: bool, seed: int) -> Run:
    rng, pair = random.Random(f"{noise} {ratio} {seed}"), (line(1).points[0], line(1).points[1])
    worlds = {str(i): World(1, {} if i else {1: ratio}, NOISES[noise](rng)) for i in range(benchmarks if whole else 1)}

    def measure(request: Measure) -> list[Sample]:
        return [
            Measured(point, name, worlds[name].time(position(point)), seconds=1.0)
            for block in request.blocks
            for point in block.points
            for name in block.benchmarks
        ]

    settings = Settings(seed=seed)
    if whole:
        ends = drive(gate(line(1), [*worlds], settings), measure).ends
    else:
        alone = compare(Evidence(settings, pair), pair, [*worlds], "", proof=proof_needed(benchmarks))
        ends = tuple(drive(alone, measure).values())
    return Run(tuple(end.verdict for end in ends), max(world.processes for world in worlds.values()))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=2000, help="of each noise and ratio")
    parser.add_argument("--benchmarks", type=int, default=100)
    parser.add_argument("--ratio", type=float, nargs="+", default=[1.0, 1.5], help="of the one that changes")
    parser.add_argument("--noise", nargs="+", choices=list(NOISES), default=["recorded"])
    parser.add_argument("--whole", action="store_true")
    options = parser.parse_args(arguments)
    print("| noise | ratio | runs | caught | false alarms | runs with one unclear | median processes |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor() as pool:
        for noise, ratio in ((noise, ratio) for noise in options.noise for ratio in options.ratio):
            one = partial(simulate, noise, ratio, options.benchmarks, options.whole)
            runs = list(pool.map(one, range(options.runs), chunksize=1 if options.whole else 20))
            changed = ratio != 1
            cells = (
                sum(run.verdicts[0] == "slower" for run in runs) if changed else "",
                sum("slower" in run.verdicts[changed:] for run in runs) if options.whole or not changed else "",
                sum("unclear" in run.verdicts for run in runs),
                f"{statistics.median(run.processes for run in runs):.0f}",
            )
            print(f"| {noise} | {ratio:g}× | {len(runs)} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
