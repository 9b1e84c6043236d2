"""What a report says of the two ends, besides their verdicts."""

import statistics
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from bisect_perf.model import Change, Point, Revision, Sample
from bisect_perf.report.model import TIMINGS, EndComparison
from bisect_perf.search.compare import Comparison


def tried_at(revisions: Sequence[Revision], samples: Sequence[Sample]) -> tuple[Point, ...]:
    """Where the first and the last of some revisions ran most recently, if both did."""
    latest = {sample.point.revision: sample.point for sample in samples if not sample.error}
    points = tuple(latest[revision] for revision in (*revisions[:1], *revisions[-1:]) if revision in latest)
    return points if len(points) == 2 else ()


def _rough_change(benchmark: str, ends: Sequence[Point], samples: Sequence[Sample]) -> Change | None:
    """The ratio of the medians. A trial run or two bound nothing, so its interval is open at both ends."""
    valued = [s for s in samples if s.benchmark == benchmark and s.value > 0 and not (s.error or s.lower_bound)]
    sides = [[1 / s.value if s.higher_is_better else s.value for s in valued if s.point == end] for end in ends]
    if len(sides) != 2 or not all(sides):
        return None
    before, after = map(statistics.median, sides)
    unit = "seconds" if valued[0].higher_is_better else valued[0].unit
    return Change(benchmark, after / before, (0.0, None), before, after, unit)


def compared(results: Sequence[Comparison]) -> tuple[EndComparison, ...]:
    return tuple(EndComparison(end.benchmark, end.verdict, end.change) for end in results)


def with_trial_runs(
    known: Sequence[EndComparison], benchmarks: Sequence[str], ends: Sequence[Point], samples: Sequence[Sample]
) -> tuple[EndComparison, ...]:
    """The ends of a command that was stopped, with whatever numbers there are. `benchmarks` may be unchosen yet."""
    if known:
        return tuple(replace(end, change=end.change or _rough_change(end.benchmark, ends, samples)) for end in known)
    changes = (_rough_change(name, ends, samples) for name in benchmarks or dict.fromkeys(s.benchmark for s in samples))
    return tuple(EndComparison(change.benchmark, "unclear", change) for change in changes if change)


def timing(benchmarks: Collection[str], samples: Sequence[Sample], retimed: Collection[str] = ()) -> dict[str, str]:
    """For each benchmark that has samples, the closest way in which a good part of them was timed.

    The `retimed` rest on runs in turn alone, whatever came before those.
    """
    ways = Counter((s.benchmark, s.timing) for s in samples if not s.error and s.role != "alone")
    totals = {name: sum(ways[name, way] for way in TIMINGS) for name in benchmarks}
    found = {n: next(way for way in TIMINGS if ways[n, way] >= total / 3) for n, total in totals.items() if total}
    return found | {name: "in turn" for name in found if name in retimed}
