"""A workload as files and a command that need nothing of this tool, for a bug report."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bisect_perf.model.samples import Inspected
from bisect_perf.workloads.files import RECORDED, Files, walk
from bisect_perf.workloads.source import read_text

_MOST_BYTES = 40_000  # GitHub takes 65,536 characters for a whole issue.


@dataclass(frozen=True)
class Standalone:
    files: Mapping[str, str]
    command: Sequence[str]
    beside: Sequence[str] = ()
    """The inputs that are only named. Data may be large or private, so nothing but Python is quoted."""
    requirements: tuple[str, ...] = ()
    """What it needs in place of this tool."""

    def as_inspected(self, seen: Sequence[Inspected]) -> "Standalone":
        """Without the inputs that it does not read. Compiled code reads unseen, so one that it names may stay."""
        inputs, outputs = ([Path(p) for each in seen for p in getattr(each, kind)] for kind in ("inputs", "outputs"))
        code = " ".join([*self.files.values(), *self.command])

        def is_among(paths: Sequence[Path], name: str) -> bool:
            return any(path.is_relative_to(name) or Path(name).is_relative_to(path) for path in paths)

        needed = (n for n in self.beside if is_among(inputs, n) or (Path(n).name in code and not is_among(outputs, n)))
        return replace(self, beside=[*needed]) if seen else self


def _members(files: Files, names: Iterable[str]) -> Iterator[tuple[str, Path]]:
    for name in sorted(set(names) - set(RECORDED)):
        if not (path := files.original(Path(name))) or not path.exists():
            continue
        inside = [each for each in walk(path) if each.is_file()] if path.is_dir() else [path]
        is_code = any(each.suffix == ".py" for each in inside)
        yield from ((str(name / each.relative_to(path)), each) for each in (inside if is_code else [path]))


def with_files(files: Files, names: Iterable[str], own: Mapping[str, str], command: Sequence[str]) -> Standalone:
    """`own` are the files that are given as text, and `names` those of the user's that it needs besides."""
    quoted, beside = dict(own), []
    for name, path in _members(files, set(names) - own.keys()):
        if path.suffix == ".py" and path.stat().st_size + sum(map(len, quoted.values())) <= _MOST_BYTES:
            quoted[name] = read_text(path)
        else:
            beside.append(name)
    return Standalone(quoted, command, beside)


TIMED = """import sys, timeit

def timed(label, stmt, setup, outer, inner={}, number=0, repeat=0):
    names = {**outer, **inner}
    exec(setup, names)
    try:
        code = compile(f"_result = ({stmt}\\n)", "<stmt>", "exec")
    except SyntaxError:
        code = compile(stmt, "<stmt>", "exec")

    def run():
        exec(code, names)
        for array in getattr(sys.modules.get("jax"), "live_arrays", list)():
            array.block_until_ready()

    timer = timeit.Timer(run)
    print(f"{label}, first call: {timer.timeit(1):.4g} s")
    if number != 1:
        calls, seconds = timer.autorange()
        print(f"{label}, later calls: {seconds / calls:.4g} s")

"""
"""The start of a script that times a statement as `%timeit` does, and waits for what JAX computes."""


def timing(setup: str, stmt: str, label: str = "the statement") -> str:
    return f"{TIMED}{setup}\ntimed({label!r}, {stmt!r}, '', globals())\n"
