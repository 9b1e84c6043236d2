"""Saying what a confirmed step is: a commit, a range or a dependency."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from packaging.version import Version

from bisect_perf.environments.pythons import Pythons, series
from bisect_perf.environments.wheels import Wheels
from bisect_perf.history.index import Index
from bisect_perf.history.package import Package, Packages
from bisect_perf.history.shipping import labelled
from bisect_perf.lines.refinement import CommitLines, leaders
from bisect_perf.model import PYTHON, Pair, PinChange, Point, Revision, moved_pins, moves, of_pin
from bisect_perf.model.samples import Sample, how_it_failed
from bisect_perf.profiles import Companion, companions
from bisect_perf.report.model import Culprit, Facts
from bisect_perf.search.findings import Step
from bisect_perf.system.text import last_line, some

_PULL_REQUEST = re.compile(r"^Merge pull request #(\d+)|\(#(\d+)\)$")


def _release_pairs(step: Step) -> Iterator[Pair]:
    for before, after in (step.pair, *reversed(step.enclosing)):
        old, new = before.revision, after.revision
        if old and new and old != new and old.version and new.version:
            yield before, after


def release_pair(step: Step) -> Pair | None:
    """The innermost two releases of one package that enclose a step."""
    return next(_release_pairs(step), None)


def final_pair(step: Step) -> Pair | None:
    """The same, but past any pre-releases that narrowed it, since nobody should be told to install those."""
    pairs = list(_release_pairs(step))
    own = [pair for pair in pairs if _package(pair[0]) == _package(pairs[0][0])]
    finals = (pair for pair in own if not any(Version(_version(point)).is_prerelease for point in pair))
    return next(finals, own[-1] if own else None)


def carrier(step: Step, package: str) -> Pair | None:
    """The two revisions of another package, between which the pin of the guilty `package` moved."""
    for before, after in reversed(step.enclosing):
        moved = {move.package for move in moves(before, after)}
        follows = (companion := companions().get(_package(after))) and companion.name == package
        if before.revision != after.revision and package in moved and not follows:
            return before, after
    return None


def with_failures(culprit: Culprit, step: Step, skipped: Mapping[Point, Sample]) -> Culprit:
    """For a range, add what most of the points inside it failed with."""
    failures = [skipped[point] for point in step.points[1:-1] if point in skipped]
    if not failures:
        return culprit
    how, times = Counter(map(how_it_failed, failures)).most_common(1)[0]
    first = next(failure for failure in failures if how_it_failed(failure) == how)
    error = last_line(first.reason).removeprefix(f"{first.point} ")
    return replace(culprit, facts=replace(culprit.facts, failing=(times, error)))


def _package(point: Point) -> str:
    return point.revision.package if point.revision else ""


def _version(point: Point) -> str:
    assert point.revision and point.revision.version
    return point.revision.version


def _commit(point: Point) -> str:
    assert point.revision and point.revision.commit
    return point.revision.commit


@dataclass(frozen=True)
class Attributor:
    index: Index
    packages: Packages
    wheels: Wheels
    lines: CommitLines
    subject: str | None
    """The package that the user named, if any. A step in any other is a dependency's."""
    fetching: bool = True
    """Without it nothing is cloned or built, so a range of releases may lack its commits and files."""
    interpreters: Pythons | None = None
    tied: Collection[Pair] = ()
    """The pairs of revisions that do not run on each other's pins."""

    def attribute(self, step: Step) -> Culprit:
        culprit = self._named(step)
        pair = carrier(step, culprit.package)
        return replace(culprit, brought_by=pair[1].revision) if pair else culprit

    def _named(self, step: Step) -> Culprit:
        before, after = step.pair
        if before.revision == after.revision:
            return self._dependency(step)
        assert after.revision
        package, pins = self.packages.get(after.revision.package), moves(before, after)
        facts = Facts(
            moved_with=tuple(pin.package for pin in pins),
            tied=step.pair in self.tied,
            upstream=self._upstream(step),
            gradual=step.gradual,
        )
        culprit = Culprit(kind="range", package=package.name, pins=pins, changes=step.changes, facts=facts)
        if releases := release_pair(step):
            culprit = self._between(culprit, *map(_version, releases))
        culprit = (
            self._commits(culprit, step, package) if after.revision.commit else self._releases(culprit, step, package)
        )
        if package.name != self.subject:
            moved = PinChange(package.name, culprit.last_good_release, culprit.first_bad_release)
            is_released = moved.before and moved.after
            culprit = replace(culprit, kind="dependency", pins=(moved, *culprit.pins) if is_released else culprit.pins)
        return culprit

    def _between(self, culprit: Culprit, good: str | None, bad: str | None) -> Culprit:
        """Place a culprit between two releases, and list those that lie between them."""
        listed = good and bad and self.packages.get(culprit.package).index
        inside = self.index.between(culprit.package, str(good), str(bad)) if listed else []
        names = tuple(labelled(release.version, release.yanked) for release in inside)
        facts = replace(culprit.facts, may_have_it=names)
        return replace(culprit, last_good_release=good, first_bad_release=bad, facts=facts)

    def _commits(self, culprit: Culprit, step: Step, package: Package) -> Culprit:
        repository, web = package.history(), package.web
        old, new = map(_commit, step.pair)
        commit, measured = repository.commit(new), (culprit.last_good_release, culprit.first_bad_release)
        around = package.releases_around(new, *measured)
        # A merge is guilty only if the search has cleared its other parents.
        alone = len(step.points) == 2 and old in commit.parents and not step.doubted_merge
        if culprit.pins or step.gradual or not (alone and step.changes):
            commits = repository.since(old, new)
            last = package.releases_around(commits[0], *measured).last if commits else None
            culprit = self._between(culprit, last, around.first)
            if culprit.pins:
                return culprit
            url, facts = web and f"{web}/compare/{old}...{new}", replace(culprit.facts, unproven=True)
            return replace(culprit, candidates=tuple(commits), url=url, facts=facts)
        # A commit inside a merged branch belongs to the pull request that its merge names.
        outer = (after.revision for _, after in reversed(step.enclosing) if _package(after) == package.name)
        merges = [revision.commit for revision in outer if revision and revision.commit]
        subjects = (repository.commit(sha).subject for sha in (new, *merges))
        number = next((match[1] or match[2] for match in map(_PULL_REQUEST.search, subjects) if match), None)
        return replace(
            culprit,
            kind="commit",
            last_good_release=around.last,
            first_bad_release=around.first,
            facts=Facts(shipped_early=around.early, backports=around.copies, may_have_it=around.untagged),
            commit=new,
            subject=commit.subject,
            url=web and f"{web}/commit/{new}",
            pull_request=f"{web}/pull/{number}" if web and number and "github.com" in web else None,
        )

    def _releases(self, culprit: Culprit, step: Step, package: Package) -> Culprit:
        before, after = step.pair
        assert before.revision and after.revision
        if not (self.fetching or step.changes):  # Only a step that was measured is sure to have its wheels.
            return culprit
        old, new = self.wheels.of(before.revision, before.python), self.wheels.of(after.revision, after.python)
        culprit = replace(culprit, files=tuple(old.differences(new)))
        if (self.fetching or package.is_open) and (path := self.lines.commits_between(before, after)):
            candidates = () if culprit.pins else tuple(package.history().since(path[0], path[-1]))
            culprit = replace(
                culprit,
                candidates=candidates,
                url=package.web and f"{package.web}/compare/{path[0]}...{path[-1]}",
            )
        obstacle = self.lines.obstacles.get(after.revision)
        unproven = bool(culprit.candidates) or len(step.points) > 2
        return replace(culprit, facts=replace(culprit.facts, obstacle=obstacle, unproven=unproven))

    def _dependency(self, step: Step) -> Culprit:
        before, after = step.pair
        pins = moves(before, after)
        if len(leaders(pins)) > 1 and not step.changes:  # Nothing favours one of them yet.
            return Culprit(kind="dependency", package=some([move.package for move in leaders(pins)], 5), pins=pins)
        lead = next((move for move in leaders(pins) if move.before and move.after), leaders(pins)[0])
        others = tuple(pin.package for pin in pins if pin != lead)
        culprit = Culprit(
            kind="dependency",
            package=lead.package,
            last_good_release=lead.before,
            first_bad_release=lead.after,
            pins=pins,
            changes=step.changes,
            facts=Facts(moved_with=others, gradual=step.gradual),
        )
        companion = before.revision and companions().get(before.revision.package)
        if companion and lead.package == companion.name and lead.after:
            return self._companion(culprit, step, lead.after)
        if lead.package == PYTHON:
            return self._interpreter(culprit, before.python, after.python)
        good, bad = (version and of_pin(lead.package, version).version for version in (lead.before, lead.after))
        return self._between(culprit, good, bad)

    def _interpreter(self, culprit: Culprit, old: str, new: str) -> Culprit:
        """A step from one series to another is named by them, since their other patch releases were not measured."""
        facts = culprit.facts
        if self.interpreters:
            measured = self.interpreters.full_version(old), self.interpreters.full_version(new)
            facts = replace(facts, interpreters=measured, unlike_builds=not self.interpreters.are_alike(old, new))
        if series(old) != series(new):
            culprit = replace(culprit, last_good_release=series(old), first_bad_release=series(new))
        return replace(culprit, kind="range" if self.subject == PYTHON else "dependency", facts=facts)

    def _companion(self, culprit: Culprit, step: Step, measured: str) -> Culprit:
        """The step came with a companion while its leader stood still. `measured` is the companion's new version."""
        leader = step.pair[0].revision
        assert leader
        later = (r for r in self.index.releases(culprit.package) if r.ordinary and r.version >= Version(measured))
        # A step that was narrowed to a nightly is named by it. Otherwise the new version may be an intermediate one.
        is_nightly = self.lines.pre and Version(measured).is_prerelease
        first = measured if is_nightly else next((str(release.version) for release in later), measured)
        if releases := release_pair(step):
            pins = (PinChange(leader.package, *map(_version, releases)), *moved_pins(*releases))
            culprit = replace(culprit, pins=pins)
        used = self.index.release(culprit.package, measured)
        intermediate = None if used.version == Version(first) else labelled(used.version, used.yanked)
        facts = replace(culprit.facts, cleared=leader, intermediate=intermediate, upstream=self._upstream(step))
        return replace(culprit, first_bad_release=first, facts=facts)

    def _built_from(self, companion: Companion, version: str, python: str) -> str | None:
        """A nightly has no tag, but it records its leader's commit."""
        wheel, file = self.wheels.of(Revision(companion.name, version), python), f"{companion.name}/version.py"
        found = (
            companion.built_from and file in wheel.files and re.search(companion.built_from, wheel.read(file).decode())
        )
        return found[1] if found else None

    def _upstream(self, step: Step) -> tuple[str, str] | None:
        """If a companion moves, link to the commits between its versions in the project that it is built from."""
        revision = step.pair[0].revision
        companion = revision and companions().get(revision.package)
        moved = [move for move in moved_pins(*step.pair) if companion and move.package == companion.name]
        if not revision or not companion or not moved or self.lines.depth == "releases" or not self.fetching:
            return None
        package, found = self.packages.get(revision.package), []
        for version in (moved[0].before, moved[0].after):
            commit = package.tagged(str(version)) or self._built_from(companion, str(version), step.pair[1].python)
            commit = package.repository.resolve(commit) if commit and package.repository else None
            texts = (package.history().read(commit, file) for file in companion.upstream_files) if commit else ()
            found += re.findall(companion.upstream_commit, "\n".join(texts))[:1]
        link = f"{companion.upstream}/compare/{'...'.join(found)}"
        return (companion.name, link) if len(found) == 2 else None
