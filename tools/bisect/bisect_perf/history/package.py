"""A package's history: its releases on the index and its commits in git."""

import configparser
import difflib
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from bisect_perf.errors import BuildError, InputError, UnreachableError
from bisect_perf.history.git import DEEPEN, Repository
from bisect_perf.history.index import Index
from bisect_perf.history.shipping import Shipping, regular, shipping
from bisect_perf.history.tags import commit_by_content, tagged_versions
from bisect_perf.history.wheel import Wheel
from bisect_perf.model import LATEST, Revision
from bisect_perf.profiles import profile, profiles
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import redact

_FORGE = re.compile(r"(?:^|[/@.])(github\.com|gitlab\.com|codeberg\.org|bitbucket\.org)[/:]([\w.-]+)/([\w.-]+)")
BUILD_FILES = ("pyproject.toml", "setup.cfg", "setup.py")


def is_location(text: str) -> bool:
    """Does this name a git repository, as opposed to a package on the index?"""
    return text.startswith((".", "~")) or "/" in text or ":" in text


def _web_address(url: str) -> str | None:
    match = _FORGE.search(url)
    if not match or match[2] == "sponsors":
        return None
    return f"https://{match[1]}/{match[2]}/{match[3].removesuffix('.git')}"


def declared_name(read: Callable[[str], str]) -> str | None:
    """A project's name, as far as its build files state it without being run."""
    with suppress(ValueError):
        data = tomllib.loads(read("pyproject.toml"))
        if name := data.get("project", {}).get("name") or data.get("tool", {}).get("poetry", {}).get("name"):
            return canonicalize_name(name)
    with suppress(configparser.Error):
        parser = configparser.RawConfigParser()
        parser.read_string(read("setup.cfg"))
        return canonicalize_name(parser.get("metadata", "name"))
    match = re.search(r"""\b(?:project_|package_)?name\s*=\s*['"]([\w.-]+)['"]""", read("setup.py"), re.I)
    return canonicalize_name(match[1]) if match else None


def declared_python(read: Callable[[str], str]) -> str | None:
    """The Pythons that a project is for, as far as its build files state them."""
    with suppress(ValueError, AttributeError):
        if required := tomllib.loads(read("pyproject.toml")).get("project", {}).get("requires-python"):
            return str(required)
    text = f"{read('setup.cfg')}\n{read('setup.py')}"
    match = re.search(r"""^\s*python_requires\s*=\s*['"]?([^'"\n]+)""", text, re.MULTILINE)
    return match[1] if match else None


class Package:
    """`index` is None for a package given as a repository: the index is never asked about it.

    An application lies in the very folder of its location, and needs no build files.
    """

    def __init__(
        self,
        name: str,
        cache: Cache,
        index: Index | None,
        location: str | None = None,
        extras: tuple[str, ...] = (),
        is_application: bool = False,
    ) -> None:
        self.name, self.index, self.extras, self._cache = name, index, extras, cache
        self.location = location or profile(name).repository
        self.is_application = is_application
        self.varying_files: list[str] = []
        """For an application, the files that its commits differ in, and that a process takes from the commit."""
        self._web: str | None = None
        self.no_history = ""
        """Why `repository` is None."""

    @classmethod
    def named(cls, text: str, cache: Cache, index: Index, repo: str | None = None) -> "Package":
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            raise InputError(f"{text!r} is not a package's name.", "Write a repository as ./path or a URL.") from None
        name = canonicalize_name(requirement.name)
        if requirement.specifier or requirement.url:
            raise InputError(f"{redact(text)} holds a version.", f"Give the name alone: {name}.")
        if not index.releases(name):
            near = difflib.get_close_matches(name, profiles())
            guess = f"Did you mean {' or '.join(near)}? " if near else "Check the spelling. "
            raise InputError(f"The index has no package {name}.", f"{guess}For a local repository, write ./{text}.")
        return cls(name, cache, index, repo, tuple(sorted(requirement.extras)))

    def learn_location(self, wheel: Wheel) -> None:
        """Take the repository from a release's metadata, unless one is known."""
        links = wheel.metadata.get("project_urls", {})
        ranked = sorted(links, key=lambda label: not re.search("source|repo|code|git", label, re.I))
        urls = [*(links[label] for label in ranked), wheel.metadata.get("home_page", "")]
        self._web = self._web or next(filter(None, map(_web_address, urls)), None)
        self.location = self.location or self._web

    @cached_property
    def repository(self) -> Repository | None:
        if self.location is None:
            self.no_history = f"{self.name}'s metadata names no repository."
            return None
        try:
            return Repository(self.location, self._cache)
        except UnreachableError as error:
            self.no_history = str(error)
            return None

    @property
    def is_open(self) -> bool:
        """Whether `repository` is known already, so that asking for it fetches nothing."""
        return "repository" in vars(self)

    def history(self) -> Repository:
        if self.repository is None:
            raise UnreachableError(self.no_history, "Give the path of a clone, with --repo for an index package.")
        return self.repository

    @property
    def web(self) -> str | None:
        """The repository's pages, for links."""
        origin = self.repository.origin if self.repository else ""
        urls = (profile(self.name).repository, self._web, self.location, origin)
        return next(filter(None, (_web_address(url) for url in urls if url)), None)

    @cached_property
    def _tags(self) -> dict[Version, str]:
        return tagged_versions(self.history().tags(), self.name)

    def tagged(self, version: str) -> str | None:
        with suppress(InvalidVersion):
            if self.repository and (tag := self._tags.get(Version(version))):
                return self.repository.resolve(f"refs/tags/{tag}")
        return None

    def commit_of(self, release: Revision, wheel: Callable[[], Wheel]) -> str | None:
        """The commit of a release: its tag's, or else the one that holds the wheel's files."""
        if release.version is None or self.repository is None:
            return release.commit
        if commit := self.tagged(release.version):
            return commit
        built = wheel()
        sources = [built.read(name) for name in built.files if name.endswith(".py")]
        return commit_by_content(self.repository, sources, self.day(release))

    def releases_around(self, commit: str, without: str | None = None, holding: str | None = None) -> Shipping:
        """Which releases lack a commit, and which shipped it. Give the two that are known to enclose it, if any."""
        listed = self.index.releases(self.name) if self.index else []
        return shipping(self.history(), self._tags, listed, commit, without, holding)

    def spelt_out(self, text: str) -> str:
        """For `latest`, the newest release or else its tag. A repository may have a ref of that name, which stays."""
        if text != LATEST or (not self.index and self.history().resolve(text)):
            return text
        listed = {r.version: r.yanked for r in self.index.releases(self.name)} if self.index else {}
        if not (versions := regular(listed or dict.fromkeys(self._tags, False))):
            raise InputError(f"{self.name} has no release, so none is the {LATEST}.", "Give a branch or a commit.")
        return str(versions[-1]) if listed else self._tags[versions[-1]]

    def revision(self, text: str) -> Revision:
        """A version or a git ref, as the user wrote it."""
        if self.index and (release := self.index.find(self.name, text)):
            return Revision(self.name, version=str(release.version))
        if self.index and re.fullmatch(r"v?\d+(\.\d+)+", text):
            self.index.release(self.name, text)  # This raises, and names the nearest releases.
        if self.repository and (commit := self.repository.resolve(text) or self.tagged(text)):
            return Revision(self.name, commit=commit)
        if self.index:
            self.index.release(self.name, text)
        near = difflib.get_close_matches(text, self.history().refs(), cutoff=0.4)
        hint = f"The nearest are {', '.join(near)}." if near else "Give a tag, a branch or a commit."
        if self.history().boundary:
            hint = f"{DEEPEN} {hint}"
        raise InputError(f"{self.history().location} has no revision {text}.", hint)

    def day(self, revision: Revision) -> str | None:
        if revision.commit:
            return self.history().commit(revision.commit).day
        assert self.index and revision.version
        return self.index.release(self.name, revision.version).day

    def tracked_files(self, revision: Revision) -> dict[Path, bytes | None]:
        """The `varying_files` at a commit, by their places in the user's checkout. None is for one that it lacks."""
        if not (self.varying_files and revision.commit and (commit := self.history().resolve(revision.commit))):
            return {}
        repository = self.history()
        held = repository.blobs(commit, *self.varying_files)
        return {
            repository.top / file: repository.read_bytes(commit, file) if file in held else None
            for file in self.varying_files
        }

    def project_folder(self, commit: str) -> PurePosixPath:
        """Where in the repository the package's build files lie."""
        repository = self.history()
        if self.is_application:
            return PurePosixPath(repository.subfolder)
        files = map(PurePosixPath, repository.blobs(commit))
        folders = sorted({f.parent for f in files if f.name in BUILD_FILES}, key=lambda f: (len(f.parts), f))
        if repository.subfolder and PurePosixPath(repository.subfolder) in folders:
            return PurePosixPath(repository.subfolder)
        if not folders:
            raise BuildError(f"{commit[:9]} has no pyproject.toml or setup.py.")

        def is_ours(folder: PurePosixPath) -> bool:
            name = declared_name(lambda file: repository.read(commit, str(folder / file)))
            return name == self.name or (name is None and canonicalize_name(folder.name) == self.name)

        return folders[0] if len(folders) == 1 else next(filter(is_ours, folders), folders[0])


class Packages:
    """The packages of one command by name, so that each repository is opened once."""

    def __init__(self, cache: Cache, index: Index) -> None:
        self._cache, self._index = cache, index
        self._known: dict[str, Package] = {}

    def get(self, name: str) -> Package:
        """The package that was added under this name, or else the one on the index."""
        return self._known.get(name) or self._known.setdefault(name, Package(name, self._cache, self._index))

    def at(self, name: str, location: str) -> Package:
        """A package that the index is never asked about. The first location that is given for it holds."""
        if name not in self._known or self._known[name].index:
            self.add(Package(name, self._cache, None, location))
        return self._known[name]

    def add(self, package: Package) -> None:
        self._known[package.name] = package
