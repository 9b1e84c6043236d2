"""Where a wheel's files lie in the repository, so that a patch applies there."""

from collections.abc import Collection

from bisect_perf.history.package import Package
from bisect_perf.model import Revision
from bisect_perf.reduce.edits import Lines


class Layout:
    """With no history at hand, the files are where the wheel has them. `names` are all the wheel's files."""

    def __init__(self, package: Package, revision: Revision, names: Collection[str]) -> None:
        self._repository, self._names = package.repository if package.is_open else None, names
        self._commit = (revision.commit or package.tagged(str(revision.version))) if self._repository else None
        self._paths = sorted(self._repository.blobs(self._commit), key=len) if self._repository and self._commit else []

    def path_of(self, file: str) -> str:
        """A file that a patch brings back lies beside the package's others."""
        known = [file, *(name for name in self._names if name.partition("/")[0] == file.partition("/")[0])]
        roots = (path.removesuffix(name) for name in known for path in self._paths if f"/{path}".endswith(f"/{name}"))
        return next(roots, "") + file

    def is_generated(self, file: str, lines: Lines) -> bool:
        """Whether the build wrote the file, as it may one that holds the version."""
        if not (self._repository and self._commit):
            return False
        return self._repository.read_bytes(self._commit, self.path_of(file)) != "".join(lines).encode()
