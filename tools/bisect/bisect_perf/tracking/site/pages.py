"""The site's own pages: what got slower and why, what an upgrade does, which release to use, and every chart."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bisect_perf.model import digest
from bisect_perf.options import Options, command_line
from bisect_perf.profiles import profile
from bisect_perf.report.html import templates
from bisect_perf.report.phrases import count, interval_text, quantity, times
from bisect_perf.system.text import printable, redact_json, some
from bisect_perf.tracking.findings import Finding, lingering
from bisect_perf.tracking.recorded import Recorded
from bisect_perf.tracking.records import Record
from bisect_perf.tracking.series import NOISE, Link, Series, pattern_of
from bisect_perf.tracking.site.bars import Chart, charted, plot_bars, read_chart
from bisect_perf.tracking.site.plots import lay_out
from bisect_perf.tracking.summary import standing, what_moved

_TEMPLATES = Path(__file__).with_name("templates")


def _anchor(recorded: Recorded, finding_id: str) -> str:
    return quote(f"{recorded.table.name}-{finding_id}", safe="")


def _chart_anchor(series: Series) -> str:
    return f"chart-{digest(series.name, series.device)[:10]}"


@dataclass(frozen=True)
class Card:
    """A finding with the steps that it explains, or steps between two revisions that have no finding."""

    recorded: Recorded
    steps: list[tuple[Series, Link]]
    finding: Finding | None = None

    @property
    def factor(self) -> float:
        return self.finding.factor_in(self.recorded.series) if self.finding else self.steps[0][1].factor

    @property
    def anchor(self) -> str:
        if self.finding:
            return _anchor(self.recorded, self.finding.id)
        series, link = self.steps[0]
        return _step_anchor(self.recorded, series, link)

    @property
    def command(self) -> str | None:
        """Only a built-in benchmark can be named without knowing how it was swept."""
        if self.finding:
            return self.finding.command
        (series, link), table = self.steps[0], self.recorded.table
        if (
            table.branch
            or series.is_earlier_form
            or not series.name.startswith(profile(table.package).suite_prefix)
            or not profile(table.package).core
        ):
            return None
        device: Any = series.device
        options = Options(bench=pattern_of([series]), tier="full", fixes=not link.slower, locked=True, device=device)
        return command_line([table.package, link.before, link.after], options)


def _step_anchor(recorded: Recorded, series: Series, link: Link) -> str:
    return _anchor(recorded, digest(link.before, link.after, link.slower, link.confirmed, series.device)[:10])


def _target(recorded: Recorded, series: Series, link: Link) -> str:
    """The anchor of the card that tells of a step. Of several causes, it is the largest's."""
    causes = recorded.causes(series, link)
    return _anchor(recorded, causes[0].id) if causes else _step_anchor(recorded, series, link)


def _cards(all_recorded: Sequence[Recorded]) -> dict[str, list[Card]]:
    """By a finding's status, or as `unsearched` or `lead`. The largest come first."""
    cards: dict[str, list[Card]] = defaultdict(list)
    for recorded in all_recorded:
        for finding in recorded.findings:
            cards[finding.status].append(Card(recorded, finding.marked(recorded.series), finding))
        grouped = defaultdict(list)
        for series, link in sorted(recorded.links(), key=lambda step: -step[1].factor):
            if (link.confirmed or (link.unconfirmed and series.is_telling)) and not recorded.causes(series, link):
                grouped[_step_anchor(recorded, series, link)].append((series, link))
        for steps in grouped.values():
            cards["unsearched" if steps[0][1].confirmed else "lead"].append(Card(recorded, steps))
    return defaultdict(list, {kind: sorted(each, key=lambda card: -card.factor) for kind, each in cards.items()})


def _upgrade_data(recorded: Recorded) -> dict[str, Any]:
    """What `upgrade.js` needs of one history. A revision is known by its place in `releases`."""
    table, shown = recorded.table, [series for series in recorded.series if series.is_telling]
    keys = [key for key in table.versions if any(key in series.levels for series in shown)]
    places = {key: place for place, key in enumerate(keys)}

    def finding_data(finding: Finding) -> dict[str, Any] | None:
        ends = [(link.before, link.after) for _, link in finding.marked(recorded.series)]
        ends = ends or [(s.before, s.after) for s in finding.steps if s.before in places and s.after in places]
        if not ends:
            return None
        return {
            "title": finding.title,
            "link": f"index.html#{_anchor(recorded, finding.id)}",
            "before": max(places[before] for before, _ in ends),
            "after": min(places[after] for _, after in ends),
            "slower": finding.slower,
            "factor": finding.factor_in(recorded.series),
            "repaired": places.get(finding.repair.release) if finding.repair else None,
            "status": standing(finding, table),
        }

    return {
        "name": table.name,
        "releases": [table.label(key) for key in keys],
        "findings": [*filter(None, map(finding_data, recorded.findings))],
        "series": [
            {
                "title": series.title,
                "link": f"{quote(table.name)}/charts.html#{_chart_anchor(series)}",
                "paired": series.paired,
                "levels": {places[key]: level for key, level in series.levels.items()},
            }
            for series in shown
        ],
    }


def _by_workload(all_series: Sequence[Series]) -> dict[str, list[tuple[str, Series]]]:
    """Each series with its measure's name, under the function and size that it is a measure of."""
    found = defaultdict(list)
    for series in (series for series in all_series if series.is_telling):
        if "reproducer" in series.details:
            workload, _, measure = series.title.rpartition(": ")
        else:
            name, bracket, size = series.title.partition("(")
            workload, _, measure = name.rpartition(".")
            workload, measure = workload + bracket + size, measure.removeprefix("track_")
        found[workload].append((measure, series))
    return dict(sorted(found.items()))


def _samples(records: Sequence[Record]) -> str:
    fewest, most = min(record.samples for record in records), max(record.samples for record in records)
    return count(most, "sample") if fewest == most else f"{fewest} to {most} samples"


def write_pages(root: Path, all_recorded: Sequence[Recorded], folder: Path) -> None:
    (assets := folder / "_assets").mkdir()
    for name in ("site.css", "upgrade.js"):
        shutil.copyfile(_TEMPLATES / name, assets / name)
    bars: list[tuple[Chart, Sequence[Record]]] = []
    for recorded in all_recorded:
        if (chart := read_chart(root, recorded.table.name)) and (shown := charted(chart, recorded.records)):
            plot_bars(chart, shown, assets / f"bars-{len(bars)}.svg")
            bars.append((chart, shown))

    pages = templates(_TEMPLATES, quantity=quantity, times=times, some=some, samples=_samples, interval=interval_text)
    pages.finalize = lambda value: printable(value) if type(value) is str else value
    helpers = (lay_out, lingering, standing, what_moved, _anchor, _chart_anchor, _target, _by_workload)
    pages.globals |= {helper.__name__.lstrip("_"): helper for helper in helpers}

    def write(template: str, path: Path, **values: Any) -> None:
        top = "" if path.parent == folder else "../"
        page = pages.get_template(template).render(histories=all_recorded, top=top, page=path.name, **values)
        path.write_text(page, "utf-8")

    write("index.html", folder / "index.html", cards=_cards(all_recorded), bars=bars, noise=NOISE)
    write("upgrade.html", folder / "upgrade.html", data=redact_json([*map(_upgrade_data, all_recorded)]))
    write("releases.html", folder / "releases.html")
    for recorded in all_recorded:
        write("charts.html", folder / recorded.table.name / "charts.html", recorded=recorded)
