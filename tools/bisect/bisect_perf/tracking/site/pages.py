"""The site's own pages: what got slower and why, what an upgrade does, which release to use, and every chart.

Every number on them is one of a series' values, or the ratio of two.
"""

import math
import shutil
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bisect_perf.model import digest
from bisect_perf.report.html import templates
from bisect_perf.report.markdown import markdown
from bisect_perf.report.phrases import count, interval_text, quantity, size, times
from bisect_perf.system.text import printable, redact_json, some
from bisect_perf.tracking.findings import FindingStore, recovered
from bisect_perf.tracking.recorded import Recorded
from bisect_perf.tracking.series import NOISE, WORTH_A_TEST, Link, Series
from bisect_perf.tracking.site.bug_report import bug_report
from bisect_perf.tracking.site.cards import Card, cards_of, change_of
from bisect_perf.tracking.site.choice import choose
from bisect_perf.tracking.site.plots import lay_out
from bisect_perf.tracking.site.story import story_of

_TEMPLATES = Path(__file__).with_name("templates")


def _chart_anchor(series: Series) -> str:
    return f"chart-{digest(series.name, series.device)[:10]}"


class History:
    """What the pages ask of one history. Addresses are relative to the site's top."""

    def __init__(self, root: Path, recorded: Recorded) -> None:
        self.recorded, self.table, self.name = recorded, recorded.table, recorded.table.name
        self.label, self.folder = recorded.table.label, quote(self.name)
        self.series = [series for series in recorded.series if series.is_telling]
        self.keys = [key for key in self.table.versions if any(key in series.values for series in self.series)]
        self.cards, self.story = cards_of(recorded), story_of(root, recorded)
        self._store = FindingStore(root, self.name)

    def chart(self, series: Series) -> str:
        return f"{self.folder}/charts.html#{_chart_anchor(series)}"

    def cards_with(self, series: Series, link: Link) -> list[Card]:
        return [card for card in self.cards if any(s is series and own is link for s, own in card.steps)]

    def main_card(self, finding_id: str | None) -> Card | None:
        return next(
            (card for card in self.cards if card.finding and card.finding.id == finding_id and card.is_main), None
        )

    @cached_property
    def workloads(self) -> dict[str, list[tuple[str, Series]]]:
        """Each series with the name of its measure, under what it is a measure of."""
        found = defaultdict(list)
        for series in self.series:
            workload, _, measure = series.title.rpartition(": ")
            found[workload or series.title.partition("(")[0].rpartition(".")[0]].append((measure, series))
        return dict(sorted(found.items()))

    def write_reports(self, folder: Path) -> dict[str, str]:
        """The address of each open finding's report, less its extension, by its card's anchor."""
        written = {}
        for card in (card for card in self.cards if card.state == "open" and card.is_main):
            if card.finding and (script := self._store.reproducer(card.finding)):
                parts = bug_report(card, card.finding, script)
                (reports := folder / self.name / "reports").mkdir(exist_ok=True)
                (reports / f"{card.finding.id}.md").write_text(markdown(parts), "utf-8")
                (reports / f"{card.finding.id}.py").write_text(script, "utf-8")
                written[card.anchor] = f"{self.folder}/reports/{quote(card.finding.id)}"
        return written

    def _for_upgrades(self, series: Series) -> dict[str, Any]:
        places = {key: place for place, key in enumerate(self.keys)}

        def margin(before: str, after: str) -> float | None:
            width = (estimate := series.between(before, after)) and estimate.width
            return round(width / 2, 4) if width is not None and width < math.inf else None

        def step(link: Link, card: Card) -> dict[str, Any]:
            return {
                "before": places[link.before],
                "after": places[link.after],
                "slower": link.slower,
                "repaired": places.get(next(recovered(series, link), "")) if link.slower else None,
                "cause": card.finding.title if card.finding else None,
                "link": f"index.html#{card.anchor}",
            }

        return {
            "title": series.title,
            "link": self.chart(series),
            "unit": series.unit,
            "isRate": series.higher_is_better,
            "values": [series.values.get(key) for key in self.keys],
            "texts": [key in series.values and quantity(series.values[key], series.unit) for key in self.keys],
            "margins": [[margin(old, new) for old in self.keys[:place]] for place, new in enumerate(self.keys)],
            "steps": [
                step(link, card) for link in series.links if link.confirmed for card in self.cards_with(series, link)
            ],
        }

    def _described(self, key: str) -> str:
        point, day = self.table.point(key), self.table.entry(key).day
        jax = [f"{name} {version}" for name, version in point.pins if name in ("jax", "jaxlib")]
        return f"{self.label(key)}{f' of {day}' if day else ''} ran with {some([f'Python {point.python}', *jax])}."

    def for_upgrades(self) -> dict[str, Any]:
        """What `upgrade.js` needs. A revision is known by its place in `releases`."""
        return {
            "name": self.name,
            "releases": [*map(self.label, self.keys)],
            "descriptions": [*map(self._described, self.keys)],
            "series": [*map(self._for_upgrades, self.series)],
        }


def write_pages(root: Path, all_recorded: Sequence[Recorded], folder: Path) -> None:
    (assets := folder / "_assets").mkdir()
    for name in ("site.css", "upgrade.js"):
        shutil.copyfile(_TEMPLATES / name, assets / name)
    histories = [History(root, recorded) for recorded in all_recorded]
    pages = templates(_TEMPLATES, quantity=quantity, times=times, size=size, some=some, interval=interval_text)
    pages.finalize = lambda value: printable(value) if type(value) is str else value
    pages.policies["urlize.rel"] = None
    pages.globals |= {each.__name__.lstrip("_"): each for each in (lay_out, change_of, choose, count, _chart_anchor)}

    def write(template: str, path: Path, **values: Any) -> None:
        top = "" if path.parent == folder else "../"
        page = pages.get_template(template).render(histories=histories, top=top, page=path.name, **values)
        path.write_text(page, "utf-8")

    reports = {anchor: address for each in histories for anchor, address in each.write_reports(folder).items()}
    write("index.html", folder / "index.html", reports=reports, noise=NOISE)
    data = {"least": WORTH_A_TEST, "histories": [each.for_upgrades() for each in histories]}
    write("upgrade.html", folder / "upgrade.html", data=redact_json(data))
    write("releases.html", folder / "releases.html")
    for history in histories:
        write("charts.html", folder / history.name / "charts.html", history=history)
