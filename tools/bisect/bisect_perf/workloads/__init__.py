"""What is measured: the built-in suites, an asv folder, a script or a statement."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from bisect_perf.errors import InputError
from bisect_perf.model import digest
from bisect_perf.profiles import profile, profiles
from bisect_perf.workloads import catalogue
from bisect_perf.workloads.source import to_script

_HASHED_BYTES = 2**24
_IMPORT = re.compile(r"(?:^|;)[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+))", re.MULTILINE)


@dataclass(frozen=True)
class Workload:
    """`files` is the one part with local paths: what lies in the working folder, by name."""

    kind: Literal["builtin", "suite", "script", "stmt"]
    identity: str
    """Changes with anything that the benchmarks read, so that old samples are never taken for new ones."""
    entry: str = ""
    """The name of the script or folder among `files`, or the statement."""
    source: str | None = None
    """What to run in place of `entry`, where that is a notebook."""
    setup: str = ""
    arguments: tuple[str, ...] = ()
    files: Mapping[str, Path] = field(default_factory=dict)
    inputs: tuple[str, ...] = ()
    """Those of `files` that the workload is seen to use."""
    requirements: tuple[str, ...] = ()
    requires_python: str | None = None
    warnings: tuple[str, ...] = ()

    def benchmark(self, measure: str) -> str:
        """The name of one of a script's or statement's measures."""
        return f"{self.entry if self.kind == 'script' else 'stmt'}: {measure}"


def _walk(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if name != "__pycache__" and not name.startswith("."))
        yield from filter(os.path.isfile, (Path(folder, name) for name in sorted(names)))


def _fingerprint(path: Path) -> str:
    status = path.stat()
    if status.st_size > _HASHED_BYTES:
        return f"{status.st_size} {status.st_mtime_ns}"
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _contents(paths: Iterable[Path]) -> list[list[str]]:
    return [[_fingerprint(file) for file in _walk(path)] for path in paths]


def _imports(text: str) -> set[str]:
    lists = (package or modules for package, modules in _IMPORT.findall(text))
    return {item.split()[0].split(".")[0] for items in lists for item in items.split(",") if item.strip()}


def _known_requirements(text: str) -> tuple[str, ...]:
    """The distributions that the profiles know for these imports. Nothing else is guessed."""
    known = {module: name for each in profiles().values() for module, name in each.imports.items()}
    return tuple(sorted({known[module] for module in _imports(text) if module in known}))


def _used(text: str, files: Mapping[str, Path]) -> tuple[list[str], str]:
    """The files that some code names or imports, and that code with the modules that it imports."""
    used: list[str] = []
    while True:
        modules = _imports(text)
        new = [
            name
            for name, path in sorted(files.items())
            if name not in used
            and (name.removesuffix(".py") in modules or re.search(rf"""['"/]{re.escape(name)}['"/]""", text))
        ]
        if not new:
            return used, text
        used += new
        text += "".join("\n" + files[name].read_text(errors="replace") for name in new if name.endswith(".py"))


def _variables_read(text: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if f'"{name}"' in text or f"'{name}'" in text}


def _beside(folder: Path) -> dict[str, Path]:
    return {path.name: path for path in folder.iterdir() if path.name != "__pycache__"}


def builtin(package: str) -> Workload:
    return Workload("builtin", catalogue.suites_digest(), requirements=tuple(profile(package).requires))


def suite(folder: Path) -> Workload:
    folder = folder.resolve()
    sources = [path for path in _walk(folder) if path.suffix == ".py"]
    if not sources:
        raise InputError(f"{folder} is not a folder of Python files.", "--suite takes an asv `benchmark_dir`.")
    text = "\n".join(path.read_text(errors="replace") for path in sources)
    name = folder.name if folder.name.isidentifier() else "benchmarks"
    identity = digest(_contents([folder]), _variables_read(text))
    return Workload(
        "suite", identity, name, files={name: folder}, inputs=(name,), requirements=_known_requirements(text)
    )


def script(path: Path, arguments: Sequence[str] = ()) -> Workload:
    if not path.is_file():
        raise InputError(f"There is no file {path}.", "--script takes a .py, .ipy or .ipynb file.")
    read, path = to_script(path), path.resolve()
    files = _beside(path.parent)
    # The script runs in another folder, so the files that its arguments name must come along.
    passed, named = [], []
    for argument in arguments:
        option, equals, value = argument.partition("=") if argument.startswith("-") else ("", "", argument)
        if value and os.path.exists(value):
            top = Path(value).parts[0] if Path(value).parts else ".."
            if top in ("..", "/"):
                value = os.path.abspath(value)
            else:
                files[top] = Path(top).resolve()
            named.append(Path(value))
        passed.append(option + equals + value)
    used, text = _used(read.source + "".join(f"\n'{value}'" for value in named if not value.is_absolute()), files)
    contents = _contents([*(files[name] for name in used), *filter(os.path.isfile, named)])
    return Workload(
        "script",
        digest(path.name, read.source, passed, contents, _variables_read(text)),
        path.name,
        source=read.source if read.converted else None,
        arguments=tuple(passed),
        files=files,
        inputs=tuple({path.name, *used}),
        requirements=(*read.requirements, *_known_requirements(text)),
        requires_python=read.requires_python,
        warnings=read.warnings,
    )


def statement(stmt: str, setup: str = "") -> Workload:
    for option, code in (("--stmt", stmt), ("--setup", setup)):
        try:
            compile(code, option, "exec")
        except SyntaxError as error:
            raise InputError(f"{option} is not valid Python: {error}", "Check the shell's quoting.") from None
    files = _beside(Path.cwd())
    used, text = _used(f"{setup}\n{stmt}", files)
    identity = digest(stmt, setup, _contents(files[name] for name in used), _variables_read(text))
    return Workload(
        "stmt",
        identity,
        stmt,
        setup=setup,
        files=files,
        inputs=tuple(used),
        requirements=_known_requirements(text),
    )
