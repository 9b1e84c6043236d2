"""Which slowdowns the gate lets pass: those that `--accept` names, and those of a finding that was accepted."""

import math
import re
from collections.abc import Sequence

from packaging.version import Version

from bisect_perf.history.package import Package
from bisect_perf.model import Change, Revision
from bisect_perf.options import Options
from bisect_perf.tracking.findings import Finding, FindingStore


def _lies_between(finding: Finding, package: Package, base: Revision, head: Revision) -> bool:
    if base.commit and head.commit:
        commits = {finding.commit} if finding.commit else {*finding.candidates}
        return bool(commits) and commits <= {*package.history().since(base.commit, head.commit)}
    first = finding.first_bad_release if finding.package == package.name else None
    return bool(
        first and base.version and head.version and Version(base.version) < Version(first) <= Version(head.version)
    )


def reason_to_accept(change: Change, package: Package, revisions: Sequence[Revision], options: Options) -> str | None:
    """A finding excuses only its own commits, and about as much as it measured, so that it hides no other."""
    if pattern := next((each for each in options.accept if re.search(each, change.benchmark)), None):
        return options.reason or f"--accept {pattern}"
    histories = [package.name, *(path.name for path in options.root.glob(f"findings/{package.name}@*"))]
    stored = (finding for history in histories for finding in FindingStore(options.root, history).read())
    excused = {
        finding.commit or finding.id: (finding, own.ratio)
        for finding in stored
        if finding.accepted is not None and _lies_between(finding, package, *revisions)
        for own in finding.changes
        if own.benchmark == change.benchmark
    }
    allowed = math.prod(ratio for _, ratio in excused.values()) * (1 + options.min_change_of(change.benchmark) / 100)
    if not excused or (change.interval[0] or change.ratio) > allowed or change.interval[1] is None:
        return None
    return " ".join(f"Finding {finding.id}: {finding.accepted}" for finding, _ in excused.values())
