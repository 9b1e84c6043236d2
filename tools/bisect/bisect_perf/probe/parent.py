"""A parent that has imported some dependencies, and forks the probe's processes. `measure/forks.py` drives it.

Each child gets a minder, which waits for it and passes each of its stops and its end on to the tool.
"""

from __future__ import annotations

import gc
import importlib
import importlib.util
import json
import os
import signal
import site
import sys
from typing import Any


def _import_all(modules: list[str]) -> bool:
    """Import those that are installed. If one fails, each process must meet that failure itself."""
    try:
        for module in modules:
            if importlib.util.find_spec(module.partition(".")[0]):
                importlib.import_module(module)
    except BaseException:
        return False
    return True


def _can_fork() -> bool:
    """A thread does not survive a fork, and a child could wait for it for ever. A BLAS ends its own when we fork."""
    if not (child := os.fork()):
        os._exit(0)
    os.waitpid(child, 0)
    return len(os.listdir("/proc/self/task")) == 1


def _become(orders: dict[str, Any], output: int) -> None:
    """Take on all that a process started in the child's own environment would have."""
    os.setpgid(0, orders["group"])
    for stream in (1, 2):
        os.dup2(output, stream)
    os.close(output)
    os.chdir(orders["cwd"])
    os.environ.clear()
    os.environ.update(orders["variables"])
    sys.executable, sys.prefix, sys.exec_prefix = orders["python"], orders["prefix"], orders["prefix"]
    sys.path.insert(sys.path.index(orders["dependencies"]), orders["revision"])
    site.addsitedir(orders["revision"])


def _mind(child: int, halts: int) -> None:
    os.write(halts, b"%d\n" % child)
    while True:
        _, status, usage = os.wait4(child, os.WUNTRACED)
        os.write(halts, b"%d %f\n" % (status, usage.ru_utime + usage.ru_stime))
        if not os.WIFSTOPPED(status):
            os._exit(0)


def serve(request: dict[str, Any]) -> str:
    """Fork a child whenever the tool wakes us. It returns only in a child, with the path of that child's request."""
    if not (_import_all(request["preload"]) and _can_fork()):
        os._exit(1)  # An ordinary exit would wait for the dependencies' threads.
    gc.freeze()  # Otherwise a child's first collection would touch, and so copy, every page of ours.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Nobody waits for a minder.
    while True:
        signal.raise_signal(signal.SIGSTOP)
        with open(request["orders"], encoding="utf-8") as file:
            orders = json.load(file)
        output, halts = (os.open(orders[pipe], os.O_WRONLY) for pipe in ("output", "halts"))
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.setpgid(0, 0)  # It must outlive this parent's group, to report the child's end.
            if child := os.fork():
                os.close(output)
                os.setpgid(child, orders["group"])
                _mind(child, halts)
            os.close(halts)
            _become(orders, output)
            return str(orders["request"])
        os.close(output)
        os.close(halts)
