"""Running a command that ends in a report, and delivering the report to standard output and to files."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

import click

from bisect_perf.advice import constraints
from bisect_perf.errors import InputError
from bisect_perf.model import digest
from bisect_perf.report.content import XLA_FILES, culprit_folder, patch_file
from bisect_perf.report.document import Part
from bisect_perf.report.html import html
from bisect_perf.report.markdown import markdown
from bisect_perf.report.model import BaseReport, Interrupted, Report
from bisect_perf.report.phrases import count, duration
from bisect_perf.report.progress import Progress, live
from bisect_perf.report.terminal import show
from bisect_perf.system import interrupts
from bisect_perf.system.cache import Cache, write_atomically
from bisect_perf.system.text import printable, redact

R = TypeVar("R", bound=BaseReport)


def check_writable(*folders: Path | None) -> None:
    """This comes first, because a long search must not end with nowhere to put its answer."""
    for folder in filter(None, folders):
        existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise InputError(f"Cannot write in {folder}.", "Choose another place for --out, --json or --root.")


def check_no_constraints(folder: Path | None) -> None:
    """Many projects have a file of that name, which must not be overwritten."""
    path = folder and folder / constraints.FILE
    if path and path.is_file() and not path.read_bytes().startswith(constraints.HEADER.encode()):
        raise InputError(f"{path} is not bisect-perf's, and would be overwritten.", "Give another folder to --out.")


def write_json(file: Path, text: str) -> None:
    if file == Path("-"):
        return click.echo(text, nl=False)
    file.parent.mkdir(parents=True, exist_ok=True)
    with suppress(BrokenPipeError):  # It may be a pipe, whose reader is free to leave.
        file.write_text(text, encoding="utf-8")


def _write_attachments(report: BaseReport, folder: Path) -> None:
    """An earlier search's files go first, or they would pass for this one's. With no report, they are the user's."""
    for stale in folder.glob("culprit-*") if (folder / "report.json").exists() else ():
        if re.fullmatch(r"culprit-\d+\.(patch|folded)", stale.name):
            stale.unlink()
        elif re.fullmatch(r"culprit-\d+", stale.name) and stale.is_dir():
            for name in XLA_FILES:
                (stale / name).unlink(missing_ok=True)
            with suppress(OSError):  # Whatever else it holds is the user's.
                stale.rmdir()
    if not isinstance(report, Report):
        return
    if report.constraints:
        write_atomically(folder / constraints.FILE, report.constraints)
    for number, culprit in enumerate(report.culprits, 1):
        if culprit.reduction:
            write_atomically(folder / patch_file(number), culprit.reduction.patch)
        for name, text in culprit.facts.files:
            write_atomically(folder / culprit_folder(number) / name, redact(text))
        if stacks := culprit.explanation.get("stacks"):
            folded = "".join(f"{printable(line)}\n" for line in stacks["folded"])
            write_atomically(folder / f"culprit-{number}.folded", folded)


def run_and_report(
    work: Callable[[Progress], R],
    content: Callable[[R], Iterable[Part]],
    json_file: Path | None,
    out: Path | None,
    cache_dir: Path | None,
) -> R:
    cache, json_to_stdout = Cache(cache_dir), json_file == Path("-")
    json_file = None if json_to_stdout else json_file
    check_writable(out, json_file and json_file.parent)

    click.get_current_context().with_resource(cache.in_use())  # The report may be written to the cache too.
    with live() as progress:
        try:
            report = work(progress)
        except Interrupted as interrupted:
            report = cast(R, interrupted.report)

    json, parts = report.to_json(), list(content(report))
    if json_to_stdout:
        click.echo(json, nl=False)
    else:
        show(parts)
    if json_file:
        write_json(json_file, json)
    folder = out or cache.folder("reports") / digest(report.command, str(Path.cwd()))[:10]
    _write_attachments(report, folder)
    write_atomically(folder / "report.json", json)
    write_atomically(folder / "report.md", markdown(parts))
    write_atomically(folder / "report.html", html(parts))  # This comes last, since drawing its plots takes a moment.
    closing = "Interrupted. The same command goes on from here.\n" if interrupts.asked() else ""
    effort = f"{count(report.runs, 'run')} in {duration(report.seconds)}"
    click.echo(f"\n{closing}{effort}. The full report.html and the other files are in {folder}", sys.stderr)
    if closing:
        raise click.exceptions.Exit(130)
    return report
