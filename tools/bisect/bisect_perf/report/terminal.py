"""A document on the terminal. Lines are never cut or wrapped, so that names and commands can be copied."""

import re
from collections.abc import Iterable

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from bisect_perf.report.document import Bullets, Code, Contents, Detail, Filed, Heading, Paragraph, Part, Table
from bisect_perf.system.text import printable

_VERDICT_STYLES = {"slower": "red", "faster": "green", "unclear": "yellow"}
_DIFF_STYLES = {"+": "green", "-": "red"}
# Python keeps an argument's bytes that the locale cannot decode as these surrogates. A command must hand them back.
_DECODED = re.compile("[^\udc80-\udcff]+")


def _table(table: Table) -> Iterable[Text]:
    rows = [[printable(cell).replace("\n", " ") for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    numbers = {place for row in rows[1:] for place, cell in enumerate(row) if place and cell[:1].isdigit()}
    for number, row in enumerate(rows):
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [pads[place] + cell if place in numbers else cell + pads[place] for place, cell in enumerate(row)]
        yield Text(
            "  " + "  ".join(cells).rstrip(),
            style=_VERDICT_STYLES.get(row[-1].partition(":")[0], "") if number else "dim",
        )


def _lines(part: Part) -> Iterable[Text]:
    match part:
        case Heading(text, level):
            return [Text(("\n" if level > 1 else "") + printable(text), style="bold")]
        case Paragraph(text, link):
            return [Text("  " + printable(f"{text} {link}" if link else text).replace("\n", "\n    "))]
        case Code(text, "diff"):
            return [
                Text("    " + line, style=_DIFF_STYLES.get(line[:1], "dim")) for line in printable(text).split("\n")
            ]
        case Code(text):
            # Only the first line is indented: the others lie inside a quoted argument, such as Python code.
            return [Text("    " + _DECODED.sub(lambda match: printable(match[0]), text), style="cyan")]
        case Bullets(items):
            return [Text("  - " + printable(item).replace("\n", " ")) for item in items]
        case Detail() | Filed() | Contents():
            return []
        case Table():
            return _table(part)


def show(parts: Iterable[Part], console: Console | None = None) -> None:
    console = console or Console()
    for part in parts:
        for line in _lines(part):
            console.print(line, soft_wrap=True)
