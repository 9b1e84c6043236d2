"""The time of each operation of a compiled program, from one more run of it under `jax.profiler`."""

from __future__ import annotations

import collections
import contextlib
import glob
import gzip
import json
import tempfile
import threading
from time import perf_counter
from typing import Any, Callable, Iterator, NamedTuple, Sequence

from . import hlo
from .hooks import CapturedProgram
from .jaxprs import TracedOperation, marked, origin_of

_MOST_EVENTS = 200_000  # The profiler takes some 12 µs to hand over each.
_SHORT_TRACE = 0.02  # Where a loop may have too many, the profiler is stopped after these seconds.
_IDLE = 20e-6  # A pause of this length is no overhead of the runtime's, but work that it handed to other threads.
_THREADED = ("dot", "convolution", "call", "fusion", "custom-call", "sort", "fft")
_MOST_OVERHEAD = 0.3e-6  # What the runtime can spend between two operations, where the profiler does not look.
_MOST_ALONE = 3  # Each operation that is timed alone costs a compilation of its own.
_WORTH_TIMING = 1e4  # An operation with less work than this takes about as long as calling it does.
_MOST_NAMED = 200  # Tracing a step back to its line takes time, and the rest are too quick to matter.


class Timed(NamedTuple):
    """The time of an operation in one run of its program. `opcode` is HLO's name for it."""

    origin: TracedOperation | None
    opcode: str
    array: str
    seconds: float
    runs: float
    one_kernel: bool = False


def _events(run: Callable[[], Any], limit: float | None) -> tuple[list[dict[str, Any]], bool]:
    """The profiler's events, and whether it was stopped after `limit` seconds, before the run's end."""
    import jax

    options = {}
    if hasattr(jax.profiler, "ProfileOptions"):  # Some versions tell of operations only at the highest level.
        options["profiler_options"] = level = jax.profiler.ProfileOptions()
        level.host_tracer_level = 3
    with tempfile.TemporaryDirectory() as folder:
        running = threading.Thread(target=lambda: jax.block_until_ready(run()))
        with jax.profiler.trace(folder, **options):
            running.start()
            running.join(limit)
            is_cut_short = running.is_alive()
        running.join()
        with gzip.open(glob.glob(f"{folder}/**/*.trace.json.gz", recursive=True)[0]) as file:
            return [event for event in json.load(file)["traceEvents"] if event.get("ph") == "X"], is_cut_short


def step_times(events: Sequence[dict[str, Any]], steps: Sequence[hlo.Step]) -> dict[hlo.Step, list[float]]:
    """The seconds and the runs of each step that the profiler saw, and saw nothing inside of."""
    by_name = {step.instruction.name: step for step in steps}
    named = [(event, by_name.get(event.get("args", {}).get("hlo_op"))) for event in events]
    around = {each.name for step in {step for _, step in named if step} for each in step.around}
    spans = [
        (event["ts"] / 1e6, (event["ts"] + event["dur"]) / 1e6, step)
        for event, step in named
        if step and step.instruction.name not in around
    ]
    runs: dict[hlo.Step, list[float]] = collections.defaultdict(list)
    busy_until, threaded = 0.0, None
    for start, end, step in sorted(spans, key=lambda span: span[0]):
        if threaded and start - busy_until > _IDLE:
            runs[threaded][-1] += start - busy_until
        runs[step].append(end - start)
        busy_until = max(busy_until, end)
        if step.instruction.opcode in _THREADED and end - start > _IDLE / 4:
            threaded = step
    if threaded:
        ends = (event["ts"] + event["dur"] for event in events if event["name"].startswith("ThunkExecutor::"))
        runs[threaded][-1] += max(0.0, max(ends, default=0.0) / 1e6 - busy_until)
    # The median withstands the moments in which the profiler or the system took the core.
    return {step: [len(each) * sorted(each)[len(each) // 2], len(each)] for step, each in runs.items()}


def fitted(times: dict[hlo.Step, list[float]], whole: float) -> dict[hlo.Step, list[float]]:
    """The times as they are with no profiler, when the run takes `whole` seconds.

    The profiler adds about as much to each event, and misses about as much between any two.
    """
    spent, runs = (sum(column) for column in zip(*times.values()))
    each = max(min((whole - spent) / runs, _MOST_OVERHEAD), -0.95 * min(s / n for s, n in times.values()))
    scale = min(1.0, whole / max(spent + each * runs, 1e-12))
    return {step: [scale * (seconds + each * n), n] for step, (seconds, n) in times.items()}


def _largest_inside(module: hlo.Module, kernel: hlo.Step, operations: Sequence[TracedOperation]) -> hlo.Step | None:
    """If a step is a whole loop, which XLA calls as one kernel, the operation in it that makes the largest array."""
    if kernel.loops or (kernel.instruction.opcode, module.heart(kernel.instruction).opcode) != ("call", "while"):
        return None
    inside = [step for step in module.steps if kernel.instruction in step.around and step.instruction.opcode != "copy"]
    for step in sorted(inside, key=lambda each: -each.instruction.array[2]):
        if (origin := origin_of(module, step, operations)) and origin.outermost.is_loop and not origin.is_loop:
            return step
    return None


def _from_profiler(program: CapturedProgram, operations: Sequence[TracedOperation]) -> list[Timed]:
    run, module, whole = program.run_again, hlo.Module(program.hlo), program.fastest
    may_be_too_many = sum(step.runs for step in module.steps) > _MOST_EVENTS
    events, is_cut_short = _events(run, _SHORT_TRACE if may_be_too_many else None)
    if is_cut_short and len(events) * max(whole / _SHORT_TRACE, 10) < _MOST_EVENTS:  # They come slowly enough.
        events, is_cut_short = _events(run, 2 * whole + 10 * _SHORT_TRACE)
    times = step_times(events, module.steps)
    if is_cut_short:
        # The start of a loop stands for all of it, but tells nothing of another loop.
        seen = {step: each for step, each in times.items() if step.loops}
        if not seen or len({step.loops[0] for step in module.steps if step.loops}) > 1:
            return []
        rest = whole - sum(seconds for step, (seconds, _) in times.items() if not step.loops)
        guess = max(1.0, rest / sum(seconds for seconds, _ in seen.values()))
        for step, (seconds, runs) in seen.items():
            more = step.runs / runs if step.runs < float("inf") else guess
            times[step] = [seconds * more, runs * more]
    found = []
    ranked = sorted(fitted(times, whole).items(), key=lambda item: -item[1][0]) if times else []
    for rank, (timed, (seconds, runs)) in enumerate(ranked):
        step = _largest_inside(module, timed, operations) or timed
        if rank < _MOST_NAMED:
            origin = origin_of(module, step, operations)
        else:
            origin = marked([mark for loop in step.loops for mark in loop.marks], operations)
        opcode, array = module.heart(step.instruction).opcode, step.instruction.array[0]
        found.append(Timed(origin, opcode, array, seconds, runs, one_kernel=step is not timed))
    return found


def _seconds_alone(operation: TracedOperation) -> float:
    import jax

    operands = [jax.numpy.ones(each.shape, each.dtype) for each in operation.operands]
    alone = jax.jit(operation.function).lower(*operands).compile()
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.3:
        started = perf_counter()
        jax.block_until_ready(alone(*operands))
        times.append(perf_counter() - started)
    return min(times)


def _timed_alone(operations: Sequence[TracedOperation], whole: float) -> Iterator[Timed]:
    """The operations and scans that look costliest. A `while` is left out: on made-up values it may never end."""
    work: dict[TracedOperation, float] = collections.defaultdict(float)
    for each in operations:
        work[each.outermost] += float("-inf") if each.kind == "while" else each.work
    for operation in sorted(work, key=lambda each: -work[each])[:_MOST_ALONE]:
        if work[operation] >= _WORTH_TIMING:
            with contextlib.suppress(Exception):
                yield Timed(
                    operation, "while" if operation.is_loop else "", "", min(whole, _seconds_alone(operation)), 1
                )


def times_of(program: CapturedProgram, operations: Sequence[TracedOperation]) -> tuple[list[Timed], bool]:
    """The operations' times, and whether they are the profiler's. Before jaxlib 0.4.32 it tells of none on a CPU."""
    with contextlib.suppress(Exception):
        if found := _from_profiler(program, operations):
            return found, True
    return list(_timed_alone(operations, program.fastest)), False
