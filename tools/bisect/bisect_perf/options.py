"""The settings of a search, as the command line and the Python API take them."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Literal, NamedTuple

from bisect_perf.model import Metric, Tier
from bisect_perf.system.text import redact_words

COMMANDS = ("find", "deps", "compare", "explain", "sweep", "findings", "site", "init", "env", "cache")
"""A package with one of these names needs `find` spelt out."""
Device = Literal["cpu", "gpu"]
_NOT_REPEATED = ("arguments", "budget", "cache_dir", "cluster", "fresh", "configured", "outputs", "stdin", "benchmarks")
_OF_THE_GATE = ("accept", "reason", "root")


class BenchmarkRule(NamedTuple):
    """A table of `[tool.bisect-perf.benchmarks]`, for the benchmarks whose ids match `pattern`."""

    pattern: str
    min_change: float | None = None
    ignore: bool = False


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the command-line option of that name; `requirements` is `--with`.

    `arguments` are the words after `--`: those of the script or, with no script, a command.
    """

    bench: str | None = None
    tier: Tier | None = None
    suite: Path | None = None
    script: Path | None = None
    arguments: tuple[str, ...] = ()
    pytest: tuple[str, ...] = ()
    stmt: str | None = None
    setup: str = ""
    metric: Metric = "auto"
    repo: str | None = None
    pre: bool = False
    releases_only: bool = False
    build_compiled: bool = False
    fixes: bool = False
    requirements: tuple[str, ...] = ()
    upgrade_package: tuple[str, ...] = ()
    python: str | None = None
    locked: bool = False
    device: Device = "cpu"
    min_change: float = 20.0
    """The smallest step of interest, in percent."""
    benchmarks: tuple[BenchmarkRule, ...] = ()
    """For the gate and sweeps. The last that gives a benchmark a threshold holds."""
    accept: tuple[str, ...] = ()
    reason: str | None = None
    root: Path = Path()
    timeout: float = 600.0
    budget: float | None = None
    """The limit for the whole search, in seconds."""
    max_memory: float | None = None
    """The limit for one process, in GiB. The default is three quarters of the machine's memory."""
    cluster: str | None = None
    advice: bool = True
    explain: bool = True
    reduce: bool | None = None
    """Whether to reduce each culprit to a patch. With None, seeking one gets two fifths of the search's time."""
    cache_dir: Path | None = None
    fresh: bool = False
    seed: int = 0
    share: tuple[Path, ...] = ()
    stdin: bytes | None = field(default=None, repr=False)
    """What each run of the reproducer reads as its standard input."""
    outputs: tuple[Path, ...] = field(default=(), compare=False, repr=False)
    """This is no option. It names the files that the command writes, which do not count as a change of the folder."""
    configured: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """This is no option. It names those that `[tool.bisect-perf]` sets, which a command must not leave to default."""

    def min_change_of(self, benchmark: str) -> float:
        own = [rule.min_change for rule in self.benchmarks if rule.min_change and re.search(rule.pattern, benchmark)]
        return own[-1] if own else self.min_change


def _spelt(name: str, value: object) -> list[str]:
    """The words that give an option its value. There are none for an option that is simply absent."""
    flag = "with" if name == "requirements" else name.replace("_", "-")
    if value is None or (value is False and getattr(Options, name) is False):
        return []
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    if isinstance(value, tuple | list):
        return [word for each in value for word in _spelt(name, each)]
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]


def command_line(operands: Sequence[str], options: Options, command: str = "find", other: Options | None = None) -> str:
    """The command that asks the same question again. `other` is the second reproducer of `explain`."""
    words = []
    left_out = _NOT_REPEATED if command == "compare" else _NOT_REPEATED + _OF_THE_GATE
    for name in (each.name for each in fields(options) if each.name not in left_out):
        value, second = getattr(options, name), getattr(other or options, name)
        if value != second:
            words += _spelt(name, (value, second))
        elif value != getattr(Options, name) or name in options.configured:
            words += _spelt(name, value)
    if any(operand.startswith("-") for operand in operands):
        words = [*words, "--", *operands, *options.arguments]
    else:
        words = [*operands, *words, *(["--", *options.arguments] if options.arguments else [])]
    spelt_out = [command] if command != "find" or words[0] in COMMANDS else []
    return shlex.join(redact_words(["bisect-perf", *spelt_out, *words]))
