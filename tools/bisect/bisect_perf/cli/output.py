"""Where a report goes: to standard output, and to files."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from bisect_perf.errors import InputError
from bisect_perf.model import digest
from bisect_perf.report.document import Part
from bisect_perf.report.html import html
from bisect_perf.report.markdown import markdown
from bisect_perf.report.terminal import show
from bisect_perf.system.cache import Cache, write_atomically


class Output:
    def __init__(self, json_file: Path | None, out: Path | None, cache_dir: Path | None) -> None:
        self._json_file, self._out, self._cache = json_file, out, Cache(cache_dir)
        self._json_alone = json_file == Path("-")
        # A long search must not end with nowhere to put its answer.
        for folder in filter(None, [out, json_file.parent if json_file and not self._json_alone else None]):
            existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
            if not existing.is_dir() or not os.access(existing, os.W_OK):
                raise InputError(f"Cannot write in {folder}.", "Choose another place for --out or --json.")

    def deliver(self, command: str, json: str, parts: Iterable[Part], more: Mapping[str, str] | None = None) -> None:
        parts = list(parts)
        if self._json_alone:
            click.echo(json, nl=False)
        else:
            show(parts)
        if self._json_file and not self._json_alone:
            self._json_file.parent.mkdir(parents=True, exist_ok=True)
            self._json_file.write_text(json, encoding="utf-8")
        folder = self._out or self._cache.folder("reports") / digest(command, str(Path.cwd()))[:10]
        files = {"report.json": json, "report.md": markdown(parts), **(more or {})}
        for name, text in files.items():
            write_atomically(folder / name, text)
        write_atomically(folder / "report.html", html(parts))  # Last, since drawing takes a moment.
        click.echo(f"\n{', '.join([*files, 'report.html'])} are in {folder}", err=True)
