"""Saying what a confirmed step is: a commit, a range or a dependency."""

import re
from dataclasses import dataclass, replace

from packaging.version import Version

from bisect_perf.environments.wheels import Wheels
from bisect_perf.history.index import Index
from bisect_perf.history.package import Package, Packages
from bisect_perf.model import PinChange, Point, moved_pins
from bisect_perf.pipeline.refinement import CommitLines, leaders
from bisect_perf.profiles import companions
from bisect_perf.report.model import Culprit
from bisect_perf.search.requests import Pair
from bisect_perf.search.steps import Step

_PULL_REQUEST = re.compile(r"^Merge pull request #(\d+)|\(#(\d+)\)$")


def release_pair(step: Step) -> Pair | None:
    """The innermost two releases of one package that enclose a step."""
    for before, after in (step.pair, *reversed(step.enclosing)):
        old, new = before.revision, after.revision
        if old and new and old != new and old.version and new.version:
            return before, after
    return None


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

    def attribute(self, step: Step) -> Culprit:
        before, after = step.pair
        if before.revision == after.revision:
            return self._dependency(step)
        assert after.revision
        package = self.packages.get(after.revision.package)
        culprit = Culprit(kind="range", package=package.name, pins=moved_pins(before, after), changes=step.changes)
        if releases := release_pair(step):
            good, bad = map(_version, releases)
            notes = self._left_out(package.name, good, bad)
            culprit = replace(culprit, last_good_release=good, first_bad_release=bad, notes=notes)
        culprit = (
            self._commits(culprit, step, package) if after.revision.commit else self._releases(culprit, step, package)
        )
        if culprit.pins:
            note = "No revision was measured with both sets of pins, so the cause may lie in either."
            culprit = replace(culprit, notes=(*culprit.notes, note, *self._upstream(step)))
        if step.gradual:
            note = "Several changes share this: the cost rises gradually, and none was confirmed as a step of its own."
            culprit = replace(culprit, notes=(*culprit.notes, note))
        if package.name != self.subject:
            moved = PinChange(package.name, culprit.last_good_release, culprit.first_bad_release)
            culprit = replace(culprit, kind="dependency", pins=(moved, *culprit.pins))
        return culprit

    def _left_out(self, name: str, good: str, bad: str) -> tuple[str, ...]:
        between = [release for release in self.index.between(name, good, bad) if not release.ordinary]
        names = [f"{release.version} ({'yanked' if release.yanked else 'pre-release'})" for release in between]
        return (f"Within this step, but not searched as releases: {', '.join(names)}.",) if names else ()

    def _commits(self, culprit: Culprit, step: Step, package: Package) -> Culprit:
        repository, web = package.history(), package.web
        old, new = map(_commit, step.pair)
        commit = repository.commit(new)
        if culprit.first_bad_release is None:
            good, bad = package.releases_around(new)
            culprit = replace(culprit, last_good_release=good, first_bad_release=bad)
        if culprit.pins:
            return culprit
        # A merge is guilty only if the search has cleared its other parents.
        proven = len(step.points) == 2 and old in commit.parents and not step.doubted_merge
        if not proven:
            return replace(
                culprit,
                candidates=tuple(repository.since(old, new)),
                url=web and f"{web}/compare/{old}...{new}",
            )
        # A commit inside a merged branch belongs to the pull request that its merge names.
        merges = [
            pair[1].revision.commit for pair in reversed(step.enclosing) if pair[1].revision and pair[1].revision.commit
        ]
        subjects = (repository.commit(sha).subject for sha in (new, *merges))
        number = next((match[1] or match[2] for match in map(_PULL_REQUEST.search, subjects) if match), None)
        return replace(
            culprit,
            kind="commit",
            commit=new,
            subject=commit.subject,
            url=web and f"{web}/commit/{new}",
            pull_request=f"{web}/pull/{number}" if web and number and "github.com" in web else None,
        )

    def _releases(self, culprit: Culprit, step: Step, package: Package) -> Culprit:
        before, after = step.pair
        assert before.revision and after.revision
        old, new = (self.wheels.of(revision, after.python) for revision in (before.revision, after.revision))
        culprit = replace(culprit, files=tuple(old.differences(new)))
        if path := self.lines.commits_between(before, after):
            candidates = () if culprit.pins else tuple(package.history().since(path[0], path[-1]))
            culprit = replace(
                culprit,
                candidates=candidates,
                url=package.web and f"{package.web}/compare/{path[0]}...{path[-1]}",
            )
        obstacle = self.lines.obstacles.get(after.revision)
        unproven = (
            "The releases differ, but no single commit between them could be confirmed."
            if path and not culprit.pins
            else None
        )
        return replace(culprit, notes=(*culprit.notes, *filter(None, [obstacle or unproven])))

    def _dependency(self, step: Step) -> Culprit:
        before, after = step.pair
        pins = moved_pins(before, after)
        if before.python != after.python:
            pins = (PinChange("python", before.python, after.python), *pins)
        moves = leaders(pins)
        lead = next((move for move in moves if move.before and move.after), moves[0])
        notes = ["These can only move together, so the cause may lie in any of them."] if len(moves) > 1 else []
        first_bad = lead.after
        companion = before.revision and companions().get(before.revision.package)
        if companion and before.revision and lead.package == companion.name and lead.after:
            leader = before.revision.package
            notes.append(
                f"{leader} {before.revision} was measured on both versions of {lead.package}, "
                f"so the step comes with {lead.package} and with no commit of {leader}."
            )
            later = (
                r for r in self.index.releases(lead.package) if r.ordinary and r.version >= Version(str(lead.after))
            )
            first_bad = next((str(release.version) for release in later), lead.after)
            if first_bad != lead.after:
                notes.append(f"{lead.package} {lead.after}, which is yanked, served as a bridge to {first_bad}.")
            if releases := release_pair(step):
                pins = (PinChange(leader, *map(_version, releases)), *moved_pins(*releases))
            notes += self._upstream(step)
        elif lead.before and lead.after and lead.package != "python":
            notes += self._left_out(lead.package, lead.before, lead.after)
        return Culprit(
            kind="dependency",
            package=lead.package,
            last_good_release=lead.before,
            first_bad_release=first_bad,
            pins=pins,
            changes=step.changes,
            notes=tuple(notes),
        )

    def _upstream(self, step: Step) -> tuple[str, ...]:
        """If a companion moves, link to the commits between its versions in the project that it is built from."""
        revision = step.pair[0].revision
        companion = revision and companions().get(revision.package)
        moves = [move for move in moved_pins(*step.pair) if companion and move.package == companion.name]
        if not revision or not companion or not moves or self.lines.depth == "releases":
            return ()
        package, found = self.packages.get(revision.package), []
        for version in (moves[0].before, moves[0].after):
            commit = package.tagged(str(version))
            texts = (package.history().read(commit, file) for file in companion.upstream_files) if commit else ()
            found += re.findall(companion.upstream_commit, "\n".join(texts))[:1]
        link = f"{companion.upstream}/compare/{'...'.join(found)}"
        return (f"{companion.name} is built from these commits: {link}",) if len(found) == 2 else ()
