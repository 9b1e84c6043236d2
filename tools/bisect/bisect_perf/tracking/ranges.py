"""Reading a sweep's RANGE: some releases, or some commits of a branch."""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import Any, Protocol, TypeVar

from packaging.version import Version

from bisect_perf.errors import InputError
from bisect_perf.history.git import DEEPEN, Repository
from bisect_perf.history.index import Index
from bisect_perf.history.package import Package
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.workloads.files import RECORDED


class _Ordered(Protocol):
    """A release's version, or a commit's position on its branch."""

    def __lt__(self, other: Any, /) -> bool: ...


T = TypeVar("T", bound=_Ordered)
LeftOut = dict[str, list[str]]
"""By the reason, the revisions that a reader might expect to be swept, and that are not."""
_EARLIER = "earlier, and RANGE does not name them"
_AT_FIRST = 5  # With no RANGE and nothing recorded, this many of the latest revisions make a history worth a look.
_RELEASES = re.compile(r"NEW|(\s*v?\d+([.!][\w.+-]*)?\s*|,|\.\.)*")


def _chosen(text: str | None, known: Sequence[T], recorded: Sequence[T], read: Callable[[str], T]) -> list[T]:
    """`A..B` includes both, and either may be left out. Commas join ranges and single revisions.

    With no text it runs from the first recorded revision, and `NEW` runs from the last, which a new one is to be
    compared with.
    """
    if not text or text == "NEW":
        start: T = recorded[-1 if text else 0] if recorded else known[-_AT_FIRST:][0]
        return [start, *(other for other in known if start < other)]
    chosen: set[T] = set()
    for part in filter(None, text.split(",")):
        low, dots, high = (word.strip() for word in part.partition(".."))
        first: T = read(low) if low else known[0]
        last: T = read(high) if high else known[-1] if dots else first
        if last < first:
            raise InputError(f"The range {part} runs backwards.", "Give the older one first.")
        chosen |= {first, last, *(other for other in known if first < other < last)}
    return sorted(chosen)


def releases(index: Index, table: LockTable, text: str | None, pre: bool = False) -> tuple[list[str], LeftOut]:
    listed = index.releases(table.package)
    known = [release.version for release in listed if release.ordinary or (pre and not release.yanked)] or [
        release.version for release in listed
    ]
    recorded = [*map(Version, table.versions)]
    chosen = _chosen(text, known, recorded, lambda word: index.release(table.package, word).version)
    within = [
        each for each in listed if chosen[0] < each.version < chosen[-1] and each.version not in {*known, *chosen}
    ]
    left_out = {
        "yanked": [str(each.version) for each in within if each.yanked],
        "pre-releases, which --pre adds": [str(each.version) for each in within if not each.yanked],
        _EARLIER: [] if text or recorded else [str(each) for each in reversed(known) if each < chosen[0]],
    }
    return [*map(str, chosen)], left_out


def branch_of(package: Package, text: str | None) -> str | None:
    """The branch that RANGE lies on: the one that it ends with, or the checked-out one. Releases have none."""
    words = [word.strip() for word in re.split(r",|\.\.", text or "") if word.strip()]
    if package.index:
        may_be_refs = not _RELEASES.fullmatch(text or "") and package.repository
        if not (may_be_refs and any(package.history().resolve(word) for word in words)):
            return None
    for ref in (*words[-1:], "HEAD"):
        if branch := package.history().branch(ref):
            return branch
    raise InputError(f"{package.history().location} is on no branch.", "End RANGE with one, as in v1.0..main.")


def _worth_measuring(repository: Repository, path: Sequence[str], positions: Sequence[int]) -> list[int]:
    """A commit that only stores a sweep's results would otherwise give the next sweep something to store."""
    start = max(positions[0] - 1, 0)
    changes = dict(enumerate(repository.changed_files(path[start : positions[-1] + 1]), start + 1))

    def only_records(files: Sequence[str]) -> bool:
        return bool(files) and all("@" in file and {*PurePosixPath(file).parts} & {*RECORDED} for file in files)

    return [position for position in positions if not only_records(changes.get(position, ()))] or list(positions)


def commits(package: Package, table: LockTable, text: str | None, tags_only: bool) -> tuple[list[str], LeftOut]:
    """The table learns the position of every commit on its branch."""
    repository, branch = package.history(), str(table.branch)
    if repository.boundary:
        raise InputError(f"{repository.location} is a shallow clone, so its commits cannot be put in order.", DEEPEN)
    last = (text or "").rpartition(",")[2].rpartition("..")[2].strip()
    tip = last if last and repository.branch(last) else "HEAD"
    path = repository.first_parents(str(package.revision(tip).commit))
    positions = {commit: position for position, commit in enumerate(path)}
    for commit, position in table.positions.items():
        if position < len(path) and path[position] != commit:
            hint = f"Move {table.name} out of results/ and envs/ to start anew, or sweep with another --root."
            raise InputError(f"{branch} has been rewritten, and no longer holds the recorded {commit[:9]}.", hint)
    recorded = sorted(position for position in table.positions.values() if position < len(path))
    table.positions |= positions

    def read(word: str) -> int:
        if (commit := str(package.revision(word).commit or package.tagged(word))) not in positions:
            hint = f"Give one that `git log --first-parent {branch}` shows, or end RANGE with its branch."
            raise InputError(f"{word} is not a commit of {branch} itself.", hint)
        return positions[commit]

    tagged = repository.tags_by_commit()
    if not (known := [position for commit, position in positions.items() if not tags_only or commit in tagged]):
        raise InputError(f"No commit of {branch} has a tag.", "Leave out --releases-only.")
    chosen = _chosen(None if text == tip else text, known, recorded, read)
    kept = chosen if tags_only else _worth_measuring(repository, path, chosen)
    left_out = {
        "they only record results": [each for each in chosen if each not in kept],
        "they have no tag": sorted({*range(chosen[0], chosen[-1])} - {*known, *chosen}),
        _EARLIER: [] if text not in (None, tip) or recorded else [each for each in reversed(known) if each < chosen[0]],
    }
    return [path[each] for each in kept], {why: [path[each][:9] for each in left] for why, left in left_out.items()}
