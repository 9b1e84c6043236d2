"""Putting the points that a search measured in history order, for a plot."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from packaging.version import Version

from bisect_perf.history.package import Package
from bisect_perf.hunt.culprits import release_pair
from bisect_perf.hunt.lines import Lines, leaders
from bisect_perf.model import Point, Revision, Sample, moved_pins
from bisect_perf.report.document import Tick
from bisect_perf.search.steps import Step


def _revisions(point: Point) -> list[Revision]:
    return [*(Revision(name, version=version) for name, version in point.pins), *filter(None, [point.revision])]


def _oldest_first(package: Package, commits: Sequence[str]) -> list[str]:
    git = package.history().git
    base = git("merge-base", "--octopus", *commits).strip()
    path = [
        base,
        *git("rev-list", "--reverse", "--topo-order", *commits, *([f"^{base}"] if base else []), "--").split(),
    ]
    order = {commit: position for position, commit in enumerate(path)}
    return sorted(commits, key=lambda commit: order.get(commit, len(order)))


def _ordered(lines: Lines, revisions: set[Revision], steps: Sequence[Step]) -> list[Revision]:
    """One package's. A commit comes before the first of the releases that holds it."""
    releases = sorted((each for each in revisions if each.version), key=lambda each: Version(str(each.version)))
    commits = sorted(each.commit for each in revisions if each.commit)
    if not commits:
        return releases
    package = lines.package(next(iter(revisions)).package)
    slots: dict[str | None, int] = {}
    for step in steps:  # For releases that have no tags.
        if (pair := release_pair(step)) and pair[1].revision in releases:
            inside = (point.revision.commit for point in step.points if point.revision)
            slots.update(dict.fromkeys(inside, releases.index(pair[1].revision)))
    tags = [package.tagged(str(release.version)) for release in releases]
    for slot, (old, new) in reversed(list(enumerate(pairwise(tags), 1))):
        if old and new:
            slots.update(dict.fromkeys(package.history().since(old, new), slot))
    ordered = _oldest_first(package, commits)
    keys: dict[Revision, tuple[int, int]] = {release: (slot, len(ordered)) for slot, release in enumerate(releases)}
    slot = max((slots[commit] for commit in ordered if commit in slots), default=1)
    for position, commit in reversed(list(enumerate(ordered))):
        slot = slots.get(commit, slot)
        keys[Revision(package.name, commit=commit)] = (slot, position)
    return sorted(keys, key=keys.__getitem__)


def _tags(package: Package) -> dict[str, str]:
    """By commit."""
    rows = package.history().git("for-each-ref", "refs/tags", "--format=%(objectname) %(*objectname) %(refname:short)")
    return {row.split()[-2]: row.split()[-1] for row in rows.splitlines()}


def timeline(
    lines: Lines, samples: Sequence[Sample], ends: Sequence[Point], steps: Sequence[Step]
) -> tuple[tuple[Point, Tick], ...]:
    """`ends` is the search's line, of which only the first and the last point matter."""
    points = list(dict.fromkeys(sample.point for sample in samples if not sample.error and sample.role != "trace"))
    if not points or not ends:
        return ()
    by_package: dict[str, set[Revision]] = defaultdict(set)
    for found in {each for point in (*points, ends[0], ends[-1]) for each in _revisions(point)}:
        by_package[found.package].add(found)
    ranks = {r: rank for each in by_package.values() for rank, r in enumerate(_ordered(lines, each, steps))}
    first, last = ({r.package: ranks[r] for r in _revisions(end)} for end in (ends[0], ends[-1]))
    subject = ends[0].revision and ends[0].revision.package

    def progress(point: Point) -> tuple[int, int]:
        """Along the subject's history, then along the moves of the pins, which may be downgrades."""
        own = {revision.package: ranks[revision] for revision in _revisions(point)}
        moved = sum(abs(own[name] - first[name]) if name in own and name in first else 1 for name in own | first)
        return own.get(subject or "", last.get(subject or "", 0)), moved

    points.sort(key=progress)
    tags: dict[str, str] = {}
    if ends[0].revision and ends[0].revision.commit:
        tags = _tags(lines.package(ends[0].revision.package))
    ticks = []
    for previous, point in zip([None, *points], points, strict=False):
        revision, tag = point.revision, tags.get((point.revision and point.revision.commit) or "")
        label, is_release = tag or str(revision or "start"), bool(tag or (revision and revision.version))
        if previous and (revision is None or revision == previous.revision):
            moves = leaders(moved_pins(previous, point))
            label, is_release = f"{moves[0].package} {moves[0].after or 'gone'}" if moves else str(point), False
        culprits = tuple(number for number, step in enumerate(steps, 1) if step.pair[1] == point)
        ticks.append((point, Tick(label, is_release, culprits)))
    return tuple(ticks)
