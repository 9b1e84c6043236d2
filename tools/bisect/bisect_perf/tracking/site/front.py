"""The front page: what was recorded, and a card for each of the largest steps."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from packaging.version import Version

from bisect_perf.options import Options, command_line
from bisect_perf.profiles import companions, profiles
from bisect_perf.report.html import templates
from bisect_perf.report.phrases import count, quantity, times
from bisect_perf.system.text import some
from bisect_perf.tracking.records import NOISE, Record, RecordedStep, by_series, clear_steps
from bisect_perf.tracking.site.charts import Chart, plot_bars, plot_step, read_chart

_MOST_CARDS = 3  # It holds for each package and direction, so that no one package fills the page.


@dataclass(frozen=True)
class Card:
    """The steps in one direction between two releases, the largest first."""

    steps: list[RecordedStep]
    series: list[Record]

    @property
    def step(self) -> RecordedStep:
        return self.steps[0]

    @property
    def command(self) -> str:
        before, after = self.step.before, self.step.after
        size = re.escape(after.size).replace("'", ".")  # A dot spares the shell a nested quote.
        pattern = rf"{after.benchmark}\({size}\)" if size else f"{after.benchmark}$"
        options = Options(bench=pattern, tier=None if after.quick else "full", fixes=not self.step.slower)
        return command_line([after.package, before.version, after.version], options)

    @property
    def moves(self) -> list[str]:
        """The pins that moved. The interpreter and the tracked packages come first, as the likeliest causes."""
        known = {"python", *profiles(), *(companion.name for companion in companions().values())}
        return [str(move) for move in sorted(self.step.after.lock_moved, key=lambda move: move.package not in known)]

    @property
    def link(self) -> str:
        before, after = self.step.before, self.step.after
        span = quote(f"{before.version}-{after.version}")
        return f"{quote(after.package)}/index.html#{quote(after.benchmark)}?commits={span}"


def _repeats(wide: RecordedStep, narrow: RecordedStep) -> bool:
    """Does `narrow` place the same kind of change within fewer releases?"""
    kinds = {(step.slower, step.after.benchmark.rpartition(".")[2]) for step in (wide, narrow)}
    ends = [Version(record.version) for record in (wide.before, narrow.before, narrow.after, wide.after)]
    return len(kinds) == 1 and ends == sorted(ends) and len(set(ends)) > 2


def cards_of(records: Sequence[Record]) -> list[Card]:
    """A card for each pair of releases with clear steps between them, the largest step first."""
    series, grouped = by_series(records), defaultdict(list)
    steps = sorted((step for each in series.values() for step in clear_steps(each)), key=lambda step: -step.factor)
    for step in steps:
        if not any(_repeats(step, other) for other in steps):
            grouped[step.after.machine, step.slower, step.before.version, step.after.version].append(step)
    return [Card(group, series[key[0], group[0].after.name]) for key, group in grouped.items()]


def _charted(chart: Chart, records: Sequence[Record]) -> list[Record]:
    """The records of releases that were measured at several sizes, from the machine that has the most of them."""
    by_machine: dict[str, list[Record]] = defaultdict(list)
    own = [record for record in records if record.benchmark in chart.panels.values()]
    for record in own:
        if len({r.size for r in own if (r.machine, r.version) == (record.machine, record.version)}) > 1:
            by_machine[record.machine].append(record)
    return max(by_machine.values(), key=len, default=[])


def _samples(records: Sequence[Record]) -> str:
    fewest, most = min(record.samples for record in records), max(record.samples for record in records)
    return count(most, "sample") if fewest == most else f"{fewest} to {most} samples"


def write_front_page(root: Path, recorded: Mapping[str, list[Record]], folder: Path) -> None:
    (plots := folder / "_plots").mkdir()
    found = [cards_of(records) for records in recorded.values()]
    cards = [
        card
        for slower in (True, False)
        for each in found
        for card in [card for card in each if card.step.slower == slower][:_MOST_CARDS]
    ]
    cards.sort(key=lambda card: -card.step.factor)
    for number, card in enumerate(cards):
        plot_step(card.step, card.series, plots / f"step-{number}.svg")
    charts: list[tuple[Chart, list[Record]]] = []
    for package, records in recorded.items():
        if (chart := read_chart(root, package)) and (shown := _charted(chart, records)):
            plot_bars(chart, shown, plots / f"bars-{len(charts)}.svg")
            charts.append((chart, shown))
    pages = templates(Path(__file__).parent, quantity=quantity, times=times, some=some, samples=_samples)
    page = pages.get_template("front.html").render(recorded=recorded, cards=cards, charts=charts, noise=NOISE)
    (folder / "index.html").write_text(page, "utf-8")
