"""Fetching from an index, over HTTP or from a folder, with bounded retries.

The retries are our own because urllib3's do not cover a body that is cut short, or a wrong checksum.
"""

import hashlib
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urlsplit

import requests
from packaging.utils import canonicalize_name
from pypi_simple import (
    ACCEPT_JSON_PREFERRED,
    DistributionPackage,
    ProjectPage,
    UnparsableFilenameError,
    UnsupportedRepoVersionError,
    parse_filename,
)
from urllib3.exceptions import InsecureRequestWarning

from bisect_perf.errors import UnreachableError
from bisect_perf.history.connection import Connection
from bisect_perf.history.settings import IndexSettings, Source
from bisect_perf.history.settings import local_path as local_path
from bisect_perf.system.locks import host
from bisect_perf.system.text import redact

T = TypeVar("T")
PAUSES = (0.5, 2.0)  # Seconds before each retry: enough for a hiccup, while an outage is still reported soon.
TIMEOUT = 30.0  # Seconds of silence, as in uv. A slow download that keeps moving may take longer.
_HINT = "Check the network and the index in your pip or uv settings, then run the same command again."
_HINTS: dict[type, str] = {
    requests.exceptions.SSLError: (
        "Name the index's authority in SSL_CERT_FILE, and any certificate of yours in SSL_CLIENT_CERT."
    ),
    requests.exceptions.ProxyError: "Check the proxy and its login, or exempt the index's host from it.",
}


class RefusedError(UnreachableError):
    """An index is up and answers 401 or 403. Some say so of every package that they lack."""

    def __init__(self, url: str, status: int) -> None:
        hint = "Check your login for that index. If it answers so for what it lacks, set uv's `ignore-error-codes`."
        super().__init__(redact(f"{url} refuses the request with status {status}."), hint)
        self.status = status


def _is_of(filename: str, name: str) -> bool:
    with suppress(UnparsableFilenameError):
        return canonicalize_name(parse_filename(filename, name)[0]) == name
    return False


class Transport:
    def __init__(self, settings: IndexSettings) -> None:
        self._connection = Connection(settings)
        # Only a host that the user's settings exempt goes unchecked, and uv does not warn of that either.
        warnings.filterwarnings("ignore", category=InsecureRequestWarning)

    def _get(self, url: str, accept: str = "*/*") -> requests.Response:
        login = self._connection.login(url)
        auth = login and requests.auth.HTTPBasicAuth(*login)
        return self._connection.get(url, auth=auth, headers={"Accept": accept}, timeout=TIMEOUT, stream=True)

    def _retrying(self, url: str, attempt: Callable[[], T]) -> T:
        for pause in (*PAUSES, 0):
            try:
                return attempt()
            except (requests.RequestException, UnsupportedRepoVersionError, ValueError) as error:
                reason = str(error) if isinstance(error, requests.HTTPError | ValueError) else type(error).__name__
                hint = _HINTS.get(type(error), _HINT)
                time.sleep(pause)
        raise UnreachableError(redact(f"Cannot fetch {url} after {len(PAUSES) + 1} tries: {reason}"), hint)

    def _page(self, source: Source, url: str, name: str) -> list[DistributionPackage]:
        if path := local_path(url):
            if source.flat and path.is_dir():
                links = "".join(f'<a href="{file.as_uri()}">file</a>' for file in sorted(path.glob("*")))
                return ProjectPage.from_html(name, links).packages
            page = path if source.flat else path / "index.html"
            return ProjectPage.from_html(name, page.read_bytes(), url).packages if page.is_file() else []

        def attempt() -> list[DistributionPackage]:
            with self._get(url, "text/html" if source.flat else ACCEPT_JSON_PREFERRED) as response:
                if response.status_code in (404, *(source.ignored_codes or ())):
                    return []
                if response.status_code in (401, 403):
                    raise RefusedError(url, response.status_code)
                response.raise_for_status()
                if source.flat:
                    return ProjectPage.from_html(name, response.content, response.url).packages
                return ProjectPage.from_response(response, name).packages

        return self._retrying(url, attempt)

    def files(self, source: Source, name: str) -> list[DistributionPackage]:
        """The files that an index lists for a project."""
        if not source.flat:
            return self._page(source, f"{source.url.rstrip('/')}/{name}/", name)
        # On such a page the text of a link may be anything, so a file's name is taken from its URL.
        page = self._page(source, source.url, name)
        named = ((file, unquote(urlsplit(file.url).path.rpartition("/")[2])) for file in page)
        return [replace(file, filename=filename) for file, filename in named if _is_of(filename, name)]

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
