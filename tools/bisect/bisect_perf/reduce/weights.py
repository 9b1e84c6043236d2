"""What a profile and a record of the functions that ran say of each edit. It orders the trials, and decides none."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from bisect_perf.history.diffs.edits import Edit
from bisect_perf.measure.inspection.observation import Cost, WindowCosts, total
from bisect_perf.measure.inspection.sources import MODULE, Frame

Functions = Collection[tuple[str, str]]
"""Files and the functions in them that were entered."""


def has_run(hunk: Edit, slow: Functions, fast: Functions) -> bool:
    """What the culprit removed whole can only have run on the fast side."""
    is_removed = hunk.is_definition and hunk.start == hunk.stop
    return (hunk.file, hunk.function or MODULE) in (fast if is_removed else slow)


def _shares(costs: Sequence[Cost], owners: Callable[[Frame], Sequence[Edit]]) -> dict[Edit, float]:
    shares: dict[Edit, float] = defaultdict(float)
    whole = total(costs) or 1.0
    for cost in costs:
        nearest = next(filter(None, map(owners, cost.stack)), ())
        for edit in nearest:
            shares[edit] += cost.amount / whole / len(nearest)
    return shares


def weights(
    hunks: Iterable[Edit], window: WindowCosts, function_of: Callable[[Frame], str], memory: bool
) -> dict[Edit, float]:
    """The share of the slow side's cost that each edit is nearest to.

    A cost goes to the innermost edited function on its stack, and there to the smallest edit of its line or, if the
    line is unchanged, to all of the function's hunks. Under `jit`, the operations that a line emits are its cost.
    """
    by_file: dict[str, list[Edit]] = defaultdict(list)
    for hunk in hunks:
        by_file[hunk.file].append(hunk)
    known: dict[Frame, list[Edit]] = {}

    def owners(frame: Frame) -> list[Edit]:
        if frame not in known:
            own = by_file[frame.file] if frame.origin == "package" else []
            on_line = [e for hunk in own for e in (hunk, *hunk.descendants()) if e.start < frame.line <= e.stop]
            known[frame] = on_line[-1:] or [hunk for hunk in own if (hunk.function or MODULE) == function_of(frame)]
        return known[frame]

    operations = [cost for program in window.programs for cost in program.operations]
    work = [cost for program in window.programs for cost in program.work]
    measures = [_shares(costs, owners) for costs in ([window.peaks] if memory else [window.samples, operations, work])]
    return {edit: max(shares.get(edit, 0.0) for shares in measures) for each in measures for edit in each}
