"""Running asv benchmarks through asv_runner, by their full names: `module.Class.track_x(2)`."""

from __future__ import annotations

import faulthandler
import functools
import hashlib
import itertools
import math
import os
import pickle
import re
import shutil
import statistics
import subprocess
import sys
import textwrap
import time
from typing import Any, Iterator, Sequence

from .events import Events
from .gauges import Repeat, peak_memory
from .running_call import UNTIMED, announce_calls
from .stmt import as_function

_ADDRESS = re.compile(r" at 0x[\da-fA-F]+(?=[>;,])")


class Skipped(Exception):
    """The benchmark does not apply to this revision."""


def enter(request: dict[str, Any]) -> None:
    """Give the process what asv would. This must come before asv_runner is imported, which looks for Pympler."""
    os.environ.update(request.get("variables", {}))
    sys.path.extend(request.get("path", ()))


def full_names(benchmark: Any) -> list[str]:
    """asv_runner leaves an address in a repr unless it is the parameter's own, and each process has other ones."""
    if not benchmark.params:
        return [benchmark.name]
    axes = []
    for axis in benchmark.params:
        texts = [text if text.startswith(("'", '"')) else _ADDRESS.sub("", text) for text in axis]
        axes.append([f"{t} ({texts[:i].count(t)})" if texts.count(t) > 1 else t for i, t in enumerate(texts)])
    return [f"{benchmark.name}({', '.join(values)})" for values in itertools.product(*axes)]


def as_listed(own: Sequence[str], listed: Sequence[str]) -> list[str]:
    """One benchmark's names at this revision, spelled as at the revision that was listed first.

    asv goes by position, and so does this where a parameter's repr differs. But a parameter that has only moved keeps
    its name, and positions mean nothing if the number of parameters differs.
    """
    if len(own) != len(listed):
        return list(own)
    return [mine if mine in listed or other in own else other for mine, other in zip(own, listed)]


def _cached(request: dict[str, Any], benchmark: Any) -> Any:
    """What `setup_cache` returns. It runs once for a point, in a process of its own, and its files are copied here."""
    key = benchmark.setup_cache_key.replace(request["entry"], "")
    folder = os.path.join(request["lasting"], hashlib.sha256(key.encode()).hexdigest()[:12])
    work, temporary, complete = (os.path.join(folder, name) for name in ("work", "temporary", "complete"))
    if not os.path.exists(complete):
        shutil.rmtree(folder, ignore_errors=True)
        os.makedirs(work)
        os.mkdir(temporary)  # It may return the path of a temporary file, which must outlast this process.
        code = (
            f"import os, sys; sys.path[:] = {sys.path!r}; os.environ['TMPDIR'] = {temporary!r}\n"
            "from asv_runner.setup_cache import _setup_cache; _setup_cache(sys.argv[1:])"
        )
        limit = benchmark.setup_cache_timeout or benchmark.timeout
        command = [sys.executable, "-c", code, request["entry"], benchmark.name, "{}"]
        try:
            done = subprocess.run(command, cwd=work, stderr=subprocess.PIPE, timeout=limit)
        except subprocess.TimeoutExpired:
            raise RuntimeError(f"setup_cache timed out after {limit:g} s") from None
        if done.returncode:
            raise RuntimeError("setup_cache failed:\n" + done.stderr.decode(errors="replace"))
        open(complete, "w").close()
    shutil.copytree(work, os.curdir, symlinks=True, dirs_exist_ok=True)
    with open("cache.pickle", "rb") as file:
        return pickle.load(file)


def load(request: dict[str, Any], name: str) -> Any:
    """The benchmark, with its parameters chosen and its `setup_cache` loaded."""
    from asv_runner.discovery import get_benchmark_from_name

    benchmark = get_benchmark_from_name(request["entry"], name.partition("(")[0])
    names = as_listed(full_names(benchmark), request.get("listed", ()))
    if name not in names:
        raise Skipped("this revision lacks these parameters")
    if benchmark.params:
        benchmark.set_param_idx(names.index(name))
    if benchmark.setup_cache_key is not None:
        benchmark.set_cache(_cached(request, benchmark))
    return benchmark


def _number(result: Any) -> float:
    """As in asv, NaN is a skip and None is a failure."""
    value = statistics.median(result["samples"]) if isinstance(result, dict) else result
    if isinstance(value, str) or not hasattr(value, "__float__") or math.isinf(value):
        raise ValueError(f"the benchmark returns {value!r:.40}, and not a finite number")
    if math.isnan(value):
        raise Skipped("it returns NaN")
    return float(value)


def _measure(request: dict[str, Any], benchmark: Any, name: str, events: Events) -> float:
    from asv_runner.benchmarks.mark import SkipNotImplemented

    if benchmark.timeout and request["action"] == "suite":
        # faulthandler's thread ends the process even while the benchmark holds the interpreter's lock.
        events.send(event="deadline", moment=time.time() + benchmark.timeout)
        faulthandler.dump_traceback_later(benchmark.timeout, exit=True, file=2)
    if benchmark.do_setup():
        raise Skipped("its setup skips it")
    try:
        if hasattr(benchmark, "benchmark_timing"):
            announce_calls(benchmark, name, events, request["events"])
        else:
            events.start(name, benchmark.unit)
        result = benchmark.do_run()
        return peak_memory() if benchmark.type == "peakmemory" else _number(result)
    except SkipNotImplemented as skip:  # Any other NotImplementedError skips only in a setup.
        raise Skipped(str(skip)) from None
    finally:
        events.start(name, UNTIMED)
        benchmark.do_teardown()


def workload_of(name: str) -> tuple[str, str]:
    method, _, parameters = name.partition("(")
    return method.rpartition(".")[0], parameters


def measured(request: dict[str, Any], events: Events, prepared: float = 0.0) -> Iterator[str]:
    """Take each benchmark, and yield those that gave a value. `prepared` seconds have gone into the first."""
    for _, group in itertools.groupby(request["names"], workload_of):
        # Measures of one workload build on each other, so each is charged for those before it.
        started, prepared = time.perf_counter() - prepared, 0.0
        for name in group:
            try:
                events.start(name, UNTIMED)
                benchmark = load(request, name)
                if name not in full_names(benchmark):
                    events.send(event="found by position", name=name)
                value = _measure(request, benchmark, name, events)
                events.value(name, value, benchmark.unit, time.perf_counter() - started)
            except Skipped as skip:
                events.send(event="skip", name=name, text=str(skip))
            except BaseException as error:
                events.failure(name, error)
            else:
                yield name


def run(request: dict[str, Any], events: Events) -> None:
    enter(request)
    list(measured(request, events))


def inspect(request: dict[str, Any], repeat: Repeat) -> Any:
    enter(request)
    benchmark = load(request, request["names"][0])
    benchmark.do_setup()
    call = functools.partial(benchmark.func, *benchmark._build_params())
    try:
        if benchmark.name.rpartition(".")[2].lower().startswith("timeraw"):
            code = call()
            return repeat(as_function(*map(textwrap.dedent, (code, "") if isinstance(code, str) else code)))
        result = repeat(call, benchmark.redo_setup)
        return None if benchmark.type == "track" else result  # What `track_` returns is a measurement, not an output.
    finally:
        benchmark.do_teardown()
