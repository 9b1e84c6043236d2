"""Later points with a step undone, and the releases that edited a step's lines where there is no history."""

from bisect import bisect_left
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from bisect_perf.environments.wheels import Wheels
from bisect_perf.errors import BuildError
from bisect_perf.history.diffs.edits import Edit, Lines, hunks_between
from bisect_perf.history.diffs.patch import as_lines, carried, patched, python_files
from bisect_perf.history.git import GitError
from bisect_perf.history.package import Packages
from bisect_perf.history.wheel import Wheel
from bisect_perf.lines.refinement import CommitLines
from bisect_perf.model import Point, Revision, as_pin, digest, of_pin
from bisect_perf.search.requests import Undoing, Without

_UNDONE = "BISECT_PERF_UNDONE"
_UNKNOWN_SHARE = 0.25  # Of a step's edits, for a release that is only known to have touched some.


def _with(point: Point, revision: Revision) -> Point:
    held = {point.revision.package: as_pin(point.revision)} if point.revision else {}
    return point.repinned({**held, revision.package: None}).at(revision)


def _is_stamp(hunk: Edit, lines: Lines) -> bool:
    """Every release changes its version, which costs no time and would keep every undo from applying."""
    own = [line for line in (*lines[hunk.start : hunk.stop], *(hunk.lines or ())) if line.strip()]
    return PurePosixPath(hunk.file).stem.strip("_") == "version" or all("__version" in line for line in own)


@dataclass(frozen=True)
class _Undo:
    """`files` are the Python files that `hunks` edit, as the step left them. `others` go back whole."""

    before: Wheel
    after: Wheel
    files: Mapping[str, Lines]
    hunks: list[Edit]
    others: list[str]

    def onto(self, later: Wheel) -> Wheel:
        def is_unchanged(name: str) -> bool:
            return later.files.get(name) == self.after.files.get(name)

        touched = {hunk.file for hunk in self.hunks}
        arrivals = python_files(later, later.files.keys() - self.after.files if touched - later.files.keys() else ())
        files = python_files(later, touched) | arrivals
        moved = carried(self.hunks, self.files, files, arrivals)
        if moved is None or not all(map(is_unchanged, self.others)) or not (moved or self.others):
            raise BuildError("the undo does not apply")
        edits = {name: self.before.read(name) if name in self.before.files else None for name in self.others}
        for name, lines in patched(files, moved).items():
            edits[name] = None if lines is None else "".join(lines).encode()
        return later.edited(edits)


class Undoer:
    def __init__(self, wheels: Wheels, packages: Packages, commits: CommitLines) -> None:
        self._wheels, self._packages, self._commits = wheels, packages, commits
        self._undos: dict[tuple[Revision, Revision, str], _Undo] = {}
        self.made_up: set[Point] = set()
        """The points with a step undone, which are no place in any history."""

    def _from_git(self, package: str, old: str, new: str, names: list[str]) -> list[dict[str, Lines]]:
        """Git's text of those files of a wheel that the commits change. A build stamps others anew each time."""
        repository = self._packages.get(package).history()
        changed = repository.changed_files([old, new])[0]
        paths = {name: min((p for p in changed if f"/{p}".endswith(f"/{name}")), key=len, default="") for name in names}
        sides = []
        for commit in (old, new):
            present = repository.blobs(commit)
            texts = {name: repository.read_bytes(commit, path) for name, path in paths.items() if path in present}
            sides.append({name: as_lines(text) for name, text in texts.items()})
        return sides

    def _undo(self, old: Revision, new: Revision, python: str) -> _Undo:
        if (old, new, python) not in self._undos:
            before, after = self._wheels.of(old, python), self._wheels.of(new, python)
            names = before.differences(after)
            earlier, files = python_files(before, names), python_files(after, names)
            others = [name for name in names if name not in earlier and name not in files]
            if old.commit and new.commit:
                with suppress(GitError, UnicodeDecodeError):
                    earlier, files = self._from_git(new.package, old.commit, new.commit, [*{*earlier, *files}])
            hunks = [hunk for hunk in hunks_between(earlier, files) if not _is_stamp(hunk, files.get(hunk.file, ()))]
            self._undos[old, new, python] = _Undo(before, after, files, hunks, others)
        return self._undos[old, new, python]

    def _has_conflict(self, old: Revision, new: Revision, later: Revision, python: str) -> bool:
        """Comparing two large releases takes long, while one file that was edited again is soon found."""
        before, after, last = (self._wheels.of(revision, python) for revision in (old, new, later))
        for name in sorted({*before.differences(after)} & {*after.differences(last)} & last.files.keys()):
            earlier, files, now = (python_files(wheel, [name]) for wheel in (before, after, last))
            hunks = [hunk for hunk in hunks_between(earlier, files) if not _is_stamp(hunk, files.get(name, ()))]
            if earlier and files and carried(hunks, files, now, {}) is None:
                return True
        return False

    def _wheel(self, old: Revision, new: Revision, later: Revision, python: str) -> Wheel:
        if new.version and self._has_conflict(old, new, later, python):
            raise BuildError("the undo does not apply")
        return self._undo(old, new, python).onto(self._wheels.of(later, python))

    def without(self, request: Without) -> Point | None:
        """A moved pin goes back only where the point still has that very version. Code is undone by its hunks."""
        (before, after), point = request.step, request.point
        old, new, later = before.versions, after.versions, point.versions
        moved = [name for name in sorted(old.keys() | new.keys()) if old.get(name) != new.get(name)]
        subject = after.revision and after.revision.package
        if before.variables != after.variables or (before.python != after.python != point.python):
            return None
        if before.python != after.python:
            point = replace(point, python=before.python)
        edited = None
        for name in moved:
            is_commit = name == subject and after.revision and after.revision.commit
            if later.get(name) == new.get(name) and not is_commit:
                if not (point.revision and point.revision.package == name):
                    point = point.repinned({name: old.get(name)})
                elif name in old:
                    point = point.at(of_pin(name, old[name]))
                else:
                    return None
            elif name == subject and name in old and name in later:
                edited = [of_pin(name, versions[name]) for versions in (old, new, later)]
            else:
                return None
        if edited:
            revision = Revision(edited[0].package, commit=f"undo {digest(edited)}")
            wheel = partial(self._wheel, edited[0], edited[1], edited[2], point.python)
            self._wheels.define(revision, point.python, wheel)
            point = _with(point, revision)
        else:  # The variable sets it apart from a point of the history with the same versions.
            point = replace(point, variables=tuple(sorted([*point.variables, (_UNDONE, "1")])))
        self.made_up.add(point)
        return point

    def editing(self, request: Undoing) -> dict[int, float]:
        """The changes of a line that edit a step's lines: by git, or else all from the first that its undo misses."""
        old, new = (point.revision for point in request.step)
        if not (old and new) or old == new or (old.commit and new.commit):
            return self._commits.undoing(request)
        if any(not point.revision or point.revision.package != new.package for point in request.points):
            return {}

        def is_edited(point: Point) -> bool:
            assert point.revision
            try:
                self._wheel(old, new, point.revision, point.python)
            except BuildError:
                return True
            return False

        first = bisect_left(request.points, True, key=is_edited)
        return dict.fromkeys(range(max(first - 1, 0), len(request.points) - 1), _UNKNOWN_SHARE)
