"""A set of edits as files, as a diff that `git apply` takes, and as edits of a later revision."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher, unified_diff

from bisect_perf.history.diffs.edits import Edit, Files, Lines, applied
from bisect_perf.history.wheel import Wheel

Patched = Mapping[str, Lines | None]
"""The new lines of each file that changes, or None for one that goes."""


def as_lines(content: bytes) -> Lines:
    return tuple(line.decode() for line in content.splitlines(keepends=True))


def python_files(wheel: Wheel, names: Iterable[str]) -> dict[str, Lines]:
    """Those of the named files that a patch can hold."""
    found = {}
    for name in (name for name in names if name in wheel.files and name.endswith(".py") and ".data/" not in name):
        with suppress(UnicodeDecodeError):
            found[name] = as_lines(wheel.read(name))
    return found


def patched(files: Files, edits: Iterable[Edit]) -> Patched:
    by_file = defaultdict(list)
    for edit in edits:
        by_file[edit.file].append(edit)
    return {file: applied(files.get(file, ()), by_file[file]) for file in sorted(by_file)}


def _file_diff(path: str, old: Lines | None, new: Lines | None) -> Iterator[str]:
    yield f"diff --git a/{path} b/{path}\n"
    if old is None or new is None:
        yield f"{'new' if old is None else 'deleted'} file mode 100644\n"
    ending = "\t" * (" " in path)  # This is how git marks the end of a name with a space in it.
    source, target = (
        "/dev/null" if lines is None else f"{side}/{path}{ending}" for side, lines in (("a", old), ("b", new))
    )
    for line in unified_diff(old or (), new or (), source, target):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def diff(files: Files, after: Patched, path_of: Callable[[str], str] = str) -> str:
    changed = (file for file in after if after[file] != files.get(file))
    return "".join(line for file in changed for line in _file_diff(path_of(file), files.get(file), after[file]))


def changed_lines(text: str) -> int:
    return sum(line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- ")) for line in text.split("\n"))


def _successor(lines: Lines, arrivals: Files) -> str | None:
    """The file that a file was renamed to: the new one that holds most of its lines, and at least half."""
    own = set(lines)
    shared, file = max(((len(own.intersection(arrivals[file])), file) for file in arrivals), default=(0, None))
    return file if 2 * shared >= len(own) else None


def _moved(edit: Edit, file: str, places: Mapping[int, int], lines: Lines) -> Edit | None:
    """An edit needs its own lines unchanged and together. An insertion keeps to the line before it, or the next."""
    following = next((line for line in range(edit.start, len(lines)) if lines[line].strip()), len(lines))
    anchors = [line for line in (edit.start - 1, following) if line in places][:1]
    shifts = {places[line] - line if line in places else None for line in range(edit.start, edit.stop) or anchors}
    if len(shifts) != 1 or (shift := shifts.pop()) is None:
        return None
    return replace(edit, file=file, start=edit.start + shift, stop=edit.stop + shift)


def carried(edits: Iterable[Edit], files: Files, later: Files, arrivals: Files) -> list[Edit] | None:
    """The same edits for a later revision, or None if it has changed their lines. `arrivals` are its new files."""
    found: list[Edit | None] = []
    places: dict[str, dict[int, int]] = {}
    for edit in edits:
        if edit.is_file:
            found.append(edit if later.get(edit.file) == files.get(edit.file) else None)
            continue
        lines = files[edit.file]
        if not (file := edit.file if edit.file in later else _successor(lines, arrivals)):
            return None
        if edit.file not in places:
            blocks = SequenceMatcher(None, lines, later[file]).get_matching_blocks()
            places[edit.file] = {i + k: j + k for i, j, size in blocks for k in range(size)}
        found.append(_moved(edit, file, places[edit.file], lines))
    return None if None in found else [*filter(None, found)]
