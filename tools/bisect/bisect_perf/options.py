"""The settings of a search, as the command line and the Python API take them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

COMMANDS = ("find", "deps", "compare", "explain", "sweep", "site", "env", "cache")
"""A package with one of these names needs `find` spelt out."""
Tier = Literal["core", "quick", "full"]
Metric = Literal["auto", "wall", "printed", "memory"]
Device = Literal["cpu", "gpu"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the command-line option of that name; `requirements` is `--with`."""

    bench: str | None = None
    tier: Tier | None = None
    suite: Path | None = None
    script: Path | None = None
    arguments: tuple[str, ...] = ()
    stmt: str | None = None
    setup: str = ""
    metric: Metric = "auto"
    repo: str | None = None
    releases_only: bool = False
    build_compiled: bool = False
    fixes: bool = False
    requirements: tuple[str, ...] = ()
    python: str | None = None
    device: Device = "cpu"
    min_change: float = 20.0
    """In percent."""
    timeout: float = 600.0
    budget: float | None = None
    """In seconds."""
    max_memory: float | None = None
    """In GiB. The default is three quarters of the machine's memory."""
    cluster: str | None = None
    advice: bool = True
    explain: bool = True
    cache_dir: Path | None = None
    fresh: bool = False
