"""How often is the search right? Runs it, and two simpler methods, on seeded simulated histories.

python tools/evaluate/calibrate.py [--histories 2000] [--commits 100 1000] [--noise recorded ...]
"""

import argparse
import random
import statistics
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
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
class Score:
    """Shares of the histories, and the median number of processes."""

    wrong_blame: float
    exact: float
    honest_range: float
    no_change: float
    processes: float


def score(method: str, kind: str, noise: str, commits: int, histories: int) -> Score:
    wrong = exact = ranges = unchanged = 0
    processes = []
    for seed in range(histories):
        rng = random.Random(f"{kind} {noise} {commits} {seed}")
        culprits = sorted(rng.sample(range(1, commits + 1), len(KINDS[kind])))
        factors = NOISES[noise](rng) if noise in NOISES else recorded(rng, noise)
        world = World(commits, dict(zip(culprits, KINDS[kind], strict=True)), factors)
        blame = METHODS[method](world, seed)
        processes.append(world.processes)
        if blame is None:
            continue
        innocent = any(not any(culprit in suspects for culprit in culprits) for suspects in blame)
        wrong += innocent
        exact += blame == [range(culprit, culprit + 1) for culprit in culprits]
        ranges += not innocent and any(len(suspects) > 1 for suspects in blame)
        unchanged += not blame
    shares = (count / histories for count in (wrong, exact, ranges, unchanged))
    return Score(*shares, processes=statistics.median(processes))  # type: ignore[misc]


def _row(histories: int, cell: tuple[str, int, str, str]) -> str:
    method, commits, noise, kind = cell
    result = score(method, kind, noise, commits, histories)
    shares = (result.wrong_blame, result.exact, result.honest_range, result.no_change)
    cells = [
        method,
        str(commits),
        noise,
        kind,
        *(f"{share:.2%}" for share in shares),
        f"{result.processes:.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=2000, help="of each kind, size and noise")
    parser.add_argument("--commits", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--noise", nargs="+", choices=[*NOISES, *recorded_columns()], default=list(NOISES))
    parser.add_argument("--method", nargs="+", choices=list(METHODS), default=list(METHODS))
    options = parser.parse_args(arguments)
    print("| method | commits | noise | history | wrong blame | exact | honest range | no-change | processes |")
    print("|---|--:|---|---|--:|--:|--:|--:|--:|")
    cells = product(options.method, options.commits, options.noise, KINDS)
    with ProcessPoolExecutor() as pool:
        for row in pool.map(partial(_row, options.histories), cells):
            print(row, flush=True)


if __name__ == "__main__":
    main()
