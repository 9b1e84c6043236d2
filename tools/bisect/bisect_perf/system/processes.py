"""Running a command so that it cannot outlive us, fill our memory or wait for input."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import psutil

Ending = Literal["exited", "timed out", "out of memory", "stopped"]
_KEPT_BYTES = 2**19
_POLL_SECONDS = 0.5
# Leads the command's process group, and kills it when its input closes: that is, when we die.
_GUARD = ("/bin/sh", "-c", "trap '' HUP; read _; kill -9 0")
# A descendant that leaves the group still inherits this variable.
_MARK = "BISECT_PERF_PROCESS"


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


def _resident_bytes(pid: int) -> int:
    """The memory of a process and its descendants."""
    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for member in (root, *root.children(recursive=True)):
            total += member.memory_info().rss
    return total


class Running:
    """A started command. If it `pauses`, it sends itself SIGSTOP once, and its clock stands still until `resume`."""

    def __init__(self, child: subprocess.Popen[bytes], group: int, older: set[int], pauses: bool) -> None:
        assert child.stdout
        self._child, self._group, self._older = child, group, older
        self._output, self._seconds = _Output(child.stdout), 0.0
        self._ending: Ending = "exited"
        self._output.start()
        self._follow(os.WUNTRACED if pauses else 0)

    def _follow(self, options: int) -> None:
        def wait() -> None:
            status = os.waitpid(self._child.pid, options)[1]
            self._seconds, self.halted = self._seconds + time.monotonic() - self._since, time.time()
            if not os.WIFSTOPPED(status):
                self._child.returncode = os.waitstatus_to_exitcode(status)

        self._since, self.waiter = time.monotonic(), threading.Thread(target=wait, daemon=True)
        self.waiter.start()

    def resume(self) -> None:
        if self._child.returncode is None:
            os.kill(self._child.pid, signal.SIGCONT)
            self._follow(0)

    def check(self, timeout: float, memory_cap: int | None, stop_when: Callable[[str], bool] | None) -> None:
        if self._seconds + time.monotonic() - self._since >= timeout:
            self._ending = "timed out"
        elif memory_cap and _resident_bytes(self._child.pid) > memory_cap:
            self._ending = "out of memory"
        elif stop_when and stop_when(self._output.text()):
            self._ending = "stopped"
        else:
            return
        self.kill()

    def kill(self) -> None:
        """End it, with whatever it has started."""
        with suppress(OSError):
            os.killpg(self._group, signal.SIGKILL)
        for pid in set(psutil.pids()) - self._older:
            with suppress(psutil.Error):
                if (stray := psutil.Process(pid)).environ().get(_MARK) == str(self._group):
                    stray.kill()
        self.waiter.join()
        self._child.wait()

    def finish(self) -> Finished:
        self.kill()
        self._output.join(1)
        return Finished(self._ending, self._child.returncode, self._output.text(), self._seconds)


@contextmanager
def start(
    command: Sequence[str | Path], *, cwd: Path | None, env: Mapping[str, str], pauses: bool = False
) -> Iterator[Running]:
    with subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0) as guard:
        older = set(psutil.pids())
        child = subprocess.Popen(
            command,
            cwd=cwd,
            env={**env, _MARK: str(guard.pid)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=guard.pid,
        )
        running = Running(child, guard.pid, older, pauses)
        try:
            yield running
        finally:
            running.kill()


def watch(
    commands: Sequence[Running],
    timeout: float,
    memory_cap: int | None = None,
    stop_when: Callable[[str], bool] | None = None,
) -> None:
    """Wait until each command has ended or paused, or has been killed for passing a limit."""
    for awaited in commands:
        awaited.waiter.join(min(_POLL_SECONDS, timeout))
        while awaited.waiter.is_alive():
            for running in (each for each in commands if each.waiter.is_alive()):
                running.check(timeout, memory_cap, stop_when)
            awaited.waiter.join(_POLL_SECONDS)


def run(command: Sequence[str | Path], *, timeout: float, env: Mapping[str, str], cwd: Path | None = None) -> Finished:
    with start(command, cwd=cwd, env=env) as running:
        watch([running], timeout)
        return running.finish()
