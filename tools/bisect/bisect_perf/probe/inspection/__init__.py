"""Running a workload untimed, to see where its cost lies.

One process watches it: phases, sampled stacks and JAX's programs. Another counts its calls, since counting
distorts time. A third records what ran and what it returned, to tell whether a patch leaves work out.
"""

from __future__ import annotations

import functools
import importlib
from time import perf_counter
from typing import Any, Callable

from ..events import Events, refused_bytes
from ..turns import Turns
from . import outputs
from .counter import CallCounter
from .jaxprs import ProgramReader
from .recorder import OutOfTime, Recorder
from .tracer import Tracer
from .watcher import Watcher

_STEADY_SECONDS = 0.3
"""Later calls go on for this long, which gives the stack sampler about 150 looks at them."""
_MOST_TURNS = 20_000
"""Each turn is kept in memory, so a very quick call stops here."""
_MOST_COMPILED = 20
"""The optimised HLO is read of this many programs, those that ran longest."""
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
    reader = ProgramReader(recorder.frames)
    costly = sorted(recorder.jax.programs, key=lambda program: -program.seconds)[:_MOST_COMPILED]
    programs = [reader.describe(program, program in costly) for program in recorder.jax.programs]
    events.send(event="observation", **seen, programs=programs, frames=recorder.frames.table)
    # Last, so that running out of time here loses nothing else.
    if request["execution"] and recorder.jax.programs:
        main = max(recorder.jax.programs, key=lambda program: program.seconds)
        for operation in reader.heaviest(main):
            events.send(event="operation", program=main.number, **operation)
