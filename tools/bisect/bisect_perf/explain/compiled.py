"""What XLA does differently with one program, in a sentence."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bisect_perf.measure.inspection.observation import CompiledStep
from bisect_perf.report.phrases import count
from bisect_perf.system.text import some

Steps = Sequence[CompiledStep]
_SMALL = 16  # A loop's counter is copied on every turn, and an array this small costs no more.
_NO_WORK = ("while", "conditional", "copy")


def _kinds(steps: Steps) -> Counter[str]:
    return sum((Counter({step.kind: step.times}) for step in steps), Counter[str]())


def _copies(fast: Steps, slow: Steps) -> Iterator[str]:
    old, new = ([s for s in side if s.kind == "copy" and s.in_loop and s.elements > _SMALL] for side in (fast, slow))
    if sum(step.elements * step.times for step in new) > sum(step.elements * step.times for step in old):
        largest = max(new, key=lambda step: (step not in old, step.elements))
        yield f"copies {largest.array} inside a loop, on every turn"


def _libraries(fast: Counter[str], slow: Counter[str]) -> Iterator[str]:
    old, new = (
        {kind.removeprefix("library ") for kind in side if kind.startswith("library ")} for side in (fast, slow)
    )
    if new - old:
        yield f"calls {some(sorted(new - old), 3)}" + (
            f" in place of {some(sorted(old - new), 3)}" if old - new else ""
        )
    elif old - new:
        yield f"no longer calls {some(sorted(old - new), 3)}"


def _structure(fast: Counter[str], slow: Counter[str]) -> Iterator[str]:
    if slow["while"] > fast["while"]:
        yield f"has {count(slow['while'], 'loop')} in place of {fast['while']}"
    old, new = (sum(times for kind, times in side.items() if kind not in _NO_WORK) for side in (fast, slow))
    if new > old:
        grown = [kind for kind, _ in (slow - fast).most_common() if kind not in (*_NO_WORK, "fusion")]
        yield f"fuses less, with {new} kernels in place of {old}" + (f" (more of {some(grown, 3)})" if grown else "")


def what_changed(fast: Steps, slow: Steps) -> str:
    old, new = _kinds(fast), _kinds(slow)
    if found := [*_copies(fast, slow), *_libraries(old, new), *_structure(old, new)]:
        return f"In the slow version, XLA's optimised program {', and '.join(found[:2])}."
    if moved := [f"{kind} {old[kind]} → {new[kind]}" for kind in sorted(old | new) if old[kind] != new[kind]]:
        return f"XLA's optimised program has no new copy in a loop, library call or lost fusion ({some(moved, 3)})."
    return "XLA's optimised program has the same kernels in both versions."
