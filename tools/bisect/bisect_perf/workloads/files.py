"""The user's files that a workload runs beside, and what its code shows that it depends on."""

import hashlib
import os
import re
import shutil
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from packaging.utils import canonicalize_name

from bisect_perf.profiles import profiles

_HASHED_BYTES = 2**24
"""A larger file is known by its size and its time of change, since hashing it would delay every command."""
_COPIED_BYTES = 2**23
"""Copying this much for each process takes a few milliseconds."""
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
    """The folder that most of them lie in. It is None on a cluster's worker, which has only copies."""

    @property
    def folders(self) -> set[Path]:
        """Where the user keeps these files, and where the command was typed."""
        return {self.folder, Path.cwd()} if self.folder else set()

    def original(self, inside: Path) -> Path | None:
        """The user's path for one inside the working folder."""
        if inside.parts and inside.parts[0] in self.paths:
            return self.paths[inside.parts[0]].joinpath(*inside.parts[1:])
        return self.folder and self.folder / inside

    def link_into(self, folder: Path, but: Collection[str]) -> None:
        """Fill a working folder. `but` names what to leave out, such as modules that would shadow the revision."""
        if (source := self.paths.get("src")) and any(path.stem in but for path in source.glob("*")):
            but = {*but, "src"}
        names = sorted(self.paths, key=lambda name: name not in self.used)
        copy_cheaply(
            {n: self.paths[n] for n in names if n not in but and n.removesuffix(".py") not in but}, folder, 400
        )


def copy_cheaply(paths: Mapping[str, Path], folder: Path, entries: int, hidden: bool = True) -> None:
    """Copy files and folders, nearest first, and link those that are too large or lie beyond that many `entries`.

    Inside a measured process, `probe/guard.py` turns a link into a copy before anything is written through it.
    """
    queue, room = deque((source, folder / name) for name, source in paths.items()), _COPIED_BYTES if entries else 0
    while queue:
        source, target = queue.popleft()
        is_hidden = any(part.startswith(".") for part in target.relative_to(folder).parts)
        with suppress(OSError):  # What we may not read is linked, and the process meets the same error.
            if source.is_dir() and entries > 0 and source.name != ".git":
                names = [name for name in os.listdir(source) if name != "__pycache__"]
                if len(names) < entries:
                    entries -= len(names) + 1
                    target.mkdir()
                    queue += [(source / name, target / name) for name in sorted(names)]
                    continue
            elif source.is_file() and (hidden or not is_hidden) and (status := source.stat()).st_size < room:
                room -= status.st_size
                shutil.copy(source, target)
                os.utime(target, ns=(0, status.st_mtime_ns))
                continue
        with suppress(FileExistsError):
            target.symlink_to(source)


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
    return {name: value for name, value in os.environ.items() if f'"{name}"' in text or f"'{name}'" in text}


def beside(folder: Path) -> dict[str, Path]:
    return {path.name: path for path in folder.glob("*") if path.name != "__pycache__"}
