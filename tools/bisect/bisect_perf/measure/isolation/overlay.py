"""Copy-on-write views of folders, by Linux's overlay file system. What a process writes lands in an upper folder."""

import json
import os
import shutil
import stat
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil

from bisect_perf.system import processes
from bisect_perf.workloads.protocol import Changes

SWITCH = "BISECT_PERF_OVERLAY"
_LAUNCHER = Path(__file__).with_name("launcher.py")
_MOUNTING_SECONDS = 600  # It includes copying the files that processes write to, which may be large.


class Overlay:
    """The views of one process. `uppers` gives each viewed folder an empty one outside it."""

    def __init__(self, uppers: Mapping[Path, Path]) -> None:
        self.uppers = {folder: upper / "upper" for folder, upper in uppers.items()}
        for folder, upper in self.uppers.items():
            upper.mkdir(parents=True)
            upper.with_name("work").mkdir()
            shutil.copymode(folder, upper)

    def change(self, folder: Path, changes: Changes) -> None:
        """Make a folder look changed, before the process starts."""
        top = next(each for each in self.uppers if folder.is_relative_to(each))
        upper = self.uppers[top] / folder.relative_to(top)
        for name, content in changes.items():
            (path := upper / name).parent.mkdir(parents=True, exist_ok=True)
            if content is None and any(other.startswith(f"{name.rstrip('/')}/") for other in changes):
                path.mkdir(exist_ok=True)
                os.setxattr(path, "user.overlay.opaque", b"y")
            elif content is None:
                os.mknod(path, stat.S_IFCHR)  # This is how an overlay marks a name as deleted.
            elif isinstance(content, Path):
                path.symlink_to(content)
            else:
                path.write_bytes(content)
                if (folder / name).is_file():
                    shutil.copymode(folder / name, path)

    @contextmanager
    def start(
        self,
        command: Sequence[str | Path],
        launch: processes.Launch,
        plan_file: Path,
        uncovered: Collection[Path] = (),
        written: Collection[Path] = (),
    ) -> Iterator[processes.Running]:
        """`uncovered` stay as they really are. The files in `written` are copied before the clock starts."""
        views = [(folder, upper, upper.with_name("work")) for folder, upper in self.uppers.items()]
        plan = {"views": views, "uncovered": [*uncovered], "written": [*written], "cwd": launch.cwd}
        plan_file.write_text(json.dumps(plan, default=str), "utf-8")
        launcher: list[str | Path] = [sys.executable, "-I", "-S", _LAUNCHER, plan_file, *command]
        with processes.start(launcher, launch._replace(cwd=None, pauses=True)) as running:
            processes.watch([running], _MOUNTING_SECONDS)
            if not running.paused:
                raise OSError(f"No copy-on-write view: {running.finish().output.strip()}. {SWITCH}=0 uses copies")
            # Unmounting waits for the disk. While we hold the mounts, that is no part of the process's exit.
            with open(f"/proc/{running.pid}/ns/mnt", "rb"):
                running.restart_clocks()
                running.resume()
                yield running


def can_view(folder: Path, scratch: Path) -> bool:
    """Whether this system gives a view of a folder, with its upper folder in the empty `scratch`."""
    if sys.platform != "linux" or os.environ.get(SWITCH) == "0" or scratch.is_relative_to(folder):
        return False
    mounts = (Path(each.mountpoint) for each in psutil.disk_partitions(all=True))
    if any(folder in mount.parents for mount in mounts):  # A view would show those as empty.
        return False
    try:
        overlay = Overlay({folder: scratch})
        overlay.change(folder, {"hidden": None, "emptied": None, "emptied/file": b""})
        with overlay.start(["/bin/sh", "-c", ""], processes.Launch({}, cwd=folder), scratch / "plan"):
            return True
    except OSError:
        return False
