"""The user's files that a workload runs beside, and what its code shows that it depends on."""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from packaging.utils import canonicalize_name

from bisect_perf.model.environment import Environment
from bisect_perf.profiles import profiles

_HASHED_BYTES = 2**24
"""A larger file is known by its size and its time of change, since hashing it would delay every command."""
RECORDED = (".asv", "envs", "findings", "results", "site")
"""The folders that tracking writes. They may lie beside a reproducer, in which their names are common words."""
_IMPORT = re.compile(r"(?:^|;)[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+))", re.MULTILINE)


@dataclass(frozen=True)
class Files:
    """What lies in a workload's working folder, by name. This is the one part of a workload with local paths."""

    paths: Mapping[str, Path] = field(default_factory=dict)
    used: tuple[str, ...] = ()
    """The names that the workload's code mentions or imports."""
    folder: Path | None = None
    """The folder that most of them lie in. It is None where the working folder is empty."""
    shared: tuple[Path, ...] = ()
    """What is used in place, wherever it lies."""

    def as_it_is_now(self) -> "Files":
        return replace(self, paths={**beside(self.folder), **self.paths}) if self.folder else self

    def original(self, inside: Path) -> Path | None:
        """The user's path for one inside the working folder."""
        if inside.parts and inside.parts[0] in self.paths:
            return self.paths[inside.parts[0]].joinpath(*inside.parts[1:])
        return self.folder and self.folder / inside

    def without(self, modules: Collection[str]) -> dict[str, None]:
        """The names to leave out of a working folder, because they would shadow these modules of the revision."""
        if (source := self.paths.get("src")) and any(path.stem in modules for path in source.glob("*")):
            modules = {*modules, "src"}
        return dict.fromkeys(name for name in self.paths if name.removesuffix(".py") in modules)

    def at_commit(self, environment: Environment) -> dict[str, bytes | None]:
        """An application's files in this folder, as its commit has them. A reproducer that it lacks yet stays."""
        if not self.folder:
            return {}
        hidden, found = self.without(environment.provided), {}
        for path, content in environment.tracked.items():
            if path.is_relative_to(self.folder) and (name := path.relative_to(self.folder)).parts[0] not in hidden:
                is_reproducer = name.parts[0] in self.used and name.suffix in (".py", ".sh")
                if content is not None or (path.exists() and not is_reproducer):
                    found[str(name)] = content
        return found


def walk(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if name != "__pycache__" and not name.startswith("."))
        yield from filter(os.path.isfile, (Path(folder, name) for name in sorted(names)))


@lru_cache(maxsize=4096)
def _hashed(path: Path, *changed: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def fingerprint(path: Path) -> str:
    status = path.stat()
    if status.st_size > _HASHED_BYTES:
        return f"{status.st_size} {status.st_mtime_ns}"
    return _hashed(path, status.st_size, status.st_ctime_ns)


def fingerprints(paths: Iterable[Path]) -> list[list[str]]:
    return [[fingerprint(file) for file in walk(path)] for path in paths]


def code_of(paths: Iterable[Path]) -> list[list[str]]:
    """The `fingerprints` of the Python files alone."""
    found = ([fingerprint(file) for file in walk(path) if file.suffix == ".py"] for path in paths)
    return [*filter(None, found)]


def imports(text: str) -> set[str]:
    lists = (package or modules for package, modules in _IMPORT.findall(text))
    return {item.split()[0].split(".")[0] for items in lists for item in items.split(",") if item.strip()}


def known_requirements(text: str) -> tuple[str, ...]:
    """The distributions that the profiles know for these imports. Nothing else is guessed."""
    known = {module: name for each in profiles().values() for module, name in each.imports.items()}
    return tuple(sorted({known[module] for module in imports(text) if module in known}))


def imported_among(names: Iterable[str], text: str) -> list[str]:
    """Of the distributions that a project declares, those that some code imports under the same name."""
    modules = {canonicalize_name(module) for module in imports(text)}
    return [name for name in names if canonicalize_name(name) in modules]


def used_by(text: str, files: Mapping[str, Path]) -> tuple[list[str], str]:
    """The files that some code names or imports, and the text of that code together with the modules among them."""
    used: list[str] = []
    while True:
        modules = imports(text)
        new = [
            name
            for name, path in sorted(files.items())
            if name not in used
            and (name.removesuffix(".py") in modules or re.search(rf"""['"/]{re.escape(name)}['"/]""", text))
        ]
        if not new:
            return used, text
        used += new
        text += "".join("\n" + files[name].read_text("utf-8", errors="replace") for name in new if name.endswith(".py"))


def variables_named(text: str) -> dict[str, str]:
    """These were part of a recorded reproducer's identity until e091961."""
    return {name: value for name, value in os.environ.items() if f'"{name}"' in text or f"'{name}'" in text}


def beside(folder: Path) -> dict[str, Path]:
    return {path.name: path for path in folder.glob("*") if path.name != "__pycache__"}
