"""What changed in JAX's programs, and which lines emit it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from bisect_perf.explain.compiled import what_changed
from bisect_perf.explain.contrast import Contrast, by_function
from bisect_perf.measure.inspection.observation import Cost, Lowering, total
from bisect_perf.report.explanation import Figure, Phase, ProgramSummary, Site

_COSTS = {"flops": ("XLA flops", ""), "bytes": ("bytes accessed", "bytes"), "temporary": ("temporary memory", "bytes")}
_MOST_KINDS = 8  # This keeps the table of kinds of operation short enough to read.


def _main(contrast: Contrast) -> Lowering | None:
    """The slow side's program that needs most memory, or that ran longest or, if none ran, the largest."""
    window = contrast.windows[1]
    if contrast.memory:
        return max(window.programs, key=lambda program: program.costs.get("temporary", 0.0), default=None)
    if window.runs:
        return max(window.runs, key=lambda program: window.runs[program].seconds)
    return max(window.programs, key=lambda program: total(program.operations), default=None)


def _matching_program(contrast: Contrast, *, loosely: bool) -> Lowering | None:
    """The fast side's program that equals the slow side's main one. Versions of JAX print one program differently."""
    fast, main = contrast.windows[0], _main(contrast)
    if main is None or not main.text:
        return None
    matching = (each for each in fast.programs if each.text == main.text or (loosely and each.outline == main.outline))
    return next(matching, None)


def compiled_difference(contrast: Contrast, *, other_jax: bool) -> str | None:
    """What XLA does differently with the costliest program. That one XLA does the same twice is no news."""
    fast, slow = _matching_program(contrast, loosely=other_jax), _main(contrast)
    if not (fast and slow and fast.compiled and slow.compiled) or (fast.compiled == slow.compiled and not other_jax):
        return None
    return what_changed(fast.compiled, slow.compiled)


def runs_slower(contrast: Contrast, phase: Phase | None) -> bool:
    """Did each execution or compilation get slower, as opposed to there being more of them?"""
    if phase not in ("execution", "compiling"):
        return False
    fast, slow = (window.counts.get(phase, 0) for window in contrast.windows)
    seconds = [window.seconds.get(phase, 0) for window in contrast.windows]
    return bool(fast and slow) and seconds[1] / slow > 1.1 * seconds[0] / fast


def _by_kind(costs: Iterable[Cost]) -> dict[str, float]:
    kinds: dict[str, float] = defaultdict(float)
    for cost in costs:
        kinds[cost.kind] += cost.amount
    return kinds


def _kinds(contrast: Contrast, fast: Iterable[Cost], slow: Iterable[Cost]) -> list[Figure]:
    """The kinds of operation whose number changed most, with the one that grew most first."""
    old, new = _by_kind(fast), _by_kind(slow)
    changed = sorted((kind for kind in old.keys() | new.keys() if old[kind] != new[kind]), key=str)
    largest = sorted(changed, key=lambda kind: -abs(new[kind] - old[kind]))[:_MOST_KINDS]
    return [contrast.figure(k, old[k], new[k]) for k in sorted(largest, key=lambda kind: old[kind] - new[kind])]


def _totals(contrast: Contrast, sides: Sequence[Sequence[Lowering]]) -> list[Figure]:
    fast, slow = (sum(total(program.operations) for program in side) for side in sides)
    figures = [contrast.figure("operations", fast, slow)]
    for key, (name, unit) in _COSTS.items():
        values = [[program.costs[key] for program in side if key in program.costs] for side in sides]
        fast, slow = (max(each, default=0) if key == "temporary" else sum(each) for each in values)
        if (fast or slow) and all(each or not side for each, side in zip(values, sides, strict=True)):
            figures.append(contrast.figure(name, fast, slow, unit))
    return figures


def _sites(contrast: Contrast, sides: Sequence[Sequence[Lowering]], phase: Phase | None) -> list[Site]:
    """The functions that emit more operations than before. If execution is what costs, their sizes count too."""
    counted = [[cost for program in side for cost in program.operations] for side in sides]
    weighed = [[cost for program in side for cost in program.work] for side in sides]
    scales = [
        1 / max(1.0, total(counted[1])),
        1 / max(1.0, total(weighed[1])) if phase == "execution" or contrast.memory else 0.0,
    ]
    fast, slow = (
        [
            count._replace(amount=count.amount * scales[0] + work.amount * scales[1])
            for count, work in zip(counts, works, strict=True)
        ]
        for counts, works in zip(counted, weighed, strict=True)
    )
    sources = (contrast.fast.sources, contrast.slow.sources)
    counts, works = ([*map(by_function, each, sources)] for each in (counted, weighed))
    sites = []
    for growth in contrast.growths(fast, slow):
        old, new = (side.get(growth.key, []) for side in counts)
        figures = [contrast.figure("operations", total(old), total(new))]
        if total(new) <= total(old):  # They grew in size, not in number.
            less, more = (total(side.get(growth.key, [])) for side in works)
            figures.append(contrast.figure("elements computed", less, more))
        else:
            figures += _kinds(contrast, old, new)[:3]
        sites.append(contrast.site(growth, figures))
    return sites


def program(contrast: Contrast, phase: Phase | None, *, other_jax: bool) -> ProgramSummary | None:
    """Summarise the programs of both sides. Each distinct program counts once, however often it ran."""
    sides = [window.programs for window in contrast.windows]
    if not any(each.operations for each in sides[1]):
        return None
    same = _matching_program(contrast, loosely=other_jax) is not None
    fast, slow = ([cost for each in side for cost in each.operations] for side in sides)
    return {
        "same": same,
        "totals": _totals(contrast, sides),
        "kinds": _kinds(contrast, fast, slow),
        "sites": [] if same and phase == "execution" else _sites(contrast, sides, phase),
    }
