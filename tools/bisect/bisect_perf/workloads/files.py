"""The user's files that a workload runs beside, and what its code shows that it depends on."""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bisect_perf.profiles import profiles

_HASHED_BYTES = 2**24
"""A larger file is known by its size and its time of change, since hashing it would delay every command."""
_IMPORT = re.compile(r"(?:^|;)[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+))", re.MULTILINE)


@dataclass(frozen=True)
class Files:
    """What lies in a workload's working folder, by name. This is the one part of a workload with local paths."""

    paths: Mapping[str, Path] = field(default_factory=dict)
    used: tuple[str, ...] = ()
    """The names that the workload's code mentions or imports."""

    def link_into(self, folder: Path, but: Collection[str]) -> None:
        """`but` names the files and modules to leave out, such as those that would shadow the revision."""
        for name, path in self.paths.items():
            if name not in but and name.removesuffix(".py") not in but:
                (folder / name).symlink_to(path)


def walk(path: Path) -> Iterator[Path]:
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


def fingerprints(paths: Iterable[Path]) -> list[list[str]]:
    return [[_fingerprint(file) for file in walk(path)] for path in paths]


def _imports(text: str) -> set[str]:
    lists = (package or modules for package, modules in _IMPORT.findall(text))
    return {item.split()[0].split(".")[0] for items in lists for item in items.split(",") if item.strip()}


def known_requirements(text: str) -> tuple[str, ...]:
    """The distributions that the profiles know for these imports. Nothing else is guessed."""
    known = {module: name for each in profiles().values() for module, name in each.imports.items()}
    return tuple(sorted({known[module] for module in _imports(text) if module in known}))


def used_by(text: str, files: Mapping[str, Path]) -> tuple[list[str], str]:
    """The files that some code names or imports, and the text of that code together with the modules among them."""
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


def variables_named(text: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if f'"{name}"' in text or f"'{name}'" in text}


def beside(folder: Path) -> dict[str, Path]:
    return {path.name: path for path in folder.iterdir() if path.name != "__pycache__"}
