"""Which later commits edit a change's lines, judged by the text of their lines alone."""

from collections import Counter
from collections.abc import Sequence

from bisect_perf.history.git import GitError, Repository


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
    """The commits after `old` and up to `new` that edit lines of `change` in `files`, and the share each undoes."""
    if not files:
        return {}
    try:
        made, patches = _edits(repository.patch(*change, files)), repository.patches(old, new, files)
    except GitError:  # The repository has lost a version of one of the files.
        return {}
    size, shares = sum(map(abs, made.values())), {}
    for commit, patch in patches.items():
        later = _edits(patch)
        undone = sum(min(abs(count), abs(made[line])) for line, count in later.items() if count * made[line] < 0)
        if undone:
            shares[commit] = undone / size
    return shares
