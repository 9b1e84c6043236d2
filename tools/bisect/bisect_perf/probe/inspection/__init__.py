"""Running a workload untimed, to see where its cost lies.

One process watches it: phases, sampled stacks and JAX's programs. Another counts its calls, since counting
distorts time. A third records what ran and what it returned, to tell whether a patch leaves work out.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
from time import perf_counter
from typing import Any, Callable, Iterator

from ..events import Events, refused_bytes
from ..turns import Turns
from . import hlo, operations, outputs, stablehlo
from .counter import CallCounter
from .hooks import CapturedProgram
from .jaxprs import ProgramReader, TracedOperation
from .recorder import OutOfTime, Recorder
from .tracer import Tracer
from .watcher import Watcher

_STEADY_SECONDS = 0.3
"""Later calls go on for this long, which gives the stack sampler about 150 looks at them."""
_MOST_TURNS = 20_000
"""Each turn is kept in memory, so a very quick call stops here."""
_MOST_COMPILED = 20
"""The optimised HLO is read of this many programs, those that ran longest."""
_SMALLEST_SHARE = 0.15  # A program with less of the time that programs ran is not profiled.
_MOST_PARTS = 3  # So many of a program's costliest operations and loops are written out for a reproducer.
_RECORDERS: dict[str, type[Recorder]] = {"costs": Watcher, "calls": CallCounter, "outputs": Tracer}


def _repeat(recorder: Recorder, turns: Turns, steady: bool, call: Callable[[], Any], between: Any = None) -> Any:
    """Return the result of a first call. If the steady state is asked for, more calls follow it."""
    with recorder.window("first"):
        result = call()
    turns.wait_for_turn("steady")
    started = perf_counter()
    for _ in range(_MOST_TURNS if steady else 0):
        if between:
            between()
        with recorder.window("steady"):
            call()
        if perf_counter() - started > _STEADY_SECONDS:
            break
    return result


def _described(operation: TracedOperation) -> dict[str, Any]:
    dilation = [int(step) for step in operation.equation.params.get("lhs_dilation") or ()]
    return {
        "number": operation.marks[-1],
        "kind": operation.kind,
        "signature": "" if operation.is_loop else operation.signature,
        "stack": operation.stack,
        "transposed": operation.transposed,
        "dilation": dilation if max(dilation, default=1) > 1 else [],
        "turns": operation.equation.params.get("length", 0) if operation.is_loop else 0,
    }


def _profile(program: CapturedProgram, times: list[operations.Timed], by_profiler: bool) -> dict[str, Any]:
    rows = [
        {
            **each._asdict(),
            "origin": _described(each.origin),
            "loop": _described(each.origin.outermost) if each.origin.outermost.is_loop else None,
        }
        for each in times
        if each.origin
    ]
    return {"operations": rows, "by_profiler": by_profiler, "hlo": hlo.without_sources(program.hlo)}


def _parts(program: CapturedProgram, times: list[operations.Timed]) -> Iterator[dict[str, Any]]:
    """The whole program as StableHLO, and its costliest operations and loops, each with its number."""
    origins = [each.origin for each in times if each.origin]
    costly = [*dict.fromkeys(origins)][:_MOST_PARTS] + [*dict.fromkeys(each.outermost for each in origins)][
        :_MOST_PARTS
    ]
    with contextlib.suppress(Exception):
        closed = program.jaxpr
        types = [variable.aval for variable in (*closed.jaxpr.constvars, *closed.jaxpr.invars)]
        values = [*closed.consts, *program.live_arguments(used=True)] if program.last_call else ()
        yield {"number": None, **stablehlo.standalone(program.with_constants, types, values)}
    for operation in dict.fromkeys(costly):
        with contextlib.suppress(Exception):
            yield {"number": operation.marks[-1], **stablehlo.standalone(operation.function, operation.operands)}


def _look_inside(request: dict[str, Any], watcher: Watcher, reader: ProgramReader, events: Events) -> None:
    """Time the operations of the programs that ran longest. The largest may be the one that compiles slowly."""
    programs = list(watcher.jax.programs)  # Looking inside lowers more of them.
    least = _SMALLEST_SHARE * sum(program.seconds for program in programs)
    profiled = [program for program in watcher.jax.kept if program.seconds >= least]
    for program in profiled:
        times, by_profiler = operations.times_of(program, reader.operations[program.number])
        events.send(event="profile", program=program.number, **_profile(program, times, by_profiler))
        for part in _parts(program, times) if request.get("parts") else ():
            events.send(event="part", program=program.number, **part)
    largest = max(programs, key=lambda program: len(reader.operations[program.number]), default=None)
    if request.get("parts") and largest and largest not in profiled:
        for part in _parts(largest, []):
            events.send(event="part", program=largest.number, **part)


def run(request: dict[str, Any], events: Events) -> None:
    workload = importlib.import_module(".." + request["action"], __package__)
    recorder = _RECORDERS[request["watch"]](request)
    result, stopped_early = None, False
    try:
        with recorder.recording():
            result = workload.inspect(
                request, functools.partial(_repeat, recorder, Turns(request, events), request["steady"])
            )
    except OutOfTime:
        stopped_early = True
    except BaseException as error:
        if not (isinstance(recorder, Watcher) and request["memory"] and (wanted := refused_bytes(error))):
            return events.failure(None, error)
        recorder.charge_refusal(error, wanted)
    seen = {**recorder.summary(), "stopped_early": stopped_early, "outputs": outputs.describe(result)}
    if not isinstance(recorder, Watcher):
        events.send(event="observation", **seen)
        return
    reader = ProgramReader(recorder.frames, recorder.jax.marks, request["memory"])
    costly = sorted(recorder.jax.programs, key=lambda program: -program.seconds)[:_MOST_COMPILED]
    programs = [reader.describe(program, program in costly) for program in recorder.jax.programs]
    events.send(event="observation", **seen, programs=programs, frames=recorder.frames.table)
    _look_inside(request, recorder, reader, events)  # Last, so that running out of time here loses nothing else.
