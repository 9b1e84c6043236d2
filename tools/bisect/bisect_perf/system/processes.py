"""Running a command so that it cannot outlive us, fill our memory or wait for input."""

import math
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Literal, NamedTuple

import psutil

Ending = Literal["exited", "timed out", "out of memory"]
_KEPT_BYTES = 2**19  # Of each end of the output: a flood then costs a megabyte, and its last error survives.
_POLL_SECONDS = 0.5  # Limits are checked this seldom so as not to disturb a timing. An exit is noticed at once.
# This shell leads a process group, and kills the group when its input closes, which happens even if we are killed.
_GUARD = ("/bin/sh", "-c", "trap '' HUP; read _; kill -9 0")
# A descendant that leaves the group, as a daemon does, is recognized by inheriting this variable.
_MARK = "BISECT_PERF_PROCESS"


@dataclass(frozen=True)
class Finished:
    ending: Ending
    status: int
    output: str
    """Standard output and error together; of a flood, the first and the last half megabyte."""
    seconds: float
    cpu_seconds: float = 0.0
    """The CPU time of all its threads, and of the children that it waited for."""
    queued_seconds: float = 0.0
    """How long its first thread waited for a core, where the system tells."""
    memory_cap: int = 0
    """The bytes that it was killed for passing."""

    @property
    def ok(self) -> bool:
        return self.ending == "exited" and self.status == 0


class Group:
    """A process joins by starting in the process group `id`, with the variables in `mark`."""

    def __init__(self, leader: int) -> None:
        self.id, self.mark = leader, {_MARK: str(leader)}
        self._others = set(psutil.pids())

    def kill(self) -> None:
        with suppress(OSError):
            os.killpg(self.id, signal.SIGKILL)
        for pid in set(psutil.pids()) - self._others:
            with suppress(psutil.Error, OSError, SystemError):  # On macOS, psutil raises those for some processes.
                if (stray := psutil.Process(pid)).environ().get(_MARK) == str(self.id):
                    stray.kill()


@contextmanager
def process_group() -> Iterator[Group]:
    """A group whose processes are killed when the block ends, or when we die."""
    with subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0) as guard:
        group = Group(guard.pid)
        try:
            yield group
        finally:
            group.kill()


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


def resident_bytes(pid: int, beyond: float = math.inf) -> int:
    """The memory of a process and its descendants.

    Their sizes count the pages that forks share once for each. Sharing those out takes longer, and disturbs a timing,
    so it is done only for a sum that lies `beyond` a limit.
    """
    members, total = [], 0
    with suppress(psutil.Error):
        members = [root := psutil.Process(pid), *root.children(recursive=True)]
        total = sum(member.memory_info().rss for member in members)
    if total > beyond and members[1:]:
        with suppress(psutil.Error):
            sizes = [member.memory_full_info() for member in members]
            # macOS tells no shares. There the first process has all that it shares with the others.
            return sum(getattr(size, "pss", size.uss if place else size.rss) for place, size in enumerate(sizes))
    return total


class Halt(NamedTuple):
    """A process has stopped itself or ended. `status` is as `os.wait` gives it."""

    status: int
    cpu_seconds: float
    queued_seconds: float = 0.0


def _next_halt(pid: int, pauses: bool) -> Halt:
    queued, statistics = 0.0, Path(f"/proc/{pid}/schedstat")
    if statistics.exists():  # They can be read only until the ended process is waited for.
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT | (os.WSTOPPED if pauses else 0))
        queued = int(statistics.read_text().split()[1]) / 1e9
    _, status, usage = os.wait4(pid, os.WUNTRACED if pauses else 0)
    return Halt(status, usage.ru_utime + usage.ru_stime, queued)


class Running:
    """A started process. One that pauses sends itself SIGSTOP, and its clock stands still until `resume`.

    `next_halt` waits until it pauses or ends.
    """

    def __init__(self, pid: int, output: IO[bytes], group: Group, next_halt: Callable[[], Halt]) -> None:
        self.pid, self._group, self._next_halt = pid, group, next_halt
        self._output, self.seconds = _Output(output), 0.0
        self.status: int | None = None
        self._untimed = Halt(0, 0.0)
        self._ending: Ending = "exited"
        self._passed_cap = 0
        self._since, self._stopped, self._changed = time.monotonic(), False, threading.Condition()
        self._output.start()
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self) -> None:
        """A thread does the waiting, so that the moment of an exit or a pause is exact however seldom we poll."""
        while self.status is None:
            halt = self._next_halt()
            with self._changed:
                if not self._stopped:
                    self.seconds, self.halted = self.seconds + time.monotonic() - self._since, time.time()
                self._halt, self._stopped = halt, True
                if not os.WIFSTOPPED(halt.status):
                    self.status = os.waitstatus_to_exitcode(halt.status)
                self._changed.notify_all()

    def has_halted(self, within: float = 0.0) -> bool:
        """Whether it has paused or ended, or does so within these seconds."""
        with self._changed:
            return self._changed.wait_for(lambda: self._stopped, within)

    @property
    def paused(self) -> bool:
        with self._changed:
            return self._stopped and self.status is None

    def resume(self) -> None:
        with self._changed, suppress(ProcessLookupError):  # If it was killed just now, waiting will show that.
            if self.paused:
                self._since, self._stopped = time.monotonic(), False
                os.kill(self.pid, signal.SIGCONT)

    def restart_clocks(self) -> None:
        """Count nothing of what a paused process has done so far."""
        self.seconds, self._untimed = 0.0, self._halt

    def check(self, timeout: float, memory_cap: int | None) -> None:
        if self.seconds + time.monotonic() - self._since >= timeout:
            self._ending = "timed out"
        elif memory_cap and resident_bytes(self.pid, memory_cap) > memory_cap:
            self._ending, self._passed_cap = "out of memory", memory_cap
        else:
            return
        self.kill()

    def kill(self) -> None:
        """End it, with whatever it has started."""
        self._group.kill()
        with self._changed:
            self._changed.wait_for(lambda: self.status is not None)

    def so_far(self) -> Finished:
        """What a paused process has done, as if it had ended well."""
        cpu_seconds = self._halt.cpu_seconds - self._untimed.cpu_seconds
        queued = self._halt.queued_seconds - self._untimed.queued_seconds
        times = (self.seconds, cpu_seconds, queued)
        return Finished(self._ending, self.status or 0, self._output.text(), *times, self._passed_cap)

    def finish(self) -> Finished:
        self.kill()
        self._output.join(1)
        return self.so_far()


class Launch(NamedTuple):
    """How to start a command."""

    env: Mapping[str, str]
    cwd: Path | None = None
    stdin: Path = Path(os.devnull)
    pauses: bool = False
    outlived: bool = False
    """Whether those of its descendants that have joined other groups go on after it."""


@contextmanager
def start(command: Sequence[str | Path], launch: Launch) -> Iterator[Running]:
    with process_group() as group, launch.stdin.open("rb") as stdin:
        child = subprocess.Popen(
            command,
            cwd=launch.cwd,
            env=launch.env if launch.outlived else {**launch.env, **group.mark},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=group.id,
        )
        assert child.stdout
        child.returncode = 0  # `Running` waits for it, so `subprocess` must not.
        running = Running(child.pid, child.stdout, group, partial(_next_halt, child.pid, launch.pauses))
        try:
            yield running
        finally:
            if running.status is None:
                running.kill()


def watch(commands: Sequence[Running], timeout: float, memory_cap: int | None = None) -> None:
    """Wait until each command has ended or paused, or has been killed for passing a limit."""
    for awaited in commands:
        while not awaited.has_halted(min(_POLL_SECONDS, timeout)):
            for running in (each for each in commands if not each.has_halted()):
                running.check(timeout, memory_cap)


def run(command: Sequence[str | Path], *, timeout: float, env: Mapping[str, str], cwd: Path | None = None) -> Finished:
    with start(command, Launch(env, cwd)) as running:
        watch([running], timeout)
        return running.finish()
