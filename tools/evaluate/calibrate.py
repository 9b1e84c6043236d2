"""How often is the search right? Runs it, and two simpler methods, on seeded simulated histories.

python tools/evaluate/calibrate.py [--histories 2000] [--commits 100 1000] [--noise recorded ...] [--kind 3× ...]
"""

import argparse
import math
import random
import statistics
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from simulation import NOISES, Noise, World, paired_columns, paired_luck, recorded, recorded_columns

from bisect_perf.search.requests import Settings

KINDS: dict[str, tuple[float, ...]] = {
    "no step": (),
    "1.2×": (1.2,),
    "1.5×": (1.5,),
    "3×": (3.0,),
    "30×, then 1.9×": (30.0, 1.9),
}
"""The tidy histories: the ratios of their steps, in order."""
History = tuple[World, list[int]]
"""A world, and the commits that are guilty at its last one."""
Blame = Sequence[Collection[int]] | None
"""The commits blamed for each step; empty for no change, None for inconclusive."""
_BRANCH = 8  # The commits of a merged branch, and the most that the main line has gained since it forked.


def tidy(rng: random.Random, commits: int, noise: Callable[[], Noise], ratios: Sequence[float]) -> History:
    culprits = sorted(rng.sample(range(1, commits + 1), len(ratios)))
    return World(commits, dict(zip(culprits, ratios, strict=True)), noise()), culprits


def timing_out(rng: random.Random, commits: int, noise: Callable[[], Noise], ratio: float, limit: float) -> History:
    world, culprits = tidy(rng, commits, noise, [ratio])
    world.timeout = limit
    return world, culprits


def reverted(
    rng: random.Random,
    commits: int,
    noise: Callable[[], Noise],
    ratios: Sequence[float],
    reverts: Sequence[tuple[int, int]],
    hint: bool = True,
) -> History:
    """Each of `reverts` has the positions in `ratios` of a step and of the one that undoes it."""
    world, at = tidy(rng, commits, noise, ratios)
    undone = {at[step]: at[revert] for step, revert in reverts}
    world.reverts = undone if hint else {}
    world.mends = {step: [revert] for step, revert in undone.items()}
    return world, [commit for commit in at if world.steps[commit] > 1 and commit not in undone]


def edited(rng: random.Random, commits: int, noise: Callable[[], Noise], ratio: float) -> History:
    """A step, its repair and another step. The repair edits a few of the step's lines, and so do three innocents."""
    world, (step, repair, last) = tidy(rng, commits, noise, (ratio, 1 / ratio, ratio))
    editors = [repair, *(rng.randint(step + 1, commits) for _ in range(3))]
    world.edits = {step: {commit: rng.uniform(0.05, 0.4) for commit in editors}}
    return world, [last]


def merged(
    rng: random.Random, commits: int, noise: Callable[[], Noise], branch: float = 1, merge: float = 1, main: float = 1
) -> History:
    """Steps on a branch, in its merge, and on the main line since the fork."""
    at, own = rng.randint(_BRANCH + 1, commits), range(commits + 1, commits + 1 + _BRANCH)
    fork = at - 1 - rng.randint(1, _BRANCH)
    steps = {rng.randrange(fork + 1, at): main, rng.choice(own): branch, at: merge}
    return World(commits, steps, noise(), branches={at: (fork, own)}), [c for c, ratio in steps.items() if ratio > 1]


def unbuildable(rng: random.Random, commits: int, noise: Callable[[], Noise], ratio: float) -> History:
    """Two stretches do not build, each of up to a tenth of the commits."""
    world, culprits = tidy(rng, commits, noise, [ratio])
    starts = [rng.randrange(1, commits) for _ in range(2)]
    world.broken = {c for start in starts for c in range(start, min(start + rng.randint(1, commits // 10), commits))}
    return world, culprits


def intermittent(rng: random.Random, commits: int, noise: Callable[[], Noise], ratio: float, one_in: int) -> History:
    world, culprits = (
        timing_out(rng, commits, noise, ratio, 20) if ratio == math.inf else tidy(rng, commits, noise, [ratio])
    )
    world.steps_apply = lambda: rng.randrange(one_in) == 0
    return world, culprits


def slow_to_run(rng: random.Random, commits: int, noise: Callable[[], Noise], ratios: Sequence[float]) -> History:
    world, culprits = tidy(rng, commits, noise, ratios)
    world.seconds = 6.0
    return world, culprits


def paired(rng: random.Random, commits: int, noise: Callable[[], Noise], ratios: Sequence[float]) -> History:
    world, culprits = tidy(rng, commits, noise, ratios)
    world.luck, world.seconds = paired_luck(rng, rng.choice(list(paired_columns()))), 0.4
    return world, culprits


HISTORIES: dict[str, Callable[[random.Random, int, Callable[[], Noise]], History]] = {
    **{kind: partial(tidy, ratios=ratios) for kind, ratios in KINDS.items()},
    **{
        f"slow to run: {kind}": partial(slow_to_run, ratios=KINDS[kind])
        for kind in ("no step", "1.5×", "30×, then 1.9×")
    },
    "paired: no step": partial(paired, ratios=()),
    "paired: 1.07×": partial(paired, ratios=(1.07,)),
    "paired: 1.5×": partial(paired, ratios=(1.5,)),
    "paired: 30×, then 1.1×": partial(paired, ratios=(30, 1.1)),
    "a hang": partial(timing_out, ratio=math.inf, limit=5),
    "1.5×, tight timeout": partial(timing_out, ratio=1.5, limit=1.6),
    "3×, revert, 3×": partial(reverted, ratios=(3, 1 / 3, 3), reverts=[(0, 1)]),
    "1.5×, revert, 1.5×": partial(reverted, ratios=(1.5, 1 / 1.5, 1.5), reverts=[(0, 1)]),
    "3×, revert, 2×": partial(reverted, ratios=(3, 1 / 3, 2), reverts=[(0, 1)]),
    "3×, 3×, revert of the first": partial(reverted, ratios=(3, 3, 1 / 3), reverts=[(0, 2)]),
    "3×, 3×, revert of the second": partial(reverted, ratios=(3, 3, 1 / 3), reverts=[(1, 2)]),
    "3×, revert, revert of that": partial(reverted, ratios=(3, 1 / 3, 3), reverts=[(0, 1), (1, 2)]),
    "3×, revert, 2×, no hint": partial(reverted, ratios=(3, 1 / 3, 2), reverts=[(0, 1)], hint=False),
    "3×, revert, 3×, no hint": partial(reverted, ratios=(3, 1 / 3, 3), reverts=[(0, 1)], hint=False),
    "3×, repair among edits, 3×": partial(edited, ratio=3),
    "1.5× on a branch": partial(merged, branch=1.5),
    "1.5× in a merge": partial(merged, merge=1.5),
    "2× on a branch, 2× in its merge": partial(merged, branch=2, merge=2),
    "1.5× on a branch, 1.5× beside it": partial(merged, branch=1.5, main=1.5),
    "1.5×, unbuildable stretches": partial(unbuildable, ratio=1.5),
    **{
        f"{ratio}× in 1 of {one_in}": partial(intermittent, ratio=ratio, one_in=one_in)
        for ratio, one_in in product((10, 3), (2, 3, 4))
    },
    "a hang in 1 of 2": partial(intermittent, ratio=math.inf, one_in=2),
}
_NO_LARGE_STEP = ("no step", "1.2×", "slow to run: no step", "paired: no step", "paired: 1.07×")
_PAIRED = Settings(0.05, together=2, most_together=4, methods={"time": "slices"})


def ours(world: World, seed: int) -> Blame:
    answer = world.search(replace(_PAIRED if world.luck else Settings(), seed=seed))
    if not answer.steps and any(end.verdict in ("slower", "unclear") for end in answer.ends):
        return None
    return [world.blamed(step) for step in answer.steps]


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

    def factors() -> Noise:
        return recorded(rng, columns[seed % len(columns)]) if noise == "recorded" else NOISES[noise](rng)

    world, culprits = HISTORIES[kind](rng, commits, factors)
    blame = METHODS[method](world, seed)
    innocent = any(not any(culprit in suspects for culprit in culprits) for suspects in blame or ())
    exact = blame is not None and [set(suspects) for suspects in blame] == [{culprit} for culprit in culprits]
    ranged = not innocent and any(len(suspects) > 1 for suspects in blame or ())
    return Outcome(innocent, exact, ranged, blame == [], world.processes)


def _row(labels: Sequence[object], outcomes: Sequence[Outcome]) -> str:
    *flags, processes = zip(*(vars(outcome).values() for outcome in outcomes), strict=True)
    figures = (*(f"{statistics.fmean(each):.2%}" for each in flags), f"{statistics.median(processes):.0f}")
    return f"| {' | '.join(map(str, (*labels, len(outcomes), *figures)))} |"


def _total(label: str, by_kind: dict[str, list[Outcome]]) -> str:
    blames = [outcome.wrong_blame for outcomes in by_kind.values() for outcome in outcomes]
    misses = [each.no_change for kind, outcomes in by_kind.items() if kind not in _NO_LARGE_STEP for each in outcomes]
    cells = (f"{sum(each):,} of {len(each):,} ({sum(each) / max(len(each), 1):.3%})" for each in (blames, misses))
    return f"| {label} | {' | '.join(cells)} |"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--histories", type=int, default=2000, help="of each kind, size and noise")
    parser.add_argument("--commits", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--noise", nargs="+", choices=list(NOISES), default=list(NOISES))
    parser.add_argument("--kind", nargs="+", choices=list(HISTORIES), default=list(HISTORIES), metavar="KIND")
    parser.add_argument("--method", nargs="+", choices=list(METHODS), default=list(METHODS))
    parser.add_argument("--jobs", type=int, help="processes to simulate in; by default one a core")
    options, columns = parser.parse_args(arguments), list(recorded_columns())
    print("| method | commits | noise | history | count | wrong blame | exact | honest range | no-change | processes |")
    print("|---|--:|---|---|--:|--:|--:|--:|--:|--:|")
    everything: dict[str, list[Outcome]] = defaultdict(list)
    with ProcessPoolExecutor(options.jobs) as pool:
        for method, commits, noise in product(options.method, options.commits, options.noise):
            by_kind = {}
            # The simpler methods know nothing of timeouts, branches or broken builds.
            for kind in (kind for kind in options.kind if method == "bisect-perf" or kind in KINDS):
                one = partial(simulate, method, kind, noise, commits)
                by_kind[kind] = list(pool.map(one, range(options.histories), chunksize=20))
                everything[kind] += by_kind[kind] if method == "bisect-perf" else ()
                print(_row((method, commits, noise, kind), by_kind[kind]), flush=True)
            for first, column in enumerate(columns[: options.histories] if noise == "recorded" else ()):
                if pooled := [each for kind in KINDS for each in by_kind.get(kind, [])[first :: len(columns)]]:
                    print(_row((method, commits, f"recorded: {column}", "all tidy"), pooled), flush=True)
    if "bisect-perf" in options.method:
        print("\n| bisect-perf, on | wrong blame | wrong no-change, of steps of 1.5× or more |\n|---|--:|--:|")
        print(_total("all kinds", everything))


if __name__ == "__main__":
    main()
