"""Which package indexes the user's uv or pip settings name. uv's settings come first."""

import configparser
import os
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pypi_simple import PYPI_SIMPLE_ENDPOINT

from bisect_perf.errors import InputError


@dataclass(frozen=True)
class IndexSettings:
    """The URLs may hold credentials, so they stay out of the representation."""

    default: str | None = field(default=PYPI_SIMPLE_ENDPOINT, repr=False)
    extra: tuple[str, ...] = field(default=(), repr=False)
    find_links: tuple[str, ...] = field(default=(), repr=False)
    first_index: bool = False
    """As in uv, the first index that knows a package is the only one used for it. pip uses them all."""
    certificate: str | None = None

    @property
    def urls(self) -> tuple[str, ...]:
        default = (self.default,) if self.default else ()
        return (*self.extra, *default) if self.first_index else (*default, *self.extra)


def _config_folders() -> list[Path]:
    """The user's, then the system's."""
    user = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return [user, *map(Path, (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep))]


def _uv_tables() -> Iterator[dict[str, Any]]:
    if named := os.environ.get("UV_CONFIG_FILE"):
        paths = [Path(named)]
    elif os.environ.get("UV_NO_CONFIG"):
        return
    else:
        folders = (Path.cwd(), *Path.cwd().parents)
        paths = [folder / name for folder in folders for name in ("uv.toml", "pyproject.toml")]
        paths += [folder / "uv" / "uv.toml" for folder in (*_config_folders(), Path("/etc"))]
    for path in filter(os.path.isfile, paths):
        try:
            table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise InputError(f"Cannot read the index settings in {path}: {error}", "Correct that file.") from None
        table = table.get("tool", {}).get("uv", {}) if path.name == "pyproject.toml" else table
        yield {**table, **table.get("pip", {})}


def _from_uv() -> tuple[list[str], list[str], list[str]]:
    """Default indexes, extra indexes and folders of files, each in order of precedence."""
    defaults = os.environ.get("UV_DEFAULT_INDEX", "").split() + os.environ.get("UV_INDEX_URL", "").split()
    extra = os.environ.get("UV_INDEX", "").split() + os.environ.get("UV_EXTRA_INDEX_URL", "").split()
    links = [link for link in os.environ.get("UV_FIND_LINKS", "").split(",") if link]
    for table in _uv_tables():
        for index in table.get("index", []):
            if "url" in index and not index.get("explicit"):
                (defaults if index.get("default") else extra).append(index["url"])
        defaults += [table["index-url"]] if "index-url" in table else []
        extra += table.get("extra-index-url", [])
        links += table.get("find-links", [])

    def unnamed(urls: list[str]) -> list[str]:
        """uv allows an index to be written as `name=URL`."""
        return [url.partition("=")[2] if "=" in url.partition("/")[0] else url for url in urls]

    return unnamed(defaults), unnamed(extra), links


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


def read_settings() -> IndexSettings:
    defaults, extra, links = _from_uv()
    pip = _from_pip()
    no_index = pip.get("no-index", "").lower() in ("1", "true", "yes", "on")
    if defaults or extra:
        default = defaults[0] if defaults else pip.get("index-url", PYPI_SIMPLE_ENDPOINT)
        return IndexSettings(default, tuple(extra), tuple(links), True, pip.get("cert"))
    return IndexSettings(
        None if no_index else pip.get("index-url", PYPI_SIMPLE_ENDPOINT),
        () if no_index else tuple(pip.get("extra-index-url", "").split()),
        (*links, *pip.get("find-links", "").split()),
        certificate=pip.get("cert"),
    )
