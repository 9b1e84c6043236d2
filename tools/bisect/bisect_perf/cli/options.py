"""The options of the commands, in groups that a command applies as decorators."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from bisect_perf.model import Metric, Tier
from bisect_perf.options import Device, Options

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
_UNITS = {"h": 3600, "m": 60, "s": 1, "": 1}


def duration(text: str) -> float:
    if not re.fullmatch(r"(\d+(\.\d+)?[hms])*(\d+(\.\d+)?)?", text) or not text:
        raise ValueError(f"{text!r} is not a duration like 90s, 20m or 1h30m.")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(r"([\d.]+)([hms]?)", text))


def positive(text: str | float) -> float:
    number = float(str(text).removesuffix("%"))
    if not 0 < number < math.inf:
        raise ValueError(f"{text} is not a positive number.")
    return number


def packages(start: str) -> list[str]:
    """The packages with built-in benchmarks, for a shell to complete."""
    from bisect_perf.profiles import profiles

    return [name for name in profiles() if name.startswith(start)]


def stacked(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


option = click.option
cache_dir = option(
    "--cache-dir",
    type=FOLDER,
    envvar="BISECT_PERF_CACHE",
    show_envvar=True,
    help="Where environments and measurements are kept.",
)
selection = stacked(
    option("--bench", metavar="REGEX", help="Only the benchmarks whose ids match."),
    option(
        "--tier",
        type=click.Choice(get_args(Tier)),
        envvar="BISECT_PERF_TIER",
        show_envvar=True,
        help="How many of the built-in benchmarks. Take `quick` if the few in `core` show nothing, and `full` for "
        "the large sizes.  [default: core; quick with --bench]",
    ),
)
pytest = option("--pytest", metavar="TARGET", multiple=True, help="Tests to time: a file, a folder or a node id.")
reproducer = stacked(
    option("--suite", type=FOLDER, help="An asv benchmarks folder."),
    option(
        "--script",
        type=PATH,
        help="The code that got slow: a script, a notebook or a pasted session. Its arguments follow --.",
    ),
    pytest,
    option("--stmt", metavar="CODE", help="A statement to time, as in timeit."),
    option("--setup", metavar="CODE", default="", help="What runs once before --stmt."),
)
# `explain` compares two reproducers, so there each of these may be given twice.
reproducers = stacked(
    option("--script", type=PATH, multiple=True, help="A script or notebook. Its arguments follow --."),
    option("--stmt", metavar="CODE", multiple=True, help="A statement to time, as in timeit."),
    option("--setup", metavar="CODE", multiple=True, help="What runs once before --stmt."),
    option("--bench", metavar="REGEX", multiple=True, help="One benchmark, by a part of its name."),
    option("--suite", type=FOLDER, help="The asv benchmarks folder that holds it."),
    pytest,
    option("--tier", type=click.Choice(["core", "quick", "full"]), help="Which built-in ones --bench searches."),
)
metric = option(
    "--metric",
    type=click.Choice(get_args(Metric)),
    default="auto",
    show_default=True,
    help="What to compare of a script or a command. `auto` takes the times that it prints, or else its wall time.",
)
repo = option(
    "--repo",
    metavar="URL_OR_PATH",
    help="The package's git history, such as a local clone.  [default: the one that it names]",
)
environment = stacked(
    repo,
    option("--with", "requirements", metavar="REQUIREMENT", multiple=True, help="Add or pin a dependency."),
    option("--python", metavar="VERSION", help="The interpreter, such as 3.11."),
    option("--device", type=click.Choice(get_args(Device)), default="cpu", show_default=True, help="Where JAX runs."),
    cache_dir,
)
limits = stacked(
    option(
        "--share",
        type=click.Path(path_type=Path),
        multiple=True,
        help="A file or folder that each run uses in place, and may change.",
    ),
    option(
        "--timeout",
        type=positive,
        metavar="SECONDS",
        default=Options.timeout,
        show_default=True,
        help="Stop a run after this long.",
    ),
    option(
        "--max-memory",
        type=positive,
        metavar="GIB",
        help="Stop a run that needs more memory.  [default: 3/4 of the machine's]",
    ),
    option("--cluster", metavar="ADDRESS", help="Measure on the workers of this dask.distributed scheduler."),
)
statistics = stacked(
    option(
        "--min-change",
        type=positive,
        metavar="PERCENT",
        default=Options.min_change,
        show_default=True,
        help="The smallest slowdown to look for. A smaller one takes more runs.",
    ),
    option(
        "--budget",
        type=duration,
        metavar="DURATION",
        help="Stop after this long, such as 20m, and report what is known.",
    ),
    option(
        "--seed",
        type=int,
        default=Options.seed,
        show_default=True,
        help="Sets the order of the runs. Give a report's seed, with --fresh, to repeat a disputed search.",
    ),
    option("--fresh", is_flag=True, help="Measure anew, in place of resuming a search that was stopped."),
)
releases_only = option("--releases-only", is_flag=True, help="Name the release, and do not search its commits.")
goal = stacked(option("--fixes", is_flag=True, help="Look for speed-ups in place of slowdowns."), releases_only)
explain = option("--explain/--no-explain", default=True, help="Say why each culprit is slow.")
depth = stacked(
    option("--pre", is_flag=True, help="Search pre-releases and nightly builds too."),
    option("--build-compiled", is_flag=True, help="Build and search the commits of a compiled package."),
    explain,
    option(
        "--reduce/--no-reduce",
        default=None,
        help="Cut each culprit down to a patch, however long it takes.  [default: for 40% of the search's time]",
    ),
)
follow_ups = stacked(
    goal,
    depth,
    option("--advice/--no-advice", default=True, help="Measure later releases, to say which one is fast again."),
)
json_file = option(
    "--json",
    "json_file",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Write the JSON report; with -, to standard output.",
)
output = stacked(
    json_file,
    option("--out", type=FOLDER, help="Where the report's files go.  [default: in the cache]"),
)
root = option(
    "--root", type=FOLDER, default=".", help="The folder that holds results/, envs/ and findings/.  [default: .]"
)
arguments = click.argument("arguments", nargs=-1, metavar="[-- COMMAND]")
package = click.argument("package", shell_complete=lambda context, parameter, start: packages(start))
accepting = stacked(
    option("--accept", metavar="REGEX", multiple=True, help="Report a slowdown of these benchmarks, and do not fail."),
    option("--reason", metavar="TEXT", help="Why it is accepted, for the report."),
    root,
)
comparing = stacked(
    arguments, selection, reproducer, metric, goal, accepting, explain, environment, statistics, limits, output
)
explaining = stacked(arguments, reproducers, metric, environment, statistics, limits, output)
sweeping = stacked(
    arguments, selection, reproducer, metric, releases_only, depth, environment, statistics, limits, json_file
)
searching = stacked(arguments, selection, reproducer, metric, follow_ups, environment, statistics, limits, output)
