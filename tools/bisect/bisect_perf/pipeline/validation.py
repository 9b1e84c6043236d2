"""Holding the dependencies still: proving the proposed locks by running the benchmarks on them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from bisect_perf.commands.setup import Session
from bisect_perf.environments.locks import Lock, LockProposer
from bisect_perf.errors import BuildError
from bisect_perf.history.package import Package
from bisect_perf.model import Point, Revision, Sample
from bisect_perf.pipeline.smoke_runs import SmokeRuns

_MOST_SUSPECTS = 2


class LockValidator:
    def __init__(self, session: Session, package: Package) -> None:
        self._session, self._package = session, package
        self.smith = LockProposer(session.workshop, package, session.wishes)
        self.trials = SmokeRuns(session)
        self.skipped: dict[Revision, str] = {}

    def failures(self, lock: Lock, revisions: Sequence[Revision]) -> list[Sample]:
        """What fails at the first of the revisions where anything does."""
        points = [self.smith.point(lock, revision) for revision in revisions]
        self.trials.run(points)
        return next(filter(None, map(self.trials.failures, points)), [])

    def _proposals(self, revisions: Sequence[Revision], python: str | None) -> Iterator[Lock]:
        """As of the last revision's day, then the first's, then with a failing dependency moved."""
        dated = []
        for day in dict.fromkeys(map(self._package.day, reversed(revisions))):
            self._session.progress.stage(f"resolving the dependencies of {' and '.join(map(str, revisions))}")
            with suppress(BuildError):
                dated.append(self.smith.propose(revisions, day, python))
                yield dated[-1]
        for lock in dated[:1]:
            suspects = [name for sample in self.failures(lock, revisions) for name in sample.suspects]
            for name in list(dict.fromkeys(suspects))[:_MOST_SUSPECTS]:
                yield from self.smith.nudged(lock, revisions, name)

    def shared(self, revisions: Sequence[Revision], python: str | None = None) -> Lock | None:
        """A lock on which every benchmark runs at each of these revisions."""
        return next((lock for lock in self._proposals(revisions, python) if not self.failures(lock, revisions)), None)

    def own(self, revision: Revision) -> Lock:
        """A lock of the revision's own time on which at least some benchmark runs, or an error that says why not."""
        if lock := self.shared([revision]):
            return lock
        try:
            lock = self.smith.propose([revision], self._package.day(revision))
        except BuildError as error:
            hint = error.hint or "Choose another end, pin a dependency with --with, or try another --python."
            raise BuildError(f"No environment can be made for {revision}.\n{error}", hint) from None
        self.trials.forgive(self.smith.point(lock, revision))
        return lock

    def _placed(self, lock: Lock, revisions: Sequence[Revision]) -> list[Point]:
        self._session.warnings += lock.notes
        if self.smith.companion and revisions[0].commit:
            first, last = (self.smith.point(lock, revision) for revision in (revisions[0], revisions[-1]))
            end = dict(last.pins)[self.smith.companion.name]
            return self.smith.matchmaker(first.python).carry(first, revisions, end)
        points = []
        for revision in revisions:
            try:
                points.append(self.smith.point(lock, revision))
            except BuildError as error:
                self.skipped[revision] = str(error)
        return points

    def cover(self, revisions: Sequence[Revision]) -> list[Point]:
        """Points for some revisions, under one lock if one serves both ends.

        Otherwise the range is split at a revision that appears under both locks, so that the move of the
        dependencies is measured alone.
        """
        ends = [revisions[0], revisions[-1]]
        lock = self.shared(ends)
        if lock is None:
            own = [self.own(end) for end in ends]
            lock = self.shared(ends)  # Again, since some benchmarks may now be left out.
        if lock:
            return self._placed(lock, revisions)
        inner = list(revisions[1:-1])
        while inner:
            middle = len(inner) // 2
            if self.shared([inner[middle]]):
                left, right = (
                    self.cover([ends[0], *inner[: middle + 1]]),
                    self.cover([*inner[middle:], ends[1]]),
                )
                return left + right[left[-1] == right[0] :]
            self.skipped[inner.pop(middle)] = "no lock of its time runs the benchmarks"
        return [point for lock, end in zip(own, ends, strict=True) for point in self._placed(lock, [end])]

    def to_own_day(self, point: Point) -> list[Point]:
        """The points from this one to its revision with the dependencies of its own day.

        If those need another Python, that moves first and alone, so that the pins can be searched on one Python.
        """
        assert point.revision
        with suppress(BuildError):
            if lock := self.shared([point.revision], point.python) or self.shared([point.revision]):
                bridge = replace(point, python=lock.base.python)
                between = [] if self.trials.failures(bridge) else [bridge]
                return [point, *between, self.smith.point(lock, point.revision)]
        self._session.warnings.append(
            f"The benchmarks do not run on the dependencies of {point}'s own day, so a change in those was not "
            "ruled out. `bisect-perf deps` compares two locks of your own."
        )
        return [point]
