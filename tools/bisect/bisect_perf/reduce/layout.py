"""Where a patch is applied: in a checkout of the repository if one can be built, and else in the unpacked wheel."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from bisect_perf.history.diffs.edits import Edit, Files, Lines
from bisect_perf.history.diffs.patch import as_lines, carried
from bisect_perf.history.diffs.pieces import Piece
from bisect_perf.history.package import Package
from bisect_perf.model import Revision

_COMPILED = (".so", ".pyd", ".dylib")


def is_pure(names: Collection[str]) -> bool:
    """Whether a wheel with these files needs no compiler."""
    return not any(name.endswith(_COMPILED) for name in names)


class Layout:
    """`names` are all the files of the revision's wheel."""

    def __init__(self, package: Package, revision: Revision, names: Collection[str]) -> None:
        self._repository, self._names = package.repository if package.is_open else None, names
        tag = package.tagged(revision.version) if self._repository and revision.version and is_pure(names) else None
        self.revision = Revision(revision.package, commit=tag) if tag else revision
        """What the patch is applied to: a release stands for its wheel, and a commit for its checkout."""
        commit = self.revision.commit
        self._paths = sorted(self._repository.blobs(commit), key=len) if self._repository and commit else []

    def path_of(self, file: str) -> str:
        """A file that a patch brings back lies beside the package's others."""
        known = [file, *(name for name in self._names if name.partition("/")[0] == file.partition("/")[0])]
        roots = (path.removesuffix(name) for name in known for path in self._paths if f"/{path}".endswith(f"/{name}"))
        return next(roots, "") + file

    def sources(self, files: Files) -> Files:
        """The text of some of the wheel's files before the build, less those that the build made."""
        if not (self._repository and self.revision.commit):
            return files
        found: dict[str, Lines] = {}
        for file in files:
            if (path := self.path_of(file)) in self._paths:
                with suppress(UnicodeDecodeError):
                    found[file] = as_lines(self._repository.read_bytes(self.revision.commit, path))
        return found


def in_sources(edit: Edit, files: Files, sources: Files) -> Iterator[Edit]:
    """An edit of the wheel's files, for their sources. What it does to lines that the build wrote is left out."""
    if files.get(edit.file) == sources.get(edit.file):
        yield edit
    elif edit.file not in sources:
        return
    elif edit.is_file:
        yield replace(edit, stop=len(sources[edit.file]))
    elif moved := carried([edit], files, sources, {}):
        yield from moved
    elif edit.is_several:
        # A statement that the build wrote stays, so its earlier form is not brought back beside it.
        kept = [part for part in edit.parts if not carried([part], files, sources, {})]
        labels = {Piece(0, 0, part.new).label for part in kept if part.new}
        for part in edit.parts:
            if not (part.old and Piece(0, 0, part.old).label in labels):
                yield from in_sources(part, files, sources)
