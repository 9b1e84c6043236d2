"""Running asv benchmarks through asv_runner, by their full names: `module.Class.track_x(2)`."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib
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
from typing import Any, Iterator, Sequence

from .events import Events, peak_memory
from .gauges import Repeat
from .running_call import UNTIMED, WALL_CLOCKS, announce_calls
from .stmt import as_function
from .turns import REPEATED, Repeated, Turns

_ADDRESS = re.compile(r" at 0x[\da-fA-F]+(?=[>;,])")


class Skipped(Exception):
    """The benchmark does not apply to this revision."""


def enter(request: dict[str, Any]) -> None:
    """Give the process what asv would. This must come before asv_runner is imported, which looks for Pympler."""
    os.environ.update(request.get("variables", {}))
    sys.path.extend(request.get("path", ()))


def parameters(benchmark: Any) -> list[list[str]]:
    """asv_runner leaves an address in a repr unless it is the parameter's own, and each process has other ones."""
    axes = []
    for axis in benchmark.params:
        texts = [text if text.startswith(("'", '"')) else _ADDRESS.sub("", text) for text in axis]
        axes.append([f"{t} ({texts[:i].count(t)})" if texts.count(t) > 1 else t for i, t in enumerate(texts)])
    return axes


def names_of(name: str, axes: Sequence[Sequence[str]]) -> list[str]:
    """A benchmark's name with each combination of its parameters, in asv's order."""
    return [f"{name}({', '.join(values)})" for values in itertools.product(*axes)] if axes else [name]


def full_names(benchmark: Any) -> list[str]:
    return names_of(benchmark.name, parameters(benchmark))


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
    from asv_runner._aux import update_sys_path
    from asv_runner.discovery import get_benchmark_from_name

    if os.path.exists(stem := os.path.join(request["entry"], *name.split("."))) or os.path.exists(stem + ".py"):
        # This stands for a module that could not be imported at some revision.
        update_sys_path(request["entry"])
        importlib.import_module(f"{os.path.basename(request['entry'])}.{name}")
        raise Skipped("it can be imported here")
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
    value = statistics.fmean(result["samples"]) if isinstance(result, dict) else result
    if isinstance(value, str) or not hasattr(value, "__float__") or math.isinf(value):
        raise ValueError(f"the benchmark returns {value!r:.40}, and not a finite number")
    if math.isnan(value):
        raise Skipped("it returns NaN")
    return float(value)


def _can_be_sliced(benchmark: Any) -> bool:
    """A benchmark that limits its repeats to one or two may be unable to run more often."""
    if not hasattr(benchmark, "benchmark_timing") or benchmark.name.rpartition(".")[2].lower().startswith("timeraw"):
        return False
    most = benchmark.repeat[1] if isinstance(benchmark.repeat, (tuple, list)) else benchmark.repeat
    return most not in (1, 2)


def _time_in_slices(benchmark: Any, name: str, turns: Turns) -> None:
    """asv_runner still warms the benchmark up and chooses its number of calls, and each batch is one of its samples."""
    plain = benchmark.benchmark_timing

    def benchmark_timing(timer: Any, min_repeat: int, max_repeat: int, **options: Any) -> Any:
        _, number = plain(timer, 0, 0, **options)
        repeated = Repeated(lambda: timer.timeit(number) / number, number, benchmark.timer in WALL_CLOCKS)
        return [turns.serve({name: repeated}).get(name, math.nan) * number], number

    benchmark.benchmark_timing = benchmark_timing


def _measure(benchmark: Any, name: str, events: Events, turns: Turns, can_share: bool) -> tuple[float, dict[str, Any]]:
    """The value, and the facts that go with it."""
    from asv_runner.benchmarks.mark import SkipNotImplemented

    if benchmark.do_setup():
        raise Skipped("its setup skips it")
    try:
        sliceable = _can_be_sliced(benchmark)
        if hasattr(benchmark, "benchmark_timing"):
            if sliceable and name in turns.sliced:
                _time_in_slices(benchmark, name, turns)
            announce_calls(benchmark, name, events)
        with turns.turn(name, can_share) as facts:
            if not hasattr(benchmark, "benchmark_timing"):
                events.start(name, benchmark.unit)
            result = benchmark.do_run()
        value = peak_memory() if benchmark.type == "peakmemory" else _number(result)
        return value, {"work": REPEATED} if sliceable else facts
    except SkipNotImplemented as skip:  # Any other NotImplementedError skips only in a setup.
        raise Skipped(str(skip)) from None
    finally:
        events.start(name, UNTIMED)
        benchmark.do_teardown()


@contextlib.contextmanager
def reporting(name: str, events: Events) -> Iterator[None]:
    """A skip or a failure inside this is the benchmark's, and the process goes on."""
    try:
        events.start(name, UNTIMED)
        yield
    except Skipped as skip:
        events.send(event="skip", name=name, text=str(skip))
    except BaseException as error:
        events.failure(name, error)


def take(
    request: dict[str, Any], name: str, events: Events, turns: Turns, can_share: bool = False, **known: str
) -> None:
    """Measure a benchmark and send its value. `known` are facts about it that only the caller has."""
    benchmark = load(request, name)
    if name not in full_names(benchmark):
        events.send(event="found by position", name=name)
    if request["action"] == "suite":
        turns.limit(benchmark.timeout)
    value, facts = _measure(benchmark, name, events, turns, can_share)
    events.value(name, value, benchmark.unit, turns.seconds(), **{**facts, **known})


def run(request: dict[str, Any], events: Events) -> None:
    enter(request)
    turns = Turns(request, events)
    for name in request["names"]:
        with reporting(name, events):
            take(request, name, events, turns)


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
