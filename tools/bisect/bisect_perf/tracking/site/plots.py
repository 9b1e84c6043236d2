"""Laying out a series as a line chart. The pages draw it as inline SVG, so that its steps can be links."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bisect_perf.report.phrases import quantity
from bisect_perf.tracking.series import Link, Series

WIDTH, HEIGHT = 440, 204
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 14, 12, 60
_MOST_LABELS = 20
_LEAST_SPAN = math.log(4)  # On a narrower scale, noise would look like a step.


class Dot(NamedTuple):
    x: float
    y: float
    label: str
    value: str
    labelled: bool


class Segment(NamedTuple):
    start: Dot
    end: Dot
    link: Link


@dataclass(frozen=True)
class Plot:
    dots: list[Dot]
    segments: list[Segment]
    grid: list[tuple[float, str]]
    width, height, left, right, floor = WIDTH, HEIGHT, _LEFT, WIDTH - _RIGHT, HEIGHT - _BOTTOM


def _grid(low: float, high: float, unit: str) -> list[float]:
    """Round values between two logs, a few of them."""
    base = 2.0 ** (10 * math.floor(low / math.log(1024))) if unit == "bytes" else 1.0
    powers = range(math.floor((low - math.log(base)) / math.log(10)), math.ceil((high - math.log(base)) / math.log(10)))
    leading = (1, 2, 5) if high - low < math.log(60) else (1,)
    values = [value for p in powers for lead in leading if low <= math.log(value := base * lead * 10.0**p) <= high]
    return values[:: math.ceil(len(values) / 6) or 1]


def lay_out(series: Series, label: Callable[[str], str], focus: Sequence[str] = ()) -> Plot:
    """The scale is logarithmic. Where not every revision can be named, the last of `focus` is among those that are."""
    keys, logs = list(series.values), [math.log(value) for value in series.values.values()]
    middle, reach = (max(logs) + min(logs)) / 2, max(max(logs) - min(logs), _LEAST_SPAN) * 0.56
    every = math.ceil(len(keys) / _MOST_LABELS)
    named = keys.index(focus[-1]) if focus else len(keys) - 1

    def height(log: float) -> float:
        return round(_TOP + (Plot.floor - _TOP) * (middle + reach - log) / (2 * reach), 1)

    dots = {}
    for place, (key, log) in enumerate(zip(keys, logs, strict=True)):
        x = round(_LEFT + (Plot.right - _LEFT) * (place + 0.5) / len(keys), 1)
        dots[key] = Dot(
            x, height(log), label(key), quantity(series.values[key], series.unit), (place - named) % every == 0
        )
    grid = _grid(middle - reach, middle + reach, series.unit)
    return Plot(
        list(dots.values()),
        [Segment(dots[link.before], dots[link.after], link) for link in series.links],
        [(height(math.log(value)), quantity(value, series.unit).replace(".0 ", " ")) for value in grid],
    )
