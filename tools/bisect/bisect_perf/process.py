"""Running a command so that it cannot outlive us, fill our memory or wait for input."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import psutil

Ending = Literal["exited", "timed out", "out of memory", "stopped"]
_KEPT_BYTES = 2**19
_POLL_SECONDS = 0.5
# Leads the command's process group, and kills it when its input closes: that is, when we die.
_GUARD = ("/bin/sh", "-c", "read _; kill -9 0")


@dataclass(frozen=True)
class Finished:
    ending: Ending
    status: int
    output: str
    """Standard output and error together; of a flood, the first and the last half megabyte."""
    seconds: float

    @property
    def ok(self) -> bool:
        return self.ending == "exited" and self.status == 0


class _Output(threading.Thread):
    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self._stream, self._kept = stream, bytearray()

    def run(self) -> None:
        with self._stream:
            while chunk := os.read(self._stream.fileno(), 2**16):
                self._kept += chunk
                del self._kept[_KEPT_BYTES:-_KEPT_BYTES]

    def text(self) -> str:
        return bytes(self._kept).decode(errors="replace")


def _resident_bytes(pid: int, family: set[psutil.Process]) -> int:
    """The memory of a process and its descendants, which are added to `family`."""
    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for member in (root, *root.children(recursive=True)):
            family.add(member)
            total += member.memory_info().rss
    return total


def run(
    command: Sequence[str | Path],
    *,
    timeout: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    memory_cap: int | None = None,
    stop_when: Callable[[str], bool] | None = None,
) -> Finished:
    """Run a command to its end, its timeout or its memory cap, and kill whatever it leaves behind."""
    family: set[psutil.Process] = set()
    ending: Ending = "exited"
    with subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0) as guard:
        started = time.monotonic()
        child = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=guard.pid,
        )
        assert child.stdout
        output, waiter = _Output(child.stdout), threading.Thread(target=child.wait, daemon=True)
        try:
            output.start()
            waiter.start()
            while ending == "exited":
                waiter.join(min(_POLL_SECONDS, timeout))
                if not waiter.is_alive():
                    break
                used = _resident_bytes(child.pid, family)
                if time.monotonic() - started >= timeout:
                    ending = "timed out"
                elif memory_cap and used > memory_cap:
                    ending = "out of memory"
                elif stop_when and stop_when(output.text()):
                    ending = "stopped"
            seconds = time.monotonic() - started
        finally:
            with suppress(OSError):
                os.killpg(guard.pid, signal.SIGKILL)
            for member in family:  # Some may have left the group.
                with suppress(psutil.Error):
                    member.kill()
    waiter.join()
    output.join(1)
    return Finished(ending, child.returncode, output.text(), seconds)
