"""Which later commits undo a change's edits, judged by the text of their lines alone."""

from collections import Counter
from collections.abc import Sequence

from bisect_perf.history.git import GitError, Repository

_LEAST_OVERLAP = 0.5  # Of the smaller of two patches. Rewriting a line that the change added gives exactly this.


def _edits(patch: str) -> Counter[tuple[str, str]]:
    """For each file and text of a line, how many more there are after a patch. A line that only moves counts 0."""
    edits: Counter[tuple[str, str]] = Counter()
    for part in f"\n{patch}".split("\ndiff --git ")[1:]:
        header, _, hunks = part.partition("\n@@")
        file = header.partition("\n")[0]
        for line in hunks.split("\n"):
            if line.startswith(("+", "-")) and (text := line[1:].strip()):
                edits[file, text] += 1 if line[0] == "+" else -1
    return edits


def undoing_commits(
    repository: Repository, change: tuple[str, str], files: Sequence[str], old: str, new: str
) -> dict[str, float]:
    """The commits after `old` and up to `new` that undo edits of `change` in `files`, with the share that each does."""
    if not files:
        return {}
    try:
        made, patches = _edits(repository.patch(*change, files)), repository.patches(old, new, files)
    except GitError:  # The repository has lost a version of one of the files. The search can still look for a dip.
        return {}
    size, shares = sum(map(abs, made.values())), {}
    for commit, patch in patches.items():
        later = _edits(patch)
        undone = sum(min(abs(count), abs(made[line])) for line, count in later.items() if count * made[line] < 0)
        if undone and undone >= _LEAST_OVERLAP * min(size, sum(map(abs, later.values()))):
            shares[commit] = undone / size
    return shares
