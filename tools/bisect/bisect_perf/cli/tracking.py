"""The commands that record and publish history."""

from pathlib import Path
from typing import Any

import click

from bisect_perf.cli import options
from bisect_perf.options import Options

root = click.option(
    "--root", type=options.FOLDER, default=".", help="The folder that holds results/ and envs/.  [default: .]"
)


@click.command()
@options.package
@click.argument("releases", metavar="[RANGE]", required=False)
@click.option(
    "--rounds", type=click.IntRange(min=0), default=8, show_default=True, help="The samples wanted of each benchmark."
)
@click.option("--machine", metavar="NAME", help="The machine's name in the results.  [default: asv's]")
@click.option(
    "--csv",
    "csv_file",
    type=click.File("w", encoding="utf-8", lazy=True),
    help="Export all the package's results; - for standard output.",
)
@root
@options.stacked(options.selection, options.repo, options.cache_dir, options.limits)
def sweep(
    package: str, releases: str | None, rounds: int, machine: str | None, csv_file: Any, root: Path, **given: Any
) -> int:
    """Measure the releases that results/ lacks.

    RANGE is A..B (both included), A.., or a list with commas. By default it runs from the lock table's first
    release to the newest, and NEW runs from its last. With --rounds 0 nothing is measured.
    """
    from bisect_perf.commands.sweep import Swept
    from bisect_perf.commands.sweep import sweep as run
    from bisect_perf.report.phrases import count
    from bisect_perf.report.progress import live
    from bisect_perf.system.text import printable
    from bisect_perf.tracking.table import read_history, to_csv

    swept = Swept()
    if rounds:
        with live() as progress:
            swept = run(package, releases, Options(**given), progress, root=root, rounds=rounds, machine=machine)
        lines = [
            f"Measured {count(len(swept.measured), 'release')}.",
            *(f"{what}: {why}" for what, why in swept.problems.items()),
        ]
        click.echo(printable("\n".join(lines)), err=csv_file is not None)
    if csv_file:
        text = to_csv(read_history(package, root))  # Before the file is opened, which empties it.
        csv_file.write(text)
    return 3 if swept.problems and not swept.measured else 0


@click.command()
@root
@click.option("--out", type=options.FOLDER, help="The site's folder.  [default: site, beside results/]")
def site(root: Path, out: Path | None) -> None:
    """Build a static site from results/. It needs no network."""
    from bisect_perf.report.progress import live
    from bisect_perf.tracking.site.build import build_site

    with live() as progress:
        page = build_site(root, out or root / "site", progress)
    click.echo(page)


COMMANDS = (sweep, site)
