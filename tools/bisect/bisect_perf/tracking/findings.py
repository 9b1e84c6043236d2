"""Findings, in `findings/<history>/<id>.json`: the cause of some steps, in names and numbers.

They lie beside `results/` and not in it, where asv would take them for results.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import StringConstraints

from bisect_perf.model import Change, PinChange
from bisect_perf.report.phrases import count
from bisect_perf.system.cache import write_atomically
from bisect_perf.system.text import redact, redact_json, some
from bisect_perf.tracking.lock_table import LockTable, parsed
from bisect_perf.tracking.series import Link, Series

_Url = Annotated[str, StringConstraints(pattern="^https://")]
Status = Literal["open", "accepted", "repaired", "speed-up"]
_LEFT_BY_A_REPAIR = 0.2  # The share of a step's log that may remain, since ratios drift along a series.
_NO_STEP = math.log(1.2)  # What remains may always be this much, which is the default of --min-change.


class StepName(NamedTuple):
    """A step in a series: the benchmark's full name in asv, and the two revisions."""

    benchmark: str
    before: str
    after: str


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    function: str
    changed: Literal["line", "function"] | None = None
    """Whether the culprit edits this line, or only the function around it."""


@dataclass(frozen=True)
class Repair:
    release: str
    """The first revision at which every benchmark of the finding costs what it did before."""
    finding: str | None = None
    """The id of the speed-up that brought it about, if that has been searched."""


@dataclass(frozen=True)
class Patch:
    """The size of a reduction, and what it measured. The patch itself is another project's source."""

    changes: int
    of: int
    lines: int
    ratio: float
    interval: tuple[float, float | None]


@dataclass(kw_only=True)
class Finding:
    format: Literal[1] = 1
    id: Annotated[str, StringConstraints(pattern=r"^\w[\w.+-]*$")]
    kind: Literal["commit", "range", "dependency", "unexplained"]
    slower: bool
    device: str = "cpu"
    steps: list[StepName]
    package: str
    """The package that is to blame, which may be a dependency."""
    last_good_release: str | None = None
    first_bad_release: str | None = None
    commit: str | None = None
    subject: str | None = None
    url: _Url | None = None
    pull_request: _Url | None = None
    candidates: list[str] = field(default_factory=list)
    pins: list[PinChange] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    changes: list[Change]
    places: list[Place] = field(default_factory=list)
    explanation: list[str] = field(default_factory=list)
    patch: Patch | None = None
    notes: list[str] = field(default_factory=list)
    repair: Repair | None = None
    command: str
    day: str
    complete: bool = True
    """It is false if the search was cut short, so that its steps may have further causes."""
    had_history: bool = True
    """It is false if the package's commits were out of reach, or left out."""
    accepted: str | None = None
    """A maintainer's reason for living with it."""

    @property
    def status(self) -> Status:
        if not self.slower:
            return "speed-up"
        return "repaired" if self.repair else "open" if self.accepted is None else "accepted"

    @property
    def factor(self) -> float:
        return max((change.factor for change in self.changes), default=1.0)

    @property
    def explained(self) -> str | None:
        """The benchmark that its explanation and its reproducer are of: the one that a search saw change most."""
        return max(self.changes, key=lambda change: change.factor).benchmark if self.changes else None

    @property
    def title(self) -> str:
        if self.commit:
            return f"{self.package} {self.commit[:9]} {self.subject}"
        if self.kind == "unexplained":
            return f"A change in {self.package} whose cause was not found"
        known = self.last_good_release and self.first_bad_release
        releases = f" {self.last_good_release} → {self.first_bad_release}" if known else ""
        among = f", among {count(len(self.candidates), 'commit')}" if self.candidates else ""
        others = [str(pin) for pin in self.pins if pin.package != self.package and self.kind == "range"]
        return self.package + releases + among + (f", with {some(others, 2)}" if others else "")

    def explains(self, series: Series, link: Link) -> bool:
        """A step that a finer sweep has narrowed is still ours, if it ends at the culprit."""
        if (self.device, self.slower) != (series.device, link.slower):
            return False
        at_culprit = link.after == self.commit or (self.kind != "dependency" and link.after == self.first_bad_release)
        own = (step for step in self.steps if step.benchmark == series.name)
        return any(at_culprit or (step.before, step.after) == (link.before, link.after) for step in own)

    def marked(self, all_series: Sequence[Series]) -> list[tuple[Series, Link]]:
        """The steps that it explains in the history as that is now, the largest first."""
        found = [(s, link) for s in all_series for link in s.links if link.confirmed and self.explains(s, link)]
        return sorted(found, key=lambda step: -step[1].factor)


def identifier(*parts: str) -> str:
    return re.sub(r"[^\w.+-]", "_", redact("-".join(filter(None, parts))), flags=re.ASCII)


def explains_more(new: Finding, old: Finding) -> bool:
    """The search that saw a culprit do most gives the explanation and the reproducer."""
    return bool(new.explanation) and new.factor > old.factor


def merged(old: Finding, new: Finding) -> Finding:
    """One culprit, found twice."""
    main, other = (new, old) if explains_more(new, old) else (old, new)
    known = {change.benchmark for change in main.changes}
    added = [change for change in other.changes if change.benchmark not in known]
    has_own_reason = bool(other.explanation) and other.explained not in known
    return replace(
        main,
        explanation=[*main.explanation, *[f"In {other.explained}: {' '.join(other.explanation)}"] * has_own_reason],
        steps=list(dict.fromkeys([*old.steps, *new.steps])),
        changes=[*main.changes, *added],
        notes=list(dict.fromkeys([*main.notes, *(other.notes if added else ())])),
        patch=main.patch or other.patch,
        complete=new.complete,
        had_history=old.had_history or new.had_history,
        accepted=old.accepted,
    )


def recovered(series: Series, step: Link) -> Iterator[str]:
    """The later revisions at which a slowdown is gone, and that are faster than the slow one beyond doubt."""
    allowed, sped_up = max(_NO_STEP, _LEFT_BY_A_REPAIR * math.log(step.estimate.ratio)), False
    for link in series.links[series.links.index(step) + 1 :]:
        left, gain = (series.between(key, link.after) for key in (step.before, step.after))
        if left and gain and series.is_comparable(step.before, link.after):
            sped_up = sped_up or (link.confirmed and not link.slower) or (gain.interval[1] or math.inf) < 1
            if sped_up and math.log(left.ratio) <= allowed:
                yield link.after


def repair_of(steps: Sequence[tuple[Series, Link]], findings: Sequence[Finding], table: LockTable) -> Repair | None:
    """The revision by which all these slowdowns have been repaired, and the speed-up that came with just that one."""
    firsts = [next(recovered(series, step), None) for series, step in steps]
    if not all(firsts):
        return None
    release = max(filter(None, firsts), key=table.rank)
    speed_ups = [(s, link) for s, _ in steps for link in s.links if link.after == release and link.confirmed]
    named = [
        other
        for other in findings
        if not other.slower and other.kind != "unexplained" and any(other.explains(*each) for each in speed_ups)
        # A step over several releases may hold a commit of an earlier one.
        if other.kind == "dependency" or other.first_bad_release in (None, release) or other.commit == release
    ]
    return Repair(release, max(named, key=lambda cause: cause.factor).id if named else None)


class FindingStore:
    def __init__(self, root: Path, history: str) -> None:
        self._folder = root / "findings" / history

    def read(self) -> list[Finding]:
        """The largest come first."""
        found = (parsed(Finding, path.read_bytes(), path, "a finding") for path in sorted(self._folder.glob("*.json")))
        return sorted(found, key=lambda finding: -finding.factor)

    def save(self, finding: Finding) -> None:
        text = json.dumps(redact_json(as_json(finding)), indent=1) + "\n"
        write_atomically(self._folder / f"{finding.id}.json", text)

    def reproducer(self, finding: Finding) -> str | None:
        path = self._folder / f"{finding.id}.py"
        return path.read_text("utf-8") if path.exists() else None

    def save_reproducer(self, finding: Finding, script: str) -> None:
        write_atomically(self._folder / f"{finding.id}.py", redact(script))

    def remove(self, finding: Finding) -> None:
        assert finding.accepted is None
        for extension in ("json", "py"):
            (self._folder / f"{finding.id}.{extension}").unlink(missing_ok=True)


def as_json(finding: Finding) -> dict[str, object]:
    return asdict(finding) | {"steps": [step._asdict() for step in finding.steps]}
