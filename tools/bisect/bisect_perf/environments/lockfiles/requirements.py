"""`pip freeze` output and requirements files, in which every line that applies must pin one version."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement

from bisect_perf.environments.lockfiles.files import LockFile
from bisect_perf.environments.lockfiles.pins import PARSE_ERRORS, Pins, without_urls
from bisect_perf.errors import InputError
from bisect_perf.report import notes

INSTALLER = "pip install"
MAX_DEPTH = 20  # Of `-r` includes: far beyond any real project, and well within Python's recursion limit.
MAX_REQUIREMENT = 10_000  # Characters. No real entry comes near, and longer ones are slow to match.

_COMMENT = re.compile(r"(?:^|\s)#.*")
_INCLUDE = re.compile(r"(?:-r|--requirement\b)[\s=]*+(.+)")
_EDITABLE = re.compile(r"(?:-e|--editable\b)[\s=]*+")
_OPTION = re.compile(r"-[ifc]|--[a-z-]++")
_TRAILING_OPTIONS = re.compile(r"\s--[a-z].*")
_URL = re.compile(r"[a-z+]++://|git\+")
_LOCAL = re.compile(r"\.|/|~|file:|[A-Za-z]:[\\/]")
_GIT = re.compile(r"git\+([a-z]++://[^/]*+[^@#]*+)(?:@([^#]++))?")
_NAME_IN_URL = re.compile(r"[#&]egg=([\w.]++(?:-(?!\d)[\w.]++)*+)|/(\w[\w.]*+)-\d[^/]*\.(?:whl|tar\.gz)")
_FREEZE = "`pip list --format=freeze` writes a file that works, also in a conda environment."


def recognizes(file: LockFile) -> bool:
    return not file.toml


def read(file: LockFile, pins: Pins) -> None:
    seen, room = {os.path.realpath(file.path)}, file.room

    def follow(current: LockFile, depth: int) -> None:
        nonlocal room
        room = current.room
        for number, line in _logical_lines(current.text):
            where = f"{current.name}, line {number}"
            if len(line) > MAX_REQUIREMENT or "\0" in line:
                raise InputError(f"{where}: this is not a requirement.", hint=f"Save it as UTF-8. {_FREEZE}")
            if not (include := _INCLUDE.fullmatch(line)):
                _read_line(line, where, pins, file.path.parent)
                continue
            if ":/" in include[1] or depth == MAX_DEPTH:
                raise InputError(
                    f"{where}: includes must be local files, at most {MAX_DEPTH} deep.",
                    hint="Paste the included pins into this file.",
                )
            included = current.path.parent / include[1].strip("'\"").replace("\\", "/")
            if (real := os.path.realpath(included)) not in seen:
                seen.add(real)
                follow(LockFile(included, where, room, file.origin), depth + 1)

    follow(file, 0)


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each entry without its comments and hashes, and the number of the line that it starts on."""
    parts: list[str] = []
    for number, physical in enumerate([*text.split("\n"), ""], 1):
        part = _COMMENT.sub("", physical).rstrip()
        parts.append(part.removesuffix("\\"))
        if not part.endswith("\\"):
            if line := _TRAILING_OPTIONS.sub("", "".join(parts).strip()).strip():
                yield number - len(parts) + 1, line
            parts = []


def _add_url(name: str, url: str, where: str, pins: Pins) -> None:
    pins.add_url(name, url, where)
    if git := _GIT.match(url):
        pins.add_git(name, git[1], git[2])


def _read_line(line: str, where: str, pins: Pins, folder: Path) -> None:
    editable = _EDITABLE.match(line)
    target = line[editable.end() :] if editable else line
    named = _NAME_IN_URL.search(target)
    if named and (_URL.match(target) or _LOCAL.match(target)):
        url, _, marker = target.partition("; ")
        if pins.applies(marker, where):
            _add_url(named[1] or named[2], url.strip(), where, pins)
    elif _URL.match(target) and not _LOCAL.match(target):
        pins.inexact[where] = notes.UrlLeftOut(where)
    elif editable or _LOCAL.match(target):
        pins.add_folder(without_urls(target), where, folder / target.partition("[")[0].removeprefix("file://"))
    elif option := _OPTION.match(line):
        pins.notes.append(notes.OptionIgnored(where, option[0]))
    else:
        _read_requirement(line, where, pins)


def _read_requirement(line: str, where: str, pins: Pins) -> None:
    try:
        requirement = Requirement(line)
        marker = str(requirement.marker or "")
    except PARSE_ERRORS:
        raise InputError(
            f"{where}: `{without_urls(line)}` is not a requirement.",
            hint=f"Write it as NAME==VERSION, or remove it. {_FREEZE}",
        ) from None
    if not pins.applies(marker, where):
        return
    exact = [s.version for s in requirement.specifier if s.operator in ("==", "===") and "*" not in s.version]
    if requirement.url:
        _add_url(requirement.name, requirement.url, where, pins)
    elif not exact:
        raise InputError(
            f"{where}: `{without_urls(line)}` does not pin one version.",
            hint=f"Write {requirement.name}==VERSION. {_FREEZE}",
        )
    for version in sorted(exact):
        pins.add(requirement.name, version, where)
