"""Performing each kind of workload inside a recorder's windows."""

from __future__ import annotations

import ast
import functools
import os
import sys
import textwrap
from time import perf_counter
from typing import Any, Callable

from ..script import execute
from ..suite import load
from .windows import Recorder

_STEADY_SECONDS = 0.3
_MOST_TURNS = 20_000


def _repeat(request: dict[str, Any], recorder: Recorder, call: Callable[[], Any], between: Any = None) -> Any:
    """The result of the first call, which later ones follow if the steady state is asked for."""
    with recorder.window("first"):
        result = call()
    started = perf_counter()
    for _ in range(_MOST_TURNS if request["steady"] else 0):
        if between:
            between()
        with recorder.window("steady"):
            call()
        if perf_counter() - started > _STEADY_SECONDS:
            break
    return result


def _statement(stmt: str, setup: str) -> Callable[[], Any]:
    """Run the setup. The statement then returns the value of its last expression."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    sys.path.append(os.getcwd())
    exec(compile(setup, "<setup>", "exec"), namespace)
    tree = ast.parse(stmt)
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        tree.body[-1] = ast.copy_location(ast.Assign([ast.Name("_bisect_perf_value", ast.Store())], last.value), last)
    code = compile(ast.fix_missing_locations(tree), "<stmt>", "exec")

    def call() -> Any:
        exec(code, namespace)
        return namespace.pop("_bisect_perf_value", None)

    return call


def _built_in(suite: Any, measure: str, size: Any) -> Callable[[], Any] | None:
    """The call that a built-in benchmark is about, without its harness."""
    if measure == "track_import":
        return functools.partial(__import__, size)
    if not hasattr(suite, "built"):
        return None
    if measure == "track_init":
        call: Callable[[], Any] = suite.built(size).init
    else:
        named = (phase for phase in suite.phases if measure.startswith(f"track_{phase}_"))
        function, args = suite.call(next(named, suite.main_phase), size)
        call = functools.partial(function, *args)
    if jax := sys.modules.get("jax"):
        jax.clear_caches()
    return call


def _benchmark(request: dict[str, Any], recorder: Recorder) -> Any:
    benchmark = load(request["entry"], request["name"])
    benchmark.do_setup()
    measure, parameters = benchmark.name.rpartition(".")[2], benchmark._build_params()
    try:
        if request["kind"] == "builtin" and (call := _built_in(benchmark.func.__self__, measure, *parameters)):
            return _repeat(request, recorder, call)
        call = functools.partial(benchmark.func, *parameters)
        if measure.lower().startswith("timeraw"):
            code = call()
            stmt, setup = map(textwrap.dedent, (code, "") if isinstance(code, str) else code)
            return _repeat({"steady": False}, recorder, _statement(stmt, setup))
        if benchmark.type == "track":  # What it returns is a measurement, and no output.
            _repeat({"steady": False}, recorder, call)
            return None
        return _repeat(request, recorder, call, benchmark.redo_setup)
    finally:
        benchmark.do_teardown()


def perform(request: dict[str, Any], recorder: Recorder) -> Any:
    """Run the workload, and return its result if it has one."""
    if request["kind"] == "script":
        with recorder.window("first"):
            execute(request)
        return None
    if request["kind"] == "stmt":
        return _repeat(request, recorder, _statement(request["entry"], request["setup"]))
    return _benchmark(request, recorder)
