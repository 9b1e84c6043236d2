"""`--script` with a Jupyter notebook or a file in IPython's syntax. It runs as the script that `magics` makes of it."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from bisect_perf.errors import InputError
from bisect_perf.model.environment import Environment
from bisect_perf.profiles import profile
from bisect_perf.system.cache import Cache
from bisect_perf.workloads.magics import Converter, has_magics, parses, split_cells
from bisect_perf.workloads.protocol import Benchmark, Staged, WorkloadSpec
from bisect_perf.workloads.script import Script
from bisect_perf.workloads.source import Source, describe_source, read_text, timing_notes
from bisect_perf.workloads.standalone import TIMED, Standalone, with_files

_CODING = re.compile(r"^[ \t]*#.*coding[:=].*")
_SUFFIXES = (".ipynb", ".ipy")
_EXPORTED = re.compile(r"^(?:\w+ = )?get_ipython\(\)\.", re.MULTILINE)
"""This is how Jupyter writes a magic when it exports a notebook as a script."""
_STAND_INS = {
    "__bisect_perf_timeit__": TIMED,
    "__bisect_perf_time__": """import contextlib, timeit

@contextlib.contextmanager
def clocked(label, clock=timeit.default_timer):
    started = clock()
    yield
    print(f"{label}: {clock() - started:.4g} s")

""",
    "get_ipython()": "from IPython import InteractiveShell\n\nget_ipython = InteractiveShell.instance\n",
    "display(": "display = print\n",
}


class Notebook(Script):
    def __init__(self, spec: WorkloadSpec, cache: Cache) -> None:
        package = canonicalize_name(spec.package or "")
        companion = profile(package).companion
        self._searched = (package, companion.name) if companion else (package,)
        super().__init__(spec, cache)
        self.unsaved_sources = {self.entry: self.source.text}

    @staticmethod
    def accepts(spec: WorkloadSpec) -> bool:
        """A file without magics is a plain script even if this Python cannot parse it, for the measured one may."""
        if not spec.script or not spec.script.is_file():
            return False
        if spec.script.suffix.lower() in _SUFFIXES:
            return True
        text = read_text(spec.script)
        return bool(_EXPORTED.search(text)) or (not parses(text) and has_magics(text))

    def cells(self, path: Path) -> list[str]:
        return _cells(path)

    def load(self, path: Path) -> Source:
        def cells_of(name: str) -> list[str] | None:
            other = path.parent / name.strip("'\"")
            return _cells(other) if other.suffix.lower() in _SUFFIXES and other.is_file() else None

        cells, converter = self.cells(path), Converter(self._searched, cells_of)
        declared = describe_source("\n".join(cells), path)
        text = converter.script(cells)
        return replace(declared, text=_without_coding(text), notes=(*converter.notes, *timing_notes(text, path)))

    def _timeit_label(self, name: str) -> str | None:
        """The label of the one `%timeit` that gives a benchmark, if one does."""
        label = name.removeprefix(self._name("%"))
        return label if self.source.text.count(f"__bisect_perf_timeit__({label!r},") == 1 else None

    def benchmark(self, name: str) -> Benchmark:
        """A `%timeit` repeats for a set time, so the whole notebook's costs say little of it."""
        return Benchmark("wall", name, is_steady=True) if self._timeit_label(name) else super().benchmark(name)

    def stage(self, environment: Environment, names: Sequence[str], scratch: Path, lasting: Path) -> Staged:
        staged, label = super().stage(environment, names, scratch, lasting), self._timeit_label(names[0])
        return staged._replace(request={**staged.request, "action": "notebook", "timeit": label})

    def standalone(self, benchmark: str) -> Standalone:
        """The script that the cells became, after stand-ins for the names that the probe would give it."""
        text, name = self.source.text.replace("get_ipython().echo(", "print("), f"{Path(self.entry).stem}.py"
        futures = "".join(re.findall(r"(?m)^from __future__ .*\n", text))
        stand_ins = "".join(code for used, code in _STAND_INS.items() if used in text)
        text = futures + stand_ins + text.removeprefix(futures).replace("__bisect_perf_timeit__", "timed")
        files = {name: text.replace("__bisect_perf_time__", "clocked")}
        found = with_files(self.files, set(self.files.used) - {self.entry}, files, ["python", name, *self._arguments])
        return replace(found, requirements=("ipython",)) if "get_ipython()" in text else found


def _cells(path: Path) -> list[str]:
    is_json = path.suffix.lower() == ".ipynb"
    cells = []
    for text in _code_cells(path) if is_json else [read_text(path)]:
        text = re.sub(r"\r\n?", "\n", text)
        # All that follows a cell magic is its own, as with `%%writefile`. A file has no other way to begin a cell.
        cells += [text] if is_json and text.lstrip().startswith("%%") else split_cells(text)
    if not any(cell.strip() for cell in cells):
        raise InputError(f"{path} holds no code.", hint="Put the reproducer in a code cell.")
    return cells


def _without_coding(source: str) -> str:
    """The script is saved as UTF-8, so a comment that declares another encoding must go."""
    lines = source.split("\n", 2)
    return "\n".join([*(_CODING.sub("", line) for line in lines[:2]), *lines[2:]])


def _code_cells(path: Path) -> list[str]:
    try:
        notebook = json.loads(path.read_bytes())
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python").lower()
        cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{path} is not a notebook in format 4 ({type(error).__name__}: {error}).",
            hint="Open it in Jupyter and save it again. If you downloaded it, take the raw file.",
        ) from error
    if not language.startswith("python"):
        raise InputError(f"{path} is a notebook for {language}.", hint="Give a reproducer in Python.")
    return cells
