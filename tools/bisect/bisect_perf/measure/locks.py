"""Holding the dependencies still: validating the proposed locks by running the benchmarks on them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bisect_perf.environments.commit_locks import LockedLine
from bisect_perf.environments.locks import Lock, LockProposer
from bisect_perf.errors import BuildError
from bisect_perf.measure.trial_runs import TrialRuns
from bisect_perf.model import Point, Revision, moved_pins
from bisect_perf.model.samples import Failed, Sample, has_value
from bisect_perf.report import notes
from bisect_perf.report.notes import Note
from bisect_perf.system.text import last_line

Recorded = Callable[[Revision], Lock | None]
_MOST_SUSPECTS = 2
"""How many of the dependencies in a failure's traceback are tried at other versions. Each costs several builds."""


@dataclass(frozen=True)
class Locks:
    """The points that stand for a range of revisions, the revisions that got none, and notes about the locks."""

    points: tuple[Point, ...] = ()
    skipped: tuple[tuple[Revision, str], ...] = ()
    notes: tuple[Note, ...] = ()
    own_locks: bool = False
    """Each point has the versions of the lock file that its commit holds."""

    @property
    def ends(self) -> tuple[Point, ...]:
        return (*self.points[:1], *self.points[1:][-1:])

    def __add__(self, later: "Locks") -> "Locks":
        points = tuple(dict.fromkeys((*self.points, *later.points)))
        return Locks(points, self.skipped + later.skipped, self.notes + later.notes, self.own_locks)

    def noting(self, *more: Note) -> "Locks":
        return replace(self, notes=(*self.notes, *more))


class LockValidator:
    """`recorded` gives the lock that a revision was swept on, if that is to be tried before any other.

    `own_locks` proposes lines of commits that are on their own lock files.
    """

    def __init__(
        self,
        proposer: LockProposer,
        trial_runs: TrialRuns,
        announce: Callable[[str], None],
        recorded: Recorded = lambda revision: None,
        own_locks: Callable[[Sequence[Revision]], Iterable[LockedLine | BuildError]] = lambda revisions: (),
    ) -> None:
        self._own_locks = own_locks
        self.proposer, self.trial_runs, self._announce, self._recorded = proposer, trial_runs, announce, recorded

    def failures(self, lock: Lock, revisions: Sequence[Revision]) -> list[Sample]:
        """What fails at the first of the revisions where anything does."""
        points = [self.proposer.point(lock, revision) for revision in revisions]
        self.trial_runs.run(points)
        self.trial_runs.refuse_missing_imports(points)
        return next(filter(None, map(self.trial_runs.failures, points)), [])

    def _proposals(self, revisions: Sequence[Revision], python: str | None) -> Iterator[Lock]:
        """The recorded locks, those as of the last revision's day and the first's, and then a dependency moved."""
        for lock in filter(None, map(self._recorded, reversed(revisions))):
            if python in (None, lock.base.python):
                with suppress(BuildError):
                    yield self.proposer.fitted(lock, revisions)
        dated = []
        for day in dict.fromkeys(map(self.proposer.package.day, reversed(revisions))):
            self._announce(f"resolving the dependencies of {' and '.join(map(str, revisions))}")
            with suppress(BuildError):
                dated.append(self.proposer.propose(revisions, day, python))
                yield dated[-1]
        for lock in dated[:1]:
            suspects = [name for s in self.failures(lock, revisions) if isinstance(s, Failed) for name in s.suspects]
            for name in list(dict.fromkeys(suspects))[:_MOST_SUSPECTS]:
                yield from self.proposer.with_dependency_moved(lock, revisions, name)

    def shared(self, revisions: Sequence[Revision], python: str | None = None) -> Lock | None:
        """A lock on which every benchmark runs at each of these revisions."""
        return next((lock for lock in self._proposals(revisions, python) if not self.failures(lock, revisions)), None)

    def own(self, revision: Revision) -> Lock:
        """A lock of the revision's own time on which at least some benchmark runs, or an error that says why not."""
        if lock := self.shared([revision]):
            return lock
        try:
            lock = self.proposer.propose([revision], self.proposer.package.day(revision))
        except BuildError as error:
            hint = error.hint or "Choose another version, pin a dependency with --with, or try another --python."
            raise BuildError(f"No environment can be made for {revision}.\n{error}", hint) from None
        self.trial_runs.give_up_failures(self.proposer.point(lock, revision))
        return lock

    def _placed(self, lock: Lock, revisions: Sequence[Revision]) -> Locks:
        proposer = self.proposer
        if proposer.companion and revisions[0].commit:
            first, last = (proposer.point(lock, revision) for revision in (revisions[0], revisions[-1]))
            carried = proposer.companions.carry(first, revisions, dict(last.pins)[proposer.companion.name])
            return Locks(tuple(carried), notes=lock.notes)
        points, skipped = [], []
        for revision in revisions:
            try:
                points.append(proposer.point(lock, revision))
            except BuildError as error:
                skipped.append((revision, str(error)))
        return Locks(tuple(points), tuple(skipped), lock.notes)

    def held(self, revisions: Sequence[Revision]) -> Locks:
        """Points for some revisions: on the lock files that they hold, or else on locks of their time."""
        problems = []
        for line in self._own_locks(revisions):
            if isinstance(line, BuildError):
                problems.append(str(line))
                continue
            self.trial_runs.run(ends := [line.points[0], line.points[-1]])
            if not (broken := [end for end in ends if not any(map(has_value, self.trial_runs.at(end)))]):
                for end in ends:
                    self.trial_runs.give_up_failures(end)
                return Locks(tuple(line.points), notes=line.notes, own_locks=True)
            problems.insert(0, self.trial_runs.at(broken[0])[0].reason)
            break
        return self._dated(revisions).noting(*(notes.OwnLocksUnused(last_line(each)) for each in problems[:1]))

    def _dated(self, revisions: Sequence[Revision]) -> Locks:
        """Points under one lock, if one serves both ends.

        Otherwise the range is split at a revision that appears under both locks, so that the move of the
        dependencies is measured alone.
        """
        first, *inner, last = revisions
        lock = self.shared([first, last])
        if lock is None:
            own = self.own(first), self.own(last)
            lock = self.shared([first, last])  # Some benchmarks may have been given up just now, so it may work.
        if lock:
            return self._placed(lock, revisions)
        unusable = Locks()
        while inner:
            middle = len(inner) // 2
            if self.shared([inner[middle]]):
                return unusable + self._dated([first, *inner[: middle + 1]]) + self._dated([*inner[middle:], last])
            unusable += Locks(skipped=((inner.pop(middle), "no lock of its time runs the benchmarks"),))
        return unusable + self._placed(own[0], [first]) + self._placed(own[1], [last])

    def as_installed(self, held: Locks) -> Locks:
        """Where two revisions' requirements differ, as when one lifts a cap, each gets what its users would.

        Both are resolved as of the later one's day, so that only the requirements set their versions apart.
        """
        proposer, (base, head) = self.proposer, held.ends
        assert base.revision and head.revision
        revisions = (base.revision, head.revision)
        if held.own_locks or base.at(None) != head.at(None):
            return held
        if len({frozenset(proposer.requirements(revision, head.python)) for revision in revisions}) == 1:
            return held
        try:
            day = proposer.package.day(head.revision)
            own = [proposer.point(proposer.propose([each], day, head.python), each) for each in revisions]
        except BuildError as error:
            return held.noting(notes.RequirementsUntried(last_line(str(error))))
        if not (moved := [move for move in moved_pins(*own) if move.before and move.after]):
            return held
        if all(map(self.trial_runs.works, own)):
            return replace(held, points=tuple(own))
        return held.noting(notes.RequirementsDoNotRun(moved))

    def with_own_days(self, held: Locks) -> Locks:
        """The line from GOOD on the dependencies of its own day, through the held points, to BAD on those of its."""
        before, after = map(self._to_own_day, held.ends)
        return replace(before, points=before.points[::-1]) + held + after

    def _to_own_day(self, point: Point) -> Locks:
        """If that day needs another Python, the Python moves first and alone, so that the pins are searched on one."""
        assert point.revision
        with suppress(BuildError):
            python = None if self._recorded(point.revision) else point.python
            if lock := self.shared([point.revision], python) or self.shared([point.revision]):
                intermediate = replace(point, python=lock.base.python)
                between = [] if self.trial_runs.failures(intermediate) else [intermediate]
                return Locks((point, *between, self.proposer.point(lock, point.revision)))
        return Locks((point,), notes=(notes.OwnDayDoesNotRun(point),))
