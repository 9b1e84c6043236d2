"""Run as `python launcher.py PLAN COMMAND…`: mount the views that the JSON file PLAN names, pause, and become COMMAND.

The mounts exist only for this process and its children. It pauses so that none of this work is timed.
"""

import ctypes
import json
import os
import signal
import sys
from contextlib import suppress

_NEW_MOUNTS, _NEW_USERS = 0x00020000, 0x10000000  # CLONE_NEWNS and CLONE_NEWUSER
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000  # MS_BIND, MS_REC and MS_PRIVATE
_libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int, what: str) -> None:
    if result:
        sys.exit(f"{what}: {os.strerror(ctypes.get_errno())}")


def _mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    words = map(os.fsencode, (source, target, kind))
    _check(_libc.mount(*words, ctypes.c_ulong(flags), options.encode()), f"cannot mount {target}")


def _unshare() -> None:
    """Anyone but root needs a user namespace for that. They keep their own ids in it."""
    user, group = os.getuid(), os.getgid()
    if _libc.unshare(_NEW_MOUNTS):
        _check(_libc.unshare(_NEW_USERS | _NEW_MOUNTS), "cannot make a user namespace")
        for name, text in {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    _mount("none", "/", "", _RECURSIVE | _PRIVATE)


def _opened(path: str) -> str:
    """A name that leads to the real folder even after a view has covered it, and that needs no quoting."""
    return f"/proc/self/fd/{os.open(path, os.O_PATH)}"


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        plan = json.load(file)
    _unshare()
    views = {paths[0]: [*map(_opened, paths)] for paths in plan["views"]}
    uncovered = {path: _opened(path) for path in plan["uncovered"]}
    for path, (lower, upper, work) in views.items():
        _mount("overlay", path, "overlay", 0, f"lowerdir={lower},upperdir={upper},workdir={work},userxattr")
    for path, real in uncovered.items():
        if os.path.exists(path):
            _mount(real, path, "", _BIND | _RECURSIVE)
    for path in plan["written"]:  # A view copies a file when it is first opened for writing, which may take long.
        with suppress(OSError):
            os.close(os.open(path, os.O_WRONLY))
    os.chdir(plan["cwd"])
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and the command would inherit that.
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(signal.SIGSTOP)
    os.execv(sys.argv[2], sys.argv[2:])


if __name__ == "__main__":
    main()
