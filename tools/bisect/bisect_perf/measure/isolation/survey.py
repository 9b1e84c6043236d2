"""What a working folder holds: its files, its links to other places, and its virtual environments."""

import os
import stat
from collections import Counter, deque
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bisect_perf.model import digest
from bisect_perf.workloads.files import RECORDED, Files

MOST_ENTRIES = 50_000
"""Listing this many takes about half a second, and a real copy is listed again for each process."""


def lies_in(path: Path, folders: Collection[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


class Entry(NamedTuple):
    source: Path
    status: os.stat_result


@dataclass
class Survey:
    """Names are relative to the working folder. A link to another place counts as what it points to."""

    entries: dict[str, Entry] = field(default_factory=dict)
    """Each folder comes before its contents."""
    link_targets: set[Path] = field(default_factory=set)
    """The folders elsewhere that can be written to through this one."""
    environments: list[str] = field(default_factory=list)
    shared: dict[str, Path] = field(default_factory=dict)
    git_objects: dict[str, Path] = field(default_factory=dict)
    is_complete: bool = True

    def sizes(self) -> tuple[Counter[str], Counter[str]]:
        """The bytes and the number of entries under each name at the top."""
        sizes, counts = Counter[str](), Counter[str]()
        for name, (_, status) in self.entries.items():
            top = name.partition("/")[0]
            sizes[top] += status.st_size if stat.S_ISREG(status.st_mode) else 0
            counts[top] += 1
        return sizes, counts

    def has_other_owners(self) -> bool:
        ours = (os.getuid(), os.getgid())
        return any((status.st_uid, status.st_gid) != ours for _, status in self.entries.values())

    def state(self, outputs: Collection[Path]) -> str:
        """It changes with any file but our own `outputs`, and those in hidden folders, where git and editors write."""
        return digest(
            [
                (name, status.st_size, status.st_mtime_ns)
                for name, (source, status) in self.entries.items()
                if stat.S_ISREG(status.st_mode)
                and not any(part.startswith(".") for part in Path(name).parts[:-1])
                and Path(name).parts[0] not in RECORDED
                and not lies_in(source, outputs)
            ]
        )


def survey(files: Files, cache: Path) -> Survey:
    """Nearest entries first. What cannot be read is left out, as are our `cache` and Python's."""
    found, followed = Survey(), set[Path]()
    queue = deque(sorted(files.paths.items()))
    while queue and len(found.entries) < MOST_ENTRIES:
        name, path = queue.popleft()
        with suppress(OSError, RuntimeError):  # Resolving a loop of links raises the second.
            status = path.lstat()
            real = path.resolve() if stat.S_ISLNK(status.st_mode) else path
            is_link_inside = stat.S_ISLNK(status.st_mode) and files.folder and real.is_relative_to(files.folder)
            if real in files.shared or (real != path and lies_in(real, files.shared)):
                found.shared[name] = real
            elif real == cache or path.name == "__pycache__":
                continue
            elif is_link_inside:
                found.entries[name] = Entry(path, status)
            elif stat.S_ISDIR((status := real.stat()).st_mode) and (real / "pyvenv.cfg").exists():
                found.environments.append(name)
            elif name.endswith(".git/objects"):
                found.git_objects[name] = real
            elif stat.S_ISREG(status.st_mode) or (stat.S_ISDIR(status.st_mode) and real not in followed):
                found.entries[name] = Entry(real, status)
                if real != path or ("/" not in name and path.parent != files.folder):
                    found.link_targets.add(real if real.is_dir() else real.parent)
                if real.is_dir():
                    followed.add(real)
                    queue += [(f"{name}/{each}", real / each) for each in sorted(os.listdir(real))]
    found.is_complete = not queue
    return found
