"""Calling uv with the user's indexes and our cache."""

import errno
import json
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version
from uv import find_uv_bin

from bisect_perf.errors import BuildError, UnreachableError
from bisect_perf.history.connection import authorities
from bisect_perf.history.git import git_environment
from bisect_perf.history.settings import IndexSettings, Source
from bisect_perf.system import processes
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import host
from bisect_perf.system.text import tail

_LIMIT_SECONDS = 3600  # Enough to compile a large package, and it ends a build that hangs.
_NETWORK_TROUBLE = re.compile(r"Failed to fetch|error sending request|Request failed after|network timeout")
_REFUSAL = re.compile(r"could not be queried|returned a 40[13]|Missing credentials")
UNDATED = re.compile(r"^warning: `?([^`\s]+)`? is missing an upload date.*", re.MULTILINE)
"""uv's warning about a file that a cut-off date rules out because the index does not date it."""
# Of uv's variables, only those that say how to reach an index or where Pythons lie are passed on.
# The variables for proxies give way to the settings, where a proxy in uv's files may have outranked them.
_KEPT = re.compile(r"UV_(HTTP_\w+|PYTHON_\w+|CREDENTIALS_DIR|OFFLINE)$")
_DROPPED = re.compile(r"UV_|PYTHON|VIRTUAL_ENV$|CONDA_PREFIX$|(?i:(HTTPS?|ALL|NO)_PROXY)$")


def exact_version(requirement: Requirement) -> str | None:
    return next((s.version for s in requirement.specifier if s.operator == "==" and "*" not in s.version), None)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}" = {_toml(item)}' for key, item in value.items() if item is not None) + "}"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)


def _with_login(source: Source) -> str:
    login = quote(source.username, safe="") + (f":{quote(source.password, safe='')}" if source.password else "")
    return (source.url.replace("://", f"://{login}@", 1) if login else source.url).replace(",", "%2C")


class Uv:
    """uv is given a settings file of ours, with the user's indexes and nothing that would change what a lock holds.

    Logins travel in variables, so that they reach neither a file nor a command line.
    """

    def __init__(self, settings: IndexSettings, cache: Cache) -> None:
        self._settings, self._cache = settings, cache

    def _name(self, source: Source) -> str:
        return f"index{self._settings.known.index(source)}"

    def _table(self, source: Source, explicit: bool) -> dict[str, object]:
        return {
            "name": self._name(source),
            "url": source.url,
            "format": "flat" if source.flat else "simple",
            "authenticate": source.authenticate,
            "ignore-error-codes": source.ignored_codes,
            "explicit": explicit,
        }

    def _configuration(self) -> str:
        settings = self._settings
        default = None if settings.default in settings.extra else settings.default
        tables = [self._table(each, explicit=each not in settings.extra) for each in settings.known if each != default]
        if default:
            tables.append({**self._table(default, explicit=False), "default": True})
        elif settings.extra or settings.homes:  # A default that serves nothing keeps the public index out.
            tables.append({"name": "none", "url": self._cache.root.as_uri(), "default": True, "explicit": True})
        else:
            return "no-index = true"
        return f"index = {_toml(tables)}"

    def _environment(self, folder: Path) -> dict[str, str]:
        settings = self._settings
        ours = {
            **settings.variables,
            # git and curl, which a build may run, read `http_proxy` only in lower case.
            **{name.lower(): value for name, value in settings.variables.items() if name.endswith("_PROXY")},
            "UV_CACHE_DIR": str(self._cache.root / "uv"),
            "UV_FIND_LINKS": ",".join(map(_with_login, settings.find_links)),
            "UV_INDEX_STRATEGY": settings.strategy,
            "UV_TORCH_BACKEND": settings.torch_backend,
        }
        for source in settings.known:
            prefix = f"UV_INDEX_{self._name(source).upper()}"
            ours |= {f"{prefix}_USERNAME": source.username, f"{prefix}_PASSWORD": source.password}
        if settings.pip_certificate:
            (folder / "trusted.pem").write_bytes(authorities(settings))
            ours["SSL_CERT_FILE"] = str(folder / "trusted.pem")
        inherited = {k: v for k, v in git_environment().items() if _KEPT.match(k) or not _DROPPED.match(k)}
        return {**inherited, **{name: value for name, value in ours.items() if value}}

    @contextmanager
    def requiring(self, lines: Sequence[str]) -> Iterator[Path]:
        """A file that asks uv for these requirements, each from its own index if it has one."""
        homes = {}
        for requirement in map(Requirement, lines):
            name, version = canonicalize_name(requirement.name), exact_version(requirement)
            if (home := self._settings.home(name, Version(version) if version else None)) and not requirement.url:
                homes[name] = home
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "pyproject.toml" if homes else "wanted.txt")
            project = {"name": "bisect-perf-wanted", "version": "0", "dependencies": list(lines)}
            table = {
                "workspace": {},  # uv then looks for none in the folders above.
                "sources": {name: {"index": self._name(home)} for name, home in homes.items()},
                "index": [self._table(home, explicit=True) for home in dict.fromkeys(homes.values())],
            }
            text = f"project = {_toml(project)}\ntool.uv = {_toml(table)}" if homes else "\n".join(lines)
            path.write_text(text, "utf-8")
            yield path

    def _was_refused(self, output: str) -> bool:
        """uv mentions a refusal even where it went on to other indexes, and there it is not the cause."""
        passed_over = self._settings.strategy != "first-index" and len(self._settings.indexes) > 1
        ignored = any(source.ignored_codes for source in self._settings.known)
        return bool(_REFUSAL.search(output)) and not passed_over and not ignored and "exclude-newer" not in output

    def __call__(self, *arguments: str | Path) -> str:
        """uv's output. A failure of the network or the disk is never taken for a failure of the package."""
        with tempfile.TemporaryDirectory() as name, host(alone=False):
            (file := Path(name, "uv.toml")).write_text(self._configuration(), "utf-8")
            options = ("--no-config", "--config-file", file, "--no-progress", "--color=never")
            done = processes.run(
                [find_uv_bin(), *options, *arguments],
                timeout=_LIMIT_SECONDS,
                cwd=self._cache.folder("scratch"),
                env=self._environment(Path(name)),
            )
        if done.ok:
            return done.output
        if "No space left on device" in done.output:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self._cache.root))
        if _NETWORK_TROUBLE.search(done.output) or self._was_refused(done.output):
            raise UnreachableError(
                f"The index cannot be reached:\n{tail(done.output, 6)}",
                "Check the network and the index in your pip or uv settings, then run the same command again.",
            )
        raise BuildError(tail(UNDATED.sub("", done.output), 20) or f"uv {done.ending}")
