"""One benchmark of an asv suite, with just the modules that it imports and a few lines that run it as asv would."""

import importlib.util
import re
from pathlib import Path

from bisect_perf.profiles import SHIPPED
from bisect_perf.workloads.source import read_text
from bisect_perf.workloads.standalone import Standalone, timing

_IMPORT = re.compile(r"^[ \t]*from (\.+[\w.]*) import \(?([\w, \t]*)", re.MULTILINE)
_PUBLIC_HARNESS = "bisect_perf.harness"
_STAGE = re.compile(r"track_(forward|grad_x|grad_params)_(lower|compile|run)")
_PLAIN = """import itertools
import {module} as module

owner = module{owner}
run = owner.{name}
axes = list(getattr(run, "params", getattr(owner, "params", [])))
axes = [axes] if axes and not isinstance(axes[0], (list, tuple)) else axes
arguments = list(itertools.product(*axes))[{place}]
cached = owner.setup_cache() if hasattr(owner, "setup_cache") else None
arguments = arguments if cached is None else (cached, *arguments)
for each in dict.fromkeys([module, owner, run]):
    getattr(each, "setup", lambda *arguments: None)(*arguments)
"""
_JITTED = """import time
import jax
from {module} import {owner}

def timed(label, call):
    started = time.perf_counter()
    result = jax.block_until_ready(call())
    print(f"{{label}}: {{time.perf_counter() - started:.4g}} s")
    return result

function, arguments = {owner}().workload({owner}.params[{place}]).program({phase!r})
lowered = timed("trace and lower", lambda: jax.jit(function).lower(*arguments))
compiled = timed("compile", lowered.compile)
for _ in range(3):
    timed("run", lambda: compiled(*arguments))
"""
_STAND_INS = {"_harness": "class Jitted: ...\n", "_suite": "Program = tuple\n"}
"""A jitted workload needs no more of the harness than these names, if it imports no others."""


def _imported(folder: Path, module: str, found: dict[str, str], stand_ins: dict[str, str]) -> None:
    """Add a module of the suite to `found`, with the packages around it and the suite's modules that it imports."""
    parts = module.split(".")
    candidates = (Path(*parts).with_suffix(".py"), Path(*parts, "__init__.py"))
    path = next((each for each in candidates if folder.joinpath(*each.parts[1:]).is_file()), None)
    if not path or str(path) in found:
        return
    found[str(path)] = text = stand_ins.get(parts[-1]) or read_text(folder.joinpath(*path.parts[1:]))
    if parts[1:]:
        _imported(folder, ".".join(parts[:-1]), found, stand_ins)
    for source, names in _IMPORT.findall(text):
        base = importlib.util.resolve_name(source, ".".join(path.parts[:-1]))
        for each in (base, *(f"{base}.{name}" for name in re.findall(r"\w+", names))):
            _imported(folder, each, found, stand_ins)


def _public_harness() -> dict[str, str]:
    sources = (*SHIPPED.glob("benchmarks/_[!_]*.py"), Path(__file__).parents[1] / "harness/__init__.py")
    return {f"bisect_perf/harness/{path.name}": read_text(path) for path in sources}


def of_benchmark(folder: Path, benchmark: str, place: int) -> Standalone:
    """`place` is that of the benchmark's parameters among all their combinations."""
    *outer, name = benchmark.partition("(")[0].split(".")
    is_method = not (folder.joinpath(*outer).with_suffix(".py").is_file() or folder.joinpath(*outer).is_dir())
    owner = outer.pop() if is_method else ""
    module, files = ".".join(["benchmarks", *outer]), dict[str, str]()
    _imported(folder, module, files, {})
    own, stage = files.get(module.replace(".", "/") + ".py", ""), _STAGE.fullmatch(name)
    if stage and "from ._harness import Jitted\n" in own and not re.search(r"from \._(suite|timing)", own):
        _imported(folder, module, files := {}, _STAND_INS)
        script = _JITTED.format(module=module, owner=owner, place=place, phase=stage[1])
    else:
        files |= _public_harness() if any(_PUBLIC_HARNESS in text for text in files.values()) else {}
        setup = _PLAIN.format(module=module, owner=owner and f".{owner}()", name=name, place=place)
        script = timing(setup, "run(*arguments)", benchmark) if name.startswith("time_") else ""
        script = script or f"{setup}print({benchmark!r}, run(*arguments))\n"
    return Standalone({**files, "timed.py": script}, ["python", "timed.py"])
