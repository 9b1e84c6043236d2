"""Giving a revision its place in the lock table."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from bisect_perf.commands.setup import Session
from bisect_perf.environments.locks import Lock
from bisect_perf.errors import BuildError
from bisect_perf.model import Point, Revision, pin_lines
from bisect_perf.pipeline.validation import LockValidator
from bisect_perf.tracking.spans import Entry, LockTable, Span


class Placer:
    def __init__(self, session: Session, table: LockTable) -> None:
        self._session, self._table = session, table
        self._package = session.workshop.wheels.package(table.package)

    def _prover(self) -> LockValidator:
        return LockValidator(self._session, self._package)

    def _fitting(self, prover: LockValidator, revision: Revision, version: str) -> Iterator[tuple[Span, Lock]]:
        """The locks of the neighbouring releases that meet the revision's requirements, or can by adding pins."""
        smith = prover.smith
        for neighbour in self._table.neighbours(version):
            base = replace(self._table.point(neighbour), revision=None, variables=smith.wishes.variables)
            lock = Lock(base.repinned({smith.companion.name: None}) if smith.companion else base)
            with suppress(BuildError):
                yield (
                    self._table.span(neighbour),
                    smith.widened(lock, revision) if smith.lacks(lock, revision) else lock,
                )

    def release(self, version: str) -> Point:
        """A release's point. An unseen release joins a neighbour's span if it runs there, or else starts one."""
        if version not in self._table.versions:
            prover, revision = self._prover(), Revision(self._table.package, version)
            fitting = self._fitting(prover, revision, version)
            span, lock = next((fit for fit in fitting if not prover.failures(fit[1], [revision])), (None, None))
            if span is None or lock is None:
                lock = prover.own(revision)
                self._table.spans.append(span := Span(lock.base.python, pin_lines(lock.base.pins), {}))
            point = prover.smith.point(lock, revision)
            added = [line for line in pin_lines(point.pins) if line not in span.pins]
            origin = self._session.workshop.wheels.of(revision, point.python).origin
            span.releases[version] = Entry(self._package.day(revision), origin, added)
            self._table.save()
        return replace(self._table.point(version), variables=self._session.wishes.variables)

    def commit(self, commit: str) -> Point:
        """A commit's point: on the lock of the release that it follows, if that meets its requirements."""
        prover, revision = self._prover(), Revision(self._table.package, commit=commit)
        version = self._package.releases_around(commit)[0]
        for known in [version] if version else self._table.versions[-1:]:
            for _, lock in self._fitting(prover, revision, known):
                return prover.smith.point(lock, revision)
        return prover.smith.point(prover.own(revision), revision)
