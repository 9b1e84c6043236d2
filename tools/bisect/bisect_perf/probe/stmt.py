"""Timing `--stmt` after `--setup`: its first execution, then its steady state."""

from __future__ import annotations

import ast
import gc
import os
import sys
from typing import Any, Callable

from .events import Events, peak_memory
from .gauges import Repeat, Statement, batches, collecting, steady_time
from .turns import REPEATED, Repeated, Turns, calls_in_a_slice


def _namespace() -> dict[str, Any]:
    """It holds `gc` as that of `timeit` does, whose manual gives `gc.enable()` as a setup."""
    sys.path.append(os.getcwd())
    return {"__name__": "__main__", "gc": gc}


def prepare(request: dict[str, Any]) -> Statement:
    statement = Statement(request["entry"], _namespace(), request.get("collects", False))
    statement.set_up(request["setup"])
    return statement


def run(request: dict[str, Any], events: Events) -> None:
    turns = Turns(request, events)
    try:
        statement = prepare(request)
        with turns.turn("first", can_share=True) as facts:
            events.start("first", calls=1)
            first = statement.time(clock=turns.clock("first"))
        events.value("first", first, "seconds", turns.seconds(), **facts)
        events.value("memory", peak_memory(), "bytes", turns.seconds())
        if "steady" in turns.sliced:
            events.start("steady")
            calls = calls_in_a_slice(statement.time)
            turns.serve({"steady": Repeated(lambda: statement.time(calls) / calls, calls)})
        elif request["steady"]:
            with turns.turn("steady"):
                events.start("steady")
                steady = steady_time(*batches(statement.time))
            events.value("steady", steady, "seconds", turns.seconds(), work=REPEATED)
    except BaseException as error:
        events.failure(None, error)


def as_function(stmt: str, setup: str, *, collects: bool = False) -> Callable[[], Any]:
    """Run the setup, and give a function that runs the statement and returns its last expression."""
    namespace = _namespace()
    with collecting(collects):
        exec(compile(setup, "<setup>", "exec"), namespace)
        collects = gc.isenabled()
    tree = ast.parse(stmt)
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        tree.body[-1] = ast.copy_location(ast.Assign([ast.Name("_bisect_perf_value", ast.Store())], last.value), last)
    code = compile(ast.fix_missing_locations(tree), "<stmt>", "exec")

    def call() -> Any:
        with collecting(collects):
            exec(code, namespace)
        return namespace.pop("_bisect_perf_value", None)

    return call


def inspect(request: dict[str, Any], repeat: Repeat) -> Any:
    return repeat(as_function(request["entry"], request["setup"], collects=request.get("collects", False)))
