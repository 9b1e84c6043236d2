"""The slowdowns and speed-ups of a history, grouped as the site tells them: by cause, and by whether they last."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal
from urllib.parse import quote

from bisect_perf.model import Change, digest
from bisect_perf.options import Options, command_line
from bisect_perf.profiles import profile
from bisect_perf.report.phrases import size
from bisect_perf.report.titles import with_titles
from bisect_perf.tracking.findings import Finding, Repair, recovered, repair_of
from bisect_perf.tracking.recorded import Recorded
from bisect_perf.tracking.series import Link, Series, pattern_of

Step = tuple[Series, Link]
State = Literal["open", "accepted", "not shown", "repaired", "speed-up", "unconfirmed"]
"""`not shown` is a slowdown that is neither seen to be repaired, nor seen on the newest revision."""
_NAMES_AN_OPTION = re.compile(r"(^|\s)--[a-z]")


def change_of(series: Series, before: str, after: str) -> Change:
    """Both revisions must have a value."""
    estimate = series.between(before, after)
    assert estimate
    return Change(series.title, *estimate, series.values[before], series.values[after], series.unit)


@dataclass(frozen=True)
class Card:
    """Steps that share a cause, or else two revisions, and that are all in one state. The largest comes first."""

    recorded: Recorded
    state: State
    steps: Sequence[Step]
    finding: Finding | None

    @property
    def series(self) -> Series:
        return self.steps[0][0]

    @property
    def link(self) -> Link:
        return self.steps[0][1]

    @property
    def changes(self) -> list[Change]:
        return [change_of(series, link.before, link.after) for series, link in self.steps]

    @property
    def elsewhere(self) -> list[str]:
        """What other machines measured of the largest step, where they disagree."""
        others = self.series.elsewhere(self.link).items()
        sizes = {machine: size(Change("", *other, unit=self.series.unit)) for machine, other in others}
        return [
            f"On {self.recorded.hardware(self.series, machine)}, it is {'unchanged' if text == 'none' else text}."
            for machine, text in sizes.items()
        ]

    @property
    def is_main(self) -> bool:
        """A finding's explanation is of its largest step, and need not hold for those that fared otherwise."""
        return bool(self.finding and self.finding.marked(self.recorded.series)[0] in self.steps)

    @property
    def anchor(self) -> str:
        name = self.finding.id if self.finding else digest(self.link.before, self.link.after, self.link.slower)[:10]
        qualifiers = [] if self.is_main else [self.state.replace(" ", "-"), self.series.device]
        return quote("-".join([self.recorded.table.name, name, *qualifiers]), safe="")

    def other_causes_of(self, step: Step) -> list[Finding]:
        return [each for each in self.recorded.causes(*step) if each is not self.finding]

    @property
    def other_causes(self) -> list[Finding]:
        return self.other_causes_of(self.steps[0])

    @property
    def repair(self) -> Repair | None:
        return repair_of(self.steps, self.recorded.findings, self.recorded.table) if self.state == "repaired" else None

    @cached_property
    def _titles(self) -> dict[str, str]:
        return {series.measured: series.title for series in self.recorded.series}

    def _for_readers(self, texts: Iterable[str]) -> list[str]:
        """Sentences of the search, with titles for ids, and without those that tell its user which option to give."""
        sentences = (re.split(r"(?<=\.) (?=[A-Z-])", text) for text in texts if self.is_main)
        kept = (" ".join(each for each in own if not _NAMES_AN_OPTION.search(each)) for own in sentences)
        return [with_titles(text, self._titles) for text in kept if text]

    @property
    def why(self) -> list[str]:
        """A search explains the benchmark that it saw change most, and the history may put another first."""
        if not (self.finding and (lines := self._for_readers(self.finding.explanation))):
            return []
        if (explained := self.finding.explained) and explained != self.series.measured:
            lines[0] = f'In "{self._titles.get(explained, explained)}": {lines[0]}'
        return lines

    @property
    def notes(self) -> list[str]:
        return self._for_readers(self.finding.notes if self.finding else ())

    @property
    def command(self) -> str | None:
        """A finding's own command names its first change. Only a built-in benchmark can be named in place of that."""
        own = self.finding if self.is_main else None
        if own and any(change.benchmark == each.measured for change in own.changes[:1] for each, _ in self.steps):
            return own.command
        (series, link), table = self.steps[0], self.recorded.table
        known = profile(table.package)
        if table.branch or series.is_earlier_form or not known.core or not series.name.startswith(known.suite_prefix):
            return own.command if own else None
        device: Any = series.device
        options = Options(bench=pattern_of([series]), tier="full", fixes=not link.slower, locked=True, device=device)
        return command_line([table.package, link.before, link.after], options)


def _state(recorded: Recorded, series: Series, link: Link, finding: Finding | None) -> State:
    if not link.confirmed:
        return "unconfirmed"
    if not link.slower:
        return "speed-up"
    if any(recovered(series, link)):
        return "repaired"
    if finding and finding.accepted is not None:
        return "accepted"
    return "open" if recorded.lasts(series, link) else "not shown"


def cards_of(recorded: Recorded) -> list[Card]:
    """The largest come first. A step that has several causes is on the card of each."""
    steps: dict[object, list[Step]] = defaultdict(list)
    cards = {}
    for series, link in sorted(recorded.links(), key=lambda step: -step[1].factor):
        if link.confirmed or (link.unconfirmed and series.is_telling):
            causes: Sequence[Finding | None] = recorded.causes(series, link)
            for finding in causes or [None]:
                state = _state(recorded, series, link, finding)
                key = state, finding.id if finding else (link.before, link.after, link.slower, series.device)
                steps[key].append((series, link))
                cards[key] = Card(recorded, state, steps[key], finding)
    return list(cards.values())
