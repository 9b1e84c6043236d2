"""What travels to a worker that shares no disk with us: a workload's files, and the wheels that we built."""

import copy
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from bisect_perf.history.wheel import Wheel
from bisect_perf.system.cache import Cache
from bisect_perf.workloads.files import Files
from bisect_perf.workloads.protocol import Workload


@dataclass(frozen=True)
class WheelPayload:
    name: str
    origin: str
    content: bytes
    edits: dict[str, bytes | None]

    @classmethod
    def of(cls, wheel: Wheel) -> "WheelPayload":
        return cls(wheel.path.name, wheel.origin, wheel.path.read_bytes(), wheel.edits)

    def open(self, cache: Cache) -> Wheel:
        key = sha256(self.name.encode() + self.content).hexdigest()[:24]
        folder = cache.entry("parcels", key, lambda to: (to / self.name).write_bytes(self.content))
        return Wheel(folder / self.name, self.origin, self.edits)


def with_files(workload: Workload, files: Files) -> Workload:
    moved = copy.copy(workload)
    moved.files = files
    return moved


def _members(name: str, path: Path) -> Iterator[tuple[str, Path]]:
    if path.exists():
        yield name, path
    for child in sorted(path.iterdir()) if path.is_dir() else ():
        circular = child.is_symlink() and path.resolve().is_relative_to(child.resolve())
        if child.name != "__pycache__" and not child.name.startswith(".") and not circular:
            yield from _members(f"{name}/{child.name}", child)


@dataclass(frozen=True)
class WorkloadPayload:
    """It holds only the files that the workload is seen to use, since others beside it may be large or private."""

    workload: Workload
    archive: bytes

    @classmethod
    def of(cls, workload: Workload) -> "WorkloadPayload":
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", strict_timestamps=False) as archive:
            for top in sorted(workload.files.used):
                for name, path in _members(top, workload.files.paths[top]):
                    archive.write(path, name)
        return cls(with_files(workload, Files({}, workload.files.used)), buffer.getvalue())

    def open(self, folder: Path) -> Workload:
        with zipfile.ZipFile(io.BytesIO(self.archive)) as archive:
            for member in archive.infolist():
                Path(archive.extract(member, folder)).chmod(member.external_attr >> 16 & 0o777 | 0o600)
        used = self.workload.files.used
        return with_files(self.workload, Files({name: folder / name for name in used}, used, folder))
