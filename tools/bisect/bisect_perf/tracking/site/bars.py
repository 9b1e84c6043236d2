"""The bar chart that a package may ask for, with its sizes side by side, as an SVG file."""

import tomllib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from pydantic import BaseModel, ValidationError

from bisect_perf.errors import InputError
from bisect_perf.profiles import SHIPPED
from bisect_perf.report.phrases import quantity
from bisect_perf.tracking.records import Record

_INK = "#33415c"
_STYLE: Any = {"font.size": 9, "text.parse_math": False, "svg.hashsalt": "bisect-perf", "axes.edgecolor": "#94a3b8"}


class Chart(BaseModel):
    """A package's bar chart, as `envs/<package>/chart.toml` describes it."""

    format: Literal[1]
    title: str
    size: str
    """What the benchmarks' parameter is called."""
    panels: dict[str, str]
    """Maps each panel's heading to the benchmark that it shows."""


def read_chart(root: Path, package: str) -> Chart | None:
    for path in filter(Path.exists, (base / "envs" / package / "chart.toml" for base in (root, SHIPPED))):
        try:
            return Chart.model_validate(tomllib.loads(path.read_text("utf-8")))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, ValidationError):
            raise InputError(f"{path} is not a chart.", "It needs format = 1, title, size and [panels].") from None
    return None


def _log_axis(axes: Axes, records: Sequence[Record]) -> None:
    low = min(record.minimum or record.value for record in records)
    high = max(record.maximum or record.value for record in records)
    axes.set_yscale("log")
    axes.set_ylim(low / 1.8, high * 1.4)
    axes.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: quantity(value, records[0].unit).replace(".0 ", " ")))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(axis="y", color="#e2e8f0")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def _whisker(axes: Axes, x: float, record: Record) -> None:
    if record.minimum and record.maximum:
        axes.plot([x, x], [record.minimum, record.maximum], color=_INK, linewidth=1)


def charted(chart: Chart, records: Sequence[Record]) -> list[Record]:
    """The records of releases that were measured at several sizes, from the machine with the most samples of them."""
    by_machine: dict[str, list[Record]] = defaultdict(list)
    own = [record for record in records if record.benchmark in chart.panels.values()]
    for record in own:
        if len({r.size for r in own if (r.machine, r.version) == (record.machine, record.version)}) > 1:
            by_machine[record.machine].append(record)
    return max(by_machine.values(), key=lambda each: sum(record.samples for record in each), default=[])


@matplotlib.rc_context(_STYLE)
def plot_bars(chart: Chart, records: Sequence[Record], path: Path) -> None:
    """Draw a panel for each benchmark, with a group for each size, and a bar for each release."""
    versions = list(dict.fromkeys(record.version for record in records))
    sizes = sorted({record.size for record in records}, key=lambda size: (len(size), size))
    colours = matplotlib.colormaps["viridis"].resampled(len(versions) + 1)
    figure, width = Figure((11.2, 3.1), layout="constrained"), 0.84 / len(versions)
    panels = figure.subplots(1, len(chart.panels), squeeze=False)[0]
    for axes, (heading, benchmark) in zip(panels, chart.panels.items(), strict=True):
        if shown := [record for record in records if record.benchmark == benchmark]:
            _log_axis(axes, shown)
        for record in shown:
            position = versions.index(record.version)
            x = sizes.index(record.size) + (position + 0.5) * width - 0.42
            axes.bar(x, record.value, width * 0.9, color=colours(position))
            _whisker(axes, x, record)
        axes.set_title(heading)
        axes.set_xticks(range(len(sizes)), [f"{chart.size} = {size}" for size in sizes])
    handles = [Patch(color=colours(position), label=version) for position, version in enumerate(versions)]
    figure.legend(handles=handles, loc="outside lower center", ncols=min(len(versions), 10), frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
