"""Which releases shipped a commit, by the tags and the index."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from packaging.version import Version

from bisect_perf.history.git import GitError, Repository
from bisect_perf.history.index import Release

_MOST_COMPARED = 20  # Backports go to the latest few releases, and looking in each costs a git process.


class Shipping(NamedTuple):
    """`last` and `first` are plain versions, and the rest are written for a reader."""

    last: str | None
    """The last regular release without the change."""
    first: str | None
    """The first regular release with the commit."""
    early: tuple[str, ...] = ()
    """The pre-releases and yanked releases that held it before that."""
    copies: tuple[str, ...] = ()
    """The releases before that which hold its patch as another commit."""
    untagged: tuple[str, ...] = ()
    """The releases between the two of which nothing is known."""


def labelled(version: Version, yanked: bool) -> str:
    return f"{version}{' (yanked)' if yanked else ' (pre-release)' if version.is_prerelease else ''}"


def regular(yanked: Mapping[Version, bool]) -> list[Version]:
    """The versions that an installer took in their day, in order. Until a first final release, pre-releases count."""
    kept = sorted(version for version in yanked if not yanked[version])
    final = [version for version in kept if not version.is_prerelease]
    return [version for version in kept if not final or version < final[0]] + final


def shipping(
    repository: Repository,
    tags: Mapping[Version, str],
    listed: Sequence[Release],
    commit: str,
    without: str | None,
    holding: str | None,
) -> Shipping:
    """`without` and `holding` are releases that are known to enclose the commit, and only those between are judged.

    Where the index lists no releases, the tags stand for them.
    """
    yanked = {r.version: r.yanked for r in listed} or {version: False for version in tags if not version.is_devrelease}
    usual = regular(yanked)
    inside = [v for v in sorted(yanked) if not (without and holding) or Version(without) < v < Version(holding)]

    def among(names: Iterable[str]) -> set[Version]:
        wanted = set(names)
        return {version for version in inside if tags.get(version) in wanted}

    def written(versions: Iterable[Version]) -> tuple[str, ...]:
        return tuple(labelled(version, yanked[version]) for version in sorted(versions))

    holders, ancestors = among(repository.tags(containing=commit)), among(repository.tags(merged_into=commit))
    first = min(holders.intersection(usual), default=Version(holding) if holding else None)
    earlier = [version for version in inside if first is None or version < first]
    lacking = [version for version in earlier if version in tags and version not in holders]
    copies = set()
    with suppress(GitError):  # A partial clone may lack the files that comparing patches takes.
        for version in [each for each in lacking if each not in ancestors][-_MOST_COMPARED:]:
            if repository.has_copy(f"refs/tags/{tags[version]}", commit):
                copies.add(version)
    # Every release lacks an unreleased commit, so the one that it follows is named.
    clean = (v for v in lacking if v in usual and v not in copies and (first or v in ancestors))
    last = max(clean, default=Version(without) if without else None)
    return Shipping(
        str(last) if last else None,
        str(first) if first else None,
        written(holders.intersection(earlier)),
        written(copies),
        written(v for v in earlier if v not in tags and last and v > last),
    )
