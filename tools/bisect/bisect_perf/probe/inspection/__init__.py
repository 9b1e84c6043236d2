"""Running a workload untimed, to see where its cost lies.

One process watches it: phases, sampled stacks and JAX's programs. Another counts its calls, since counting
distorts time.
"""

from __future__ import annotations

from typing import Any

from ..events import Events
from . import outputs
from .counter import Counter
from .jaxprs import Reader
from .subjects import perform
from .watcher import Watcher
from .windows import Cut


def run(request: dict[str, Any], events: Events) -> None:
    recorder = Counter(request) if request["counting"] else Watcher(request)
    result, cut = None, False
    try:
        with recorder.recording():
            result = perform(request, recorder)
    except Cut:
        cut = True
    except BaseException as error:
        events.failure(None, error)
        return
    seen = {**recorder.summary(), "cut": cut, "outputs": outputs.describe(result)}
    if isinstance(recorder, Counter):
        events.send(event="observation", **seen)
        return
    reader = Reader(recorder.frames)
    programs = [reader.describe(program) for program in recorder.jax.programs]
    events.send(event="observation", **seen, programs=programs, frames=recorder.frames.table)
    # Last, so that running out of time here loses nothing else.
    if request["execution"] and recorder.jax.programs:
        main = max(recorder.jax.programs, key=lambda program: program.seconds)
        for operation in reader.heaviest(main):
            events.send(event="operation", program=main.number, **operation)
