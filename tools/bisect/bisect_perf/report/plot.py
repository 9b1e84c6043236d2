"""A plot of samples as SVG. It is small enough for a phone, and a wide screen shows two in a row."""

import io
import statistics
import warnings
from collections.abc import Sequence

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from bisect_perf.report.document import Plot, Tick
from bisect_perf.report.phrases import quantity
from bisect_perf.system.text import printable

_INK, _FAINT, _DOT, _CULPRIT = "#1f2328", "#d1d9e0", "#0b62c4", "#c9252d"
_STYLE = {
    "font.size": 10,
    "svg.fonttype": "none",
    "svg.hashsalt": "bisect-perf",
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_MARKERS = {"search": ("o", "none"), "confirm": ("o", _DOT), "timeout": ("^", _DOT)}
_MOST_LABELS = 22  # This many upright labels fit across a plot without touching.
_LONGEST_LABEL = 14  # This many characters fit in the margin below a plot.


def _labelled(ticks: Sequence[Tick]) -> list[int]:
    """The positions of as many labels as fit. Culprits have the first claim, and releases the next."""
    gap = -(-len(ticks) // _MOST_LABELS)
    chosen: list[int] = []
    for position in sorted(range(len(ticks)), key=lambda at: (not ticks[at].culprits, not ticks[at].is_release)):
        if all(abs(position - other) >= gap for other in chosen):
            chosen.append(position)
    return sorted(chosen)


def _history(axes: Axes, ticks: Sequence[Tick]) -> None:
    for position, tick in enumerate(ticks):
        if tick.is_release:
            axes.axvline(position, color=_FAINT, linewidth=0.8, zorder=0)
        if tick.culprits:
            axes.axvspan(position - 1, position, color=_CULPRIT, alpha=0.12, linewidth=0, zorder=0)
            numbers = ",".join(map(str, tick.culprits))
            above = axes.get_xaxis_transform()
            axes.text(position - 0.5, 1.02, numbers, transform=above, color=_CULPRIT, ha="center", weight="bold")
    shown = _labelled(ticks)
    labels = [printable(ticks[position].label) for position in shown]
    labels = [label if len(label) <= _LONGEST_LABEL else "…" + label[1 - _LONGEST_LABEL :] for label in labels]
    axes.set_xticks(shown, labels, rotation=90 if len(ticks) > 4 else 0)
    for position, label in zip(shown, axes.get_xticklabels(), strict=True):
        tick = ticks[position]
        label.set(color=_CULPRIT if tick.culprits else _INK, weight="bold" if tick.is_release else "normal")
    axes.set_xlim(-0.6, len(ticks) - 0.4)


def _samples(axes: Axes, plot: Plot) -> None:
    for kind, (marker, fill) in _MARKERS.items():
        dots = [dot for dot in plot.dots if dot.kind == kind]
        # Steps of the golden ratio spread the dots of one tick evenly, and the same way every time.
        spread = [dot.position + (number * 0.618 % 1 - 0.5) * 0.4 for number, dot in enumerate(dots)]
        values = [dot.value for dot in dots]
        axes.plot(spread, values, marker, color=_DOT, markerfacecolor=fill, markersize=4, alpha=0.7, gid=kind)
    positions = sorted({dot.position for dot in plot.dots})
    medians = [statistics.median(dot.value for dot in plot.dots if dot.position == at) for at in positions]
    axes.plot(positions, medians, color=_INK, linewidth=1)
    low, high = min(dot.value for dot in plot.dots), max(dot.value for dot in plot.dots)
    if low > 0 and high > 8 * low:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        axes.yaxis.set_minor_locator(NullLocator())
    elif low >= 0:
        axes.set_ylim(0, 1.08 * high or 1)
    axes.yaxis.set_major_formatter(lambda value, _: quantity(value, plot.unit).replace(".0 ", " ") if value else "0")


def svg(plot: Plot) -> bytes:
    # The browser draws the text, so it does not matter which glyphs matplotlib's own font lacks.
    with rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        figure = Figure(figsize=(4.6, 3.2))
        figure.subplots_adjust(left=0.17, right=0.98, top=0.92, bottom=0.33 if len(plot.ticks) > 4 else 0.12)
        axes = figure.add_subplot()
        _samples(axes, plot)
        _history(axes, plot.ticks)
        figure.savefig(drawn := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return drawn.getvalue()
