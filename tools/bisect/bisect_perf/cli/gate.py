"""The command that guards a pull request."""

from pathlib import Path
from typing import Any

import click

import bisect_perf
from bisect_perf.cli import options
from bisect_perf.options import Options


@click.command()
@options.package
@click.argument("base")
@click.argument("head")
@options.comparing
def compare(package: str, base: str, head: str, json_file: Path | None, out: Path | None, **given: Any) -> int:
    """Compare two revisions, and exit 1 only for a confirmed regression.

    BASE and HEAD are versions, git refs, or WORKTREE for the checkout with its uncommitted changes.
    """
    from bisect_perf.cli.output import Output
    from bisect_perf.report.gate import gate_content
    from bisect_perf.report.progress import live

    chosen = Options(**given)
    output = Output(json_file, out, chosen.cache_dir)
    with live() as progress:
        report = bisect_perf.compare(package, base, head, chosen, progress)
    output.deliver(report.command, report.to_json(), gate_content(report))
    return {"found": 0 if chosen.fixes else 1, "no-change": 0, "inconclusive": 3}[report.verdict]


COMMANDS = (compare,)
