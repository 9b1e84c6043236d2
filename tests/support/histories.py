"""Recorded histories of `demo` that are written directly, with nothing measured."""

from itertools import pairwise
from pathlib import Path

from bisect_perf.model import Change, Point
from bisect_perf.model.samples import Measured
from bisect_perf.tracking.findings import Finding, FindingStore, StepName
from bisect_perf.tracking.lock_table import LockedRelease, LockSpan, LockTable
from bisect_perf.tracking.pairs import Pair, PairFile, Round, Verdict
from bisect_perf.tracking.recorded import read_recorded
from bisect_perf.tracking.results import ResultsWriter

NAME = "b.C.track_x(1)"


def record(series, unit="seconds", machine="box", paired=False):
    """`series` maps a full name to each version's samples. 2.0 has a lock of its own.

    With `paired`, neighbours' samples are paired in order, and a ratio beyond 1.2 is confirmed.
    """
    table = LockTable(Path(), "demo")
    older = {version: LockedRelease("2024-01-01", "wheel") for version in ("1.0", "1.1", "1.2", "1.3")}
    table.spans = [
        LockSpan("3.11", ["dep==1"], older),
        LockSpan("3.11", ["dep==2"], {"2.0": LockedRelease("2024-02-01", "sdist")}),
    ]
    table.save()
    sizes = {}
    for name in series:
        sizes.setdefault(name.partition("(")[0], []).append(name.partition("(")[2][:-1])
    common = {"param_names": ["size"], "version": "v", "unit": unit, "type": "track", "code": ""}
    (writer := ResultsWriter(Path(), table, machine)).learn(
        {"name": name, "params": [own], **common} for name, own in sizes.items()
    )
    pairs = PairFile(writer.folder / machine)
    for name, by_version in series.items():
        for version, values in by_version.items():
            writer.add(version, [Measured(Point("3.11"), name, value) for value in values])
        for before, after in pairwise(by_version) if paired else ():
            ratios = [new / old for old, new in zip(by_version[before], by_version[after], strict=True)]
            pairs.rows += [Round(name, "v", "paired", {before: 1, after: ratio}) for ratio in ratios]
            if not 1 / 1.2 < (ratio := ratios[0]) < 1.2:
                pairs.rows.append(Pair(name, "v", before, after, Verdict(20, True, ratio, (ratio / 1.1, ratio * 1.1))))
    if paired:
        pairs.save()
    return read_recorded(Path(), "demo")


def costs(*values):
    """Three nearly equal samples of each of the first versions."""
    versions = ("1.0", "1.1", "1.2", "1.3", "2.0")
    wobble = (1.01, 0.99)
    return {
        version: [value, value * wobble[place % 2], value * wobble[1 - place % 2]]
        for place, (version, value) in enumerate(zip(versions, values, strict=False))
        if value
    }


def find(commit, before, after, ratio, name=NAME, **more):
    """Stores a finding that blames a commit."""
    finding = Finding(
        **{
            "id": commit[:9],
            "kind": "commit",
            "slower": ratio > 1,
            "steps": [StepName(name, before, after)],
            "package": "demo",
            "first_bad_release": after,
            "commit": commit,
            "subject": f"Change {commit[:3]}",
            "changes": [Change(name, ratio, (ratio / 1.1, ratio * 1.1))],
            "command": f"bisect-perf demo {before} {after}",
            "day": "2024-03-01",
        }
        | more
    )
    FindingStore(Path(), "demo").save(finding)
    return finding
