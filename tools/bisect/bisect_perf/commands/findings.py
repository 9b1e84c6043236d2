"""Listing the stored findings, and marking one as accepted."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import get_args

from bisect_perf.errors import InputError
from bisect_perf.report.document import Bullets, Code, Heading, Paragraph, Part, Table
from bisect_perf.report.phrases import change_table, times
from bisect_perf.system.text import some
from bisect_perf.tracking.findings import Finding, FindingStore, Status
from bisect_perf.tracking.recorded import read_recorded

_SEARCH = "`bisect-perf sweep … --bisect` makes them, and --root says where they are."


def stored(root: Path, wanted: str | None) -> list[tuple[str, Finding]]:
    """Each finding with its history's name, open ones first. `wanted` is the start of an id, or of `HISTORY/ID`."""
    names = sorted(path.name for path in root.glob("findings/*/"))
    found = [(name, finding) for name in names for finding in FindingStore(root, name).read()]
    found.sort(key=lambda each: get_args(Status).index(each[1].status))
    if wanted is None:
        return found
    exact = [
        (name, finding) for name, finding in found if wanted in (finding.id, f"{name}/{finding.id}", finding.commit)
    ]
    begun = [(name, f) for name, f in found if (f"{name}/{f.id}" if "/" in wanted else f.id).startswith(wanted)]
    if not (exact or begun):
        raise InputError(f"No finding is called {wanted}.", "`bisect-perf findings` lists them." if found else _SEARCH)
    return exact or begun


def accept(root: Path, wanted: str | None, reason: str | None) -> list[tuple[str, Finding]]:
    """Mark a slowdown as one to live with, or with no reason, as open again."""
    if reason is not None and not reason.strip():
        raise InputError("--accept needs a reason.", "Say why the slowdown is worth it, for those who read the site.")
    if wanted is None:
        raise InputError("No finding is named.", "Give its id, which `bisect-perf findings` lists.")
    if not (slowdowns := [(name, finding) for name, finding in stored(root, wanted) if finding.slower]):
        raise InputError(f"{wanted} is a speed-up.", "Only a slowdown can be accepted.")
    if len(slowdowns) > 1:
        raise InputError(
            f"{wanted} names several findings.", f"Give one: {some([f'{n}/{f.id}' for n, f in slowdowns])}."
        )
    ((name, finding),) = slowdowns
    FindingStore(root, name).save(finding := replace(finding, accepted=reason))
    return [(name, finding)]


def content(root: Path, findings: list[tuple[str, Finding]]) -> Iterator[Part]:
    """A table of several findings, or all that is known of one."""
    recorded = {name: read_recorded(root, name) for name in dict(findings)}
    if not findings:
        yield Paragraph(f"There are no findings. {_SEARCH}")
    elif len(findings) > 1:
        rows = ((f"{n}/{f.id}", recorded[n].standing(f), times(recorded[n].factor(f)), f.title) for n, f in findings)
        yield Table(("finding", "status", "by", "cause"), tuple(rows))
    else:
        ((name, finding),) = findings
        yield Heading(finding.title, level=1)
        yield Paragraph(f"{name}/{finding.id}, {recorded[name].standing(finding)}.")
        yield from (Paragraph("See", url) for url in [finding.pull_request or finding.url] if url)
        yield change_table(finding.changes)
        yield from map(Paragraph, finding.notes)
        yield from [Bullets(tuple(finding.explanation))] if finding.explanation else []
        yield Code(finding.command)
