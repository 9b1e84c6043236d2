"""A document as Markdown, to paste into a bug report."""

import re
from collections.abc import Iterable
from html import escape
from urllib.parse import quote

from bisect_perf.report.document import Bullets, Code, Contents, Detail, Filed, Heading, Paragraph, Part, Plain, Table
from bisect_perf.system.text import printable

# An underscore inside a word is plain text already. `@` and `#` would notify people and link to issues.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split())).replace("@", "@<!---->")


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _part(part: Plain | Filed) -> str:
    match part:
        case Heading(text, level):
            return f"{'#' * (level + 1)} {_text(text)}"
        case Paragraph(text, link):
            return _text(text) + (f" <{quote(printable(link), safe=':/')}>" if link else "")
        case Filed(parts, title):
            inner = "\n\n".join(map(_part, parts))
            return (
                f"<details><summary>{escape(printable(title))}</summary>\n\n{inner}\n\n</details>" if title else inner
            )
        case Code(text, language):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}{language}\n{printable(text)}\n{fence}"
        case Bullets(items):
            return "\n".join(f"- {_text(item)}" for item in items)
        case Table(header, rows):
            return "\n".join([_row(header), "|---" + "|--:" * (len(header) - 1) + "|", *map(_row, rows)])


def markdown(parts: Iterable[Part]) -> str:
    return "\n\n".join(_part(part) for part in parts if not isinstance(part, Detail | Contents)) + "\n"
