"""Which operations of a compiled program took longer, and which of its buffers are new."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from bisect_perf.explain.contrast import Contrast
from bisect_perf.measure.inspection.observation import Lowering, Origin, TimedOperation, WindowCosts
from bisect_perf.measure.inspection.sources import Sources, Stack
from bisect_perf.report.explanation import Buffer, Loop, Operation, Place

_SMALLEST_SHARE = 0.1  # An operation with less of what its program lost is not named.
_SHARE_OF_A_LOOP = 0.25  # With less of what a loop lost, an operation does not stand out from the others in it.
_SMALLEST_RATIO = 1.25  # With one run a side, an operation's time can differ by less than this through noise.
_OVERHEAD = 1e-6  # Starting an operation may cost the runtime this long. One that lost less did no more work.
_WORTH_A_REPRODUCER = 50e-6  # Called alone, an operation that takes less would only time its dispatch.
_MOST_NAMED = 5


class Match(NamedTuple):
    """Some of the slow side's operations, and the seconds of their counterparts on the fast side."""

    slow: Sequence[TimedOperation]
    fast: Sequence[TimedOperation]
    before: float

    @property
    def after(self) -> float:
        return _seconds(self.slow)

    @property
    def lost(self) -> float:
        return self.after - self.before

    @property
    def is_overhead(self) -> bool:
        return self.lost < _OVERHEAD * sum(each.runs for each in self.slow)


class Programs(NamedTuple):
    """The program that lost most time, on both sides, and the seconds of one run of it."""

    fast: Lowering | None
    slow: Lowering
    before: float
    after: float


def _seconds(operations: Iterable[TimedOperation]) -> float:
    return sum(each.seconds for each in operations)


def _counterpart(program: Lowering, fast: WindowCosts, slow: WindowCosts) -> Lowering | None:
    """The same program or, failing that, the one that was called in its place."""
    namesakes = [[each for each in side.runs if each.name == program.name] for side in (fast, slow)]
    in_its_place = namesakes[0][namesakes[1].index(program) :][:1] if len(namesakes[0]) == len(namesakes[1]) else []
    longest = sorted(namesakes[0] or fast.runs, key=lambda each: -fast.runs[each].seconds)
    same = [each for each in longest if each.outline == program.outline]
    return next(iter([*same, *in_its_place, *longest]), None)


def slowest(contrast: Contrast) -> Programs | None:
    fast, slow = contrast.windows
    found = []
    for program, runs in slow.runs.items():
        if program.profile:
            other = _counterpart(program, fast, slow)
            found.append(Programs(other, program, fast.runs[other].fastest if other else 0.0, runs.fastest))
    most = max(found, key=lambda each: (each.after - each.before) * slow.runs[each.slow].calls, default=None)
    return most if most and most.after > most.before else None


def _line(origin: Origin, sources: Sources) -> Hashable:
    """What is the same on both sides, though an edit may have moved the line."""
    stack = sources.outside_jax(origin.stack)
    return origin.transposed, stack and (sources.key(stack[0]), sources.code(stack[0]))


def _by_operation(each: TimedOperation, sources: Sources) -> Hashable:
    return _line(each.origin, sources), each.origin.kind, each.origin.signature, each.opcode == "copy"


def _by_loop(each: TimedOperation, sources: Sources) -> Hashable:
    return _line(each.loop, sources) if each.loop else _by_operation(each, sources)


def _matches(contrast: Contrast, whole: Match, key: Callable[[TimedOperation, Sources], Hashable]) -> list[Match]:
    """The parts of a whole, with that which lost most first.

    Two versions of XLA fuse differently, and a profiler may tell little. So the slow side's parts that have no
    counterpart share whatever time the fast side spent on no other part.
    """
    old, new = (defaultdict[Hashable, list[TimedOperation]](list) for _ in range(2))
    for groups, operations, side in ((old, whole.fast, contrast.fast), (new, whole.slow, contrast.slow)):
        for each in operations:
            groups[key(each, side.sources)].append(each)
    matched = [Match(new[name], old[name], _seconds(old[name])) for name in new if name in old]
    rest = max(0.0, whole.before - sum(each.before for each in matched))
    scale = rest / max(whole.after - sum(each.after for each in matched), 1e-12)
    unmatched = [Match(new[name], (), scale * _seconds(new[name])) for name in new if name not in old]
    return sorted([*matched, *unmatched], key=lambda each: -each.lost)


def _standing_out(parts: Iterable[Match], least: float) -> list[Match]:
    return [each for each in parts if each.lost >= least and each.after > _SMALLEST_RATIO * each.before]


def _place(contrast: Contrast, stack: Stack) -> Place | None:
    stack = contrast.slow.sources.outside_jax(stack)
    return contrast.difference.place(stack[0]) if stack else None


class Guilty(NamedTuple):
    operation: Operation
    parts: list[tuple[str, int]]
    """What a reproducer might be cut down to, the smallest first: the word for each, and its number."""


def _named(contrast: Contrast, match: Match, lost: float, *, is_loop: bool, alike: bool) -> Iterator[Guilty]:
    main = max(match.slow, key=lambda each: each.seconds)
    origin = main.loop if is_loop and main.loop else main.origin
    loop: Loop | None = None
    if main.loop and (at := _place(contrast, main.loop.stack)):
        loop = {**at, "turns": main.loop.turns or None}
    if place := _place(contrast, origin.stack):
        opcode = "while" if is_loop else main.opcode
        operation: Operation = {
            "name": opcode
            if opcode in (origin.kind, "copy")
            else f"{opcode} ({origin.kind})"
            if opcode
            else origin.kind,
            **place,
            "before": None if contrast.one_sided else match.after if contrast.backwards else match.before,
            "after": match.before if contrast.backwards else match.after,
            "share": min(1.0, match.lost / lost),
            "signature": main.array if opcode == "copy" else origin.signature,
            "transposed": origin.transposed,
            "dilation": list(origin.dilation),
            "loop": loop,
            "is_loop": is_loop,
            "alike": alike,
            "one_kernel": main.one_kernel,
        }
        is_own_time = not (is_loop or main.one_kernel)
        can_stand_alone = is_own_time and opcode != "copy" and main.seconds >= _WORTH_A_REPRODUCER * main.runs
        parts = [("operation", origin.number)] * can_stand_alone + ([("loop", main.loop.number)] if main.loop else [])
        yield Guilty(operation, parts)


def guilty(contrast: Contrast, programs: Programs, *, other_jax: bool) -> list[Guilty]:
    """The operations that lost much of the time. Where none stands out within a loop, the loop is named."""
    fast, slow = (each.profile if each else None for each in (programs.fast, programs.slow))
    assert slow
    whole, lost = (
        Match(slow.operations, fast.operations if fast else (), programs.before),
        programs.after - programs.before,
    )
    if not slow.by_profiler:  # Its few operations are not all that the time went to.
        whole = whole._replace(before=whole.before * min(1.0, whole.after / programs.after))
    found: list[Guilty] = []
    for part in _standing_out(_matches(contrast, whole, _by_loop), _SMALLEST_SHARE * lost):
        if not part.slow[0].loop or part.slow[0].one_kernel:
            found += _named(contrast, part, lost, is_loop=False, alike=False)
            continue
        # A loop that was timed only as a whole has no parts to match.
        opened = part._replace(fast=[each for each in part.fast if each.opcode != "while" and not each.one_kernel])
        inner = _standing_out(_matches(contrast, opened, _by_operation), _SHARE_OF_A_LOOP * part.lost)
        inner = [each for each in inner if not each.is_overhead and each.slow[0].origin != each.slow[0].loop]
        for each in inner:
            found += _named(contrast, each, lost, is_loop=False, alike=False)
        if not inner:
            found += _named(contrast, part, lost, is_loop=True, alike=other_jax and part.is_overhead)
    return sorted(found, key=lambda each: -each.operation["share"])[:_MOST_NAMED]


def grew_alike(programs: Programs) -> bool:
    """Whether a program lost no more than its runtime may spend on starting its operations."""
    slow = programs.slow.profile
    return bool(slow and slow.by_profiler and Match(slow.operations, (), programs.before).is_overhead)


def new_buffers(contrast: Contrast) -> list[Buffer]:
    """The largest arrays that the slow side's programs make, and the fast side's do not."""
    old, new = ({each.array: each for p in window.programs for each in p.buffers} for window in contrast.windows)
    largest = sorted((each for each in new.values() if each.array not in old), key=lambda each: -each.size)
    return [
        {"name": each.opcode, **place, "signature": each.array, "bytes": each.size}
        for each in largest[:_MOST_NAMED]
        if (place := _place(contrast, each.stack))
    ]
