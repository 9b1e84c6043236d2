"""The commands that search a history."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bisect_perf
from bisect_perf.cli import options
from bisect_perf.options import Options

if TYPE_CHECKING:
    from bisect_perf.report.model import Report


def _search(
    search: Callable[..., "Report"], *operands: str, json_file: Path | None, out: Path | None, **given: Any
) -> int:
    from bisect_perf.cli.output import Output
    from bisect_perf.report.content import search_content
    from bisect_perf.report.progress import live

    chosen = Options(**given)
    output = Output(json_file, out, chosen.cache_dir)
    with live() as progress:
        report = search(*operands, chosen, progress)
    output.deliver(report.command, report.to_json(), search_content(report))
    return 3 if report.verdict == "inconclusive" else 0


@click.command()
@options.package
@click.argument("good")
@click.argument("bad")
@options.searching
def find(package: str, good: str, bad: str, **given: Any) -> int:
    """Find every change between GOOD and BAD that made PACKAGE slower.

    PACKAGE is a name on the index, or a git repository (., ./x, https://…). GOOD and BAD are versions or git
    refs. The word `find` may be left out.
    """
    return _search(bisect_perf.find, package, good, bad, **given)


@click.command()
@click.argument("good")
@click.argument("bad")
@options.searching
def deps(good: str, bad: str, **given: Any) -> int:
    """Find the dependency that made a reproducer slower.

    GOOD and BAD are each a requirements file, `pip freeze` output, uv.lock, poetry.lock or pylock.toml, or a
    date such as 2024-08-01.
    """
    return _search(bisect_perf.deps, good, bad, **given)


COMMANDS = (find, deps)
