"""Where packages come from, by the user's uv settings or else pip's.

Only what says where an index is and how to reach it is read. The rest, such as constraints, overrides or a
cut-off date, would change what a lock holds, and uv has no way to switch those off while it reads the others.
"""

import configparser
import glob
import os
import re
import sys
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from packaging.markers import Marker
from packaging.utils import canonicalize_name
from packaging.version import Version
from pydantic import BaseModel, ConfigDict, ValidationError
from pypi_simple import PYPI_SIMPLE_ENDPOINT

from bisect_perf.errors import InputError
from bisect_perf.system.text import redact

# For each of uv's variables about connections, the keys that mean the same in uv's files, and the one in pip's.
_VARIABLES: dict[str, tuple[tuple[str, ...], str]] = {
    "UV_SYSTEM_CERTS": (("system-certs", "native-tls"), ""),
    "UV_KEYRING_PROVIDER": (("keyring-provider",), "keyring-provider"),
    "SSL_CLIENT_CERT": ((), "client-cert"),
    "UV_PYTHON_INSTALL_MIRROR": (("python-install-mirror",), ""),
    "UV_PYTHON_DOWNLOADS": (("python-downloads",), ""),
}
ACCELERATOR_VARIABLES = ("UV_CUDA_DRIVER_VERSION", "UV_AMD_GPU_ARCHITECTURE")
"""They tell uv which hardware to assume where `torch-backend` is `auto`."""


def is_on(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes", "on")


def local_path(url: str) -> Path | None:
    """The path that a `file:` URL or a plain path names, and None for any other URL."""
    parts = urlsplit(url)
    return Path(url2pathname(parts.path)) if parts.scheme == "file" else None if parts.scheme else Path(url)


@dataclass(frozen=True)
class Source:
    """An index. A `flat` one is a single page or folder with the files of every package."""

    url: str
    """Absolute, and without a user or a password."""
    flat: bool = False
    username: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    authenticate: str = "auto"
    ignored_codes: tuple[int, ...] | None = None
    """The HTTP statuses by which it says that it lacks a package, besides 404."""
    written: str = field(default="", repr=False, compare=False)
    """As the user wrote it, so it may hold credentials."""

    @classmethod
    def at(cls, written: str, folder: Path = Path(), name: str | None = None, **details: Any) -> "Source":
        """A relative path starts from `folder`, and the variables for an index of this `name` give its login."""
        try:
            parts = urlsplit(written)
            _ = parts.port
        except ValueError:
            raise InputError(f"{redact(written)} is not an index's URL.", "Correct your uv or pip settings.") from None
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        if path := local_path(written):
            url = Path(os.path.abspath(folder / path.expanduser())).as_uri()
            written = written if os.path.abspath(folder / path) == os.path.abspath(path) else url
        prefix = f"UV_INDEX_{re.sub('[^A-Z0-9]', '_', (name or '').upper())}_"
        username, password = (os.environ.get(prefix + part, "") for part in ("USERNAME", "PASSWORD"))
        if not username and not password:
            username, password = unquote(parts.username or ""), unquote(parts.password or "")
        return cls(url, username=username, password=password, written=written, **details)

    def is_at(self, url: str) -> bool:
        return self.url.rstrip("/") == url.rstrip("/")


@dataclass(frozen=True)
class IndexSettings:
    default: Source | None
    extra: tuple[Source, ...] = ()
    find_links: tuple[Source, ...] = ()
    explicit: tuple[Source, ...] = ()
    """Indexes that serve only the packages whose home they are."""
    uv_order: bool = False
    """uv asks the extra indexes first and stops at one that knows the package. pip uses them all."""
    chosen_strategy: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """How to connect, as uv's variables."""
    pip_certificate: str | None = None
    torch_backend: str | None = None
    """It takes the place of the usual indexes for PyTorch's packages, but not of their homes."""
    homes: dict[str, dict[Version | None, Source | None]] = field(default_factory=dict)
    """The only index that a version of a package may come from. The key None stands for all other versions, and
    the value None for the usual indexes. A lock file adds to these."""

    @property
    def strategy(self) -> str:
        return self.chosen_strategy or ("first-index" if self.uv_order else "unsafe-best-match")

    @property
    def indexes(self) -> tuple[Source, ...]:
        default = (self.default,) if self.default else ()
        extra_first = self.uv_order or self.strategy != "unsafe-best-match"
        return (*self.extra, *default) if extra_first else (*default, *self.extra)

    @property
    def known(self) -> tuple[Source, ...]:
        homes = (home for versions in self.homes.values() for home in versions.values() if home)
        return tuple(dict.fromkeys((*self.indexes, *self.explicit, *self.find_links, *homes)))

    def home(self, name: str, version: Version | None = None) -> Source | None:
        versions = self.homes.get(name, {})
        return versions.get(version, versions.get(None))


class _Table(BaseModel):
    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"), extra="allow")


class _Index(_Table):
    url: str
    name: str | None = None
    default: bool = False
    explicit: bool = False
    format: Literal["simple", "flat"] = "simple"
    authenticate: Literal["auto", "always", "never"] = "auto"
    ignore_error_codes: tuple[int, ...] | None = None

    def source(self, folder: Path) -> Source:
        details = {"authenticate": self.authenticate, "ignored_codes": self.ignore_error_codes}
        return Source.at(self.url, folder, self.name, flat=self.format == "flat", **details)


class _Origin(_Table):
    index: str | None = None
    marker: str | None = None


class _Host(_Table):
    scheme: str | None = None
    host: str
    port: int | None = None

    def __str__(self) -> str:
        return (f"{self.scheme}://" if self.scheme else "") + self.host + (f":{self.port}" if self.port else "")


class _Uv(_Table):
    index: tuple[_Index, ...] = ()
    index_url: str | None = None
    extra_index_url: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    allow_insecure_host: tuple[str | _Host, ...] = ()
    sources: dict[str, _Origin | list[_Origin]] | None = None
    workspace: dict[str, list[str]] | None = None
    pip: "_Uv | None" = None


def _config_folders() -> list[Path]:
    """The user's, then the system's."""
    user = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return [user, *map(Path, (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep))]


def _read(*paths: Path) -> Iterator[tuple[Path, _Uv]]:
    """The folder and the settings of each of these files that has any for uv."""
    for path in filter(os.path.isfile, paths):
        try:
            table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            if path.name != "pyproject.toml":
                yield path.parent, _Uv.model_validate(table)
            elif "uv" in table.get("tool", {}):
                yield path.parent, _Uv.model_validate(table["tool"]["uv"])
        except (OSError, ValueError) as error:
            # pydantic's own message quotes the value, which may hold a password.
            reason = f"`{error.errors()[0]['loc'][0]}` is invalid." if isinstance(error, ValidationError) else error
            raise InputError(f"Cannot read the index settings in {path}: {reason}", "Correct that file.") from None


def _project() -> list[Path]:
    """The folder of the project around the working folder, then that of its workspace if it is a member of one."""
    folders = [folder for folder in (Path.cwd(), *Path.cwd().parents) if os.path.isfile(folder / "pyproject.toml")]
    for root, table in _read(*(folder / "pyproject.toml" for folder in folders[1:2])):
        members, left_out = (
            {Path(os.path.abspath(root / path)) for pattern in patterns for path in glob.glob(pattern, root_dir=root)}
            for patterns in ((table.workspace or {}).get(key, ()) for key in ("members", "exclude"))
        )
        if folders[0] in members - left_out:
            return folders[:2]
    return folders[:1]


def _uv_tables() -> Iterator[tuple[Path, _Uv]]:
    """In order of precedence: the nearest project's, the user's and the system's, each with `[pip]` first."""
    if named := os.environ.get("UV_CONFIG_FILE"):
        if not os.path.exists(named):
            raise InputError(f"UV_CONFIG_FILE names {named}, which does not exist.", "Correct or unset it.")
        groups = [[Path(named)]]
    elif is_on(os.environ.get("UV_NO_CONFIG")):
        return
    else:
        start = (_project() or [Path.cwd()])[-1]
        user, *system = (folder / "uv" / "uv.toml" for folder in (*_config_folders(), Path("/etc")))
        nearest = [folder / name for folder in (start, *start.parents) for name in ("uv.toml", "pyproject.toml")]
        groups = [nearest, [user], system]
    for folder, table in filter(None, (next(_read(*paths), None) for paths in groups)):
        yield from ((folder, each) for each in (table.pip, table) if each)


def _uv_indexes(tables: list[tuple[Path, _Uv]]) -> Iterator[tuple[_Index, Source]]:
    """In order of precedence. Of several with one name, the first counts."""
    found = []
    for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL"):
        for word in os.environ.get(variable, "").split():
            name, _, url = word.partition("=") if "=" in word.partition("/")[0] else (None, None, word)
            found.append((Path(), _Index(url=url, name=name, default=variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"))))
    for folder, table in tables:
        plain = [_Index(url=url) for url in table.extra_index_url]
        plain += [_Index(url=table.index_url, default=True)] if table.index_url else []
        found += [(folder, index) for index in (*table.index, *plain)]
    for place, (folder, index) in enumerate(found):
        if not index.name or index.name not in (earlier.name for _, earlier in found[:place]):
            yield index, index.source(folder)


def _project_homes(named: Mapping[str | None, Source]) -> dict[str, dict[Version | None, Source | None]]:
    """The packages that `tool.uv.sources` ties to an index. Where it offers several, the first that applies counts."""
    tables = list(_read(*(folder / "pyproject.toml" for folder in _project())))
    named = {**{index.name: index.source(folder) for folder, table in tables[::-1] for index in table.index}, **named}
    homes: dict[str, dict[Version | None, Source | None]] = {}
    for folder, table in tables:
        for name, origins in (table.sources or {}).items():
            for origin in origins if isinstance(origins, list) else [origins]:
                try:
                    if origin.index and (not origin.marker or Marker(origin.marker).evaluate()):
                        homes.setdefault(canonicalize_name(name), {None: named[origin.index]})
                except (KeyError, ValueError):
                    problem = f"The source of {name} in {folder / 'pyproject.toml'} has a wrong index or marker."
                    raise InputError(problem, "Correct that file.") from None
    return homes


def _from_pip() -> dict[str, str]:
    named = os.environ.get("PIP_CONFIG_FILE")
    user, *system = _config_folders()
    paths = [
        *(folder / "pip/pip.conf" for folder in system),
        Path("/etc/pip.conf"),
        Path.home() / ".pip/pip.conf",
    ]
    paths += [Path.home() / "Library/Application Support/pip/pip.conf", user / "pip/pip.conf"]
    paths += [Path(sys.prefix) / "pip.conf", *([Path(named)] if named else [])]
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read([] if named == os.devnull else paths, encoding="utf-8-sig")
    except (configparser.Error, ValueError):  # Its message would quote a line, which may hold a password.
        raise InputError("Cannot read pip's settings.", "`pip config debug` shows the file at fault.") from None
    values = [item for section in ("global", "install") if section in parser for item in parser[section].items()]
    values += [(name[4:].lower(), value) for name, value in os.environ.items() if name.startswith("PIP_") and value]
    return {name.replace("_", "-"): value for name, value in values}


def _setting(tables: list[tuple[Path, _Uv]], variable: str, *keys: str) -> str:
    """The variable's value, or else the first that a file gives for one of the keys."""
    values = [os.environ.get(variable) or os.environ.get(variable.lower()) or None]
    values += [(table.model_extra or {}).get(key) for _, table in tables for key in keys]
    value = next((value for value in values if value is not None), "")
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _proxies(setting: Callable[..., str], pip_proxy: str) -> dict[str, str]:
    """Unlike uv's other settings, a proxy in its files outranks the variables, and then none of them counts."""
    found = {"HTTP_PROXY": setting("", "http-proxy"), "HTTPS_PROXY": setting("", "https-proxy")}
    if any(found.values()):
        exempt = setting("", "no-proxy")
    else:
        found = {name: setting(name) or setting("ALL_PROXY") or pip_proxy for name in found}
        exempt = setting("NO_PROXY")
    return {name: url if "://" in url else f"http://{url}" for name, url in found.items() if url} | {"NO_PROXY": exempt}


def _connection(tables: list[tuple[Path, _Uv]], pip: Mapping[str, str]) -> dict[str, str]:
    setting = partial(_setting, tables)
    variables = {name: setting(name, *keys) or pip.get(key, "") for name, (keys, key) in _VARIABLES.items()}
    variables["UV_SYSTEM_CERTS"] = "1" if is_on(variables["UV_SYSTEM_CERTS"] or setting("UV_NATIVE_TLS")) else ""
    # Of pip's ways to use a keyring, uv has only the command.
    variables["UV_KEYRING_PROVIDER"] = "subprocess" * (variables["UV_KEYRING_PROVIDER"] in ("subprocess", "import"))
    insecure = [setting("UV_INSECURE_HOST"), *(host for _, table in tables for host in table.allow_insecure_host)]
    variables["UV_INSECURE_HOST"] = " ".join(
        " ".join(map(str, insecure)).split() or pip.get("trusted-host", "").split()
    )
    # uv is run in another folder, where a relative path would lead nowhere.
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "SSL_CLIENT_CERT"):
        paths = filter(None, (os.environ.get(name) or variables.get(name, "")).split(os.pathsep))
        variables[name] = os.pathsep.join(os.path.abspath(os.path.expanduser(path)) for path in paths)
    variables |= {name: setting(name) for name in ACCELERATOR_VARIABLES} | _proxies(setting, pip.get("proxy", ""))
    return {name: value for name, value in variables.items() if value}


def read_settings() -> IndexSettings:
    tables, pip = list(_uv_tables()), _from_pip()
    setting = partial(_setting, tables)
    indexes = list(_uv_indexes(tables))
    links = [Source.at(link, flat=True) for link in os.environ.get("UV_FIND_LINKS", "").split(",") if link]
    links += [Source.at(link, folder, flat=True) for folder, table in tables for link in table.find_links]
    settings = IndexSettings(
        Source.at(pip.get("index-url", PYPI_SIMPLE_ENDPOINT)),
        find_links=tuple(links),
        explicit=tuple(source for index, source in indexes if index.explicit),
        chosen_strategy=setting("UV_INDEX_STRATEGY", "index-strategy") or None,
        variables=_connection(tables, pip),
        pip_certificate=pip.get("cert") or os.environ.get("REQUESTS_CA_BUNDLE"),
    )
    if is_on(setting("", "no-index")):
        return replace(settings, default=None)
    settings = replace(settings, torch_backend=setting("UV_TORCH_BACKEND", "torch-backend") or None)
    if not is_on(setting("UV_NO_CONFIG")) and not is_on(setting("UV_NO_SOURCES", "no-sources")):
        settings = replace(settings, homes=_project_homes({index.name: source for index, source in indexes}))
    defaults = [None if index.explicit else source for index, source in indexes if index.default]
    extra = tuple(source for index, source in indexes if not index.default and not index.explicit)
    if defaults or extra:
        return replace(settings, default=defaults[0] if defaults else settings.default, extra=extra, uv_order=True)
    links += [Source.at(link, flat=True) for link in pip.get("find-links", "").split()]
    if is_on(pip.get("no-index")):
        return replace(settings, default=None, find_links=tuple(links), torch_backend=None)
    extra = tuple(map(Source.at, pip.get("extra-index-url", "").split()))
    return replace(settings, extra=extra, find_links=tuple(links))
