"""The story that the front page leads with: one workload as tables of sizes by releases, and what moved it."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from bisect_perf.errors import InputError
from bisect_perf.profiles import SHIPPED
from bisect_perf.tracking.recorded import Recorded
from bisect_perf.tracking.series import Link, Series

_SHORTEST_BAR = math.log(2)  # The lowest value's bar begins this far below it.


class Chart(BaseModel):
    """As `envs/<package>/chart.toml` describes it."""

    format: Literal[1]
    title: str
    introduction: str = ""
    size: str
    """What the benchmarks' parameter is called."""
    panels: dict[str, str]
    """Maps each table's heading to the benchmark that it shows."""


def read_chart(root: Path, package: str) -> Chart | None:
    for path in filter(Path.exists, (base / "envs" / package / "chart.toml" for base in (root, SHIPPED))):
        try:
            return Chart.model_validate(tomllib.loads(path.read_text("utf-8")))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, ValidationError):
            raise InputError(f"{path} is not a chart.", "It needs format = 1, title, size and [panels].") from None
    return None


class Panel(NamedTuple):
    heading: str
    sizes: Sequence[Series]

    @property
    def worst(self) -> float:
        return max((link.estimate.ratio for each in self.sizes for link in each.links if link.confirmed), default=0)

    def bar(self, value: float) -> int:
        """A value's bar on a logarithmic scale, in percent of the longest."""
        logs = [math.log(value) for series in self.sizes for value in series.values.values()]
        return round(100 * (math.log(value) - min(logs) + _SHORTEST_BAR) / (max(logs) - min(logs) + _SHORTEST_BAR))


@dataclass(frozen=True)
class Story:
    recorded: Recorded
    chart: Chart
    panels: Sequence[Panel]
    """The one with the largest slowdown comes first."""

    @property
    def series(self) -> Series:
        """The largest size of the first panel."""
        return self.panels[0].sizes[-1]

    @property
    def steps(self) -> list[Link]:
        return [link for link in self.series.links if link.confirmed]

    @property
    def keys(self) -> list[str]:
        """The first and the last revision, and those on either side of each change."""
        first, *_, last = self.series.values
        return list(dict.fromkeys([first, *(key for link in self.steps for key in (link.before, link.after)), last]))


def story_of(root: Path, recorded: Recorded) -> Story | None:
    """It shows the sizes that were recorded on most revisions. There is none without a confirmed slowdown."""
    if not (chart := read_chart(root, recorded.table.name)):
        return None
    panels = []
    for heading, name in chart.panels.items():
        own = [
            each for each in recorded.series if each.details["name"] == name and each.device == "cpu" and each.paired
        ]
        longest = [each for each in own if 2 * len(each.values) > max(len(other.values) for other in own)]
        panels += [Panel(heading, sorted(longest, key=lambda each: (len(each.name), each.name)))] * bool(own)
    panels.sort(key=lambda panel: -panel.worst)
    return Story(recorded, chart, panels) if panels and panels[0].worst > 1 else None
