"""Benchmarks as a person would name them. Their ids are for `--bench` and the JSON."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from bisect_perf.report.document import Bullets, Detail, Filed, Heading, Paragraph, Plots, Table


def with_titles(text: str, titles: Mapping[str, str]) -> str:
    """A text with each benchmark's title in place of its id. Within a sentence, the title stands in quotes."""
    if text in titles:
        return titles[text]
    if not (ids := [name for name in sorted(titles, key=len, reverse=True) if name in text and titles[name] != name]):
        return text
    return re.sub(rf"(?<![\w.])({'|'.join(map(re.escape, ids))})(?!\w)", lambda found: f'"{titles[found[1]]}"', text)


def titled(parts: Iterable[Any], titles: Mapping[str, str]) -> Iterator[Any]:
    """A document with titles for ids, except in code."""
    words = partial(with_titles, titles=titles)
    for part in parts:
        match part:
            case Heading(text) | Paragraph(text):
                yield replace(part, text=words(text))
            case Bullets(items):
                yield Bullets(tuple(map(words, items)))
            case Table(_, rows):
                yield replace(part, rows=tuple((words(row[0]), *row[1:]) for row in rows))
            case Plots(plots):
                yield Plots(tuple(replace(plot, title=words(plot.title)) for plot in plots))
            case Filed(inner) | Detail(inner):
                yield replace(part, parts=tuple(titled(inner, titles)))
            case _:
                yield part
