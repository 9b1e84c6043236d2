"""Do the product's pairs give the same ratio as many runs in turn? Plants steps in five kinds of work, and times both.

python tools/evaluate/pairing.py [--kind loop ...] [--ratio 1 1.05 1.2 2 30] [--count 12] [--record FILE]

A row has the median of the ratios, and the standard deviation of their logs. `--record` saves the pairs in which
nothing was planted, as the calibration's paired noise.
"""

import argparse
import csv
import math
import statistics
import tempfile
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from generated import Project

from bisect_perf.commands.operands import open_package, revisions_of
from bisect_perf.measure.sampler import Sampler
from bisect_perf.model import Point
from bisect_perf.model.samples import Block, Method
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import open_measuring, open_toolchain
from bisect_perf.report.progress import Progress
from bisect_perf.search.requests import Measure

_LOOP = """
def work():
    table = {}
    for i in range(round(10_000 * SIZE)):
        table[str(i % 997)] = table.get(str(i % 991), 0) + i
"""
_MEMORY = """
import numpy as np
a, b, out = (np.ones(4_000_000) for _ in range(3))
def work():
    for start in range(0, round(100 * SIZE), 100):
        end = 40_000 * min(100, round(100 * SIZE) - start)
        np.add(a[:end], b[:end], out=out[:end])
"""
_XLA = """
import jax, numpy as np
x = jax.device_put(np.full((256, 256), 1 / 256, "float32"))
power = jax.jit(lambda x: jax.lax.fori_loop(0, round(20 * SIZE), lambda _, y: y @ x, x))
def work():
    return power(x)
"""
_COMPILATION = """
import jax, jax.numpy as jnp
def program(x, depth):
    for i in range(depth):
        x = jnp.sin(x @ x + i)
    return x
jax.jit(program, static_argnums=1)(jnp.ones((4, 4)), 2)
work = jax.jit(program, static_argnums=1).lower(jnp.ones((8, 8)), round(20 * SIZE)).compile
"""
_STATEMENT = {"stmt": "work()", "setup": "from demo.work import work"}
_OLD_JAX = {"requirements": ("jax==0.4.13", "jaxlib==0.4.13", "numpy<2", "scipy<1.13"), "python": "3.11"}
KINDS: dict[str, tuple[str, dict[str, Any]]] = {
    "loop": (_LOOP, {**_STATEMENT, "bench": "steady"}),
    "numpy": (_MEMORY, {**_STATEMENT, "bench": "steady", "requirements": ("numpy",)}),
    "xla": (_XLA, {**_STATEMENT, "bench": "steady", "requirements": ("jax",)}),
    "compilation": (_COMPILATION, {**_STATEMENT, "bench": "first", **_OLD_JAX}),
    "threaded-compilation": (_COMPILATION, {**_STATEMENT, "bench": "first", "requirements": ("jax",)}),
    "script": (_LOOP.replace("10_000", "200_000"), {"script": Path("run.py"), "metric": "wall"}),
    "sleep": ("import time\ndef work():\n    time.sleep(0.05 * SIZE)\n", {"script": Path("run.py"), "metric": "wall"}),
}


def _in_turn(sampler: Sampler, ends: Sequence[Point], name: str) -> float:
    before, after = (sampler.once([end], [name], "")[0].value for end in ends)
    return after / before


def _paired(sampler: Sampler, ends: Sequence[Point], name: str, method: Method) -> float | None:
    """The ratio of two fresh processes, each paired with a third. It is None if the product would not pair them."""
    block = Block((ends[0], *ends), (name,), methods=((name, method),))
    *_, before, after = sampler.measure(Measure((block,), ""))
    return (
        after.value / after.reference / (before.value / before.reference)
        if before.reference and after.reference
        else None
    )


def measure(kind: str, ratio: float, count: int, cache: Path | None) -> tuple[Method, list[float], list[float]]:
    """The method that the product chooses, and the ratios in turn and in pairs, which are taken alternately."""
    source, chosen = KINDS[kind]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        project = Project(Path(folder, "repository"))
        commits = [project.commit(files={"demo/work.py": f"SIZE = {size}\n{source}"}) for size in (1, ratio)]
        Path("run.py").write_text("from demo.work import work\nwork()\n")
        options = Options(**chosen, cache_dir=cache, fresh=True, min_change=5)
        tools = open_toolchain(options)
        subject = open_package(tools, str(project.folder), None, commits[1])
        with (
            revisions_of(tools, subject, commits) as revisions,
            open_measuring(options, tools, "demo", Progress()) as measuring,
        ):
            validator, sampler = measuring.validator(tools, "demo", Progress()), measuring.sampler
            ends = validator.held(revisions).ends
            selection, settings = validator.trial_runs.prepare(ends, measuring.settings, lambda note: None)
            name = selection.benchmarks[0]
            method, in_turn, paired = settings.methods.get(name, "in turn"), [], []
            for _ in range(count):
                in_turn.append(_in_turn(sampler, ends, name))
                paired += [each] if method != "in turn" and (each := _paired(sampler, ends, name, method)) else []
    return method, in_turn, paired


def _figure(ratios: Sequence[float]) -> str:
    return f"{statistics.median(ratios):.3g} ± {statistics.stdev(map(math.log, ratios)):.1%}" if ratios[1:] else "–"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kind", nargs="+", choices=list(KINDS), default=list(KINDS))
    parser.add_argument("--ratio", nargs="+", type=float, default=[1, 1.05, 1.2, 2, 30])
    parser.add_argument("--count", type=int, default=12, help="ratios of each sort, for each row")
    parser.add_argument("--cache-dir", type=lambda text: Path(text).resolve())
    parser.add_argument("--record", type=Path)
    options, unchanged = parser.parse_args(), {}
    print("| work | planted | method | in turn | paired | pairs that saw it slower |\n|---|--:|---|--:|--:|--:|")
    for kind in options.kind:
        for ratio in options.ratio:
            method, in_turn, paired = measure(kind, ratio, options.count, options.cache_dir)
            slower = f"{sum(each > 1 for each in paired)} of {len(paired)}" if paired else "–"
            print(f"| {kind} | {ratio:g} | {method} | {_figure(in_turn)} | {_figure(paired)} | {slower} |", flush=True)
            unchanged |= {kind: paired} if ratio == 1 and paired else {}
    if options.record:
        with options.record.open("w", newline="") as file:
            rows = zip(*([f"{each:.4f}" for each in column] for column in unchanged.values()), strict=False)
            csv.writer(file, lineterminator="\n").writerows([list(unchanged), *rows])


if __name__ == "__main__":
    main()
