"""The settings of a search, as the command line and the Python API take them."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

from bisect_perf.model import Metric, Tier
from bisect_perf.system.text import redact

COMMANDS = ("find", "deps", "compare", "explain", "sweep", "site", "env", "cache")
"""A package with one of these names needs `find` spelt out."""
Device = Literal["cpu", "gpu"]
_NOT_REPEATED = ("arguments", "budget", "cache_dir", "cluster", "fresh")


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
    """The smallest step of interest, in percent."""
    timeout: float = 600.0
    budget: float | None = None
    """The limit for the whole search, in seconds."""
    max_memory: float | None = None
    """The limit for one process, in GiB. The default is three quarters of the machine's memory."""
    cluster: str | None = None
    advice: bool = True
    explain: bool = True
    cache_dir: Path | None = None
    fresh: bool = False
    seed: int = 0


def command_line(operands: Sequence[str], options: Options, command: str = "find") -> str:
    """The command that asks the same question again."""
    words = []
    for field in fields(options):
        value, flag = getattr(options, field.name), field.name.replace("_", "-")
        if value == field.default or field.name in _NOT_REPEATED:
            continue
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif field.name == "requirements":
            words += [word for requirement in value for word in ("--with", requirement)]
        else:
            words += [f"--{flag}", f"{value:g}" if isinstance(value, float) else str(value)]
    if any(operand.startswith("-") for operand in operands):
        words = [*words, "--", *operands, *options.arguments]
    else:
        words = [*operands, *words, *(["--", *options.arguments] if options.arguments else [])]
    spelt_out = [command] if command != "find" or words[0] in COMMANDS else []
    return shlex.join(map(redact, ["bisect-perf", *spelt_out, *words]))
