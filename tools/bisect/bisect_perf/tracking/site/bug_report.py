"""An open finding as a bug report, for the project that is to blame."""

from collections.abc import Iterator
from dataclasses import replace

from bisect_perf.report.document import Bullets, Code, Filed, Heading, Paragraph, Part
from bisect_perf.report.phrases import change_table, size
from bisect_perf.tracking.findings import Finding
from bisect_perf.tracking.site.cards import Card, change_of


def bug_report(card: Card, finding: Finding, reproducer: str) -> Iterator[Part]:
    """It leads with the benchmark that the reproducer shows."""
    card = replace(card, steps=sorted(card.steps, key=lambda step: step[0].measured != finding.explained))
    table, (before, after), newest = card.recorded.table, (card.link.before, card.link.after), card.recorded.newest
    first = card.changes[0]
    # The size is that between two recorded revisions, and the culprit may have only a share in it.
    what = f'"{first.benchmark}" is {size(first)} in {table.package} {table.label(after)}'
    yield Heading(f"{what}, {'partly ' * bool(card.other_causes)}because of {finding.title}", 0)
    hardware, (old, new) = card.recorded.hardware(card.series, card.link.machine), map(table.label, (before, after))
    said = [f'On {hardware}, "{first.benchmark}" is {size(first)} in {new} than in {old}.', *card.elsewhere]
    if newest != after:
        today = size(change_of(card.series, before, newest))
        said.append(f"In the newest {table.package}, {table.label(newest)}, it is {today} than in {old}.")
    yield Paragraph(" ".join(said))
    yield change_table(card.changes)
    yield Heading("Cause")
    yield Paragraph(finding.title, finding.pull_request or finding.url)
    for series, link in card.steps:
        for other in card.other_causes_of((series, link)):
            yield Paragraph(f'In "{series.title}", part of the slowdown comes from {other.title}.')
    yield from [Paragraph("The search was cut short, so there may be further causes.")] * (not finding.complete)
    yield from [Bullets((*card.why, *card.notes))] * bool(card.why or card.notes)
    yield Heading("To reproduce")
    yield Paragraph("Save this script as reproducer.py. It names the versions that it needs, and uv installs them:")
    yield Code("uv run reproducer.py")
    yield Filed((Code(reproducer.removesuffix("\n"), "python"),), "reproducer.py")
    yield Heading("Versions")
    for key in (before, after):
        point = table.point(key)
        pins = "\n".join(f"{name}=={version}" for name, version in point.pins)
        yield Filed((Code(pins),), f"{table.package} {table.label(key)}, on Python {point.python}")
