"""How often is the search right? Runs it, and two simpler methods, on seeded simulated histories.

python tools/evaluate/calibrate.py [--histories 2000] [--commits 100 1000] [--noise recorded ...]
"""

import argparse
import random
import statistics
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, dataclass
from functools import partial
from itertools import product

from simulation import NOISES, World, position, recorded, recorded_columns

from bisect_perf.search.requests import Settings

KINDS: dict[str, tuple[float, ...]] = {
    "no step": (),
    "1.2×": (1.2,),
    "1.5×": (1.5,),
    "3×": (3.0,),
    "30×, then 1.9×": (30.0, 1.9),
}
Blame = list[range] | None
"""The commits blamed for each step; empty for no change, None for inconclusive."""


def ours(world: World, seed: int) -> Blame:
    answer = world.search(Settings(seed=seed))
    if not answer.steps and any(end.verdict in ("slower", "unclear") for end in answer.ends):
        return None
    return [range(position(step.points[0]) + 1, position(step.points[-1]) + 1) for step in answer.steps]


def three_point(world: World, seed: int) -> Blame:
    """Like `asv find`: one process a commit, and go on in the half that rises more."""
    low, high = 0, world.commits
    times = {low: world.time(low), high: world.time(high)}
    while high - low > 1:
        middle = (low + high) // 2
        times[middle] = world.time(middle)
        low, high = (low, middle) if times[middle] - times[low] >= times[high] - times[middle] else (middle, high)
    return [range(high, high + 1)]


def threshold(world: World, seed: int) -> Blame:
    """Like `git bisect run`, with the threshold halfway between one timing of each end."""
    low, high = 0, world.commits
    good, bad = world.time(low), world.time(high)
    if bad < 1.1 * good:
        return []
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if world.time(middle) ** 2 > good * bad else (middle, high)
    return [range(high, high + 1)]


METHODS: dict[str, Callable[[World, int], Blame]] = {
    "bisect-perf": ours,
    "three-point": three_point,
    "threshold": threshold,
}


@dataclass(frozen=True)
class Outcome:
    wrong_blame: bool
    exact: bool
    honest_range: bool
    no_change: bool
    processes: int


def simulate(method: str, kind: str, noise: str, commits: int, seed: int) -> Outcome:
    """Under the recorded noise, the histories take the recording's columns in turn."""
    rng, columns = random.Random(f"{kind} {noise} {commits} {seed}"), list(recorded_columns())
    culprits = sorted(rng.sample(range(1, commits + 1), len(KINDS[kind])))
    factors = recorded(rng, columns[seed % len(columns)]) if noise == "recorded" else NOISES[noise](rng)
    world = World(commits, dict(zip(culprits, KINDS[kind], strict=True)), factors)
    blame = METHODS[method](world, seed)
    innocent = any(not any(culprit in suspects for culprit in culprits) for suspects in blame or ())
    exact = blame == [range(culprit, culprit + 1) for culprit in culprits]
    ranged = not innocent and any(len(suspects) > 1 for suspects in blame or ())
    return Outcome(innocent, exact, ranged, blame == [], world.processes)


def _row(labels: Sequence[object], outcomes: Sequence[Outcome]) -> str:
    *flags, processes = zip(*map(astuple, outcomes), strict=True)
    figures = (*(f"{statistics.fmean(each):.2%}" for each in flags), f"{statistics.median(processes):.0f}")
    return f"| {' | '.join(map(str, (*labels, len(outcomes), *figures)))} |"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--histories", type=int, default=2000, help="of each kind, size and noise")
    parser.add_argument("--commits", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--noise", nargs="+", choices=list(NOISES), default=list(NOISES))
    parser.add_argument("--method", nargs="+", choices=list(METHODS), default=list(METHODS))
    parser.add_argument("--jobs", type=int, help="processes to simulate in; by default one a core")
    options, columns = parser.parse_args(arguments), list(recorded_columns())
    print("| method | commits | noise | history | count | wrong blame | exact | honest range | no-change | processes |")
    print("|---|--:|---|---|--:|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor(options.jobs) as pool:
        for method, commits, noise in product(options.method, options.commits, options.noise):
            by_kind = []
            for kind in KINDS:
                one = partial(simulate, method, kind, noise, commits)
                by_kind.append(list(pool.map(one, range(options.histories), chunksize=20)))
                print(_row((method, commits, noise, kind), by_kind[-1]), flush=True)
            for first, column in enumerate(columns[: options.histories] if noise == "recorded" else ()):
                pooled = [outcome for outcomes in by_kind for outcome in outcomes[first :: len(columns)]]
                print(_row((method, commits, f"recorded: {column}", "all"), pooled), flush=True)


if __name__ == "__main__":
    main()
