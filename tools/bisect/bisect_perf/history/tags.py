"""Which commit a release was made from: by its tag, in any common spelling, or else by its content."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress

from packaging.version import InvalidVersion, Version

from bisect_perf.history.git import Repository

_COMMITS_COMPARED = 150  # A release is uploaded soon after its commit, and each comparison costs a git process.


def tagged_versions(tags: Iterable[str], package: str) -> dict[Version, str]:
    """Tags such as `1.2`, `v1.2`, `rel_1_2` and `name-v1.2`, but not those of another package beside it."""
    name = "[-_.]?".join(map(re.escape, package.split("-")))
    spelling = re.compile(rf"(?:\w+/)??({name}[-_./@ =]*)?(?:(?:releases?|rel|version|ver|v|r)[-_./]?)*(\d.*)", re.I)
    found: dict[Version, str] = {}
    for tag in tags:
        if match := spelling.fullmatch(tag):
            with suppress(InvalidVersion):
                version = Version(re.sub(r"(?<=\d)[-_](?=\d)", ".", match[2]))
                if match[1] or version not in found:
                    found[version] = tag
    return found


def commit_by_content(repository: Repository, sources: Iterable[bytes], day: str | None) -> str | None:
    """Of the commits just before a day, the oldest that holds most of these files, if it holds nearly all."""
    contents = (b"blob %d\0%s" % (len(data), data) for data in sources)
    wanted = {hashlib.new(repository.algorithm, content, usedforsecurity=False).hexdigest() for content in contents}
    commits = repository.latest(_COMMITS_COMPARED, day)
    repository.fetch_trees(commits)
    missing = {commit: len(wanted.difference(repository.blobs(commit).values())) for commit in reversed(commits)}
    best = min(missing, key=missing.__getitem__, default=None)
    if best in repository.boundary and missing[best]:
        return None  # The release may well be older than anything that this shallow clone has.
    # A build may generate a file or two that no commit holds, such as one with the version.
    return best if best and missing[best] <= min(2, len(wanted) // 3) else None
