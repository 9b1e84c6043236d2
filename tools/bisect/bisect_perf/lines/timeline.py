"""Putting the points that a search measured in history order, for a plot."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, starmap

from packaging.version import Version

from bisect_perf.history.package import Packages
from bisect_perf.lines.attribution import release_pair
from bisect_perf.model import PYTHON, Point, Revision, of_pin
from bisect_perf.model.samples import Sample, has_value
from bisect_perf.profiles import companions
from bisect_perf.report.document import Tick
from bisect_perf.report.model import HistoryPosition
from bisect_perf.search.findings import Step


def _revisions(point: Point) -> frozenset[Revision]:
    """A pin and a revision under test are the same place in history."""
    return frozenset([Revision(PYTHON, point.python), *starmap(of_pin, point.pins), *filter(None, [point.revision])])


def _ordered(packages: Packages, revisions: set[Revision], steps: Sequence[Step]) -> list[Revision]:
    """Sort one package's revisions. A commit comes before the first of the releases that holds it."""
    releases = sorted((each for each in revisions if each.version), key=lambda each: Version(str(each.version)))
    commits = sorted(each.commit for each in revisions if each.commit)
    if not commits:
        return releases
    package = packages.get(next(iter(revisions)).package)
    slots: dict[str | None, int] = {}
    for step in steps:  # This places the commits of releases that have no tags.
        if (pair := release_pair(step)) and pair[1].revision in releases:
            inside = (point.revision.commit for point in step.points if point.revision)
            slots.update(dict.fromkeys(inside, releases.index(pair[1].revision)))
    tags = [package.tagged(str(release.version)) for release in releases]
    for slot, (old, new) in reversed(list(enumerate(pairwise(tags), 1))):
        if old and new:
            slots.update(dict.fromkeys(package.history().since(old, new), slot))
    ordered = package.history().oldest_first(commits)
    keys: dict[Revision, tuple[int, int]] = {release: (slot, len(ordered)) for slot, release in enumerate(releases)}
    slot = max((slots[commit] for commit in ordered if commit in slots), default=1)
    for position, commit in reversed(list(enumerate(ordered))):
        slot = slots.get(commit, slot)
        keys[Revision(package.name, commit=commit)] = (slot, position)
    return sorted(keys, key=keys.__getitem__)


def _label(moved: Sequence[Revision], subject: str | None, tags: dict[str, str]) -> tuple[str, bool]:
    """What is new at a stop, and whether that is a release of the subject."""
    if own := next((each for each in moved if each.package == subject), None):
        tag = tags.get(own.commit or "")
        return tag or str(own), bool(tag or own.version)
    following = {companion.name for companion in companions().values()}
    lead = min(moved, key=lambda each: (each.package in following, each.package), default=None)
    return (f"{lead.package} {lead}" if lead.version else str(lead)) if lead else "start", False


def timeline(
    packages: Packages, samples: Sequence[Sample], ends: Sequence[Point], steps: Sequence[Step]
) -> tuple[HistoryPosition, ...]:
    """`ends` is the search's line, of which only the first point matters."""
    stops: dict[frozenset[Revision], list[Point]] = defaultdict(list)
    for point in dict.fromkeys(sample.point for sample in samples if has_value(sample)):
        stops[_revisions(point)].append(point)
    if not stops or not ends:
        return ()
    start, subject = _revisions(ends[0]), ends[0].revision.package if ends[0].revision else None
    by_package: dict[str, set[Revision]] = defaultdict(set)
    for revision in start.union(*stops):
        by_package[revision.package].add(revision)
    ranks = {r: rank for each in by_package.values() for rank, r in enumerate(_ordered(packages, each, steps))}
    first = {revision.package: ranks[revision] for revision in start}
    befores, afters = ([_revisions(step.pair[side]) for step in steps] for side in (0, 1))

    def progress(stop: frozenset[Revision]) -> tuple[int, int, int]:
        """Sort along the subject's history, then along the moves of the pins, which may be downgrades."""
        own = {revision.package: ranks[revision] for revision in stop}
        moved = sum(abs(own[name] - first[name]) if name in own and name in first else 1 for name in own | first)
        return own.get(subject or "", 0), moved, (stop in befores) - (stop in afters)

    ordered = sorted(stops, key=progress)
    by_commit = any(revision.commit for revision in start)
    tags = packages.get(subject).history().tags_by_commit() if subject and by_commit else {}
    found = []
    for previous, stop in zip([None, *ordered], ordered, strict=False):
        moved = stop - previous - start if previous else {each for each in stop if each.package == subject}
        culprits = tuple(number for number, after in enumerate(afters, 1) if after == stop)
        found.append(HistoryPosition(tuple(stops[stop]), Tick(*_label(list(moved), subject, tags), culprits)))
    return tuple(found)
