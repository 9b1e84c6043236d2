"""A document as one HTML file, which runs no script and loads nothing."""

import base64
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from bisect_perf.report.document import Detail, Heading, Part, Plot
from bisect_perf.system.text import printable

if TYPE_CHECKING:
    from markupsafe import Markup


def _image(plot: Plot) -> str:
    from bisect_perf.report.plot import svg

    return f"data:image/svg+xml;base64,{base64.b64encode(svg(plot)).decode()}"


def _breakable(text: str) -> "Markup":
    """A long path or name may then wrap at its dots and slashes."""
    from markupsafe import Markup

    return Markup("<wbr>").join(re.split(r"(?<=\w[./])(?=[^\W\d])", printable(text)))


def html(parts: Iterable[Part]) -> str:
    import jinja2

    flat = [each for part in parts for each in (part.parts if isinstance(part, Detail) else [part])]
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(image=_image, breakable=_breakable, kind=lambda part: type(part).__name__)
    template = environment.from_string(Path(__file__).with_name("page.html.jinja").read_text("utf-8"))
    return template.render(title=next((part.text for part in flat if isinstance(part, Heading)), ""), parts=flat)
