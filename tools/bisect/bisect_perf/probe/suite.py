"""Running asv benchmarks through asv_runner, by their full names: `module.Class.track_x(2)`."""

from __future__ import annotations

import functools
import hashlib
import itertools
import math
import os
import pickle
import statistics
import subprocess
import sys
import textwrap
import time
from typing import Any, Iterator

from .events import Events
from .gauges import Repeat, peak_memory
from .stmt import as_function


def full_names(benchmark: Any) -> list[str]:
    if not benchmark.params:
        return [benchmark.name]
    return [f"{benchmark.name}({', '.join(values)})" for values in itertools.product(*benchmark.params)]


def load(root: str, name: str) -> Any:
    """The benchmark, with its parameters chosen and its `setup_cache` loaded."""
    from asv_runner.discovery import get_benchmark_from_name

    benchmark = get_benchmark_from_name(root, name.partition("(")[0])
    if name not in full_names(benchmark):
        raise NotImplementedError("this revision lacks these parameters")
    if benchmark.params:
        benchmark.set_param_idx(full_names(benchmark).index(name))
    if benchmark.setup_cache_key is not None:
        # As under asv: once for each revision, in a process and a folder of its own.
        folder = hashlib.sha256(benchmark.setup_cache_key.encode()).hexdigest()[:12]
        os.makedirs(folder, exist_ok=True)
        os.chdir(folder)
        if not os.path.exists("complete"):
            code = "import sys; from asv_runner.setup_cache import _setup_cache; _setup_cache(sys.argv[1:])"
            done = subprocess.run([sys.executable, "-c", code, root, benchmark.name, "{}"], stderr=subprocess.PIPE)
            if done.returncode:
                raise RuntimeError("setup_cache failed:\n" + done.stderr.decode(errors="replace"))
            open("complete", "w").close()
        with open("cache.pickle", "rb") as file:
            benchmark.set_cache(pickle.load(file))
    return benchmark


def _measure(benchmark: Any, name: str, events: Events) -> float:
    if benchmark.do_setup():
        raise NotImplementedError("its setup skips it")
    try:
        events.start(name, benchmark.unit)
        result = benchmark.do_run()
    finally:
        benchmark.do_teardown()
    if benchmark.type == "peakmemory":
        return peak_memory()
    value = statistics.median(result["samples"]) if isinstance(result, dict) else result
    if value is None or not math.isfinite(value):
        raise NotImplementedError("it returns no value")
    return float(value)


def workload_of(name: str) -> tuple[str, str]:
    method, _, parameters = name.partition("(")
    return method.rpartition(".")[0], parameters


def measured(root: str, names: list[str], events: Events, prepared: float = 0.0) -> Iterator[str]:
    """Take each benchmark, and yield those that gave a value. `prepared` seconds have gone into the first."""
    for _, group in itertools.groupby(names, workload_of):
        # Measures of one workload build on each other, so each is charged for those before it.
        started, prepared = time.perf_counter() - prepared, 0.0
        for name in group:
            try:
                benchmark = load(root, name)
                value = _measure(benchmark, name, events)
                events.value(name, value, benchmark.unit, time.perf_counter() - started)
            except NotImplementedError as skip:
                events.send(event="skip", name=name, text=str(skip))
            except BaseException as error:
                events.failure(name, error)
            else:
                yield name


def run(request: dict[str, Any], events: Events) -> None:
    list(measured(request["entry"], request["names"], events))


def inspect(request: dict[str, Any], repeat: Repeat) -> Any:
    benchmark = load(request["entry"], request["names"][0])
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
