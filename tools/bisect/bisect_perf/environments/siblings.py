"""The requirements that `tool.uv.sources` takes from a path, a workspace or git.

The index may hold a stranger's package of the same name, so it is never asked for one of these.
"""

import os
import tomllib
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from packaging.utils import canonicalize_name

from bisect_perf.errors import BuildError
from bisect_perf.history.package import Package, Packages, declared_name
from bisect_perf.model import Revision

Sources = dict[str, tuple[PurePosixPath, dict[str, Any]]]
"""By package, the folder whose pyproject.toml gives its source, and that source."""


def sources_of(package: Package, revision: Revision) -> Sources:
    """Those of a commit's project, and of the workspace around it. A release has none."""
    if not revision.commit:
        return {}
    repository, found = package.history(), Sources()
    own = package.project_folder(revision.commit)
    for folder in (*reversed(own.parents), own):
        with suppress(ValueError, AttributeError):
            text = repository.read(revision.commit, str(folder / "pyproject.toml"))
            uv = tomllib.loads(text).get("tool", {}).get("uv", {})
            for name, given in uv.get("sources", {}).items() if folder == own or "workspace" in uv else ():
                each = (source for source in (given if isinstance(given, list) else [given]) if "index" not in source)
                found |= {str(canonicalize_name(name)): (folder, source) for source in each}
    return found


def _member(package: Package, commit: str, name: str) -> PurePosixPath | None:
    repository = package.history()
    folders = (file.parent for file in map(PurePosixPath, repository.blobs(commit)) if file.name == "pyproject.toml")
    named = (each for each in folders if declared_name(lambda f, at=each: repository.read(commit, str(at / f))) == name)  # type: ignore[misc]
    return next(named, None)


def sibling(packages: Packages, package: Package, revision: Revision, name: str) -> Revision:
    """The commit of a requirement that one of `sources_of` gives. It is among `packages` from then on."""
    (folder, source), repository, commit = sources_of(package, revision)[name], package.history(), str(revision.commit)
    problem = f"{package.name} takes {name} from a source that is neither in its checkout nor in git."
    hint = f"Search in a clone that holds it. If the index's {name} is yours, add --with {name}==VERSION."
    if url := source.get("git"):
        other = packages.at(name, url).history()
        ref = source.get("rev") or source.get("tag") or source.get("branch") or "HEAD"
        if not (other.fetch_commit(ref) and (found := other.resolve(ref))):
            raise BuildError(f"{name} has no {ref}.", hint)
        return Revision(name, commit=found)
    place = _member(package, commit, name) if source.get("workspace") else None
    if "path" in source:
        place = PurePosixPath(os.path.normpath(folder / source["path"]))
    is_inside = place and not place.is_absolute() and ".." not in place.parts
    if not (place and is_inside and not repository.is_bare and (repository.top / place).is_dir()):
        raise BuildError(problem, hint)
    packages.at(name, str(repository.top / place))
    return Revision(name, commit=repository.last_change(commit, str(place)))
