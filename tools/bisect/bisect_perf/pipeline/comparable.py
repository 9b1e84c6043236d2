"""Which of the benchmarks that were asked for can be compared between the ends. Every kind of workload passes here."""

from collections import defaultdict
from collections.abc import Sequence

from bisect_perf.model import Point, Sample
from bisect_perf.search.baseline import objection
from bisect_perf.system.text import last_line, some
from bisect_perf.workloads.outcome import LISTING
from bisect_perf.workloads.protocol import Selection

_MAKE_IT_WORK = "Make the reproducer work at both ends, or choose other ends."


def _obstacle(name: str, samples: Sequence[Sample], ends: Sequence[Point]) -> str:
    """Why a benchmark cannot be searched at all, with the next step."""
    sides = [[s for s in samples if s.point == end and s.benchmark in (name, LISTING)] for end in ends]
    for end, side in zip(ends, sides, strict=True):
        # A reproducer that timed out has not said what it yields, so it counts as a bound on everything.
        if all(sample.error for sample in side):
            why = last_line(side[0].error) if side else "it is absent, renamed or unreadable there"
            return (
                f"no value at {end} ({why}). Make it the same at both ends, or choose others with --bench or --metric."
            )
    if all(sample.lower_bound for side in sides for sample in side):
        return "timeouts at both ends, which prove nothing. Raise --timeout, or make it smaller."
    reason = next(filter(None, (objection(sample, sides[-1]) for sample in sides[0])), "")
    return reason and f"{ends[0]} is no baseline, because {reason}. {_MAKE_IT_WORK}"


def comparable(asked: Selection, samples: Sequence[Sample], ends: Sequence[Point]) -> Selection:
    """`ends` begin with the one that should be the faster."""
    obstacles = {name: _obstacle(name, samples, ends) for name in (*asked.benchmarks, *asked.witnesses)}
    by_obstacle = defaultdict(list)
    for name in filter(obstacles.get, asked.benchmarks):
        by_obstacle[obstacles[name]].append(name)
    gaps = [f"Not compared: {some(names, 5)}: {obstacle}" for obstacle, names in by_obstacle.items()]
    benchmarks, witnesses = (
        tuple(n for n in names if not obstacles[n]) for names in (asked.benchmarks, asked.witnesses)
    )

    # A failure at the slow end cannot make it look slow, so the search may go on. But it can hide a slowdown.
    notes, used = list(asked.notes), [sample for sample in samples if sample.benchmark in (*benchmarks, *witnesses)]
    at_fast_end = {failure.what for sample in used if sample.point == ends[0] for failure in sample.survived}
    for failure in {f.what: f for sample in used if sample.point == ends[-1] for f in sample.survived}.values():
        shared = failure.what in at_fast_end
        where = "both ends" if shared and len(ends) > 1 else ends[-1]
        sentence = f"At {where}, the reproducer goes on after a failure: {failure}."
        if shared and not failure.certain:
            notes.append(sentence)
        else:
            gaps.append(f"{sentence} Work that fails may hide a slowdown. {_MAKE_IT_WORK}")
    if not benchmarks:  # With no time of the script's own left, the whole process is all that there is to search on.
        benchmarks, witnesses = witnesses[:1], ()
    return Selection(benchmarks, tuple(notes), (*asked.gaps, *gaps), witnesses)
