"""One PEP 723 script that runs a reproducer at both ends, with `uv run` and without this tool."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bisect_perf.report.html import templates
from bisect_perf.system.text import printable, redact_json, redact_words
from bisect_perf.workloads.standalone import Standalone


class End(NamedTuple):
    label: str
    python: str
    requirements: tuple[str, ...]
    variables: Mapping[str, str]


def _text(text: str) -> str:
    """A file as a literal. A second `/// script` block would be an error, and credentials must stay behind."""
    text = printable(re.sub(r"\r\n?", "\n", text))
    text = re.sub(r"(?m)^# /// script\s*?$", "#", text)
    text += "" if text.endswith("\n") else "\n"
    quotes = next((each for each in ("'''", '"""') if each not in text), None)
    return f"r{quotes}{text}{quotes}" if quotes else repr(text)


def _words(words: Sequence[str]) -> str:
    return json.dumps([*map(printable, redact_words(words))], ensure_ascii=False)


def reproducer(standalone: Standalone, good: End, bad: End) -> str:
    pages = templates(Path(__file__).parent, text=_text, words=_words, string=lambda text: _words([text])[1:-1])
    pages.autoescape, pages.keep_trailing_newline = False, True
    bad = bad._replace(variables=redact_json(dict(bad.variables)))
    return pages.get_template("reproducer.py.jinja").render(standalone=standalone, good=good, bad=bad)
