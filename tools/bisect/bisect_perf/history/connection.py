"""An HTTP session that logs in and trusts as uv does with the same settings.

uv can neither list a package's releases nor hand over one of its files, so those two requests are our own.
"""

import base64
import json
import os
import re
import ssl
import subprocess
import tempfile
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

import requests
from uv import find_uv_bin

from bisect_perf.history.settings import IndexSettings, Source

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
_HELPER_SECONDS = 120  # A keyring may wait for the user to unlock it.


@cache
def _certificates(places: tuple[str, ...]) -> bytes:
    found: list[bytes] = []
    for place in (Path(place).expanduser() for place in places):
        for path in sorted(place.glob("*")) if os.path.isdir(place) else [place]:
            with suppress(OSError):
                found += _CERTIFICATE.findall(path.read_bytes())
    return b"\n".join(dict.fromkeys(found))


def authorities(settings: IndexSettings) -> bytes:
    """The certificates that uv would trust, with pip's beside them, as one bundle. Empty if the usual ones serve."""
    variables = settings.variables
    places = [variables.get("SSL_CERT_FILE"), *variables.get("SSL_CERT_DIR", "").split(os.pathsep)]
    if not any(places) and "UV_SYSTEM_CERTS" in variables:
        system = ssl.get_default_verify_paths()
        places = [system.cafile, system.capath, "/etc/ssl/certs"]
    elif not any(places) and settings.pip_certificate:
        places = [requests.utils.DEFAULT_CA_BUNDLE_PATH]
    return _certificates(tuple(filter(None, [settings.pip_certificate, *places])))


def _realm(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or {"http": 80, "https": 443}.get(parts.scheme)


def _ask(*command: str, text: str = "") -> str:
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            command, input=text, capture_output=True, text=True, timeout=_HELPER_SECONDS, check=True
        ).stdout
    return ""


def _stored_login(source: Source) -> tuple[str, str] | None:
    """What `uv auth login` stored."""
    command = (find_uv_bin(), "--no-config", "auth", "helper", "--protocol=bazel", "get")
    with suppress(ValueError, LookupError):
        header = json.loads(_ask(*command, text=json.dumps({"uri": source.url})))["headers"]["Authorization"][0]
        username, _, password = base64.b64decode(header.removeprefix("Basic ")).decode().partition(":")
        return username, password
    return None


def _keyring_login(source: Source) -> tuple[str, str] | None:
    """Like uv, this asks with no user's name only for an index that always wants a login."""
    for service in (source.url, source.url.rstrip("/"), urlsplit(source.url).netloc):
        if source.username and (password := _ask("keyring", "get", service, source.username).rstrip("\r\n")):
            return source.username, password
        if not source.username and source.authenticate == "always":
            with suppress(ValueError):
                username, password = _ask("keyring", "get", service, "--mode", "creds").splitlines()
                return username, password
    return None


class Connection(requests.Session):
    def __init__(self, settings: IndexSettings) -> None:
        super().__init__()
        self._settings = settings
        self._logins: dict[Source, tuple[str, str] | None] = {}
        if os.path.isfile(certificate := settings.variables.get("SSL_CLIENT_CERT", "")):  # uv also does without.
            self.cert = certificate

    @cached_property
    def _bundle(self) -> IO[bytes] | None:
        if not (text := authorities(self._settings)):
            return None
        file = tempfile.NamedTemporaryFile(suffix=".pem", buffering=0)  # noqa: SIM115 (it lasts as long as we do)
        file.write(text)
        return file

    def _find_login(self, source: Source) -> tuple[str, str] | None:
        if source.password:
            return source.username, source.password
        for find in (lambda source: requests.utils.get_netrc_auth(source.url), _stored_login):
            if (login := find(source)) and source.username in ("", login[0]):
                return login
        login = _keyring_login(source) if "UV_KEYRING_PROVIDER" in self._settings.variables else None
        return login or ((source.username, "") if source.username else None)  # A token needs no password.

    def login(self, url: str) -> tuple[bytes, bytes] | None:
        """That of the index that the URL lies in, or else of another on the same host and port."""
        nearby = [source for source in self._settings.known if _realm(source.url) == _realm(url)]
        for source in sorted(nearby, key=lambda source: -len(os.path.commonprefix([source.url, url]))):  # noqa: RUF071
            if source.authenticate == "never":
                break
            if source not in self._logins:
                self._logins[source] = self._find_login(source)
            if login := self._logins[source]:
                return login[0].encode(), login[1].encode()
        return None

    def _is_insecure(self, url: str) -> bool:
        scheme, host, port = _realm(url)
        spellings = {start + f"{host}{end}" for start in ("", f"{scheme}://") for end in ("", f":{port}")}
        allowed = self._settings.variables.get("UV_INSECURE_HOST", "").split()
        return any(re.sub("(?<![:/])/.*", "", word) in ("*", *spellings) for word in allowed)  # A path is ignored.

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        """Each redirect passes through here too, so that one host's exemption never covers another."""
        url, variables = str(request.url), self._settings.variables
        options["verify"] = False if self._is_insecure(url) else self._bundle.name if self._bundle else True
        scheme = urlsplit(url).scheme
        proxy = variables.get(f"{scheme.upper()}_PROXY")
        if proxy and not requests.utils.should_bypass_proxies(url, variables.get("NO_PROXY", "")):
            options["proxies"] = {scheme: proxy}
        elif variables.keys() & {"HTTP_PROXY", "HTTPS_PROXY"}:  # Otherwise one in macOS's settings may serve.
            options["proxies"] = {}
        # requests puts this into a redirect even if that bypasses the proxy. A proxy gets its login without it.
        request.headers.pop("Proxy-Authorization", None)
        return super().send(request, **options)
