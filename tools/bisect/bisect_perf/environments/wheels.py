"""The wheel of each revision: downloaded, or built from an sdist or a checkout."""

import shutil
import zipfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from bisect_perf.environments.packing import is_buildable, pack
from bisect_perf.environments.pythons import Pythons, best_wheel, installable
from bisect_perf.environments.uv import Uv
from bisect_perf.errors import BuildError, WrongPythonError
from bisect_perf.history.checkout import Checkouts
from bisect_perf.history.git import GitError, run_git
from bisect_perf.history.index import Index, Release
from bisect_perf.history.missing_files import MissingFiles
from bisect_perf.history.package import Package, Packages
from bisect_perf.history.wheel import Wheel
from bisect_perf.model import Revision, digest
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import tail

_CHECKED = "checkout-checked-1"
"""This file marks an entry whose checkout had all that the build needs. The number is the version of that check."""


def _trusted(entry: Path) -> bool:
    """Earlier releases built from checkouts that they did not check."""
    return (entry / _CHECKED).exists() or not ((entry / "commit").exists() or (entry / "tag").exists())


def _apply(patch: str, checkout: Path) -> None:
    try:
        run_git(checkout, "apply", "--whitespace=nowarn", stdin=patch.encode())
    except GitError as error:
        raise BuildError(f"git apply refuses it ({error.reason})") from None


class Wheels:
    def __init__(self, cache: Cache, index: Index, packages: Packages, uv: Uv, pythons: Pythons) -> None:
        self._cache, self._index, self._packages, self._uv, self._pythons = cache, index, packages, uv, pythons
        self._known: dict[tuple[Revision, str], Wheel | BuildError] = {}
        self._makers: dict[tuple[Revision, str], Callable[[], Wheel]] = {}
        self._checkouts = Checkouts(cache)

    def of(self, revision: Revision, python: str) -> Wheel:
        if (revision, python) not in self._known:
            try:
                self._known[revision, python] = self._load(revision, python)
            except BuildError as error:
                self._known[revision, python] = type(error)(f"{revision} cannot be built: {error}", error.hint)
        known = self._known[revision, python]
        if isinstance(known, BuildError):
            raise known
        return known

    def adopt(self, revision: Revision, python: str, wheel: Wheel) -> None:
        """Use a wheel that was built elsewhere."""
        self._known[revision, python] = wheel

    def define(self, revision: Revision, python: str, make: Callable[[], Wheel]) -> None:
        """Give a made-up revision its wheel, which is made when it is first needed. `make` may raise `BuildError`."""
        self._makers[revision, python] = make

    def with_patch(self, revision: Revision, python: str, patch: str, files: Collection[str]) -> Wheel:
        """What `git apply` makes of a commit's checkout, once built, or of the named `files` of a release's wheel."""
        if commit := revision.commit:
            package = self._packages.get(revision.package)
            key = digest(revision, python, package.history().subfolder, package.is_application, patch)
            folder = self._cache.entry(
                "wheels", key, lambda to: self._from_commit(package, commit, python, to / "patch", patch)
            )
            return Wheel(next(folder.glob("*/*.whl")), origin="patch")
        wheel = self.of(revision, python)
        with self._cache.scratch() as scratch:
            # Inside another repository, git would pass over the patch's paths without a word.
            run_git(scratch, "init", "--quiet", "--template=")
            with zipfile.ZipFile(wheel.path) as archive:
                archive.extractall(scratch, wheel.files.keys() & files)
            _apply(patch, scratch)
            paths = {name: scratch / name for name in files}
            return wheel.edited({name: path.read_bytes() if path.exists() else None for name, path in paths.items()})

    def _load(self, revision: Revision, python: str) -> Wheel:
        if make := self._makers.get((revision, python)):
            return make()
        package = self._packages.get(revision.package)
        if commit := revision.commit:
            key = digest(revision, python, package.history().subfolder, *["application"] * package.is_application)
            folder = self._cache.entry(
                "wheels", key, lambda to: self._from_commit(package, commit, python, to / "commit"), _trusted
            )
        else:
            release = self._index.release(package.name, str(revision.version))
            key = digest(revision, python, self._index.identity_for([package.name]), release.files[0].sha256)
            folder = self._cache.entry(
                "wheels", key, lambda to: self._from_release(package, release, python, to), _trusted
            )
        path = next(folder.glob("*/*.whl"))
        wheel = Wheel(path, origin=path.parent.name)
        package.learn_location(wheel)
        return wheel

    def _from_release(self, package: Package, release: Release, python: str, folder: Path) -> None:
        if not installable(release, python):
            raise WrongPythonError(f"it has no wheel for Python {python} on this platform")
        problem = "its wheel holds no code"
        if file := best_wheel(release, python):
            (folder / "wheel").mkdir()
            if Wheel(self._index.download(file, folder / "wheel")).modules:
                return
            shutil.rmtree(folder / "wheel")
        if sdist := next((file for file in release.files if not file.is_wheel), None):
            try:
                with self._cache.scratch() as scratch:
                    return self._build(self._index.download(sdist, scratch), release.day, python, folder / "sdist")
            except BuildError as error:
                problem = str(error)
        commit = package.tagged(str(release.version))
        if commit is None:
            raise BuildError(f"{problem}, and its tag is not at hand", package.no_history)
        self._from_commit(package, commit, python, folder / "tag")

    def _from_commit(self, package: Package, commit: str, python: str, target: Path, patch: str = "") -> None:
        repository = package.history()
        with self._cache.scratch() as scratch:
            checkout = scratch / "checkout"
            found = self._checkouts.make(repository, commit, checkout)
            if patch:
                _apply(patch, checkout)
            missing = MissingFiles(found, checkout, source := checkout / package.project_folder(commit))
            with missing.building():
                if package.is_application and not is_buildable(source):
                    pack(source, package.name, scratch / "built")
                else:
                    self._build(source, repository.commit(commit).day, python, scratch / "built")
            missing.check(Wheel(next((scratch / "built").glob("*.whl"))))
            shutil.move(scratch / "built", target)
        (target.parent / _CHECKED).touch()

    def _build(self, source: Path, day: str | None, python: str, target: Path) -> None:
        """Build with the tools of the day or, failing that, of today."""
        interpreter = self._pythons.executable(python)
        command = ("build", "--wheel", "--no-sources", "--python", interpreter, "--out-dir", target, source)
        try:
            with suppress(BuildError):
                if day:
                    self._uv(*command, "--exclude-newer", f"{day}T23:59:59Z")
            if not any(target.glob("*.whl")):
                self._uv(*command)
        except BuildError as error:
            shutil.rmtree(target, ignore_errors=True)
            # uv sums the failure up after the build tool has spoken, and says less than that did.
            summary = ("error: Failed to build", "cause:", "hint:")
            said = [line for line in str(error).splitlines() if not line.lstrip().startswith(summary)]
            raise BuildError(tail("\n".join(said) or str(error), 8)) from None
        if not Wheel(next(target.glob("*.whl"))).modules:
            shutil.rmtree(target)
            raise BuildError("its build holds no code")
