"""A document as one HTML file, which runs no script and loads nothing."""

import base64
from collections.abc import Iterable
from pathlib import Path

from bisect_perf.report.document import Detail, Heading, Part, Plot
from bisect_perf.text import printable


def _image(plot: Plot) -> str:
    from bisect_perf.report.plot import svg

    return f"data:image/svg+xml;base64,{base64.b64encode(svg(plot)).decode()}"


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
    environment.filters.update(image=_image, kind=lambda part: type(part).__name__)
    template = environment.from_string(Path(__file__).with_name("page.html.jinja").read_text("utf-8"))
    return template.render(title=next((part.text for part in flat if isinstance(part, Heading)), ""), parts=flat)
