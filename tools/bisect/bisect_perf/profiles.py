"""What is known of particular packages: the data in `envs/<package>/profile.toml`."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

_HERE = Path(__file__).parent
SHIPPED = _HERE / "shipped" if (_HERE / "shipped").is_dir() else _HERE.parents[2]
"""The folder that holds `benchmarks/` and `envs/`: inside the wheel, or the root of a checkout."""


@dataclass(frozen=True)
class Companion:
    """A package whose version follows another's, as jaxlib follows jax.

    `oldest` and `newest` are regular expressions that find, in the leader's `file`, the range that it accepts.
    """

    name: str
    file: str
    oldest: str
    newest: str
    upstream: str = ""
    """The project that the companion is built from, whose commit `upstream_commit` finds in `upstream_files`."""
    upstream_files: list[str] = field(default_factory=list)
    upstream_commit: str = ""
    built_from: str = ""
    """It finds, in the companion's own `version.py`, the leader's commit that a nightly was built from."""
    device_requirements: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """What each device needs, by a specifier of the companion's `{version}`. A profile calls this table `kits`."""


@dataclass(frozen=True)
class Profile:
    name: str
    repository: str | None = None
    requires: list[str] = field(default_factory=list)
    """What the built-in suites need beside the package."""
    undeclared: dict[str, list[str]] = field(default_factory=dict)
    """What some releases import without requiring it, by a specifier of their versions."""
    preload: list[str] = field(default_factory=list)
    """The dependencies' modules that the built-in suites import anyway. None of them may import the package itself."""
    core: list[str] = field(default_factory=list)
    imports: dict[str, str] = field(default_factory=dict)
    """The distributions behind some module names, for reproducers that import them."""
    flags: list[str] = field(default_factory=list)
    """XLA flags to try when the companion moves, besides those whose defaults changed."""
    companion: Companion | None = None

    @property
    def suite_prefix(self) -> str:
        return self.name.replace("-", "_") + "_"


@cache
def profiles() -> dict[str, Profile]:
    found = {}
    for path in sorted(SHIPPED.glob("envs/*/profile.toml")):
        data = tomllib.loads(path.read_text(encoding="utf-8"))
        data.pop("format")
        if companion := data.pop("companion", None):
            companion["device_requirements"] = companion.pop("kits", {})
        found[path.parent.name] = Profile(path.parent.name, companion=companion and Companion(**companion), **data)
    return found


def profile(name: str) -> Profile:
    """A package with no profile gets an empty one."""
    return profiles().get(name) or Profile(name)


def companions() -> dict[str, Companion]:
    """The known companions, by the name of the package that each follows."""
    return {name: known.companion for name, known in profiles().items() if known.companion}
