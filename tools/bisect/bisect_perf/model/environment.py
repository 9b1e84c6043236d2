"""A point as it is installed on this machine."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bisect_perf.model import Point

NOT_INHERITED = re.compile(
    r"PYTHON(?!HASHSEED$|MALLOC$|OPTIMIZE$|_GIL$|_JIT$)|PIP_|UV_|VIRTUAL_?ENV|CONDA_PREFIX$|__PYVENV"
    r"|JAX_COMPILATION_CACHE_DIR$|GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR)$"
)
"""The variables that would let the user's own packages, caches or repository into a process."""
INSTALLERS = ("pip", "pip3", "uv", "conda", "mamba")
"""In an environment, these commands do nothing."""


@dataclass(frozen=True)
class Environment:
    point: Point
    folder: Path
    dependencies: Path
    revision: Path | None
    modules: tuple[str, ...]
    """What must be imported from the folder `revision`, and from nowhere else."""
    code: str = ""
    """A digest of all that it runs, which a release often shares with its tag, and a commit with its parent."""
    held: tuple[str, ...] = ()
    """The modules of a project that is among the pins, because a dependency of it is the revision."""
    is_application: bool = False
    """Whether the revision is of the project whose lock is searched."""
    tracked: Mapping[Path, bytes | None] = field(default_factory=dict)
    """That project's files as its commit has them, where they may differ from the user's. None is for one it lacks."""

    @property
    def provided(self) -> tuple[str, ...]:
        """The modules that a checkout beside the reproducer must not stand in for."""
        return (*self.modules, *self.held)

    @property
    def layers(self) -> list[Path]:
        """The folders of the installed code, in the order in which they are searched."""
        return [layer for layer in (self.revision, self.dependencies) if layer]

    @property
    def commands(self) -> list[str]:
        """The revision's console scripts."""
        return [path.name for path in self.revision.glob("bin/*")] if self.revision else []

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    def variables(self, inherited: Mapping[str, str] = os.environ) -> dict[str, str]:
        """The caller's variables, less those that would let its packages or caches in."""
        return {
            **{name: value for name, value in inherited.items() if not NOT_INHERITED.match(name)},
            # JAX prefers any GPU plugin that a lock holds.
            **({"JAX_PLATFORMS": "cpu"} if self.point.device == "cpu" else {}),
            "JAX_ENABLE_COMPILATION_CACHE": inherited.get(
                "JAX_ENABLE_COMPILATION_CACHE", "false"
            ),  # Code may name one.
            **dict(self.point.variables),
            "PATH": os.pathsep.join([str(self.folder / "bin"), inherited.get("PATH", os.defpath)]),
            "PYTHONNOUSERSITE": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
            "PIP_DRY_RUN": "1",  # For a pip that is called by its full path.
        }
