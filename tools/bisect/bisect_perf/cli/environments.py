"""The commands that look after environments."""

import os
from pathlib import Path
from typing import Any

import click

from bisect_perf.cli import options
from bisect_perf.errors import InputError
from bisect_perf.options import Options


@click.command()
@options.package
@click.argument("revision")
@click.argument("command", nargs=-1, metavar="[-- COMMAND]")
@options.environment
def env(package: str, revision: str, command: tuple[str, ...], **given: Any) -> None:
    """Build a revision's environment, and print its Python or run a command in it.

    REVISION is a version, a git ref, or WORKTREE for the checkout with its uncommitted changes.
    """
    from bisect_perf.commands.env import environment_of
    from bisect_perf.report.progress import live

    with live() as progress:
        environment = environment_of(package, revision, Options(**given), progress)
    if not command:
        return click.echo(environment.python)
    try:
        os.execvpe(command[0], command, environment.variables())
    except OSError as error:
        raise InputError(f"Cannot run {command[0]}: {error.strerror}.", "Try `python -m MODULE`.") from None


@click.command()
@click.option(
    "--prune",
    type=click.FloatRange(min=0),
    metavar="DAYS",
    help="Remove what has gone unused for this long; 0 removes all.",
)
@options.cache_dir
def cache(prune: float | None, cache_dir: Path | None) -> None:
    """Show what is on disk, or prune it."""
    from bisect_perf.report.document import Heading, Table
    from bisect_perf.report.phrases import quantity
    from bisect_perf.report.terminal import show
    from bisect_perf.system.cache import Cache

    store = Cache(cache_dir)
    if prune is not None:
        click.echo(f"Removed {store.prune(prune * 24 * 3600)} entries.", err=True)
    usage = store.usage()
    rows = [(kind, str(entries), quantity(size, "bytes")) for kind, (entries, size) in usage.items()]
    total = ("total", "", quantity(sum(size for _, size in usage.values()), "bytes"))
    show([Heading(str(store.root), level=1), Table(("kind", "entries", "size"), (*rows, total))])


COMMANDS = (env, cache)
