"""Which of the benchmarks that were asked for can be compared between the ends. Every kind of workload passes here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bisect_perf.model import Point
from bisect_perf.model.samples import Sample, has_value, over_limit, ran_out_of_memory
from bisect_perf.report import notes
from bisect_perf.report.notes import Note
from bisect_perf.search.evidence import objection
from bisect_perf.system.text import last_line
from bisect_perf.workloads.outcome import LISTING
from bisect_perf.workloads.protocol import Selection

_Obstacle = notes.NoValueAtEnd | notes.LimitAtBothEnds | notes.OtherWorkAtEnd


def _obstacle(name: str, samples: Sequence[Sample], ends: Sequence[Point]) -> _Obstacle | None:
    """Why a benchmark cannot be searched at all. The note names no benchmark yet, so that like ones can share it."""
    sides = [[s for s in samples if s.point == end and s.benchmark in (name, LISTING)] for end in ends]
    for end, side in zip(ends, sides, strict=True):
        # A reproducer that timed out has not said what it yields, so it counts as a bound on everything.
        if not any(map(has_value, side)):
            why = last_line(side[0].reason) if side else "it is absent, renamed or unreadable there"
            return notes.NoValueAtEnd((), end, why)
    if all(has_value(sample) and over_limit(sample) for side in sides for sample in side):
        if ran_out_of_memory(sides[0][0]):
            return notes.LimitAtBothEnds((), "out of memory", "--max-memory")
        return notes.LimitAtBothEnds((), "timeouts", "--timeout")
    reason = next(filter(None, (objection(sample, sides[-1]) for sample in sides[0])), "")
    return notes.OtherWorkAtEnd((), ends[0], reason) if reason else None


def _swallowed(samples: Sequence[Sample], ends: Sequence[Point]) -> Iterator[Note]:
    """A failure at the slow end cannot make it look slow, so the search may go on. But it can hide a slowdown."""
    at_fast_end = {error.what for sample in samples if sample.point == ends[0] for error in sample.swallowed}
    for error in {e.what: e for sample in samples if sample.point == ends[-1] for e in sample.swallowed}.values():
        shared = error.what in at_fast_end
        where = "both versions" if shared and len(ends) > 1 else str(ends[-1])
        yield (notes.SwallowedAtBothEnds if shared and not error.certain else notes.Swallowed)(where, str(error))


def comparable(asked: Selection, samples: Sequence[Sample], ends: Sequence[Point]) -> Selection:
    """`ends` begin with the one that should be the faster."""
    obstacles = {name: _obstacle(name, samples, ends) for name in (*asked.benchmarks, *asked.whole_run)}
    by_obstacle = defaultdict(list)
    for name in asked.benchmarks:
        by_obstacle[obstacles[name]].append(name)
    benchmarks, whole_run = tuple(by_obstacle.pop(None, ())), tuple(n for n in asked.whole_run if not obstacles[n])
    left_out = [replace(obstacle, benchmarks=names) for obstacle, names in by_obstacle.items() if obstacle]
    swallowed = _swallowed([sample for sample in samples if sample.benchmark in (*benchmarks, *whole_run)], ends)
    if not benchmarks:  # With no time of the script's own left, the whole process is all that there is to search on.
        return Selection(whole_run[:1], (*asked.notes, *left_out, *swallowed))
    return Selection(benchmarks, (*asked.notes, *left_out, *swallowed), whole_run)
