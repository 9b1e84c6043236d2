"""The parts of uv.lock, poetry.lock and pylock.toml that decide what is installed."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class _Table(BaseModel):
    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"))


class Named(_Table):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")
    version: str | None = None
    marker: str | None = None


class UvEdge(Named):
    extra: list[str] = []


class _UvPackage(Named):
    source: dict[str, str] = {}
    resolution_markers: list[str] = []
    dependencies: list[UvEdge] = []
    optional_dependencies: dict[str, list[UvEdge]] = {}
    dev_dependencies: dict[str, list[UvEdge]] = {}

    @property
    def is_project(self) -> bool:
        return "editable" in self.source or "virtual" in self.source


class _UvManifest(_Table):
    requirements: list[UvEdge] = []


class UvLock(_Table):
    requires_python: str | None = None
    manifest: _UvManifest = _UvManifest()
    package: list[_UvPackage]


class _PoetryNeed(_Table):
    markers: str | None = None


class _PoetrySource(_Table):
    type: Literal["legacy", "url", "file", "git", "directory"] = "legacy"
    reference: str = ""


class _PoetryPackage(Named):
    python_versions: str = "*"
    markers: str | dict[str, str] | None = None
    groups: list[str] = []
    source: _PoetrySource = _PoetrySource()
    dependencies: dict[str, str | _PoetryNeed | list[_PoetryNeed]] = {}


class _PoetryMetadata(_Table):
    python_versions: str = "*"


class PoetryLock(_Table):
    metadata: _PoetryMetadata
    extras: dict[str, list[str]] = {}
    package: list[_PoetryPackage]


class _PylockPackage(Named):
    directory: dict[str, Any] | None = None
    vcs: dict[str, Any] = {}
    archive: dict[str, Any] = {}


class Pylock(_Table):
    requires_python: str | None = None
    default_groups: list[str] = []
    packages: list[_PylockPackage]
