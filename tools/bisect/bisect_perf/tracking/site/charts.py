"""The front page's charts as SVG files: a line for each step, and bars for each package that asks for them."""

import tomllib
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
from bisect_perf.tracking.records import Record, RecordedStep

_INK, _SLOWER, _FASTER = "#33415c", "#c2410c", "#15803d"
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


@matplotlib.rc_context(_STYLE)
def plot_step(step: RecordedStep, series: Sequence[Record], path: Path) -> None:
    """Draw a series by release, with its step in colour. The line is dotted where the lock moved."""
    figure = Figure((5.4, 2.5), layout="constrained")
    axes = figure.subplots()
    _log_axis(axes, series)
    for x, record in enumerate(series):
        if x:
            ours = record == step.after
            axes.plot(
                [x - 1, x],
                [series[x - 1].value, record.value],
                ":" if record.lock_moved else "-",
                color=(_SLOWER if step.slower else _FASTER) if ours else _INK,
                linewidth=2.5 if ours else 1,
            )
        _whisker(axes, x, record)
        axes.plot(x, record.value, "o", color=_INK, markersize=4, mfc=_INK if record.built_from == "wheel" else "white")
    every = -(-len(series) // 24)
    labelled = range(series.index(step.after) % every, len(series), every)
    axes.set_xticks(labelled, [series[x].version for x in labelled], rotation=50, ha="right", rotation_mode="anchor")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


@matplotlib.rc_context(_STYLE)
def plot_bars(chart: Chart, records: Sequence[Record], path: Path) -> None:
    """Draw a panel for each benchmark, with a group for each size, and a bar for each release."""
    versions = list(dict.fromkeys(record.version for record in records))
    sizes = list(dict.fromkeys(record.size for record in records))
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
