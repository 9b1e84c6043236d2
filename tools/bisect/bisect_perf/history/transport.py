"""Fetching from an index, over HTTP or from a folder, with bounded retries.

The retries are our own because urllib3's do not cover a body that is cut short, or a wrong checksum.
"""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests
from pypi_simple import ACCEPT_JSON_PREFERRED, DistributionPackage, ProjectPage, UnsupportedRepoVersionError

from bisect_perf.errors import UnreachableError
from bisect_perf.system.locks import host
from bisect_perf.system.text import redact

T = TypeVar("T")
PAUSES = (0.5, 2.0)  # Seconds before each retry: enough for a hiccup, while an outage is still reported soon.
TIMEOUT = 30.0  # Seconds of silence, as in uv. A slow download that keeps moving may take longer.


def local_path(url: str) -> Path | None:
    """The path that a `file:` URL or a plain path names, and None for any other URL."""
    parts = urlsplit(url)
    return Path(url2pathname(parts.path)) if parts.scheme == "file" else None if parts.scheme else Path(url)


class Transport:
    def __init__(self, indexes: tuple[str, ...], certificate: str | None) -> None:
        self._session = requests.Session()
        self._session.verify = certificate or True
        # Stored URLs hold no credentials: they are added here, for the host that they belong to.
        logins = ((urlsplit(url), requests.utils.get_auth_from_url(url)) for url in indexes)
        self._logins = {(url.scheme, url.hostname, url.port): login for url, login in logins if any(login)}

    def _get(self, url: str, accept: str = "*/*") -> requests.Response:
        parts = urlsplit(url)
        login = self._logins.get((parts.scheme, parts.hostname, parts.port))
        return self._session.get(url, auth=login, headers={"Accept": accept}, timeout=TIMEOUT, stream=True)

    def _retrying(self, url: str, attempt: Callable[[], T]) -> T:
        for pause in (*PAUSES, 0):
            try:
                return attempt()
            except (requests.RequestException, UnsupportedRepoVersionError, ValueError) as error:
                reason = str(error) if isinstance(error, requests.HTTPError | ValueError) else type(error).__name__
                time.sleep(pause)
        raise UnreachableError(
            redact(f"Cannot fetch {url} after {len(PAUSES) + 1} tries: {reason}"),
            "Check the network and the index in your pip or uv settings, then run the same command again.",
        )

    def files(self, index: str, name: str) -> list[DistributionPackage]:
        """The files that an index lists for a project."""
        url = f"{redact(index).rstrip('/')}/{name}/"
        if folder := local_path(url):
            page = folder / "index.html"
            return ProjectPage.from_html(name, page.read_bytes(), url).packages if page.is_file() else []

        def attempt() -> list[DistributionPackage]:
            with self._get(url, ACCEPT_JSON_PREFERRED) as response:
                if response.status_code == 404:
                    return []
                response.raise_for_status()
                return ProjectPage.from_response(response, name).packages

        return self._retrying(url, attempt)

    def download(self, url: str, sha256: str | None, target: Path) -> None:
        if source := local_path(url):
            target.write_bytes(source.read_bytes())
            return

        def attempt() -> None:
            checksum = hashlib.sha256()
            with host(alone=False), self._get(url) as response, target.open("wb") as file:
                response.raise_for_status()
                for chunk in response.iter_content(2**18):
                    checksum.update(chunk)
                    file.write(chunk)
            if sha256 and checksum.hexdigest() != sha256:
                raise ValueError("its checksum is wrong")

        self._retrying(url, attempt)
