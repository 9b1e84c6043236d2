"""Calling uv with the user's indexes and our cache."""

import errno
import os
import re
from pathlib import Path

from uv import find_uv_bin

from bisect_perf.errors import BuildError, UnreachableError
from bisect_perf.history.git import git_environment
from bisect_perf.history.settings import IndexSettings
from bisect_perf.system import processes
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import host
from bisect_perf.system.text import tail

_LIMIT_SECONDS = 3600  # Enough to compile a large package, and it ends a build that hangs.
_NETWORK_TROUBLE = re.compile(r"Failed to fetch|error sending request|Request failed after|network timeout")
# Of uv's variables, only those that say how to reach an index or where Pythons lie are passed on.
_KEPT = re.compile(
    r"UV_(INDEX_\w+_(USERNAME|PASSWORD)|HTTP_\w+|PYTHON_\w+|INSECURE_HOST|NATIVE_TLS|SYSTEM_CERTS|KEYRING_PROVIDER|OFFLINE)$"
)
_DROPPED = re.compile(r"UV_|PYTHON|VIRTUAL_ENV$|CONDA_PREFIX$")


class Uv:
    def __init__(self, settings: IndexSettings, cache: Cache) -> None:
        self._settings, self._cache = settings, cache

    def _environment(self) -> dict[str, str]:
        """Indexes travel in variables, because anyone can read a command line."""
        settings = self._settings
        ours = {
            "UV_CACHE_DIR": str(self._cache.root / "uv"),
            "UV_DEFAULT_INDEX": settings.default,
            "UV_INDEX": " ".join(settings.extra),
            "UV_FIND_LINKS": ",".join(os.path.abspath(u) if os.path.isdir(u) else u for u in settings.find_links),
            "UV_INDEX_STRATEGY": "first-index" if settings.first_index else "unsafe-best-match",
            "SSL_CERT_FILE": settings.certificate,
        }
        inherited = {k: v for k, v in git_environment().items() if _KEPT.match(k) or not _DROPPED.match(k)}
        return {**inherited, **{name: value for name, value in ours.items() if value}}

    def __call__(self, *arguments: str | Path, indexed: bool = True) -> str:
        """uv's output. A failure of the network or the disk is never taken for a failure of the package."""
        no_index = ["--no-index"] if indexed and not self._settings.urls else []
        command = [find_uv_bin(), "--no-config", "--no-progress", "--color=never", *arguments, *no_index]
        with host(alone=False):
            done = processes.run(
                command, timeout=_LIMIT_SECONDS, cwd=self._cache.folder("scratch"), env=self._environment()
            )
        if done.ok:
            return done.output
        if "No space left on device" in done.output:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self._cache.root))
        if _NETWORK_TROUBLE.search(done.output):
            raise UnreachableError(
                f"The index cannot be reached:\n{tail(done.output, 6)}",
                "Check the network and the index in your pip or uv settings, then run the same command again.",
            )
        raise BuildError(tail(done.output, 20) or f"uv {done.ending}")
