"""A document as one HTML file, which runs no script and loads nothing."""

import base64
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from bisect_perf.report.document import Detail, Filed, Heading, Part, Plot
from bisect_perf.system.text import printable


def _image(plot: Plot) -> Markup:
    from bisect_perf.report.plot import svg  # matplotlib is slow to import, and not every report has a plot.

    # As text it would be masked, since base64 looks random. The plot has redacted its own labels.
    return Markup(f"data:image/svg+xml;base64,{base64.b64encode(svg(plot)).decode()}")


def _breakable(text: str) -> Markup:
    """Mark the dots and slashes of a long path or name as places where its line may wrap."""
    return Markup("<wbr>").join(re.split(r"(?<=\w[./])(?=[^\W\d])", printable(text)))


def templates(folder: Path, **filters: Callable[..., Any]) -> jinja2.Environment:
    """The templates in a folder. They escape every value, and fail on a name that they were not given."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(filters, printable=printable)
    return environment


def _opened(part: Part) -> Sequence[object]:
    """Only what has a title stays folded."""
    return part.parts if isinstance(part, Detail) or (isinstance(part, Filed) and not part.title) else [part]


def html(parts: Iterable[Part]) -> str:
    flat = [each for part in parts for each in _opened(part)]
    flat = [part for part in flat if not (isinstance(part, Heading) and part.level == 0)]
    pages = templates(Path(__file__).parent, image=_image, breakable=_breakable, kind=lambda part: type(part).__name__)
    pages.finalize = lambda value: printable(value) if type(value) is str else value
    title = next((part.text for part in flat if isinstance(part, Heading)), "")
    return pages.get_template("page.html.jinja").render(title=title, parts=flat)
