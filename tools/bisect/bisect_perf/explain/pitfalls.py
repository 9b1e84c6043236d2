"""The known ways in which a JAX reproducer measures something other than what its author meant."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from bisect_perf.explain.difference import Difference
from bisect_perf.measure.inspection.observation import CacheMiss, Lowering, Observation, WindowCosts
from bisect_perf.measure.inspection.sources import Stack
from bisect_perf.report.explanation import Pitfall, WindowName
from bisect_perf.report.explanation.summary import amount
from bisect_perf.report.phrases import quantity

_REPEATS = 3  # A function may well be traced twice, as for its value and its gradient.
_EAGER_STEPS = {"first": 30, "steady": 2}  # A first call may also build its inputs eagerly, so it is allowed more.


def _never_jitted(window: WindowCosts, name: WindowName, difference: Difference) -> Iterator[Pitfall]:
    eager = {program: runs for program, runs in window.runs.items() if not program.jitted}
    steps = sum(runs.calls for runs in eager.values())
    jitted = sum(runs.calls for program, runs in window.runs.items() if program.jitted)
    if steps >= _EAGER_STEPS[name] and steps >= 20 * jitted:
        busiest = max(eager, key=lambda program: eager[program].calls)
        yield {
            "kind": "never-jitted",
            "text": f"{'Mostly not' if jitted else 'Never'} jitted: {amount(steps)} operations ran one by one"
            f"{' in each call' if name == 'steady' else ''}. Wrap the function in jax.jit.",
            "place": difference.place_of(busiest.stack),
        }


def _why_it_missed(miss: CacheMiss | None) -> str:
    if not miss:
        return "Its arguments look the same each time. JAX_EXPLAIN_CACHE_MISSES=1 may tell what else differs."
    kind, name, before, after = miss
    values = f" ({before}, then {after})" if before and after else ""
    return {
        "function": "A new function object is jitted each time, which misses jit's cache: jit it once, and reuse that.",
        "identity": f"Its static argument {name} misses jit's cache: it is a new {after} at each call, and one {after} "
        f"equals no other. Create {name} once and reuse it, or give its class an __eq__ and a __hash__ by value.",
        "value": f"Its static argument {name} misses jit's cache, because its value changes{values}. Keep it fixed, "
        "or pass what changes as an ordinary argument.",
        "structure": f"Its argument {name} misses jit's cache, because its pytree's structure or static fields change. "
        "Keep them equal from call to call.",
        "type": f"Its argument {name} misses jit's cache, because its shape or type changes{values}. Pad or convert "
        "it, so that they stay the same.",
    }[kind]


def _retraced(seen: Observation, name: WindowName, difference: Difference) -> Iterator[Pitfall]:
    window = seen.window(name)
    groups: dict[tuple[str, Stack], list[Lowering]] = defaultdict(list)
    for program in window.lowered:
        if program.jitted:
            groups[program.name, seen.sources.home(program.stack)[:1]].append(program)
    programs = max(groups.values(), key=len, default=[])
    if len(programs) >= (min(_REPEATS, window.turns) if name == "steady" else _REPEATS):
        misses = [program.cache_miss for program in programs if program.cache_miss]
        commonest = Counter(miss[:2] for miss in misses)
        why = _why_it_missed(max(misses, key=lambda miss: commonest[miss[:2]], default=None))
        is_always = name == "steady" and len(programs) >= window.turns
        often = "again at each call" if is_always else f"{len(programs)} times"
        yield {
            "kind": "retraced",
            "text": f"The function {programs[0].name} is traced and compiled {often}. {why}",
            "place": difference.place_of(programs[0].stack),
        }


def _compile_timed(seen: Observation, difference: Difference) -> Iterator[Pitfall]:
    section = max(seen.timed_sections, key=lambda section: section.preparation, default=None)
    if section and section.preparation > section.seconds / 2:
        spent, timed = (quantity(seconds, "seconds") for seconds in (section.preparation, section.seconds))
        yield {
            "kind": "compile-timed",
            "text": f"Compile time is counted as run time: {spent} of the {timed} that the script times is tracing "
            "and compiling. Call once before starting the clock, unless compiling is what you mean to time.",
            "place": difference.place_of(section.stack),
        }


def pitfalls(seen: Observation, name: WindowName, difference: Difference) -> list[Pitfall]:
    """The pitfalls that a reproducer fell into. The slow side of `difference` must be the one that was `seen`."""
    return [
        *_retraced(seen, name, difference),
        *_never_jitted(seen.window(name), name, difference),
        *_compile_timed(seen, difference),
    ]
